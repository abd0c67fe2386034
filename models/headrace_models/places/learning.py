"""Each check-in first tests and trains the rankers, as if its user had asked at their previous one."""

from typing import NamedTuple

import numpy as np

from headrace_models.jit import inline, kernel
from headrace_models.messages import DAY
from headrace_models.places.discovery import discovery_candidates, discovery_features
from headrace_models.places.features import DISCOVERY_FEATURES, RETURN_FEATURES, matrix
from headrace_models.places.liking import rate
from headrace_models.places.returns import return_candidates
from headrace_models.places.tables import (
    NONE,
    TRAIL,
    City,
    Record,
    Records,
    Scratch,
    Situation,
    Slots,
    squared_metres,
)
from headrace_models.places.visits import record_visit
from headrace_models.ranking import Ranker, new_ranker, train

_RETURN_LIST, _DISCOVERY_LIST = 63, 128
_RETURN_RATE, _DISCOVERY_RATE = 0.006, 0.005
_LONGEST_GAP = 7 * DAY
# Training is most of the cost. A young ranker learns from every move, and a mature one from a share.
_RETURN_SHARE, _RETURN_YOUTH = 0.25, 70_000
_DISCOVERY_SHARE, _DISCOVERY_YOUTH = 0.05, 12_000
_QUALITY_FADING = 1 - 1 / 5000


class Rankers(NamedTuple):
    returns: Ranker
    discovery: Ranker


def new_rankers() -> Rankers:
    return Rankers(
        new_ranker([feature.prior for feature in RETURN_FEATURES], hidden=24),
        new_ranker([feature.prior for feature in DISCOVERY_FEATURES], hidden=16),
    )


@inline
def _position(slots: Slots, slot: int) -> int:
    """The place of a slot in the list, or the list's length."""
    found = 0
    while found < len(slots) and slots[found] != slot:
        found += 1
    return found


@kernel
def _train_returns(city: City, scratch: Scratch, ranker: Ranker, situation: Situation, slot: int) -> bool:
    """Returns whether the venue was among the user's places."""
    slots, rows = return_candidates(city, scratch, situation, int(_RETURN_LIST))
    chosen, right = _position(slots, slot), np.zeros(len(rows), np.bool_)
    right[chosen] = True
    scores, ahead, known = train(ranker, matrix(rows), right, _RETURN_RATE), 0, chosen < len(slots)
    for i in range(len(slots)):
        ahead += scores[i] >= scores[chosen]
    totals = city.totals[0]
    totals.moves = totals.moves * _QUALITY_FADING + 1
    totals.firsts = totals.firsts * _QUALITY_FADING + (known and ahead <= 1)
    totals.top_fives = totals.top_fives * _QUALITY_FADING + (known and ahead <= 5)
    return known


@kernel
def _train_discovery(city: City, scratch: Scratch, ranker: Ranker, situation: Situation, slot: int) -> None:
    """Against an even sample of the other candidates, which leaves the softmax unbiased."""
    slots = discovery_candidates(city, scratch, situation)
    chosen, size = _position(slots, slot), min(len(slots), _DISCOVERY_LIST)
    if chosen < len(slots):
        sample, right = np.empty(size, np.int32), np.zeros(size, np.bool_)
        for i in range(size):
            sample[i] = slots[(chosen + i * len(slots) // size) % len(slots)]
        right[0] = True
        train(ranker, matrix(discovery_features(city, scratch, situation, sample)), right, _DISCOVERY_RATE)


@kernel
def _train(city: City, scratch: Scratch, rankers: Rankers, checkin: Record, radius: float) -> None:
    user, venue, totals = city.users[checkin.user], city.venues[checkin.venue], city.totals[0]
    here: int = user.trail[(user.steps - 1) % TRAIL] + 0  # The sum has 64 bits, as in a query.
    gap = checkin.time - user.time
    totals.return_lessons = max(totals.return_lessons - _RETURN_SHARE, 0.0)
    totals.discovery_lessons = max(totals.discovery_lessons - _DISCOVERY_SHARE, 0.0)
    if not user.visits or here in (NONE, checkin.venue) or not 0 <= gap <= _LONGEST_GAP:
        return
    if totals.return_lessons >= _RETURN_YOUTH:
        return
    x, y, z = np.float64(user.x), np.float64(user.y), np.float64(user.z)
    now = max(totals.newest, checkin.time)
    situation = Situation(checkin.user, here, x, y, z, now, checkin.minute, gap, radius)
    if venue.visits and squared_metres(venue, situation) > radius**2:
        return
    totals.return_lessons += 1
    known = _train_returns(city, scratch, rankers.returns, situation, checkin.venue)
    if not known and venue.visitors >= totals.min_visitors and totals.discovery_lessons < _DISCOVERY_YOUTH:
        totals.discovery_lessons += 1
        _train_discovery(city, scratch, rankers.discovery, situation, checkin.venue)


@kernel
def learn_checkins(city: City, scratch: Scratch, rankers: Rankers, checkins: Records, radius: float) -> None:
    totals = city.totals[0]
    for checkin in checkins:
        _train(city, scratch, rankers, checkin, radius)
        tie = record_visit(city, checkin)
        if not np.isnan(checkin.rating):
            expected = rate(city, checkin.user, tie, checkin.rating)
            if tie.verdict:
                totals.ratings = totals.ratings * _QUALITY_FADING + 1
                foreseen = (expected >= 0) == (tie.verdict > 0)
                totals.ratings_foreseen = totals.ratings_foreseen * _QUALITY_FADING + foreseen
