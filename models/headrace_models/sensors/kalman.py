"""Regression on several targets whose weights drift, by a Kalman filter.

One matrix holds a row for each feature: its covariances P, then its weight for each target. So both
are read, and updated, in one pass of whole vectors. The number of features is a multiple of four.
"""

import math

import numpy as np

from headrace_models.jit import reduction
from headrace_models.sensors.records import Array, clip

_SMALL_ERROR = 0.3
_LARGEST_NORM, _LARGEST_TARGET = 400.0, 1e4


@reduction
def reset(matrix: Array, prior: float) -> None:
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            matrix[row, column] = prior if row == column else 0.0


@reduction
def update(matrix: Array, x: Array, targets: Array, weight: float, prior: float, gain: Array) -> None:
    """W += c Px e' and P -= c Px (Px)', for errors e and c = 1 / (x'Px + max(mean |e|, 0.3) / weight).

    Dividing by the error makes it follow the median, not the mean. `gain` is scratch space.
    """
    features, columns = matrix.shape
    for column in range(columns):
        gain[column] = 0
    for row in range(0, features, 4):
        a, b, c, d = x[row], x[row + 1], x[row + 2], x[row + 3]
        for column in range(columns):
            gain[column] += (
                a * matrix[row, column]
                + b * matrix[row + 1, column]
                + c * matrix[row + 2, column]
                + d * matrix[row + 3, column]
            )
    variance, norm, error = np.float32(0), np.float32(0), 0.0
    for row in range(features):
        variance += gain[row] * x[row]
        norm += x[row] * x[row]
    if not variance >= 0:  # Rounding has broken P.
        reset(matrix, prior)
        return
    for column in range(features, columns):
        gain[column] -= clip(targets[column - features], _LARGEST_TARGET)
        error += abs(gain[column]) / (columns - features)
    # No one sample may be so informative that P loses its digits.
    noise = max(error, _SMALL_ERROR, float(norm) / _LARGEST_NORM) / weight
    root = np.float32(1 / math.sqrt(noise + variance))
    for column in range(columns):
        gain[column] *= root
    for row in range(features):
        factor = gain[row]
        for column in range(columns):
            matrix[row, column] -= factor * gain[column]


@reduction
def drift(matrix: Array, rate: float, prior: float) -> None:
    """Let each weight's variance grow, up to the prior."""
    for row in range(matrix.shape[0]):
        if matrix[row, row] < prior:
            matrix[row, row] += rate * (matrix[row, row] + prior / 150)
