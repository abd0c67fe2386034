"""The log of trips and the passes over it, against plain arrays."""

import numpy as np
import pytest

from headrace_models.batches import Trips
from headrace_models.geography import distance
from headrace_models.messages import DAY
from headrace_models.rideshare import Rideshare, RideshareSettings, scanning
from headrace_models.rideshare.plane import plane_at
from headrace_models.rideshare.rhythm import WEIGHTS
from headrace_models.rideshare.trip_log import BLOCK, SLOT
from tests.models.rideshare.city import MONDAY, ask, at, poisson, trips

great_circle = np.vectorize(distance)


def scattered(an_hour, days, seed=0):
    """Trips all over the middle of town, up to a day out of order."""
    random, starts = np.random.default_rng(seed), poisson(an_hour, days, seed)
    starts = starts[np.argsort(starts + random.uniform(0, DAY, len(starts)))]
    origins, goals = random.normal(0, 600, (2, 2, len(starts)))
    return trips(
        starts, origins, goals, vehicle=[str(number) for number in random.integers(500, size=len(starts))]
    )


def fitting(log, now):
    weights = np.ones(1000, WEIGHTS)
    zones = (plane_at(*at(100, 0)), 800.0), (plane_at(*at(0, -300)), 500.0)
    return scanning.fitting_trips(
        log.trips, log.blocks, *zones, np.zeros((0, 0), bool), now, int(MONDAY // SLOT), weights
    )


def test_a_pass_finds_exactly_the_fitting_trips():
    model, now = Rideshare(RideshareSettings()), MONDAY + 4 * DAY
    model.learn(scattered(30, 5))
    kept = model.log.trips
    columns = [kept[name].astype(float) for name in ("from_lat", "from_lon", "to_lat", "to_lon")]
    away = great_circle(*at(100, 0), *columns[:2])
    fits = (away <= 800) & (great_circle(*at(0, -300), *columns[2:]) < 500) & (kept["start"] + 600 <= now)
    found = fitting(model.log, now)
    assert fits.sum() > 300
    assert np.hypot(found["east"], found["north"]) == pytest.approx(away[fits], abs=0.1)


def test_a_sample_of_many_fitting_trips_stands_for_them_all():
    model, starts = Rideshare(RideshareSettings()), poisson(2000, 2)
    model.learn(trips(starts, goal=(0, -300)))
    found = fitting(model.log, MONDAY + 3 * DAY)
    assert len(found) < len(starts) / 2
    assert found["broad"].sum() == pytest.approx(len(starts), rel=0.001)


@pytest.mark.parametrize("limits", [{"max_trips": 1000}, {"history": 3 * DAY}])
def test_state_levels_off_and_changed_rows_restore_the_same_future(limits):
    settings, batch = RideshareSettings(**limits), scattered(15, 20)
    batch = Trips.concat([batch[:3000], batch[2900:3000], batch[3000:]])
    whole, pieced, stored, rejected = Rideshare(settings), Rideshare(settings), {}, []
    expected = whole.learn(batch).rejected
    for number, start in enumerate(range(0, len(batch), 333)):
        rejected += [
            (start + row, reason) for row, reason in pieced.learn(batch[start : start + 333]).rejected
        ]
        stored = {key: row for key, row in (stored | pieced.rows()).items() if row is not None}
        assert sum(map(len, stored.values())) < 60_000
        if number % 2:
            pieced = Rideshare(settings)
            pieced.restore(stored)
    assert rejected == expected
    assert {row for row, _ in rejected} >= set(range(3000, 3100))
    assert stored == whole.rows(everything=True)
    assert ask(pieced, goal=(0, 0)) == ask(whole, goal=(0, 0))


def test_a_checkpoint_holds_only_the_new_trips():
    model, batch = Rideshare(RideshareSettings()), scattered(40, 10)
    model.learn(batch[:-5])
    model.rows()
    model.learn(batch[-5:])
    assert sum(map(len, model.rows().values())) < 2 * BLOCK * 32


@pytest.mark.parametrize("change", [{"history": 2 * DAY}, {"max_trips": 512}, {"timezone": "Asia/Kathmandu"}])
def test_settings_may_change_at_a_restart(change):
    before, batch = Rideshare(RideshareSettings()), scattered(100, 6)
    before.learn(batch[:-10])
    after = Rideshare(RideshareSettings(**change))
    after.restore(before.rows())
    after.learn(batch[-10:])
    assert ask(after, goal=(0, 0)).spots[0].probability > 0.05
