"""The large record that a sensor gets once it has sent a few readings, and how its parts work together."""

from headrace_models.batches import Floats
from headrace_models.jit import kernel
from headrace_models.sensors import far, faults, library, near, profiles, series
from headrace_models.sensors.records import Array, Record, record, scramble
from headrace_models.sensors.track import KEPT, insert, last_value, median_difference

GROWN_UP = 8  # Readings
HISTORY = 48
SAMPLE = 100
_SAMPLE_MEMORY = 50_000

LEARNER = record(
    series=series.SERIES,
    watch=faults.WATCH,
    near=near.NEAR,
    profiles=profiles.PROFILES,
    far=far.FAR,
    times=("f8", HISTORY),  # Rings of the readings as they came, by the track's count
    values=("f8", HISTORY),
    sampled="i8",
    sample=("f8", SAMPLE),  # A reservoir of values, in order
)


@kernel
def _sample(learner: Record, value: float) -> None:
    count = learner.sampled
    learner.sampled += 1
    if count >= SAMPLE:
        replaced = int(scramble(count) * min(count + 1, _SAMPLE_MEMORY))
        if replaced >= SAMPLE:
            return
        for index in range(replaced, SAMPLE - 1):
            learner.sample[index] = learner.sample[index + 1]
    insert(learner.sample, min(count, SAMPLE - 1), value)


@kernel
def begin(learner: Record, track: Record) -> None:
    """Start from the readings in a track. `learner` is all zeros."""
    typical_change = median_difference(track.values, track.count, 0.0)
    series.begin(learner.series, last_value(track), typical_change)
    near.begin(learner.near, typical_change)
    near.blend(learner.near, learner.series)
    far.begin(learner.far)
    learner.profiles.bins, learner.profiles.week_bins = 1, 7
    learner.watch.large_change = 2 * typical_change
    for index in range(track.count):
        learner.times[index], learner.values[index] = track.times[index % KEPT], track.values[index % KEPT]
        _sample(learner, learner.values[index])


@kernel
def learn(
    learner: Record, value: float, local: float, steps: int, step: float, work: Record, shelf: Array | None
) -> None:
    """Show every part a trusted value. `shelf` holds the libraries of patterns, where they are used."""
    own = learner.series
    steps, learner.watch.skipped = steps + learner.watch.skipped, 0
    series.take(own, value, steps)
    profiles.take(learner.profiles, own, local, step)
    near.take(learner.near, own, learner.profiles, work.scratch, work.quality)
    if shelf is not None and own.unit:
        library.take(shelf[work.learner], work.patterns, own.changes[0] / own.scale)
        new, old = near.issued(learner.near, own, 0), near.issued(learner.near, own, near.LEADS)
        library.advise(shelf[work.learner], own, new, old)
    near.blend(learner.near, own)
    far.take(learner, steps, work.walk, work.scratch)
    _sample(learner, value)


@kernel
def project(learner: Record, leads: int, walk: Record, values: Floats, half_widths: Floats) -> None:
    """The median and the half-width of the 90% interval at each step, for at least four steps."""
    own, watch = learner.series, learner.watch
    newest = near.issued(learner.near, own, 0)
    for lead in range(max(leads, near.LEADS)):
        values[lead] = own.level + newest.change[min(lead, near.LEADS - 1)]
        half_widths[lead] = newest.half_width[min(lead, near.LEADS - 1)]
    if leads > near.LEADS and own.unit:
        far.extend(learner, leads, walk, values, half_widths)
    if watch.holding or watch.fault == faults.STUCK:
        doubt = abs(watch.held - own.level) if watch.holding else 0.0
        level = watch.held if watch.holding and not faults.distrusts_jumps(watch) else own.level
        for lead in range(leads):
            values[lead] = level
            half_widths[lead] += doubt
