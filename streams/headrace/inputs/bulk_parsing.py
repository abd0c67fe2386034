"""A fetch of JSON messages parsed in one call, where that is sure to give what parsing each would."""

import contextlib
from typing import Any

import msgspec
import numpy as np

from headrace.inputs.parsing import Problems, parse
from headrace.inputs.records import MAX_DEPTH, MAX_RECORD_BYTES
from headrace.packed.spans import Bytes, Spans
from headrace_models.batches import Ints
from headrace_models.jit import kernel

_OPEN, _CLOSE, _OPEN_LIST = b"{}["


def parse_all(values: Spans, decoder: msgspec.json.Decoder[Any]) -> tuple[list[Any], Ints, Problems]:
    """As `parse`.

    No JSON value holds `}`, a newline and `{` in a row. So if each message is in braces, none can borrow
    bytes from its neighbour, and as many records as messages means one from each.
    """
    if _in_braces(values.data, values.starts, values.sizes, MAX_RECORD_BYTES, MAX_DEPTH):
        text = values.lines()
        with contextlib.suppress(ValueError):
            if text.max(initial=0) > 127:
                str(text.data, "utf-8")  # The parser would not notice bad bytes in a field that it skips.
            if len(records := decoder.decode_lines(text.data)) == len(values):
                return records, np.arange(len(values)), {}
    return parse(values.tolist(), decoder.decode)


@kernel
def _in_braces(data: Bytes, starts: Ints, sizes: Ints, longest: int, deepest: int) -> bool:
    """False also where a message may be too long or too deep."""
    for row, size in enumerate(sizes):
        start = starts[row]
        if not 2 <= size <= longest or data[start] != _OPEN or data[start + size - 1] != _CLOSE:
            return False
        if size > deepest:
            openers = 0
            for at in range(np.uint64(start), np.uint64(start + size)):
                openers += (data[at] == _OPEN) | (data[at] == _OPEN_LIST)
            if openers > deepest:
                return False
    return True
