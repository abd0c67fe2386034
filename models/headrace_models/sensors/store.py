"""Where sensors' records live: slots, growth, and one stored row for each sensor."""

import fnmatch
import mmap
import re
from collections.abc import Callable
from contextlib import suppress

import msgspec
import numpy as np

from headrace_models.batches import Ints
from headrace_models.sensors import timers
from headrace_models.sensors.alerts import QUIET, UNWATCHED
from headrace_models.sensors.changes import Changes
from headrace_models.sensors.learner import LEARNER
from headrace_models.sensors.library import LIBRARY
from headrace_models.sensors.messages import SensorSettings
from headrace_models.sensors.records import Array
from headrace_models.sensors.stream import Arrays
from headrace_models.sensors.track import TRACK
from headrace_models.sensors.work import new_work
from headrace_models.state import Names, grown

_MOVED_AT_ONCE = 1 << 24
_ROW = msgspec.msgpack.Decoder(tuple[memoryview, memoryview, memoryview, dict[str, int]])


def _bytes(records: Array) -> Array:
    """Records as rows of bytes, which numpy copies far faster."""
    return records.view(np.uint8).reshape(len(records), records.itemsize)


class _Pool:
    """Records whose memory is taken only when first written, and is never held twice while they grow."""

    def __init__(self, dtype: np.dtype[np.void]) -> None:
        self._memory = mmap.mmap(-1, dtype.itemsize, mmap.MAP_PRIVATE)
        self.records: Array = np.frombuffer(self._memory, dtype)

    def double(self) -> Array:
        old, self._memory = self._memory, mmap.mmap(-1, 2 * len(self._memory), mmap.MAP_PRIVATE)
        if hasattr(mmap, "MADV_HUGEPAGE"):
            with suppress(OSError):  # The kernel may have been built without them.
                self._memory.madvise(mmap.MADV_HUGEPAGE)
        for start in range(0, len(old), _MOVED_AT_ONCE):
            self._memory.write(memoryview(old)[start : start + _MOVED_AT_ONCE])
            old.madvise(mmap.MADV_DONTNEED, start, _MOVED_AT_ONCE)
        self.records = np.frombuffer(self._memory, self.records.dtype)
        return self.records


def _matcher(glob: str) -> Callable[[str], object]:
    return re.compile(fnmatch.translate(glob)).match


class Store:
    """A sensor's slot depends on the others, so nothing that is stored or published mentions it."""

    def __init__(self, settings: SensorSettings) -> None:
        self.names = Names()
        self.unsaved, self.unshown = Changes(self.names), Changes(self.names)
        self._tracks, self._learners, self._libraries = _Pool(TRACK), _Pool(LEARNER), _Pool(LIBRARY)
        self.shelf = self._libraries.records if settings.patterns else None
        self.arrays = Arrays(
            work=new_work(settings),
            tracks=self._tracks.records,
            places=np.zeros(1, np.int64),
            learners=self._learners.records,
            spare=np.zeros(1, np.int64),
            groups=np.full(1, -1),
            alerts=np.zeros((1, len(settings.alerts)), np.int16),
            deadlines=np.full(2, np.inf),
        )
        self.work = self.arrays.work[0]
        self._rules = [rule.name for rule in settings.alerts]
        self._rule_globs = [_matcher(rule.sensors) for rule in settings.alerts]
        self._threshold_globs = [_matcher(glob) for glob in settings.thresholds]

    def add(self, name: str) -> int:
        slot = self.names.slot(name)
        if slot == len(self.arrays.tracks):
            self._double_tracks()
        if self._threshold_globs:
            matching = (index for index, matches in enumerate(self._threshold_globs) if matches(name))
            self.arrays.groups[slot] = next(matching, -1)
        if self._rule_globs:
            self.arrays.alerts[slot] = [QUIET if matches(name) else UNWATCHED for matches in self._rule_globs]
        return slot

    def _double_tracks(self) -> None:
        length = 2 * len(self.arrays.tracks)
        self.unsaved.grow(length)
        self.unshown.grow(length)
        old = self.arrays
        self.arrays = old._replace(
            tracks=self._tracks.double(),
            places=grown(old.places, length),
            groups=grown(old.groups, length, -1),
            alerts=grown(old.alerts, length),
            deadlines=timers.tree_of(grown(old.deadlines[len(old.tracks) :], length, np.inf)),
        )

    def touch(self, slots: Ints | int) -> None:
        self.unsaved.changed[slots] = self.unshown.changed[slots] = True

    def keep_a_spare_learner(self) -> None:
        if self.work["spare"]:
            return
        count = len(self.arrays.learners)
        spare = np.arange(2 * count - 1, -1, -1)
        self.arrays = self.arrays._replace(learners=self._learners.double(), spare=spare)
        self.work["spare"] = count
        if self.shelf is not None:
            self.shelf = self._libraries.double()

    def remove(self, slots: Ints) -> None:
        """Free slots. Their deadlines are dropped when they come."""
        self.unsaved.remove(slots)
        self.unshown.remove(slots)
        arrays = self.arrays
        places = arrays.places[slots]
        places = places[places > 0]
        arrays.spare[self.work["spare"] : self.work["spare"] + len(places)] = places
        self.work["spare"] += len(places)
        _bytes(arrays.tracks)[slots] = _bytes(arrays.learners)[places] = arrays.places[slots] = 0
        if self.shelf is not None:
            _bytes(self.shelf)[places] = 0
        for slot in slots.tolist():
            self.names.release(slot)

    def raised(self, slot: int) -> dict[str, int]:
        """The sensor's raised rules, with the calm readings that each still needs to clear."""
        statuses = self.arrays.alerts[slot].tolist() if self._rules else []
        return {rule: status for rule, status in zip(self._rules, statuses, strict=True) if status > QUIET}

    def dump(self, slots: Ints) -> list[bytes]:
        tracks, learners, rows = _bytes(self.arrays.tracks), _bytes(self.arrays.learners), []
        for slot, place in zip(slots.tolist(), self.arrays.places[slots].tolist(), strict=True):
            learner = learners[place].data if place else b""
            library = _bytes(self.shelf)[place].data if place and self.shelf is not None else b""
            rows.append(msgspec.msgpack.encode((tracks[slot].data, learner, library, self.raised(slot))))
        return rows

    def load(self, name: str, row: bytes) -> None:
        track, learner, library, raised = _ROW.decode(row)
        slot = self.add(name)
        self.unsaved.known[slot] = self.unshown.known[slot] = True
        _bytes(self.arrays.tracks)[slot] = track
        if learner:
            self.keep_a_spare_learner()
            self.work["spare"] -= 1
            place = self.arrays.places[slot] = self.arrays.spare[self.work["spare"]]
            _bytes(self.arrays.learners)[place] = learner
            if self.shelf is not None:
                _bytes(self.shelf)[place] = library
        for index, rule in enumerate(self._rules):
            if rule in raised and self.arrays.alerts[slot, index] == QUIET:
                self.arrays.alerts[slot, index] = raised[rule]

    def review_deadlines(self) -> None:
        """Have every deadline worked out anew at the next clock."""
        self.arrays.deadlines[1:] = -np.inf
