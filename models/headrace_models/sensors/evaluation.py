"""How well the model forecasts a user's own readings, each before it is learnt."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from headrace_models.batches import Floats, Readings
from headrace_models.messages import Measure
from headrace_models.sensors.model import Sensors

_WARM_UP = 0.2
_FEWEST = 20


def _judge(model: Sensors, readings: Readings) -> tuple[float, float, float, float] | None:
    """One sensor's error ratio, coverage, and share of right states for the model and the last value."""
    outcome = model.learn(readings)
    if outcome.bulk is None:
        return None
    used = ~np.isnan(readings.value)
    used[[row for row, _ in outcome.rejected]] = False
    values, columns = readings.value[used], outcome.bulk.columns
    leads = np.arange(1, columns["values"].shape[1] + 1)
    starts = np.arange(int(_WARM_UP * len(values)), len(values) - len(leads))
    pauses, steps = np.diff(columns["time"])[starts[:, None] + leads - 1], columns["step"][starts, None]
    starts = starts[(np.abs(pauses - steps) < steps / 2).all(axis=1)]
    truth, last, forecast = values[starts[:, None] + leads], values[starts, None], columns["values"][starts]
    if len(starts) < _FEWEST or (truth == last).all():
        return None
    cuts = np.quantile(values, [0.2, 0.4, 0.6, 0.8])

    def right_states(guess: Floats) -> float:
        return float((np.searchsorted(cuts, guess) == np.searchsorted(cuts, truth)).mean())

    ratio = np.abs(forecast - truth).mean() / np.abs(last - truth).mean()
    covered = (columns["low"][starts] <= truth) & (truth <= columns["high"][starts])
    return float(ratio), float(covered.mean()), right_states(forecast), right_states(last)


def evaluate(make_model: Callable[[], Sensors], readings: Readings) -> list[Measure]:
    """Judge each sensor's forecasts after the first fifth of its readings, wherever no reading is missing."""
    rows = defaultdict(list)
    for row, sensor in enumerate(readings.sensor.tolist()):
        rows[sensor].append(row)
    judged = [_judge(make_model(), readings[np.array(own)]) for own in rows.values() if len(own) > _FEWEST]
    figures = np.array([found for found in judged if found])
    if not len(figures):
        raise ValueError(f"No sensor has {_FEWEST} evenly spaced, changing readings to test forecasts on.")
    error = float(np.exp(np.log(np.maximum(figures[:, 0], 1e-6)).mean()))
    coverage, state, naive_state = figures[:, 1:].mean(axis=0).tolist()
    return [
        Measure(
            "error", "Mean absolute error against the last value's; lower is better", error, 1.0, "last value"
        ),
        Measure("state", "Share of forecasts in the right fifth of values", state, naive_state, "last value"),
        Measure("coverage", "Share of readings inside the 90% interval", coverage),
    ]
