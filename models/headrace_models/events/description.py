"""What a set of tweets is about, and how much it is like an event."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

KEYWORDS = 6
_PROFILE_WORDS = 16
_SHORTEST_PART = 4
"""A word of this length is also looked for inside others: `flood` in `flooding` and in `#yycflood`."""


@dataclass(frozen=True)
class Description:
    profile: dict[str, float]
    """The words that mark the tweets out, best first, with weights relative to the best."""
    keywords: list[str]
    keys: list[int]
    """The keywords' hashes."""
    order: list[int]
    """The tweets, most typical first."""
    lines: list[str]
    """Each tweet's words, between spaces."""

    def likeness(self, profile: dict[str, float]) -> float:
        """From 0 to 1: how well these tweets hold an event's words, or its words hold their keywords."""
        return max(
            sum(_best_held(profile, line) for line in self.lines) / len(self.lines),
            *(weight * _best_held(self.profile, f" {word} ") for word, weight in profile.items()),
            0.0,
        )


def _best_held(profile: dict[str, float], line: str) -> float:
    for word, weight in profile.items():
        if (word if len(word) >= _SHORTEST_PART else f" {word} ") in line:
            return weight
    return 0.0


def describe(
    held: list[list[int]],
    spelling: dict[int, str],
    weights: list[float],
    usual: Callable[[list[int]], list[float]],
) -> Description:
    """Weigh each word that recurs by s ln(s / u), for its share s of the reports and its usual share u."""
    reports = [keys for keys, weight in zip(held, weights, strict=True) if weight] or held
    counts = Counter(key for keys in reports for key in keys)
    shares = {key: count / len(reports) for key, count in counts.items() if count >= min(2, len(reports))}
    rises = {
        key: share * math.log(share / normal)
        for (key, share), normal in zip(shares.items(), usual(list(shares)), strict=True)
        if share > normal
    }
    best = sorted(rises, key=lambda key: -rises[key])[:_PROFILE_WORDS]
    profile = {key: rises[key] / rises[best[0]] for key in best}
    keywords = [key for key in best[:KEYWORDS] if profile[key] >= 1 / 6]
    typical = [
        sum(profile.get(key, 0.0) for key in keys) / math.sqrt(len(keys) + 10) * (1 + weight)
        for keys, weight in zip(held, weights, strict=True)
    ]
    return Description(
        profile={spelling[key]: weight for key, weight in profile.items()},
        keywords=[spelling[key] for key in keywords],
        keys=keywords,
        order=sorted(range(len(held)), key=lambda tweet: -typical[tweet]),
        lines=[f" {' '.join(spelling[key] for key in keys)} " for keys in held],
    )
