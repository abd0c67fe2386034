"""The simulated city's events, for any stream and any span of time."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from headrace.demo.plan import Plan
from headrace.demo.posts import Posts
from headrace.demo.sensors import Sensors
from headrace.demo.taxis import Taxis
from headrace.demo.visits import Visits
from headrace_models.batches import Batch
from headrace_models.messages import HOUR


class City:
    """Events depend on the arguments and on time alone, so spans can be asked for in any order and size.

    The city is made an hour at a time. What begins in one hour may run on into the next, and no further.
    """

    def __init__(self, scale: float = 1, seed: int = 0, utc_offset: float = 0) -> None:
        self.plan = Plan(scale, seed, utc_offset)
        self._hour = lru_cache(maxsize=10)(self._make_hour)

    def events(self, stream: str, start: float, stop: float) -> Batch:
        """The events with `start <= time < stop`, in time order. Times are seconds since the epoch."""
        hours = (self._hour(stream, hour) for hour in range(int(start // HOUR) - 1, int(stop // HOUR) + 1))
        parts = [hour[(hour.time >= start) & (hour.time < stop)] for hour in hours]
        batch = type(parts[0]).concat(parts)
        batch = batch[np.argsort(batch.time, kind="stable")]
        return replace(batch, clock=batch.time)

    def _make_hour(self, stream: str, hour: int) -> Batch:
        makers: dict[str, Callable[[], Any]] = {
            "readings": lambda: self._sensors.readings(hour),
            "gps": lambda: self._taxis.positions(hour),
            "trips": lambda: self._taxis.trips(hour),
            "checkins": lambda: self._visits.checkins(hour),
            "tweets": lambda: self._posts.tweets(hour),
        }
        if stream not in makers:
            raise ValueError(f"there is no stream {stream!r}; choose from {', '.join(makers)}")
        batch: Batch = makers[stream]()
        return batch

    @cached_property
    def _sensors(self) -> Sensors:
        return Sensors(self.plan)

    @cached_property
    def _taxis(self) -> Taxis:
        return Taxis(self.plan)

    @cached_property
    def _visits(self) -> Visits:
        return Visits(self.plan)

    @cached_property
    def _posts(self) -> Posts:
        return Posts(self.plan)


def simulate(stream: str, start: float, stop: float, scale: float = 1, seed: int = 0) -> Batch:
    """A stream's events with `start <= time < stop`, in time order.

    At scale 1 an hour brings about 9,000 `readings` of 40 sensors, 18,000 `gps` points of 150 taxis or the
    same taxis' 300 `trips`, 330 `checkins` of 500 people at 720 venues, and 750 `tweets` of 1,500 people.
    All of these, and the city's area, grow in proportion to `scale`.
    """
    return City(scale, seed).events(stream, start, stop)
