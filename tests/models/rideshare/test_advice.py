"""Answers in cities whose true chances are known."""

import math
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from headrace_models.batches import Trips
from headrace_models.messages import DAY, HOUR
from headrace_models.rideshare import Rideshare, RideshareSettings
from headrace_models.rideshare.evaluation import evaluate
from tests.models.rideshare.city import GOAL, MONDAY, ask, at, merged, metres, poisson, taught, trips

ELSEWHERE = (-4000, 3000)


def chance(an_hour, seconds=960):
    return 1 - math.exp(-an_hour * seconds / HOUR)


def stated(model, **fields):
    return ask(model, **fields).spots[0].probability


def between(starts, first_hour, last_hour):
    return starts[(starts % DAY >= first_hour * HOUR) & (starts % DAY < last_hour * HOUR)]


@pytest.mark.parametrize("an_hour", [0.5, 2, 6])
def test_the_probability_is_that_of_poisson_departures(an_hour):
    model = taught(trips(poisson(an_hour, 42)), trips(poisson(10, 42, seed=1), ELSEWHERE))
    mean = np.mean([stated(model, time=MONDAY + 43 * DAY + hour * HOUR) for hour in range(24)])
    assert mean == pytest.approx(chance(an_hour), abs=0.04)


def test_the_expected_wait_is_that_of_poisson_departures():
    (spot,) = ask(taught(trips(np.arange(0, 7 * DAY, 600) + MONDAY))).spots
    waits = np.random.default_rng(0).exponential(-960 / math.log(1 - spot.probability), 100_000)
    assert spot.expected_wait == pytest.approx(waits[waits < 960].mean(), rel=0.02)


def test_a_busy_place_beats_a_quiet_one_where_every_taxi_fits():
    model = taught(
        trips(poisson(0.3, 14), (-300, 0)),
        trips(poisson(6, 14, seed=1), (300, 0)),
        trips(poisson(20, 14, seed=2), (300, 0), ELSEWHERE),
    )
    advice = ask(model)
    assert advice.should_wait
    assert metres(advice.spots[0]) == pytest.approx((300, 0), abs=1)
    assert advice.spots[0].walk == pytest.approx(300 / 1.4, abs=1)
    assert [spot.probability for spot in advice.spots] == sorted(
        (s.probability for s in advice.spots), reverse=True
    )
    assert len(ask(model, count=1).spots) == 1


def test_the_limits_of_both_walks_hold():
    model = taught(trips(poisson(10, 7), (600, 0), (5000, 600)))
    assert ask(model).should_wait
    assert not ask(model, walk_start=300).should_wait
    assert not ask(model, walk_end=400).should_wait
    assert stated(model, walk_start=0, walk_end=0, wait=0) == 0


@pytest.mark.parametrize("middle", [(-16.8, 179.999), (78.2, 15.6), (0.0001, -0.0001)])
def test_any_place_on_earth_works(middle):
    spot = ask(taught(trips(poisson(10, 3), (300, -200), middle=middle)), middle=middle).spots[0]
    assert (spot.lat, spot.lon) == pytest.approx(at(300, -200, middle), abs=2e-5)


def test_no_history_means_do_not_wait():
    for model in (Rideshare(RideshareSettings(threshold=0)), taught(trips(poisson(10, 2), ELSEWHERE))):
        advice = ask(model)
        assert not advice.should_wait
        assert [(spot.lat, spot.lon, spot.probability, spot.walk) for spot in advice.spots] == [
            (*at(0, 0), 0, 0)
        ]


def test_a_stray_trip_or_two_neither_move_nor_hold_a_rider():
    advice = ask(taught(trips(MONDAY + np.array([0, DAY]), (400, 0))))
    assert (advice.should_wait, [spot.walk for spot in advice.spots]) == (False, [0])
    assert not ask(taught(trips([MONDAY]))).should_wait


@pytest.mark.parametrize("an_hour", [2, 10, 60])
def test_riders_seldom_walk_where_no_place_is_better(an_hour):
    starts = poisson(an_hour, 4)
    origins = np.random.default_rng(1).uniform(-2000, 2000, (2, len(starts)))
    model = taught(trips(starts, origins))
    riders = np.random.default_rng(2).uniform(-1200, 1200, (200, 2))
    assert np.mean([ask(model, rider).spots[0].walk > 0 for rider in riders]) < 0.1


def test_the_time_of_day_follows_daylight_saving():
    zone = ZoneInfo("America/New_York")  # The clocks went forward on 10 March 2024.

    def local(day, hour):
        return datetime(2024, 3, day, hour, tzinfo=zone).timestamp()

    mornings = trips([local(day, 8) + second for day in range(1, 10) for second in range(0, 1800, 120)])
    followed, fixed = taught(mornings, timezone=zone.key), taught(mornings)
    assert stated(followed, time=local(11, 8)) > stated(followed, time=local(11, 9)) + 0.3
    assert stated(fixed, time=local(11, 9)) > stated(fixed, time=local(11, 8)) + 0.3


def test_a_place_keeps_its_own_hours_and_days_in_a_city_that_never_rests():
    starts = between(poisson(12, 21), 7, 10)
    model = taught(trips(starts[(starts - MONDAY) // DAY % 7 < 5]), trips(poisson(20, 21, seed=1), ELSEWHERE))
    tuesday, saturday = MONDAY + 22 * DAY, MONDAY + 26 * DAY
    assert stated(model, time=tuesday + 8.4 * HOUR) > 0.8
    assert stated(model, time=tuesday + 16 * HOUR) < 0.1
    assert not ask(model, time=saturday + 8.4 * HOUR).should_wait


def test_a_rush_in_the_last_minutes_counts_and_then_fades():
    usual = trips(poisson(1, 14)), trips(poisson(20, 14, seed=1), ELSEWHERE)
    rush = trips(MONDAY + 14 * DAY - np.arange(20) * 60, goal=ELSEWHERE)
    calm, busy, now = taught(*usual), taught(*usual, rush), MONDAY + 14 * DAY + 600
    assert stated(busy, time=now) > 1.5 * stated(calm, time=now)
    assert stated(busy, time=now + 6 * HOUR) == pytest.approx(stated(calm, time=now + 6 * HOUR), rel=0.1)


def test_old_trips_fade():
    old, new = trips(poisson(4, 14), (300, 0)), trips(poisson(3, 14, 1, MONDAY + 14 * DAY), (-300, 0))
    assert metres(ask(taught(old, new, half_life=7 * DAY), time=MONDAY + 29 * DAY).spots[0])[0] < 0
    assert len(ask(taught(old, new, history=10 * DAY)).spots) == 2


def test_an_outage_is_not_taken_for_a_lull():
    whole = merged(trips(poisson(2, 14)), trips(poisson(40, 14, seed=1), ELSEWHERE))
    broken = whole[(whole.start < MONDAY + 7 * DAY) | (whole.start > MONDAY + 9.9 * DAY)]
    times = MONDAY + 15 * DAY + HOUR * np.arange(24)
    with_gap, without = (
        [stated(model, time=time) for time in times] for model in map(taught, (broken, whole))
    )
    assert np.mean(with_gap) == pytest.approx(np.mean(without), rel=0.1)


def test_records_that_come_days_out_of_order_count_and_do_not_bias_the_model():
    batch = merged(trips(poisson(2, 28)), trips(poisson(10, 28, seed=1), ELSEWHERE))
    order = np.argsort(batch.time + np.random.default_rng(0).uniform(0, 3 * DAY, len(batch)))
    model = Rideshare(RideshareSettings())
    assert not model.learn(batch[order]).rejected
    times = MONDAY + 29 * DAY + HOUR * np.arange(24)
    late, prompt = (np.mean([stated(one, time=time) for time in times]) for one in (model, taught(batch)))
    assert late == pytest.approx(prompt, abs=0.04)
    assert model.quality()["bias"] == pytest.approx(1, abs=0.1)


def test_its_record_of_hits_corrects_a_wrong_assumption():
    """Taxis leave in convoys of four, so a count of them overstates the chance of catching one."""
    convoys = np.repeat(poisson(1, 42), 4)
    model = taught(trips(convoys))
    mean = np.mean([stated(model, time=MONDAY + 43 * DAY + 4 * n * HOUR) for n in range(6)])
    assert abs(mean - chance(1)) < (chance(4) - chance(1)) / 3


def test_the_busiest_places_of_the_last_hour_are_current():
    now = MONDAY + DAY
    model = taught(
        trips(now - np.arange(5) * 60), trips([now], ELSEWHERE), trips([MONDAY] * 9, GOAL, ELSEWHERE)
    )
    places = list(model.current().values())
    assert [place.pickups for place in places] == [5, 1]
    assert metres(places[1]) == pytest.approx(ELSEWHERE, abs=2)
    assert Rideshare(RideshareSettings()).current() == {}


def test_evaluation_compares_with_staying_put():
    starts = poisson(3, 10, seed=1)
    around = np.random.default_rng(0).uniform(-450, 450, (2, len(starts)))
    batch = merged(trips(poisson(4, 10)), trips(starts, around))
    measures = {found.name: found for found in evaluate(lambda: Rideshare(RideshareSettings()), batch)}
    assert measures["rides"].model > measures["rides"].baseline + 0.1
    assert measures["bias"].model == pytest.approx(1, abs=0.15)
    with pytest.raises(ValueError, match="takes 250 trips"):
        evaluate(lambda: Rideshare(RideshareSettings()), batch[:100])


def test_unusable_records_are_refused_with_a_reason():
    model = taught(trips([MONDAY], vehicle="a"))
    batch = Trips.concat(
        [
            trips([MONDAY + 40], vehicle="a"),
            trips([MONDAY + 40], vehicle="b"),
            trips([MONDAY - 100 * DAY]),
            Trips.of(**vars(trips([MONDAY])) | {"to_lat": 0, "to_lon": 0}),
            Trips.of(**vars(trips([MONDAY])) | {"start": MONDAY + HOUR}),
        ]
    )
    reasons = {row: reason.partition(":")[0] for row, reason in model.learn(batch).rejected}
    assert reasons == {0: "duplicate", 2: "late", 3: "unusable", 4: "unusable"}
