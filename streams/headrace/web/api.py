"""The HTTP API. Every worker of a pipeline gives the same answers."""

import time
from typing import Annotated, TypeVar

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from msgspec import Meta, Struct
from redis.exceptions import RedisError

from headrace import metrics
from headrace.conversion import convert
from headrace.kafka.reader import OutOfRangeError, Reader
from headrace.kafka.topics import rejected_topic
from headrace.pipelines import Pipeline
from headrace.queries import MAX_QUERY_BYTES, error_line, parse_query, query_id
from headrace.routing import shard_of
from headrace.runtime.worker import Worker
from headrace.selection import Selection
from headrace.tables.current import CurrentTable
from headrace.web import access, documents, monitoring, page
from headrace.web.access import refusal
from headrace.web.results import Feed, recent
from headrace_models.messages import QueryError

T = TypeVar("T")
Count = Annotated[int, Meta(ge=1, le=1000, description="How many to give at most.")]
WORKER = web.AppKey("worker", Worker)
_FEEDS = web.AppKey("feeds", dict[str, Feed])
routes = web.RouteTableDef()


class Paging(Struct):
    prefix: Annotated[
        str, Meta(description="Only keys that begin so. A region's keys begin with `REGION/`.")
    ] = ""
    after: Annotated[str | None, Meta(description="The `next` of the page before.")] = None
    count: Count = 100


class Latest(Selection):
    count: Count = 20


def attach(app: web.Application, worker: Worker) -> None:
    app[WORKER], app[_FEEDS] = worker, {name: Feed(worker, name) for name in worker.pipelines}
    app.middlewares.extend([access.guard(worker.config.deployment), _unavailable])
    app.on_response_prepare.append(_harden)
    app.on_shutdown.append(_close_feeds)
    app.add_routes(routes)
    app.add_routes(page.Page(worker).routes())
    parameters = {"table": Paging, "results": Latest, "stream": Selection, "rejections": Latest}
    app.add_routes(documents.Documents(worker.config, worker.pipelines.values(), routes, parameters).routes())


async def _harden(_: web.Request, response: web.StreamResponse) -> None:
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers.setdefault("Cache-Control", "no-store")


async def _close_feeds(app: web.Application) -> None:
    for feed in app[_FEEDS].values():
        feed.close()


def _try_again(why: str) -> web.HTTPError:
    return refusal(web.HTTPServiceUnavailable, why, headers={"Retry-After": "1"})


@web.middleware
async def _unavailable(request: web.Request, handler: Handler) -> web.StreamResponse:
    if (
        request.path.startswith("/api/")
        and not request.path.endswith(".json")
        and not request.app[WORKER].joined
    ):
        raise _try_again("the worker is waiting for Kafka and Redis")
    try:
        return await handler(request)
    except RedisError:
        raise _try_again("Redis does not answer") from None
    except (KafkaError, OutOfRangeError):
        raise _try_again("Kafka does not answer") from None


def json_response(value: object, status: int = 200) -> web.Response:
    body = value if isinstance(value, bytes) else msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json")


def _pipeline(request: web.Request) -> Pipeline:
    running = request.app[WORKER].pipelines
    if request.match_info["pipeline"] not in running:
        raise refusal(web.HTTPNotFound, f"no such pipeline; this worker runs {', '.join(running)}")
    return running[request.match_info["pipeline"]]


def _parameters(request: web.Request, kind: type[T]) -> T:
    try:
        return convert(dict(request.query), kind)
    except ValueError as error:
        raise refusal(web.HTTPBadRequest, str(error)) from None


@routes.post("/api/{pipeline}/ask")
async def ask(request: web.Request) -> web.Response:
    """Ask one query."""
    worker, pipeline, began = request.app[WORKER], _pipeline(request), time.perf_counter()
    try:
        raw = await request.clone(client_max_size=MAX_QUERY_BYTES + 1).read() or b"{}"
        query = parse_query(pipeline, raw)
    except web.HTTPRequestEntityTooLarge:
        return json_response(error_line(None, f"a query may have at most {MAX_QUERY_BYTES:,} bytes"), 413)
    except QueryError as error:
        return json_response(error_line(query_id(raw), str(error)), 400)
    worker.turns.note_query()
    shard = shard_of(pipeline.name, getattr(query, pipeline.key, ""), worker.shards[pipeline.name])
    if not (reply := await worker.relay.ask(pipeline.name, shard, raw)):
        raise _try_again(f"shard {shard} of {pipeline.name} has no owner that is ready")
    metrics.QUERY_TIME.labels(pipeline.name).observe(time.perf_counter() - began)
    answered, body = reply
    return json_response(body, 200 if answered else 422)


@routes.get("/api/{pipeline}/table")
async def table(request: web.Request) -> web.Response:
    """A page of what is current, as of the last checkpoints."""
    worker, name, paging = request.app[WORKER], _pipeline(request).name, _parameters(request, Paging)
    current = CurrentTable(worker.store, worker.config.redis_stem(name))
    entries, total = await current.page(worker.shards[name], paging.prefix, paging.after, paging.count)
    rows = [{"key": key, "value": msgspec.Raw(entry)} for key, entry in entries.items()]
    return json_response(
        {"rows": rows, "total": total, "next": rows[-1]["key"] if len(rows) == paging.count else None}
    )


@routes.get("/api/{pipeline}/results")
async def results(request: web.Request) -> web.Response:
    """The newest results, oldest first, out of the last 20,000."""
    latest = _parameters(request, Latest)
    lines = await recent(request.app[WORKER], _pipeline(request).name, latest, latest.count)
    return json_response({"results": [msgspec.Raw(line) for line in lines]})


@routes.get("/api/{pipeline}/stream")
async def stream(request: web.Request) -> web.StreamResponse:
    """Results from now on, as server-sent events."""
    return await request.app[_FEEDS][_pipeline(request).name].serve(request, _parameters(request, Selection))


@routes.get("/api/status")
async def status(request: web.Request) -> web.Response:
    """Rates, lag and the owner of each job."""
    return json_response(await request.app[WORKER].reports.status())


@routes.get("/api/rejections")
async def rejections(request: web.Request) -> web.Response:
    """The newest rejected records, oldest first, with their values cut short."""
    worker = request.app[WORKER]
    partition = TopicPartition(rejected_topic(worker.config), 0)
    records = await Reader(worker.client).last(partition, min(_parameters(request, Latest).count, 100))
    found = [msgspec.json.decode(record.value) for record in records]
    return json_response(
        {
            "rejections": [
                one | {name: one[name][:300] for name in ("value", "value_base64") if one.get(name)}
                for one in found
            ]
        }
    )


@routes.get("/metrics")
async def prometheus(request: web.Request) -> web.Response:
    """This worker's metrics, for Prometheus."""
    return web.Response(
        body=await monitoring.scrape(request.app[WORKER]), headers={"Content-Type": monitoring.CONTENT_TYPE}
    )


@routes.get("/healthz")
async def health(request: web.Request) -> web.Response:
    """Fails when a job is stuck, and not when a topic is quiet or a server is down."""
    stuck = request.app[WORKER].stuck()
    return json_response({"stuck": stuck}, 503 if stuck else 200)


@routes.get("/readyz")
async def readiness(request: web.Request) -> web.Response:
    """Fails unless every job of this worker is running."""
    ready = request.app[WORKER].ready()
    return json_response({"ready": ready}, 200 if ready else 503)
