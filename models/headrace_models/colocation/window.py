"""The instances that are alive, under their names."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from headrace_models.batches import Checkins, Ints
from headrace_models.colocation.arrivals import UNKNOWN, Arrivals, Stop, absorb
from headrace_models.colocation.expiry import ENTRY, INSTANCE, NEVER, STATUS, Ledger, suspend_until
from headrace_models.colocation.limits import reasons_of, rules_of
from headrace_models.colocation.messages import ColocationSettings
from headrace_models.colocation.miner import Miner
from headrace_models.state import Names, grown

_VENUE, _RECORD = "v", "r"
_PIECE = 1024
"""Records that are given slots at once. Which slot an instance gets has no effect on any result."""


class Window:
    """Keeps a miner in step with the check-ins."""

    def __init__(self, settings: ColocationSettings) -> None:
        self.miner = Miner(settings)
        self.categories = Names()
        self.released_categories: set[int] = set()
        """Slots that have lost their names, and so make keys stale, since the reporter last emptied this."""
        self._utilities = settings.utilities
        self._rules = rules_of(settings)
        self._reasons = reasons_of(settings, self._rules)
        self._ids = Names()
        self._unnamed = 0
        status = np.array([(NEVER, NEVER, math.inf, 0, 0, 0)], STATUS)
        slots = np.zeros(0, np.int64)
        self.ledger = Ledger(
            np.zeros(0, INSTANCE), np.zeros(0, ENTRY), np.zeros(0, bool), slots, slots, status
        )
        self.status = status[0]

    @property
    def horizon(self) -> float:
        """Instances are alive after this time."""
        return float(self.status["newest"]) - self._rules.window

    def venue(self, slot: int) -> str | None:
        name = self._ids[slot]
        return name[1:] if name[0] == _VENUE else None

    def names(self, categories: list[int]) -> tuple[str, ...]:
        return tuple(sorted(self.categories[slot] for slot in categories if slot >= 0))

    def keys(self, patterns: list[tuple[str, ...]]) -> Ints:
        """0, the key of nothing, for a pattern with a category that is gone."""
        slots = [[self.categories.slots.get(name, UNKNOWN) for name in names] for names in patterns]
        return np.array([0 if UNKNOWN in each else self.miner.key_of(each) for each in slots], np.int64)

    def settle(self) -> None:
        """Bring back the instances that a refused record would have outlived."""
        while self.status["suspended"] and (
            lacking := suspend_until(self.ledger, self.miner.mine, self.horizon)
        ):
            self.miner.rebuild(lacking)

    def learn(self, batch: Checkins, end_step: Callable[[], None]) -> list[tuple[int, str]]:
        """Gives the refused rows. `end_step` must judge the list and move the status to the next step."""
        rejected = []
        for start in range(0, len(batch), _PIECE):
            piece = batch if len(batch) <= _PIECE else batch[start : start + _PIECE]
            rejected += [(start + row, reason) for row, reason in self._learn_piece(piece, end_step)]
        return rejected

    def _learn_piece(self, piece: Checkins, end_step: Callable[[], None]) -> list[tuple[int, str]]:
        arrivals, rejected, row = self._arrivals(piece), [], 0
        while row < len(piece):
            row, stop, lacking = absorb(self.ledger, self.miner.mine, self._rules, arrivals, row)
            if stop == Stop.STEP_ENDED:
                end_step()
            elif stop == Stop.NEW_CATEGORY:
                self._add_category(piece.category[row])
                arrivals.instances["category"][row:] = self._category_slots(piece.category[row:].tolist())
            elif stop == Stop.TABLE_FULL:
                self.miner.rebuild(lacking)
            elif stop:
                rejected.append((row, self._reasons[stop]))
                row += 1
        vacated = self.ledger.forgotten[: self.status["forgotten"]].tolist()
        self.status["forgotten"] = 0
        self._release_vacant(vacated + [int(arrivals.slots[row]) for row, _ in rejected])
        return rejected

    def _arrivals(self, piece: Checkins) -> Arrivals:
        names = [
            f"{_RECORD}{serial}" if venue is None else _VENUE + venue
            for serial, venue in enumerate(piece.venue.tolist(), self._unnamed)
        ]
        self._unnamed += len(piece)
        slots = np.array(list(map(self._ids.slot, names)), np.int64)
        if len(self._ids.names) > len(self.ledger.instances):
            self._make_room(len(self._ids.names))
        instances = np.empty(len(piece), INSTANCE)
        instances["time"], instances["lat"], instances["lon"] = piece.time, piece.lat, piece.lon
        instances["category"] = self._category_slots(piece.category.tolist())
        return Arrivals(instances, slots, np.array(piece.clock))

    def _category_slots(self, names: list[str]) -> list[int]:
        slot = self.categories.slots.get
        return [slot(name, UNKNOWN) for name in names]

    def _make_room(self, slots: int) -> None:
        instances, queue, is_queued, suspended, _, status = self.ledger
        instances = grown(instances, slots, (NEVER, UNKNOWN, 0.0, 0.0))
        queue, is_queued, suspended = (grown(each, len(instances)) for each in (queue, is_queued, suspended))
        forgotten = np.empty(len(instances) + _PIECE, np.int64)
        self.ledger = Ledger(instances, queue, is_queued, suspended, forgotten, status)
        self.miner.make_room(len(instances))

    def _release_vacant(self, slots: list[int]) -> None:
        times, names = self.ledger.instances["time"], self._ids.names
        for slot in slots:
            if times.item(slot) == NEVER and names[slot] is not None:
                self._ids.release(slot)

    def _add_category(self, name: str) -> None:
        """Only now do categories without an instance give up their slots."""
        names = self.categories.names
        for slot in np.flatnonzero(self.miner.mine.population[: len(names)] == 0).tolist():
            if names[slot] is not None:
                self.categories.release(slot)
                self.released_categories.add(slot)
        self.miner.define(self.categories.slot(name), self._utilities.get(name, 1.0))

    def parts(self) -> dict[str, Any]:
        return {
            "instances": self.ledger.instances,
            "ids": self._ids,
            "categories": self.categories,
            "times": [float(self.status[name]) for name in ("newest", "step_end", "due")],
            "unnamed": self._unnamed,
        }

    def restore(self, parts: dict[str, Any]) -> None:
        """Every instance starts as suspended, and is counted by being brought back."""
        self._ids, self.categories, self._unnamed = parts["ids"], parts["categories"], parts["unnamed"]
        self.status["newest"], self.status["step_end"], self.status["due"] = parts["times"]
        for name, slot in self.categories.slots.items():
            self.miner.define(slot, self._utilities.get(name, 1.0))
        self._make_room(len(parts["instances"]))
        self.ledger.instances[:] = parts["instances"]
        by_time = np.argsort(self.ledger.instances["time"])[len(self.ledger.instances) - len(self._ids) :]
        self.ledger.suspended[: len(by_time)], self.status["suspended"] = by_time, len(by_time)
        self.settle()
