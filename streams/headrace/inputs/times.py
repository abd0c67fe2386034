"""Times as users write them, as seconds since the epoch."""

import re
from datetime import datetime
from typing import Any

import numpy as np

from headrace_models.batches import Floats
from headrace_models.local_time import zone

EARLIEST = -2_208_988_800.0  # 1900
LATEST = 253_402_214_400.0  # The last day of 9999.

_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE]\+?\d\d?)?")
# Seconds reach the year 5138 before a number is taken for milliseconds, which then begin in 1973.
_UNIT_BORDERS = np.array([1e11, 1e14, 1e17])
_PER_SECOND = np.array([1, 1e3, 1e6, 1e9])


def parse_time(value: Any, timezone: str = "UTC", time_format: str | None = None) -> float:
    """Read ISO 8601, a number since the epoch, or `time_format` (as for strptime). Raises ValueError.

    `timezone` is that of times that name none.
    """
    if isinstance(value, datetime):
        seconds = _of_datetime(value, timezone)
    elif isinstance(value, str):
        seconds = _of_text(value.strip(), timezone, time_format)
    elif type(value) is not bool and isinstance(value, int | float) and abs(value) < 1e20:
        seconds = _of_text(f"{value:.0f}", timezone, time_format) if time_format else _of_number(value)
    else:
        raise ValueError(f"{str(value)[:40]} is not a time")
    if not EARLIEST <= seconds <= LATEST:
        raise ValueError(f"{str(value)[:40]} is not between the years 1900 and 9999")
    return seconds


def parse_times(values: list[Any], timezone: str, time_format: str | None) -> tuple[Floats, dict[int, str]]:
    """`parse_time` for a column, with the problem of each row that has one."""
    seconds, problems = np.zeros(len(values)), {}
    for row, value in enumerate(values):
        try:
            seconds[row] = parse_time(value, timezone, time_format)
        except ValueError as error:
            problems[row] = str(error)
    return seconds, problems


def _of_number(number: float) -> float:
    return float(number / _PER_SECOND[_UNIT_BORDERS.searchsorted(abs(number), "right")])


def _of_datetime(moment: datetime, timezone: str) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone(timezone))).timestamp()


def _of_text(text: str, timezone: str, time_format: str | None) -> float:
    if not time_format and _NUMBER.fullmatch(text):
        return _of_number(float(text))
    try:
        moment = datetime.strptime(text, time_format) if time_format else datetime.fromisoformat(text)
    except ValueError:
        wanted = f"in the time_format {time_format}" if time_format else "ISO 8601; set time_format"
        raise ValueError(f"{text[:40]!r} is not {wanted}") from None
    return _of_datetime(moment, timezone)
