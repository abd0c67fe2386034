"""From a situation to a list: how likely each place is, how well it will be liked, the mix, and why."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headrace_models.batches import Floats, Ints
from headrace_models.jit import kernel
from headrace_models.places import liking
from headrace_models.places.discovery import discovery_candidates, discovery_features
from headrace_models.places.features import (
    AT_THIS_HOUR,
    DISCOVERY_FEATURES,
    NEAR,
    POPULAR,
    RETURN_FEATURES,
    Feature,
)
from headrace_models.places.memory import Memory
from headrace_models.places.returns import return_candidates
from headrace_models.places.tables import NONE, Records, Situation, Slots
from headrace_models.ranking import Ranker, Singles, chances, contributions, new_ranker, score

_RETURN_LIST = 256
_LIKING_REASONS = ("well rated", "you rate this kind of place highly", "like places you rated highly")
_LOG_ODDS_PER_VERDICT = 3.0
_STRANGER_WEIGHTS = {"near": 1.2, "fame": 0.6, "trade": 0.4, "hour": 1.0, "buzz": 0.3}
_STRANGER = new_ranker([_STRANGER_WEIGHTS.get(feature.name, 0) for feature in DISCOVERY_FEATURES])
_NEARNESS = new_ranker([0.7 * (feature.name == "near") for feature in DISCOVERY_FEATURES])
_SWEEPS = 6
_UNRATED_PLACES = 2  # Keeps one or two ratings from making a rater.
_LEAST_SECOND_REASON = 0.4


class Candidates(NamedTuple):
    slots: Slots
    features: Singles
    ranker: Ranker
    names: Sequence[Feature]
    weight: float
    """How far the ranker's scores count."""


class Choice(NamedTuple):
    slot: int
    score: float
    liking: float | None
    why: str


def _matrix(rows: Records) -> Singles:
    return rows.view(np.float32).reshape(len(rows), rows.itemsize // 4)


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


def _why(raised: dict[str, float]) -> str:
    first, second = sorted(raised, key=raised.__getitem__, reverse=True)[:2]
    if {first, second} == {POPULAR, AT_THIS_HOUR}:
        return AT_THIS_HOUR
    return f"{first}; {second}" if raised[second] > _LEAST_SECOND_REASON * max(raised[first], 0) else first


def _raised(candidates: Candidates, row: int) -> dict[str, float]:
    raised = {NEAR: 0.0}
    amounts = contributions(candidates.ranker, candidates.features, row).tolist()
    for feature, amount in zip(candidates.names, amounts, strict=True):
        if feature.reason:
            raised[feature.reason] = raised.get(feature.reason, 0) + candidates.weight * amount
    return raised


def _discoveries(memory: Memory, situation: Situation, rated_share: float) -> tuple[Candidates, Floats]:
    """The more of their places a user rates, the more their ratings replace what their visits suggest."""
    slots = discovery_candidates(memory.city, memory.scratch, situation)
    features = _matrix(discovery_features(memory.city, memory.scratch, situation, slots))
    ranker = _STRANGER if situation.user == NONE else memory.rankers.discovery
    scores = (1 - rated_share) * score(ranker, features) + rated_share * score(_NEARNESS, features)
    return Candidates(slots, features, ranker, DISCOVERY_FEATURES, 1 - rated_share), chances(scores).astype(
        float
    )


def suggest(memory: Memory, situation: Situation, count: int, new_only: bool, variety: float) -> list[Choice]:
    """score = chance of a visit * odds of a like, as a share of all candidates', then cut for repeats."""
    city, user = memory.city, situation.user
    classifier = liking.fit(city, user, _SWEEPS)
    rated = len(classifier.ratings)
    rated_share = rated / (min(int(city.users["ties"][user]), liking.LATEST_RATINGS) + _UNRATED_PLACES)
    new, likely = _discoveries(memory, situation, rated_share)
    known, slots = new, new.slots
    if user != NONE and not new_only:
        visited, rows = return_candidates(city, memory.scratch, situation, _RETURN_LIST)
        known = Candidates(visited, _matrix(rows), memory.rankers.returns, RETURN_FEATURES, 1.0)
        returning = chances(score(known.ranker, known.features))
        likely, slots = np.append(likely * returning[-1], returning[:-1]), np.append(slots, visited)
    if not len(slots):
        return []
    verdicts = _LOG_ODDS_PER_VERDICT * liking.expected_verdicts(city.venues, classifier, slots)
    log_odds = verdicts.sum(axis=1) + _LOG_ODDS_PER_VERDICT * classifier.bias[0]
    scores = likely * np.exp(log_odds)
    scores /= scores.sum()
    categories = np.unique(city.venues["category"][slots], return_inverse=True)[1]
    repeats = 1 - variety * (1 - np.bincount(categories, scores))[categories]
    choices = []
    for i in mixed(scores, categories, repeats, count).tolist():
        raised = _raised(new, i) if i < len(new.slots) else _raised(known, i - len(new.slots))
        raised |= zip(_LIKING_REASONS, verdicts[i].tolist(), strict=True)
        chance = 1 / (1 + math.exp(-log_odds[i])) if rated or city.venues["raters"][slots[i]] else None
        choices.append(Choice(int(slots[i]), float(scores[i]), chance, _why(raised)))
    return choices
