"""What a sensor usually does at each time of the day and of the week."""

import math

from headrace_models.jit import inline, kernel
from headrace_models.messages import DAY
from headrace_models.sensors.records import Record, record

_DAY_BINS, _WEEK_BINS = 288, 336
_BIN_COUNTS = (1, 2, 3, 4, 6, 8, 12, 24, 48, 72, 96, 144, 288)
_SLOW_RATE, _FAST_RATE, _WEEK_RATE = 0.05, 0.22, 0.2

_BIN = record(slow="f4", fast="f4", level="f4", count="f4")  # Two mean changes, and the mean level
PROFILES = record(
    bins="i8",
    week_bins="i8",
    origin="f8",  # The local time at the middle of the first bin
    place="f8",  # Of the last reading, in bins
    stride="f8",  # Bins in a step
    week_place="f8",
    week_stride="f8",
    usual=("f8", 3),  # The slow profile's change at the last readings, newest first
    fast_lately="f8",  # A moving mean of the fast profile's changes
    agreement="f8",  # Moving means of change times usual change, and of usual change squared
    power="f8",
    day=(_BIN, _DAY_BINS),
    week=("f4", _WEEK_BINS),  # The mean change beyond the slow daily one
)


@kernel
def begin(profiles: Record, bins: int) -> None:
    profiles.bins, profiles.week_bins = bins, min(7 * bins, _WEEK_BINS)
    profiles.fast_lately = profiles.agreement = profiles.power = 0.0
    for index in range(_DAY_BINS):
        entry = profiles.day[index]
        entry.slow = entry.fast = entry.level = entry.count = 0.0
    for index in range(_WEEK_BINS):
        profiles.week[index] = 0.0


@kernel
def _fit_bins(profiles: Record, local: float, steps_a_day: float) -> None:
    """Start afresh with about one bin for each step, if that is another number of bins."""
    bins = 1
    for count in _BIN_COUNTS:
        if abs(math.log(count / steps_a_day)) < abs(math.log(bins / steps_a_day)):
            bins = count
    if bins != profiles.bins:
        begin(profiles, bins)
        profiles.origin = local


@kernel
def _wrapped(place: float, bins: int) -> int:
    return int(place) if place < bins else int(place) % bins


@kernel
def day_bin(profiles: Record, lead: int) -> Record:
    return profiles.day[_wrapped(profiles.place + lead * profiles.stride, profiles.bins)]


@kernel
def week_bin(profiles: Record, lead: int) -> int:
    return _wrapped(profiles.week_place + lead * profiles.week_stride, profiles.week_bins)


@inline
def below_usual(profiles: Record, series: Record, lead: int) -> float:
    """How far the level is below the usual one of `lead` steps ahead."""
    entry = day_bin(profiles, lead)
    return float(entry.level - series.total) if entry.count else 0.0


@kernel
def take(profiles: Record, series: Record, local: float, step: float) -> None:
    """Move to the series' newest reading, and learn from it."""
    steps_a_day = DAY / step if step else 1.0
    if not 0.7 * profiles.bins < min(max(steps_a_day, 1.0), _DAY_BINS) < 1.4 * profiles.bins:
        _fit_bins(profiles, local, steps_a_day)
    weeks = (local - profiles.origin) / (7 * DAY)
    days, to_week = (weeks - math.floor(weeks)) * 7, profiles.week_bins / (7 * profiles.bins)
    profiles.place = (days - math.floor(days)) * profiles.bins + 0.5
    profiles.stride = profiles.bins / steps_a_day
    profiles.week_place = (days * profiles.bins + 0.5) * to_week
    profiles.week_stride = profiles.stride * to_week
    entry, week, change = day_bin(profiles, 0), week_bin(profiles, 0), series.changes[0]
    usual = profiles.usual
    usual[2], usual[1], usual[0] = usual[1], usual[0], entry.slow
    profiles.fast_lately += 0.15 * (entry.fast - profiles.fast_lately)
    if not series.run:
        return
    profiles.agreement += 0.14 * (change * usual[0] - profiles.agreement)
    profiles.power += 0.14 * (usual[0] ** 2 - profiles.power)
    share = min(profiles.stride, 1.0)  # Of a day's readings in this bin
    entry.count += 1
    first_days = share / (entry.count * share + 1)
    entry.slow += max(_SLOW_RATE * share, first_days) * (change - entry.slow)
    entry.fast += max(_FAST_RATE * share, first_days) * (change - entry.fast)
    entry.level += max(_SLOW_RATE * share, 1 / entry.count) * (series.total - entry.level)
    week_share = min(profiles.week_stride, 1.0)
    profiles.week[week] += _WEEK_RATE * week_share * (change - usual[0] - profiles.week[week])
