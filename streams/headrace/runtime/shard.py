"""A shard: one partition of a shard topic, and the model that follows from it."""

import logging
import math
import time

import numpy as np
from aiokafka import TopicPartition

from headrace import metrics
from headrace.errors import HeadraceError
from headrace.inputs.encoding import encode
from headrace.kafka.batches import BATCH_BYTES
from headrace.kafka.outbox import Outbox
from headrace.kafka.reader import EARLIEST, OutOfRangeError, Reader
from headrace.publishing import publish
from headrace.queries import answer_line, error_line, parse_query, query_id
from headrace.runtime import blocks
from headrace.runtime.blocks import Events, Question
from headrace.runtime.checkpointing import RESTING_SECONDS, Checkpointer
from headrace.runtime.job import Fetch, Job, Post
from headrace.runtime.progress import FIRST_SHARD, INTAKE, IntakeProgress, Journal, ShardProgress
from headrace.runtime.rejections import Refusal
from headrace.tables.relay import Reply
from headrace_models.messages import Outcome, QueryError

_FETCH_BYTES = 512 << 10
log = logging.getLogger(__name__)


class Shard(Job[ShardProgress]):
    kind = "shard"
    progress_type = ShardProgress
    first_journal = FIRST_SHARD

    def __init__(self, post: Post, reader: Reader, progress: ShardProgress) -> None:
        super().__init__(post, reader, progress)
        assert post.shard is not None
        self._number = post.shard
        self.checkpointer = Checkpointer(post, self._number, progress.life)

    async def restore(self) -> None:
        self._partition = TopicPartition(self.topics.shards, self._number)
        self._published = self.progress.positions.get(self._partition, 0)
        """The output of everything before this offset is in Kafka already."""
        self.model, stamp = await self.checkpointer.restore(self._published)
        self._position, self._events = (stamp.position, stamp.events) if stamp else (self.progress.origin, 0)
        self._owed: int | None = None
        """After a jump over expired offsets: the events that the shard must be found to have."""
        self._emit_from = self.post.config.emit_from()
        self._produced = math.inf

    async def fetch(self) -> Fetch:
        # A checkpoint that is overdue is waiting for a quiet commit, and fetching without a pause would spin.
        wait = min(RESTING_SECONDS, self.checkpointer.due_in(self._events) or 1) if self.ready else 0
        try:
            return await self.reader.fetch({self._partition: self._position}, wait, _FETCH_BYTES)
        except OutOfRangeError as error:
            start = (await self.reader.offsets([self._partition], EARLIEST))[self._partition]
            if start <= self._position:
                raise HeadraceError(
                    f"{error}: Kafka has lost records that were committed. {self._way_on()}"
                ) from None
        # What expired may have been only ticks and markers. The count of events will tell.
        intake = await Journal(self.topics, INTAKE, IntakeProgress).read(self.reader)
        self.ready, self._position, self._owed = False, start, intake.sent[self._number] if intake else 0
        return await self.fetch()

    async def apply(self, fetch: Fetch, outbox: Outbox) -> None:
        fetched = fetch[self._partition]
        for record in fetched.records:
            block, live = blocks.decode(record.value), record.offset >= self._published
            self._expect(block.first)
            if live:
                self._caught_up()
            if isinstance(block, Events):
                await self._learn(block, record.offset, outbox if live else None)
            elif isinstance(block, Question):
                if live:
                    line = self.answer(block.query, BATCH_BYTES)[1]
                    outbox.add(self.results_partition(self._number), [line], [block.key.encode()])
                    await self.post.turns.wait()
            else:
                outcome = self.model.advance(block.clock)
                if live:
                    self._publish(outcome, outbox, record.offset)
                    self.progress.clock = block.clock
        self._position = fetched.position
        if self._owed is not None and fetched.position >= fetched.end:
            self._expect(self._owed)
        if self._position >= self._published and self._owed is None:
            self._caught_up()
            self.progress.move({self._partition: self._position})
            self.progress.read = max(self.progress.read, self._events)

    def _caught_up(self) -> None:
        if not self.ready and self.progress.clock is not None:
            self.model.advance(self.progress.clock)  # Ticks that have expired were published too.
        self.ready = True

    def _expect(self, events: int) -> None:
        if events != self._events and events > self.progress.forgiven:
            raise HeadraceError(
                f"{self._partition.topic}[{self._number}] goes on at event {events:,}, but the state in "
                f"Redis ends at event {self._events:,}: the history between has expired. {self._way_on()}"
            )
        self._events, self._owed = events, None

    def _way_on(self) -> str:
        return f"Stop the workers, then run `headrace restore FILE` or `headrace reset {self.pipeline.name}`."

    async def _learn(self, block: Events, offset: int, outbox: Outbox | None) -> None:
        batch = block.batch()
        try:
            for outcome in self.post.feeder.feed(self.model, batch, offset):
                if outbox is not None:
                    self._publish(outcome, outbox, offset)
                    if outcome.rejected:
                        values = encode(block.stream, batch[np.array([row for row, _ in outcome.rejected])])
                        pairs = zip(outcome.rejected, values, strict=True)
                        self.reject(
                            outbox, [Refusal(why, *block.origin(row), value) for (row, why), value in pairs]
                        )
                    self._produced = min(self._produced, block.produced)
                await self.post.turns.wait()
        except BaseException:
            self.ready = False  # No query may see a half-changed model.
            raise
        self._events += block.count

    def _publish(self, outcome: Outcome, outbox: Outbox, offset: int) -> None:
        keys, lines = publish(outcome, self.pipeline.key, self._emit_from)
        if lines and (large := lines.sizes > BATCH_BYTES).any():
            reason = f"oversized: a result is larger than {BATCH_BYTES >> 10} KB"
            self.reject(
                outbox, [Refusal(reason, self._partition, offset, line) for line in lines[large].tolist()]
            )
            keys, lines = keys[~large], lines[~large]
        if lines:
            outbox.add_packed(self.results_partition(self._number), lines, keys)
            self.progress.written += len(lines)
            metrics.WRITTEN.labels(self.pipeline.name).inc(len(lines))

    def answer(self, raw: bytes, limit: float = math.inf) -> Reply:
        try:
            query = parse_query(self.pipeline, raw, self.post.query_timezone)
            if len(line := answer_line(self.model, query)) > limit:
                raise QueryError("the answer is too large for Kafka; ask over HTTP")
            return True, line
        except QueryError as error:
            message = str(error)
        except Exception as error:
            log.exception("A query made the model of %s raise", self.pipeline.name)
            message = f"the model raised {type(error).__name__}"
        return False, error_line(query_id(raw), message)

    def in_a_hurry(self) -> bool:
        return self.checkpointer.lacks(self._events) and not self.checkpointer.due_in(self._events)

    async def committed(self, closing: bool) -> None:
        if self._produced < math.inf:
            metrics.LATENCY.labels(self.pipeline.name).observe(max(0, time.time() - self._produced))
            self._produced = math.inf
        if self.ready:
            await self.checkpointer.keep(self.model, self._position, self._events, closing)
        self.note = self.checkpointer.trouble

    @property
    def checkpoint_age(self) -> float | None:
        return self.checkpointer.age(self._events) if self.ready else None

    def close(self) -> None:
        super().close()
        self.checkpointer.close()
