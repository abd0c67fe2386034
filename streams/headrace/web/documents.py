"""The OpenAPI document of the HTTP API, the AsyncAPI document of the topics, and their JSON Schemas."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from importlib.metadata import version
from typing import Any

from aiohttp import web

from headrace.kafka.topics import Topics, input_topic, rejected_topic
from headrace.pipelines import Pipeline
from headrace.settings import Config
from headrace.web.access import refusal
from headrace.web.schemas import TEXT, Schema, object_of, result_types, schema_of, schemas

Document = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_PROBES = ("health", "readiness")
_REFUSALS = {
    "ask": {
        "400": "The query is malformed",
        "413": "The query is too large",
        "422": "The model has no answer, as for an unknown sensor",
    },
    "stream": {"429": "Too many clients follow this pipeline"},
}


class Documents:
    """`api` are the routes to describe, and `parameters` the type of each one's query string, by handler."""

    def __init__(
        self,
        config: Config,
        pipelines: Iterable[Pipeline],
        api: web.RouteTableDef,
        parameters: Mapping[str, type],
    ) -> None:
        self._config, self._pipelines, self._parameters = config, list(pipelines), parameters
        self._api = [route for route in api if isinstance(route, web.RouteDef)]

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/api/{name:(openapi|asyncapi|schemas/[^/]+)}.json", self._serve)]

    async def _serve(self, request: web.Request) -> web.Response:
        folder, _, name = request.match_info["name"].rpartition("/")
        if not folder:
            return web.json_response(self.openapi() if name == "openapi" else self.asyncapi())
        if name not in self._schemas:
            raise refusal(web.HTTPNotFound, f"no such schema; choose from {', '.join(self._schemas)}")
        return web.json_response({"$schema": _DIALECT} | self._schemas[name])

    @cached_property
    def _schemas(self) -> dict[str, Schema]:
        return schemas(self._pipelines)

    def openapi(self) -> Document:
        paths = {
            route.path.format(pipeline=pipeline and pipeline.name): {
                route.method.lower(): self._operation(route, pipeline)
            }
            for route in self._api
            for pipeline in (self._pipelines if "{pipeline}" in route.path else [None])
        }
        return {
            "openapi": "3.1.0",
            "info": {"title": "Headrace HTTP API", "version": version("headrace")},
            "servers": [{"url": ".."}],
            "security": [{"token": []}] if self._config.deployment.token else [],
            "paths": paths,
            "components": {
                "schemas": self._schemas,
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            },
        }

    def _operation(self, route: web.RouteDef, pipeline: Pipeline | None) -> Document:
        name = route.handler.__name__
        fields = schema_of(self._parameters[name])["properties"] if name in self._parameters else {}
        operation: Document = {
            "operationId": f"{pipeline.name}_{name}" if pipeline else name,
            "summary": route.handler.__doc__,
            "tags": [pipeline.name if pipeline else "deployment"],
            "parameters": [{"name": field, "in": "query", "schema": kind} for field, kind in fields.items()],
            "responses": {"200": {"description": "Success", "content": _content(name, pipeline)}},
        }
        refusals = ({"400": "A parameter is malformed"} if fields else {}) | _REFUSALS.get(name, {})
        if route.path.startswith("/api/"):
            refusals["503"] = "Not now, as during a rebalance. Try again after `Retry-After` seconds"
        for status, meaning in refusals.items():
            operation["responses"][status] = {"description": meaning, "content": _json(_named("error"))}
        if name in _PROBES:
            operation["security"] = []
            operation["responses"]["503"] = {"description": "Failure", "content": _content(name, None)}
        if pipeline and route.method == "POST":
            operation["requestBody"] = {"content": _json(_named(f"{pipeline.name}-query"))}
        return operation

    def asyncapi(self) -> Document:
        config, channels, operations = self._config, {}, {}

        def add(name: str, action: str, topic: str, description: str, messages: list[str]) -> None:
            channels[name] = {
                "address": topic,
                "description": description,
                "messages": {message: {"name": message, "payload": _named(message)} for message in messages},
            }
            operations[f"{action}-{name}"] = {"action": action, "channel": {"$ref": f"#/channels/{name}"}}

        for stream in dict.fromkeys(stream for pipeline in self._pipelines for stream in pipeline.streams):
            add(stream, "receive", input_topic(config, stream), "Events, with any key or none", [stream])
        for pipeline in self._pipelines:
            name, topics = pipeline.name, Topics.of(config, pipeline.name)
            asked = "Queries. Each is answered on the results topic, under its `id`"
            told = f"Results and answers, keyed by {pipeline.key}. Read with isolation.level=read_committed"
            add(f"{name}-queries", "receive", topics.queries, asked, [f"{name}-query"])
            add(f"{name}-results", "send", topics.results, told, _published(pipeline))
        add("rejected", "send", rejected_topic(config), "Records that could not be used", ["rejection"])
        return {
            "asyncapi": "3.0.0",
            "info": {"title": "Headrace topics", "version": version("headrace")},
            "defaultContentType": "application/json",
            "servers": {"kafka": {"host": config.deployment.kafka, "protocol": "kafka"}},
            "channels": channels,
            "operations": operations,
            "components": {"schemas": self._schemas},
        }


def _published(pipeline: Pipeline) -> list[str]:
    """The schemas of what a results topic carries."""
    return [*(f"{pipeline.name}-{kind}" for kind in [*result_types(pipeline), "answer"]), "error"]


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _json(schema: Schema) -> Document:
    return {"application/json": {"schema": schema}}


def _content(handler: str, pipeline: Pipeline | None) -> Document:
    if pipeline is None:
        return {
            "status": _json(_named("status")),
            "rejections": _json(object_of(rejections=_list(_named("rejection")))),
            "prometheus": {"text/plain": {"schema": TEXT}},
            "health": _json(object_of(stuck=_list(TEXT))),
            "readiness": _json(object_of(ready={"type": "boolean"})),
        }.get(handler, _json({}))
    rows = _list(object_of(key=TEXT, value=_named(f"{pipeline.name}-entry")))
    events = "Each event's data is one result. An event named `skipped` marks results that were left out"
    return {
        "ask": _json(_named(f"{pipeline.name}-answer")),
        "table": _json(object_of(rows=rows, total={"type": "integer"}, next={"type": ["string", "null"]})),
        "results": _json(object_of(results=_list({"oneOf": [*map(_named, _published(pipeline))]}))),
        "stream": {"text/event-stream": {"schema": TEXT | {"description": events}}},
    }.get(handler, _json({}))
