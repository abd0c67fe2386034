"""The model of one region."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from headrace_models.batches import Checkins
from headrace_models.geography import chord, distance, point
from headrace_models.local_time import local_second
from headrace_models.messages import DAY, MINUTE, Outcome, QueryError
from headrace_models.model import RegionModel, Rows
from headrace_models.places.learning import learn_checkins
from headrace_models.places.memory import ROUND, Memory
from headrace_models.places.messages import (
    PlacesAnswer,
    PlacesQuery,
    PlacesSettings,
    PopularPlace,
    Suggestion,
)
from headrace_models.places.nearby import famous_near
from headrace_models.places.suggesting import suggest
from headrace_models.places.tables import BUZZ_SPAN, NONE, TRAIL, Situation
from headrace_models.ranking import best

_SAME_SPOT = 50.0
_ON_THE_SPOT = 64
_FRESH_POSITION = 20 * MINUTE
_POPULAR_PLACES = 100
_LEAST_BUZZ = 0.05
_LAST_YEAR = 4000 * 365 * DAY


def with_user_and_venue(batch: Checkins) -> Checkins:
    """The others are there for other pipelines."""
    users, venues = batch.user.tolist(), batch.venue.tolist()
    if None not in users and None not in venues:
        return batch
    return batch[np.array([None not in pair for pair in zip(users, venues, strict=True)])]


class Places(RegionModel):
    """Suggests where a user should go next, and says why.

    >>> model = Places(PlacesSettings())
    >>> _ = model.learn(Checkins.of(time=[0, 60, 120], user=["ann", "bo", "cy"], venue="v1", category="Cafe",
    ...                             lat=52.37, lon=4.89, rating=4, text="Good coffee."))
    >>> [(place.venue, place.description) for place in model.answer(PlacesQuery(lat=52.36, lon=4.9)).places]
    [('v1', 'Good coffee.')]
    """

    def __init__(self, settings: PlacesSettings) -> None:
        self._settings, self._memory = settings, Memory(settings.min_visitors)
        smallest_cap = min(settings.max_venues, settings.max_users, settings.max_ties)
        self._round = min(ROUND, 1 << (smallest_cap // 16).bit_length() - 1)

    def learn(self, batch: Checkins) -> Outcome:
        batch, memory, settings, done = with_user_and_venue(batch), self._memory, self._settings, 0
        while done < len(batch):
            room = self._round - memory.total("checkins") % self._round
            if room == self._round:
                memory.make_room(settings, room)
            part = batch if room >= len(batch) and not done else batch[done : done + room]
            checkins, radius = memory.admit(part, settings.timezone), chord(float(settings.radius))
            learn_checkins(memory.city, memory.scratch, memory.rankers, checkins, radius)
            done += room
        return Outcome()

    def _venue_at(self, spot: tuple[float, float, float]) -> int:
        """The nearest venue on the spot. Where people go from a private one is private too."""
        city = self._memory.city
        slots = famous_near(city.nodes, *spot, _SAME_SPOT, _ON_THE_SPOT)
        slots = slots[city.venues["visitors"][slots] >= self._settings.min_visitors]
        squared = sum((city.venues[axis][slots] - at) ** 2 for axis, at in zip("xyz", spot, strict=True))
        return int(slots[np.argmin(squared)]) if len(slots) else NONE

    def _situation(self, query: PlacesQuery) -> Situation:
        city, settings = self._memory.city, self._settings
        newest, spot = float(city.totals["newest"][0]), point(float(query.lat), float(query.lon))
        time = newest if query.time is None else float(query.time)
        if not -_LAST_YEAR / 4 < time < _LAST_YEAR:
            raise QueryError("The time is out of range. Give seconds since the epoch.")
        user = NONE if query.user is None else self._memory.users.slots.get(query.user, NONE)
        here, gap = NONE, _FRESH_POSITION
        if user != NONE:
            record = city.users[user]
            stayed = math.dist(spot, (record["x"], record["y"], record["z"])) <= _SAME_SPOT
            if stayed and time - record["time"] <= DAY:
                here, gap = int(record["trail"][(record["steps"] - 1) % TRAIL]), max(time - record["time"], 0)
            else:
                here = self._venue_at(spot)
        now = min(max(time, newest), newest + DAY)  # Popularity does not drain from a stream that has paused.
        minute = int(local_second(time, settings.timezone) // 60)
        radius = chord(float(query.radius or settings.radius))
        return Situation(user, here, *spot, now, minute, float(gap), radius)

    def _place(self, slot: int) -> dict[str, Any]:
        memory, venue = self._memory, self._memory.city.venues[slot]
        return {
            "venue": memory.venues[slot],
            "name": memory.descriptions[slot].name,
            "category": memory.categories[venue["category"]],
            "lat": float(venue["lat"]),
            "lon": float(venue["lon"]),
        }

    def answer(self, query: PlacesQuery) -> PlacesAnswer:
        memory, places = self._memory, []
        if memory.venues:
            situation = self._situation(query)
            for choice in suggest(memory, situation, query.count, query.new_only, self._settings.variety):
                place = self._place(choice.slot)
                places.append(
                    Suggestion(
                        **place,
                        score=float(f"{choice.score:.4g}"),
                        distance=round(
                            distance(float(query.lat), float(query.lon), place["lat"], place["lon"])
                        ),
                        liking=None if choice.liking is None else round(choice.liking, 3),
                        why=choice.why,
                        description=memory.descriptions[choice.slot].description(),
                    )
                )
        return PlacesAnswer(places=places)

    def current(self) -> dict[str, PopularPlace]:
        """The busiest venues among those of the latest check-ins."""
        city = self._memory.city
        slots = np.unique(city.latest[city.latest != NONE])
        slots = slots[city.venues["visitors"][slots] >= self._settings.min_visitors]
        visits = np.exp(city.venues["buzz"][slots] - city.totals["newest"][0] / BUZZ_SPAN)
        places = (
            PopularPlace(**self._place(int(slots[i])), visits=round(float(visits[i]), 1))
            for i in best(visits.astype(np.float32), _POPULAR_PLACES)
            if visits[i] >= _LEAST_BUZZ
        )
        return {place.venue: place for place in places}

    def quality(self) -> dict[str, float]:
        totals = self._memory.city.totals[0]
        shares = {
            "next_place_first": ("firsts", "moves"),
            "next_place_in_five": ("top_fives", "moves"),
            "liking_foreseen": ("ratings_foreseen", "ratings"),
        }
        return {
            name: float(totals[part] / totals[whole])
            for name, (part, whole) in shares.items()
            if totals[whole]
        }

    def rows(self, everything: bool = False) -> Rows:
        return self._memory.rows(everything)

    def restore(self, rows: Mapping[str, bytes]) -> None:
        self._memory.restore(rows)
