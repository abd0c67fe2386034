"""Faults and alerts."""

import msgspec
import numpy as np
import pytest

from headrace_models.sensors import Alert, AlertRule, Sensors, SensorSettings
from tests.models.sensors.signals import (
    START,
    STEP,
    error_and_coverage,
    faults,
    of_kind,
    readings,
    row_of,
    run,
    times,
    wave,
)

FROST = AlertRule(name="frost", sensors="a*", below=16, within=6)


def test_a_healthy_sensor_has_no_faults():
    assert faults(run(wave(10_000).round(1))) == []


def test_each_fault_is_named_once():
    values = wave(3000)
    values[1000] += 3
    values[1500:1530] -= 2
    values[2000:2200] = values[2000]
    assert faults(run(values)) == [("spike", 1000), ("shift", 1500), ("stuck", 2020)]


@pytest.mark.parametrize(("length", "allowed"), [(1, 1.05), (3, 1.15), (100, 1.25)])
def test_garbage_does_not_poison_later_forecasts(length, allowed):
    """What it may cost is the readings that it hid."""
    clean = wave(3000)
    values = clean.copy()
    values[2000 : 2000 + length] = -1e12
    after = 2001 + length
    error, coverage = error_and_coverage(clean, run(values), after)
    assert error < allowed * error_and_coverage(clean, start=after)[0]
    assert 0.85 < coverage < 0.95


def test_a_sensor_that_often_spikes_is_not_believed_when_it_jumps():
    values = wave(1001)
    values[200::200] = 85
    assert run(values).bulk.columns["values"][-1] == pytest.approx(values[-2], abs=0.01)


def test_resting_at_zero_each_night_becomes_normal():
    found = faults(run(np.maximum(wave(288 * 20) - 20, 0)))
    assert [kind for kind, _ in found] == ["stuck", "stuck"]


def test_silence_is_reported_once_in_the_sensors_own_time():
    model, clock = Sensors(SensorSettings()), START + 1e8
    model.learn(readings(wave(50), clock=clock))
    assert not model.advance(clock + 10 * STEP - 1).results
    assert faults(model.advance(clock + 10 * STEP)) == [("silent", 59)]
    assert model.table()["a"].fault == "silent"
    assert not model.advance(clock + 1e5).results
    model.learn(readings([20], [START + 70 * STEP], clock=clock + 1e5))
    assert model.table()["a"].fault is None
    assert faults(model.advance(clock + 2e5)) == [("silent", 80)]


def test_a_whole_gateway_falls_silent_before_the_next_reading():
    names = [f"s{number:04}" for number in range(5000)]
    time = np.r_[np.repeat(times(3), 5000), START + 100 * STEP]
    outcome = Sensors(SensorSettings()).learn(readings(np.ones(15_001), time, [*names[::-1] * 3, "other"]))
    assert [fault.sensor for fault in outcome.results] == names
    assert set(outcome.after) == {15_000}


def test_an_alert_comes_ahead_of_time_and_does_not_flap():
    outcome = run(wave(288 * 10, noise=0.2), alerts=(FROST,))
    alerts = of_kind(outcome, Alert)
    assert [alert.status for alert in alerts] == ["raised", "cleared"] * 10
    crossing = np.argmax(wave(288, noise=0) < 16)
    assert all(crossing - 9 <= row_of(alert) % 288 < crossing for alert in alerts[6::2])
    assert all((alert.probability >= 0.5) == (alert.status == "raised") for alert in alerts)


def test_a_spike_raises_no_alert_but_a_shift_does():
    values = wave(60)
    values[[40, *range(50, 60)]] = -5
    assert [(alert.status, row_of(alert)) for alert in of_kind(run(values, alerts=(FROST,)), Alert)] == [
        ("raised", 51)
    ]


def test_resting_on_a_limit_is_not_passing_it():
    values = np.r_[np.tile([0.0] * 30 + [-1.0], 20), np.zeros(50)]
    assert not of_kind(run(values, alerts=(AlertRule(name="on", above=0),)), Alert)


def test_rules_keep_their_status_by_name_when_the_list_changes():
    model, batch = Sensors(SensorSettings(alerts=(FROST,))), readings(np.full(40, 5), sensor=["a", "b"] * 20)
    assert [alert.sensor for alert in of_kind(model.learn(batch[:20]), Alert)] == ["a"]
    restarted = Sensors(SensorSettings(alerts=(AlertRule(name="range", below=-9, above=0), FROST)))
    restarted.restore(model.rows())
    assert [(alert.sensor, alert.rule) for alert in of_kind(restarted.learn(batch[20:]), Alert)] == [
        ("a", "range"),
        ("b", "range"),
    ]
    assert restarted.table()["a"].alerts == ["range", "frost"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alerts": [{"name": "x"}]}, "needs `above` or `below`"),
        ({"alerts": [{"name": "x", "above": 1, "below": 2}]}, "`below` under `above`"),
        ({"alerts": [{"name": "x", "above": 1}] * 2}, "name of its own"),
        ({"thresholds": {"*": [2, 1]}}, "rising"),
        ({"thresholds": {"a": [1], "b": [1, 2]}}, "same length"),
        ({"timezone": "Mars"}, "not a time zone"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(msgspec.ValidationError, match=message):
        msgspec.convert(settings, SensorSettings)
