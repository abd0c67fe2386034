"""The tables with the names of their slots: growth, caps and storage."""

from collections.abc import Mapping

import numpy as np

from headrace_models.batches import Checkins
from headrace_models.local_time import local_seconds
from headrace_models.model import Rows
from headrace_models.places.descriptions import Descriptions, keywords
from headrace_models.places.forgetting import forget, surplus_users, surplus_venues
from headrace_models.places.learning import Rankers, new_rankers
from headrace_models.places.messages import PlacesSettings
from headrace_models.places.nearby import enter_all
from headrace_models.places.tables import NODE, NONE, City, Records, Scratch, empty_city
from headrace_models.places.visits import CHECKIN
from headrace_models.ranking import Ranker
from headrace_models.state import Names, Pages, grown

ROUND = 1024
"""The most check-ins between two looks at the caps."""
_HALVING_CHECKINS = 1 << 20  # Counts by category fade by halves.


class Memory:
    def __init__(self, min_visitors: int) -> None:
        self.city, self.rankers, self.descriptions = empty_city(min_visitors), new_rankers(), Descriptions()
        self.venues, self.users, self.categories = Names(), Names(), Names()
        self.scratch, self._pages = self._new_scratch(), Pages()

    def total(self, name: str) -> int:
        return int(self.city.totals[name][0])

    def _new_scratch(self) -> Scratch:
        venues, users, categories = len(self.city.venues), len(self.city.users), len(self.city.categories)
        return Scratch(
            np.zeros(venues, np.int32), np.zeros(users, np.float32), np.zeros(categories, np.float32)
        )

    def _sizes(self) -> dict[str, int]:
        """The part of each growing table that is in use."""
        named = {"venues": self.venues, "users": self.users, "categories": self.categories}
        counted = {"ties": self.total("ties"), "nodes": self.total("nodes")}
        return {table: len(names.names) for table, names in named.items()} | counted

    def _grow(self, spare: int) -> None:
        for table, size in self._sizes().items():
            records = getattr(self.city, table)
            if (needed := size + spare * (table in ("ties", "nodes"))) > len(records):
                self.city = self.city._replace(**{table: grown(records, needed)})
                self.scratch = self._new_scratch()

    def admit(self, batch: Checkins, timezone: str) -> Records:
        """Take in the names and texts, and give the check-ins as the kernels read them."""
        checkins = np.zeros(len(batch), CHECKIN)
        checkins["time"], checkins["rating"] = batch.time, batch.rating
        checkins["lat"], checkins["lon"] = batch.lat, batch.lon
        checkins["minute"] = local_seconds(batch.time, timezone) // 60
        checkins["venue"] = venues = self.venues.slots_of(batch.venue.tolist())
        checkins["user"] = self.users.slots_of(batch.user.tolist())
        checkins["category"] = self.categories.slots_of(batch.category.tolist())
        written = zip(
            venues.tolist(), batch.name.tolist(), batch.text.tolist(), batch.rating.tolist(), strict=True
        )
        changed = {
            row: self.descriptions[slot]
            for row, (slot, name, text, rating) in enumerate(written)
            if (name or text) and self.descriptions.add(slot, name, text, rating)
        }
        if changed:
            checkins["words"][list(changed)] = keywords(list(changed.values()))
        self._grow(len(batch))
        return checkins

    def make_room(self, settings: PlacesSettings, room: int) -> None:
        """Forget enough that `room` more check-ins stay within the caps."""
        city, checkins = self.city, self.total("checkins")
        venues = surplus_venues(city, len(self.venues), settings.max_venues, room)
        users = surplus_users(city, len(self.users), settings.max_users, settings.max_ties, room)
        if len(venues) or len(users):
            forget(city, venues, users)
        for slot in users.tolist():
            self.users.release(slot)
        for slot in venues.tolist():
            self.venues.release(slot)
            self.descriptions.forget(slot)
        # Venues that move leave empty nodes behind, and those that change their category unused names.
        if len(venues) or self.total("nodes") > len(self.venues) + room:
            self._rebuild_octree()
        if len(venues) or len(self.categories) > 2 * len(self.venues) + room:
            self._release_categories()
        if checkins % _HALVING_CHECKINS == 0:
            for counts in (city.category_moves, city.categories.view(np.float32)):
                counts /= 2
            city.totals["visits"] /= 2
            city.totals["first_visits"] /= 2

    def _rebuild_octree(self) -> None:
        venues = self.city.venues
        slots = np.flatnonzero(venues["visitors"] >= self.total("min_visitors"))
        venues["node"][venues["visits"] > 0], self.city.totals["nodes"] = NONE, 1
        self.city = self.city._replace(nodes=np.zeros(len(slots) + 1, NODE))
        enter_all(venues, self.city.nodes, self.city.totals, slots)

    def _release_categories(self) -> None:
        venues = self.city.venues
        for slot in np.setdiff1d(
            list(self.categories.slots.values()), venues["category"][venues["visits"] > 0]
        ):
            self.categories.release(int(slot))
            self.city.categories[slot] = 0

    def rows(self, everything: bool) -> Rows:
        sizes = self._sizes()
        parts = {table: records[: sizes.get(table)] for table, records in self.city._asdict().items()}
        parts |= {"venue_names": self.venues, "user_names": self.users, "category_names": self.categories}
        for name, ranker in self.rankers._asdict().items():
            parts |= {f"{name}.{part}": array for part, array in ranker._asdict().items()}
        return self._pages.rows(parts, everything) | self.descriptions.rows(everything)

    def restore(self, rows: Mapping[str, bytes]) -> None:
        parts, min_visitors = self._pages.restore(rows), self.total("min_visitors")
        self.city = City(*(grown(parts[table], 1) for table in City._fields))
        self.rankers = Rankers(
            *(Ranker(*(parts[f"{name}.{part}"] for part in Ranker._fields)) for name in Rankers._fields)
        )
        self.venues, self.users = parts["venue_names"], parts["user_names"]
        self.categories, self.scratch = parts["category_names"], self._new_scratch()
        self.descriptions.restore(rows)
        if min_visitors != self.total("min_visitors"):
            self.city.totals["min_visitors"] = min_visitors
            self._rebuild_octree()
