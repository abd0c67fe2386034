"""The sensors model."""

from collections.abc import Mapping

import numpy as np

from headrace_models.batches import Floats, Ints, Readings
from headrace_models.jit import kernel
from headrace_models.messages import Bulk, Outcome, QueryError, utc
from headrace_models.model import Model, Rows
from headrace_models.sensors.messages import Forecast, History, SensorAnswer, SensorQuery, SensorSettings
from headrace_models.state import Names, grown

SENSOR = np.dtype(
    [(name, "f8") for name in ("count", "time", "value", "step", "change", "xy", "xx", "error")]
)


@kernel
def _learn(sensors: np.ndarray, slots: Ints, times: Floats, values: Floats, out: np.ndarray) -> None:
    """Regress each change on the one before it."""
    for row in range(len(slots)):
        sensor, value = sensors[slots[row]], values[row]
        if np.isnan(value) or (sensor["count"] and times[row] < sensor["time"]):
            continue
        if sensor["count"]:
            change = value - sensor["value"]
            sensor["xy"] += 0.01 * (change * sensor["change"] - sensor["xy"])
            sensor["xx"] += 0.01 * (change * change - sensor["xx"])
            sensor["error"] += 0.05 * (abs(change) - sensor["error"])
            sensor["change"], sensor["step"] = change, times[row] - sensor["time"]
        sensor["count"] += 1
        sensor["time"], sensor["value"] = times[row], value
        out[row] = sensor


class Sensors(Model):
    """Forecasts each sensor from its own readings."""

    def __init__(self, settings: SensorSettings) -> None:
        self._settings, self._names, self._sensors = settings, Names(), np.zeros(0, SENSOR)
        self._unsaved: set[str] = set()

    def _forecasts(self, found: np.ndarray, horizon: int) -> dict[str, np.ndarray]:
        drift = found["change"] * found["xy"] / (found["xx"] + 1e-300)
        values = np.repeat((found["value"] + drift)[:, None], horizon, 1)
        width = 2 * found["error"][:, None] * np.sqrt(np.arange(1, horizon + 1))
        states = np.full((*values.shape, self._settings.states), 1 / self._settings.states)
        fan = {"values": values, "low": values - width, "high": values + width, "states": states}
        return {"step": found["step"].copy()} | fan

    def learn(self, batch: Readings) -> Outcome:
        names = batch.sensor.tolist()
        slots = np.array([self._names.slot(name) for name in names], np.int64)
        self._sensors, out = grown(self._sensors, len(self._names)), np.zeros(len(batch), SENSOR)
        _learn(self._sensors, slots, batch.time, batch.value, out)
        self._unsaved.update(names)
        used = out["count"] > 0
        late = np.flatnonzero(~used & ~np.isnan(batch.value)).tolist()
        columns = {"time": batch.time[used], "sensor": batch.sensor[used]}
        return Outcome(
            rejected=[(row, "late: older than the sensor's newest reading") for row in late],
            bulk=Bulk(Forecast, columns | self._forecasts(out[used], self._settings.horizon)),
        )

    def answer(self, query: SensorQuery) -> SensorAnswer:
        if query.sensor not in self._names.slots:
            raise QueryError(f"There is no reading from the sensor {query.sensor!r}.")
        found = self._sensors[[self._names.slots[query.sensor]]]
        fan = self._forecasts(found, query.horizon or self._settings.horizon)
        time, value = utc(found["time"].item()), found["value"].item()
        return SensorAnswer(
            **{name: column[0].tolist() for name, column in fan.items()},
            sensor=query.sensor,
            time=time,
            value=value,
            thresholds=[],
            fault=None,
            alerts=[],
            history=History(times=[time], values=[value]),
        )

    def rows(self, everything: bool = False) -> Rows:
        names, self._unsaved = sorted(self._names.slots if everything else self._unsaved), set()
        return {name: self._sensors[self._names.slots[name]].tobytes() for name in names}

    def restore(self, rows: Mapping[str, bytes]) -> None:
        self._names = Names(list(rows))
        self._sensors = np.frombuffer(bytearray().join(rows.values()), SENSOR)
