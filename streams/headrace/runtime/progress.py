"""How far each job has come. It commits with the job's output, to a compacted topic that never expires."""

import time
from typing import TYPE_CHECKING, Generic, TypeVar

import msgspec
from aiokafka import TopicPartition
from msgspec import Struct

from headrace.errors import HeadraceError
from headrace.kafka.reader import Positions, Reader
from headrace.kafka.topics import Topics
from headrace.kafka.writer import Writer

if TYPE_CHECKING:
    from headrace.kafka.outbox import Outbox

FORMAT = 1
INTAKE, WEBHOOK, FIRST_SHARD = 0, 1, 2
"""Partitions of the progress topic."""


class Progress(Struct, kw_only=True):
    format: int = FORMAT
    offsets: list[tuple[str, int, int]] = []
    read: int = 0
    written: int = 0
    rejected: int = 0
    clock: float | None = None

    @property
    def positions(self) -> dict[TopicPartition, int]:
        return {TopicPartition(topic, number): offset for topic, number, offset in self.offsets}

    def move(self, positions: Positions) -> None:
        self.offsets = [
            (topic, number, offset) for (topic, number), offset in (self.positions | dict(positions)).items()
        ]


class IntakeProgress(Progress, kw_only=True):
    sent: list[int] = []
    """How many events each shard has been sent."""
    delay: float | None = None
    """How far the clock runs behind the wall clock, once the stream has been live."""


class ShardProgress(Progress, kw_only=True):
    life: int = msgspec.field(default_factory=time.time_ns)
    """Ties checkpoints to this history. A reset begins a new one."""
    origin: int = 0
    """The offset at which the model was empty."""
    forgiven: int = 0
    """An operator has accepted that events before this count may be missing."""


P = TypeVar("P", bound=Progress)


class Journal(Generic[P]):
    """One job's partition of the progress topic."""

    def __init__(self, topics: Topics, number: int, kind: type[P]) -> None:
        self.partition = TopicPartition(topics.progress, number)
        self.transactional_id = f"{topics.stem}.{number}"
        self._kind = kind

    async def read(self, reader: Reader) -> P | None:
        """It is final only after a writer with `transactional_id` has been opened."""
        for record in await reader.last(self.partition, 1):
            if (found := msgspec.json.decode(record.value)["format"]) != FORMAT:
                raise HeadraceError(
                    f"{self.partition.topic} has the format {found}; this version reads {FORMAT}."
                )
            return msgspec.json.decode(record.value, type=self._kind)
        return None

    async def commit(self, writer: Writer, outbox: "Outbox", progress: P) -> None:
        outbox.add(self.partition, [msgspec.json.encode(progress)], [b"progress"])
        await writer.commit(outbox)
