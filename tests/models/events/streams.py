"""Generated tweets: chatter in which nothing happens, and things to put into it."""

import numpy as np

from headrace_models.batches import Tweets
from headrace_models.events import EventDetector, EventSettings

START = 1_700_006_400.0
CITY = (40.7, -74.0)
VOCABULARY = np.array([f"w{rank}" for rank in range(20_000)], object)
_ZIPF = np.cumsum(1 / (np.arange(len(VOCABULARY)) + 10))


def sentences(random, count, length=8):
    return [
        " ".join(row)
        for row in VOCABULARY[np.searchsorted(_ZIPF, random.random((count, length)) * _ZIPF[-1])]
    ]


def tweets(seed, start, seconds, count, words="", *, place=CITY, spread=0.04, length=8, **columns):
    """Tweets by many users, `start` seconds into the stream, each with `words` among random ones."""
    random = np.random.default_rng(seed)
    drawn = {
        "time": START + start + np.sort(random.uniform(0, seconds, count)),
        "text": [f"{words} {sentence}".strip() for sentence in sentences(random, count, length)],
        "id": [f"{seed}-{row}" for row in range(count)],
        "user": [f"u{user}" for user in random.integers(100_000, size=count)],
        "lat": random.normal(place[0], spread, count),
        "lon": (random.normal(place[1], spread, count) + 180) % 360 - 180,
    }
    return Tweets.of(**drawn | columns)


def merged(*parts):
    whole = Tweets.concat(parts)
    whole = whole[np.argsort(whole.time, kind="stable")]
    whole.clock[:] = whole.time
    return whole


def deletion(tweet, time):
    return Tweets.of(time=[time], text="", id=tweet, deleted=True)


def detect(*parts, **settings):
    """A model that has learnt the parts, and its results."""
    model = EventDetector(EventSettings(**settings))
    return model, model.learn(merged(*parts)).results


def alerts(*parts, **settings):
    return [result for result in detect(*parts, **settings)[1] if result.status == "started"]
