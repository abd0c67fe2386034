"""What commands do to a running deployment: send, follow, ask and look."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from typing import Any

import numpy as np
from aiokafka import TopicPartition

from headrace import pipelines
from headrace.errors import HeadraceError
from headrace.kafka import connection as kafka
from headrace.kafka.reader import EARLIEST, LATEST, Reader
from headrace.kafka.topics import Topics, create, input_topic, partition_count
from headrace.kafka.writer import Writer, open_writer
from headrace.pipelines import Pipeline
from headrace.routing import partitions_of, shard_of
from headrace.runtime.progress import FIRST_SHARD, INTAKE, IntakeProgress, Journal, ShardProgress
from headrace.servers import discovery
from headrace.settings import Config
from headrace.tables import connection as redis
from headrace.tables.relay import Relay, Reply
from headrace.tables.reports import Reports, Status
from headrace_models.batches import Batch

_CHUNK = 10_000
_ASK_SECONDS = 15


def located(config: Config, *needs: str) -> Config:
    """The settings with the addresses of `needs`: those given, or else those of a running `headrace up`."""
    deployment = config.deployment
    if not deployment.kafka and not deployment.redis and (found := discovery.find(deployment.data_dir)):
        return config.replace(**found)
    if missing := [f"--{name}" for name in needs if not getattr(deployment, name)]:
        start = "" if deployment.kafka or deployment.redis else "Start `headrace up` first, or "
        raise HeadraceError(
            f"No servers found. {start}{'give' if start else 'Give'} {' and '.join(missing)}."
        )
    return config


class Sender:
    """Sends events to an input topic, each sensor or region to one partition."""

    def __init__(self, writer: Writer, stream: str, topic: str) -> None:
        self._writer, self._stream, self.topic = writer, stream, topic

    async def send(self, batch: Batch) -> None:
        from headrace.inputs.encoding import encode

        for start in range(0, len(batch), _CHUNK):
            chunk, outbox = batch[start : start + _CHUNK], self._writer.outbox()
            keys = getattr(chunk, "sensor" if self._stream == "readings" else "region").tolist()
            values = encode(self._stream, chunk)
            partitions = partitions_of(keys, partition_count(self._writer.client, self.topic))
            for number in np.unique(partitions).tolist():
                rows = np.flatnonzero(partitions == number).tolist()
                own_keys = [keys[row].encode() for row in rows]
                outbox.add(TopicPartition(self.topic, number), [values[row] for row in rows], own_keys)
            await self._writer.send(outbox)


@contextlib.asynccontextmanager
async def open_sender(config: Config, stream: str) -> AsyncIterator[Sender]:
    topic = input_topic(config, stream)
    async with kafka.connect(config.deployment) as client:
        await create(client, {topic: (1, {})})
    async with open_writer(config.deployment, [topic]) as writer:
        yield Sender(writer, stream, topic)


async def replay(
    config: Config, stream: str, batch: Batch, speed: float | None, sent: Callable[[int], None]
) -> None:
    """Send events in time order, `speed` times as fast as they happened or else as fast as possible."""
    async with open_sender(config, stream) as sender:
        due = (batch.time - batch.time[0]) / speed if speed else np.zeros(len(batch))
        began, start = time.monotonic(), 0
        while start < len(batch):
            await asyncio.sleep(began + due[start] - time.monotonic())
            stop = min(start + _CHUNK, int(np.searchsorted(due, time.monotonic() - began + 0.02, "right")))
            await sender.send(batch[start:stop])
            sent(stop)
            start = stop


async def follow(
    config: Config, topic: str, from_start: bool, forever: bool = True
) -> AsyncGenerator[list[Any], None]:
    """Committed records, as they come. Unless `forever`, only up to the present end."""
    async with kafka.connect(config.deployment) as client:
        reader = Reader(client)
        if not (partitions := reader.partitions(topic)):
            raise HeadraceError(f"There is no topic {topic} yet. `headrace up` creates it.")
        positions, ends = (
            await reader.offsets(partitions, EARLIEST if from_start else LATEST),
            await reader.offsets(partitions, LATEST),
        )
        while forever or (positions := {at: offset for at, offset in positions.items() if offset < ends[at]}):
            fetch = await reader.fetch(positions, 2)
            positions |= {partition: fetched.position for partition, fetched in fetch.items()}
            if records := [record for fetched in fetch.values() for record in fetched.records]:
                yield records


def first_records(config: Config, stream: str, count: int) -> tuple[list[bytes | None], list[int]]:
    """The values and Kafka timestamps of the first records on a stream's topic."""

    async def read() -> list[Any]:
        found: list[Any] = []
        async with contextlib.aclosing(
            follow(located(config, "kafka"), input_topic(config, stream), True, False)
        ) as chunks:
            async for records in chunks:
                if len(found := found + records) >= count:
                    break
        return found[:count]

    records = asyncio.run(read())
    return [record.value for record in records], [record.timestamp for record in records]


async def drained(config: Config, name: str) -> bool:
    """Whether all that is on a pipeline's input topics has been committed by its shards."""
    pipeline = pipelines.load(name)
    topics = Topics.of(config, pipeline.name)
    async with kafka.connect(config.deployment) as client:
        reader = Reader(client)
        inputs = [at for stream in pipeline.streams for at in reader.partitions(input_topic(config, stream))]
        if not inputs or not partition_count(client, topics.progress):
            return False
        ends = await reader.offsets(inputs, LATEST)
        intake = await Journal(topics, INTAKE, IntakeProgress).read(reader)
        if not intake or any(intake.positions.get(partition, 0) < end for partition, end in ends.items()):
            return False
        shards = [
            await Journal(topics, FIRST_SHARD + n, ShardProgress).read(reader)
            for n in range(len(intake.sent))
        ]
        return all(shard and shard.read >= sent for shard, sent in zip(shards, intake.sent, strict=True))


async def status(config: Config) -> Status:
    async with redis.connect(config.deployment) as store:
        return await Reports(store, config.deployment.prefix).status()


async def ask(config: Config, pipeline: Pipeline, key: str, query: bytes) -> Reply:
    async with redis.connect(config.deployment) as store:
        running = (await Reports(store, config.deployment.prefix).status()).pipelines
        if not (shards := next((one.shards for one in running if one.pipeline == pipeline.name), 0)):
            raise HeadraceError(f"No worker is running {pipeline.name}.")
        relay = Relay(store, config.deployment.prefix)
        listening = asyncio.create_task(relay.listen())
        try:
            async with asyncio.timeout(_ASK_SECONDS):
                await relay.listening.wait()
                while not (
                    reply := await relay.ask(pipeline.name, shard_of(pipeline.name, key, shards), query)
                ):
                    await asyncio.sleep(0.2)
                return reply
        except TimeoutError:
            raise HeadraceError("The shard has no owner that is ready. See `headrace status`.") from None
        finally:
            listening.cancel()
            await asyncio.wait([listening])
