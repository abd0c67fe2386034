"""The time of day in a region."""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from headrace_models.batches import Floats

_QUARTER_HOUR = 900  # Zones change their offset only at whole quarters of an hour.


def zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; use a name like Europe/Paris") from None


@lru_cache(maxsize=4096)
def _offset(timezone: str, quarter: int) -> float:
    offset = datetime.fromtimestamp(quarter * _QUARTER_HOUR, zone(timezone)).utcoffset()
    return offset.total_seconds() if offset else 0.0


def local_second(time: float, timezone: str) -> float:
    """What a local clock shows, as seconds since its own midnight of Thursday, 1 January 1970."""
    return time + _offset(timezone, int(time // _QUARTER_HOUR))


def local_seconds(times: Floats, timezone: str) -> Floats:
    """`local_second` for a column."""
    if timezone == "UTC":
        return times
    quarters, which = np.unique(times // _QUARTER_HOUR, return_inverse=True)
    offsets: Floats = np.array([_offset(timezone, int(quarter)) for quarter in quarters])[which]
    return times + offsets
