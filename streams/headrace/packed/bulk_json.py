"""Columns of results as JSON lines: the bytes that msgspec would give, without an object for every number."""

from functools import lru_cache
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np

from headrace.packed.spans import Bytes, Spans, copy_bytes
from headrace_models.batches import Floats, Ints
from headrace_models.jit import inline, kernel
from headrace_models.messages import Bulk, Result

_NUMBERS, _TIME = 0, -1
"""The sources of all float values and of the time. Every other column is a source of its own."""
_MOMENT = np.frombuffer(b'"0000-00-00T00:00:00.000000Z"', np.uint8)
_YEAR_1, _YEAR_10000 = -62_135_596_800, 253_402_300_800
_MILLION = 1_000_000
_WIDEST_SHORT = len("-999999999.999999")
_NEWLINE, _MINUS, _POINT, _ZERO = b"\n-.0"
_encoder = msgspec.json.Encoder()


def bulk_lines(bulk: Bulk) -> Spans:
    """Each lacks its closing brace, since an id is still to come."""
    count, times = len(bulk), bulk.columns["time"]
    if not ((times >= _YEAR_1) & (times < _YEAR_10000 - 1)).all():
        raise ValueError("the time of a result is not between the years 1 and 9999")
    columns = {name: bulk.columns[name] for name in bulk.kind.__struct_fields__ if name in bulk.columns}
    layout = tuple(
        (name, column.shape[1:], name != "time" and column.dtype.kind == "f")
        for name, column in columns.items()
    )
    template, gaps, sources = _template(bulk.kind, layout)
    floats = [columns[name].reshape(count, -1) for name, _, is_float in layout if is_float]
    numbers = np.hstack([np.empty((count, 0)), *floats], dtype=np.float64).ravel()
    texts = [_encoder.encode_lines(_long_numbers(numbers).tolist())]
    texts += [
        _encoder.encode_lines(columns[name].ravel().tolist())
        for name, _, is_float in layout
        if not is_float and name != "time"
    ]
    tokens = np.frombuffer(b"".join(texts), np.uint8)
    cursors = np.array([0, *accumulate(map(len, texts))])
    out = np.empty(
        count * (len(template) + len(_MOMENT)) + len(numbers) * _WIDEST_SHORT + len(tokens), np.uint8
    )
    milliseconds = np.rint(times * 1000).astype(np.int64)
    sizes = _fill(out, milliseconds, template, gaps, sources, numbers, tokens, cursors)
    return Spans.end_to_end(out[: sizes.sum()], sizes)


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
        others += not is_float and name != "time"
        sources += [_TIME if name == "time" else _NUMBERS if is_float else others] * blank.size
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


@inline
def _write_digits(out: Bytes, last: int, number: int) -> None:
    """Over zeros that are there already."""
    at, rest = np.uint64(last), np.uint64(number)
    while rest:
        out[at] = np.uint64(_ZERO) + rest % np.uint64(10)
        at, rest = at - np.uint64(1), rest // np.uint64(10)


@kernel
def _write_time(out: Bytes, at: int, milliseconds: int) -> int:
    seconds, fraction = divmod(milliseconds, 1000)
    days, seconds = divmod(seconds, 86_400)
    # Years that begin in March have their leap day last, and repeat after 146,097 days.
    era, day = divmod(days + 719_468, 146_097)
    year = (day - day // 1460 + day // 36_524 - day // 146_096) // 365
    day -= 365 * year + year // 4 - year // 100
    month = (5 * day + 2) // 153
    copy_bytes(out, at, _MOMENT, 0, len(_MOMENT))
    _write_digits(out, at + 4, 400 * era + year + (month >= 10))
    _write_digits(out, at + 7, (month + 2) % 12 + 1)
    _write_digits(out, at + 10, day - (153 * month + 2) // 5 + 1)
    _write_digits(out, at + 13, seconds // 3600)
    _write_digits(out, at + 16, seconds // 60 % 60)
    _write_digits(out, at + 19, seconds % 60)
    if fraction:
        _write_digits(out, at + 23, fraction)
        return at + len(_MOMENT)
    copy_bytes(out, at + 20, _MOMENT, len(_MOMENT) - 2, 2)
    return at + 22


@kernel
def _fill(
    out: Bytes,
    milliseconds: Ints,
    template: Bytes,
    gaps: Ints,
    sources: Ints,
    numbers: Floats,
    tokens: Bytes,
    cursors: Ints,
) -> Ints:
    """Gives the lines' sizes. A gap takes the time, a short number or the next token of its source."""
    sizes, one, at, next_number = np.empty(len(milliseconds), np.int64), np.uint64(1), np.uint64(0), 0
    for row, moment in enumerate(milliseconds):
        copied, began = 0, at
        for gap, until in enumerate(gaps):
            copy_bytes(out, np.int64(at), template, copied, until - copied)
            at, copied = at + np.uint64(until - copied), until
            if gap == len(sources):
                break
            source = sources[gap]
            if source == _TIME:
                at = np.uint64(_write_time(out, np.int64(at), moment))  # type: ignore[arg-type]
                continue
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
        sizes[row] = at - began
    return sizes
