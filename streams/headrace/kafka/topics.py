"""The topics of a deployment."""

import asyncio
from dataclasses import dataclass
from typing import Any

from aiokafka import AIOKafkaClient, errors
from aiokafka.protocol.admin import CreateTopicsRequest

from headrace.errors import HeadraceError
from headrace.pipelines import Pipeline
from headrace.settings import Config

DEFAULT_SHARDS = 8
_REPLICAS = 3
_ROOMY = {"max.message.bytes": str(2 << 20)}
_LATEST_ONLY = {"cleanup.policy": "compact", "segment.bytes": str(8 << 20), "segment.ms": str(3_600_000)}

Layout = dict[str, tuple[int, dict[str, str]]]
"""The number of partitions and the configuration of each topic."""


def input_topic(config: Config, stream: str) -> str:
    return config.input(stream).topic or f"{config.deployment.prefix}.{stream}"


def rejected_topic(config: Config) -> str:
    return f"{config.deployment.prefix}.rejected"


@dataclass(frozen=True)
class Topics:
    """One pipeline's own topics."""

    stem: str

    @classmethod
    def of(cls, config: Config, pipeline: str) -> "Topics":
        return cls(f"{config.deployment.prefix}.{pipeline}")

    @property
    def queries(self) -> str:
        return f"{self.stem}.queries"

    @property
    def shards(self) -> str:
        return f"{self.stem}.shards"

    @property
    def results(self) -> str:
        return f"{self.stem}.results"

    @property
    def progress(self) -> str:
        return f"{self.stem}.progress"


def partition_count(client: AIOKafkaClient, topic: str) -> int:
    return len(client.cluster.partitions_for_topic(topic) or ())


async def declare(client: AIOKafkaClient, config: Config, pipeline: Pipeline) -> int:
    """Create what the pipeline lacks, and give its number of shards."""
    topics, wanted = Topics.of(config, pipeline.name), config.deployment.shards
    inputs = [input_topic(config, stream) for stream in pipeline.streams]
    if len(set(inputs)) < len(inputs):
        raise HeadraceError(f"The streams {' and '.join(pipeline.streams)} need a topic each.")
    await create(client, {topics.shards: (wanted or DEFAULT_SHARDS, _ROOMY)})
    shards = partition_count(client, topics.shards)
    if wanted not in (None, shards):
        raise HeadraceError(
            f"The setting shards={wanted} cannot apply: {pipeline.name} was created with {shards}. "
            "Remove the setting, or start a new deployment with another prefix."
        )
    layout: Layout = {topic: (1, {}) for topic in [*inputs, topics.queries]}
    layout[rejected_topic(config)] = (1, _ROOMY)
    layout[topics.results] = (shards, _ROOMY)
    layout[topics.progress] = (shards + 2, _LATEST_ONLY)  # The shards, the intake and the webhook.
    await create(client, layout)
    return shards


async def create(client: AIOKafkaClient, layout: Layout) -> None:
    """Create the topics that are missing, and wait until all have leaders."""
    missing: list[Any] = [
        (topic, partitions, min(_REPLICAS, len(client.cluster.brokers())), [], list(configuration.items()))
        for topic, (partitions, configuration) in layout.items()
        if not partition_count(client, topic)
    ]
    if missing:
        response = await client.send(
            client.cluster.controller.nodeId, CreateTopicsRequest(missing, 10_000, False)
        )
        for topic, code, message in response.topic_errors:
            error = errors.for_code(code)
            if error.retriable:
                raise error(topic)
            if error not in (errors.NoError, errors.TopicAlreadyExistsError):
                raise HeadraceError(f"Kafka refused to create the topic {topic}: {message or error.__name__}")
    async with asyncio.timeout(30):
        while not all(client.cluster.available_partitions_for_topic(topic) for topic in layout):
            await asyncio.sleep(0.02)
            await client.force_metadata_update()
