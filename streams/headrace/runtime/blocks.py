"""What intake writes to a shard: many events as columns in one Kafka record, a query, or the time."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from headrace.errors import HeadraceError
from headrace.inputs.records import BATCHES
from headrace.kafka.batches import BATCH_BYTES
from headrace.packed import msgpack_texts
from headrace.packed.spans import Spans
from headrace.runtime.traced import Traced
from headrace_models.batches import Batch


class Block(Struct, tag_field="v1"):
    """The name of the tag is the format's version."""

    first: int
    """How many events the shard was sent before this block. A gap shows that the log has lost some."""


class Tick(Block, tag="tick"):
    clock: float


class Question(Block, tag="query"):
    query: bytes
    key: str


class Events(Block, tag="events"):
    count: int
    stream: str
    topic: str
    produced: float
    """The earliest Kafka timestamp of its round, from which latency is measured."""
    origins: bytes
    columns: dict[str, bytes | list[Any]]

    def batch(self) -> Batch:
        kind = BATCHES[self.stream]
        return kind(**{name: _array(self.columns[name], dtype) for name, dtype in kind.dtypes().items()})

    def origin(self, row: int) -> tuple[tuple[str, int], int]:
        partition, offset = np.frombuffer(self.origins, np.int64, 2, 16 * row).tolist()
        return (self.topic, partition), offset


encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Tick | Question | Events).decode


def decode(value: bytes) -> Tick | Question | Events:
    try:
        return _decode(value)  # type: ignore[no-any-return]
    except (msgspec.DecodeError, TypeError) as error:
        raise HeadraceError(
            f"The shard topic holds a record that this version cannot read ({error})."
        ) from None


def pack(
    events: Traced, first: int, stream: str, topic: str, produced: float, rows: int = 8192
) -> Iterator[bytes]:
    """Blocks of at most `rows` events, and fewer where they would not fit a Kafka batch."""
    for start in range(0, len(events), rows):
        part = events[start : start + rows]
        columns = {name: _plain(column) for name, column in part.columns.items()}
        block = encode(
            Events(first + start, len(part), stream, topic, produced, part.origins.tobytes(), columns)
        )
        if len(block) > BATCH_BYTES and len(part) > 1:
            yield from pack(
                part,
                first + start,
                stream,
                topic,
                produced,
                max(1, len(part) * BATCH_BYTES // len(block) // 2),
            )
        else:
            yield block


def _plain(column: Any) -> Any:
    return msgpack_texts.as_list(column) if isinstance(column, Spans) else column.tobytes()


def _array(column: bytes | list[Any], dtype: type[np.generic]) -> Any:
    if isinstance(column, list):
        return np.fromiter(column, object, len(column))
    return np.frombuffer(bytearray(column), dtype)  # Writable, or numba would compile every kernel again.
