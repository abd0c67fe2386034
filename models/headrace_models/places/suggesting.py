"""From a situation to a list: how likely each place is, how well it will be liked, and the mix."""

import math
from typing import NamedTuple

import numpy as np

from headrace_models.batches import Floats, Ints
from headrace_models.jit import kernel
from headrace_models.places import liking
from headrace_models.places.discovery import discovery_candidates, discovery_features
from headrace_models.places.features import DISCOVERY_FEATURES, RETURN_FEATURES, matrix
from headrace_models.places.memory import Memory
from headrace_models.places.reasons import Judged, why
from headrace_models.places.returns import return_candidates
from headrace_models.places.tables import NONE, Situation, Slots
from headrace_models.ranking import Ranker, new_ranker


def _fixed_ranker(**weights: float) -> Ranker:
    return new_ranker([weights.get(feature.name, 0) for feature in DISCOVERY_FEATURES])


_POPULAR_NEARBY = _fixed_ranker(near=1.2, fame=0.6, trade=0.4, hour=1.0, buzz=0.3)
_NEARBY = _fixed_ranker(near=0.7)
_RETURN_LIST = 256
_SWEEPS = 6
_LOG_ODDS_PER_VERDICT = 3.0
_UNRATED_PLACES = 2  # Keeps one or two ratings from making a rater.


class Choice(NamedTuple):
    slot: int
    score: float
    liking: float | None
    why: str


@kernel
def mixed(scores: Floats, categories: Ints, repeats: Floats, count: int) -> Ints:
    """Choose greedily. Each choice multiplies the scores of the rest of its category by their `repeats`."""
    chosen, left = np.empty(min(count, len(scores)), np.int64), np.ones(len(scores), np.bool_)
    for place in range(len(chosen)):
        top = NONE
        for i in range(len(scores)):
            if left[i] and (top == NONE or scores[i] > scores[top]):
                top = i
        chosen[place], left[top] = top, False
        for i in range(len(scores)):
            if left[i] and categories[i] == categories[top]:
                scores[i] *= repeats[i]
    return chosen


def _interest(scores: Floats, categories: Ints) -> Floats:
    """Each category's share among the categories' best scores. A sum would favour those with many venues."""
    bests = np.zeros(categories.max() + 1)
    np.maximum.at(bests, categories, scores)
    shares: Floats = bests[categories] / bests.sum()
    return shares


def _discoveries(memory: Memory, situation: Situation, ratings: int) -> tuple[Slots, Judged]:
    """The more of their places a user rates, the more their ratings replace what their visits suggest."""
    slots = discovery_candidates(memory.city, memory.scratch, situation)
    features = matrix(discovery_features(memory.city, memory.scratch, situation, slots))
    rankers = [(_POPULAR_NEARBY if situation.user == NONE else memory.rankers.discovery, 1.0)]
    if ratings:
        places = min(int(memory.city.users["ties"][situation.user]), liking.LATEST_RATINGS)
        share = ratings / (places + _UNRATED_PLACES)
        rankers = [(memory.rankers.discovery, 1 - share), (_NEARBY, share)]
    return slots, Judged(features, DISCOVERY_FEATURES, rankers, "within reach")


def suggest(memory: Memory, situation: Situation, count: int, new_only: bool, variety: float) -> list[Choice]:
    """score = chance of a visit * odds of a like, as a share of all candidates', then cut for repeats."""
    city, classifier = memory.city, liking.fit(memory.city, situation.user, _SWEEPS)
    slots, new = _discoveries(memory, situation, len(classifier.ratings))
    lists, likely = [new], new.chances()
    if situation.user != NONE and not new_only:
        visited, rows = return_candidates(city, memory.scratch, situation, _RETURN_LIST)
        lists.append(
            Judged(matrix(rows), RETURN_FEATURES, [(memory.rankers.returns, 1.0)], "you have been here")
        )
        returning = lists[1].chances()
        likely, slots = np.append(likely * returning[-1], returning[:-1]), np.append(slots, visited)
    if not len(slots):
        return []
    verdicts = _LOG_ODDS_PER_VERDICT * liking.expected_verdicts(city.venues, classifier, slots)
    log_odds = verdicts.sum(axis=1, dtype=float) + _LOG_ODDS_PER_VERDICT * classifier.bias[0]
    scores = likely * np.exp(log_odds)
    scores /= scores.sum()
    categories = np.unique(city.venues["category"][slots], return_inverse=True)[1]
    interest = _interest(scores, categories)
    interest[len(new.features) :] = 1  # Habits need no variety.
    chosen = mixed(scores, categories, 1 - variety * (1 - interest), count)
    rated = (city.venues["raters"][slots[chosen]] > 0) | bool(len(classifier.ratings))
    return [
        Choice(int(slots[i]), float(scores[i]), 1 / (1 + math.exp(-log_odds[i])) if known else None, reasons)
        for i, known, reasons in zip(chosen.tolist(), rated, why(lists, chosen, verdicts), strict=True)
    ]
