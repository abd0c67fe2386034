"""What a set of tweets is about, and how much it is like an event."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headrace_models.batches import Floats, Ints
from headrace_models.text import Tokens

KEYWORDS = 6
_LEAST_KEYWORD = 1 / 6
_PROFILE_WORDS = 16
_SHORTEST_PART = 4
"""A word of this length is also looked for inside others: `flood` in `flooding` and in `#yycflood`."""
_TELLING_RISE = 200.0
"""A word that is this many times its usual share tells fully which event a tweet is about."""
_COMMON_SHARE, _COMMON_FACTOR = 0.01, 3.0
"""A word tells nothing if its usual share is above this, and so many times that of the leading word."""

Profile = dict[str, tuple[float, float]]
"""The words that mark tweets out, each with its weight relative to the best, and how telling it is."""


@dataclass(frozen=True)
class Description:
    profile: Profile
    keywords: list[str]
    keys: list[int]
    """The hashes of the keywords that are not common."""
    common: list[int]
    """The hashes of words, such as `street`, that these tweets share with many on other subjects."""
    order: list[int]
    """The tweets, most typical first."""
    spell: Callable[[], list[str]]
    """Gives each tweet's words, with a space on both sides of each."""

    @cached_property
    def _lines(self) -> tuple[list[str], str]:
        lines = self.spell()
        return lines, "".join(lines)

    def overlap(self, profile: Profile) -> float:
        """How telling of an event the average tweet's most telling word is, from 0 to 1."""
        lines, whole = self._lines
        worth = [0.0] * len(lines)
        parts = [keyword for keyword in self.keywords if len(keyword) >= _SHORTEST_PART]
        for word, (weight, telling) in profile.items():
            forms = [f" {part} " for part in parts if part in word]
            if (own := word if len(word) >= _SHORTEST_PART else f" {word} ") in whole:
                forms.append(own)
            for form in forms:
                worth = [
                    max(old, weight * telling * (form in line))
                    for old, line in zip(worth, lines, strict=True)
                ]
        return sum(worth) / len(worth)

    def cosine(self, profile: Profile) -> float:
        """How much these tweets have the same subject as an event, from 0 to 1."""
        shared = sum(self.profile[word][0] * profile[word][0] for word in self.profile if word in profile)
        return shared and shared / _length(self.profile) / _length(profile)


def _length(profile: Profile) -> float:
    return math.hypot(*(weight for weight, _ in profile.values()))


def describe(tokens: Tokens, keys: Ints, weights: Floats, usual: Callable[[Ints], Floats]) -> Description:
    """Weigh each word that recurs by s ln(s / u), for its share s of the reports and its usual share u."""
    counted, tweets = np.flatnonzero(keys), len(weights)
    distinct, first, word = np.unique(keys[counted], return_index=True, return_inverse=True)
    holds = np.zeros((tweets, len(distinct)), np.bool_)
    holds[np.searchsorted(tokens.starts, counted, "right") - 1, word] = True
    reports = holds[weights > 0] if weights.any() else holds
    counts = reports.sum(0)
    recurring = np.flatnonzero(counts >= min(2, len(reports)))
    shares = counts[recurring] / len(reports)
    usual_shares = usual(distinct[recurring])
    rises = np.log(shares / usual_shares)
    marks = np.maximum(shares * rises, 0).round(9)
    best = np.lexsort((first[recurring], -marks))[: min(_PROFILE_WORDS, np.count_nonzero(marks))]
    relative, chosen = marks[best] / marks[best[:1]], recurring[best]
    common = usual_shares > max(_COMMON_SHARE, _COMMON_FACTOR * usual_shares[best[:1]].sum())
    telling = np.minimum(1, rises[best] / math.log(_TELLING_RISE)) ** 2 * ~common[best]
    spelt = [tokens.text(token) for token in counted[first[chosen]].tolist()]
    keywords = min(KEYWORDS, int((relative >= _LEAST_KEYWORD).sum()))
    typical = (holds[:, chosen] * relative).sum(1) / np.sqrt(holds.sum(1) + 10) * (1 + weights)

    def spell() -> list[str]:
        words = np.array([tokens.text(token) for token in counted[first].tolist()], object)
        return [f" {' '.join(words[held])} " for held in holds]

    return Description(
        profile=dict(zip(spelt, zip(relative.tolist(), telling.tolist(), strict=True), strict=True)),
        keywords=spelt[:keywords],
        keys=distinct[chosen[:keywords][~common[best[:keywords]]]].tolist(),
        common=distinct[recurring[common]].tolist(),
        order=np.argsort(-typical, kind="stable").tolist(),
        spell=spell,
    )
