import json
import zlib

import numpy as np
import xxhash
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.packed.digests import closed_with_ids, crc32s
from headrace.packed.spans import Spans

seeded = settings(max_examples=200, deadline=None, derandomize=True)
strings = st.lists(st.none() | st.binary(max_size=6), max_size=6)


@seeded
@given(strings, strings, st.binary(max_size=2))
def test_spans_act_as_the_list_does(first, second, prefix):
    spans, values = (
        (Spans.concat([Spans.of([b"unused", *first])[1:], Spans.of([*second, b"unused"])[:-1]]))[
            np.arange(len(first + second))[::-1]
        ],
        (first + second)[::-1],
    )
    assert spans.tolist() == [spans.item(row) for row in range(len(spans))] == values
    assert spans[1:3].tolist() == values[1:3]
    assert spans.lines().tobytes() == b"".join((value or b"") + b"\n" for value in values)
    assert spans.joined().tobytes() == b"".join(filter(None, values))
    assert spans.start_with(prefix).tolist() == [one is not None and one.startswith(prefix) for one in values]


@seeded
@given(st.lists(st.text() | st.text("a\0", max_size=3), max_size=6))
def test_texts_and_their_checksums(texts):
    spans = Spans.of_texts(texts)
    assert spans.tolist() == [text.encode() for text in texts]
    assert crc32s(spans).tolist() == [zlib.crc32(text.encode()) for text in texts]


def test_an_id_is_the_xxh64_of_what_comes_before_it():
    random = np.random.default_rng(0)
    lines = [random.bytes(size) for size in random.permutation(300)]
    expected = [b'%b,"id":%b}' % (line, json.dumps(xxhash.xxh64_hexdigest(line)).encode()) for line in lines]
    assert closed_with_ids(Spans.of(lines)).tolist() == expected
