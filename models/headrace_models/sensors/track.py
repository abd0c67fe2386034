"""The small record that every sensor has: its last readings, and the step between them."""

import numpy as np

from headrace_models.jit import inline, kernel
from headrace_models.sensors.records import Array, Record, clip, record

KEPT = 9
_INTERVALS = KEPT - 1

TRACK = record(
    count="i8",  # Readings with a value
    times=("f8", KEPT),  # Rings, by count
    values=("f8", KEPT),
    newest="f8",  # The newest time, failed readings included
    filled="i8",  # Steps after the last value that already have their fill
    step="f8",
    jitter="f8",  # The median distance of an interval from the step
    strays="i8",  # Intervals in a row that were far from the step
    heard="f8",  # The stream's clock at the last value
    silent="?",
    sweep="i8",  # How many sweeps for dead sensors there had been at the last reading
)


@inline
def last_time(track: Record) -> float:
    return float(track.times[(track.count - 1) % KEPT])


@inline
def last_value(track: Record) -> float:
    return float(track.values[(track.count - 1) % KEPT])


@kernel
def insert(ordered: Array, count: int, value: float) -> None:
    """Add a value to the first `count` of an array, which are in order."""
    while count and ordered[count - 1] > value:
        ordered[count] = ordered[count - 1]
        count -= 1
    ordered[count] = value


@kernel
def median_difference(ring: Array, count: int, centre: float) -> float:
    """The lower median of ||x[i] - x[i-1]| - centre| over a track's ring, leaving out equal neighbours."""
    ordered, found = np.zeros(_INTERVALS), 0
    for index in range(max(1, count - _INTERVALS), count):
        difference = abs(ring[index % KEPT] - ring[(index - 1) % KEPT])
        if difference:
            insert(ordered, found, abs(difference - centre))
            found += 1
    return float(ordered[max(found - 1, 0) // 2])


@kernel
def steps_until(track: Record, time: float) -> int:
    """Steps from the last value to a reading: one, unless the pause is too long for this sensor's jitter."""
    pause = time - last_time(track)
    gap = False
    if track.count > 2 and track.step:
        jitter = track.jitter / track.step  # Readings at random times have about 0.7.
        gap = pause > track.step * (1 + max(0.5, 8 * jitter, 30 * jitter * jitter))
    return int(max(round(pause / track.step) if gap else 1, track.filled + 1))


@kernel
def append(track: Record, time: float, value: float) -> None:
    """Follow the step by small corrections, and start afresh when a whole ring of intervals strays."""
    interval = time - last_time(track) if track.count else 0.0
    track.times[track.count % KEPT], track.values[track.count % KEPT] = time, value
    track.count += 1
    track.filled = 0
    if interval < 1e-6:
        return
    off = interval - track.step
    stray = abs(off) > max(track.step / 4, 3 * track.jitter)
    track.strays = track.strays + 1 if stray else 0
    if track.count <= KEPT or track.strays >= _INTERVALS or track.step == 0:
        track.step = max(median_difference(track.times, track.count, 0.0), 1e-6)
        track.jitter = median_difference(track.times, track.count, track.step)
        track.strays = 0
        return
    if not stray:
        track.step += clip(off, 2 * track.jitter) * max(1 / track.count, 1 / 256)
    nudge = max(track.jitter, 1e-4 * track.step) / 16
    track.jitter = max(0.0, track.jitter + (nudge if abs(off) > track.jitter else -nudge))
