"""A few cliques of a pattern, to draw on a map."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Ints
from headrace_models.colocation.messages import Place
from headrace_models.colocation.miner import Site
from headrace_models.colocation.window import Window

_EFFORT = 10_000
"""Neighbours looked at for each pattern, which bounds the time of an answer."""
_EFFORT_OF_A_LOOK = 10


class Examples:
    """Finds cliques among the instances as they stand: the same ones, whatever the miner's past."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._by_category: dict[int, tuple[Ints, NDArray[Any]]] = {}
        self._effort = 0

    def of(self, categories: list[int], anchor: int, count: int) -> tuple[tuple[Place, ...], ...]:
        """Up to `count` cliques with no place in common, around the newest instances of `anchor`."""
        self._effort, used, cliques = _EFFORT, set[Site](), list[tuple[Place, ...]]()
        for instance in self._instances(anchor)[1]:
            if len(cliques) == count or self._effort < 0:
                break
            site: Site = instance.item()[1:]
            near = [other for other in self._neighbours(site, categories) if other not in used]
            groups = [[other for other in near if other[0] == each] for each in categories if each != anchor]
            if site not in used and (rest := self._clique(groups, categories)):
                used.update([site, *rest])
                cliques.append(tuple(sorted(map(self._place, [site, *rest]), key=lambda each: each.category)))
        return tuple(cliques)

    def _clique(self, groups: list[list[Site]], categories: list[int]) -> list[Site]:
        """One site from each group, all of them neighbours; or none."""
        smallest, *others = sorted(groups, key=len)
        if not others:
            return smallest[:1]
        for site in smallest:
            if self._effort < 0:
                break
            near = set(self._neighbours(site, categories))
            if rest := self._clique(
                [[each for each in group if each in near] for group in others], categories
            ):
                return [site, *rest]
        return []

    def _neighbours(self, site: Site, categories: list[int]) -> list[Site]:
        near = self._window.miner.neighbours(site, categories)
        self._effort -= _EFFORT_OF_A_LOOK + min(len(near), _EFFORT // 20)
        return near

    def _instances(self, category: int) -> tuple[Ints, NDArray[Any]]:
        """Their slots and records, newest first."""
        if category not in self._by_category:
            instances = self._window.ledger.instances
            slots = np.flatnonzero(
                (instances["category"] == category) & (instances["time"] > self._window.horizon)
            )
            found = instances[slots]
            slots = slots[np.lexsort((found["lon"], found["lat"], -found["time"]))]
            self._by_category[category] = slots, instances[slots]
        return self._by_category[category]

    def _place(self, site: Site) -> Place:
        category, lat, lon = site
        slots, instances = self._instances(category)
        here = (instances["lat"] == lat) & (instances["lon"] == lon)
        newest = slots[here & (instances["time"] == instances["time"][here][0])]
        venues = filter(None, map(self._window.venue, newest.tolist()))
        return Place(self._window.categories[category], lat, lon, min(venues, default=None))
