"""State as nested numpy records, which kernels hand on as a single pointer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace_models.jit import inline

Record = Any
"""One element of a record array. Kernels read its fields as attributes."""
Array = NDArray[Any]


def record(**fields: Any) -> np.dtype[np.void]:
    """A record type from each field's type, or its type and shape."""
    return np.dtype(list(fields.items()), align=True)


@inline
def clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@inline
def scramble(number: int) -> float:
    """A random-looking number from 0 to 1 that depends on `number` alone, by SplitMix64's mixing."""
    bits = np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(bits >> np.uint64(11)) / 2.0**53
