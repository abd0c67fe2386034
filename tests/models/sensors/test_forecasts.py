import numpy as np
import pytest

from headrace_models.messages import DAY, QueryError
from headrace_models.sensors import Fill, SensorQuery, Sensors, SensorSettings
from headrace_models.sensors.evaluation import evaluate
from tests.models.sensors.signals import (
    START,
    STEP,
    error_and_coverage,
    of_kind,
    readings,
    row_of,
    run,
    times,
    wave,
)

UNFORESEEABLE = {
    "random walk": lambda random, count: random.normal(size=count).cumsum(),
    "heavy tails": lambda random, count: random.standard_cauchy(count).cumsum(),
    "coarse": lambda random, count: (0.1 * random.normal(size=count).cumsum()).round(),
    "door": lambda random, count: (random.random(count) < 0.03).cumsum() % 2.0,
    "new level": lambda random, count: random.normal(size=count).cumsum() + 1e3 * (np.arange(count) > 2700),
}


@pytest.mark.parametrize("horizon", [4, 30])
def test_a_daily_wave_is_foreseen_with_honest_intervals(horizon):
    values = wave(12_000)
    error, coverage = error_and_coverage(values, run(values, horizon=horizon), start=3000)
    assert error < (0.35 if horizon == 4 else 0.1)
    assert 0.87 < coverage < 0.93


def test_weekends_are_foreseen():
    hour = np.arange(24 * 7 * 20)
    values = 10.0 * ((hour % 24 > 8) & (hour % 24 < 18) & (hour // 24 % 7 < 5)) + wave(len(hour)) / 10
    outcome = run(values, times(len(hour), 3600))
    friday, saturday = (outcome.bulk.columns["values"][-24 * days + 8, 0] for days in (3, 2))
    assert friday - saturday > 7


def test_profiles_follow_the_local_clock_across_summer_time():
    change = 1_711_846_800  # Paris goes from UTC+1 to UTC+2.
    time = np.arange(change - 60 * DAY, change + 2 * DAY, 3600)
    hour = (time // 3600 + 1 + (time >= change)) % 24
    values = 10.0 * ((hour > 8) & (hour < 18)) + wave(len(time)) / 10
    local, universal = (
        error_and_coverage(values, run(values, time, timezone=zone), len(time) - 44)[0]
        for zone in ("Europe/Paris", "UTC")
    )
    assert local < universal / 3


@pytest.mark.parametrize("kind", UNFORESEEABLE)
@pytest.mark.parametrize("seed", range(3))
def test_it_is_no_worse_than_the_last_value_on_what_cannot_be_foreseen(kind, seed):
    assert error_and_coverage(UNFORESEEABLE[kind](np.random.default_rng(seed), 3000))[0] <= 1.01


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e12, 0), (1, 1e9)])
def test_scale_and_offset_do_not_matter(scale, offset):
    values = wave(2000)
    assert error_and_coverage(values * scale + offset) == pytest.approx(error_and_coverage(values), abs=0.005)


def test_a_constant_is_forecast_exactly_from_the_first_reading():
    outcome = run(np.full(500, 3.14159265), horizon=10)
    assert (outcome.bulk.columns["values"] == 3.14159265).all()
    assert len(outcome.bulk) == 500
    assert not outcome.results


@pytest.mark.parametrize("seed", range(5))
def test_wild_readings_give_only_finite_ordered_numbers(seed):
    random = np.random.default_rng(seed)
    values = random.choice([-1, 0, 1, np.nan], 3000) * 10 ** random.uniform(-320, 30, 3000)
    values = np.repeat(values, random.choice([1, 1, 1, 70], 3000))[:3000]
    outcome = run(values, np.cumsum(random.choice([0, 1e-3, 1, 1, 1, 1, 1, 1e6], 3000)), horizon=40)
    columns = outcome.bulk.columns
    assert all(np.isfinite(columns[name]).all() for name in ("step", "values", "low", "high"))
    assert ((columns["low"] <= columns["values"]) & (columns["values"] <= columns["high"])).all()
    assert columns["states"].min() >= 0
    assert np.allclose(columns["states"].sum(axis=2), 1)
    assert all(-np.inf < fill.low <= fill.value <= fill.high < np.inf for fill in of_kind(outcome, Fill))


@pytest.mark.parametrize(
    "before", [np.r_[1e9, 1e9, -1e9, 0, 1e9], np.r_[[20] * 50, [-9999] * 9], 1e3 * wave(900)]
)
def test_it_recovers_from_garbage_and_from_a_change_of_unit(before):
    assert error_and_coverage(np.r_[before, wave(3000)])[0] < 0.45


@pytest.mark.parametrize("jitter", [0, 0.05, 0.3])
def test_the_step_is_inferred_and_jitter_is_no_gap(jitter):
    time = times(1000) + STEP * np.random.default_rng(0).uniform(-jitter, jitter, 1000)
    outcome = run(wave(1000), time)
    assert outcome.bulk.columns["step"][-1] == pytest.approx(STEP, rel=jitter / 10)
    assert not outcome.results


def test_a_new_step_is_adopted():
    time = np.r_[times(100), times(100)[-1] + 60 * np.arange(1, 12)]
    assert run(wave(111), time).bulk.columns["step"][[99, -1]].tolist() == [300, 60]


def test_states_are_as_frequent_as_their_chances_say():
    values = wave(6000, noise=0.5)
    chances = run(values, thresholds={"b": [0, 1], "*": [18, 22]}).bulk.columns["states"][1000:-2, 1]
    happened = np.digitize(values[1002:], [18, 22])[:, None] == np.arange(3)
    for low in (0, 0.25, 0.5, 0.75):
        chosen = (chances >= low) & (chances <= low + 0.25)
        assert happened[chosen].mean() == pytest.approx(chances[chosen].mean(), abs=0.06)


def test_without_thresholds_the_states_are_fifths():
    model, values = Sensors(SensorSettings()), np.random.default_rng(0).random(5000)
    model.learn(readings(values))
    assert model.answer(SensorQuery(sensor="a")).thresholds == pytest.approx([0.2, 0.4, 0.6, 0.8], abs=0.12)


def test_missing_and_failed_readings_are_each_filled_once():
    truth = wave(3000)
    values, missing, failed = truth.copy(), [2000, *range(2100, 2130), 2500, 2502], [2300, 2301, 2501]
    values[failed] = np.nan
    fills = of_kind(run(np.delete(values, missing), np.delete(times(3000), missing)), Fill)
    rows = [row_of(fill) for fill in fills]
    assert rows == sorted(missing + failed)
    assert np.abs([fill.value for fill in fills] - truth[rows]).max() < 0.3
    assert (
        np.mean([fill.low <= truth[row] <= fill.high for fill, row in zip(fills, rows, strict=True)]) > 0.75
    )


def test_a_gap_of_years_gives_few_fills_and_the_new_level_is_followed():
    later = np.arange(1010) >= 1000
    values = wave(1010) + 30 * later
    outcome = run(values, times(1010) + 1000 * DAY * later)
    assert [row_of(fill) for fill in of_kind(outcome, Fill)] == list(range(1000, 1100))
    assert outcome.bulk.columns["values"][1000:, 0] == pytest.approx(values[1000:], abs=1.5)


def test_an_answer_extends_the_last_forecast_and_shows_the_history():
    model, values = Sensors(SensorSettings()), wave(2256)
    forecast = list(model.learn(readings(values[:2000])))[-1]
    answer = model.answer(SensorQuery(sensor="a", horizon=256))
    assert (answer.time, answer.values[:4], answer.low[:4]) == (forecast.time, forecast.values, forecast.low)
    assert np.abs(answer.values - values[2000:]).mean() < 1
    assert answer.history.values == values[1952:2000].tolist()
    assert [time.timestamp() for time in answer.history.times] == times(2000)[-48:].tolist()


def test_a_sensor_without_a_value_has_no_answer():
    model = Sensors(SensorSettings())
    assert not list(model.learn(readings([None, None])))
    for sensor in ("a", "b"):
        with pytest.raises(QueryError, match="no reading"):
            model.answer(SensorQuery(sensor=sensor))


def test_evaluation_scores_each_sensor_beside_the_last_value():
    values = wave(2000)
    error, state, coverage = evaluate(lambda: Sensors(SensorSettings()), readings(values))
    assert (error.model, coverage.model) == pytest.approx(error_and_coverage(values, start=400))
    assert state.model > state.baseline
    with pytest.raises(ValueError, match="No sensor"):
        evaluate(lambda: Sensors(SensorSettings()), readings(np.ones(100), START + np.arange(100)))


def test_a_long_forecast_is_smooth_between_the_leads_that_are_learnt():
    values = wave(1472, noise=0)[::2]
    forecast = run(values[:720], times(720, 2 * STEP), horizon=16).bulk.columns["values"][-1]
    assert forecast == pytest.approx(values[720:], abs=0.1)
