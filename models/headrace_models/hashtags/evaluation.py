"""Tests the model on a user's own tweets: each is asked about without its tags before it is learnt."""

from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import fmean

import numpy as np

from headrace_models.batches import Tweets
from headrace_models.hashtags.messages import HashtagQuery
from headrace_models.hashtags.model import HashtagModel
from headrace_models.messages import Measure
from headrace_models.text import HASHTAG, tokenise
from headrace_models.text.characters import fold

_LEAST_QUERIES, _MOST_QUERIES = 10, 4000
_TREND_TWEETS = 200
_BASELINE = "the author's latest tags, then the most used lately"


def split_tags(text: str) -> tuple[str, list[str]]:
    """The text without its hashtags, and those tags, folded.

    >>> split_tags("Rain in #Paris today")
    ('Rain in   today', ['paris'])
    """
    tokens = tokenise([text])
    found = np.flatnonzero(tokens.kinds == HASHTAG)
    pieces = zip([0, *tokens.ends[found]], [*(tokens.begins[found] - 1), None], strict=True)
    bare = " ".join(tokens.source[begin:end] for begin, end in pieces)
    return bare, list(dict.fromkeys(tokens.text(token) for token in found.tolist()))


def evaluate(make_model: Callable[[], HashtagModel], tweets: Tweets) -> list[Measure]:
    """Judge the later half of the tagged tweets. Reposts and repeated texts would give the answer away."""
    tagged: dict[str, tuple[int, str, list[str]]] = {}
    for row in np.flatnonzero(~tweets.repost & ~tweets.deleted).tolist():
        bare, tags = split_tags(tweets.text[row])
        if tags and not bare.startswith("RT "):
            without_links = " ".join(word for word in bare.split() if "://" not in word)
            tagged.setdefault(without_links, (row, bare, tags))
    later = range(len(tagged) // 2, len(tagged))
    if len(later) < _LEAST_QUERIES:
        raise ValueError(
            f"It takes {2 * _LEAST_QUERIES} different tweets with hashtags; there are {len(tagged)}."
        )
    asked = later[:: -(-len(later) // _MOST_QUERIES)]

    model, learnt = make_model(), 0
    own: dict[str | None, dict[str, None]] = defaultdict(dict)
    history: list[list[str]] = []
    suggested, naive, truth, new = [], [], [], []
    for number, (row, bare, tags) in enumerate(tagged.values()):
        user = tweets.user[row]
        if number in asked:
            model.learn(tweets[learnt:row])
            learnt = row
            answer = model.answer(HashtagQuery(text=bare, user=user, time=tweets.time.item(row)))
            suggested.append([fold(found.tag) for found in answer.tags])
            trend = Counter(tag for used in history[-_TREND_TWEETS:] for tag in used).most_common(5)
            naive.append(list(dict.fromkeys([*reversed(own[user]), *(tag for tag, _ in trend)])))
            truth.append(set(tags))
            new.append(set(tags) - own[user].keys())
        history.append(tags)
        for tag in tags if user is not None else ():
            own[user].pop(tag, None)
            own[user][tag] = None

    def measure(name: str, meaning: str, figure: Callable[[list[list[str]]], float]) -> Measure:
        return Measure(name, meaning, figure(suggested), figure(naive), _BASELINE)

    measures = [
        measure(
            "hit@1", "Share of first suggestions that the author used", lambda found: _hits(found, truth)
        ),
        measure(
            "recall@5",
            "Share of the author's tags among five suggestions",
            lambda found: _recall(found, truth),
        ),
    ]
    if any(new):
        measures.append(
            measure("new@5", "The same for tags new to their author", lambda found: _recall(found, new))
        )
    return measures


def _hits(suggested: list[list[str]], wanted: list[set[str]]) -> float:
    return fmean(bool(tags.intersection(found[:1])) for found, tags in zip(suggested, wanted, strict=True))


def _recall(suggested: list[list[str]], wanted: list[set[str]]) -> float:
    pairs = zip(suggested, wanted, strict=True)
    return fmean(len(tags.intersection(found[:5])) / len(tags) for found, tags in pairs if tags)
