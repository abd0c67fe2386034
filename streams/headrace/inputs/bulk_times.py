"""The usual spellings of times, read for a whole column. `parse_time` decides on all others."""

import numpy as np

from headrace.packed.spans import Bytes, Spans
from headrace_models.batches import Ints
from headrace_models.jit import any_int, inline, kernel

OTHER, NUMBER, LOCAL, ZONED = range(4)
"""The kinds of text: a number since the epoch, and ISO 8601 without and with an offset."""
_SHAPE = np.frombuffer(b"0000-00-00T00:00:00", np.uint8)
_DAYS = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_DAYS_BEFORE = _DAYS.cumsum() - _DAYS
_ZERO, _POINT, _PLUS, _MINUS, _COLON, _SPACE, _Z = b"0.+-: Z"


def read_texts(texts: list[str]) -> tuple[Ints, Ints]:
    """The kind of each, and for ISO 8601 its microseconds since the epoch, as if LOCAL were UTC."""
    spans = Spans.of_texts(texts)
    return _read(spans.data, spans.starts, spans.sizes)


@inline
def _digit(data: Bytes, at: int) -> int:
    """Or else a number so low that any sum with it is negative."""
    digit = any_int(data[np.uint64(at)]) - _ZERO
    return digit if 0 <= digit <= 9 else -1_000_000


@inline
def _pair(data: Bytes, at: int) -> int:
    return 10 * _digit(data, at) + _digit(data, at + 1)


@inline
def _past_digits(data: Bytes, at: int, end: int) -> int:
    while at < end and _digit(data, at) >= 0:
        at += 1
    return at


@inline
def _is_number(data: Bytes, start: int, end: int) -> bool:
    point = _past_digits(data, start, end)
    if point == end:
        return 0 < end - start <= 20 and end - start != 8  # Eight digits may be a date.
    return 0 < point - start <= 20 and data[point] == _POINT and _past_digits(data, point + 1, end) == end


@inline
def _iso(data: Bytes, start: int, end: int) -> tuple[int, int]:
    for at in (4, 7, 10, 13, 16):
        if data[start + at] != _SHAPE[at] and (at != 10 or data[start + at] != _SPACE):
            return OTHER, 0
    year, month, day = (
        100 * _pair(data, start) + _pair(data, start + 2),
        _pair(data, start + 5),
        _pair(data, start + 8),
    )
    hour, minute, second = _pair(data, start + 11), _pair(data, start + 14), _pair(data, start + 17)
    if not (year > 0 and 1 <= month <= 12 and 0 <= hour < 24 and 0 <= minute < 60 and 0 <= second < 60):
        return OTHER, 0
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not 1 <= day <= _DAYS[month] + (leap and month == 2):
        return OTHER, 0
    past = year - 1
    days = (
        365 * past + past // 4 - past // 100 + past // 400 + _DAYS_BEFORE[month] + (leap and month > 2) + day
    )
    micros, at = (
        (((days - 719_163) * 24 + hour) * 3600 + minute * 60 + second) * 1_000_000,
        start + len(_SHAPE),
    )
    if at + 1 < end and data[at] == _POINT and _digit(data, at + 1) >= 0:
        first, at, worth = at + 1, _past_digits(data, at + 1, end), 100_000
        for place in range(first, at):
            micros += worth * _digit(data, place)
            worth //= 10
    if at == end or (at + 1 == end and data[at] == _Z):
        return LOCAL if at == end else ZONED, micros
    if at + 6 == end and (data[at] == _PLUS or data[at] == _MINUS) and data[at + 3] == _COLON:
        hour, minute = _pair(data, at + 1), _pair(data, at + 4)
        if 0 <= hour < 24 and 0 <= minute < 60:
            return ZONED, micros - (hour * 60 + minute) * 60_000_000 * (1 if data[at] == _PLUS else -1)
    return OTHER, 0


@kernel
def _read(data: Bytes, starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    kinds, micros = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64)
    for row, start in enumerate(starts):
        if sizes[row] >= len(_SHAPE):
            kinds[row], micros[row] = _iso(data, start, start + sizes[row])
        if kinds[row] == OTHER and _is_number(data, start, start + sizes[row]):
            kinds[row] = NUMBER
    return kinds, micros
