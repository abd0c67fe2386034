"""What is an event, and what is not."""

import numpy as np
import pytest

from headrace_models.geography import distance
from headrace_models.messages import DAY, HOUR, MINUTE
from tests.models.events.streams import CITY, START, alerts, detect, tweets

CHATTER = tweets(0, 0, 3 * DAY, 9000)
NOON = 2.5 * DAY
SQUARE, HARBOUR = (40.72, -74.01), (40.66, -73.95)
SPOT = 0.0005


def test_chatter_is_no_event():
    assert alerts(CHATTER) == []


def test_a_wide_event_starts_at_its_fifth_tweet_grows_and_ends():
    quake = tweets(1, NOON, 20 * MINUTE, 40, "Earthquake #shaking")
    results = detect(CHATTER, quake)[1]
    first, *updates, last = results
    assert (first.status, first.tweets, first.lat) == ("started", quake.id[:5].tolist(), None)
    assert first.time.timestamp() == pytest.approx(quake.time[4], abs=1e-3)
    assert first.keywords[:2] == ["earthquake", "shaking"]
    assert first.headline in quake.text
    assert [(update.status, update.size) for update in updates] == [("updated", n) for n in (8, 12, 18, 27)]
    assert (last.status, last.size, last.open) == ("ended", 40, False)
    assert last.time.timestamp() == pytest.approx(quake.time[-1] + HOUR, abs=1e-3)
    assert {result.event for result in results} == {first.event}


def test_users_and_coordinates_are_optional():
    bare = {"user": None, "id": None, "lat": np.nan, "lon": np.nan}
    [alert] = alerts(tweets(0, 0, 3 * DAY, 9000, **bare), tweets(1, NOON, 600, 20, "地震", **bare))
    assert (alert.keywords[0], alert.size, alert.tweets) == ("地震", 5, [])


@pytest.mark.parametrize(("city", "spread"), [(CITY, SPOT), (CITY, 0.004), ((-16.8, 180.0), SPOT)])
def test_a_common_word_that_gathers_in_one_place_is_a_local_event(city, spread):
    chatter = tweets(0, 0, 3 * DAY, 9000, place=city, spread=0.08)
    moved = np.array([" w12 " in f" {text} " for text in chatter.text])
    moved &= abs(chatter.time - START - NOON) < 1.5 * HOUR
    there = tweets(1, 0, 1, moved.sum(), place=city, spread=spread)
    chatter.lat[moved], chatter.lon[moved] = there.lat, there.lon
    [alert] = alerts(chatter)
    assert alert.keywords[0] == "w12"
    assert set(alert.tweets) <= set(chatter.id[moved])
    assert distance(alert.lat, alert.lon, *city) < 3 * spread * 111_000 > alert.radius


def test_a_pair_of_common_words_is_an_event():
    chatter = tweets(0, 0, 3 * DAY, 9000)
    random = np.random.default_rng(0)
    for word in ("bridge", "closed"):
        rows = random.random(len(chatter)) < 0.04
        chatter.text[rows] = f"{word} " + chatter.text[rows]
    for apart, expected in ((True, []), (False, [{"bridge", "closed"}])):
        words = ("bridge", "closed") if apart else ("bridge closed", "")
        extra = [tweets(1 + n, NOON, 2 * HOUR, 16, word) for n, word in enumerate(words)]
        assert [set(alert.keywords[:2]) for alert in alerts(chatter, *extra)] == expected


def test_two_fires_in_two_places_are_two_events():
    fires = [
        tweets(1 + n, NOON + 600 * n, 1200, 20, "fire smoke", place=place, spread=SPOT)
        for n, place in enumerate((SQUARE, HARBOUR))
    ]
    found = alerts(CHATTER, *fires)
    assert [(round(alert.lat, 2), round(alert.lon, 2)) for alert in found] == [SQUARE, HARBOUR]


def test_related_bursts_join_and_unrelated_ones_do_not():
    parts = [
        tweets(1, NOON, HOUR, 30, "boston explosion"),
        tweets(2, NOON + 900, HOUR, 30, "#PrayForBoston"),
        tweets(3, NOON + 900, HOUR, 30, "lottery winner"),
    ]
    ended = [result for result in detect(CHATTER, *parts)[1] if result.status == "ended"]
    assert sorted(result.size for result in ended) == [30, 60]


def test_a_small_aftermath_is_no_news_but_a_large_one_is():
    flood = tweets(1, 1.5 * DAY, HOUR, 30, "flood river")
    assert len(alerts(CHATTER, flood, tweets(2, 2 * DAY, HOUR, 15, "flood river"))) == 1
    assert len(alerts(CHATTER, flood, tweets(2, 2 * DAY, HOUR, 90, "flood river"))) == 2


def test_another_incident_in_the_same_street_is_news():
    parts = [
        tweets(1 + n, NOON + 3 * HOUR * n, 900, 20, f"Pippin {words}", place=SQUARE, spread=SPOT)
        for n, words in enumerate(("choir singers", "fire smoke"))
    ]
    assert ["fire" in alert.keywords for alert in alerts(CHATTER, *parts)] == [False, True]


@pytest.mark.parametrize(
    "second",
    [
        {"place": (SQUARE[0] + 0.003, SQUARE[1]), "spread": SPOT},
        {"place": HARBOUR, "spread": SPOT},
        {"lat": np.nan, "lon": np.nan},
    ],
)
@pytest.mark.parametrize("first", [{"place": SQUARE, "spread": SPOT}, {"lat": np.nan, "lon": np.nan}])
def test_incidents_that_share_only_a_common_word_are_two_events(first, second):
    chatter = tweets(0, 0, 3 * DAY, 9000)
    chatter.text[::40] = "street " + chatter.text[::40]
    parade = tweets(1, NOON, 900, 30, "street parade", **first)
    crash = tweets(2, NOON + 1800, 900, 40, "street crash", **second)
    ended = [result for result in detect(chatter, parade, crash)[1] if result.status == "ended"]
    assert [(result.keywords[0], result.size) for result in ended] == [("parade", 30), ("crash", 40)]


@pytest.mark.parametrize("seconds", [5 * MINUTE, 3 * HOUR])
@pytest.mark.parametrize("hour", [0, 8, 22])
@pytest.mark.parametrize("where", [{}, {"place": SQUARE, "spread": SPOT}])
def test_the_daily_rhythm_is_no_event(seconds, hour, where):
    days = [
        tweets(1 + day, day * DAY + hour * HOUR, seconds, 40, "morning coffee", **where) for day in range(3)
    ]
    assert alerts(CHATTER, *(day[day.time < START + 3 * DAY] for day in days)) == []


def test_a_word_of_the_morning_is_an_event_in_the_evening():
    days = [tweets(1 + day, day * DAY + 8 * HOUR, HOUR, 20, "bells") for day in range(3)]
    assert len(alerts(CHATTER, *days, tweets(9, 2 * DAY + 20 * HOUR, HOUR, 40, "bells"))) == 1


def test_a_busy_station_is_no_event_but_can_have_one():
    station = tweets(1, 0, 3 * DAY, 2000, "train platform", place=SQUARE, spread=SPOT)
    assert alerts(CHATTER, station) == []
    [alert] = alerts(CHATTER, station, tweets(2, NOON, 900, 15, "evacuated", place=SQUARE, spread=SPOT))
    assert (alert.keywords[0], round(alert.lat, 2)) == ("evacuated", SQUARE[0])


@pytest.mark.parametrize(
    "bot",
    [
        {"user": "bot"},
        {"user": "bot", "place": SQUARE, "spread": 0},
        {"user": None, "text": [f"Cheap watches, now {n}% off https://x.example/{n}" for n in range(500)]},
    ],
)
def test_one_bot_is_no_event_and_hides_none(bot):
    spam = tweets(1, NOON, HOUR, 500, "cheap watches", **bot)
    fire = tweets(2, NOON + 600, 1200, 15, "fire", place=SQUARE, spread=SPOT)
    assert [alert.keywords[0] for alert in alerts(CHATTER, spam, fire)] == ["fire"]


def test_reposts_count_for_less():
    [reposted] = alerts(CHATTER, tweets(1, NOON, 600, 30, "flood", repost=True))
    assert reposted.size == 10
    assert alerts(CHATTER, tweets(1, NOON, 600, 300, text="RT @ann: my cat plays the piano")) == []


def test_the_first_day_is_for_learning():
    assert alerts(CHATTER, tweets(1, 5 * HOUR, 600, 40, "flood")) == []
    assert len(alerts(CHATTER, tweets(1, 5 * HOUR, 600, 40, "flood"), warm_up=HOUR)) == 1


@pytest.mark.parametrize("gap", [7 * HOUR, 400 * DAY])
def test_the_return_after_an_outage_is_no_event(gap):
    back = 3 * DAY + gap
    backlog, flood = tweets(1, back, 10, 3000), tweets(2, back + 10, 60, 10, "flood")
    assert [alert.keywords[0] for alert in alerts(CHATTER, backlog, flood)] == ["flood"]


def test_ignored_words_mark_nothing():
    assert alerts(CHATTER, tweets(1, NOON, 600, 30, "#FollowFriday"), ignore=("followfriday",)) == []


@pytest.mark.parametrize("per_hour", [100, 1_000_000])
def test_false_alerts_stay_within_the_setting_at_any_rate(per_hour):
    seconds = 30_000 / per_hour * HOUR
    allowed, days = 1000 if per_hour > 1000 else 2, seconds / DAY
    found = alerts(
        tweets(5, 0, seconds, 30_000),
        false_alerts=allowed,
        warm_up=seconds / 4,
        window=min(3 * HOUR, seconds / 8),
    )
    assert len(found) <= allowed * days
