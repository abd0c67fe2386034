"""The records inside Kafka's batches, to and from columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from headrace.kafka.batches import seal
from headrace.kafka.reader import Fetched
from headrace.packed.spans import NULL, Bytes, Spans, copy_bytes
from headrace_models.batches import Ints
from headrace_models.jit import any_int, inline, kernel

_MOST_FRAMING = 24
"""The bytes that a record takes besides its key and value."""


@dataclass(frozen=True)
class Records:
    values: Spans
    partitions: Ints
    offsets: Ints
    timestamps: Ints

    @staticmethod
    def of(fetch: Mapping[int, Fetched]) -> "Records":
        """By the number of each partition."""
        bodies, heads = [], []
        for number, fetched in sorted(fetch.items()):
            for batch in fetched.batches:
                bodies.append(body := batch.body())
                header, own_times = batch.header, not batch.header.has_broker_time
                time = header.first_time if own_times else header.last_time
                heads.append(
                    (header.records, len(body), number, fetched.start, header.base_offset, time, own_times)
                )
        data = np.frombuffer(b"".join(bodies), np.uint8)
        starts, sizes, *numbers = _read(data, np.array(heads, np.int64).reshape(-1, 7))
        return Records(Spans(data, starts, sizes), *numbers)

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, rows: slice) -> "Records":
        return Records(self.values[rows], self.partitions[rows], self.offsets[rows], self.timestamps[rows])


class RecordBatch:
    """A batch that is being filled. Its other methods are those that aiokafka asks of a `BatchBuilder`."""

    def __init__(self, room: int, timestamp: int, transactional: bool) -> None:
        self._room, self._timestamp, self._transactional = room, timestamp, transactional
        self._parts: list[Bytes] = []
        self._count = 0
        self._producer = (-1, -1, -1)

    def fill(self, keys: Spans, values: Spans) -> int:
        """Take as many records as fit, and say how many. The first of a batch always fits."""
        part, taken = _write(
            keys.data,
            keys.starts,
            keys.sizes,
            values.data,
            values.starts,
            values.sizes,
            self._count,
            self._room,
        )
        self._parts.append(part)
        self._count += taken
        self._room -= len(part)
        return taken

    def record_count(self) -> int:
        return self._count

    def close(self) -> None:
        self._room = 0

    def closed(self) -> bool:
        return True  # Whoever sends it has finished with it.

    def _set_producer_state(self, producer_id: int, epoch: int, sequence: int) -> None:
        self._producer = producer_id, epoch, sequence

    def _build(self) -> bytearray:
        parts = [part.data for part in self._parts]
        return seal(parts, self._count, self._timestamp, self._transactional, *self._producer)


@inline
def _take_varint(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The number and the position after it, which is past `end` if the number is cut off."""
    bits, shift = 0, 0
    while at < end and shift < 64:
        byte = any_int(data[np.uint64(at)])
        bits |= (byte & 127) << shift
        at += 1
        if byte < 128:
            return np.int64(np.uint64(bits) >> np.uint64(1)) ^ -(bits & 1), at  # type: ignore[return-value]
        shift += 7
    return 0, end + 1


@inline
def _put_varint(out: Bytes, at: int, number: int) -> int:
    bits = (number << 1) ^ (number >> 63)
    while bits > 127:
        out[np.uint64(at)] = bits & 127 | 128
        bits >>= 7
        at += 1
    out[np.uint64(at)] = bits
    return at + 1


@inline
def _varint_size(number: int) -> int:
    return 1 + (number >= 1 << 6) + (number >= 1 << 13) + (number >= 1 << 20) + (number >= 1 << 27)


@kernel
def _read(data: Bytes, heads: Ints) -> Ints:
    """Where each value starts, its size, and its partition, offset and timestamp."""
    if (heads[:, 0] > heads[:, 1]).any() or (heads[:, 0] < 0).any():
        raise ValueError("a Kafka batch cannot hold the records that it counts")
    found, row, end = np.empty((5, heads[:, 0].sum()), np.int64), 0, 0
    for count, batch_size, partition, wanted, base_offset, base_time, has_own_times in heads:
        at, end = end, end + batch_size
        for _ in range(count):
            size, at = _take_varint(data, at, end)
            after = at + min(max(size, 0), end)
            delay, at = _take_varint(data, at + 1, end)
            step, at = _take_varint(data, at, end)
            key_size, at = _take_varint(data, at, end)
            size, at = _take_varint(data, at + min(max(key_size, 0), end), end)
            if after > end or max(size, 0) > after - at:
                raise ValueError("a Kafka record reaches beyond its batch")
            found[0, row], found[1, row] = at, max(size, NULL)
            found[2, row], found[3, row] = partition, base_offset + step
            found[4, row] = base_time + delay * has_own_times
            at, row = after, row + (base_offset + step >= wanted)
    return found[:, :row]


@kernel
def _write(
    keys: Bytes,
    key_starts: Ints,
    key_sizes: Ints,
    data: Bytes,
    starts: Ints,
    sizes: Ints,
    first: int,
    room: int,
) -> tuple[Bytes, int]:
    """The records that fit in `room`, numbered from `first`, and their count."""
    needed = count = 0
    while count < len(sizes):
        more = needed + key_sizes[count] + sizes[count] + _MOST_FRAMING
        if more > room and first + count:
            break
        needed, count = more, count + 1
    out, at = np.empty(needed, np.uint8), 0
    for row in range(count):
        key_size, size = max(key_sizes[row], 0), max(sizes[row], 0)
        numbers = _varint_size(first + row) + _varint_size(key_size) + _varint_size(size)
        at = _put_varint(out, at, 3 + numbers + key_size + size)
        out[at] = out[at + 1] = 0  # No attributes, and the batch's own timestamp.
        at = _put_varint(out, _put_varint(out, at + 2, first + row), key_sizes[row])
        copy_bytes(out, at, keys, key_starts[row], key_size)
        at = _put_varint(out, at + key_size, sizes[row])
        copy_bytes(out, at, data, starts[row], size)
        out[at + size] = 0  # No headers.
        at += size + 1
    return out[:at], count
