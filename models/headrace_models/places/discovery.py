"""Candidates among the places that are new to a user, with category, geographic and social influence."""

import math

import numpy as np

from headrace_models.jit import inline, kernel, reduction
from headrace_models.places.features import DISCOVERY_ROW, describe_places, log
from headrace_models.places.nearby import famous_near
from headrace_models.places.tables import (
    GUESTS,
    LINKS,
    NONE,
    TIE,
    City,
    Records,
    Scratch,
    Situation,
    Slots,
    squared_metres,
)
from headrace_models.ranking import Singles

_NEARBY, _AROUND_HAUNT = 600, 150
_PROFILE = 64  # The latest places of a user, which stand for their taste.
_LINKED_PLACES, _KIN_PLACES = 16, 24
_MOST_LEADS, _MOST_CANDIDATES = 768, 1400
_CLOSE_KIN = 0.5


@kernel
def _profile(city: City, user: int) -> Records:
    """The user's latest ties."""
    ties, count = city.ties, 0 if user == NONE else min(city.users[user].ties, _PROFILE)
    latest, at = np.empty(count, TIE), city.users[user].first_tie
    for i in range(count):
        latest[i], at = ties[at], ties[at].next
    return latest


@kernel
def _mark_kin(venues: Records, profile: Records, kinship: Singles, user: int) -> Slots:
    """kinship(other) = sum over shared venues of 1 / sqrt(visitors). Returns those who have some."""
    kin, size = np.empty(len(profile) * GUESTS, np.int32), 0
    for tie in profile:
        venue = venues[tie.venue]
        weight = 1 / math.sqrt(venue.visitors)
        for seat in range(GUESTS):
            guest = venue.guests[seat]
            if guest != NONE and guest != user:
                kin[size] = guest
                size += kinship[guest] == 0
                kinship[guest] += weight
    return kin[:size]


@kernel
def _leads(city: City, kinship: Singles, situation: Situation, profile: Records, reach: int) -> Slots:
    """Venues worth a look, with repeats: linked to the user's, known to kin, and famous nearby."""
    venues, ties = city.venues, city.ties
    leads, size = np.empty(_MOST_LEADS, np.int32), 0
    for i in range(-1, min(len(profile), _LINKED_PLACES)):
        source = situation.here if i < 0 else profile[i].venue
        if source != NONE:
            for link in range(LINKS):
                leads[size] = venues[source].links[link]
                size += leads[size] != NONE
    for other in _mark_kin(venues, profile, kinship, situation.user):
        at = city.users[other].first_tie if kinship[other] >= _CLOSE_KIN + len(profile) / 200 else NONE
        for _ in range(min(_KIN_PLACES, _MOST_LEADS - size)):
            if at != NONE:
                leads[size], at = ties[at].venue, ties[at].next
                size += 1
        kinship[other] = 0
    near = famous_near(city.nodes, situation.x, situation.y, situation.z, situation.radius, reach)
    haunted = leads[:0]
    if len(profile):
        haunt = profile[0]
        for tie in profile:
            haunt = tie if tie.visits > haunt.visits else haunt
        venue = venues[haunt.venue]
        x, y, z = np.float64(venue.x), np.float64(venue.y), np.float64(venue.z)
        haunted = famous_near(city.nodes, x, y, z, situation.radius, int(_AROUND_HAUNT))
    return np.concatenate((leads[:size], haunted, near))


@inline
def _mark_visited(ties: Records, first: int, marks: Slots, mark: int) -> None:
    while first != NONE:
        marks[ties[first].venue], first = mark, ties[first].next


@kernel
def discovery_candidates(city: City, scratch: Scratch, situation: Situation) -> Slots:
    """Venues within the radius that the user has not visited, and that enough others have."""
    venues, marks, user = city.venues, scratch.venues, city.users[situation.user]
    first, known = (NONE, 0) if situation.user == NONE else (user.first_tie, user.ties)
    leads = _leads(city, scratch.users, situation, _profile(city, situation.user), _NEARBY + known)
    _mark_visited(city.ties, first, marks, 1)
    size, min_visitors = 0, city.totals[0].min_visitors
    for slot in leads:
        if marks[slot] or slot == situation.here or venues[slot].visitors < min_visitors:
            continue
        if size < _MOST_CANDIDATES and squared_metres(venues[slot], situation) <= situation.radius**2:
            leads[size], marks[slot] = slot, 1
            size += 1
    _mark_visited(city.ties, first, marks, 0)
    for slot in leads[:size]:
        marks[slot] = 0
    return leads[:size]


@reduction
def _add_geography(rows: Records, slots: Slots, venues: Records, profile: Records, minute: int) -> None:
    """Densities of the user's places at the candidate, by the kernel 1 / (1 + (distance / width)^2)."""
    count, one = len(profile), np.float32(1)
    xs, ys, zs = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.float32)
    usual, recent = np.empty(count, np.float32), np.empty(count, np.float32)
    for j, tie in enumerate(profile):
        xs[j], ys[j], zs[j] = venues[tie.venue].x, venues[tie.venue].y, venues[tie.venue].z
        usual[j], recent[j] = math.sqrt(tie.visits), 1 / (1 + max(minute - tie.minute, 0) / 4320)
    for i, slot in enumerate(slots):
        x, y, z = venues[slot].x, venues[slot].y, venues[slot].z
        area = block = recent_area = total = np.float32(0)
        for j in range(count):
            squared = (xs[j] - x) ** 2 + (ys[j] - y) ** 2 + (zs[j] - z) ** 2
            wide = one / (one + squared * np.float32(1 / 800**2))
            area += usual[j] * wide
            recent_area += recent[j] * wide
            block += usual[j] / (one + squared * np.float32(1 / 120**2))
            total += usual[j]
        rows[i].area = log(20 * (area + 0.01) / (total + 0.2))
        rows[i].block, rows[i].recent_area = log(1 + 4 * block), log(1 + 4 * recent_area)


@kernel
def _add_categories(rows: Records, slots: Slots, city: City, counts: Singles, profile: Records) -> None:
    """How much more of the user's visits and places a category has than of everybody's."""
    venues, categories, everybody = city.venues, city.categories, city.totals[0].first_visits
    for tie in profile:
        counts[venues[tie.venue].category] += 1
    for i, slot in enumerate(slots):
        category = venues[slot].category
        by_chance = len(profile) * categories[category].first_visits / everybody
        rows[i].category_places = log((counts[category] + 0.7) / (by_chance + 0.7))
    for tie in profile:
        counts[venues[tie.venue].category] = 0
    for tie in profile:
        counts[venues[tie.venue].category] += tie.visits
    for i, slot in enumerate(slots):
        rows[i].category_visits = log(1 + counts[venues[slot].category]) / 2
    for tie in profile:
        counts[venues[tie.venue].category] = 0


@kernel
def _add_society(
    rows: Records, slots: Slots, city: City, scratch: Scratch, situation: Situation, profile: Records
) -> None:
    """The kinship of each candidate's latest visitors, and its links with the user's places."""
    venues, kinship, row_of = city.venues, scratch.users, scratch.venues
    kin = _mark_kin(venues, profile, kinship, situation.user)
    for i, slot in enumerate(slots):
        row, venue, total, squares, guests = rows[i], venues[slot], 0.0, 0.0, 1
        for seat in range(GUESTS):
            guest = venue.guests[seat]
            if guest != NONE:
                total, squares, guests = total + kinship[guest], squares + kinship[guest] ** 2, guests + 1
        row.kin, row.kin_share = log(1 + 2 * squares), log(1 + 200 * total / guests / (len(profile) + 5))
        if venue.guests[0] != NONE:
            row.companion = kinship[venue.guests[0]] * row.buzz
        row.visitors = log(venue.visitors) / 2
        row_of[slot] = i + 1
    for tie in profile:
        venue = venues[tie.venue]
        for link in range(LINKS):
            if venue.links[link] != NONE and row_of[venue.links[link]]:
                rows[row_of[venue.links[link]] - 1].linked += 1
    for i, slot in enumerate(slots):
        rows[i].linked, row_of[slot] = log(1 + rows[i].linked), 0
    for other in kin:
        kinship[other] = 0


@kernel
def discovery_features(city: City, scratch: Scratch, situation: Situation, slots: Slots) -> Records:
    rows, profile = np.zeros(len(slots), DISCOVERY_ROW), _profile(city, situation.user)
    describe_places(rows, slots, city, situation)
    _add_geography(rows, slots, city.venues, profile, situation.minute)
    _add_categories(rows, slots, city, scratch.categories, profile)
    _add_society(rows, slots, city, scratch, situation, profile)
    return rows
