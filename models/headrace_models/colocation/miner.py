"""The counts of all patterns among a changing set of instances."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Floats, Ints
from headrace_models.colocation.cliques import CENSUS, Mine
from headrace_models.colocation.counts import (
    Scale,
    copy_patterns,
    new_table,
    reaching,
    rows_of,
    scores_of,
    total_utility,
    watch_afresh,
)
from headrace_models.colocation.grid import SITE, new_grid
from headrace_models.colocation.messages import ColocationSettings
from headrace_models.geography import chord
from headrace_models.state import grown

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

    def __init__(self, settings: ColocationSettings) -> None:
        self.mine = Mine(
            grid=new_grid(np.zeros(0, SITE), chord(float(settings.distance))),
            table=new_table(_SMALLEST_TABLE, settings.max_size),
            floor=Scale(
                settings.measure == "utility", float(settings.least_score), np.zeros(0), np.zeros(0), 0.0
            ),
            population=np.zeros(0),
            marks=np.zeros(0, np.int32),
            census=np.zeros(1, CENSUS),
        )
        self._watched_at_scan = 0

    @property
    def instances(self) -> int:
        return int(self.mine.census["instances"].item())

    @property
    def patterns(self) -> int:
        return int(self.mine.table.usage["patterns"].item())

    def define(self, category: int, utility: float) -> None:
        """Make a slot ready for a category that has no instance."""
        mine, size = self.mine, category + 1
        if size > len(mine.population):
            floor = mine.floor._replace(
                utility=grown(mine.floor.utility, size), population=grown(mine.floor.population, size)
            )
            self.mine = mine._replace(
                floor=floor, population=grown(mine.population, size), marks=grown(mine.marks, size)
            )
        self.mine.floor.utility[category] = utility

    def make_room(self, instances: int) -> None:
        grid = self.mine.grid
        self.mine = self.mine._replace(grid=new_grid(grown(grid.sites, instances), grid.reach))

    def rebuild(self, room: int) -> None:
        """Leave out the patterns that are gone, and make room for more."""
        old = self.mine.table
        new = new_table(2 * (self.patterns + room) + _SMALLEST_TABLE, old.counts.shape[1])
        copy_patterns(old, new)
        self.mine = self.mine._replace(table=new)
        self._watch_afresh()

    def scale(self) -> Scale:
        """The present populations, with the measure and threshold of the settings."""
        (by_utility, threshold, utility, _, _), population = self.mine.floor, self.mine.population
        return Scale(by_utility, threshold, utility, population, total_utility(utility, population))

    def listing(self, scale: Scale) -> Listing:
        """The patterns that reach the scale's threshold, in no order."""
        if len(self.mine.table.keys) > 16 * max(self.patterns, _SMALLEST_TABLE):
            self.rebuild(0)
        if scale.by_utility == self.mine.floor.by_utility and scale.threshold >= self.mine.floor.threshold:
            rows = self._watchlist(scale)
        else:
            rows = self._all_rows()
        return Listing(*reaching(self.mine.table, scale, rows))

    def scores(self, scale: Scale, keys: Ints) -> Floats:
        return scores_of(self.mine.table, scale, keys)

    def participants(self, keys: Ints) -> NDArray[np.int32]:
        """For each pattern, the instances that take part, by category in the order of `categories_of`."""
        return self.mine.table.counts[rows_of(self.mine.table, keys)]

    def categories_of(self, keys: Ints) -> Ints:
        """Pattern by position, with -1 past a pattern's end."""
        table = self.mine.table
        return (
            (keys[:, None] >> table.bits * np.arange(table.counts.shape[1])) & ((1 << table.bits) - 1)
        ) - 1

    def key_of(self, categories: list[int]) -> int:
        bits = self.mine.table.bits
        key = sum((slot + 1) << (bits * position) for position, slot in enumerate(sorted(categories)))
        return key - (key >> 63 << 64)  # As a signed 64-bit number.

    def _all_rows(self) -> NDArray[np.int32]:
        return np.flatnonzero(self.mine.table.counts[:, 0]).astype(np.int32)

    def _watchlist(self, scale: Scale) -> NDArray[np.int32]:
        table, floor = self.mine.table, self.mine.floor
        if scale.by_utility:
            fallen = scale.total_utility < floor.total_utility
        else:
            fallen = bool((scale.population < floor.population).any())
        if fallen or table.usage["watched"].item() > 2 * self._watched_at_scan + 256:
            self._watch_afresh()
        return table.watchlist[: table.usage["watched"].item()]

    def _watch_afresh(self) -> None:
        now = self.scale()
        # Small populations vary more, in proportion.
        population = np.maximum(_FLOOR * now.population - 2 * np.sqrt(now.population), 0)
        floor = now._replace(population=population, total_utility=_FLOOR * now.total_utility)
        self.mine = self.mine._replace(floor=floor)
        self._watched_at_scan = watch_afresh(self.mine.table, floor)
