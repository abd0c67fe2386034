"""What intake, shards and the webhook have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic

from aiokafka import TopicPartition

from headrace import metrics
from headrace.kafka.outbox import Outbox
from headrace.kafka.reader import Fetched, Reader
from headrace.kafka.topics import Topics, partition_count, rejected_topic
from headrace.learning import Feeder
from headrace.pipelines import Pipeline
from headrace.runtime.progress import P
from headrace.runtime.rejections import Refusal, kind_of, rejection
from headrace.runtime.turns import Turns
from headrace.settings import Config
from headrace.tables.connection import Store
from headrace.tables.reports import Kind

Fetch = Mapping[TopicPartition, Fetched]
IDLE_SECONDS = 5.0


@dataclass(frozen=True)
class Post:
    """Where a job works. It lasts as long as the worker owns the job, through every restore."""

    config: Config
    pipeline: Pipeline
    shards: int
    shard: int | None
    store: Store
    checkpoint_costs: dict[tuple[str, int], float]
    """The worker's CPU seconds for each busy shard's last checkpoint."""
    turns: Turns

    @cached_property
    def feeder(self) -> Feeder:
        return Feeder(self.turns.seconds)

    @cached_property
    def topics(self) -> Topics:
        return Topics.of(self.config, self.pipeline.name)

    @cached_property
    def query_timezone(self) -> str:
        return self.config.input(self.pipeline.streams[0]).input_timezone


class Job(ABC, Generic[P]):
    """One attempt at a job. After any error it is dropped, with all of its memory, and made anew."""

    kind: ClassVar[Kind]
    progress_type: type[P]
    first_journal: ClassVar[int]

    def __init__(self, post: Post, reader: Reader, progress: P) -> None:
        self.post, self.reader, self.progress = post, reader, progress
        self.pipeline, self.topics = post.pipeline, post.topics
        self.ready = False
        self.lag: int | None = None
        self.note: str | None = None

    @abstractmethod
    async def restore(self) -> None:
        """Get ready to go on from `progress`. A HeadraceError stops the job until an operator acts."""

    @abstractmethod
    async def fetch(self) -> Fetch:
        """Wait a few seconds at most for records. It may be cancelled."""

    @abstractmethod
    async def apply(self, fetch: Fetch, outbox: Outbox) -> None:
        """Turn records into output, and move `progress` past them."""

    def in_a_hurry(self) -> bool:
        """Whether to commit now although only the position has moved."""
        return False

    async def committed(self, closing: bool) -> None:
        """Called whenever Kafka holds the present `progress`."""

    def close(self) -> None:
        self.ready = False

    def results_partition(self, shard: int) -> TopicPartition:
        return TopicPartition(
            self.topics.results, shard % partition_count(self.reader.client, self.topics.results)
        )

    def reject(self, outbox: Outbox, refusals: list[Refusal]) -> None:
        records = [rejection(self.pipeline.name, refusal) for refusal in refusals]
        outbox.add(TopicPartition(rejected_topic(self.post.config), 0), records)
        self.progress.rejected += len(refusals)
        for refusal in refusals:
            metrics.REJECTED.labels(self.pipeline.name, kind_of(refusal.reason)).inc()
