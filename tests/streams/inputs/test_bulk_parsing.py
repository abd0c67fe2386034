import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.inputs.bulk_parsing import parse_all
from headrace.inputs.parsing import OBJECTS, parse
from headrace.inputs.records import MAX_DEPTH, MAX_RECORD_BYTES, Reading
from headrace.packed.spans import Spans

GOOD = b'{"sensor":"a","time":0,"value":1}'
OPEN = GOOD[:-1] + b',"x":'
DECODERS = pytest.mark.parametrize("decoder", [OBJECTS, msgspec.json.Decoder(Reading)])
pieces = st.sampled_from(
    [GOOD, OPEN, b"{", b"}", b"{}", b"[", b"]", b'"', b"\\", b",", b"\n", b"\xff", "é".encode()]
)


def agree(values, decoder):
    (records, source, problems), expected = (
        parse_all(Spans.of(values), decoder),
        parse(values, decoder.decode),
    )
    assert (records, source.tolist(), problems) == (expected[0], expected[1].tolist(), expected[2])
    return problems


@DECODERS
@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.just(GOOD) | st.lists(pieces, max_size=5).map(b"".join), max_size=4))
def test_all_at_once_equals_one_by_one(decoder, values):
    agree(values, decoder)


@DECODERS
@pytest.mark.parametrize(
    "values",
    [
        [GOOD + GOOD, OPEN + b'"}', b'{"}'],
        [GOOD + GOOD, OPEN + b'"}' + b" " * 70 + b"}", b'{"}'],
        [GOOD + GOOD, OPEN + b"[{}", b"{}]}"],
        [GOOD + GOOD, OPEN, b"{}}"],
        [OPEN + b'"\xff"}'],
        [OPEN + b"[" * MAX_DEPTH + b"]" * MAX_DEPTH + b"}"],
        [OPEN + json.dumps("a" * MAX_RECORD_BYTES).encode() + b"}"],
    ],
    ids=range(7),
)
def test_bad_messages_cannot_hide_in_a_fetch(decoder, values):
    assert len(agree([GOOD, *values], decoder)) == len(values)
