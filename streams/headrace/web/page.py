"""The live page: its files, and what it needs to know beyond the API."""

import asyncio
import heapq
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from aiohttp import web

from headrace import pipelines
from headrace.inputs.records import RECORDS
from headrace.kafka.topics import input_topic
from headrace.runtime.worker import Worker
from headrace.settings import Config
from headrace.tables.current import CurrentTable
from headrace.web.access import refusal

_STATIC = Path(__file__).with_name("static")
_SIMULATED = "simulated"
_REGIONS_ROW = "regions"
_SENSORS_A_PAGE = 50
_MOST_SEARCHED = 20_000
_MOST_STREETS = 50_000
# Not the system's own table of types: browsers refuse a module that it calls text/plain.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def as_simulated(config: Config) -> Config:
    """Settings under which the page says that its data is invented."""
    return Config(config.deployment, config.tree | {_SIMULATED: True})


class Page:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._files = {
            path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*") if path.suffix in _TYPES
        }
        # Importing plotly takes seconds, and only this file of it is needed.
        if (plotly := find_spec("plotly")) and plotly.origin:
            self._files["plotly.min.js"] = Path(plotly.origin).with_name("package_data") / "plotly.min.js"
        self._policy = _security_policy(worker.config.deployment.map_tiles)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self.file),
            web.get("/static/{name:.+}", self.file),
            web.get("/page/site", self.site),
            web.get("/page/sensors", self.sensors),
            web.get("/page/streets", self.streets),
        ]

    async def file(self, request: web.Request) -> web.FileResponse:
        if not (path := self._files.get(request.match_info.get("name", "index.html"))):
            raise web.HTTPNotFound
        headers = {
            "Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8",
            "Content-Security-Policy": self._policy,
            "Cache-Control": "no-cache",
            "Referrer-Policy": "strict-origin",
        }
        return web.FileResponse(path, headers=headers)

    async def site(self, _: web.Request) -> web.Response:
        worker = self._worker
        site = {
            "pipelines": list(worker.pipelines),
            "regional": [name for name, pipeline in worker.pipelines.items() if pipeline.key == "region"],
            "topics": {stream: input_topic(worker.config, stream) for stream in RECORDS},
            "regions": await self._regions() if worker.joined else [],
            "map_tiles": worker.config.deployment.map_tiles,
            "simulated": _SIMULATED in worker.config.tree,
            "prefix": worker.config.deployment.prefix,
        }
        return web.json_response(site)

    async def _regions(self) -> list[str]:
        """Those that any shard has checkpointed."""
        worker = self._worker
        lookups = worker.store.pipeline(transaction=False)
        for name, pipeline in worker.pipelines.items():
            for shard in range(worker.shards[name] if pipeline.key == "region" else 0):
                lookups.hget(f"{worker.config.redis_stem(name)}:{shard}:rows", _REGIONS_ROW)
        rows = filter(None, await lookups.execute())
        return sorted({region for row in rows for region in msgspec.msgpack.decode(row)})

    async def sensors(self, request: web.Request) -> web.Response:
        """A page of the sensors with `search` anywhere in their name or, among very many, at its start."""
        worker, search, after = self._worker, request.query.get("search", ""), request.query.get("after")
        if not worker.joined or "sensors" not in worker.shards:
            raise refusal(web.HTTPServiceUnavailable, "this worker is not running sensors")
        table, shards = (
            CurrentTable(worker.store, worker.config.redis_stem("sensors")),
            worker.shards["sensors"],
        )
        anywhere = bool(search) and (await table.page(shards, "", None, 1))[1] <= _MOST_SEARCHED
        if anywhere:
            names = [name for shard in range(shards) for name in await table.keys(shard)]
            found = sorted(name for name in names if search.casefold() in name.casefold())
            shown = [name for name in found if after is None or name > after][:_SENSORS_A_PAGE]
            pages = [(await table.page(shards, name, None, 1))[0] for name in shown]
            entries, total = {name: entry for page in pages for name, entry in page.items()}, len(found)
        else:
            entries, total = await table.page(shards, search, after, _SENSORS_A_PAGE)
        page = {"sensors": [*map(msgspec.Raw, entries.values())], "total": total, "anywhere": anywhere}
        return web.Response(body=msgspec.json.encode(page), content_type="application/json")

    async def streets(self, request: web.Request) -> web.Response:
        """A region's streets as lists of [longitude, latitude], where `rideshare` was given any."""
        body = await asyncio.to_thread(_streets_of, self._worker.config, request.query.get("region"))
        return web.Response(body=body, content_type="application/json")


def _streets_of(config: Config, region: str | None) -> bytes:
    path = getattr(config.pipeline(pipelines.load("rideshare"), region), "streets", None)
    return _street_lines(path) if path else b"[]"


@cache
def _street_lines(path: str) -> bytes:
    from headrace import streets

    return msgspec.json.encode(heapq.nlargest(_MOST_STREETS, streets.lines(path), key=len))


def _security_policy(map_tiles: str | None) -> str:
    """Nothing may load from elsewhere but the tiles. Plotly styles its charts inline."""
    tiles = urlsplit(map_tiles or "")
    source = f" {tiles.scheme}://{tiles.netloc}" if tiles.netloc else ""
    return (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
        f"img-src 'self'{source}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
