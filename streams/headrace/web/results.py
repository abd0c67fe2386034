"""Results for HTTP clients. One reader serves all of a pipeline's streams, and never waits for a client."""

import asyncio
import contextlib
from typing import Any

from aiohttp import web
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from headrace.errors import UnreachableError
from headrace.kafka.connection import connect
from headrace.kafka.reader import LATEST, OutOfRangeError, Reader
from headrace.kafka.topics import Topics
from headrace.routing import shard_of
from headrace.runtime.worker import Worker
from headrace.selection import Selection
from headrace.web.access import refusal

MAX_CLIENTS = 100
_SEARCHED = 20_000
_ROUND_SECONDS = 0.1
_ROUND_BYTES = 1 << 20
_FARTHEST_BEHIND = 20_000
_QUEUED_ROUNDS = 16
_WRITE_SECONDS = 10
_SKIPPED = b"event: skipped\ndata: {}\n\n"


async def recent(worker: Worker, pipeline: str, selection: Selection, count: int) -> list[bytes]:
    reader = Reader(worker.client)
    partitions = reader.partitions(Topics.of(worker.config, pipeline).results)
    if selection.key is not None:
        partitions = [
            partitions[shard_of(pipeline, selection.key, worker.shards[pipeline]) % len(partitions)]
        ]
    depth = max(count, _SEARCHED // len(partitions)) if selection.type or selection.key else count
    found = [
        record for partition in partitions for record in selection.pick(await reader.last(partition, depth))
    ]
    return [record.value for record in sorted(found, key=lambda record: record.timestamp)[-count:]]


class Feed:
    def __init__(self, worker: Worker, pipeline: str) -> None:
        self._worker, self._topic = worker, Topics.of(worker.config, pipeline).results
        self._clients: dict[asyncio.Queue[bytes | None], Selection] = {}
        self._reading: asyncio.Task[None] | None = None
        self._positioned = asyncio.Event()

    async def serve(self, request: web.Request, selection: Selection) -> web.StreamResponse:
        if len(self._clients) >= MAX_CLIENTS:
            raise refusal(
                web.HTTPTooManyRequests, f"a worker streams a pipeline to {MAX_CLIENTS} clients at most"
            )
        queue: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._clients[queue] = selection
        self._reading = self._reading or asyncio.create_task(self._read())
        response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
        )
        try:
            await asyncio.wait_for(self._positioned.wait(), _WRITE_SECONDS)
            await response.prepare(request)
            chunk: bytes | None = b"retry: 2000\n\n"
            while chunk is not None:
                await asyncio.wait_for(response.write(chunk), _WRITE_SECONDS)
                chunk = b": still here\n\n"  # Finds out that a client has vanished.
                with contextlib.suppress(TimeoutError):
                    chunk = await asyncio.wait_for(queue.get(), 5)
        except (ConnectionError, TimeoutError):
            if request.transport:
                request.transport.abort()
        finally:
            del self._clients[queue]
            if not self._clients and self._reading:
                self._reading.cancel()
                self._reading, self._positioned = None, asyncio.Event()
        return response

    def close(self) -> None:
        for queue in self._clients:
            queue.put_nowait(None)

    async def _read(self) -> None:
        while True:
            with contextlib.suppress(KafkaError, UnreachableError, OutOfRangeError):
                async with connect(self._worker.config.deployment) as client:
                    reader = Reader(client)
                    positions = await reader.offsets(reader.partitions(self._topic), LATEST)
                    self._positioned.set()
                    while True:
                        await self._round(reader, positions)
                        await asyncio.sleep(_ROUND_SECONDS)
            self._hand_out([], skipped=True)
            await asyncio.sleep(1)

    async def _round(self, reader: Reader, positions: dict[TopicPartition, int]) -> None:
        records, skipped = [], False
        for partition, fetched in (await reader.fetch(positions, 5, _ROUND_BYTES)).items():
            records += fetched.records
            behind = fetched.end - fetched.position > _FARTHEST_BEHIND // len(positions)
            positions[partition] = fetched.end if behind else fetched.position
            skipped |= behind
        self._hand_out(records, skipped)

    def _hand_out(self, records: list[Any], skipped: bool) -> None:
        chunks: dict[tuple[str | None, str | None], bytes] = {}
        for queue, selection in self._clients.items():
            if queue.qsize() < _QUEUED_ROUNDS:
                if (kind := (selection.type, selection.key)) not in chunks:
                    events = [b"data: %b\n\n" % record.value for record in selection.pick(records)]
                    chunks[kind] = b"".join(events) + _SKIPPED * skipped
                if chunks[kind]:
                    queue.put_nowait(chunks[kind])
            elif queue.qsize() == _QUEUED_ROUNDS:
                queue.put_nowait(_SKIPPED)
