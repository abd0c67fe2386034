"""The `events` model alone, on a file of tweets or on generated ones.

python benchmarks/models/events.py speed [FILE]           batch sizes, beside river's TextClust
python benchmarks/models/events.py false-alerts [FILE]    shuffled tweets at three rates
python benchmarks/models/events.py memory                 a million tweets of ever new words
"""

import argparse
import resource
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from headrace.inputs.files import read_file
from headrace.inputs.options import InputOptions
from headrace_models.batches import Tweets
from headrace_models.events import EventDetector, EventSettings
from headrace_models.messages import DAY, HOUR

PEER_TWEETS = 5000


def chatter(count, per_hour, first=0):
    """Located tweets of 15 words from a vocabulary without end."""
    random = np.random.default_rng(first)
    ranks = (10 * random.pareto(0.25, (count, 15))).clip(0, 1e15).astype(np.int64)
    return Tweets.of(
        time=1.7e9 + (first + np.arange(count)) * HOUR / per_hour,
        text=[" ".join(f"word{rank}" for rank in row) for row in ranks.tolist()],
        id=[str(first + row) for row in range(count)],
        user=[str(user) for user in random.integers(100_000, size=count)],
        lat=random.laplace(40.7, 0.03, count),
        lon=random.laplace(-74, 0.03, count),
    )


def feed(model, tweets, size=10_000):
    """The alerts, and the tweets taken in a CPU second."""
    began = time.process_time()
    results = [
        result for row in range(0, len(tweets), size) for result in model.learn(tweets[row : row + size])
    ]
    return sum(result.status == "started" for result in results), len(tweets) / (time.process_time() - began)


def text_clust(tweets):
    from river import cluster, feature_extraction

    model = feature_extraction.BagOfWords() | cluster.TextClust(real_time_fading=False)
    began = time.process_time()
    for text in tweets.text:
        model.learn_one(text)
    return len(tweets) / (time.process_time() - began)


def speed(tweets):
    feed(EventDetector(EventSettings(warm_up=0)), tweets[:20_000])
    peer = text_clust(tweets[:PEER_TWEETS])
    print(f"TextClust          {peer:8,.0f} tweets/s")
    for size in (10_000, 100, 1):
        model, alone = EventDetector(EventSettings()), max(0, len(tweets) - 10_000) if size == 1 else 0
        feed(model, tweets[:alone])
        _, rate = feed(model, tweets[alone:], size)
        print(f"batches of {size:6,}  {rate:8,.0f} tweets/s, {rate / peer:.0f} times TextClust")


def false_alerts(tweets):
    _, distinct = np.unique(tweets.text, return_index=True)
    tweets = tweets[np.random.default_rng(0).permutation(distinct)]
    for per_hour, settings in ((100, (0.05, 1)), (3600, (0.05, 10)), (1_000_000, (0.05, 1000))):
        times = 1.7e9 + np.arange(len(tweets)) * HOUR / per_hour
        span = times[-1] - times[0]
        warm_up, window = min(DAY, span / 2), min(3 * HOUR, span / 8)
        for setting in settings:
            model = EventDetector(EventSettings(false_alerts=setting, warm_up=warm_up, window=window))
            alerts, _ = feed(model, replace(tweets, time=times, clock=times))
            allowed = setting * (span - warm_up) / DAY
            print(
                f"{per_hour:9,} an hour, false_alerts={setting:<5} {alerts:3} alerts, {allowed:.2g} allowed"
            )


def memory(step=10_000):
    model, alerts = EventDetector(EventSettings(warm_up=900)), 0
    for first in range(0, 1_000_000, step):
        found, rate = feed(model, chatter(step, 1_000_000, first))
        alerts += found
        if (first + step) % 200_000 == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"{first + step:9,} tweets: process {peak:.0f} MB, {rate:,.0f} tweets/s, {alerts} alerts")
    stored = sum(len(row) for row in model.rows().values() if row)
    model.learn(chatter(10, 1_000_000, 1_000_000))
    began = time.process_time()
    changed = sum(len(row) for row in model.rows().values() if row)
    took = time.process_time() - began
    print(f"state {stored / 1e6:.0f} MB; 10 more tweets change {changed / 1e6:.1f} MB in {took * 1e3:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["speed", "false-alerts", "memory"])
    parser.add_argument("file", type=Path, nargs="?")
    options = parser.parse_args()
    if options.measure == "memory":
        return memory()
    tweets = (
        read_file("tweets", options.file, InputOptions(), []).batch if options.file else chatter(130_000, 200)
    )
    return speed(tweets) if options.measure == "speed" else false_alerts(tweets)


if __name__ == "__main__":
    main()
