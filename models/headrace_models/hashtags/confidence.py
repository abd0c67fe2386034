"""Turns the ranker's scores into the chance that the author uses a tag, by logistic regression.

A softmax alone would not do: a tweet may have several tags, or only ones that nobody has used yet.
"""

import math

import numpy as np

from headrace_models.batches import Flags, Floats, Ints
from headrace_models.jit import inline, inner
from headrace_models.ranking import Singles, chances

_RATE = 0.01


def new_weights() -> Floats:
    return np.array([-1.0, 1.2, 0.4, 1.2])


@inline
def _inputs(score: float, chance: float) -> tuple[float, float, float, float]:
    return 1.0, math.log(chance) / 2, -math.log(1.02 - chance), score / 3


@inner
def confidences(weights: Floats, scores: Singles, order: Ints) -> Floats:
    """For the candidates in `order`. A higher score never gets a lower confidence."""
    shares, found = chances(scores), np.empty(len(order))
    for place in range(len(order)):
        inputs, logit = _inputs(scores[order[place]], shares[order[place]]), 0.0
        for i in range(len(inputs)):
            logit += weights[i] * inputs[i]
        found[place] = min(1 / (1 + math.exp(-logit)), 0.999)
    return found


@inner
def calibrate(weights: Floats, scores: Singles, order: Ints, right: Flags, weight: float) -> None:
    """One gradient step on the log loss of the candidates in `order`."""
    shares, found = chances(scores), confidences(weights, scores, order)
    for place in range(len(order)):
        candidate = order[place]
        inputs = _inputs(scores[candidate], shares[candidate])
        for i in range(len(inputs)):
            moved = weights[i] + _RATE * weight * (right[candidate] - found[place]) * inputs[i]
            weights[i] = max(moved, 0.0) if i else moved
