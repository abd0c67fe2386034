"""The instances that are alive, and the limits on new ones."""

import heapq
import math
from bisect import bisect_right
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Ints
from headrace_models.colocation.messages import ColocationSettings
from headrace_models.colocation.miner import Miner, Site
from headrace_models.state import Names, grown

INSTANCE = np.dtype([("time", np.float64), ("category", np.int64), ("lat", np.float64), ("lon", np.float64)])
VACANT = (-math.inf, -1, 0.0, 0.0)
_VENUE, _RECORD = "v", "r"


def _most_categories(combinations: int, max_size: int) -> int:
    """The most categories that form no more than so many patterns."""

    def patterns(categories: int) -> int:
        return sum(math.comb(categories, size) for size in range(2, max_size + 1))

    return bisect_right(range(combinations + 2), combinations, key=patterns) - 1


class Window:
    """Keeps a miner in step with the instances.

    A record is held against the limits as things would stand at its own time, yet must change nothing
    if it is refused. So instances expire in two stages: they are suspended, which takes them out of the
    miner and can be undone by `settle`, and are forgotten only when a record is put in.
    """

    def __init__(self, settings: ColocationSettings) -> None:
        self.miner = Miner(
            settings.distance, settings.max_size, settings.measure == "utility", settings.least_score
        )
        self.newest = -math.inf
        self.instances: NDArray[Any] = np.zeros(0, INSTANCE)
        self.categories = Names()
        self.forgotten_categories = 0
        """While this stands still, a pattern keeps its key."""
        self._settings = settings
        self._most_close = _most_categories(settings.max_combinations, settings.max_size)
        self._ids = Names()
        self._unnamed = 0
        self._expiry: list[tuple[float, int]] = []
        """A heap of each instance's slot, under a time no later than that of its latest check-in."""
        self._suspended: list[tuple[float, int]] = []

    def __len__(self) -> int:
        return self.miner.instances

    @property
    def horizon(self) -> float:
        """Instances are alive after this time."""
        return self.newest - self._settings.window

    def venue(self, slot: int) -> str | None:
        name = self._ids[slot]
        return name[1:] if name[0] == _VENUE else None

    def names(self, categories: list[int]) -> tuple[str, ...]:
        return tuple(sorted(self.categories[slot] for slot in categories if slot >= 0))

    def keys(self, patterns: list[tuple[str, ...]]) -> Ints:
        """0, the key of nothing, for a pattern with a category that is gone."""
        slots = [[self.categories.slots.get(name, -1) for name in names] for names in patterns]
        return np.array([0 if -1 in each else self.miner.key_of(each) for each in slots], np.int64)

    def settle(self) -> None:
        """Make the miner show the window of the newest record."""
        self._look_from(self.newest)

    def refusal(self, time: float, venue: str | None, category: str, lat: float, lon: float) -> str | None:
        """Why a record cannot be put in, if it cannot."""
        if time <= self.newest - self._settings.window:
            return "late: older than the newest record by the whole window; raise window"
        horizon = self._look_from(max(time, self.newest))
        site = (self.categories.slots.get(category, -1), lat, lon)
        slot = None if venue is None else self._ids.slots.get(_VENUE + venue)
        if slot is not None:
            instance = self.instances.item(slot)
            if instance[0] > horizon:
                if time < instance[0] or site == instance[1:] or not self._limit(site):
                    return None
                self.miner.remove(instance[1:])  # The venue's own old place must not stand in its way.
                reason = self._limit(site)
                self.miner.add(instance[1:])
                return reason
        return self._limit(site)

    def _limit(self, site: Site) -> str | None:
        settings, miner = self._settings, self.miner
        if miner.instances >= settings.max_instances:
            return (
                f"limit: {settings.max_instances:,} instances are alive; raise max_instances or lower window"
            )
        if site in miner.sites:
            return None
        if miner.categories >= miner.max_categories and (site[0] < 0 or not miner.population[site[0]]):
            return f"limit: {miner.max_categories:,} categories are alive; lower window or max_size"
        if miner.patterns >= settings.max_patterns:
            return (
                f"limit: {settings.max_patterns:,} patterns are counted;"
                " raise max_patterns, or lower max_size or distance"
            )
        neighbours, close_categories = miner.crowding(site)
        if neighbours >= settings.max_neighbours:
            return (
                f"limit: {settings.max_neighbours:,} other places are within {settings.distance:g} m;"
                " raise max_neighbours or lower distance"
            )
        if close_categories >= self._most_close:
            return (
                f"limit: {close_categories + 1} categories within {settings.distance / 2:g} m would form over"
                f" {settings.max_combinations:,} patterns; raise max_combinations or lower max_size"
            )
        return None

    def put(self, time: float, venue: str | None, category: str, lat: float, lon: float) -> None:
        """Take a record that was not refused."""
        if time > self.newest:
            self.newest = time
        self._look_from(self.newest)
        if self._suspended:
            self._forget_suspended()
        if venue is None:
            self._unnamed += 1
        name = f"{_RECORD}{self._unnamed}" if venue is None else _VENUE + venue
        slot = self._ids.slots.get(name)
        if slot is None:
            slot = self._ids.slot(name)
            self.instances = grown(self.instances, slot + 1, VACANT)
            heapq.heappush(self._expiry, (time, slot))
        else:
            old = self.instances.item(slot)
            if time < old[0]:
                return
            if old[1:] == (self.categories.slots.get(category), lat, lon):
                self.instances[slot] = (time, *old[1:])
                return
            self.miner.remove(old[1:])
            self._forget_if_unused(old[1])
        site = (self._category(category), lat, lon)
        self.instances[slot] = (time, *site)
        self.miner.add(site)

    def _category(self, name: str) -> int:
        slot = self.categories.slots.get(name)
        if slot is None:
            slot = self.categories.slot(name)
            self._define(slot)
        return slot

    def _define(self, category: int) -> None:
        self.miner.define(category, self._settings.utilities.get(self.categories[category], 1.0))

    def _look_from(self, time: float) -> float:
        """Suspend exactly the instances that are dead at `time`. Gives the latest time of any that is."""
        horizon, expiry, suspended = time - self._settings.window, self._expiry, self._suspended
        while suspended and suspended[-1][0] > horizon:
            self.miner.add(self.instances.item(suspended[-1][1])[1:])
            heapq.heappush(expiry, suspended.pop())
        while expiry and expiry[0][0] <= horizon:
            listed, slot = expiry[0]
            instance = self.instances.item(slot)
            if instance[0] > listed:
                heapq.heapreplace(expiry, (instance[0], slot))
            else:
                self.miner.remove(instance[1:])
                suspended.append(heapq.heappop(expiry))
        return horizon

    def _forget_suspended(self) -> None:
        for _, slot in self._suspended:
            self._forget_if_unused(self.instances.item(slot)[1])
            self.instances[slot] = VACANT
            self._ids.release(slot)
        self._suspended.clear()

    def _forget_if_unused(self, category: int) -> None:
        if not self.miner.population[category] and self.categories.names[category] is not None:
            self.categories.release(category)
            self.forgotten_categories += 1

    def parts(self) -> dict[str, Any]:
        return {
            "instances": self.instances,
            "ids": self._ids,
            "categories": self.categories,
            "window": [self.newest, self._unnamed],
        }

    def restore(self, parts: dict[str, Any]) -> None:
        self.instances, self._ids, self.categories = parts["instances"], parts["ids"], parts["categories"]
        self.newest, self._unnamed = parts["window"]
        for category in self.categories.slots.values():
            self._define(category)
        for slot in self._ids.slots.values():
            instance = self.instances.item(slot)
            self.miner.add(instance[1:])
            heapq.heappush(self._expiry, (instance[0], slot))
