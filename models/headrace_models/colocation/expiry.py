"""Instances in order of their latest check-in.

A record is held against the limits as things would stand at its own time, yet must change nothing if it
is refused. So instances expire in two stages. They are suspended, which takes them out of the counts and
can be undone, and they are forgotten once a record is admitted.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Flags, Ints
from headrace_models.colocation.cliques import ADD, REMOVE, Mine, change_instance
from headrace_models.jit import borrowing_inline, kernel

INSTANCE = np.dtype([("time", np.float64), ("category", np.int64), ("lat", np.float64), ("lon", np.float64)])
NEVER = -math.inf
"""The time of a slot without an instance."""
ENTRY = np.dtype([("time", np.float64), ("slot", np.int64)])
STATUS = np.dtype(
    [(name, np.float64) for name in ("newest", "step_end", "due")]
    + [(name, np.int64) for name in ("queued", "suspended", "forgotten")]
)


class Ledger(NamedTuple):
    instances: NDArray[Any]
    queue: NDArray[Any]
    """A heap of slots, each under a time no later than that of its instance."""
    is_queued: Flags
    suspended: Ints
    """A stack of slots, the oldest instance first."""
    forgotten: Ints
    """Slots that have lost their instance since this was last emptied."""
    status: NDArray[Any]
    """One record: the newest time; the end of its step; the clock at which that step ends if no record
    comes, infinite while there is nothing to judge; and the lengths of the three lists above."""


@borrowing_inline
def enqueue(ledger: Ledger, slot: int) -> None:
    queue, index, time = ledger.queue, ledger.status[0].queued, ledger.instances[slot].time
    while index and queue[(index - 1) >> 1].time > time:
        queue[index] = queue[(index - 1) >> 1]
        index = (index - 1) >> 1
    queue[index].time, queue[index].slot = time, slot
    ledger.status[0].queued += 1
    ledger.is_queued[slot] = True


@borrowing_inline
def _dequeue(ledger: Ledger) -> int:
    ledger.status[0].queued -= 1
    queue, last, index = ledger.queue, ledger.status[0].queued, 0
    slot: int = queue[0].slot
    while 2 * index + 1 < last:
        child = 2 * index + 1
        child += queue[child + 1].time < queue[child].time
        if queue[child].time >= queue[last].time:
            break
        queue[index] = queue[child]
        index = child
    queue[index] = queue[last]
    ledger.is_queued[slot] = False
    return slot


@kernel
def suspend_until(ledger: Ledger, mine: Mine, horizon: float) -> int:
    """Leave in the counts just the instances after `horizon`. Gives 0, or the rows that the table lacks."""
    status = ledger.status[0]
    while status.suspended and ledger.instances[ledger.suspended[status.suspended - 1]].time > horizon:
        slot = ledger.suspended[status.suspended - 1]
        lacking = change_instance(mine, ledger.instances[slot], ADD)
        if lacking:
            return lacking
        status.suspended -= 1
        enqueue(ledger, slot)
    while status.queued and ledger.queue[0].time <= horizon:
        listed = ledger.queue[0].time
        slot = _dequeue(ledger)
        if ledger.instances[slot].time > listed:
            enqueue(ledger, slot)
        else:
            change_instance(mine, ledger.instances[slot], REMOVE)
            ledger.suspended[status.suspended] = slot
            status.suspended += 1
    return 0


@borrowing_inline
def forget_suspended(ledger: Ledger) -> None:
    status = ledger.status[0]
    for index in range(status.suspended):
        gone = ledger.instances[ledger.suspended[index]]
        gone.time, gone.category, gone.lat, gone.lon = NEVER, -1, 0.0, 0.0
        ledger.forgotten[status.forgotten + index] = ledger.suspended[index]
    status.forgotten += status.suspended
    status.suspended = 0
