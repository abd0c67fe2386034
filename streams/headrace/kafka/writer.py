"""Records sent by the batch, alone or in a transaction."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.client import CoordinationType
from aiokafka.errors import KafkaError
from aiokafka.protocol.commit import OffsetCommitRequest

from headrace.kafka.connection import client_options
from headrace.settings import Deployment

if TYPE_CHECKING:
    from headrace.kafka.outbox import Outbox

_TRANSACTION_SECONDS = 10  # A dead owner that nobody replaces blocks readers this long.
_DEADLINE_SECONDS = 20  # aiokafka itself retries for ever.


class Writer:
    def __init__(self, producer: AIOKafkaProducer, transactional: bool) -> None:
        self._producer, self._transactional = producer, transactional
        self.client = producer.client

    def outbox(self) -> "Outbox":
        from headrace.kafka.outbox import (
            Outbox,  # Commands that only read need no numba, which is slow to load.
        )

        return Outbox(self._transactional)

    async def send(self, outbox: "Outbox") -> None:
        """Return once the broker has every record, or raise."""
        queues, sent = list(outbox.batches.items()), []
        try:
            async with asyncio.timeout(_DEADLINE_SECONDS):
                for turn in range(max(len(batches) for _, batches in queues)):
                    for (topic, number), batches in queues:
                        if turn < len(batches):
                            sent.append(
                                await self._producer.send_batch(batches[turn], topic, partition=number)
                            )
                await asyncio.gather(*sent)
        finally:
            for future in sent:
                future.cancel()

    async def commit(self, outbox: "Outbox") -> None:
        """Send all or nothing. After an error the outcome is unknown, and this writer is of no more use."""
        async with asyncio.timeout(_DEADLINE_SECONDS):
            await self._producer.begin_transaction()
            await self.send(outbox)  # aiokafka would commit even if a batch had failed.
            await self._producer.commit_transaction()

    async def show_offsets(self, group: str, positions: Mapping[TopicPartition, int]) -> None:
        """Copy positions to a consumer group, for tools that watch lag. Nothing reads them back."""
        topics = defaultdict(list)
        for (topic, number), offset in positions.items():
            topics[topic].append((number, offset, ""))
        with contextlib.suppress(KafkaError):
            node = await self.client.coordinator_lookup(CoordinationType.GROUP, group)
            await self.client.send(node, OffsetCommitRequest(group, -1, "", -1, list(topics.items())))


@contextlib.asynccontextmanager
async def open_writer(
    deployment: Deployment, topics: Iterable[str], transactional_id: str | None = None
) -> AsyncIterator[Writer]:
    """A writer to existing `topics`. Opening it fences every earlier one with the same `transactional_id`."""
    producer = AIOKafkaProducer(
        **client_options(deployment),
        enable_idempotence=True,
        transactional_id=transactional_id,
        transaction_timeout_ms=_TRANSACTION_SECONDS * 1000,
    )
    try:
        async with asyncio.timeout(_DEADLINE_SECONDS):
            await producer.client.bootstrap()
            await producer.client.set_topics(list(topics))
            await producer._sender.start()
        yield Writer(producer, transactional_id is not None)
    finally:
        await _abandon(producer)


async def _abandon(producer: AIOKafkaProducer) -> None:
    """Close without flushing. `stop()` would go on sending, perhaps for ever."""
    producer._closed = True
    sender = producer._sender.sender_task
    while sender and not sender.done():
        sender.cancel()  # It catches the first, and waits for its requests. Each further one ends a request.
        await asyncio.sleep(0)
    if sender and not sender.cancelled():
        sender.exception()

    async def refuse(*_: Any, **__: Any) -> None:
        raise asyncio.CancelledError

    producer.client._get_conn = refuse  # A request that is still retrying must not connect again.
    await producer.client.close()
