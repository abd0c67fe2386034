"""What one check-in changes in the records of its venue, user and category."""

import math

import numpy as np

from headrace_models.geography import point
from headrace_models.jit import inline, kernel
from headrace_models.places.nearby import enter
from headrace_models.places.tables import (
    BUZZ_SPAN,
    COLD,
    FAME_SPAN,
    GUESTS,
    LATEST,
    LINKS,
    NONE,
    TIES_PER_USER,
    TRAIL,
    TREND_SPAN,
    WORDS,
    City,
    Record,
    Records,
    category_pair,
    hour_bin,
)

CHECKIN = np.dtype(
    [
        *((name, "f8") for name in ("time", "lat", "lon", "rating")),
        *((name, "i8") for name in ("minute", "user", "venue", "category")),
        ("words", "u2", WORDS),  # All zero unless the venue's texts have changed.
    ]
)
_OUTING = 12 * 3600.0
_FULL = 255


@inline
def _warmed(heat: float, moment: float) -> float:
    """log(exp(heat) + exp(moment))"""
    return max(heat, moment) + math.log1p(math.exp(-abs(heat - moment)))


@inline
def _link(venue: Record, other: int, onward: int, inward: int) -> None:
    """Count a move. A venue that is not among the links takes the place of the weakest, oldest one."""
    found = LINKS - 1
    for link in range(LINKS - 1, -1, -1):
        if venue.links[link] == other:
            found = link
            break
        if venue.onward[link] + venue.inward[link] < venue.onward[found] + venue.inward[found]:
            found = link
    known = venue.links[found] == other
    out, into = onward + known * venue.onward[found], inward + known * venue.inward[found]
    for link in range(found, 0, -1):
        venue.links[link] = venue.links[link - 1]
        venue.onward[link], venue.inward[link] = venue.onward[link - 1], venue.inward[link - 1]
    venue.links[0], venue.onward[0], venue.inward[0] = other, out, into
    if max(out, into) == _FULL:
        for link in range(LINKS):
            venue.onward[link] //= 2
            venue.inward[link] //= 2


@kernel
def _tie_to_front(venues: Records, ties: Records, totals: Record, user: Record, slot: int) -> Record:
    """The user's tie with the venue, moved to the head of the chain. A full chain gives up its last."""
    before, at = NONE, user.first_tie
    while at != NONE and ties[at].venue != slot and (ties[at].next != NONE or user.ties < TIES_PER_USER):
        before, at = at, ties[at].next
    if at == NONE:
        at, totals.ties, user.ties = totals.ties, totals.ties + 1, user.ties + 1
        ties[at].venue, ties[at].next, user.first_tie = NONE, user.first_tie, at
    elif before != NONE:
        ties[before].next, ties[at].next, user.first_tie = ties[at].next, user.first_tie, at
    tie = ties[at]
    if tie.venue != slot:
        if tie.venue != NONE:
            untie(venues[tie.venue], tie)
        tie.venue, tie.visits, tie.verdict = slot, 0, np.nan
        venues[slot].visitors += 1
    return tie


@inline
def untie(venue: Record, tie: Record) -> None:
    venue.visitors -= 1
    if not np.isnan(tie.verdict):
        venue.raters -= 1
        venue.verdicts -= tie.verdict


@kernel
def _count_at_venue(venue: Record, checkin: Record, first: bool) -> None:
    if not venue.visits:
        venue.fame = venue.trade = venue.trend = venue.buzz = COLD
        venue.node = NONE
        venue.guests.fill(NONE)
        venue.links.fill(NONE)
    venue.visits += 1
    venue.category = checkin.category
    if first:
        venue.fame = _warmed(venue.fame, checkin.time / FAME_SPAN)
        venue.trend = _warmed(venue.trend, checkin.time / TREND_SPAN)
    venue.trade = _warmed(venue.trade, checkin.time / FAME_SPAN)
    venue.buzz = _warmed(venue.buzz, checkin.time / BUZZ_SPAN)
    hour = hour_bin(checkin.minute)
    venue.hours[hour] += 1
    if venue.hours[hour] == _FULL:
        for other in range(len(venue.hours)):
            venue.hours[other] //= 2
    guest = checkin.user
    for seat in range(GUESTS):
        guest, venue.guests[seat] = venue.guests[seat], guest
        if guest == checkin.user:
            break
    if checkin.words[0]:
        for word in range(WORDS):
            venue.words[word] = checkin.words[word]


@kernel
def record_visit(city: City, checkin: Record) -> Record:
    """Returns the tie. A check-in older than its user's newest counts, but stays out of their trail."""
    venues, totals, slot = city.venues, city.totals[0], checkin.venue
    user, venue, category = city.users[checkin.user], venues[slot], city.categories[checkin.category]
    if not user.visits:
        user.first_tie, user.time, user.novelty = NONE, checkin.time, 0.5
    tie = _tie_to_front(venues, city.ties, totals, user, slot)
    first, (x, y, z) = tie.visits == 0, point(checkin.lat, checkin.lon)
    tie.visits, tie.minute = tie.visits + 1, checkin.minute if first else max(tie.minute, checkin.minute)
    _count_at_venue(venue, checkin, first)
    moved = venue.lat != checkin.lat or venue.lon != checkin.lon
    venue.lat, venue.lon, venue.x, venue.y, venue.z = checkin.lat, checkin.lon, x, y, z
    if (first or moved) and venue.visitors >= totals.min_visitors:
        enter(venues, city.nodes, city.totals, slot)
    category.visits, totals.visits = category.visits + 1, totals.visits + 1
    category.first_visits, totals.first_visits = category.first_visits + first, totals.first_visits + first
    category.hours[hour_bin(checkin.minute)] += 1
    user.visits += 1
    user.novelty += (first - user.novelty) / min(user.visits + 2, 20)
    if checkin.time >= user.time:
        last = user.trail[(user.steps - 1) % TRAIL] if user.steps else NONE
        if last != NONE and last != slot and checkin.time - user.time <= _OUTING:
            _link(venues[last], slot, 1, 0)
            _link(venue, last, 0, 1)
            city.category_moves[category_pair(venues[last].category, venue.category)] += 1
        user.trail[user.steps % TRAIL], user.minutes[user.steps % TRAIL] = slot, checkin.minute
        user.steps, user.time, user.x, user.y, user.z = user.steps + 1, checkin.time, x, y, z
    city.latest[totals.checkins % LATEST] = slot
    totals.checkins, totals.newest = totals.checkins + 1, max(totals.newest, checkin.time)
    return tie
