"""The record in which kernels find the settings and scratch space, and leave their rarer results."""

import math

import numpy as np

from headrace_models.jit import kernel
from headrace_models.sensors import far, near
from headrace_models.sensors.messages import MAX_CUTS, MAX_HORIZON, MAX_RULES, SensorSettings
from headrace_models.sensors.records import Array, Record, record

FILL, FAULT, RAISED, CLEARED, LATE = range(5)
NOTES = 2048
NOTES_OF_A_READING = MAX_HORIZON + MAX_RULES + 4

_RULE = record(above="f8", below="f8", within="i8", probability="f8", clear_after="i8")
_NOTE = record(
    row="i8",
    due="f8",  # The clock at which a sensor fell silent; infinite for what a reading led to
    slot="i8",
    after="i8",
    kind="i8",
    which="i8",  # The kind of fault, or the index of the rule
    time="f8",
    value="f8",
    low="f8",
    high="f8",
)
WORK = record(
    max_fills="i8",
    silent_steps="i8",
    min_silence="f8",
    patterns="i8",
    sweep="i8",
    row="i8",  # Where the kernel is
    slot="i8",
    learner="i8",
    forecasts="i8",  # How many it has written
    noted="i8",
    spare="i8",  # How many learners are free
    scratch=near.SCRATCH,
    quality=near.QUALITY,
    walk=far.WALK,
    cuts=("f8", MAX_CUTS),
    grid="f8",  # These four are the forecast in hand
    power="f8",  # Of ten, to which it is rounded
    values=("f8", MAX_HORIZON),
    half_widths=("f8", MAX_HORIZON),
    rules=(_RULE, MAX_RULES),
    thresholds=("f8", (MAX_RULES, MAX_CUTS)),
    notes=(_NOTE, NOTES),
)


def new_work(settings: SensorSettings) -> Array:
    """An array of one work record."""
    work = np.zeros(1, WORK)
    for name in ("max_fills", "silent_steps", "min_silence", "patterns"):
        work[name] = getattr(settings, name)
    for index, rule in enumerate(settings.alerts):
        above = math.inf if rule.above is None else rule.above
        below = -math.inf if rule.below is None else rule.below
        work["rules"][0, index] = above, below, rule.within, rule.probability, rule.clear_after
    for index, cuts in enumerate(settings.thresholds.values()):
        work["thresholds"][0, index, : len(cuts)] = cuts
    return work


@kernel
def note(work: Record, time: float) -> Record:
    """A new note about the current sensor, for the caller to complete."""
    new = work.notes[work.noted]
    work.noted += 1
    new.row, new.due, new.slot, new.after, new.time = work.row, math.inf, work.slot, work.forecasts, time
    return new
