"""Running descriptions of a sensor's changes: their size, their grain and their recent course."""

import math

import numpy as np

from headrace_models.jit import inline, kernel
from headrace_models.sensors.records import Record, clip, record

LAGS = 4
_MEAN_RATES = (1 / 6, 1 / 20, 1 / 100)
_BLOCK = 64

SERIES = record(
    count="i8",
    run="i8",  # Readings since the last gap
    level="f8",  # The last trusted value
    total="f8",  # The sum of the clipped changes: the level, less its wild jumps
    changes=("f8", LAGS),  # Clipped, newest first
    above_mean=("f8", len(_MEAN_RATES)),  # The level minus its moving means
    scale="f8",  # The mean size of a change, over hundreds of readings
    lately="f8",  # The same over the last few
    unit="f8",  # What the regressions divide by
    reach="f8",  # The largest changes, fading
    grid="f8",  # The smallest change of a coarse sensor; 0 for others
    finest="f8",  # These three are of the current block
    largest="f8",
    repeats="i8",
    echo=("f8", 3),  # Moving means of the change times: the last change, the one before, `above_mean`
    power=("f8", 2),  # Moving mean squares of the change and of `above_mean`
)


@inline
def begin(series: Record, value: float, typical_change: float) -> None:
    series.level, series.reach = value, 2 * typical_change
    series.scale = series.lately = series.unit = typical_change


@inline
def snapped(series: Record, change: float) -> float:
    """A coarse sensor can only move by whole steps of its grid, and so can its median."""
    return float(np.rint(change / series.grid) * series.grid) if series.grid else change


@inline
def _follow_grid(series: Record, size: float) -> None:
    series.repeats += size == 0
    series.largest = max(series.largest, size)
    if size and (size < series.finest or not series.finest):
        series.finest = size
    if series.count % _BLOCK == 0:
        if series.largest:
            series.grid = series.finest if series.repeats > 2 else 0.0
            series.scale = min(series.scale, 30 * series.largest)
        series.finest, series.largest, series.repeats = 0.0, 0.0, 0


@inline
def _follow_echoes(series: Record, change: float) -> None:
    """Short-lived autocorrelations tell a swinging spell from a trending one."""
    norm = 1 / (series.lately + 0.1 * series.scale)
    now, above = change * norm, series.above_mean[0] * norm
    series.echo[0] += 0.03 * (now * series.changes[0] * norm - series.echo[0])
    series.echo[1] += 0.03 * (now * series.changes[1] * norm - series.echo[1])
    series.echo[2] += 0.03 * (now * above - series.echo[2])
    series.power[0] += 0.03 * (now * now - series.power[0])
    series.power[1] += 0.03 * (above * above - series.power[1])


@kernel
def take(series: Record, value: float, steps: int) -> None:
    """Take a value that came `steps` after the last.

    A change counts for at most three times the largest before it, so a wild one teaches little, while
    one that recurs is soon learnt in full.
    """
    raw = value - series.level
    moved = clip(raw, 3 * series.reach * math.sqrt(steps)) if series.reach else raw
    change = moved / steps
    series.count += 1
    series.run = series.run + 1 if steps == 1 else 0
    series.level = value
    series.total += moved
    if steps == 1:
        series.reach = max(abs(change), series.reach * (1 - 1 / 2000), 2 * series.scale)
        series.scale += max(1 / (series.count + 4), 1 / 500) * (abs(change) - series.scale)
        series.scale = max(series.scale, 1e-3 * series.grid, 1e-6 * series.reach)
        series.lately += 0.15 * (abs(change) - series.lately)
        series.unit = math.sqrt((series.lately + 0.1 * series.scale) * series.scale)
        _follow_grid(series, abs(raw))
        if series.unit:
            _follow_echoes(series, change)
    for lag in range(LAGS - 1, 0, -1):
        series.changes[lag] = series.changes[lag - 1] if lag >= steps else change
    series.changes[0] = change
    for index, rate in enumerate(_MEAN_RATES):
        kept = 1 - rate if steps == 1 else (1 - rate) ** float(steps)
        series.above_mean[index] = kept * (series.above_mean[index] + moved)
