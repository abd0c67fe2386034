"""A column of texts as msgpack, of which rows can be picked without making the texts again."""

import struct

import msgspec
import numpy as np

from headrace.packed.spans import Bytes, Spans
from headrace_models.batches import Ints
from headrace_models.jit import any_int, kernel

_SHORT_TEXT, _NIL, _TEXT_8, _TEXT_32, _LIST_16, _LIST_32 = 0xA0, 0xC0, 0xD9, 0xDB, 0xDC, 0xDD


def encoded(texts: list[str | None]) -> Spans:
    data = np.frombuffer(msgspec.msgpack.encode(texts), np.uint8)
    body = data[{_LIST_16: 3, _LIST_32: 5}.get(data.item(0), 1) :]
    return Spans(body, *_items(body, len(texts)))


def as_list(items: Spans) -> msgspec.Raw:
    return msgspec.Raw(struct.pack(">BI", _LIST_32, len(items)) + items.joined().data)


@kernel
def _items(data: Bytes, count: int) -> tuple[Ints, Ints]:
    starts, sizes, at = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for row in range(count):
        mark, size = any_int(data[at]), 0
        if _SHORT_TEXT <= mark < _NIL:
            size = mark - _SHORT_TEXT
        elif _TEXT_8 <= mark <= _TEXT_32:
            width = 1 << (mark - _TEXT_8)
            for place in range(width):
                size = size << 8 | data[at + 1 + place]
            size += width
        elif mark != _NIL:
            raise TypeError("a column of texts holds something else")
        starts[row], sizes[row] = at, 1 + size
        at += 1 + size
    return starts, sizes
