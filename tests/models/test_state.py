import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace_models.state import Names, Pages, grown

RECORD = np.dtype([("flag", "?"), ("level", "f8"), ("recent", "f4", (2, 3))], align=True)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 1500), st.integers(0, 600), st.booleans()), min_size=1, max_size=6))
def test_changed_pages_add_up_to_the_state(steps):
    names, records, pages, stored = Names(), np.zeros(0, RECORD), Pages(), {}
    for first, count, adding in steps:
        for name in map(str, range(first, first + count)):
            if adding:
                slot = names.slot(name)
                records = grown(records, slot + 1)
                records[slot]["level"] = first
            elif name in names.slots:
                names.release(names.slots[name])
        changes = pages.rows({"names": names, "records": records, "text": "x" * (count * 100)})
        stored = {key: row for key, row in (stored | changes).items() if row is not None}
        pages = Pages()
        parts = pages.restore(stored)
        assert (parts["names"].names, parts["text"]) == (names.names, "x" * (count * 100))
        assert parts["records"].dtype == RECORD
        np.testing.assert_array_equal(parts["records"], records)
        assert pages.rows(parts) == {}
        assert parts["names"].slot("new") == Names(list(names.names)).slot("new")
