"""Feeds the simulated city into Kafka: first its history, and then what happens as it happens."""

import asyncio
import time

from headrace.client import open_sender
from headrace.demo.city import City
from headrace.settings import Config
from headrace_models.batches import Positions, Readings
from headrace_models.messages import DAY, HOUR

HISTORY = {"readings": 6 * HOUR, "tweets": 2.5 * DAY, "checkins": 5 * DAY, "trips": 8 * DAY}
_GPS_HISTORY = HOUR
"""Taxis' older rides are sent as finished trips, which takes a sixtieth of the records."""
_TICK_SECONDS = 0.5
_MISTAKE_SECONDS = 150


async def feed(config: Config, city: City, streams: set[str]) -> None:
    """Run until cancelled."""
    now = time.time()
    starts = {stream: now - span for stream, span in HISTORY.items()} | {"gps": now - _GPS_HISTORY}
    async with asyncio.TaskGroup() as group:
        for stream, start in starts.items():
            if stream not in streams:
                continue
            stop = starts["gps"] if stream == "trips" else time.time()
            await _send(config, city, stream, start, stop)
            if stream != "trips":
                group.create_task(_keep_up(config, city, stream, stop))
        group.create_task(_make_mistakes(config, streams))


async def _send(config: Config, city: City, stream: str, start: float, stop: float) -> None:
    async with open_sender(config, stream) as sender:
        await sender.send(await asyncio.to_thread(city.events, stream, start, stop))


async def _keep_up(config: Config, city: City, stream: str, start: float) -> None:
    async with open_sender(config, stream) as sender:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            stop = max(start, time.time())
            await sender.send(await asyncio.to_thread(city.events, stream, start, stop))
            start = stop


async def _make_mistakes(config: Config, streams: set[str]) -> None:
    """Real devices send nonsense now and then, and the page shows what becomes of it."""
    while True:
        mistakes = {
            "readings": Readings.of(sensor="harbour/tide-gauge", time=[round(time.time() + DAY)], value=2.4),
            "gps": Positions.of(
                vehicle="taxi-013", time=[round(time.time())], lat=410.2, lon=-31, occupied=0
            ),
        }
        for stream in sorted(streams & mistakes.keys()):
            async with open_sender(config, stream) as sender:
                await sender.send(mistakes[stream])
        await asyncio.sleep(_MISTAKE_SECONDS)
