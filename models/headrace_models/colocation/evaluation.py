"""The counts are exact, so what is left to judge is whether the patterns say anything of later records."""

from collections import Counter
from collections.abc import Callable
from itertools import combinations, islice
from statistics import fmean

from headrace_models.batches import Checkins
from headrace_models.colocation.messages import ColocationQuery
from headrace_models.colocation.model import Colocation
from headrace_models.messages import Measure

_PARTS = 4
_BEST = 20


def evaluate(make_model: Callable[[], Colocation], batch: Checkins) -> list[Measure]:
    """Mine each quarter of the records alone, and look for its best patterns in the next quarter's list."""
    parts = [batch[len(batch) * part // _PARTS : len(batch) * (part + 1) // _PARTS] for part in range(_PARTS)]
    lists = []
    for part in parts:
        model = make_model()
        model.learn(part)
        lists.append([pattern.categories for pattern in model.answer(ColocationQuery(examples=0)).patterns])
    found, guessed = [], []
    for part, before, after in zip(parts, lists, map(set, lists[1:]), strict=False):
        found += [pattern in after for pattern in before[:_BEST]]
        guessed += [pattern in after for pattern in _commonest(part, Counter(map(len, before[:_BEST])))]
    if not found:
        raise ValueError("No pattern reaches the threshold. Give more records, or lower threshold.")
    meaning = f"share of a quarter's {_BEST} best patterns that reach the threshold in the next quarter alone"
    return [Measure("lasting patterns", meaning, fmean(found), fmean(guessed), "commonest categories")]


def _commonest(batch: Checkins, sizes: Counter[int]) -> list[tuple[str, ...]]:
    """As many patterns of each size, of the categories with the most places, wherever those are."""
    places = dict.fromkeys(zip(batch.category, batch.lat, batch.lon, strict=True))
    ranked = [name for name, _ in Counter(place[0] for place in places).most_common()]
    guesses: list[tuple[str, ...]] = []
    for size, count in sizes.items():
        by_rarest_member = (
            tuple(sorted((rarest, *others)))
            for rank, rarest in enumerate(ranked)
            for others in combinations(ranked[:rank], size - 1)
        )
        guesses += islice(by_rarest_member, count)
    return guesses
