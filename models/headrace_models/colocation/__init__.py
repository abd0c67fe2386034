"""Categories of places or incidents that occur near each other, over a sliding window."""

from headrace_models.colocation.messages import (
    ColocationAnswer,
    ColocationQuery,
    ColocationSettings,
    Pattern,
    PatternChange,
    Place,
)
from headrace_models.colocation.model import Colocation

__all__ = [
    "Colocation",
    "ColocationAnswer",
    "ColocationQuery",
    "ColocationSettings",
    "Pattern",
    "PatternChange",
    "Place",
]
