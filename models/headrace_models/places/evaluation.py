"""Tests the suggestions on a user's own check-ins, each before it is learnt."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from headrace_models.batches import Checkins
from headrace_models.geography import distance
from headrace_models.messages import DAY, Measure
from headrace_models.model import Model
from headrace_models.places.messages import PlacesAnswer, PlacesQuery
from headrace_models.places.model import with_user_and_venue

_TESTED_SHARE = 0.2
_LEAST_MOVES, _MOST_MOVES = 20, 3000
_LISTED = 20
_POPULAR = 1000


def moves(batch: Checkins) -> list[tuple[int, int]]:
    """The rows of moves in the last fifth: a user's next check-in within a day, at another known venue."""
    found, previous, seen = [], dict[str, int](), set()
    for row, (user, venue) in enumerate(zip(batch.user.tolist(), batch.venue.tolist(), strict=True)):
        before, tested = previous.get(user, row), row >= (1 - _TESTED_SHARE) * len(batch) and venue in seen
        if tested and batch.venue[before] != venue and batch.time[row] - batch.time[before] <= DAY:
            found.append((before, row))
        previous[user] = row
        seen.add(venue)
    return found[:: max(1, math.ceil(len(found) / _MOST_MOVES))]


class Counting:
    """The baseline: the user's most visited places, then the popular ones by visits / (300 m + distance)."""

    def __init__(self) -> None:
        self.visited: dict[str, Counter[str]] = defaultdict(Counter)
        self._visits: Counter[str] = Counter()
        self._spots: dict[str, tuple[float, float]] = {}
        self._popular: list[str] = []
        self._stale = 0

    def learn(self, batch: Checkins) -> None:
        for user, venue, lat, lon in zip(batch.user, batch.venue, batch.lat, batch.lon, strict=True):
            self.visited[user][venue] += 1
            self._visits[venue] += 1
            self._spots[venue] = lat, lon
        self._stale += len(batch)
        if self._stale > len(self._visits) / 10:
            self._popular, self._stale = [venue for venue, _ in self._visits.most_common(_POPULAR)], 0

    def venues(self, query: PlacesQuery) -> list[str]:
        own = self.visited[query.user or ""]
        others = sorted(
            (venue for venue in self._popular if venue not in own),
            key=lambda venue: (
                (300 + distance(query.lat, query.lon, *self._spots[venue])) / self._visits[venue]
            ),
        )
        return others if query.new_only else [venue for venue, _ in own.most_common()] + others


def _rank(listed: Iterable[str], venue: str, here: str) -> float:
    shown = [other for other in listed if other != here][:_LISTED]
    return shown.index(venue) + 1 if venue in shown else math.inf


def evaluate(make_model: Callable[[], Model], batch: Checkins) -> list[Measure]:
    """Just before each move, its user asks from where it began."""
    batch = with_user_and_venue(batch)
    tested = moves(batch)
    if len(tested) < _LEAST_MOVES:
        raise ValueError(
            f"The last fifth of the check-ins has {len(tested)} moves, and judging takes {_LEAST_MOVES}. "
            "A move is a user's next check-in within a day, at another venue that was seen before."
        )
    model, baseline, done = make_model(), Counting(), 0
    ranks: dict[bool, list[tuple[float, float]]] = {False: [], True: []}
    for before, row in tested:
        model.learn(batch[done:row])
        baseline.learn(batch[done:row])
        done, user, venue, here = row, batch.user[row], batch.venue[row], batch.venue[before]
        for new_only in (False,) if venue in baseline.visited[user] else (False, True):
            lat, lon, time = float(batch.lat[before]), float(batch.lon[before]), float(batch.time[row])
            query = PlacesQuery(user=user, lat=lat, lon=lon, time=time, count=_LISTED, new_only=new_only)
            answer = model.answer(query)
            assert isinstance(answer, PlacesAnswer)
            listed = (place.venue for place in answer.places)
            ranks[new_only].append((_rank(listed, venue, here), _rank(baseline.venues(query), venue, here)))
    every, new = np.array(ranks[False]), np.array(ranks[True])
    lines = [
        ("acc@1", "share of next places that were listed first", every <= 1, "most visited"),
        ("acc@5", "share of next places among the first five", every <= 5, "most visited"),
        ("mrr", f"mean reciprocal rank within the first {_LISTED}", 1 / every, "most visited"),
        ("new@10", "share of first visits among ten new places", new <= 10, "popular nearby"),
    ]
    return [
        Measure(name, meaning, float(values[:, 0].mean()), float(values[:, 1].mean()), baseline_name)
        for name, meaning, values, baseline_name in lines
        if len(values)
    ]
