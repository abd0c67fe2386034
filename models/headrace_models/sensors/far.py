"""Forecasts beyond four steps: a small regression at each doubling of the lead, interpolated between.

It predicts what will be added to the four-step forecast, mostly from the profiles.
"""

import math

from headrace_models.batches import Floats
from headrace_models.jit import inline, kernel
from headrace_models.sensors import kalman
from headrace_models.sensors.features import LARGEST_FEATURE
from headrace_models.sensors.near import LEADS, adapted, issued
from headrace_models.sensors.profiles import below_usual, day_bin, week_bin
from headrace_models.sensors.records import Array, Record, clip, record
from headrace_models.sensors.series import snapped

_ANCHORS = 6  # At 8, 16, ... 256 steps
_FEATURES = 8
_TRIALS = 2  # Overlapping forecasts that each anchor learns from
_PRIOR, _DRIFT = 0.2, 5e-3

_TRIAL = record(
    due="i8",
    features=("f4", _FEATURES),
    unit="f8",
    base="f8",  # The series' total plus the four-step forecast
    addition="f8",
    half_width="f8",
)
_ANCHOR = record(
    count="i8",
    gain="f8",  # How much less error there was with the addition than without
    width="f8",
    trials=(_TRIAL, _TRIALS),
    matrix=("f4", (_FEATURES, _FEATURES + 1)),
)
FAR = record(steps="i8", anchors=(_ANCHOR, _ANCHORS))
WALK = record(lead="i8", slow="f8", fast="f8", week="f8", features=("f4", _FEATURES))
"""The profiles' changes, summed from the fifth step to `lead`."""


@kernel
def begin(far: Record) -> None:
    for index in range(_ANCHORS):
        anchor = far.anchors[index]
        anchor.count, anchor.gain, anchor.width = 0, 0.0, 2.0
        kalman.reset(anchor.matrix, _PRIOR)
        for trial in range(_TRIALS):
            anchor.trials[trial].due = 0


@inline
def _start(walk: Record) -> None:
    walk.lead, walk.slow, walk.fast, walk.week = LEADS, 0.0, 0.0, 0.0


@kernel
def _describe(learner: Record, walk: Record, lead: int, out: Array) -> float:
    """Walk on to `lead` and give its features. Returns their unit."""
    series, profiles = learner.series, learner.profiles
    while walk.lead < lead:
        walk.lead += 1
        entry = day_bin(profiles, walk.lead)
        walk.slow += entry.slow
        walk.fast += entry.fast
        walk.week += profiles.week[week_bin(profiles, walk.lead)]
    near_change = issued(learner.near, series, 0).change[LEADS - 1]
    # All start from zero at the fourth step, so one anchor's weights also suit the leads around it.
    rise = (lead - LEADS) / (lead + 2 * LEADS)
    features = (
        walk.slow,
        walk.fast,
        walk.week,
        below_usual(profiles, series, lead) - (1 - rise) * below_usual(profiles, series, LEADS),
        near_change * rise,
        near_change * (lead - LEADS) / LEADS,
        series.above_mean[1] * rise,
        series.above_mean[2] * rise,
    )
    unit = series.scale * math.sqrt(lead)
    for index in range(_FEATURES):
        out[index] = clip(features[index] / unit, LARGEST_FEATURE)
    return float(unit)


@kernel
def _addition(anchor: Record, features: Array) -> float:
    total = 0.0
    for index in range(_FEATURES):
        total += features[index] * anchor.matrix[index, _FEATURES]
    return total


@inline
def _half_width(near: Record, anchor: Record, lead: int) -> float:
    return float(anchor.width * (near.error + 0.3 * near.error_lately) * math.sqrt(lead))


@kernel
def _judge(anchor: Record, trial: Record, total: float, scratch: Record) -> None:
    actual = total - trial.base
    missed = abs(actual - trial.addition * (anchor.gain > 0)) > trial.half_width
    anchor.count += 1
    anchor.width = adapted(anchor.width, missed, max(0.05, 3 / (anchor.count + 4)))
    anchor.gain += (abs(actual) - abs(actual - trial.addition) - anchor.gain) / 100
    scratch.targets[0] = actual / trial.unit
    kalman.update(anchor.matrix, trial.features, scratch.targets, 1.0, _PRIOR, scratch.gain)
    kalman.drift(anchor.matrix, _DRIFT, _PRIOR)


@kernel
def take(learner: Record, steps: int, walk: Record, scratch: Record) -> None:
    """Judge the trials that are due and start new ones, twice within each anchor's lead."""
    far, series = learner.far, learner.series
    far.steps += steps
    if not series.unit:
        return
    _start(walk)
    for index in range(_ANCHORS):
        anchor, lead = far.anchors[index], 2 * LEADS << index
        if far.steps & (lead // _TRIALS - 1):
            return
        trial = anchor.trials[far.steps * _TRIALS // lead % _TRIALS]
        if trial.due == far.steps:
            _judge(anchor, trial, series.total, scratch)
        trial.due, trial.unit = far.steps + lead, _describe(learner, walk, lead, trial.features)
        trial.base = series.total + issued(learner.near, series, 0).change[LEADS - 1]
        trial.addition = trial.unit * _addition(anchor, trial.features)
        trial.half_width = _half_width(learner.near, anchor, lead)


@kernel
def extend(learner: Record, leads: int, walk: Record, values: Floats, half_widths: Floats) -> None:
    """Carry a forecast on from its fourth step to `leads`."""
    series, anchors, index = learner.series, learner.far.anchors, 0
    near_change = issued(learner.near, series, 0).change[LEADS - 1]
    _start(walk)
    for lead in range(LEADS + 1, leads + 1):
        index += lead > 2 * LEADS << index
        before = LEADS << index
        share = (lead - before) / before
        unit = _describe(learner, walk, lead, walk.features)
        addition = 0.0
        for anchor, weight in ((anchors[index], share), (anchors[max(index - 1, 0)], 1 - share)):
            if anchor.gain > 0:
                addition += weight * _addition(anchor, walk.features)
        change = near_change + clip(unit * addition, lead * series.reach)
        values[lead - 1] = series.level + snapped(series, change)
        widest = _half_width(learner.near, anchors[index], 2 * before)
        half_widths[lead - 1] = (1 - share) * half_widths[before - 1] + share * widest
