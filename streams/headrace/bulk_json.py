"""Columns of results as JSON lines: the bytes that msgspec would give, without an object for every number."""

from functools import lru_cache
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Floats, Ints
from headrace_models.jit import inline, kernel
from headrace_models.messages import Bulk, Result

Bytes = NDArray[np.uint8]
_NUMBERS = 0
"""The source of all float values. Every other column is a source of its own."""
_MILLION = 1_000_000
_WIDEST_SHORT = len("-999999999.999999")
_NEWLINE, _MINUS, _POINT, _ZERO = b"\n-.0"
_encoder = msgspec.json.Encoder()


def bulk_lines(bulk: Bulk) -> list[bytes]:
    """Each lacks its closing brace, since an id is still to come."""
    count = len(bulk)
    columns = {name: bulk.columns[name] for name in bulk.kind.__struct_fields__ if name in bulk.columns}
    layout = tuple(
        (name, column.shape[1:], name != "time" and column.dtype.kind == "f")
        for name, column in columns.items()
    )
    template, gaps, sources = _template(bulk.kind, layout)
    floats = [columns[name].reshape(count, -1) for name, _, is_float in layout if is_float]
    numbers = np.hstack([np.empty((count, 0)), *floats], dtype=np.float64).ravel()
    texts = [_encoder.encode_lines(_long_numbers(numbers).tolist())]
    texts += [_tokens(name, columns[name]) for name, _, is_float in layout if not is_float]
    tokens = np.frombuffer(b"".join(texts), np.uint8)
    cursors = np.array([0, *accumulate(map(len, texts))])
    out = np.empty(count * (len(template) + 1) + len(numbers) * _WIDEST_SHORT + len(tokens), np.uint8)
    size = _fill(out, count, template, gaps, sources, numbers, tokens, cursors)
    return out[: size - 1].tobytes().split(b"\n")


def _tokens(name: str, column: NDArray[Any]) -> bytes:
    if name != "time":
        return _encoder.encode_lines(column.ravel().tolist())
    moments = np.rint(column * 1000).astype(np.int64).view("datetime64[ms]")
    return _encoder.encode_lines(moments.tolist()).replace(b'"\n', b'Z"\n')


@lru_cache(maxsize=256)
def _template(
    kind: type[Result], layout: tuple[tuple[str, tuple[int, ...], bool], ...]
) -> tuple[Bytes, Ints, Ints]:
    """A line without its values, where the values go, and the source of each."""
    blanks: dict[str, Any] = {}
    sources: list[int] = []
    others = 0
    for name, shape, is_float in layout:
        blank = np.empty(shape, object)
        blank.fill(msgspec.Raw(b"\0"))
        blanks[name] = blank.tolist()
        others += not is_float
        sources += [_NUMBERS if is_float else others] * blank.size
    pieces = _encoder.encode(kind(**blanks))[:-1].split(b"\0")
    return (
        np.frombuffer(b"".join(pieces), np.uint8),
        np.cumsum([len(piece) for piece in pieces]),
        np.array(sources),
    )


@inline
def _is_short(number: float) -> bool:
    """Whether six decimals say it exactly, in the range where msgspec writes no exponent."""
    return (number == 0 or 1e-4 <= abs(number) < 1e9) and np.rint(number * _MILLION) / _MILLION == number


@kernel
def _long_numbers(numbers: Floats) -> Floats:
    found, count = np.empty(len(numbers)), 0
    for number in numbers:
        if not _is_short(number):
            found[count] = number
            count += 1
    return found[:count]


@inline
def _write_short(out: Bytes, at: Any, number: float) -> Any:
    ten, one = np.uint64(10), np.uint64(1)  # Unsigned, which spares every index the check for a negative.
    if np.signbit(number):
        out[at] = _MINUS
        at += one
    millionths = np.uint64(np.rint(abs(number) * _MILLION))
    whole, fraction = millionths // np.uint64(_MILLION), millionths % np.uint64(_MILLION)
    rest = whole // ten
    while rest:
        rest //= ten
        at += one
    digit = at
    out[digit] = _ZERO
    while whole:
        out[digit] = np.uint64(_ZERO) + whole % ten
        whole //= ten
        digit -= one
    out[at + one] = _POINT
    at += one + one
    while True:
        out[at] = np.uint64(_ZERO) + fraction // np.uint64(_MILLION // 10)
        fraction = fraction % np.uint64(_MILLION // 10) * ten
        at += one
        if not fraction:
            return at


@kernel
def _fill(
    out: Bytes,
    count: int,
    template: Bytes,
    gaps: Ints,
    sources: Ints,
    numbers: Floats,
    tokens: Bytes,
    cursors: Ints,
) -> int:
    """Write `count` lines. Each gap takes a short number, or else the next line of its source's tokens."""
    one, at, next_number = np.uint64(1), np.uint64(0), 0
    for _ in range(count):
        copied = np.uint64(0)
        for gap in range(len(gaps)):
            while copied < np.uint64(gaps[gap]):
                out[at] = template[copied]
                at += one
                copied += one
            if gap == len(sources):
                break
            source = sources[gap]
            if source == _NUMBERS:
                next_number += 1
                if _is_short(numbers[next_number - 1]):
                    at = _write_short(out, at, numbers[next_number - 1])
                    continue
            cursor = np.uint64(cursors[source])
            while tokens[cursor] != _NEWLINE:
                out[at] = tokens[cursor]
                at += one
                cursor += one
            cursors[source] = cursor + one
        out[at] = _NEWLINE
        at += one
    return int(at)
