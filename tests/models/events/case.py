import numpy as np

from headrace_models.batches import Tweets
from headrace_models.events import EventQuery, EventSettings
from headrace_models.messages import DAY, HOUR
from tests.models.case import Case
from tests.models.events.streams import CITY, START, merged, tweets


def events(seed, count):
    """Three days with wide and local events, repeats, copies, deletions and late tweets."""
    random = np.random.default_rng(seed)
    parts = [tweets(seed, 0, 3 * DAY, count - 10 * 16, length=4)]
    for number in range(10):
        place = {"place": random.normal(CITY, 0.04), "spread": 0.001} if number % 2 else {}
        start, words = random.uniform(0.4 * DAY, 2.9 * DAY), f"topic{number % 7} 火事{number % 7}"
        parts.append(tweets(100 + 10 * seed + number, start, 900, 16, words, length=3, **place))
    batch = merged(*parts)
    for row in random.integers(30, count, count // 5):
        earlier, fault = row - random.integers(1, 12), random.integers(7)
        if fault == 0:
            batch.id[row], batch.text[row], batch.deleted[row] = batch.id[earlier], "", True
        elif fault == 1:
            batch.id[row] = batch.id[earlier]
        elif fault == 2:
            batch.text[row], batch.repost[row] = batch.text[earlier], row % 2
        elif fault == 3:
            batch.time[row] -= random.uniform(0, 6 * HOUR)
        elif fault == 4:
            batch.lat[row] = batch.lon[row] = np.nan
        elif fault == 5:
            batch.user[row] = None
        elif not batch.deleted[row]:
            batch.id[row] = None
    batch.clock[:] = np.maximum.accumulate(batch.time)
    return batch


def endless(number):
    batch = merged(
        tweets(2 * number, number * DAY, DAY, 300, f"day{number}"),
        tweets(2 * number + 1, number * DAY + HOUR, 60, 20, f"news{number}"),
    )
    return Tweets.of(
        **vars(batch)
        | {
            "text": [
                f"{text} n{tweet.replace('-', 'x')}" for text, tweet in zip(batch.text, batch.id, strict=True)
            ]
        }
    )


def queries(seed):
    return [
        EventQuery(window=9 * DAY),
        EventQuery(time=START + DAY + seed * HOUR, count=2),
        EventQuery(window=9 * DAY, lat=CITY[0], lon=CITY[1], radius=5000),
        EventQuery(lat=0),
    ]


CASE = Case(
    settings=EventSettings(warm_up=6 * HOUR, false_alerts=1, max_events=4, max_tweets=256, max_words=512),
    events=events,
    endless=endless,
    queries=queries,
)
