"""The sensors model."""

import math
import sys
from collections.abc import Mapping
from itertools import repeat
from typing import Any

import msgspec
import numpy as np

from headrace_models.batches import Ints, Readings
from headrace_models.local_time import local_seconds
from headrace_models.messages import Bulk, Outcome, QueryError, Result, utc
from headrace_models.model import Model, Rows
from headrace_models.sensors import faults, stream, work
from headrace_models.sensors.changes import used_slots
from headrace_models.sensors.learner import GROWN_UP
from headrace_models.sensors.messages import (
    Alert,
    Fault,
    Fill,
    Forecast,
    History,
    SensorAnswer,
    SensorQuery,
    SensorSettings,
    SensorStatus,
)
from headrace_models.sensors.store import Store

LARGEST_VALUE = 1e30
_SWEEPS, _YOUNG_SWEEPS = 16, 2  # In `forget_after`, and how many a sensor without a learner outlives
_SWEEPS_ROW, _SENSOR_ROW = "sweeps", "sensor:"

_Note = tuple[int, float, int, int, int, int, float, float, float, float]


class Sensors(Model):
    """Forecasts, fills and watches each sensor from its own readings alone.

    >>> model = Sensors(SensorSettings(horizon=2))
    >>> outcome = model.learn(Readings.of(sensor="tank", time=range(0, 6000, 60), value=range(100)))
    >>> forecast = list(outcome)[-1]
    >>> forecast.step, [round(value) for value in forecast.values]
    (60.0, [100, 101])
    >>> [fault.kind for fault in model.advance(9000)]
    ['silent']
    """

    fixed_settings = ("patterns",)

    def __init__(self, settings: SensorSettings) -> None:
        self._settings, self._store, self._states = settings, Store(settings), settings.states
        self._sweep_period = max(settings.forget_after / _SWEEPS, 1e-3)
        self._next_sweep = -math.inf
        self._sweep_unsaved = False

    def learn(self, batch: Readings) -> Outcome:
        outcome, count = Outcome(), len(batch)
        out, forecast_rows = self._room(count, self._settings.horizon), np.empty(count, np.int64)
        local = local_seconds(batch.time, self._settings.timezone)
        columns, slots = np.array((batch.time, local, batch.clock, batch.value)), np.empty(count, np.int64)
        store, start = self._store, 0
        store.work["forecasts"] = 0
        while start < count:
            store.work["row"] = start
            if batch.clock[start] >= self._next_sweep:
                self._sweep(float(batch.clock[start]), outcome)
            stop = count
            if batch.clock[-1] >= self._next_sweep:
                stop = max(start + 1, int(batch.clock.searchsorted(self._next_sweep)))
            slots[start:stop] = self._slots(batch, start, stop, outcome)
            notes: list[_Note] = []
            while not stream.run(store.arrays, store.shelf, slots[:stop], columns, out, forecast_rows):
                notes += self._take_notes()
                store.keep_a_spare_learner()
            self._publish(notes + self._take_notes(), outcome)
            start = stop
        outcome.rejected.sort()
        if written := int(store.work["forecasts"]):
            rows = slice(None) if written == count else forecast_rows[:written]
            found = {"time": batch.time[rows], "sensor": batch.sensor[rows]}
            outcome.bulk = Bulk(Forecast, found | _columns(out, written))
        return outcome

    def _room(self, count: int, horizon: int) -> stream.Fans:
        states = np.empty((count, horizon, self._states))
        return stream.Fans(np.empty(count), np.empty((3, count, horizon)), states)

    def _slots(self, batch: Readings, start: int, stop: int, outcome: Outcome) -> Ints:
        """The slot of each reading's sensor, or -1 where it is rejected."""
        names, known = batch.sensor[start:stop].tolist(), self._store.names.slots
        slots = np.fromiter(map(known.get, names, repeat(-1)), np.int64, len(names))
        too_large = np.abs(batch.value[start:stop]) > LARGEST_VALUE
        for row in ((slots < 0) | too_large).nonzero()[0].tolist():
            name = names[row]
            if too_large[row]:
                reason = f"limit: a value must be within ±{LARGEST_VALUE:g}"
            elif name in known or len(known) < self._settings.max_sensors:
                slots[row] = known[name] if name in known else self._store.add(name)
                continue
            else:
                reason = f"limit: a shard holds {self._settings.max_sensors} sensors; raise max_sensors"
            outcome.rejected.append((start + row, reason))
            slots[row] = -1
        self._store.touch(slots[slots >= 0] if outcome.rejected else slots)
        return slots

    def _sweep(self, clock: float, outcome: Outcome) -> None:
        """Forget dead sensors. Age is counted in sweeps, so a jump of the clock, however far, is only one."""
        self._time_out(clock, outcome)
        store = self._store
        store.work["sweep"] += 1
        self._next_sweep = (clock // self._sweep_period + 1) * self._sweep_period
        self._sweep_unsaved = True
        slots = used_slots(store.names)
        age = store.work["sweep"] - store.arrays.tracks["sweep"][slots]
        store.remove(slots[age > np.where(store.arrays.places[slots], _SWEEPS, _YOUNG_SWEEPS)])

    def advance(self, clock: float) -> Outcome:
        outcome = Outcome()
        self._store.work["forecasts"] = 0
        self._time_out(min(clock, sys.float_info.max), outcome)  # An infinite deadline is none.
        return outcome

    def _time_out(self, clock: float, outcome: Outcome) -> None:
        arrays = self._store.arrays
        if arrays.deadlines[1] <= clock:
            notes: list[_Note] = []
            while not stream.time_out(arrays.tracks, arrays.deadlines, arrays.work, float(clock)):
                notes += self._take_notes()
            self._publish(notes + self._take_notes(), outcome)

    def _take_notes(self) -> list[_Note]:
        record = self._store.work
        if not (count := record["noted"]):
            return []
        record["noted"] = 0
        notes: list[_Note] = record["notes"][:count].tolist()
        return notes

    def _publish(self, notes: list[_Note], outcome: Outcome) -> None:
        names = self._store.names
        notes.sort(key=lambda note: (note[0], note[1], names[note[2]]))
        for row, _, slot, after, kind, which, seconds, value, low, high in notes:
            sensor, time = names[slot], utc(seconds)
            result: Result
            if kind == work.LATE:
                outcome.rejected.append((row, f"late: this sensor has a reading from {time.isoformat()}"))
                continue
            if kind == work.FILL:
                result = Fill(time=time, sensor=sensor, value=value, low=low, high=high)
            elif kind == work.FAULT:
                result = Fault(time=time, sensor=sensor, kind=faults.NAMES[which])
                self._store.touch(slot)
            else:
                result = Alert(
                    time=time,
                    sensor=sensor,
                    rule=self._settings.alerts[which].name,
                    status="raised" if kind == work.RAISED else "cleared",
                    probability=value,
                )
            outcome.results.append(result)
            outcome.after.append(after)

    def _statuses(self, slots: Ints, horizon: int) -> list[SensorStatus]:
        """Of those sensors that have had a value."""
        store = self._store
        slots = slots[store.arrays.tracks["count"][slots] > 0]
        out, cuts = self._room(len(slots), horizon), np.empty((len(slots), self._states - 1))
        latest = np.empty((len(slots), 3))
        if len(slots):
            stream.describe(store.arrays, slots, out, cuts, latest)
        columns = (column.tolist() for column in (slots, latest, cuts, *_columns(out, len(slots)).values()))
        return [
            SensorStatus(
                sensor=store.names[slot],
                time=utc(time),
                value=value,
                step=step,
                values=values,
                low=low,
                high=high,
                states=states,
                thresholds=borders,
                fault=faults.NAMES.get(fault),
                alerts=list(store.raised(slot)),
            )
            for slot, (time, value, fault), borders, step, values, low, high, states in zip(
                *columns, strict=True
            )
        ]

    def answer(self, query: SensorQuery) -> SensorAnswer:
        arrays, slot = self._store.arrays, self._store.names.slots.get(query.sensor)
        if slot is None or not (count := arrays.tracks[slot]["count"]):
            raise QueryError(f"There is no reading from the sensor {query.sensor!r}.")
        (status,) = self._statuses(np.array([slot]), query.horizon or self._settings.horizon)
        rings = arrays.learners[arrays.places[slot]] if count >= GROWN_UP else arrays.tracks[slot]
        size = len(rings["times"])
        order = np.arange(max(0, count - size), count) % size
        times = [utc(time) for time in rings["times"][order].tolist()]
        history = History(times=times, values=rings["values"][order].tolist())
        return SensorAnswer(**msgspec.structs.asdict(status), history=history)

    def table(self, everything: bool = False) -> dict[str, SensorStatus | None]:
        removed, slots = self._store.unshown.take(everything)
        table: dict[str, SensorStatus | None] = dict.fromkeys(removed)
        return table | {status.sensor: status for status in self._statuses(slots, self._settings.horizon)}

    def rows(self, everything: bool = False) -> Rows:
        store = self._store
        removed, slots = store.unsaved.take(everything)
        rows: Rows = {_SENSOR_ROW + name: None for name in removed}
        keys = (_SENSOR_ROW + store.names[slot] for slot in slots.tolist())
        rows.update(zip(keys, store.dump(slots), strict=True))
        if everything or self._sweep_unsaved:
            rows[_SWEEPS_ROW] = msgspec.msgpack.encode((int(store.work["sweep"]), self._next_sweep))
        self._sweep_unsaved = False
        return rows

    def restore(self, rows: Mapping[str, bytes]) -> None:
        for key, row in rows.items():
            if key == _SWEEPS_ROW:
                self._store.work["sweep"], self._next_sweep = msgspec.msgpack.decode(row)
            else:
                self._store.load(key.removeprefix(_SENSOR_ROW), row)
        self._store.review_deadlines()

    def quality(self) -> dict[str, float]:
        """Over about the last 100,000 forecasts of this process, at steps one to four."""
        totals = self._store.work["quality"]
        if not totals["naive_error"]:
            return {}
        return {
            "error": float(totals["error"] / totals["naive_error"]),
            "coverage": float(totals["covered"] / totals["forecasts"]),
        }


def _columns(out: stream.Fans, count: int) -> dict[str, Any]:
    values, low, high = out.fans[:, :count]
    return {
        "step": out.steps[:count],
        "values": values,
        "low": low,
        "high": high,
        "states": out.states[:count],
    }
