"""An online ranker for lists of candidates, callable from Python and from kernels.

    score(x) = linear . x + output . max(0, hidden x + bias)

Features are a C-contiguous float32 matrix of candidates by features, each roughly within -3 to 3.

>>> ranker, features = new_ranker([1.0, 0.0]), np.array([[1, 0], [0, 1]], np.float32)
>>> best(score(ranker, features), 2).tolist()
[0, 1]
>>> for _ in range(200):
...     _ = train(ranker, features, np.array([False, True]), 0.02)
>>> best(score(ranker, features), 2).tolist()
[1, 0]
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Flags, Ints
from headrace_models.jit import inline, kernel, reduction

Singles = NDArray[np.float32]

_SETTLING_STEPS = 2000
_LEAST_RATE_SHARE = 0.2  # Steps never shrink to nothing, so the ranker follows drift.
_SQUARES_MEMORY = 1000
_AVERAGE_MEMORY = 1000
_LEAST_SQUARE = 1e-6
_LEAST_LOGIT = -30.0  # Smaller chances would be subnormal in products, which is slow.


class Ranker(NamedTuple):
    """Store it as the parts `ranker._asdict()`, and restore it with `Ranker(**parts)`."""

    weights: Singles
    """Row 0 is the linear part. Each other row is a hidden unit: its weights, bias and output weight."""
    average: Singles
    """A moving average of `weights`. It is less noisy, so it gives the answers."""
    squares: Singles
    """A moving average of each weight's squared gradient."""
    steps: Ints


def new_ranker(prior: Sequence[float], hidden: int = 0) -> Ranker:
    """A ranker that scores by `prior . x` until it is trained."""
    width = len(prior)
    weights = np.zeros((1 + hidden, width + 2), np.float32)
    weights[0, :width] = prior
    weights[1:, :width] = np.random.default_rng(0).uniform(-1, 1, (hidden, width)) / math.sqrt(width)
    return Ranker(weights, weights.copy(), np.zeros_like(weights), np.zeros(1, np.int64))


@kernel
def _transposed(features: Singles) -> Singles:
    """Lists are longer than rows of features, so loops vectorise best along the candidates."""
    count, width = features.shape
    columns = np.empty((width, count), np.float32)
    for feature in range(width):
        for candidate in range(count):
            columns[feature, candidate] = features[candidate, feature]
    return columns


@reduction
def _forward(weights: Singles, columns: Singles) -> tuple[Singles, Singles]:
    """The scores, and each unit's sum for each candidate."""
    width, count = columns.shape
    sums, scores = np.empty((len(weights), count), np.float32), np.zeros(count, np.float32)
    for unit in range(len(weights)):
        bias, output = weights[unit, width], weights[unit, width + 1]
        for i in range(count):
            sums[unit, i] = bias
        for feature in range(width):
            weight = weights[unit, feature]
            for i in range(count):
                sums[unit, i] += weight * columns[feature, i]
        for i in range(count):
            scores[i] += output * max(sums[unit, i], np.float32(0)) if unit else sums[unit, i]
    return scores, sums


@reduction
def _gradient(weights: Singles, columns: Singles, sums: Singles, errors: Singles) -> Singles:
    """The gradient of the loss, given its derivative by each score."""
    width, count = columns.shape
    gradient, passed = np.zeros(weights.shape, np.float32), np.empty(count, np.float32)
    for unit in range(len(weights)):
        output = weights[unit, width + 1] if unit else np.float32(1)
        by_bias = by_output = np.float32(0)
        for i in range(count):
            error = errors[i] if unit == 0 or sums[unit, i] > 0 else np.float32(0)
            passed[i] = error * output
            by_bias += error * output
            by_output += error * sums[unit, i]
        if unit:
            gradient[unit, width], gradient[unit, width + 1] = by_bias, by_output
        for feature in range(width):
            total = np.float32(0)
            for i in range(count):
                total += passed[i] * columns[feature, i]
            gradient[unit, feature] = total
    return gradient


@reduction
def _descend(ranker: Ranker, gradient: Singles, rate: float) -> None:
    """RMSProp: weight -= rate * gradient / sqrt(mean squared gradient)."""
    ranker.steps[0] += 1
    steps = ranker.steps[0]
    size = np.float32(rate * max(_LEAST_RATE_SHARE, 1 / math.sqrt(1 + steps / _SETTLING_STEPS)))
    square_share = np.float32(1 / min(steps, _SQUARES_MEMORY))
    average_share = np.float32(1 / min(1 + steps / 10, _AVERAGE_MEMORY))
    weights, average, squares = ranker.weights.ravel(), ranker.average.ravel(), ranker.squares.ravel()
    slopes = gradient.ravel()
    for i in range(len(slopes)):
        squares[i] += square_share * (slopes[i] * slopes[i] + np.float32(_LEAST_SQUARE) - squares[i])
        weights[i] -= size * slopes[i] / np.sqrt(squares[i])
        average[i] += average_share * (weights[i] - average[i])


@kernel
def score(ranker: Ranker, features: Singles) -> Singles:
    """A score for each candidate. Differences are logarithms of odds."""
    return _forward(ranker.average, _transposed(features))[0]


@kernel
def chances(scores: Singles) -> Singles:
    """The softmax: each candidate's chance of being the right one, given that one of them is."""
    top, total, shares = np.float32(-np.inf), 0.0, np.empty(len(scores), np.float32)
    for value in scores:
        top = max(top, value)
    for i in range(len(scores)):
        shares[i] = np.exp(max(scores[i] - top, np.float32(_LEAST_LOGIT)))
        total += shares[i]
    for i in range(len(scores)):
        shares[i] *= np.float32(1 / total)
    return shares


@kernel
def train(ranker: Ranker, features: Singles, right: Flags, rate: float) -> Singles:
    """One step down the loss -mean(log chance of each right candidate); 0.003 to 0.02 suits `rate`.

    Returns the scores that the newest weights gave before the step, for testing before training.
    A list with no right candidate, or no wrong one, changes nothing.
    """
    columns = _transposed(features)
    scores, sums = _forward(ranker.weights, columns)
    rights = 0
    for i in range(len(scores)):
        rights += right[i]
    if 0 < rights < len(scores):
        errors = chances(scores)
        for i in range(len(scores)):
            if right[i]:
                errors[i] -= 1 / rights
        _descend(ranker, _gradient(ranker.weights, columns, sums, errors), rate)
    return scores


@inline
def _column_sums(features: Singles) -> Singles:
    sums = np.zeros(features.shape[1], np.float32)
    for candidate in range(len(features)):
        for feature in range(len(sums)):
            sums[feature] += features[candidate, feature]
    return sums


@kernel
def contributions(ranker: Ranker, features: Singles, candidate: int) -> Singles:
    """How far each feature raised a candidate: the fall in its score if that feature were the list's mean."""
    width, sums = features.shape[1], _column_sums(features)
    variants = np.empty((width, width + 1), np.float32)
    for feature in range(width):
        for variant in range(width + 1):
            variants[feature, variant] = features[candidate, feature]
        variants[feature, feature] = sums[feature] / len(features)
    scores, falls = _forward(ranker.average, variants)[0], np.empty(width, np.float32)
    for feature in range(width):
        falls[feature] = scores[width] - scores[feature]
    return falls


@kernel
def best(scores: Singles, count: int) -> Ints:
    """The positions of the `count` highest scores, best first. The earlier of equals wins."""
    chosen, filled = np.empty(min(count, len(scores)), np.int64), 0
    for candidate in range(len(scores)):
        place = filled
        filled = min(filled + 1, len(chosen))
        while place and scores[chosen[place - 1]] < scores[candidate]:
            if place < filled:
                chosen[place] = chosen[place - 1]
            place -= 1
        if place < filled:
            chosen[place] = candidate
    return chosen
