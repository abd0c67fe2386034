"""The city's sensors: a daily swing, a machine's cycle, slow drift, noise, and now and then a fault."""

from typing import NamedTuple

import numpy as np

from headrace.demo.plan import DISTRICTS, Plan
from headrace_models.batches import Flags, Floats, Ints, Readings
from headrace_models.messages import HOUR, MINUTE


class Kind(NamedTuple):
    name: str
    step: int
    level: float
    daily: float
    cycle: float
    period: float
    drift: float
    noise: float


KINDS = (
    Kind("pump-pressure", step=10, level=410, daily=12, cycle=22, period=4 * MINUTE, drift=4, noise=1.6),
    Kind("grid-load", step=10, level=820, daily=190, cycle=16, period=6 * MINUTE, drift=14, noise=3),
    Kind("cold-store", step=15, level=4, daily=0.3, cycle=0.9, period=8 * MINUTE, drift=0.15, noise=0.04),
    Kind("traffic-flow", step=30, level=620, daily=260, cycle=30, period=15 * MINUTE, drift=25, noise=11),
    Kind("temperature", step=60, level=16, daily=5, cycle=0, period=HOUR, drift=0.3, noise=0.05),
)
_FAULTS_AN_HOUR = 0.2
_FAILED_SHARE = 0.006
_SPIKE, _SHIFT, _STUCK, _SILENT = range(4)
_DRIFT_WAVES = 3


class Sensors:
    def __init__(self, plan: Plan) -> None:
        self._plan, random = plan, plan.random("sensors")
        sites = [name.lower().replace(" ", "-") for name in DISTRICTS]
        count = plan.scaled(len(sites) * len(KINDS))
        site, self._kind = np.divmod(np.arange(count), len(KINDS))
        self._names = np.array(
            [
                f"{sites[at % len(sites)]}{at // len(sites) or ''}/{KINDS[kind].name}"
                for at, kind in zip(site.tolist(), self._kind.tolist(), strict=True)
            ],
            object,
        )
        self._size, self._pace = random.uniform(0.85, 1.15, (2, count, 1))
        self._phase = random.random((count, 1))
        self._drift_periods = random.uniform(20 * MINUTE, 3 * HOUR, (_DRIFT_WAVES, count, 1))

    def readings(self, hour: int) -> Readings:
        random = self._plan.random("readings", hour)
        return Readings.concat(
            [
                self._of_kind(random, hour, kind, np.flatnonzero(self._kind == number))
                for number, kind in enumerate(KINDS)
            ]
        )

    def _of_kind(self, random: np.random.Generator, hour: int, kind: Kind, own: Ints) -> Readings:
        """Arrays have a row for each sensor and a column for each step."""
        time = hour * HOUR + np.arange(0, HOUR, kind.step) + np.floor(self._phase[own] * kind.step)
        turn = 2 * np.pi * (time / (kind.period * self._pace[own]) + self._phase[own])
        value = self._size[own] * (
            kind.level
            + kind.daily * np.cos(2 * np.pi * (self._plan.hour_of_day(time) - 15) / 24)
            + kind.cycle * (np.sin(turn) + 0.2 * np.sin(2 * turn))
            + kind.drift * np.sin(2 * np.pi * time / self._drift_periods[:, own]).sum(axis=0)
            + kind.noise * random.normal(size=time.shape)
        )
        value, sent = _with_faults(random, value, jump=2 * (kind.cycle + kind.drift) + 12 * kind.noise)
        sensor = np.broadcast_to(self._names[own, None], time.shape)
        return Readings.of(sensor=sensor[sent], time=time[sent], value=value[sent].round(2))


def _with_faults(random: np.random.Generator, value: Floats, jump: float) -> tuple[Floats, Flags]:
    """The values as broken sensors give them, and which of them are sent at all."""
    sensors, steps = value.shape
    length, step = max(14, steps // 12), np.arange(steps)
    first = random.integers(steps - length, size=(sensors, 1))
    fault = np.where(random.random((sensors, 1)) < _FAULTS_AN_HOUR, random.integers(4, size=(sensors, 1)), -1)
    during = (step >= first) & (step < first + length)
    value = value + jump * (((fault == _SPIKE) & (step == first)) | ((fault == _SHIFT) & during))
    value = np.where((fault == _STUCK) & during, np.take_along_axis(value, first, axis=1), value)
    value[random.random(value.shape) < _FAILED_SHARE] = np.nan
    return value, ~((fault == _SILENT) & during)
