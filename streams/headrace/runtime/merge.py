"""Merges the partitions of a backlog by time, keeping the order within each."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from headrace.runtime.rejections import Refusal
from headrace.runtime.traced import Traced
from headrace_models.batches import Floats


@dataclass
class Lane:
    """What has been fetched from one partition and not yet passed on."""

    fetched: int
    end: int = 0
    more: bool = True
    """Whether Kafka may hold records beyond `fetched`."""
    held: Traced | None = None
    rejections: list[Refusal] = field(default_factory=list)
    _low_water: int = 0

    def add(self, events: Traced | None) -> None:
        self._low_water = len(events or ()) // 2
        if parts := [part for part in [self.held, events] if part]:
            self.held = Traced.concat(parts)

    @property
    def hungry(self) -> bool:
        """A lane that is ahead is not fetched, which bounds memory."""
        return len(self.held or ()) <= self._low_water

    @property
    def position(self) -> int:
        """Everything before this offset has been passed on."""
        return int(self.held.origins[0, 1]) if self.held else self.fetched

    def turns(self) -> Floats:
        """When each held event is due: the latest time up to the end of its message."""
        if not self.held:
            return np.empty(0)
        offsets = self.held.origins[:, 1]
        ends = np.flatnonzero(np.diff(offsets, append=-1))
        latest = np.maximum.accumulate(self.held.time)
        return latest if len(ends) == len(offsets) else np.repeat(latest[ends], np.diff(ends, prepend=-1))

    def take_rejections(self) -> list[Refusal]:
        position = self.position
        due = [rejection for rejection in self.rejections if rejection.offset < position]
        del self.rejections[: len(due)]
        return due


def horizon(lanes: Iterable[Lane]) -> float:
    """The time up to which no partition can still bring an earlier event."""
    times = [lane.held.time.max() if lane.held else -math.inf for lane in lanes if lane.more]
    return float(min(times, default=math.inf))


def take(lanes: Iterable[Lane], until: float) -> Traced | None:
    """Remove the events that are due by `until`, and give them in time order."""
    parts, keys = [], []
    for lane in lanes:
        turns = lane.turns()
        if lane.held and (count := int(np.searchsorted(turns, until, "right"))):
            parts.append(lane.held[:count])
            keys.append(turns[:count])
            lane.held = lane.held[count:] or None
    if len(parts) < 2:
        return parts[0] if parts else None
    return Traced.concat(parts)[np.argsort(np.concatenate(keys), kind="stable")]
