"""Forecasts of the next four steps: a regression for each hidden regime, blended with the last value."""

import math

import numpy as np

from headrace_models.jit import inline, kernel, reduction
from headrace_models.sensors import hmm, kalman
from headrace_models.sensors.features import FEATURES, describe
from headrace_models.sensors.records import Array, Record, clip, record
from headrace_models.sensors.series import snapped

LEADS = 4
MISS_RATE = 0.1
_REGIMES = 2
_EM_WINDOW = 32
_PRIOR, _DRIFT = 0.05, 2e-6
_UNLIKELY = 0.03
_SHARES = (0.5, 1.0)

_ISSUED = record(  # A forecast that waits for its four readings
    features=("f4", FEATURES),
    belief=("f8", _REGIMES),
    unit="f8",
    level="f8",
    total="f8",
    raw=("f8", LEADS),  # Changes from `level`, before the blend
    change=("f8", LEADS),
    half_width=("f8", LEADS),
)
NEAR = record(
    regimes=hmm.HMM,
    predicted=("f8", _REGIMES),
    sizes=("f8", _EM_WINDOW),  # What the regimes emit
    gains=("f8", len(_SHARES)),  # How much less error each share of the regression had than the last value
    error_lately="f8",
    error="f8",
    widths=("f8", LEADS),  # Half-widths of the interval, in typical errors
    issued=(_ISSUED, LEADS + 1),
    matrices=("f4", (_REGIMES, FEATURES, FEATURES + LEADS)),
)
SCRATCH = record(gain=("f4", FEATURES + LEADS), targets=("f8", LEADS))
QUALITY = record(forecasts="f8", covered="f8", error="f8", naive_error="f8")


@inline
def issued(near: Record, series: Record, ago: int) -> Record:
    return near.issued[(series.count - ago) % (LEADS + 1)]


@inline
def adapted(width: float, missed: bool, rate: float) -> float:
    """Online conformal prediction: widen after a miss and narrow after a hit, so that a tenth are missed."""
    return min(max(width * (1 + rate * (missed - MISS_RATE)), 1e-3), 1e4)


@kernel
def begin(near: Record, typical_change: float) -> None:
    hmm.reset(near.regimes, _REGIMES, 0.0, 1.8)
    near.error = near.error_lately = typical_change
    for regime in range(_REGIMES):
        near.predicted[regime] = 1 / _REGIMES
        kalman.reset(near.matrices[regime], _PRIOR)
    for lead in range(LEADS):
        near.widths[lead] = 1.8 * math.sqrt(lead + 1)


@kernel
def _judge(near: Record, series: Record, quality: Record) -> None:
    """Hold the forecast of four readings ago against them, for the blend and the interval."""
    old = issued(near, series, LEADS)
    rate, limit = max(0.02, 2 / (series.count + 10)), 3 * series.reach
    error = naive_error = covered = 0.0
    for lead in range(LEADS):
        actual = issued(near, series, LEADS - 1 - lead).level - old.level
        miss = abs(actual - old.change[lead])
        # The tolerance is for the rounding of a coarse sensor's decimals.
        missed = miss > old.half_width[lead] + 1e-6 * series.grid
        near.widths[lead] = adapted(near.widths[lead], missed, rate)
        for index, share in enumerate(_SHARES):
            gain = abs(actual) - abs(actual - snapped(series, share * old.raw[lead]))
            near.gains[index] += (clip(gain, limit) - near.gains[index]) / 2000
        covered += (1 - missed) / LEADS
        error += min(miss, limit) / series.scale
        naive_error += min(abs(actual), limit) / series.scale
    fade = 1 - 1e-5
    quality.forecasts, quality.covered = fade * quality.forecasts + 1, fade * quality.covered + covered
    quality.error, quality.naive_error = (
        fade * quality.error + error,
        fade * quality.naive_error + naive_error,
    )


@kernel
def _train(near: Record, series: Record, scratch: Record) -> None:
    old = issued(near, series, LEADS)
    for lead in range(LEADS):
        scratch.targets[lead] = (issued(near, series, LEADS - 1 - lead).total - old.total) / old.unit
    for regime in range(_REGIMES):
        weight, matrix = old.belief[regime], near.matrices[regime]
        if weight:
            kalman.update(matrix, old.features, scratch.targets, weight, _PRIOR, scratch.gain)
            if series.count % 8 == 0:
                kalman.drift(matrix, 8 * _DRIFT * weight, _PRIOR)


@kernel
def _follow_regimes(near: Record, series: Record, belief: Array) -> None:
    """The regimes, calm and lively, emit the root of a change's size."""
    size = math.sqrt(min(abs(series.changes[0]) / series.scale, 10.0))
    near.sizes[series.count % _EM_WINDOW] = size
    hmm.forward_step(near.regimes, belief, size, near.predicted)
    if series.count % (2 * _EM_WINDOW) == _EM_WINDOW - 1 and series.count > _EM_WINDOW:
        hmm.em_step(near.regimes, near.sizes, 0.05, 0.05)
    for regime in range(_REGIMES):
        if belief[regime] < _UNLIKELY:  # It is not worth a pass over its matrix.
            belief[regime], belief[1 - regime] = 0.0, 1.0


@reduction
def _regress(near: Record, new: Record) -> None:
    for regime in range(_REGIMES):
        if new.belief[regime]:
            a = b = c = d = np.float32(0)
            for row in range(FEATURES):
                x = new.features[row]
                a += x * near.matrices[regime, row, FEATURES]
                b += x * near.matrices[regime, row, FEATURES + 1]
                c += x * near.matrices[regime, row, FEATURES + 2]
                d += x * near.matrices[regime, row, FEATURES + 3]
            for lead, change in enumerate((a, b, c, d)):
                new.raw[lead] += new.belief[regime] * new.unit * change


@kernel
def take(near: Record, series: Record, profiles: Record, scratch: Record, quality: Record) -> None:
    """Learn from the series' newest reading, and put the regression's forecast in `raw`."""
    new = issued(near, series, 0)
    new.level, new.total, new.unit = series.level, series.total, series.unit
    for lead in range(LEADS):
        new.raw[lead] = 0.0
    if not series.unit:  # It has never moved.
        return
    if series.run:
        error = min(abs(series.changes[0] - issued(near, series, 1).change[0]), series.reach)
        near.error_lately += 0.12 * (error - near.error_lately)
        near.error += max(1 / (series.count + 4), 1 / 200) * (error - near.error)
        near.error = min(near.error, 3 * series.scale)
    if series.run >= LEADS and issued(near, series, LEADS).unit:
        _judge(near, series, quality)
        _train(near, series, scratch)
    _follow_regimes(near, series, new.belief)
    describe(series, profiles, new.features)
    _regress(near, new)


@kernel
def blend(near: Record, series: Record) -> None:
    """Keep the share of the raw forecast that has done best lately: all, half or none."""
    new, share, best = issued(near, series, 0), 0.0, 0.0
    for index in range(len(_SHARES)):
        if near.gains[index] > best:
            share, best = _SHARES[index], near.gains[index]
    typical_error = near.error_lately + 0.3 * near.error + 0.01 * series.scale
    for lead in range(LEADS):
        new.change[lead] = snapped(series, clip(share * new.raw[lead], 2 * (lead + 1) * series.reach))
        new.half_width[lead] = near.widths[lead] * typical_error
