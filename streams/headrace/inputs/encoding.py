"""Batches as the JSON records of their stream."""

from functools import cache
from typing import Any

import msgspec
import numpy as np

from headrace.inputs.fields import fields_of
from headrace_models.batches import DEFAULT_REGION, EVERY_REGION, Batch

CANONICAL = b'{"headrace":1,'
"""A record that begins so is read as it stands, whatever mapping and options its topic has."""

_encode = msgspec.json.Encoder().encode


def encode(stream: str, batch: Batch) -> list[bytes]:
    """One record for each row, with times as seconds since the epoch, which lose nothing."""
    columns = [_values(batch, name, field.required) for name, field in fields_of(stream).items()]
    return list(map(_encode, map(_marked(stream), *columns)))


def _values(batch: Batch, name: str, required: bool) -> list[Any]:
    column = getattr(batch, "time" if name == "end" else name)
    if name == "region":
        # Without a region, a deletion is for every region and any other record for the default one.
        deleted = getattr(batch, "deleted", False)
        column = np.where(np.where(deleted, column == EVERY_REGION, column == DEFAULT_REGION), None, column)
    elif not required and column.dtype != np.object_:
        column = np.where(np.isnan(column) if column.dtype == np.float64 else ~column, None, column)
    values: list[Any] = column.tolist()
    return values


@cache
def _marked(stream: str) -> type[msgspec.Struct]:
    fields: list[Any] = [
        name if one.required else (name, Any, None) for name, one in fields_of(stream).items()
    ]
    return msgspec.defstruct(stream, fields, tag_field="headrace", tag=1, omit_defaults=True, gc=False)
