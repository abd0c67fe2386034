"""Spikes, shifts and stuck values.

A reading that jumps is held back for one step. If the next one returns, it was a spike and is never
learnt. Otherwise the level has shifted.
"""

import math

from headrace_models.jit import inline, kernel
from headrace_models.sensors.messages import FaultKind
from headrace_models.sensors.records import Record, record

NO_FAULT, SPIKE, SHIFT, STUCK, SILENT = range(5)
NAMES: dict[int, FaultKind] = {SPIKE: "spike", SHIFT: "shift", STUCK: "stuck", SILENT: "silent"}

_WARM_UP = 16
_EPISODE = 5  # Jumps fewer readings apart than this are one fault.
_SHIFT_LASTS = 64
_SHORTEST_STUCK = 20
_STUCK_SURPRISE = 32.0  # Minus the log of the chance of so many repeats
_USUAL_RESTS = 2

WATCH = record(
    count="i8",
    large_change="f8",  # The 95th percentile of the size of a change
    holding="?",
    held="f8",  # The reading that jumped
    held_time="f8",
    held_local="f8",
    held_steps="i8",
    skipped="i8",  # Steps that the learner has not been shown
    spikiness="i8",  # Recent spikes minus recent shifts
    fault="i8",
    fault_ends="i8",  # The count at which it is over
    last_jump="i8",
    shift="f8",
    repeats="i8",
    moving_lately="f8",  # The share of readings that differ from the one before
    moving="f8",
    moving_before="f8",  # The same before these repeats began
    rest="f8",  # The value that it last stuck at, and how many times in a row
    rests="i8",
)


@inline
def jumps(watch: Record, series: Record, value: float, expected_change: float, steps: int) -> bool:
    """Whether a change is unforeseen, and four times both a large one and the recent ones."""
    change = value - series.level
    limit = max(4 * watch.large_change, 4 * series.lately, 2.5 * series.grid) * steps
    return bool(watch.count > _WARM_UP and min(abs(change), abs(change - expected_change)) > limit)


@inline
def distrusts_jumps(watch: Record) -> bool:
    return bool(watch.spikiness >= 2)


@kernel
def settle(watch: Record, level: float, value: float) -> tuple[bool, int]:
    """Judge the held reading by the next. Returns whether it was a spike, and the fault to report."""
    jump = watch.held - level
    spike = abs(value - level) < abs(jump) / 2
    watch.holding = False
    watch.spikiness = min(max(watch.spikiness + (1 if spike else -1), -3), 4)
    same_episode, watch.last_jump = watch.count - watch.last_jump <= _EPISODE, watch.count
    if not spike and watch.fault == SHIFT and abs(jump + watch.shift) < abs(watch.shift) / 2:
        watch.fault = NO_FAULT  # It has shifted back.
        return spike, NO_FAULT
    if same_episode:
        return spike, NO_FAULT
    watch.fault, watch.shift = SPIKE if spike else SHIFT, jump
    watch.fault_ends = watch.count + (_EPISODE if spike else _SHIFT_LASTS)
    return spike, watch.fault


@kernel
def _sticks(watch: Record, value: float) -> bool:
    """Whether these repeats have just become too unlikely, at a value where it does not usually rest."""
    surprise = -math.log(1 - min(watch.moving_before, 0.99))
    if watch.repeats != max(_SHORTEST_STUCK, math.ceil(_STUCK_SURPRISE / max(surprise, 1e-9))):
        return False
    watch.rests = watch.rests + 1 if value == watch.rest else 1
    watch.rest = value
    return bool(watch.rests <= _USUAL_RESTS)


@kernel
def take(watch: Record, series: Record, value: float, steps: int) -> bool:
    """Follow the sizes of changes and the repeats. Returns whether the sensor has just become stuck."""
    watch.count += 1
    change = value - series.level
    if watch.fault == STUCK:
        if not change:
            return False
        watch.fault = NO_FAULT
    elif watch.count >= watch.fault_ends:
        watch.fault = NO_FAULT
    if steps == 1:
        rate = max(0.003, 4 / (watch.count + 10))
        watch.large_change *= 1 + rate * ((abs(change) > watch.large_change) - 0.05)
        watch.large_change = watch.large_change or series.lately
    watch.moving_lately += max(1 / 30, 1 / (watch.count + 1)) * ((change != 0) - watch.moving_lately)
    watch.moving += max(1 / 1000, 1 / (watch.count + 1)) * ((change != 0) - watch.moving)
    if change:
        watch.repeats, watch.moving_before = 0, min(watch.moving_lately, 1.5 * watch.moving)
        return False
    watch.repeats += 1
    if watch.repeats >= _SHORTEST_STUCK and _sticks(watch, value):
        watch.fault = STUCK
    return bool(watch.fault == STUCK)
