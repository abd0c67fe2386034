"""Records for the rejected topic."""

import base64
import time
from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct

from headrace.kafka.batches import BATCH_BYTES
from headrace_models.messages import utc

_EXCERPT_BYTES = 64 << 10


class Rejection(Struct, kw_only=True, omit_defaults=True):
    """A record that a pipeline could not use."""

    time: datetime
    pipeline: str
    reason: str
    topic: str
    partition: int
    offset: int
    value: str | None
    """The record's bytes if they are UTF-8. An event that a model refused is shown as it was read."""
    value_base64: str | None = None
    truncated: bool = False


class Refusal(NamedTuple):
    reason: str
    source: tuple[str, int]
    """The topic and the partition."""
    offset: int
    value: bytes | None


def kind_of(reason: str) -> str:
    return reason.partition(":")[0][:24] if ":" in reason else "other"


def rejection(pipeline: str, refusal: Refusal) -> bytes:
    reason, source, offset, value = refusal
    record = Rejection(
        time=utc(time.time()),
        pipeline=pipeline,
        reason=reason,
        topic=source[0],
        partition=source[1],
        offset=offset,
        value=None,
    )
    if value is None:
        return msgspec.json.encode(record)
    if len(value) <= BATCH_BYTES and len(whole := _holding(record, value)) <= BATCH_BYTES:
        return whole
    record.truncated = True
    return _holding(record, value[:_EXCERPT_BYTES])


def _holding(record: Rejection, value: bytes) -> bytes:
    try:
        record.value, record.value_base64 = value.decode(), None
    except UnicodeDecodeError:
        record.value, record.value_base64 = None, base64.b64encode(value).decode()
    return msgspec.json.encode(record)
