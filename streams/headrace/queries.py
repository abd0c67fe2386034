"""Queries and answers as JSON, the same over HTTP, over Kafka and in `headrace run`."""

import re
from typing import Any

import msgspec

from headrace.conversion import convert
from headrace.inputs.parsing import parse_objects
from headrace.inputs.records import MAX_ID, REGION_PATTERN
from headrace.inputs.times import parse_time
from headrace.pipelines import Pipeline
from headrace_models.messages import Query, QueryError
from headrace_models.model import Model

MAX_QUERY_BYTES = 64 * 1024

_REGION = re.compile(REGION_PATTERN)
_encode = msgspec.json.Encoder().encode


def parse_query(pipeline: Pipeline, raw: bytes | dict[str, Any], timezone: str = "UTC") -> Query:
    """Raises QueryError. Values may be strings, as people type them, and null stands for absent."""
    try:
        if len(raw if isinstance(raw, bytes) else _encode(raw)) > MAX_QUERY_BYTES:
            raise ValueError(f"a query may have at most {MAX_QUERY_BYTES:,} bytes")
        values = {key: value for key, value in _object(raw).items() if value is not None}
        if "time" in values:
            values["time"] = _time(values["time"], timezone)
        query = convert(values, pipeline.query)
    except ValueError as error:
        raise QueryError(str(error)) from None
    if len(query.id or "") > MAX_ID:
        raise QueryError(f"id: longer than {MAX_ID} characters")
    if len(query.region) > MAX_ID or not _REGION.fullmatch(query.region):
        raise QueryError(f"region: expected 1 to {MAX_ID} characters, and no control characters")
    return query


def query_id(raw: bytes | dict[str, Any]) -> str | None:
    """The id, if one can be read, of a query that `parse_query` refused."""
    try:
        found = _object(raw).get("id")
    except ValueError:
        return None
    return str(found)[:MAX_ID] if type(found) in (str, int) else None


def answer_line(model: Model, query: Query) -> bytes:
    """Raises QueryError."""
    fields = _encode(model.answer(query))[1:]
    return b'{"type":"answer","id":%b%b%b' % (_encode(query.id), b"" if fields == b"}" else b",", fields)


def error_line(id: str | None, message: str) -> bytes:
    return _encode({"type": "error", "id": id, "error": message})


def _object(raw: bytes | dict[str, Any]) -> dict[str, Any]:
    if isinstance(raw, dict):
        return raw
    objects, _, problems = parse_objects([raw])
    if problems:
        raise ValueError(f"a query is one JSON object; this is {problems[0]}")
    return objects[0]


def _time(value: Any, timezone: str) -> float:
    try:
        return parse_time(value, timezone)
    except ValueError as error:
        raise ValueError(f"time: {error}") from None
