"""The large record that a sensor gets once it has sent a few readings, and how its parts work together."""

from headrace_models.jit import inline, kernel
from headrace_models.sensors import far, faults, library, near, profiles, series
from headrace_models.sensors.records import Array, Record, record, scramble
from headrace_models.sensors.track import insert, last_value, median_difference

GROWN_UP = 8  # Readings, which all fit in a track
HISTORY = 48
SAMPLE = 100
_SAMPLE_MEMORY = 50_000
_DWARFED_BLOCKS = 8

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
def restart(learner: Record, track: Record) -> None:
    """Learn anew, knowing only the readings in a track."""
    typical_change = median_difference(track.values, track.count, 0.0)
    series.begin(learner.series, last_value(track), typical_change)
    near.begin(learner.near, typical_change)
    far.begin(learner.far)
    profiles.begin(learner.profiles, 1)
    learner.watch.large_change = 2 * typical_change


@inline
def outgrown(learner: Record) -> bool:
    """Whether what was learnt is of no use and of quite another scale, as after garbage or a new unit."""
    return bool(learner.series.dwarfed >= _DWARFED_BLOCKS and learner.near.credit <= 0)


@kernel
def begin(learner: Record, track: Record) -> None:
    """Start a learner that is all zeros."""
    restart(learner, track)
    for index in range(track.count):
        learner.times[index], learner.values[index] = track.times[index], track.values[index]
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
