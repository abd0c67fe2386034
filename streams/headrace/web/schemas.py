"""JSON Schemas of all that goes in and comes out, generated from the types that read and write it."""

from collections.abc import Iterable
from typing import Any, get_args, get_type_hints

import msgspec
from msgspec import inspect

from headrace.inputs.records import RECORDS, OptionalId, Time
from headrace.pipelines import Pipeline
from headrace.runtime.rejections import Rejection
from headrace.tables.reports import Status
from headrace_models.model import RegionModel

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
_QUERY_ID: Schema = {"type": ["string", "null"], "description": "The `id` of the query"}
_RESULT_ID = TEXT | {"description": "Follows from the content, so a repeat has the same"}
_WITH_UNIT = TEXT | {
    "pattern": r"^\s*(\d+\.?\d*|\.\d+)\s*(ms|[smhdw])\s*$",
    "examples": ["90s", "15m", "21d"],
}


def schemas(pipelines: Iterable[Pipeline]) -> dict[str, Schema]:
    """By name: the streams, `PIPELINE-query`, `-answer`, `-entry` and `-RESULT_TYPE`, and a few for all."""
    found = {stream: schema_of(record) for stream, record in RECORDS.items()}
    for pipeline in pipelines:
        own = {
            "query": _query(pipeline.query),
            "answer": _extended(schema_of(pipeline.answer), type={"const": "answer"}, id=_QUERY_ID),
            "entry": schema_of(_entry_type(pipeline)),
        }
        own |= {
            tag: _extended(schema_of(result), id=_RESULT_ID)
            for tag, result in zip(result_types(pipeline), pipeline.results, strict=True)
        }
        found |= {f"{pipeline.name}-{name}": schema for name, schema in own.items()}
    return found | {
        "error": object_of(type={"const": "error"}, id=_QUERY_ID, error=TEXT),
        "rejection": schema_of(Rejection),
        "status": schema_of(Status),
    }


def result_types(pipeline: Pipeline) -> list[str]:
    return [str(result.__struct_config__.tag) for result in pipeline.results]


def object_of(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def schema_of(kind: Any) -> Schema:
    """Without references, so that it means the same in any document."""
    (root,), parts = msgspec.json.schema_components([kind], ref_template="{name}")

    def resolved(node: Any, within: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [resolved(item, within) for item in node]
        if not isinstance(node, dict):
            return node
        own = {key: resolved(value, within) for key, value in node.items() if key != "$ref"}
        if (name := node.get("$ref")) is None or name in within:  # A type inside itself is left open.
            return own
        return resolved(parts[name], (*within, name)) | own

    return dict(resolved(root, ()))


def _extended(schema: Schema, **fields: Schema) -> Schema:
    return schema | {"properties": fields | schema["properties"], "required": [*fields, *schema["required"]]}


def _query(kind: type[msgspec.Struct]) -> Schema:
    """Queries are read more generously than their types say."""
    schema, described = schema_of(kind), inspect.type_info(kind)
    assert isinstance(described, inspect.StructType)
    properties = schema["properties"]
    properties |= {"id": schema_of(OptionalId), "time": schema_of(Time | None)}
    for field in described.fields:
        if isinstance(field.type, inspect.Metadata) and (field.type.extra or {}).get("unit") == "seconds":
            seconds = properties[field.encode_name]
            notes = {key: seconds.pop(key) for key in ("description", "default") if key in seconds}
            properties[field.encode_name] = notes | {"anyOf": [seconds, _WITH_UNIT]}
    return schema


def _entry_type(pipeline: Pipeline) -> Any:
    """What the model says that its table holds, or Any."""
    model = pipeline.model
    table = get_type_hints(model.current if issubclass(model, RegionModel) else model.table).get("return")
    entry = (get_args(table) or (Any,))[-1]
    entry = next(kind for kind in get_args(entry) or [entry] if kind is not type(None))
    return Any if entry is msgspec.Struct else entry
