"""Feeds the simulated city into Kafka: first its history, and then what happens as it happens."""

import asyncio
import contextlib
import logging
import math
import time

from aiokafka.errors import KafkaError

from headrace.client import open_sender
from headrace.demo.city import City
from headrace.errors import UnreachableError
from headrace.runtime.worker import Worker
from headrace.settings import Config
from headrace_models.batches import Batch, Positions, Readings
from headrace_models.messages import DAY, HOUR

_HISTORY = {"readings": 6 * HOUR, "checkins": 4 * DAY, "tweets": 2 * DAY, "trips": 8 * DAY, "gps": HOUR}
"""Taxis' older rides are sent as finished trips, which takes a sixtieth of the records."""
_PIECES = 6
_TICK_SECONDS = 0.5
_MISTAKE_SECONDS = 150
log = logging.getLogger(__name__)


class _Feeder:
    """Sends one stream's events from `start` until `end`, never ahead of the wall clock."""

    def __init__(self, config: Config, city: City, stream: str, start: float, end: float) -> None:
        self._config, self._city, self._stream = config, city, stream
        self._sent_until, self._end, self._next_mistake = start, end, 0.0
        self.caught_up = asyncio.Event()

    async def run(self) -> None:
        while self._sent_until < self._end:
            # A machine that slept, or is busy compiling, makes sends time out.
            with contextlib.suppress(KafkaError, TimeoutError, UnreachableError):
                await self._send()
                return
            log.warning("Kafka was slow to take the city's %s. Trying again.", self._stream)
            await asyncio.sleep(1)

    async def _send(self) -> None:
        async with open_sender(self._config, self._stream) as sender:
            while self._sent_until < self._end:
                present = min(time.time(), self._end)
                stop = min(present, self._sent_until + _HISTORY[self._stream] / _PIECES)
                await sender.send(
                    await asyncio.to_thread(self._city.events, self._stream, self._sent_until, stop)
                )
                self._sent_until = max(self._sent_until, stop)
                if stop < present:
                    continue
                self.caught_up.set()
                if stop >= self._next_mistake and (mistake := _mistake(self._stream, round(stop))):
                    self._next_mistake = stop + _MISTAKE_SECONDS
                    await sender.send(mistake)
                await asyncio.sleep(_TICK_SECONDS)


async def feed(worker: Worker, city: City) -> None:
    """Run until cancelled. One history is sent at a time, the sensors' first."""
    now, streams = time.time(), {stream for one in worker.pipelines.values() for stream in one.streams}
    async with asyncio.TaskGroup() as group:
        for stream in filter(streams.__contains__, _HISTORY):
            # A kernel that is first needed while another model compiles would hold up the forecasts.
            while stream != "readings" and not worker.ready():
                await asyncio.sleep(_TICK_SECONDS)
            end = now - _HISTORY["gps"] if stream == "trips" else math.inf
            feeder = _Feeder(worker.config, city, stream, now - _HISTORY[stream], end)
            group.create_task(feeder.run())
            await feeder.caught_up.wait()


def _mistake(stream: str, now: float) -> Batch | None:
    """Real devices send nonsense now and then, and the page shows what becomes of it."""
    return {
        "readings": Readings.of(sensor="harbour/tide-gauge", time=[now + DAY], value=2.4),
        "gps": Positions.of(vehicle="taxi-013", time=[now], lat=410.2, lon=-31, occupied=False),
    }.get(stream)
