"""The counts of all patterns among a changing set of instances."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Floats, Ints
from headrace_models.colocation.cliques import change_instance
from headrace_models.colocation.counts import Scale, copy_patterns, new_table, rows_of, scores_of
from headrace_models.colocation.grid import SITE, crowding, gather, new_grid
from headrace_models.geography import chord
from headrace_models.state import grown

Site = tuple[int, float, float]
"""A category's slot, a latitude and a longitude."""
_SMALLEST_TABLE = 1024
_FLOOR = 0.85


class Listing(NamedTuple):
    keys: Ints
    scores: Floats

    def best(self, count: int) -> "Listing":
        """In order. Keys settle ties, because the order of the table's rows depends on its past."""
        keys, scores = self
        if 0 < count < len(keys):
            cut = np.partition(scores, -count)[-count]
            tied, better = np.flatnonzero(scores == cut), np.flatnonzero(scores > cut)
            room = count - len(better)
            chosen = np.concatenate([better, tied[np.argpartition(keys[tied], room - 1)[:room]]])
            keys, scores = keys[chosen], scores[chosen]
        order = np.lexsort((keys, -scores))[:count]
        return Listing(keys[order], scores[order])


class Miner:
    """All that it holds follows from the instances, so none of it is stored.

    A change of population moves every score. To score few patterns at each step, it watches those that
    would reach the threshold even at a `floor` below the present populations, and looks at all of them
    again only when a population falls through the floor or the watchlist has doubled.
    """

    def __init__(self, distance: float, max_size: int, by_utility: bool, threshold: float) -> None:
        self.sites: dict[Site, int] = {}
        self.population = [0] * 16
        self.instances = 0
        self.categories = 0
        """How many have an instance."""
        self._grid = new_grid(np.zeros(64, SITE), chord(distance))
        self._by_slot: list[Site] = []
        self._instances_at: list[int] = []
        self._free_sites: list[int] = []
        self._marks = np.zeros(16, np.int32)
        self._table = new_table(_SMALLEST_TABLE, max_size)
        self._floor = Scale(by_utility, float(threshold), np.zeros(16), np.zeros(16), 0.0)
        self._watched_at_scan = 0
        self.max_categories = (1 << self._table.bits) - 1

    @property
    def patterns(self) -> int:
        return int(self._table.usage["patterns"].item())

    def define(self, category: int, utility: float) -> None:
        """Make a slot ready for a category that has no instance."""
        if category >= len(self.population):
            self._marks = grown(self._marks, category + 1)
            self.population += [0] * (len(self._marks) - len(self.population))
            self._floor = self._floor._replace(
                utility=grown(self._floor.utility, category + 1),
                population=grown(self._floor.population, category + 1),
            )
        self._floor.utility[category] = utility

    def crowding(self, site: Site) -> tuple[int, int]:
        return crowding(self._grid, self._marks, *site)

    def neighbours(self, site: Site, categories: list[int]) -> list[Site]:
        """Those of some categories, sorted."""
        grid, centre = self._grid, self._grid.sites[self.sites[site]]
        slots = grid.found[: gather(grid, centre["x"], centre["y"], centre["z"], grid.reach)]
        slots = slots[(grid.sites["category"][slots, None] == categories).any(axis=1)]
        return sorted(self._by_slot[slot] for slot in slots.tolist())

    def add(self, site: Site) -> None:
        slot = self.sites.get(site)
        if slot is None:
            slot = self.sites[site] = self._free_sites.pop() if self._free_sites else self._new_site(site)
            self._by_slot[slot] = site
        while lacking := change_instance(self._grid, self._table, self._floor, self._marks, slot, *site, 1):
            self._rebuild(lacking)
        self._instances_at[slot] += 1
        self.instances += 1
        self.categories += not self.population[site[0]]
        self.population[site[0]] += 1

    def remove(self, site: Site) -> None:
        slot = self.sites[site]
        change_instance(self._grid, self._table, self._floor, self._marks, slot, *site, -1)
        self._instances_at[slot] -= 1
        self.instances -= 1
        self.population[site[0]] -= 1
        self.categories -= not self.population[site[0]]
        if not self._instances_at[slot]:
            del self.sites[site]
            self._free_sites.append(slot)

    def _new_site(self, site: Site) -> int:
        self._by_slot.append(site)
        self._instances_at.append(0)
        if len(self._instances_at) > len(self._grid.sites):
            self._grid = new_grid(grown(self._grid.sites, len(self._instances_at)), self._grid.reach)
        return len(self._instances_at) - 1

    def scale(self) -> Scale:
        """The present populations, with the miner's own measure and threshold."""
        by_utility, threshold, utility, _, _ = self._floor
        population = np.array(self.population, np.float64)
        return Scale(by_utility, threshold, utility, population, math.fsum((utility * population).tolist()))

    def listing(self, scale: Scale) -> Listing:
        """The patterns that reach the scale's threshold, in no order."""
        if len(self._table.keys) > 16 * max(self.patterns, _SMALLEST_TABLE):
            self._rebuild(0)
        if scale.by_utility == self._floor.by_utility and scale.threshold >= self._floor.threshold:
            rows = self._watchlist(scale)
        else:
            rows = self._all_rows()
        scores = scores_of(self._table, scale, rows)
        reached = scores >= scale.threshold
        return Listing(self._table.keys[rows[reached]], scores[reached])

    def scores(self, scale: Scale, keys: Ints) -> Floats:
        return scores_of(self._table, scale, rows_of(self._table, keys))

    def participants(self, keys: Ints) -> NDArray[np.int32]:
        """For each pattern, the instances that take part, by category in the order of `categories_of`."""
        return self._table.counts[rows_of(self._table, keys)]

    def categories_of(self, keys: Ints) -> Ints:
        """Pattern by position, with -1 past a pattern's end."""
        shifts = self._table.bits * np.arange(self._table.counts.shape[1])
        return ((keys[:, None] >> shifts) & ((1 << self._table.bits) - 1)) - 1

    def key_of(self, categories: list[int]) -> int:
        key = sum(
            (slot + 1) << (self._table.bits * position) for position, slot in enumerate(sorted(categories))
        )
        return key - (key >> 63 << 64)

    def _all_rows(self) -> NDArray[np.int32]:
        return np.flatnonzero(self._table.counts[:, 0]).astype(np.int32)

    def _watchlist(self, scale: Scale) -> NDArray[np.int32]:
        if scale.by_utility:
            fallen = scale.total_utility < self._floor.total_utility
        else:
            fallen = bool((scale.population < self._floor.population).any())
        if fallen or self._table.usage["watched"].item() > 2 * self._watched_at_scan + 256:
            self._watch_afresh()
        return self._table.watchlist[: self._table.usage["watched"].item()]

    def _watch_afresh(self) -> None:
        table, now, rows = self._table, self.scale(), self._all_rows()
        # Small populations vary more, in proportion.
        population = np.maximum(_FLOOR * now.population - 2 * np.sqrt(now.population), 0)
        self._floor = now._replace(population=population, total_utility=_FLOOR * now.total_utility)
        rows = rows[scores_of(table, self._floor, rows) >= now.threshold]
        table.watched[table.watchlist[: table.usage["watched"].item()]] = False
        table.watched[rows] = True
        table.watchlist[: len(rows)] = rows
        table.usage["watched"] = self._watched_at_scan = len(rows)

    def _rebuild(self, room: int) -> None:
        """Leave out the patterns that are gone, and make room for more."""
        old = self._table
        self._table = new_table(2 * (self.patterns + room) + _SMALLEST_TABLE, old.counts.shape[1])
        copy_patterns(old, self._table)
        self._watch_afresh()
