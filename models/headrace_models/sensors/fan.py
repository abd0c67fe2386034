"""A sensor's forecast as users get it: rounded medians, intervals and chances."""

import math

import numpy as np

from headrace_models.jit import inline, kernel
from headrace_models.sensors import far, faults, near
from headrace_models.sensors import learner as learning
from headrace_models.sensors.records import Array, Record, clip
from headrace_models.sensors.track import KEPT, insert, last_value, median_difference

_T_AT_95 = 2.1318
_SURE = 2.2  # Half-widths beyond which a chance is under half a per cent
_FIRST_DOUBT = 0.05


@kernel
def decimals(size: float) -> float:
    """The power of ten that keeps three digits of `size`, and all whole numbers. 0 is for no rounding."""
    return 10.0 ** max(2 - math.floor(math.log10(size)), 0) if size > 1e-20 else 0.0


@inline
def _random_walk(track: Record, leads: int, work: Record) -> None:
    value, work.grid = last_value(track), 0.0
    half_width = _FIRST_DOUBT * abs(value)
    if track.count > 1:
        half_width = (2.4 + 6 / track.count) * median_difference(track.values, track.count, 0.0)
    for lead in range(leads):
        work.values[lead], work.half_widths[lead] = value, half_width * math.sqrt(lead + 1)


@kernel
def project(track: Record, learner: Record, leads: int, work: Record) -> None:
    """Put the median and the half-width of the 90% interval at each step in `work`."""
    series, watch = learner.series, learner.watch
    if track.count < learning.GROWN_UP:
        _random_walk(track, leads, work)
    else:
        newest, work.grid = near.issued(learner.near, series, 0), series.grid
        for lead in range(max(leads, near.LEADS)):
            work.values[lead] = series.level + newest.change[min(lead, near.LEADS - 1)]
            work.half_widths[lead] = newest.half_width[min(lead, near.LEADS - 1)]
        if leads > near.LEADS and series.unit:
            far.extend(learner, leads, work.walk, work.values, work.half_widths)
    work.power = decimals(max(work.half_widths[0], work.grid))
    if watch.holding or watch.fault == faults.STUCK:
        believed = watch.holding and not faults.distrusts_jumps(watch)
        for lead in range(leads):
            work.values[lead] = watch.held if believed else series.level
            work.half_widths[lead] += abs(watch.held - series.level) * watch.holding


@inline
def chance_above(limit: float, median: float, half_width: float, grid: float) -> float:
    """P(value > limit) by Student's t with four degrees of freedom.

    A coarse sensor passes a limit only by reaching its next whole step, so the limit moves half-way there.
    """
    distance = limit - median
    if grid:
        distance = (np.floor(distance / grid + 1e-6) + 0.5) * grid
    if not half_width:
        return 1.0 if distance < 0 else 0.0
    t = clip(_T_AT_95 * distance / half_width, 1e6)
    u = t / math.sqrt(4 + t * t)
    return 0.5 - 0.25 * u * (3 - u * u)


@inline
def rounded(value: float, power: float) -> float:
    return float(np.rint(value * power) / power) + 0.0 if power else value


@inline
def interval(median: float, half_width: float, level: float, power: float) -> tuple[float, float, float]:
    """The rounded median and ends. A forecast of no change keeps all of the reading's digits."""
    value = median if median == level else rounded(median, power)
    low, high = rounded(median - half_width, power), rounded(median + half_width, power)
    return value, min(low, value), max(high, value)


@kernel
def find_cuts(track: Record, learner: Record, group: int, count: int, work: Record) -> None:
    """Put the borders of the monitor states in `work`: those of a group of thresholds, or else quantiles."""
    if group >= 0:
        for cut in range(count):
            work.cuts[cut] = work.thresholds[group, cut]
    elif track.count >= learning.GROWN_UP:
        size = min(learner.sampled, learning.SAMPLE)
        for cut in range(count):
            work.cuts[cut] = learner.sample[size * (cut + 1) // (count + 1)]
    else:
        ordered = np.empty(KEPT)
        for index in range(track.count):
            insert(ordered, index, track.values[index])
        for cut in range(count):
            work.cuts[cut] = ordered[track.count * (cut + 1) // (count + 1)]


@inline
def write(track: Record, work: Record, row: int, steps: Array, fans: Array, states: Array) -> None:
    """Write the forecast in `work` as one row. `fans` is the medians, the lows and the highs."""
    steps[row] = rounded(track.step, 1e3 if track.step > 1 else 1e6)
    power, level = work.power, last_value(track)
    for lead in range(states.shape[1]):
        median, half_width = work.values[lead], work.half_widths[lead]
        fans[0, row, lead], fans[1, row, lead], fans[2, row, lead] = interval(
            median, half_width, level, power
        )
        left, sure = 100.0, _SURE * half_width + work.grid  # Whole per cents, so that they add up
        for cut in range(states.shape[2] - 1):
            above = 100.0 * (work.cuts[cut] < median)
            if abs(work.cuts[cut] - median) < sure:
                above = np.rint(100 * chance_above(work.cuts[cut], median, half_width, work.grid))
            states[row, lead, cut], left = (left - above) / 100, above
        states[row, lead, states.shape[2] - 1] = left / 100
