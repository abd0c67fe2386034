"""A few cliques of a pattern, to draw on a map."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Ints
from headrace_models.colocation.grid import Grid, gather
from headrace_models.colocation.messages import Place
from headrace_models.colocation.window import Window
from headrace_models.geography import point
from headrace_models.jit import kernel

Site = tuple[int, float, float]
"""A category's slot, a latitude and a longitude."""
_EFFORT = 10_000
"""Neighbours looked at for each pattern, which bounds the time of an answer."""
_EFFORT_OF_A_LOOK, _MOST_EFFORT_OF_A_LOOK = 10, 500


class Examples:
    """Finds cliques among the instances as they stand: the same ones, whatever the miner's past."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._by_category: dict[int, tuple[Ints, NDArray[Any]]] = {}
        self._places: dict[Site, Place] = {}
        self._grid = tuple(window.miner.mine.grid)  # numba is slow to recognise a named tuple.
        self._effort = 0

    def of(self, categories: list[int], anchor: int, count: int) -> tuple[tuple[Place, ...], ...]:
        """Up to `count` cliques with no place in common, around the newest instances of `anchor`."""
        self._effort, used, cliques = _EFFORT, set[Site](), list[tuple[Place, ...]]()
        anchors, wanted, row = self._instances(anchor)[1], np.array(categories), -1
        while len(cliques) < count:
            row, self._effort, found = _next_anchor(self._grid, anchors, row + 1, wanted, self._effort)
            if not found:
                break
            site: Site = anchors.item(row)[1:]
            near = [other for other in sorted(found) if other not in used]
            groups = [[other for other in near if other[0] == each] for each in categories if each != anchor]
            if site not in used and (rest := self._clique(groups, wanted)):
                used.update([site, *rest])
                cliques.append(tuple(sorted(map(self._place, [site, *rest]), key=lambda each: each.category)))
        return tuple(cliques)

    def _clique(self, groups: list[list[Site]], categories: Ints) -> list[Site]:
        """One site from each group, all of them neighbours; or none."""
        smallest, *others = sorted(groups, key=len)
        if not others:
            return smallest[:1]
        for site in smallest:
            if self._effort < 0:
                break
            near = set(_neighbours(self._grid, *site[1:], categories))
            self._effort -= _EFFORT_OF_A_LOOK + min(len(near), _MOST_EFFORT_OF_A_LOOK)
            if rest := self._clique(
                [[each for each in group if each in near] for group in others], categories
            ):
                return [site, *rest]
        return []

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
        if site not in self._places:
            category, lat, lon = site
            slots, instances = self._instances(category)
            venues = filter(None, map(self._window.venue, slots[_newest_at(instances, lat, lon)].tolist()))
            self._places[site] = Place(self._window.categories[category], lat, lon, min(venues, default=None))
        return self._places[site]


@kernel
def _neighbours(grid_parts: Any, lat: float, lon: float, categories: Ints) -> list[Site]:
    """Those of some categories, in no order."""
    grid, (x, y, z), near = Grid(*grid_parts), point(lat, lon), []
    for index in range(gather(grid, x, y, z, grid.reach)):
        site = grid.sites[grid.found[index]]
        if site.category in categories:
            near.append((site.category, site.lat, site.lon))
    return near


@kernel
def _next_anchor(
    grid_parts: Any, anchors: NDArray[Any], row: int, categories: Ints, effort: int
) -> tuple[int, int, list[Site]]:
    """The first from `row` on with all categories near it, the effort left, and its neighbours or none."""
    while row < len(anchors) and effort >= 0:
        near = _neighbours(grid_parts, anchors[row].lat, anchors[row].lon, categories)
        effort -= _EFFORT_OF_A_LOOK + min(len(near), _MOST_EFFORT_OF_A_LOOK)
        present = np.zeros(len(categories), np.bool_)
        for site in near:
            present |= categories == site[0]
        if present.all():
            return row, effort, near
        row += 1
    return row, effort, [(np.int32(0), 0.0, 0.0) for _ in range(0)]  # type: ignore[misc]


@kernel
def _newest_at(instances: NDArray[Any], lat: float, lon: float) -> Ints:
    """Of instances that are newest first, the rows of those on a coordinate that share its latest time."""
    first = 0
    while (instances[first].lat, instances[first].lon) != (lat, lon):
        first += 1
    stop = first + 1
    while stop < len(instances) and instances[stop].time == instances[first].time:
        if (instances[stop].lat, instances[stop].lon) != (lat, lon):
            break
        stop += 1
    return np.arange(first, stop)
