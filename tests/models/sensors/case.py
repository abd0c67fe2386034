import numpy as np

from headrace_models.batches import Readings
from headrace_models.sensors import AlertRule, SensorQuery, SensorSettings
from tests.models.case import Case

START = 1_700_000_000.0
NAMES = np.array(["house.1", "house.2", "soil/é#\0", "dies"], object)


def events(seed, count):
    """Daily waves with jitter, repeats, late and failed readings, gaps, spikes and a sensor that stops."""
    random = np.random.default_rng(seed)
    row = np.arange(count)
    which = np.where(row < count // 2, row % 4, row % 3)
    time = START + row * 225.0 + random.integers(0, 20, count) + 9000 * (row // 250)
    time -= 5000 * (random.random(count) < 0.02)
    value = (10 + 5 * np.sin(time * 2 * np.pi / 86_400 + which) + random.normal(0, 0.1, count)).round(2)
    value += 50 * (random.random(count) < 0.01)
    value[random.random(count) < 0.02] = np.nan
    kept = np.repeat(row, random.choice([0, 1, 2], count, p=[0.02, 0.94, 0.04]))[:count]
    return Readings.of(sensor=NAMES[which[kept]], time=time[kept], value=value[kept])


def endless(number):
    row = np.arange(number * 300, (number + 1) * 300)
    return Readings.of(sensor=[f"s{i // 3:09}" for i in row], time=START + row * 120.0, value=row % 7)


CASE = Case(
    settings=SensorSettings(
        horizon=6,
        thresholds={"house.*": [8, 12]},
        alerts=(AlertRule(name="cold", sensors="house.*", below=7, within=8),),
        max_fills=5,
        forget_after=50_000,
    ),
    events=events,
    endless=endless,
    queries=lambda seed: [
        SensorQuery(sensor="house.1"),
        SensorQuery(sensor="house.2", horizon=20 + seed % 9),
    ],
)
