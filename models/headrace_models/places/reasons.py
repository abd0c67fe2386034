"""Why a place is suggested: the one or two things that raised it most above the other candidates."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from headrace_models.batches import Floats, Ints
from headrace_models.places.features import Feature
from headrace_models.ranking import Ranker, Singles, chances, contributions, score

_LIKING_REASONS = ("well rated", "you rate this kind of place highly", "like places you rated highly")
_LEAST_RISE = 0.1
_LEAST_SECOND_SHARE = 0.3


class Judged(NamedTuple):
    """A list of candidates, and the rankers whose weighted scores order it."""

    features: Singles
    meanings: tuple[Feature, ...]
    rankers: list[tuple[Ranker, float]]
    plain_reason: str
    """For a candidate that nothing raised."""

    def chances(self) -> Floats:
        scores = np.sum([weight * score(ranker, self.features) for ranker, weight in self.rankers], axis=0)
        return chances(scores).astype(float)


@cache
def _grouping(meanings: tuple[Feature, ...]) -> tuple[list[str], Floats, Floats]:
    """The reasons, a matrix of which feature speaks for which, and the features' `true_above`."""
    reasons = list(dict.fromkeys(feature.reason for feature in meanings if feature.reason))
    members = np.array([[feature.reason == reason for reason in reasons] for feature in meanings], float)
    return reasons, members, np.array([feature.true_above for feature in meanings])


def _worded(judged: Judged, rows: Ints, verdicts: Singles) -> list[str]:
    reasons, members, true_above = _grouping(judged.meanings)
    by_feature = np.zeros((len(rows), len(members)))
    for ranker, weight in judged.rankers:
        by_feature += weight * np.array(
            [contributions(ranker, judged.features, row) for row in rows.tolist()]
        )
    true = (judged.features[rows] > true_above) @ members > 0
    rises, names, worded = (
        np.hstack([by_feature @ members * true, verdicts]),
        [*reasons, *_LIKING_REASONS],
        [],
    )
    for rise, order in zip(rises.tolist(), np.argsort(-rises, kind="stable")[:, :2].tolist(), strict=True):
        least = max(_LEAST_RISE, _LEAST_SECOND_SHARE * rise[order[0]])
        worded.append("; ".join(names[i] for i in order if rise[i] >= least) or judged.plain_reason)
    return worded


def why(lists: Sequence[Judged], chosen: Ints, verdicts: Singles) -> list[str]:
    """`chosen` and `verdicts` count through the lists, one after the other."""
    worded, start = np.empty(len(chosen), object), 0
    for judged in lists:
        inside = (start <= chosen) & (chosen < start + len(judged.features))
        if inside.any():
            worded[inside] = _worded(judged, chosen[inside] - start, verdicts[chosen[inside]])
        start += len(judged.features)
    return list(worded)
