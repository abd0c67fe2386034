"""The `sensors` model alone, learning and forecasting four steps, beside river's SNARIMAX.

python benchmarks/models/sensors.py [FILE]    on generated readings, or on the values in a file of readings
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

from headrace.inputs.files import read_file
from headrace.inputs.options import InputOptions
from headrace_models.batches import Readings
from headrace_models.sensors import Sensors, SensorSettings

STEP = 300.0


def generated(count=200_000):
    """A daily wave, a drift and noise that comes in spells."""
    random, row = np.random.default_rng(0), np.arange(count)
    noise = random.normal(0, 0.05, count) * (1 + 3 * (np.cumsum(random.random(count) < 0.02) % 2))
    return (20 + 5 * np.sin(row * 2 * np.pi / 288) + random.normal(0, 0.03, count).cumsum() + noise).round(2)


def from_file(path):
    """Each sensor's values, one sensor after another."""
    readings = read_file("readings", path, InputOptions(), []).batch
    values = readings.value[np.argsort(readings.sensor, kind="stable")]
    return values[~np.isnan(values)]


def batches(values, sensors, rounds, size):
    """All sensors report in turn, each from its own stretch of `values`."""
    names = np.array([f"sensor-{number}" for number in range(sensors)], object)
    starts = np.random.default_rng(0).integers(0, len(values), sensors)
    for first in range(0, sensors * rounds, size):
        turn, which = np.divmod(np.arange(first, min(first + size, sensors * rounds)), sensors)
        value = values[(starts[which] + turn) % len(values)]
        yield Readings.of(sensor=names[which], time=1.7e9 + STEP * turn, value=value)


def headrace_cost(values, sensors, rounds, size):
    """The model, and CPU µs for a reading in the second half of the stream."""
    model, spent, counted, seen = Sensors(SensorSettings()), 0.0, 0, 0
    for batch in batches(values, sensors, rounds, size):
        start = time.process_time()
        model.learn(batch)
        if seen >= sensors * rounds // 2:
            spent, counted = spent + time.process_time() - start, counted + len(batch)
        seen += len(batch)
    return model, 1e6 * spent / counted


def river_cost(values, sensors, rounds):
    from river import linear_model, optim, preprocessing, time_series

    def new_model():
        regression = linear_model.LinearRegression(optim.SGD(0.001), intercept_lr=0)
        return time_series.SNARIMAX(p=6, d=1, q=0, regressor=preprocessing.StandardScaler() | regression)

    (batch,) = batches(values, sensors, rounds, sensors * rounds)
    readings = list(zip(batch.sensor.tolist(), batch.value.tolist(), strict=True))
    models, half = {name: new_model() for name, _ in readings[:sensors]}, len(readings) // 2
    for name, value in readings[:half]:
        models[name].learn_one(value)
    start = time.process_time()
    for name, value in readings[half:]:
        models[name].learn_one(value)
        models[name].forecast(4)
    return 1e6 * (time.process_time() - start) / (len(readings) - half)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path)
    file = parser.parse_args().file
    values = from_file(file) if file else generated()
    headrace_cost(values, 1, 100, 10)  # Loads the kernels.
    peer = river_cost(values, 24, 1000)
    print(f"river SNARIMAX, 24 sensors: {peer:.1f} µs a reading")
    cases = [(24, 500, 1), (24, 10_000, 100), (24, 40_000, 10_000), (100_000, 40, 10_000)]
    for sensors, rounds, size in cases:
        model, cost = headrace_cost(values, sensors, rounds, size)
        print(
            f"{sensors:>7,} sensors, batches of {size:>6,}: {cost:5.2f} µs, {peer / cost:4.1f} times as fast"
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / sensors
    stored = sum(map(len, model.rows(everything=True).values())) / sensors / 1024
    print(
        f"For each of {sensors:,} sensors: {peak:.1f} KB of the process's peak memory, {stored:.1f} KB stored"
    )
    print(f"A sensor's first reading: {headrace_cost(values, 1_000_000, 1, 10_000)[1]:.2f} µs")


if __name__ == "__main__":
    main()
