"""Times as users write them, as seconds since the epoch."""

import contextlib
import re
import reprlib
from datetime import UTC, date, datetime, timedelta
from itertools import compress
from typing import Any

import numpy as np

from headrace_models.batches import Floats
from headrace_models.local_time import zone

EARLIEST = -2_208_988_800.0  # 1900
LATEST = 253_402_214_400.0  # The last day of 9999.

# Seconds reach the year 5138 before a number is taken for milliseconds, which then begin in 1973.
_UNIT_BORDERS = np.array([1e11, 1e14, 1e17])
_PER_SECOND = np.array([1, 1e3, 1e6, 1e9])
_NUMBER = re.compile(r"[-+]?\d{1,20}(\.\d*)?([eE]\+?\d\d?)?", re.ASCII)
_DATE_OR_NUMBER = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")
# `fromisoformat` alone is too willing: it reads 10.30 as ten o'clock.
_ISO = re.compile(
    r"\d{4}-?\d\d-?\d\d([Tt ]\d\d:?\d\d(:?\d\d([.,]\d+)?)?)?(?P<zone>(?(1) ?([Zz]|UTC|[-+]\d\d(:?\d\d)?)|))?",
    re.ASCII,
)

_SHORTEST_COLUMN = 12  # Below this, numpy's overhead exceeds its gain.
_QUARTER_HOUR = 900


def parse_time(value: Any, timezone: str = "UTC", time_format: str | None = None) -> float:
    """Read ISO 8601, a number since the epoch, or `time_format` (as for strptime). Raises ValueError.

    `timezone` is that of times that name none.
    """
    if isinstance(value, datetime):
        seconds = _of_datetime(value, timezone)
    elif isinstance(value, date):
        seconds = _of_text(value.isoformat(), timezone, None)
    elif isinstance(value, str) or (time_format and type(value) is int):
        seconds = _of_text(str(value).strip(), timezone, time_format)
    elif type(value) is not bool and isinstance(value, int | float) and abs(value) < 1e20:
        seconds = float(value if abs(value) < _UNIT_BORDERS.item(0) else _of_numbers(np.float64(value)))
    else:
        raise ValueError(f"{reprlib.repr(value)[:40]} is not a time")
    if not EARLIEST <= seconds <= LATEST:
        raise ValueError(f"{str(value)[:40]} is not between the years 1900 and 9999")
    return seconds


def _of_numbers(numbers: Any) -> Any:
    return numbers / _PER_SECOND[_UNIT_BORDERS.searchsorted(abs(numbers), "right")]


def _of_text(text: str, timezone: str, time_format: str | None) -> float:
    if not time_format and _NUMBER.fullmatch(text):
        if _DATE_OR_NUMBER.fullmatch(text):
            raise ValueError(f"{text} may be a date or seconds; write it with dashes, or set time_format")
        return float(_of_numbers(float(text)))
    try:
        if time_format:
            moment = datetime.strptime(text, time_format)
        elif match := _ISO.fullmatch(iso := text.replace("/", "-")):
            suffix = match["zone"] or ""
            moment = datetime.fromisoformat(
                iso.removesuffix(suffix) + suffix.strip().upper().replace("UTC", "Z")
            )
        else:
            raise ValueError
    except ValueError:
        wanted = f"the time_format {time_format!r}"
        wanted = wanted if time_format else "ISO 8601; set time_format, as in '%d/%m/%Y %H:%M'"
        raise ValueError(f"{text[:40]!r} does not follow {wanted}") from None
    return _of_datetime(moment, timezone)


def _of_datetime(moment: datetime, timezone: str) -> float:
    if moment.tzinfo:
        return moment.timestamp()
    if (offset := _only_offset(moment, timezone)) is None:
        raise ValueError(f"{moment} comes twice or never in {timezone}, as clocks change; give its offset")
    return (moment - datetime(1970, 1, 1) - offset).total_seconds()


def _only_offset(moment: datetime, timezone: str) -> timedelta | None:
    if timezone == "UTC":
        return timedelta()
    offset_at = zone(timezone).utcoffset
    offset = offset_at(moment.replace(fold=0))
    return offset if offset == offset_at(moment.replace(fold=1)) else None


def parse_times(values: list[Any], timezone: str, time_format: str | None) -> tuple[Floats, dict[int, str]]:
    """`parse_time` for a column, with the problem of each row that has one."""
    if time_format or len(values) < _SHORTEST_COLUMN:
        seconds, unread = np.zeros(len(values)), list(range(len(values)))
    else:
        seconds = _of_usual_forms(values, timezone)
        unread = (~((seconds >= EARLIEST) & (seconds <= LATEST))).nonzero()[0].tolist()
    problems = {}
    for row in unread:
        try:
            seconds[row] = parse_time(values[row], timezone, time_format)
        except ValueError as error:
            seconds[row], problems[row] = 0, str(error)
    return seconds, problems


def _of_usual_forms(values: list[Any], timezone: str) -> Floats:
    """Read at once what can be. The rest is NaN."""
    with contextlib.suppress(TypeError, ValueError):
        return _of_texts(values, timezone)
    with contextlib.suppress(OverflowError):
        if set(map(type, values)) <= {int, float}:
            return _of_many_numbers(values)
    texts = [one if type(one) is str and one.isascii() else "" for one in values]
    numbers = [one if type(one) in (int, float) and abs(one) < 1e20 else np.nan for one in values]
    return np.fmax(_of_texts(texts, timezone), _of_many_numbers(numbers))


def _of_many_numbers(values: list[Any]) -> Floats:
    numbers = np.fromiter(values, np.float64, len(values))
    return (
        numbers
        if abs(numbers).max() < _UNIT_BORDERS[0]
        else np.where(abs(numbers) < 1e20, _of_numbers(numbers), np.nan)
    )


def _of_texts(texts: list[str], timezone: str) -> Floats:
    from headrace.inputs import bulk_times  # Settings hold times too, and need no numba.

    kinds, micros = bulk_times.read_texts(texts)
    seconds = micros / 1e6
    if kinds.min() == bulk_times.ZONED:
        return seconds
    seconds[kinds == bulk_times.OTHER] = np.nan
    if (numeric := kinds == bulk_times.NUMBER).any():
        seconds[numeric] = _of_numbers(np.fromiter(map(float, compress(texts, numeric.tolist())), np.float64))
    if timezone != "UTC" and (local := kinds == bulk_times.LOCAL).any():
        quarters, which = np.unique(micros[local] // (_QUARTER_HOUR * 10**6), return_inverse=True)
        offsets = np.array([_offset_of_quarter(quarter, timezone) for quarter in quarters.tolist()])[which]
        seconds[local] = (micros[local] - offsets * 1e6) / 1e6
    return seconds


def _offset_of_quarter(quarter: int, timezone: str) -> float:
    """NaN unless one offset holds all through that quarter of an hour on the local clock."""
    if not EARLIEST <= quarter * _QUARTER_HOUR <= LATEST:
        return np.nan
    start = datetime.fromtimestamp(quarter * _QUARTER_HOUR, UTC).replace(tzinfo=None)
    first, last = _only_offset(start, timezone), _only_offset(start + timedelta(seconds=899), timezone)
    return first.total_seconds() if first is not None and first == last else np.nan
