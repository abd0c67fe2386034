"""Running descriptions of a sensor's changes: their size, their grain and their recent course."""

import math

import numpy as np

from headrace_models.jit import inline, kernel
from headrace_models.sensors.records import Record, record

LAGS = 4
_MEAN_RATES = (1 / 6, 1 / 20, 1 / 100)
_BLOCK = 64
_LONGEST_GARBAGE = 256
_SMALLEST = 1e-30  # Changes are squared, and stored in 32 bits.

SERIES = record(
    count="i8",
    run="i8",  # Readings since the last gap
    level="f8",  # The last trusted value
    total="f8",  # The level, less its wild jumps
    left="f8",  # The level before the last wild jump, and the count then
    left_at="i8",
    changes=("f8", LAGS),  # Newest first
    above_mean=("f8", len(_MEAN_RATES)),  # The level minus its moving means
    scale="f8",  # The mean size of a change, over some thousand readings
    lately="f8",  # The same over the last few
    unit="f8",  # What the regressions divide by
    reach="f8",  # The largest changes, fading
    grid="f8",  # The smallest change of a coarse sensor; 0 for others
    finest="f8",  # These three are of the current block
    largest="f8",
    repeats="i8",
    dwarfed="i8",  # Blocks in a row whose changes were nothing beside `reach`
    echo=("f8", 3),  # Moving means of the change times: the last change, the one before, `above_mean`
    power=("f8", 2),  # Moving mean squares of the change and of `above_mean`
)


@inline
def begin(series: Record, value: float, typical_change: float) -> None:
    typical_change = max(typical_change, _SMALLEST) if typical_change else 0.0
    series.level, series.reach = value, 2 * typical_change
    series.count = series.run = series.dwarfed = series.left_at = 0
    series.left = value
    for index in range(len(_MEAN_RATES)):
        series.above_mean[index] = 0.0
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
            series.dwarfed = series.dwarfed + 1 if 300 * series.largest < series.reach else 0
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


@inline
def _passed_by(series: Record, value: float, steps: int) -> float:
    """At a wild jump: the true change that was hidden by garbage, if this jump is the end of it."""
    hidden, away = value - series.left, series.count - series.left_at + steps
    series.left, series.left_at = series.level, series.count
    return float(hidden) if away < _LONGEST_GARBAGE and abs(hidden) < 2 * series.scale * away else 0.0


@kernel
def take(series: Record, value: float, steps: int) -> None:
    """Take a value that came `steps` after the last.

    A change of over four times the largest before it is wild, and only extends the reach. So garbage
    teaches nothing, while a jump that recurs is soon learnt.
    """
    raw = value - series.level
    raw = raw if abs(raw) > _SMALLEST else 0.0
    size = min(abs(raw), 4 * series.reach * math.sqrt(steps)) if series.reach else abs(raw)
    wild = size < abs(raw)
    moved = 0.0 if wild else raw
    change = moved / steps
    series.count += 1
    series.run = series.run + 1 if steps == 1 and not wild else 0
    series.total += _passed_by(series, value, steps) if wild else moved
    series.level = value
    if steps == 1:
        series.reach = max(size, series.reach * (1 - 1 / 2000), 2 * series.scale)
        series.scale += max(1 / (series.count + 4), 1 / 1500) * (size - series.scale)
        series.scale = max(
            series.scale, 1e-3 * series.grid, 1e-6 * series.reach, _SMALLEST * (series.reach > 0)
        )
        series.lately += 0.15 * (size - series.lately)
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
