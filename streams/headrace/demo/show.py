"""`headrace demo`: a worker on throw-away servers, the city that feeds it, and forecasts on the terminal."""

import asyncio
import contextlib
import os
import tempfile
import time
from pathlib import Path

import msgspec

from headrace import client, hosting, settings
from headrace.demo.city import City
from headrace.demo.feeding import feed
from headrace.errors import HeadraceError
from headrace.kafka.topics import Topics
from headrace.runtime.worker import Worker
from headrace.selection import Selection
from headrace.servers.process import free_port
from headrace.settings import Config, Deployment
from headrace.terminal import printable
from headrace.web.access import page_url
from headrace.web.page import as_simulated
from headrace_models.messages import HOUR, MINUTE
from headrace_models.sensors import Forecast

_ALERTS = '[{"name": "too warm", "sensors": "*/cold-store", "above": 6.3, "within": 8}]'
_LINE_SECONDS = 0.9
_LINES_UNDER_HEADING = 20
_HEADING = f"{'time':8}  {'sensor':32}{'next':>8}  {'90% interval':18}  further ahead"


def run(port: int | None, kafka_port: int | None, seed: int, assignments: list[str]) -> None:
    city = City(seed=seed, utc_offset=time.localtime().tm_gmtoff)
    with tempfile.TemporaryDirectory(prefix="headrace-demo-") as folder:
        streets = Path(folder, "streets.geojson")
        streets.write_bytes(msgspec.json.encode(city.plan.streets()))
        config = _config(
            [f"rideshare.streets={streets}", *assignments],
            data_dir=folder,
            port=port or available_port(Deployment().port),
            kafka_port=kafka_port or available_port(Deployment().kafka_port),
        )
        print("This city is simulated: its sensors, taxis, people and posts are all invented.", flush=True)

        async def companion(worker: Worker) -> None:
            printing = [_print_forecasts(worker.config)] if "sensors" in worker.pipelines else []
            await asyncio.gather(feed(worker, city), *printing)

        hosting.serve(as_simulated(config), companion)


def _config(assignments: list[str], **flags: object) -> Config:
    """Without the user's file and variables, which could send invented events to real servers or webhooks."""
    for variable in [name for name in os.environ if name.startswith("HEADRACE_")]:
        del os.environ[variable]
    own = [
        "shards=1",
        f"emit_from={time.time() - HOUR:.0f}",
        "colocation.window=12h",
        "colocation.step=5m",
        "hashtags.topics=24",
        "places.radius=1200",
        "sensors.horizon=12",
        f"sensors.alerts={_ALERTS}",
    ]
    config = settings.load([*own, *assignments], Path(os.devnull), None, **flags)
    if config.deployment.kafka or config.deployment.redis:
        raise HeadraceError(
            "The demo runs on throw-away servers of its own. Use `headrace up` to join yours."
        )
    return config


def available_port(wanted: int) -> int:
    try:
        return free_port(wanted)
    except OSError:
        return free_port()


async def _print_forecasts(config: Config) -> None:
    """A sample of the live forecasts, slow enough to read."""
    topic, selection = Topics.of(config, "sensors").results, Selection("forecast")
    lines, printed_at = 0, 0.0
    async with contextlib.aclosing(client.follow(config, topic, from_start=False)) as chunks:
        async for records in chunks:
            if time.monotonic() - printed_at < _LINE_SECONDS or not (found := selection.pick(records)):
                continue
            forecast = msgspec.json.decode(found[-1 - lines % min(len(found), 3)].value, type=Forecast)
            if forecast.time.timestamp() < time.time() - MINUTE:
                continue
            if lines % _LINES_UNDER_HEADING == 0:
                page = page_url(config.deployment)
                print(f"\nLive forecasts of the simulated city. See it all at {page}; Ctrl-C stops.")
                print(_HEADING)
            print(printable(_line(forecast)), flush=True)
            lines, printed_at = lines + 1, time.monotonic()


def _line(forecast: Forecast) -> str:
    interval = f"{forecast.low[0]:.4g} to {forecast.high[0]:.4g}"
    further = " ".join(f"{value:.4g}" for value in forecast.values[1:4])
    clock = forecast.time.astimezone()
    return f"{clock:%H:%M:%S}  {forecast.sensor:32}{forecast.values[0]:8.4g}  {interval:18}  {further}"
