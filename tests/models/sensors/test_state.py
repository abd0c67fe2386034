import numpy as np

from headrace_models.batches import Readings
from headrace_models.messages import DAY
from headrace_models.sensors import Fault, Sensors, SensorSettings
from tests.models.sensors.case import CASE, NAMES, events
from tests.models.sensors.signals import START, readings, times, wave


def test_a_sensor_gives_the_same_alone_as_among_others():
    batch, model = events(0, 2000), Sensors(CASE.settings)
    together = list(model.learn(batch))
    for name in NAMES:
        alone = Sensors(CASE.settings)
        results = [
            *alone.learn(batch[np.array([sensor == name for sensor in batch.sensor])]),
            *alone.advance(batch.clock[-1]),
        ]
        assert results == [result for result in together if result.sensor == name]


def test_a_clock_that_jumps_by_years_changes_no_forecast():
    values = wave(1000)
    clock = times(1000) + 3000 * DAY * (np.arange(1000) >= 500)
    plain, jumped = (
        [found for found in Sensors(SensorSettings()).learn(batch) if not isinstance(found, Fault)]
        for batch in (readings(values), readings(values, clock=clock))
    )
    assert plain == jumped


def test_repeated_and_rejected_readings_change_nothing():
    model, batch = Sensors(SensorSettings(max_sensors=1)), readings(wave(100))
    last = list(model.learn(batch))[-1]
    before = model.rows(everything=True)
    time = batch.time[[-1, 5, -1, -1]]
    outcome = model.learn(readings([batch.value[-1], 1, 1e31, 1], time, ["a", "a", "a", "b"], clock=time[0]))
    assert list(outcome) == [last]
    assert [(row, reason[:5]) for row, reason in outcome.rejected] == [
        (1, "late:"),
        (2, "limit"),
        (3, "limit"),
    ]
    assert model.rows(everything=True) == before


def test_only_changed_sensors_are_written_and_one_offs_are_small():
    model, names = Sensors(SensorSettings()), [f"s{number}" for number in range(1000)]
    model.learn(Readings.concat([readings(np.ones(1000), np.full(1000, START), names), readings(wave(20))]))
    rows, _ = model.rows(), model.table()
    assert len(rows["sensor:s7"]) < 250
    assert len(rows["sensor:a"]) < 32_000
    model.learn(readings([2], [START + 6000], "s7"))
    assert list(model.rows()) == ["sensor:s7"]
    assert list(model.table()) == ["s7"]
    assert model.rows() == model.table() == {}


def test_dead_sensors_are_forgotten_one_offs_first_and_come_back_new():
    model, first = Sensors(SensorSettings()), readings(wave(100), sensor="dead")
    expected = list(model.learn(first))
    model.learn(readings([1], first.time[-1:], "once"))
    model.rows(), model.table()
    daily = readings(wave(500), START + DAY * np.arange(1, 501))
    for start, stop, gone in [(0, 45, []), (45, 390, ["once"]), (390, 500, ["dead"])]:
        model.learn(daily[start:stop])
        assert [name for name, entry in model.table().items() if entry is None] == gone
        assert [key for key, row in model.rows().items() if row is None] == [
            f"sensor:{name}" for name in gone
        ]
    assert list(model.learn(readings(first.value, sensor="dead", clock=daily.time[-1]))) == expected
