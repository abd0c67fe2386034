"""Repeats, deletions, time-outs, queries and limits."""

import msgspec
import numpy as np
import pytest

from headrace_models.batches import Tweets
from headrace_models.events import EventDetector, EventQuery, EventSettings
from headrace_models.events.evaluation import evaluate
from headrace_models.messages import DAY, HOUR, QueryError
from headrace_models.text import hash_names
from tests.models.events.streams import START, alerts, deletion, detect, merged, tweets

CHATTER = tweets(0, 0, 2 * DAY, 4000)
SQUARE = (40.72, -74.01)
FIRE = tweets(777, 2 * DAY, 600, 12, "fire", place=SQUARE, spread=0.0005)
END = FIRE.time[-1]


def saved(stored, model):
    return {key: row for key, row in (stored | model.rows()).items() if row is not None}


def test_tweets_delivered_twice_count_once():
    assert detect(CHATTER, CHATTER, FIRE, FIRE)[1] == detect(CHATTER, FIRE)[1] != []


@pytest.mark.parametrize("later", [0, 2 * DAY])
def test_a_deleted_tweet_leaves_the_state_and_its_event(later):
    model, _ = detect(CHATTER, FIRE, tweets(2, 2 * DAY + 600, later, int(later / 200)), max_tweets=512)
    [before] = model.answer(EventQuery(window=9 * DAY)).events
    stored, tweet = saved({}, model), before.tweets[0]
    traces = [before.headline.encode(), msgspec.msgpack.encode(tweet)]
    assert all(trace in b"".join(stored.values()) for trace in traces)

    [result] = model.learn(deletion(tweet, END + later + 1))
    assert (result.status, result.event, result.size) == ("updated", before.event, 11)
    assert result.open == (not later)
    assert result.headline in set(FIRE.text) - {before.headline}
    assert tweet not in result.tweets
    everything = b"".join(saved(stored, model).values()) + msgspec.msgpack.encode(model.current())
    assert not any(trace in everything for trace in traces)
    assert not model.learn(deletion(tweet, END + later + 2)).results


def test_a_deleted_tweet_is_no_report_and_leaves_no_user_or_place():
    model, _ = detect(CHATTER, FIRE[:4])
    traces = [FIRE.text[2].encode(), FIRE.lat[2].tobytes(), hash_names([FIRE.user[2]]).tobytes()]
    stored = saved({}, model)
    assert all(trace in b"".join(stored.values()) for trace in traces)
    assert not model.learn(deletion(FIRE.id[2], FIRE.time[3])).results
    stored = saved(stored, model)
    assert not any(trace in b"".join(stored.values()) for trace in traces)
    assert model.learn(FIRE[4:]).results[0].tweets == FIRE.id[[0, 1, 3, 4, 5]].tolist()


def test_tweets_on_show_can_be_deleted_after_many_more_have_come():
    storm = tweets(888, 2 * DAY, 1800, 1060, "storm")
    storm.text[650:690] = [f"storm warning{n}" for n in range(40)]
    model, _ = detect(CHATTER, storm[:1040], max_tweets=256)
    [event] = model.current().values()
    assert event.headline.startswith("storm warning")
    [result] = model.learn(deletion(event.tweets[0], storm.time[-1]))
    assert event.headline.encode() not in b"".join(saved({}, model).values())
    assert result.size == event.size - 1


def test_a_tweet_that_follows_its_deletion_is_dropped():
    [alert] = alerts(CHATTER, deletion(FIRE.id[0], FIRE.time[0] - 1), FIRE)
    assert alert.tweets == FIRE.id[1:6].tolist()


def test_an_event_whose_tweets_are_all_deleted_ends_and_is_forgotten():
    model, _ = detect(CHATTER, FIRE)
    *_, last = model.learn(Tweets.concat([deletion(tweet, END + 1) for tweet in FIRE.id]))
    assert (last.status, last.size, last.headline, last.keywords) == ("ended", 0, "", [])
    assert model.current() == {}


def test_an_event_ends_when_the_stream_falls_quiet():
    model, _ = detect(CHATTER, FIRE)
    assert not model.advance(END + HOUR - 1).results
    assert [event.open for event in model.current().values()] == [True]
    assert [result.status for result in model.advance(END + HOUR + 1)] == ["ended"]
    assert [event.open for event in model.current().values()] == [False]


def test_a_clock_that_is_years_ahead_ends_nothing():
    history = merged(CHATTER, FIRE)
    history.clock[:] = START + 1000 * DAY
    model = EventDetector(EventSettings())
    assert model.learn(history).results == detect(CHATTER, FIRE)[1]
    assert not model.advance(history.clock[0] + 60).results


def test_a_late_tweet_is_rejected_and_changes_nothing():
    model, _ = detect(CHATTER, FIRE)
    before = model.rows(everything=True)
    [(row, reason)] = model.learn(tweets(3, DAY, 1, 1, clock=END)).rejected
    assert (row, reason[:5]) == (0, "late:")
    assert model.rows(everything=True) == before


def test_queries_choose_by_time_and_place():
    model, _ = detect(CHATTER, tweets(1, 1.25 * DAY, 600, 30, "storm"), FIRE)

    def ask(**query):
        return [event.keywords[0] for event in model.answer(EventQuery(**query)).events]

    assert ask() == ["fire", "storm"]
    assert ask(window=HOUR) == ["fire"]
    assert ask(count=1) == ask(time=START + 1.3 * DAY, window=2 * HOUR) == ["storm"]
    assert ask(lat=SQUARE[0] + 0.01, lon=SQUARE[1]) == ["fire"]
    assert ask(lat=SQUARE[0] + 0.01, lon=SQUARE[1], radius=500) == []
    with pytest.raises(QueryError, match="both"):
        ask(lat=1)


def test_a_new_region_says_that_it_is_warming_up():
    answer = EventDetector(EventSettings()).answer(EventQuery())
    assert (answer.events, answer.warming_up) == ([], True)


def test_the_oldest_events_make_room_and_each_ends_once():
    words = ["storm", "quake", "riot", "flood"]
    parts = [tweets(1 + n, 1.5 * DAY + 60 * n, 50, 6, word) for n, word in enumerate(words)]
    model, results = detect(CHATTER, *parts, max_events=2)
    assert [result.keywords[0] for result in results if result.status == "ended"] == words
    assert sorted(event.keywords[0] for event in model.current().values()) == ["flood", "riot"]


def test_odd_texts_give_small_results():
    odd = Tweets.of(time=np.full(4, END), text=["", "\0", "the of and", "😀" * 100_000])
    long = tweets(
        1, 2 * DAY, 60, 80, "\0 flood", length=15_000, id=[f"{n}".ljust(256, "\0") for n in range(80)]
    )
    results = detect(CHATTER, odd, long)[1]
    assert results[0].keywords[0] == "flood"
    assert max(len(msgspec.json.encode(result)) for result in results) < 100_000


def test_evaluation_finds_what_it_planted():
    measures = {
        m.name: m for m in evaluate(lambda: EventDetector(EventSettings()), tweets(0, 0, 4 * DAY, 10_000))
    }
    assert measures["wide"].model == 1
    assert measures["local"].model >= 0.9 > measures["local"].baseline
    assert measures["delay"].model < measures["delay"].baseline
    assert measures["false alerts"].model <= 1


@pytest.mark.parametrize(("count", "message"), [(100, "at least"), (6000, "warm_up")])
def test_evaluation_refuses_too_little(count, message):
    with pytest.raises(ValueError, match=message):
        evaluate(lambda: EventDetector(EventSettings()), tweets(0, 0, HOUR, count))
