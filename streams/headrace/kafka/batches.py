"""The frame of Kafka's record batches. aiokafka hides it, and takes 14 times as long over the checksum."""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from aiokafka import codec, errors
from aiokafka.record.default_records import DefaultRecordBatch
from google_crc32c import value as crc32c

from headrace.errors import HeadraceError

BATCH_BYTES = 512 << 10
_HEADER = struct.Struct(">qiibIhiqqqhii")
_LENGTH_END, _VERSION_AT, _CRC_AT, _CRC_END = 12, 16, 17, 21
_VERSION = 2
_CODEC, _BROKER_TIME, _TRANSACTIONAL, _CONTROL = 7, 8, 16, 32
_DECOMPRESS = {1: codec.gzip_decode, 2: codec.snappy_decode, 3: codec.lz4_decode, 4: codec.zstd_decode}


class Header(NamedTuple):
    base_offset: int
    length: int
    leader_epoch: int
    version: int
    crc: int
    attributes: int
    last_step: int
    first_time: int
    last_time: int
    producer_id: int
    producer_epoch: int
    sequence: int
    records: int

    @property
    def next_offset(self) -> int:
        return self.base_offset + self.last_step + 1

    @property
    def has_broker_time(self) -> bool:
        return bool(self.attributes & _BROKER_TIME)

    @property
    def is_transactional(self) -> bool:
        return bool(self.attributes & _TRANSACTIONAL)

    @property
    def is_marker(self) -> bool:
        return bool(self.attributes & _CONTROL)


class StoredBatch(NamedTuple):
    header: Header
    data: memoryview
    """All of it, with the header."""

    def body(self) -> bytes | memoryview:
        """The records, uncompressed."""
        body, kind = self.data[_HEADER.size :], self.header.attributes & _CODEC
        return _DECOMPRESS[kind](bytes(body)) if kind else body

    def records(self) -> list[Any]:
        return list(DefaultRecordBatch(self.data))


def split(data: bytes) -> Iterator[StoredBatch]:
    """The whole batches of a fetch. A broker may cut the last one short."""
    view, at = memoryview(data), 0
    while at + _VERSION_AT < len(data):
        if data[at + _VERSION_AT] != _VERSION:
            raise HeadraceError(
                "A topic holds records in a format from before Kafka 0.11. Set a later `start`."
            )
        if at + _HEADER.size > len(data):
            return
        header = Header._make(_HEADER.unpack_from(data, at))
        if (end := at + _LENGTH_END + header.length) > len(data):
            return
        if end < at + _HEADER.size or crc32c(view[at + _CRC_END : end]) != header.crc:
            raise errors.CorruptRecordException(f"bad checksum near offset {header.base_offset}")
        yield StoredBatch(header, view[at:end])
        at = end


def seal(
    parts: list[memoryview],
    count: int,
    time: int,
    transactional: bool,
    producer: int,
    epoch: int,
    sequence: int,
) -> bytearray:
    """A batch of `count` records, whose bytes are `parts`."""
    data = bytearray().join([bytes(_HEADER.size), *parts])
    attributes, length = _TRANSACTIONAL * transactional, len(data) - _LENGTH_END
    header = Header(
        0, length, -1, _VERSION, 0, attributes, count - 1, time, time, producer, epoch, sequence, count
    )
    _HEADER.pack_into(data, 0, *header)
    struct.pack_into(">I", data, _CRC_AT, crc32c(memoryview(data)[_CRC_END:]))
    return data
