"""GPS points become trips."""

import numpy as np
import pytest

from headrace_models.batches import Positions
from headrace_models.messages import DAY, HOUR
from headrace_models.rideshare import Rideshare, RideshareSettings
from tests.models.rideshare.city import MONDAY, at, trips

# Seconds, metres east, occupied: a taxi waits, drives 1,800 m with a passenger, and stops.
RIDE = [(0, 0, 0), (60, 0, 1), (120, 600, 1), (180, 1200, 1), (240, 1800, 1), (300, 1800, 0)]


def points(rows, vehicle="a", since=MONDAY):
    seconds, east, occupied = np.array(rows, float).T
    lat, lon = at(east, 0)
    no_fix = np.isnan(east)
    lat, lon = np.where(no_fix, 0, lat), np.where(no_fix, 0, lon)
    return Positions.of(vehicle=vehicle, time=since + seconds, lat=lat, lon=lon, occupied=occupied)


def spans(outcome):
    return [(trip.start.timestamp() - MONDAY, trip.end.timestamp() - MONDAY) for trip in outcome]


def kinds(outcome):
    return [(row, reason.partition(":")[0]) for row, reason in outcome.rejected]


def learn(rows):
    return Rideshare(RideshareSettings()).learn(points(rows))


def test_a_trip_runs_from_the_first_occupied_point_to_the_last():
    (trip,) = learn(RIDE)
    assert spans([trip]) == [(60, 240)]
    assert (trip.vehicle, trip.time) == ("a", trip.end)
    assert (trip.from_lat, trip.from_lon, trip.to_lat, trip.to_lon) == pytest.approx(
        (*at(0, 0), *at(1800, 0))
    )


@pytest.mark.parametrize(
    ("extra", "rejected"),
    [
        ((150, 90_000, 1), None),
        ((150, 90_000, 0), None),
        ((150, 900, 0), None),
        ((150, np.nan, 0), "unusable"),
        ((120, 600, 1), "duplicate"),
        ((100, 400, 0), "late"),
    ],
    ids=["jump", "vacant jump", "flicker", "no fix", "duplicate", "late"],
)
def test_dirt_in_the_middle_leaves_the_trip_whole(extra, rejected):
    outcome = learn([*RIDE[:3], extra, *RIDE[3:]])
    assert spans(outcome) == [(60, 240)]
    assert kinds(outcome) == ([(3, rejected)] if rejected else [])


def test_a_jump_is_neither_pick_up_nor_drop_off():
    (trip,) = learn([RIDE[0], (30, -50_000, 1), *RIDE[1:5], (270, 50_000, 1), RIDE[5]])
    assert (trip.from_lon, trip.to_lon) == pytest.approx((at(0, 0)[1], at(1800, 0)[1]))


def test_a_first_point_in_the_wrong_place_is_outvoted():
    assert spans(learn([(-300, 900_000, 0), *((-60 * n, 0, 0) for n in (4, 3, 2, 1)), *RIDE])) == [(60, 240)]


def test_a_lone_point_from_the_future_does_not_silence_a_vehicle():
    outcome = learn([(-60, 0, 0), (400 * DAY, 0, 0), *RIDE])
    assert (spans(outcome), outcome.rejected) == ([(60, 240)], [])


def test_a_quick_change_of_passengers_makes_two_trips():
    back = [(310, 1800, 1), (400, 900, 1), (460, 900, 0)]
    assert spans(learn(RIDE + back)) == [(60, 240), (310, 400)]


@pytest.mark.parametrize(
    "rows",
    [
        RIDE[1:],
        [(0, 0, 0), (60, 600, 1), (120, 1200, 0), (180, 1800, 0)],
        [(0, 0, 0), (60, 0, 1), (600, 50, 1), (660, 50, 0)],
        [(-HOUR, -9000, 0), *RIDE[1:]],
        [*RIDE[:5], (HOUR, 9000, 0), (HOUR + 60, 9000, 0)],
        [*RIDE[:3], (2 * HOUR, 1800, 1), (2 * HOUR + 60, 1800, 0)],
    ],
    ids=["begun before", "meter blinks", "goes nowhere", "pick-up unseen", "drop-off unseen", "long silence"],
)
def test_no_trip_is_made_up(rows):
    assert spans(learn(rows)) == []


def test_a_gap_at_a_rank_or_in_a_tunnel_loses_nothing():
    assert spans(learn([(-HOUR, 0, 0), *RIDE[1:3], (800, 6000, 1), (860, 6000, 0)])) == [(60, 800)]


@pytest.mark.parametrize("by_record", [False, True])
def test_a_possible_flicker_becomes_a_drop_off_when_nothing_follows(by_record):
    model = Rideshare(RideshareSettings())
    assert spans(model.learn(points([*RIDE[:5], (300, 2400, 0)]))) == []
    assert spans(model.advance(MONDAY + 360)) == []
    outcome = model.learn(trips([MONDAY])) if by_record else model.advance(MONDAY + 600)
    assert spans(outcome) == [(60, 240)]
    assert spans(model.advance(np.inf)) == []


def test_a_clock_that_jumps_by_years_cuts_no_trip():
    batch = points(RIDE)
    batch.clock[3:] += 3000 * DAY
    assert spans(Rideshare(RideshareSettings()).learn(batch)) == [(60, 240)]


def test_vehicles_over_the_limit_are_refused_until_others_fall_idle():
    model = Rideshare(RideshareSettings(max_vehicles=1))
    model.learn(points(RIDE))
    assert kinds(model.learn(points(RIDE[:1], "b"))) == [(0, "limit")]
    assert [trip.vehicle for trip in model.learn(points(RIDE, "b", MONDAY + 3 * HOUR))] == ["b"]


@pytest.mark.parametrize("seed", range(3))
def test_clean_points_give_every_run_of_occupied_ones(seed):
    random, batches, expected = np.random.default_rng(seed), [], set()
    for vehicle in "abcdefgh":
        rows, east = [], 0
        for _ in range(10):
            start = 60 * (len(rows) + int(random.integers(1, 4)))
            rows += [(time, east, 0) for time in range(60 * len(rows), start, 60)]
            for _ in range(random.integers(2, 9)):
                east += random.uniform(250, 900)
                rows.append((60 * len(rows), east, 1))
            expected.add((vehicle, start, rows[-1][0]))
        batches.append(points([*rows, (60 * len(rows), east, 0)], vehicle))
    batch = Positions.concat(batches)
    batch = batch[np.argsort(batch.time, kind="stable")]
    found = list(Rideshare(RideshareSettings()).learn(Positions.of(**vars(batch) | {"clock": batch.time})))
    assert sorted((trip.vehicle, *spans([trip])[0]) for trip in found) == sorted(expected)
