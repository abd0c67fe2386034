"""How much each half hour of the past says about a moment: by time of day, kind of day and age."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from headrace_models.batches import Flags, Floats, Ints
from headrace_models.jit import inline, kernel
from headrace_models.local_time import local_seconds
from headrace_models.messages import DAY, HOUR, MINUTE
from headrace_models.rideshare.tracking import Records
from headrace_models.rideshare.trip_log import SLOT

RECENT = 2 * HOUR
"""Demand is compared with the usual over this long."""
RECENT_FADE = 30 * MINUTE

_SLOTS_A_DAY = round(DAY / SLOT)
_SLOTS_A_WEEK = 7 * _SLOTS_A_DAY
_SATURDAY, _SUNDAY = 2, 3  # Days after a Thursday, as the epoch was.
_LONGEST_LULL = 3 * _SLOTS_A_DAY
_NEVER_EMPTY = 6.0  # At this mean, one half hour in 400 is empty by chance.
_FEW_TRIPS = 6.0  # A region's first trips say little of its rate, since the watch began with one.

WEIGHTS = np.dtype([("sharp", "f8"), ("broad", "f8"), ("usual", "f8")])


class Rhythm(NamedTuple):
    """Each column of `weights` sums to 1 over the region's trips, so its sum over some is their share."""

    first_slot: int
    weights: Records
    """For a trip of each half hour: `sharp` and `broad` in time of day, and `usual` for the last hours."""
    sharp_trips: float
    """How many trips of equal weight the `sharp` ones are worth."""
    rate: float
    """The region's pick-ups a second at such a moment."""
    usual_rate: float
    """The same for the last hours, going by other days; 0 if there are none."""


@lru_cache(maxsize=1024)
def _week(number: int, timezone: str) -> Ints:
    middles = (np.arange(_SLOTS_A_WEEK) + number * _SLOTS_A_WEEK + 0.5) * SLOT
    return (local_seconds(middles, timezone) // SLOT % _SLOTS_A_WEEK).astype(np.int64)


def week_slots(first: int, stop: int, timezone: str) -> Ints:
    """Which half hour of the local week each half hour since the epoch is."""
    weeks = range(first // _SLOTS_A_WEEK, stop // _SLOTS_A_WEEK + 1)
    return np.concatenate([_week(week, timezone) for week in weeks])[first % _SLOTS_A_WEEK :][: stop - first]


@inline
def _is_weekend(week_slot: int) -> bool:
    return _SATURDAY <= week_slot // _SLOTS_A_DAY <= _SUNDAY


@kernel
def _likeness(local: float, width: float, other_kind: float, same_day: float) -> Floats:
    """exp(-(difference in time of day / width)^2 / 2) for each half hour of the week, times its day's factor.

    A half hour takes the kind of the moment that it is compared with, so 23:50 and 00:10 are alike.
    """
    likeness, now = np.empty(_SLOTS_A_WEEK), local / SLOT % _SLOTS_A_WEEK
    for step in range(-_SLOTS_A_DAY // 2, _SLOTS_A_DAY // 2):
        bell = math.exp(-(((int(now) + step + 0.5 - now) * SLOT / width) ** 2) / 2)
        for day in range(7):
            moment = (int(now) + day * _SLOTS_A_DAY) % _SLOTS_A_WEEK
            kind = 1.0 if _is_weekend(moment) == _is_weekend(int(now)) else other_kind
            likeness[(moment + step) % _SLOTS_A_WEEK] = bell * (kind if day else same_day)
    return likeness


@kernel
def _watched(counts: Floats, places: Ints) -> Flags:
    """When the stream was running: always, but for long lulls and empty half hours at busy times."""
    sums, sizes = np.zeros(2 * _SLOTS_A_DAY), np.zeros(2 * _SLOTS_A_DAY)
    watched, lull = np.empty(len(counts), np.bool_), _LONGEST_LULL
    for i in range(len(counts)):
        lull = 0 if counts[i] else lull + 1
        watched[i] = lull <= _LONGEST_LULL
        kind = places[i] % _SLOTS_A_DAY + _SLOTS_A_DAY * _is_weekend(places[i])
        sums[kind] += counts[i]
        sizes[kind] += watched[i]
    for i in range(len(counts)):
        kind = places[i] % _SLOTS_A_DAY + _SLOTS_A_DAY * _is_weekend(places[i])
        if counts[i] == 0 and sums[kind] >= _NEVER_EMPTY * sizes[kind]:
            watched[i] = False
    return watched


@kernel
def weigh(
    ring: Ints,
    first_slot: int,
    places: Ints,
    now: float,
    newest: float,
    local: float,
    ahead: float,
    half_life: float,
) -> tuple[Records, float, float, float]:
    """The weights and rates of a `Rhythm` for the moment `ahead` seconds after `now`, which is `local` there.

    `ring` holds the counts up to `newest`. A rate is sum(weight * count) / sum(weight * time watched).
    """
    size, until = len(places), min(now, newest)
    counts, at = np.empty(size), first_slot % len(ring)
    for i in range(size):
        counts[i], at = ring[at], at + 1 if at + 1 < len(ring) else 0
    watched = _watched(counts, places)
    last_start = (first_slot + size - 1) * SLOT
    last_share = max(until - last_start, MINUTE) / SLOT
    if now < newest:
        counts[-1] *= min(1.0, last_share * SLOT / min(SLOT, newest - last_start))

    sharp = _likeness(local + ahead, 40 * MINUTE, 0.03, 1.5)
    broad = _likeness(local + ahead, 80 * MINUTE, 0.4, 1.0)
    level = _likeness(local + ahead, 30 * MINUTE, 0.03, 2.0)
    usual = _likeness(local - RECENT_FADE, 35 * MINUTE, 0.1, 2.0)
    weights = np.zeros(size, WEIGHTS)
    total = sharp_sum = sharp_squares = broad_sum = broad_time = 0.0
    usual_sum = usual_time = level_sum = level_time = 0.0
    fade, fading = 1.0, 0.5 ** (SLOT / half_life)
    for i in range(size - 1, -1, -1):
        weight, place, age = weights[i], places[i], now - (first_slot + i + 0.5) * SLOT
        time = watched[i] * (last_share if i == size - 1 else 1.0)
        weight["sharp"] = fade * (sharp[place] + 0.001)
        weight["broad"] = fade * (broad[place] + 0.06) + (4 * math.exp(-age / SLOT) if age < RECENT else 0.0)
        weight["usual"] = fade * usual[place] if age > 2 * RECENT and usual[place] > 0.03 else 0.0
        total += counts[i]
        sharp_sum += weight["sharp"] * counts[i]
        sharp_squares += weight["sharp"] ** 2 * counts[i]
        broad_sum += weight["broad"] * counts[i]
        broad_time += weight["broad"] * time
        usual_sum += weight["usual"] * counts[i]
        usual_time += weight["usual"] * time
        level_sum += fade * level[place] * counts[i]
        level_time += fade * level[place] * time
        fade *= fading
    for i in range(size):
        weights[i]["sharp"] *= 1 / sharp_sum if sharp_sum else 0.0
        weights[i]["broad"] *= 1 / broad_sum if broad_sum else 0.0
        weights[i]["usual"] *= 1 / usual_sum if usual_sum else 0.0
    # One trip at the broad rate is added, which decides where this time of day was hardly watched.
    rate = (level_sum + 1) / (level_time + broad_time / broad_sum) / SLOT if broad_sum and broad_time else 0.0
    rate *= total / (total + _FEW_TRIPS)
    sharp_trips = sharp_sum**2 / sharp_squares if sharp_squares else 0.0
    return weights, sharp_trips, rate, usual_sum / usual_time / SLOT if usual_time else 0.0
