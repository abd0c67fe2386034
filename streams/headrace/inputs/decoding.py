"""Messages as bytes, to batches."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import msgspec
import numpy as np

from headrace.inputs.bulk_parsing import parse_all
from headrace.inputs.encoding import CANONICAL
from headrace.inputs.fields import fields_of
from headrace.inputs.mapping import Mapping
from headrace.inputs.options import InputOptions
from headrace.inputs.parsing import OBJECTS, parse_objects
from headrace.inputs.paths import leaf_paths
from headrace.inputs.records import RECORDS
from headrace.inputs.validation import Decoded, assemble
from headrace.packed.spans import Spans
from headrace_models.batches import Ints

__all__ = ["Decoded", "Decoder", "field_names"]


class Decoder:
    """Reads one stream. Each message is used whole, rejected whole, or left out by the `only` setting."""

    def __init__(self, stream: str, options: InputOptions) -> None:
        self._stream, self._options = stream, options
        self._records = msgspec.json.Decoder(RECORDS[stream], strict=False)
        self._mapping = Mapping(stream, options)

    def decode(self, values: Spans, timestamps_ms: Sequence[int] | None, now: float) -> Decoded:
        if self._mapping.is_identity:
            return self._plain(values, self._options, now)
        is_canonical = values.start_with(CANONICAL)
        if not is_canonical.any():
            return self._mapped(values, timestamps_ms, now)
        if is_canonical.all():
            return self._plain(values, InputOptions(), now)
        ours, theirs = is_canonical.nonzero()[0], (~is_canonical).nonzero()[0]
        stamps = None if timestamps_ms is None else [timestamps_ms[index] for index in theirs.tolist()]
        return _merged(
            (self._plain(values[ours], InputOptions(), now), ours),
            (self._mapped(values[theirs], stamps, now), theirs),
        )

    def _plain(self, values: Spans, options: InputOptions, now: float) -> Decoded:
        records, source, rejected = parse_all(values, self._records)
        columns = {
            name: field.column(_picker(name)(records), options)
            for name, field in fields_of(self._stream).items()
        }
        return assemble(self._stream, columns, source, rejected, now)

    def _mapped(self, values: Spans, stamps: Sequence[int] | None, now: float) -> Decoded:
        messages, source, rejected = parse_all(values, OBJECTS)
        return self._mapping.apply(messages, source, rejected, stamps, now)


@cache
def _picker(field: str) -> Callable[[list[Any]], list[Any]]:
    """Python reads an attribute that is spelt out three times as fast as `attrgetter` does."""
    return eval(f"lambda records: [record.{field} for record in records]")  # type: ignore[no-any-return]


def field_names(value: bytes) -> list[str]:
    """The paths of a message's values, as the `fields` setting spells them."""
    return leaf_paths(parse_objects([value])[0])


def _merged(*parts: tuple[Decoded, Ints]) -> Decoded:
    """Join what was decoded apart. With each part come the indexes that its values had in the whole."""
    batches = [part.batch for part, _ in parts]
    source = np.concatenate([indexes[part.source] for part, indexes in parts])
    order = source.argsort(kind="stable")
    rejected = [(indexes.item(index), reason) for part, indexes in parts for index, reason in part.rejected]
    batch = type(batches[0]).concat(batches)[order]
    np.maximum.accumulate(batch.time, out=batch.clock)
    return Decoded(batch, source[order], sorted(rejected), sum(part.skipped for part, _ in parts))
