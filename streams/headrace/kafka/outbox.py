"""Records that wait to be sent, already packed into Kafka's batches."""

import time
from collections import defaultdict

from aiokafka import TopicPartition

from headrace.kafka.batches import BATCH_BYTES
from headrace.packed.records import RecordBatch
from headrace.packed.spans import Spans


class Outbox:
    def __init__(self, transactional: bool) -> None:
        self._transactional = transactional
        self.batches: dict[TopicPartition, list[RecordBatch]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self.batches)

    def add(self, partition: TopicPartition, values: list[bytes], keys: list[bytes] | None = None) -> None:
        if values:
            self.add_packed(partition, Spans.of(values), Spans.of(keys or [None] * len(values)))

    def add_packed(self, partition: TopicPartition, values: Spans, keys: Spans) -> None:
        batches = self.batches[partition]
        taken = batches[-1].fill(keys, values) if batches else 0
        while taken < len(values):
            # The wall clock, never event time: retention would delete history at once.
            batches.append(RecordBatch(BATCH_BYTES, int(time.time() * 1000), self._transactional))
            taken += batches[-1].fill(keys[taken:], values[taken:])
