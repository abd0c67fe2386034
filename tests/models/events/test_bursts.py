"""The kernels against slow, obvious versions."""

import math

import numpy as np
import pytest

from headrace_models.events import bursts
from headrace_models.messages import DAY
from tests.models.events.streams import alerts, deletion, detect, merged, tweets


@pytest.mark.parametrize(("count", "expected"), [(4, 0.01), (4, 1.0), (20, 3.0), (60, 20.0)])
def test_surprise_is_close_to_the_poisson_tail(count, expected):
    tail = sum(math.exp(k * math.log(expected) - expected - math.lgamma(k + 1)) for k in range(count, 300))
    assert bursts.surprise(count, expected) == pytest.approx(-math.log(tail), abs=0.45)


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_alert_has_the_score_of_the_best_window(seed):
    history = tweets(seed, 0, 2 * DAY, 3000, lat=np.nan, user=None)
    flood = tweets(10 + seed, 2 * DAY - 7200, 7200, 12, "flood", lat=np.nan, user=None)
    stream = merged(history, flood)
    [alert] = alerts(stream, half_life=36_500 * DAY)
    rows = np.flatnonzero(np.isin(stream.id, flood.id))[: alert.size]
    learnt = (stream.time <= stream.time[rows[-1]] - 3 * 3600).sum()
    shares = (0.5 + np.arange(len(rows)) / math.e) / (learnt + 1)
    best = max(
        bursts.surprise(count, bursts.DRIFT * shares[count] * (rows[-1] - rows[-1 - count]))
        for count in range(4, len(rows))
    )
    assert alert.tweets == stream.id[rows].tolist()
    assert alert.score == pytest.approx(best / math.log(10), abs=0.051)


@pytest.mark.parametrize("seed", range(3))
def test_chains_list_exactly_the_holders_of_a_word_after_deletions(seed):
    stream = tweets(seed, 0, DAY, 700, length=6)
    gone = np.random.default_rng(seed).choice(stream.id[400:], 100, replace=False)
    model, _ = detect(stream, *(deletion(tweet, stream.time[-1] + 1) for tweet in gone), max_tweets=256)
    ring, words = model._memory.recent, model._memory.words
    kept = range(700, 700 - 256, -1)
    held = {number: set(ring.words[number % 256].tolist()) for number in kept}
    assert sum(ring.tweets["length"] == 0) == len(set(gone) & set(stream.id[-256:]))
    for key, number in zip(
        words.keys[words.keys != 0].tolist(), words.records["newest"].tolist(), strict=False
    ):
        chain = []
        while number in kept:
            chain.append(number)
            [place] = np.flatnonzero(ring.words[number % 256] == key)
            number = (back := int(ring.word_back[number % 256, place])) and number - back
        assert chain == [n for n in kept if key in held[n]]
