"""The way of a reading through its sensor's records."""

import math
from typing import NamedTuple

from headrace_models.batches import Floats, Ints
from headrace_models.jit import inline, kernel
from headrace_models.sensors import alerts, fan, faults, near, prefetch, timers
from headrace_models.sensors.learner import GROWN_UP, HISTORY, begin, learn, outgrown, restart
from headrace_models.sensors.messages import MAX_HORIZON
from headrace_models.sensors.records import Array, Record
from headrace_models.sensors.track import append, last_time, last_value, steps_until
from headrace_models.sensors.work import FAULT, FILL, LATE, NOTES, NOTES_OF_A_READING, note

_KNOWN_STEP = 3  # Readings


class Arrays(NamedTuple):
    """Everything about a shard's sensors, by slot."""

    work: Array
    tracks: Array
    places: Ints
    """Each sensor's index in `learners`. Those without one have 0, which is never used."""
    learners: Array
    spare: Ints
    groups: Ints
    """The index of each sensor's thresholds, or -1."""
    alerts: Array
    deadlines: Floats
    """A tree of times before which a sensor cannot be silent. They are put off only when they come."""


class Fans(NamedTuple):
    """Room for forecasts, a row each."""

    steps: Floats
    fans: Floats
    states: Floats


@kernel
def _report(work: Record, time: float, fault: int) -> Record:
    new = note(work, time)
    new.kind, new.which = FAULT, fault
    return new


@inline
def _patience(track: Record, work: Record) -> float:
    return float(max(work.silent_steps * (track.step + 2 * track.jitter), work.min_silence))


@kernel
def time_out(tracks: Array, deadlines: Floats, works: Array, clock: float) -> bool:
    """Note the sensors that are silent at `clock`. Returns False if the notes filled up first."""
    work = works[0]
    while deadlines[1] <= clock:
        if work.noted == NOTES:
            return False
        work.slot = timers.earliest(deadlines)
        track, due = tracks[work.slot], math.inf
        if track.count >= _KNOWN_STEP and track.step and not track.silent:
            due = track.heard + _patience(track, work)
        if due <= clock:
            _report(work, last_time(track) + _patience(track, work), faults.SILENT).due = due
            track.silent, due = True, math.inf
        timers.set_deadline(deadlines, work.slot, due)
    return True


@kernel
def _note_fill(track: Record, work: Record, time: float, median: float, half_width: float) -> None:
    new = note(work, time)
    new.kind = FILL
    new.value, new.low, new.high = fan.interval(median, half_width, last_value(track), work.power)


@kernel
def _fill(track: Record, learner: Record, work: Record, time: float, steps: int, value: float) -> None:
    """Fill the steps before a reading, and the reading itself if it failed.

    With a `value` at the far end, the forecast is bent to meet it. The interval narrows half as much as a
    Brownian bridge's, since a sensor's own noise does not narrow at all.
    """
    reach, bridged = min(steps, MAX_HORIZON), not math.isnan(value)
    fan.project(track, learner, reach, work)
    since = last_time(track)
    for lead in range(track.filled + 1, min(steps, work.max_fills + 1)):
        median, half_width = work.values[lead - 1], work.half_widths[lead - 1]
        if bridged:
            median += lead / steps * (value - work.values[reach - 1])
            nearer = min(lead, steps - lead)
            half_width = work.half_widths[nearer - 1] * math.sqrt(1 - nearer / (2 * steps))
        _note_fill(track, work, since + (time - since) * lead / steps, median, half_width)


@kernel
def _take_failed(track: Record, learner: Record, work: Record, time: float) -> None:
    steps = steps_until(track, time)
    _fill(track, learner, work, time, steps, math.nan)
    lead = min(steps, MAX_HORIZON) - 1
    _note_fill(track, work, time, work.values[lead], work.half_widths[lead])
    track.filled = steps


@kernel
def _take_value(
    track: Record, learner: Record, work: Record, time: float, local: float, value: float, shelf: Array | None
) -> None:
    """Settle a held reading, fill the gap before this one, and learn from it unless it looks faulty."""
    steps = steps_until(track, time) if track.count else 1
    grown_up, watch, jumped = track.count >= GROWN_UP, learner.watch, False
    if grown_up:
        if watch.holding:
            spike, fault = faults.settle(watch, learner.series.level, value)
            if fault:
                _report(work, watch.held_time, fault)
            if spike:
                watch.skipped += watch.held_steps
            else:
                learn(learner, watch.held, watch.held_local, watch.held_steps, track.step, work, shelf)
        expected = near.issued(learner.near, learner.series, 0).change[0]
        jumped = faults.jumps(watch, learner.series, value, expected, steps + watch.skipped)
    if steps > track.filled + 1:
        _fill(track, learner, work, time, steps, math.nan if jumped else value)
    append(track, time, value)
    if not grown_up:
        return
    learner.times[(track.count - 1) % HISTORY], learner.values[(track.count - 1) % HISTORY] = time, value
    if faults.take(watch, learner.series, value, steps):
        _report(work, time, watch.fault)
    if jumped:
        watch.holding, watch.held, watch.held_steps = True, value, steps
        watch.held_time, watch.held_local = time, local
    elif watch.fault == faults.STUCK:
        watch.skipped += steps
    else:
        learn(learner, value, local, steps, track.step, work, shelf)
        if outgrown(learner):
            restart(learner, track)


@kernel
def run(
    arrays: Arrays, shelf: Array | None, slots: Ints, columns: Floats, out: Fans, forecast_rows: Ints
) -> bool:
    """Take readings from `work.row` on. Returns False if it ran out of notes or of spare learners.

    `columns` is their times, local times, clocks and values. A negative slot is passed over.
    """
    works, tracks, places, learners, spare, groups, statuses, deadlines = arrays
    steps, fans, states = out
    work, horizon = works[0], states.shape[1]
    for row in range(work.row, len(slots)):
        time, local, clock, value = columns[0, row], columns[1, row], columns[2, row], columns[3, row]
        work.row, slot = row, slots[row]
        if deadlines[1] <= clock and not time_out(tracks, deadlines, works, clock):
            return False
        if slot < 0:
            continue
        track = tracks[slot]
        if work.noted > NOTES - NOTES_OF_A_READING or (track.count == GROWN_UP - 1 and not work.spare):
            return False
        work.slot, work.learner = slot, places[slot]
        following = learners[places[slots[min(row + 1, len(slots) - 1)]]]
        prefetch.head(following)
        if track.count and time < track.newest:
            note(work, track.newest).kind = LATE
            continue
        newer, track.newest, track.sweep = time > track.newest, time, work.sweep
        if math.isnan(value):
            if track.count and newer:
                _take_failed(track, learners[work.learner], work, time)
            continue
        repeated = track.count > 0 and time == last_time(track) and value == last_value(track)
        if not repeated:
            _take_value(track, learners[work.learner], work, time, local, value, shelf)
            if track.count == GROWN_UP:
                work.spare -= 1
                places[slot] = spare[work.spare]
                begin(learners[places[slot]], track)
            track.heard, track.silent = clock, False
            due = clock + _patience(track, work)
            if track.count >= _KNOWN_STEP and due < deadlines[len(deadlines) // 2 + slot]:
                timers.set_deadline(deadlines, slot, due)
        prefetch.rings(following)
        learner, leads = learners[places[slot]], horizon
        for rule in range(statuses.shape[1]):
            if statuses[slot, rule] != alerts.UNWATCHED:
                leads = max(leads, work.rules[rule].within)
        fan.project(track, learner, leads, work)
        fan.find_cuts(track, learner, groups[slot], states.shape[2] - 1, work)
        fan.write(track, work, work.forecasts, steps, fans, states)
        forecast_rows[work.forecasts] = row
        work.forecasts += 1
        if not repeated and not learner.watch.holding:
            for rule in range(statuses.shape[1]):
                if statuses[slot, rule] != alerts.UNWATCHED:
                    statuses[slot, rule] = alerts.check(work, rule, int(statuses[slot, rule]), time)
    return True


@kernel
def describe(arrays: Arrays, slots: Ints, out: Fans, cuts: Floats, latest: Floats) -> None:
    """For sensors that have a value: their forecasts, state borders, and last time, value and fault."""
    work = arrays.work[0]
    for row, slot in enumerate(slots):
        track, learner = arrays.tracks[slot], arrays.learners[arrays.places[slot]]
        fan.project(track, learner, out.states.shape[1], work)
        fan.find_cuts(track, learner, arrays.groups[slot], cuts.shape[1], work)
        fan.write(track, work, row, out.steps, out.fans, out.states)
        for cut in range(cuts.shape[1]):
            cuts[row, cut] = work.cuts[cut]
        latest[row, 0], latest[row, 1] = last_time(track), last_value(track)
        latest[row, 2] = faults.SILENT if track.silent else learner.watch.fault
