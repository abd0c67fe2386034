"""Generated readings, and short ways to run the model on them."""

import numpy as np

from headrace_models.batches import Readings
from headrace_models.sensors import Fault, Sensors, SensorSettings

START, STEP = 1_700_000_000.0, 300.0


def times(count, step=STEP):
    return START + step * np.arange(count)


def wave(count, noise=0.05, seed=0):
    """A daily wave from 15 to 25."""
    clean = 20 + 5 * np.sin(np.arange(count) * STEP * 2 * np.pi / 86_400)
    return clean + np.random.default_rng(seed).normal(0, noise, count)


def readings(values, time=None, sensor="a", **columns):
    return Readings.of(
        sensor=sensor, time=times(len(values)) if time is None else time, value=values, **columns
    )


def run(values, time=None, **settings):
    return Sensors(SensorSettings(**settings)).learn(readings(values, time))


def of_kind(outcome, kind):
    return [result for result in outcome.results if isinstance(result, kind)]


def row_of(result):
    return round((result.time.timestamp() - START) / STEP)


def faults(outcome):
    return [(fault.kind, row_of(fault)) for fault in of_kind(outcome, Fault)]


def error_and_coverage(values, outcome=None, start=None):
    """Against the last value, by default over the last fifth."""
    columns = (outcome or run(values)).bulk.columns
    horizon = columns["values"].shape[1]
    rows = np.arange(start or len(values) * 4 // 5, len(values) - horizon)
    truth = values[rows[:, None] + np.arange(1, horizon + 1)]
    error = np.abs(columns["values"][rows] - truth).mean() / np.abs(values[rows, None] - truth).mean()
    return error, ((columns["low"][rows] <= truth) & (truth <= columns["high"][rows])).mean()
