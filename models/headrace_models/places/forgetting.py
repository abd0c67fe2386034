"""Keeping within the caps. An eighth goes at a time, so that the sweeps cost little per check-in."""

import numpy as np

from headrace_models.batches import Flags, Floats, Ints
from headrace_models.jit import kernel
from headrace_models.places.tables import NONE, City, Records, Slots
from headrace_models.places.visits import untie

_NOBODY = np.empty(0, np.int64)


def _excess(count: int, cap: int, room: int) -> int:
    return count + room - cap + cap // 8 if count + room > cap else 0


def _least_first(worth: Floats, records: Records) -> Ints:
    slots = np.flatnonzero(records["visits"])
    return slots[np.argsort(worth[slots], kind="stable")]


def surplus_venues(city: City, count: int, cap: int, room: int) -> Ints:
    """The venues with the fewest recent visits, if `room` more would not fit."""
    excess = _excess(count, cap, room)
    return _least_first(city.venues["trade"], city.venues)[:excess] if excess else _NOBODY


def surplus_users(city: City, count: int, cap: int, max_ties: int, room: int) -> Ints:
    """The longest absent users, if `room` more users or ties would not fit."""
    users, ties = _excess(count, cap, room), _excess(city.totals["ties"][0], max_ties, room)
    if not users and not ties:
        return _NOBODY
    absent = _least_first(city.users["time"], city.users)
    holders = int(np.searchsorted(np.cumsum(city.users["ties"][absent]), ties)) + 1
    return absent[: max(users, holders)]


@kernel
def _pack_ties(city: City, old: Records, gone_venues: Flags, gone_users: Flags) -> None:
    """Copy the ties that stay from `old` to the start of the table."""
    ties, size = city.ties, 0
    for slot, user in enumerate(city.users):
        at, start = user.first_tie if user.visits else NONE, size
        while at != NONE:
            if gone_users[slot] or gone_venues[old[at].venue]:
                untie(city.venues[old[at].venue], old[at])
            else:
                ties[size] = old[at]
                ties[size].next = size + 1
                size += 1
            at = old[at].next
        if user.visits:
            user.first_tie, user.ties = start if size > start else NONE, size - start
        if size > start:
            ties[size - 1].next = NONE
    city.totals[0].ties = size


def _cleared(references: Slots, gone: Flags) -> Flags:
    stale: Flags = gone[references] & (references != NONE)
    references[stale] = NONE
    return stale


def forget(city: City, venues: Ints, users: Ints) -> None:
    """Free the slots, and clear every reference to them but those of the octree."""
    gone_venues, gone_users = np.zeros(len(city.venues), bool), np.zeros(len(city.users), bool)
    gone_venues[venues] = gone_users[users] = True
    _pack_ties(city, city.ties[: city.totals["ties"][0]].copy(), gone_venues, gone_users)
    if len(venues):
        stale = _cleared(city.venues["links"], gone_venues)
        city.venues["onward"][stale] = city.venues["inward"][stale] = 0
        _cleared(city.users["trail"], gone_venues)
        _cleared(city.latest, gone_venues)
    if len(users):
        _cleared(city.venues["guests"], gone_users)
    city.venues[venues], city.users[users] = 0, 0
