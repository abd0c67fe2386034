"""Judges detection on a user's own tweets, which have no labels, by planting events among them."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from statistics import median
from string import ascii_lowercase

import numpy as np

from headrace_models.batches import Ints, Tweets
from headrace_models.events.messages import EventResult
from headrace_models.events.model import EventDetector
from headrace_models.events.scan import OUTAGE
from headrace_models.events.words import Reader
from headrace_models.messages import DAY, HOUR, Measure, Result
from headrace_models.text import tokenise

PLANTS = 20
PLANT_TWEETS, PLANT_SPAN = 20, 200
"""A planted event is 20 of 200 consecutive tweets."""
_LEAST_TWEETS = 5000
_CHUNK = 10_000
_BASELINE = "hourly word counts"

Alert = list[int]
"""The rows of an alert's tweets."""


def evaluate(make_model: Callable[[], EventDetector], batch: Tweets) -> list[Measure]:
    """Shuffle the tweets over their times, so that nothing happens, and plant events in the second half."""
    batch = batch[~batch.deleted]
    if len(batch) < _LEAST_TWEETS:
        raise ValueError(f"Judging event detection takes at least {_LEAST_TWEETS:,} tweets.")
    half = len(batch) // 2
    stream, truth, kinds = plant(batch, half)
    alerts = _alerts(make_model(), stream, half)
    days = max(1.0, np.minimum(np.diff(stream.time[half:]), OUTAGE).sum()) / DAY
    ours, naive = (_judge(found, truth, kinds, days) for found in (alerts, hourly_alerts(stream, half)))
    meanings = {
        "wide": "share of planted bursts of a new word that are found",
        "local": "share of planted gatherings of a common word in one place that are found",
        "delay": f"median of an event's {PLANT_TWEETS} tweets that pass before its alert",
        "false alerts": "alerts a day that are no planted event",
    }
    return [Measure(name, meanings[name], ours[name], naive.get(name), _BASELINE) for name in ours]


def plant(batch: Tweets, first: int) -> tuple[Tweets, Ints, list[str]]:
    """The shuffled stream, the planted event of each row or -1, and each event's kind."""
    random = np.random.default_rng(0)
    ids = np.arange(len(batch)).astype(str).astype(object)
    stream = replace(batch[random.permutation(len(batch))], time=batch.time, clock=batch.clock, id=ids)
    truth, kinds = np.full(len(batch), -1), []
    located = np.flatnonzero(~np.isnan(stream.lat))
    spacing = max(PLANT_SPAN, (len(batch) - first) // PLANTS)
    for number, start in enumerate(range(first, len(batch) - spacing + 1, spacing)):
        rows = start + np.sort(random.choice(PLANT_SPAN, PLANT_TWEETS, replace=False))
        kinds.append("local" if number % 2 and len(located) >= len(batch) / 10 else "wide")
        word = _nonsense(random)
        if kinds[-1] == "local":
            # The word is nearly as common everywhere, so only its place gives the event away.
            everywhere = np.flatnonzero(random.random(len(batch)) < PLANT_TWEETS / PLANT_SPAN / 2)
            everywhere = everywhere[(everywhere < start) | (everywhere >= start + PLANT_SPAN)]
            stream.text[everywhere] = f"{word} " + stream.text[everywhere]
            centre = random.choice(located)
            stream.lat[rows], stream.lon[rows] = stream.lat[centre], stream.lon[centre]
        stream.text[rows], stream.repost[rows], truth[rows] = f"{word} " + stream.text[rows], False, number
    return stream, truth, kinds


def _nonsense(random: np.random.Generator) -> str:
    return "".join(random.choice(list(ascii_lowercase), 8))


def _alerts(model: EventDetector, stream: Tweets, first: int) -> list[Alert]:
    _learn(model, stream[:first])
    if not model.is_warm:
        raise ValueError("The first half of the tweets must outlast warm_up: give more, or lower it.")
    results = _learn(model, stream[first:])
    started = [result for result in results if isinstance(result, EventResult) and result.status == "started"]
    return [[int(tweet) for tweet in result.tweets] for result in started]


def _learn(model: EventDetector, stream: Tweets) -> list[Result]:
    return [
        result for row in range(0, len(stream), _CHUNK) for result in model.learn(stream[row : row + _CHUNK])
    ]


def hourly_alerts(stream: Tweets, first: int) -> list[Alert]:
    """The naive way: at the end of an hour, each word with 5 uses and 5 times its earlier share."""
    earlier: Counter[int] = Counter()
    alerts, reader = [], Reader(())
    _, starts = np.unique(stream.time // HOUR, return_index=True)
    for start, stop in zip(starts.tolist(), [*starts[1:].tolist(), len(stream)], strict=True):
        tokens, holders = tokenise(stream.text[start:stop].tolist()), defaultdict(set)
        rows = np.repeat(np.arange(start, stop), np.diff(tokens.starts))
        for key, row in zip(reader.keys(tokens).tolist(), rows.tolist(), strict=True):
            holders[key].add(row)
        for key, held in holders.items():
            if (
                key
                and stop > first
                and len(held) >= max(5, 5 * (stop - start) * (earlier[key] + 1) / (start + 1))
            ):
                alerts.append(sorted(held))
            earlier[key] += len(held)
    return alerts


def _judge(alerts: list[Alert], truth: Ints, kinds: list[str], days: float) -> dict[str, float]:
    delays: dict[int, int] = {}
    false = 0
    for rows in alerts:
        [(event, votes)] = Counter(truth[rows].tolist()).most_common(1)
        if event >= 0 and votes > len(rows) / 2:
            delays.setdefault(event, int((truth[: max(rows) + 1] == event).sum()))
        else:
            false += 1
    figures = {
        kind: sum(kinds[event] == kind for event in delays) / kinds.count(kind)
        for kind in dict.fromkeys(kinds)
    }
    if delays:
        figures["delay"] = median(delays.values())
    return figures | {"false alerts": false / days}
