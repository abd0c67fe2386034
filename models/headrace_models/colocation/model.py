"""Exact co-location patterns over a sliding window of check-ins."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from headrace_models.batches import Checkins
from headrace_models.colocation.examples import Examples
from headrace_models.colocation.messages import (
    DEFAULT_THRESHOLDS,
    ColocationAnswer,
    ColocationQuery,
    ColocationSettings,
    Pattern,
    rounded,
)
from headrace_models.colocation.miner import Listing
from headrace_models.colocation.reports import Reporter
from headrace_models.colocation.window import Window
from headrace_models.messages import Outcome, utc
from headrace_models.model import RegionModel, Rows
from headrace_models.state import Pages

_ILLUSTRATED = 20
_CURRENT = ColocationQuery(count=200, examples=0)


class Colocation(RegionModel):
    """Which categories occur near each other now.

    >>> model = Colocation(ColocationSettings(distance=50))
    >>> places = Checkins.of(time=[0, 1, 2], category=["Bar", "Taxi", "Park"], lat=[0, 0.0003, 1], lon=0)
    >>> model.learn(places).results
    []
    >>> [(pattern.categories, pattern.score) for pattern in model.answer(ColocationQuery()).patterns]
    [(('Bar', 'Taxi'), 0.666666667)]
    >>> [(change.status, change.categories) for change in model.advance(3600)]
    [('entered', ('Bar', 'Taxi'))]
    """

    # A restore counts the stored instances again, and only these two decide whether they fit the limits.
    fixed_settings = ("distance", "max_size")

    def __init__(self, settings: ColocationSettings) -> None:
        self._settings = settings
        self._window = Window(settings)
        self._reporter = Reporter(self._window, settings.max_listed)
        self._pages = Pages()

    def learn(self, batch: Checkins) -> Outcome:
        outcome = Outcome()
        outcome.rejected = self._window.learn(batch, lambda: self._end_step(outcome))
        return outcome

    def advance(self, clock: float) -> Outcome:
        outcome = Outcome()
        if clock >= self._window.status["due"]:
            self._end_step(outcome)
        return outcome

    def _end_step(self, outcome: Outcome) -> None:
        status = self._window.status
        self._window.settle()
        outcome.results += self._reporter.judge(float(status["step_end"]))
        status["step_end"] += self._settings.step
        status["due"] = math.inf

    def answer(self, query: ColocationQuery) -> ColocationAnswer:
        window, miner, settings = self._window, self._window.miner, self._settings
        measure = query.measure or settings.measure
        threshold = settings.least_score if measure == settings.measure else DEFAULT_THRESHOLDS[measure]
        threshold = float(threshold if query.threshold is None else query.threshold)
        window.settle()
        keys, scores = miner.listing(
            miner.scale()._replace(by_utility=measure == "utility", threshold=threshold)
        )
        if query.category is not None:
            slot = window.categories.slots.get(query.category, len(window.categories.names))
            matching = (miner.categories_of(keys) == slot).any(axis=1)
            keys, scores = keys[matching], scores[matching]
        best = Listing(keys, scores).best(min(query.count or settings.max_listed, settings.max_listed))
        return ColocationAnswer(
            as_of=utc(float(window.status["newest"])) if miner.instances else None,
            instances=miner.instances,
            measure=measure,
            threshold=threshold,
            total=len(keys),
            patterns=self._illustrated(self._patterns(best), query.examples),
        )

    def _patterns(self, listing: Listing) -> list[Pattern]:
        miner, names = self._window.miner, self._window.categories
        slots, counts = miner.categories_of(listing.keys), miner.participants(listing.keys)
        shares = np.round(counts / np.maximum(miner.mine.population[slots], 1), 6)
        patterns = []
        for score, *columns in zip(
            *(each.tolist() for each in (listing.scores, slots, counts, shares)), strict=True
        ):
            members = sorted((names[slot], *rest) for slot, *rest in zip(*columns, strict=True) if slot >= 0)
            categories, participants, participation = zip(*members, strict=True)
            patterns.append(Pattern(categories, rounded(score), participants, participation))
        return sorted(patterns, key=lambda pattern: (-pattern.score, pattern.categories))

    def _illustrated(self, patterns: list[Pattern], count: int) -> list[Pattern]:
        examples = Examples(self._window)
        for index, pattern in enumerate(patterns[: _ILLUSTRATED if count else 0]):
            slots = [self._window.categories.slots[name] for name in pattern.categories]
            likeliest = slots[pattern.participation.index(max(pattern.participation))]
            patterns[index] = replace(pattern, examples=examples.of(slots, likeliest, count))
        return patterns

    def current(self) -> Mapping[str, Pattern]:
        """The best patterns, under their categories joined by " + ". A plus in a name is doubled."""
        return {
            " + ".join(name.replace("+", "++") for name in pattern.categories): pattern
            for pattern in self.answer(_CURRENT).patterns
        }

    def rows(self, everything: bool = False) -> Rows:
        return self._pages.rows(self._window.parts() | {"entered": self._reporter.stored()}, everything)

    def restore(self, rows: Mapping[str, bytes]) -> None:
        parts = self._pages.restore(rows)
        self._window.restore(parts)
        self._reporter = Reporter(self._window, self._settings.max_listed, parts["entered"])
