"""The loop over check-ins. It stops for whatever needs names or memory, and is run again from that row."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Floats, Ints
from headrace_models.colocation.cliques import ADD, REMOVE, Mine, change_instance
from headrace_models.colocation.expiry import NEVER, Ledger, enqueue, forget_suspended, suspend_until
from headrace_models.colocation.grid import NO_SITE, crowding, find_site
from headrace_models.jit import borrowing_inline, kernel

UNKNOWN = -1
"""A category that has no slot."""


class Stop(IntEnum):
    NONE = 0
    STEP_ENDED = 1
    NEW_CATEGORY = 2
    TABLE_FULL = 3
    LATE = 4
    INSTANCES = 5
    CATEGORIES = 6
    PATTERNS = 7
    NEIGHBOURS = 8
    COMBINATIONS = 9


class Arrivals(NamedTuple):
    instances: NDArray[Any]
    slots: Ints
    clocks: Floats


class Rules(NamedTuple):
    window: float
    step: float
    instances: int
    categories: int
    patterns: int
    neighbours: int
    close_categories: int


@kernel
def absorb(ledger: Ledger, mine: Mine, rules: Rules, arrivals: Arrivals, start: int) -> tuple[int, int, int]:
    """Gives the row at which it stopped, why, and the rows that the table lacks."""
    status = ledger.status[0]
    for row in range(start, len(arrivals.slots)):
        new, slot = arrivals.instances[row], arrivals.slots[row]
        if arrivals.clocks[row] >= status.due:
            return row, Stop.STEP_ENDED.value, 0
        if new.time <= status.newest - rules.window:
            return row, Stop.LATE.value, 0
        horizon = max(new.time, status.newest) - rules.window
        if status.suspended or (status.queued and ledger.queue[0].time <= horizon):
            lacking = suspend_until(ledger, mine, horizon)
            if lacking:
                return row, Stop.TABLE_FULL.value, lacking

        old = ledger.instances[slot]
        is_same = (old.category, old.lat, old.lon) == (new.category, new.lat, new.lon)
        is_placed = old.time <= horizon or (new.time >= old.time and not is_same)
        is_moved = is_placed and old.time > horizon
        if is_moved:  # The venue's old place must not count against its new one.
            change_instance(mine, old, REMOVE)
        stop = _limit(mine, rules, new) if is_placed else Stop.NONE.value
        if not stop and new.time >= status.step_end and status.due < math.inf:
            stop = Stop.STEP_ENDED.value
        if stop:
            if is_moved:
                change_instance(mine, old, ADD)
            return row, stop, 0

        # The record is admitted. From here on, a stop finds the venue gone and the record still admissible.
        _pass_time(ledger, rules, new.time)
        if is_placed:
            old.time = NEVER
            if new.category == UNKNOWN:
                return row, Stop.NEW_CATEGORY.value, 0
            lacking = change_instance(mine, new, ADD)
            if lacking:
                return row, Stop.TABLE_FULL.value, lacking
        if new.time >= old.time:
            ledger.instances[slot] = new
        if not ledger.is_queued[slot]:
            enqueue(ledger, slot)
        status.due = arrivals.clocks[row] - status.newest + status.step_end
    return len(arrivals.slots), Stop.NONE.value, 0


@borrowing_inline
def _pass_time(ledger: Ledger, rules: Rules, time: float) -> None:
    status = ledger.status[0]
    status.newest = max(status.newest, time)
    status.step_end = max(status.step_end, (np.floor(time / rules.step) + 1) * rules.step)
    forget_suspended(ledger)


@borrowing_inline
def _limit(mine: Mine, rules: Rules, new: Any) -> int:
    census = mine.census[0]
    if census.instances >= rules.instances:
        return Stop.INSTANCES.value
    if find_site(mine.grid, new) != NO_SITE:
        return Stop.NONE.value
    if census.categories >= rules.categories and (
        new.category == UNKNOWN or not mine.population[new.category]
    ):
        return Stop.CATEGORIES.value
    if mine.table.usage[0].patterns >= rules.patterns:
        return Stop.PATTERNS.value
    neighbours, close_categories = crowding(mine.grid, mine.marks, new)
    if neighbours >= rules.neighbours:
        return Stop.NEIGHBOURS.value
    return Stop.COMBINATIONS.value if close_categories >= rules.close_categories else Stop.NONE.value
