"""From counted trips to the probability of a ride, corrected by the model's own record of hits."""

import math
from typing import Any, NamedTuple

import numpy as np

from headrace_models.batches import Floats


class Features(NamedTuple):
    """Of one spot. Expected departures are those that fit, between the end of the walk and the deadline."""

    constant: float
    departures: float
    """log(expected departures), going by a broad span of the day."""
    sharpening: float
    """log(trips at nearly this time on this kind of day / those that the broad span would lead to expect)."""
    doubt: float
    """1 / sqrt(1 + the trips that `departures` rests on)."""
    luck: float
    """`doubt` again if the spot was picked from many, since the best of noisy counts is too high."""
    local_surge: float
    """log(recent pick-ups nearby / their usual share of the region's)."""
    regional_surge: float
    """log(recent pick-ups in the region / the usual)."""
    walk: float
    """The share of the time that goes on walking."""


# Where learning starts: between plain Poisson departures and a fit to San Francisco's taxis.
_PRIOR = np.array(Features(0.06, 0.94, 0.9, -0.1, -0.9, 0.55, 0.4, -0.23))
_PRIOR_PRECISION = np.diag(np.array(Features(0.2, 0.06, 0.1, 0.3, 0.3, 0.1, 0.15, 0.15)) ** -2.0)
_MEMORY = 3000
_SUREST = 0.99


def _chance(log_departures: float) -> float:
    return -math.expm1(-math.exp(min(log_departures, 2.5)))


class Calibration:
    """P(ride) = 1 - exp(-exp(weights . features)), learnt by online Fisher scoring with fading memory."""

    def __init__(self) -> None:
        self.weights: Floats = _PRIOR.copy()
        self.precision: Floats = _PRIOR_PRECISION.copy()
        self.record: Floats = np.zeros(4)
        """Fading sums of tests, stated probabilities, rides and squared errors."""

    def probability(self, features: Features) -> float:
        return min(_SUREST, _chance(float(self.weights @ np.array(features))))

    def learn(self, features: Features, ride: bool) -> None:
        column, keep = np.array(features), 1 - 1 / _MEMORY
        chance = max(self.probability(features), 1e-6)
        departures = -math.log1p(-chance)
        self.record = keep * self.record + (1.0, chance, ride, (chance - ride) ** 2)
        information = departures**2 * (1 - chance) / chance
        self.precision = keep * self.precision + (1 - keep) * _PRIOR_PRECISION
        self.precision += information * column[:, None] * column
        slope = (ride - chance) * departures / chance * column
        slope += (1 - keep) * _PRIOR_PRECISION @ (_PRIOR - self.weights)
        self.weights = self.weights + np.linalg.solve(self.precision, slope)

    def quality(self) -> dict[str, float]:
        tests, stated, rides, errors = self.record.tolist()
        if tests < 30 or not 0 < rides < tests:
            return {}
        share = rides / tests
        return {"rides": share, "bias": stated / rides, "skill": 1 - errors / tests / (share * (1 - share))}

    def parts(self) -> dict[str, Any]:
        return {"weights": self.weights, "precision": self.precision, "record": self.record}

    def restore(self, parts: dict[str, Any]) -> None:
        self.weights, self.precision, self.record = parts["weights"], parts["precision"], parts["record"]
