import json
import math

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.packed.bulk_json import bulk_lines
from headrace.publishing import publish
from headrace_models.messages import Bulk, Outcome, Result, utc


class Wide(Result, tag="wide", kw_only=True):
    key: str
    level: float
    grid: list[list[float]]
    count: int
    fixed: str = "same"


class Note(Result, tag="note", kw_only=True):
    key: str


numbers = (
    st.floats()
    | st.builds(round, st.floats(-1e10, 1e10), st.integers(0, 8))
    | st.integers(-999, 999).map(lambda n: n / 1e6)
)
rows = st.tuples(
    st.floats(-2e9, 4e9) | st.integers(-62_135_596_800, 253_402_300_000).map(float),
    st.text(),
    numbers,
    st.lists(numbers, min_size=6, max_size=6),
    st.integers(-9, 2**62),
)


def wide(rows):
    time, key, level, grid, count = zip(*rows, strict=True)
    columns = {"count": np.array(count), "time": np.array(time), "key": np.array(key, object)}
    return Bulk(Wide, columns | {"level": np.array(level), "grid": np.array(grid).reshape(-1, 2, 3)})


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(rows, min_size=1, max_size=5))
def test_columns_give_the_bytes_of_single_results(rows):
    bulk = wide(rows)
    assert bulk_lines(bulk).tolist() == [msgspec.json.encode(result)[:-1] for result in bulk]


def mixed():
    bulk = wide([(time, "b", 1.0, [0.0] * 6, 0) for time in (10.0, 20.0, 30.0)])
    return Outcome([Note(time=utc(5), key="a"), Note(time=utc(25), key="c")], bulk=bulk, after=[0, 2])


def published(*arguments, **options):
    return [[one.decode() for one in spans.tolist()] for spans in publish(*arguments, **options)]


@pytest.mark.parametrize("time", [math.nan, -1e12, 1e12])
def test_a_time_that_is_no_date_is_refused(time):
    with pytest.raises(ValueError, match="between the years"):
        bulk_lines(wide([(time, "b", 1.0, [0.0] * 6, 0)]))


def test_single_results_keep_their_place_among_the_bulk():
    keys, lines = published(mixed(), "key")
    assert keys == ["a", "b", "b", "c", "b"]
    assert [json.loads(line)["time"][-3:-1] for line in lines] == ["05", "10", "20", "25", "30"]
    assert [result.key for result in mixed()] == keys


def test_ids_come_from_the_content():
    everything, (keys, later) = published(mixed(), "key")[1], published(mixed(), "key", emit_from=20)
    assert (keys, later) == (["b", "c", "b"], everything[2:])
    assert len({json.loads(line)["id"] for line in everything}) == 5
