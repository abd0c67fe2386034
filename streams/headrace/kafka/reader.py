"""Committed records, fetched from a position that the caller keeps.

A consumer fetches ahead and builds an object of eleven fields for every record. Without either there is
nothing to seek, pause or discard, and a record costs a fifth as much.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from aiokafka import AIOKafkaClient, TopicPartition, errors
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.offset import OffsetRequest
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord

from headrace.kafka.batches import StoredBatch, split

EARLIEST, LATEST = -2, -1
_READ_COMMITTED = 1
_OWN_CONNECTION = 2  # A broker answers one request at a time on each connection, and fetches wait.
_RESPONSE_BYTES = 16 << 20
_SPLIT_WAIT = 0.05
_PATIENCE = 10.0

Positions = Mapping[TopicPartition, int]


class OutOfRangeError(Exception):
    """The log no longer, or does not yet, hold this position."""

    def __init__(self, partition: TopicPartition, position: int) -> None:
        super().__init__(f"{partition.topic}[{partition.partition}] does not hold offset {position}")
        self.partition = partition


@dataclass(frozen=True)
class Fetched:
    batches: list[StoredBatch]
    start: int
    """The offset that was asked for. The first batch may begin before it."""
    position: int
    """Where to go on: past transaction markers and gaps."""
    end: int
    """The last stable offset."""

    @cached_property
    def records(self) -> list[Any]:
        """Each has `offset`, `timestamp`, `key` and `value`."""
        records = [record for batch in self.batches for record in batch.records()]
        if records and records[0].offset < self.start:
            return [record for record in records if record.offset >= self.start]
        return records


class Reader:
    def __init__(self, client: AIOKafkaClient) -> None:
        self.client = client

    def partitions(self, topic: str) -> list[TopicPartition]:
        return [
            TopicPartition(topic, number)
            for number in sorted(self.client.cluster.partitions_for_topic(topic) or ())
        ]

    async def fetch(
        self, positions: Positions, wait: float = 0, size: int = 1 << 20
    ) -> dict[TopicPartition, Fetched]:
        """About `size` bytes of each partition, after at most `wait` seconds for the first of them."""

        def request(topics: list[Any], brokers: int) -> FetchRequest:
            # An idle broker must not hold back the answer of a busy one.
            seconds = wait if brokers == 1 else min(wait, _SPLIT_WAIT)
            return FetchRequest(int(seconds * 1000), 1, _RESPONSE_BYTES, _READ_COMMITTED, topics)

        answers = await self._ask(
            request, {partition: (offset, size) for partition, offset in positions.items()}
        )
        fetched = {}
        for partition, (_, end, _, aborted, *_, data) in answers.items():
            batches, position = _committed(data or b"", aborted or [], positions[partition])
            fetched[partition] = Fetched(batches, positions[partition], position, max(end, position))
        return fetched

    async def offsets(self, partitions: Iterable[TopicPartition], at: int) -> dict[TopicPartition, int]:
        """The first offset from EARLIEST, LATEST or a Kafka timestamp in milliseconds on."""
        wanted = dict.fromkeys(partitions, (at,))
        ends = await self.offsets(wanted, LATEST) if at >= 0 else {}
        answers = await self._ask(lambda topics, _: OffsetRequest(-1, _READ_COMMITTED, topics), wanted)
        return {
            partition: offset if offset >= 0 else ends[partition]
            for partition, (_, offset) in answers.items()
        }

    async def read(self, partition: TopicPartition, start: int, stop: int) -> list[Any]:
        records: list[Any] = []
        while start < stop:
            fetched = (await self.fetch({partition: start}, _SPLIT_WAIT))[partition]
            records += [record for record in fetched.records if record.offset < stop]
            start = fetched.position
        return records

    async def last(self, partition: TopicPartition, count: int) -> list[Any]:
        """The newest committed records, oldest first."""
        first, stop = [(await self.offsets([partition], at))[partition] for at in (EARLIEST, LATEST)]
        records: list[Any] = []
        span = 2 * count
        while len(records) < count and stop > first:
            start = max(first, stop - span)
            records = await self.read(partition, start, stop) + records
            stop, span = start, span * 4
        return records[-count:]

    async def _ask(
        self, request: Any, wanted: Mapping[TopicPartition, tuple[int, ...]]
    ) -> dict[TopicPartition, Any]:
        """Send each leader its share of a request, and ask again while leaders move."""
        deadline = None
        while True:
            try:
                return await self._ask_once(request, wanted)
            except errors.KafkaError as error:
                now = asyncio.get_running_loop().time()
                if not error.retriable or now > (deadline := deadline or now + _PATIENCE):
                    raise
            await asyncio.sleep(0.1)
            await self.client.force_metadata_update()

    async def _ask_once(
        self, request: Any, wanted: Mapping[TopicPartition, tuple[int, ...]]
    ) -> dict[TopicPartition, Any]:
        shares: dict[int, dict[str, list[tuple[int, ...]]]] = defaultdict(lambda: defaultdict(list))
        for partition, arguments in wanted.items():
            leader = self.client.cluster.leader_for_partition(partition)
            if leader in (None, -1):
                raise errors.LeaderNotAvailableError(partition.topic)
            shares[leader][partition.topic].append((partition.partition, *arguments))
        sends = [
            self.client.send(leader, request(list(topics.items()), len(shares)), group=_OWN_CONNECTION)
            for leader, topics in shares.items()
        ]
        answers = {}
        for response in [await sends[0]] if len(sends) == 1 else await asyncio.gather(*sends):
            for topic, parts in response.topics:
                for number, code, *answer in parts:
                    partition = TopicPartition(topic, number)
                    if code == errors.OffsetOutOfRangeError.errno:
                        raise OutOfRangeError(partition, wanted[partition][0])
                    if code:
                        raise errors.for_code(code)(topic)
                    answers[partition] = answer
        return answers


def _committed(data: bytes, aborted: list[tuple[int, int]], start: int) -> tuple[list[StoredBatch], int]:
    """The batches, less markers and aborted transactions, and the position after them."""
    ahead = sorted(aborted, key=lambda transaction: -transaction[1])
    aborting: set[int] = set()
    kept, position = [], start
    for batch in split(data):
        header = batch.header
        position = header.next_offset
        while ahead and ahead[-1][1] < position:
            aborting.add(ahead.pop()[0])
        if header.is_marker:
            if aborting and any(
                ControlRecord.parse(marker.key) == ABORT_MARKER for marker in batch.records()
            ):
                aborting.discard(header.producer_id)
        elif not (header.producer_id in aborting and header.is_transactional):
            kept.append(batch)
    return kept, max(position, start)
