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
_LESSON = 8  # Readings between visits to the matrices, which are slow to fetch when sensors are many
_RING = LEADS + _LESSON
_PRIOR, _DRIFT = 0.05, 6e-4
_UNLIKELY = 0.08
_SHARES = (0.5, 1.0)
_GAIN_MEMORY = 4000
_LEAST_CREDIT, _FULL_CREDIT, _MOST_CREDIT = -4.0, 3.0, 12.0

_ISSUED = record(  # A forecast that waits for its four readings
    features=("f4", FEATURES),
    judged="?",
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
    credit="f8",  # The same for the better share, as a bounded sum, so that it runs out soon
    naive_error="f8",  # The last value's, summed over the leads
    stake="f8",  # The larger of its error and the regression's, lately
    error_lately="f8",
    error="f8",
    widths=("f8", LEADS),  # Half-widths of the interval, in typical errors
    weights=("f4", (_REGIMES, LEADS, FEATURES)),  # A compact copy of those in the matrices
    issued=(_ISSUED, _RING),
    matrices=("f4", (_REGIMES, FEATURES, FEATURES + LEADS)),
)
SCRATCH = record(gain=("f4", FEATURES + LEADS), targets=("f8", LEADS))
QUALITY = record(forecasts="f8", covered="f8", error="f8", naive_error="f8")


@inline
def issued(near: Record, series: Record, ago: int) -> Record:
    return near.issued[np.uint64(series.count + _RING - ago) % np.uint64(_RING)]


@inline
def adapted(width: float, missed: bool, rate: float) -> float:
    """Online conformal prediction: widen after a miss and narrow after a hit, so that a tenth are missed."""
    return min(max(width * (1 + rate * (missed - MISS_RATE)), 1e-3), 1e4)


@inline
def _better_share(near: Record) -> int:
    return int(near.gains[1] > near.gains[0])


@inline
def _book(near: Record, count: int, gain: float, naive_error: float) -> None:
    """Add a forecast's gain to the credit, as a share of the errors around it."""
    near.naive_error += max(1 / count, 1 / 200) * (naive_error - near.naive_error)
    near.stake += 0.1 * (max(naive_error, naive_error - gain) - near.stake)
    if gain:
        credit = near.credit + clip(gain / (near.stake + near.naive_error / 2), 1.0)
        near.credit = min(max(credit, _LEAST_CREDIT), _MOST_CREDIT)


@kernel
def begin(near: Record, typical_change: float) -> None:
    hmm.reset(near.regimes, _REGIMES, 0.0, 1.8)
    near.error = near.error_lately = typical_change
    near.gains[0] = near.gains[1] = near.credit = near.stake = 0.0
    for index in range(_RING):
        near.issued[index].judged = False
    for regime in range(_REGIMES):
        near.predicted[regime] = 1 / _REGIMES
        kalman.reset(near.matrices[regime], _PRIOR)
    for lead in range(LEADS):
        near.widths[lead] = 1.8 * math.sqrt(lead + 1)
        near.issued[0].change[lead], near.issued[0].unit = 0.0, 0.0
        near.issued[0].half_width[lead] = near.widths[lead] * 1.3 * typical_change


@kernel
def _judge(near: Record, series: Record, quality: Record) -> None:
    """Hold the forecast of four readings ago against them, for the blend and the interval."""
    old = issued(near, series, LEADS)
    old.judged = True
    rate, limit = max(0.02, 2 / (series.count + 10)), 3 * series.reach
    error = naive_error = covered = credit = 0.0
    better = _better_share(near)
    for lead in range(LEADS):
        actual = issued(near, series, LEADS - 1 - lead).level - old.level
        miss = abs(actual - old.change[lead])
        # The tolerance is for the rounding of a coarse sensor's decimals.
        missed = miss > old.half_width[lead] + 1e-6 * series.grid
        near.widths[lead] = adapted(near.widths[lead], missed, rate)
        for index, share in enumerate(_SHARES):
            gain = abs(actual) - abs(actual - snapped(series, share * old.raw[lead]))
            near.gains[index] += (clip(gain, limit) - near.gains[index]) / _GAIN_MEMORY
            if index == better:
                credit += gain
        covered += (1 - missed) / LEADS
        error += min(miss, limit)
        naive_error += min(abs(actual), limit)
    _book(near, series.count, credit, naive_error)
    error, naive_error = error / series.scale, naive_error / series.scale
    fade = 1 - 1e-5
    quality.forecasts, quality.covered = fade * quality.forecasts + 1, fade * quality.covered + covered
    quality.error, quality.naive_error = (
        fade * quality.error + error,
        fade * quality.naive_error + naive_error,
    )


@kernel
def _train(near: Record, series: Record, scratch: Record) -> None:
    """Learn from the forecasts that have had their four readings since the last lesson."""
    for regime in range(_REGIMES):
        matrix, total = near.matrices[regime], 0.0
        for ago in range(_RING - 1, LEADS - 1, -1):
            old = issued(near, series, ago)
            if old.judged and old.belief[regime]:
                for lead in range(LEADS):
                    scratch.targets[lead] = (
                        issued(near, series, ago - 1 - lead).total - old.total
                    ) / old.unit
                kalman.update(matrix, old.features, scratch.targets, old.belief[regime], _PRIOR, scratch.gain)
                total += old.belief[regime]
        if total:
            kalman.drift(matrix, _DRIFT * total, _PRIOR)
            for row in range(FEATURES):
                for lead in range(LEADS):
                    near.weights[regime, lead, row] = matrix[row, FEATURES + lead]


@kernel
def _follow_regimes(near: Record, series: Record, belief: Array) -> None:
    """The regimes, calm and lively, emit the root of a change's size."""
    size = math.sqrt(min(abs(series.changes[0]) / series.scale, 10.0))
    near.sizes[series.count % _EM_WINDOW] = size
    hmm.forward_step(near.regimes, belief, size, near.predicted)
    if series.count % (2 * _EM_WINDOW) == _EM_WINDOW - 1 and series.count > _EM_WINDOW:
        hmm.em_step(near.regimes, near.sizes, 0.03, 0.05)
    for regime in range(_REGIMES):
        if belief[regime] < _UNLIKELY:  # It is not worth a pass over its matrix.
            belief[regime], belief[1 - regime] = 0.0, 1.0


@reduction
def _regress(near: Record, new: Record) -> None:
    for regime in range(_REGIMES):
        if new.belief[regime]:
            for lead in range(LEADS):
                change = np.float32(0)
                for row in range(FEATURES):
                    change += new.features[row] * near.weights[regime, lead, row]
                new.raw[lead] += new.belief[regime] * new.unit * change


@kernel
def take(near: Record, series: Record, profiles: Record, scratch: Record, quality: Record) -> None:
    """Learn from the series' newest reading, and put the regression's forecast in `raw`."""
    new = issued(near, series, 0)
    new.level, new.total, new.unit, new.judged = series.level, series.total, series.unit, False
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
    if series.count % _LESSON == 0:
        _train(near, series, scratch)
    _follow_regimes(near, series, new.belief)
    describe(series, profiles, new.features)
    _regress(near, new)


@kernel
def blend(near: Record, series: Record) -> None:
    """Keep the share of the raw forecast that has done best lately, for as long as it has credit."""
    new, better = issued(near, series, 0), _better_share(near)
    by_chance = 0.15 * near.naive_error * math.sqrt(min(series.count, 1000)) / _GAIN_MEMORY
    share = 0.0
    if near.gains[better] > by_chance and near.credit > 0:
        share = _SHARES[better] * (1.0 if near.credit >= _FULL_CREDIT else 0.5)
    typical_error = near.error_lately + 0.3 * near.error + 0.01 * series.scale
    for lead in range(LEADS):
        new.change[lead] = snapped(series, clip(share * new.raw[lead], 2 * (lead + 1) * series.reach))
        new.half_width[lead] = near.widths[lead] * typical_error
