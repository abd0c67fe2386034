"""Intake: reads a pipeline's input topics, checks and orders their records, and sends them to the shards."""

import asyncio
import dataclasses
import math
import time

import numpy as np
from aiokafka import TopicPartition

from headrace import metrics
from headrace.errors import HeadraceError
from headrace.inputs.decoding import Decoder
from headrace.inputs.times import parse_time
from headrace.kafka.outbox import Outbox
from headrace.kafka.reader import EARLIEST, LATEST, Fetched, OutOfRangeError
from headrace.kafka.topics import input_topic
from headrace.packed.records import Records
from headrace.queries import error_line, parse_query, query_id
from headrace.routing import shard_of, shards_of
from headrace.runtime import blocks, merge
from headrace.runtime.advice import Advice
from headrace.runtime.blocks import Question, Tick
from headrace.runtime.job import IDLE_SECONDS, Fetch, Job
from headrace.runtime.merge import Lane
from headrace.runtime.progress import INTAKE, IntakeProgress
from headrace.runtime.rejections import Refusal
from headrace.runtime.traced import EVERY_SHARD, Traced
from headrace.settings import Config
from headrace_models.batches import EVERY_REGION, Batch, Ints
from headrace_models.messages import QueryError
from headrace_models.model import Model

_ROUND_SECONDS = 0.08
"""The least time between commits. They cost as much as a few hundred events, in every shard."""
_ROUND_BYTES = 8 << 20
_DECODED_A_SECOND = 700_000
_MOST_DECODED = 3000
"""The objects of more records than this would not stay in the cache."""
_TICK_SECONDS, _RARE_TICK_SECONDS = 2.0, 120.0
_METADATA_SECONDS = 4.0


def start_of(config: Config, stream: str) -> int:
    """Where to begin on a stream's topic, as `Reader.offsets` takes it."""
    options = config.input(stream)
    try:
        named = {"earliest": EARLIEST, "latest": LATEST}.get(options.start)
        return named or max(0, int(parse_time(options.start, options.input_timezone) * 1000))
    except ValueError as error:
        raise HeadraceError(f"start takes earliest, latest or a time: {error}") from None


class Intake(Job[IntakeProgress]):
    kind = "intake"
    progress_type = IntakeProgress
    first_journal = INTAKE

    async def restore(self) -> None:
        config = self.post.config
        self._streams = {input_topic(config, stream): stream for stream in self.pipeline.streams}
        self._decoders = {
            topic: Decoder(stream, config.input(stream)) for topic, stream in self._streams.items()
        }
        self._stamped = {
            topic for topic, stream in self._streams.items() if config.input(stream).time_source == "kafka"
        }
        self._lanes: dict[TopicPartition, Lane] = {}
        self._questions: dict[TopicPartition, Fetched] = {}
        self._barrier: dict[TopicPartition, int] = {}
        self._advice = Advice(self.pipeline.name)
        self._has_timeouts = self.pipeline.model.advance is not Model.advance
        self._told: float | None = None
        self._round_at = self._told_at = self._metadata_at = 0.0
        self._heard_at = self._told_all_at = time.monotonic()
        self._produced = math.inf
        self.progress.sent = self.progress.sent or [0] * self.post.shards
        await self._find_partitions()

    async def _find_partitions(self) -> None:
        self._metadata_at = time.monotonic()
        for topic in [self.topics.queries, *self._streams]:
            known, partitions = self.progress.positions, self.reader.partitions(topic)
            if new := [partition for partition in partitions if partition not in known]:
                # All of a partition that is added later is new.
                is_new_input = topic in self._streams and len(new) == len(partitions)
                start = start_of(self.post.config, self._streams[topic]) if is_new_input else EARLIEST
                self.progress.move(await self.reader.offsets(new, start))
        for partition, position in self.progress.positions.items():
            if partition.topic in self._streams and partition not in self._lanes:
                self._lanes[partition] = Lane(position)

    async def fetch(self) -> Fetch:
        behind = any(lane.more or lane.held for lane in self._lanes.values())
        if not behind:
            await asyncio.sleep(self._round_at + _ROUND_SECONDS - time.monotonic())
        if time.monotonic() - self._metadata_at > _METADATA_SECONDS:
            await self.reader.client.force_metadata_update()
            await self._find_partitions()
        # Queries come first, so the ends of the other partitions cover all that was produced before them.
        positions = self.progress.positions
        wanted = {
            at: positions[at] for at in positions if at.topic == self.topics.queries and not self._questions
        }
        wanted |= {partition: lane.fetched for partition, lane in self._lanes.items() if lane.hungry}
        ticking = self._has_timeouts and (
            self.progress.delay is not None or self._told != self.progress.clock
        )
        # The longer a stream has been quiet, the less a second matters to a time-out.
        tick = max(_TICK_SECONDS, (time.monotonic() - self._heard_at) / 5)
        wait = 0 if behind else min(tick, IDLE_SECONDS) if ticking else IDLE_SECONDS
        try:
            return await self.reader.fetch(wanted, wait, max(_ROUND_BYTES // len(self._lanes), 128 << 10))
        except OutOfRangeError as error:
            raise HeadraceError(
                f"{error} any more, so records were lost unread. To go on without them, stop the workers "
                f"and run `headrace reset {self.pipeline.name} --keep`."
            ) from None

    async def apply(self, fetch: Fetch, outbox: Outbox) -> None:
        self._round_at = time.monotonic()
        for lane in self._lanes.values():
            lane.more = True
        for topic in self._streams:
            await self._decode(topic, {at.partition: got for at, got in fetch.items() if at.topic == topic})
        until = merge.horizon(self._lanes.values())
        for topic, stream in self._streams.items():
            lanes = [lane for partition, lane in self._lanes.items() if partition.topic == topic]
            if events := merge.take(lanes, until):
                await self._send(events, stream, topic, outbox)
            self.reject(outbox, [refusal for lane in lanes for refusal in lane.take_rejections()])
        self.progress.move({partition: lane.position for partition, lane in self._lanes.items()})
        self.lag = sum(max(0, lane.end - lane.position) for lane in self._lanes.values())
        self._produced = self._produced if self.lag else math.inf
        self._keep_time(outbox)
        self._pass_questions(fetch, outbox)
        self.note, self.ready = self._advice.current(), True

    async def _decode(self, topic: str, fetch: dict[int, Fetched]) -> None:
        """All partitions together, since a live round brings few records from each."""
        lanes = {number: self._lanes[TopicPartition(topic, number)] for number in fetch}
        parts, unread = [], Records.of(fetch)
        while unread:
            await self.post.turns.wait()
            count = min(_MOST_DECODED, int(self.post.turns.seconds() * _DECODED_A_SECOND))
            records, unread = unread[:count], unread[count:]
            timestamps = records.timestamps.tolist() if topic in self._stamped else None
            decoded = self._decoders[topic].decode(records.values, timestamps, time.time())
            origins = np.stack([records.partitions[decoded.source], records.offsets[decoded.source]], axis=1)
            parts.append(Traced.of(decoded.batch, origins, self._shards_of(decoded.batch)))
            for index, reason in decoded.rejected:
                number, offset = records.partitions.item(index), records.offsets.item(index)
                lanes[number].rejections.append(
                    Refusal(reason, (topic, number), offset, records.values.item(index))
                )
            metrics.SKIPPED.labels(self.pipeline.name).inc(decoded.skipped)
            self._advice.observe(topic, records.values, decoded.rejected)
            self._produced = min(self._produced, max(0, records.timestamps.min().item()) / 1000)
        events = Traced.concat(parts) if parts else None
        numbers = np.ascontiguousarray(events.origins[:, 0]) if events else np.empty(0)
        for number, lane in lanes.items():
            lane.add(events[slice(*numbers.searchsorted([number, number + 1]))] if events else None)
            fetched = fetch[number]
            lane.fetched, lane.end, lane.more = fetched.position, fetched.end, fetched.position < fetched.end

    def _shards_of(self, batch: Batch) -> Ints:
        keys = getattr(batch, self.pipeline.key).tolist()
        shards = shards_of(self.pipeline.name, keys, self.post.shards)
        if self.pipeline.key == "region" and EVERY_REGION in keys:
            shards[np.array(keys, object) == EVERY_REGION] = EVERY_SHARD
        return shards

    async def _send(self, events: Traced, stream: str, topic: str, outbox: Outbox) -> None:
        progress = self.progress
        # One device whose clock is fast must not make all the others look silent.
        clock = np.minimum(np.maximum.accumulate(events.time), time.time())
        clock = clock if progress.clock is None else np.maximum(clock, progress.clock)
        events = dataclasses.replace(events, columns=events.columns | {"clock": clock})
        delay, live_within = time.time() - events.time.max(), self.post.config.deployment.live_within
        if delay <= live_within:
            progress.delay = float(delay)
        progress.clock, self._heard_at = float(clock[-1]), time.monotonic()
        progress.read += len(events)
        metrics.READ.labels(self.pipeline.name, stream).inc(len(events))
        metrics.LAST_RECORD.labels(self.pipeline.name, stream).set_to_current_time()

        sent, everywhere = list(progress.sent), events.shards == EVERY_SHARD
        for shard in range(self.post.shards):
            rows = np.flatnonzero((events.shards == shard) | everywhere)
            if len(rows):
                own = events if len(rows) == len(events) else events[rows]
                outbox.add(
                    self._shard(shard), list(blocks.pack(own, sent[shard], stream, topic, self._produced))
                )
                sent[shard] += len(rows)
                await self.post.turns.wait()
        progress.sent = sent

    def _keep_time(self, outbox: Outbox) -> None:
        """Tell every shard the clock now and then. It runs by itself only once the stream has been live."""
        progress, now = self.progress, time.monotonic()
        if not self._has_timeouts or progress.clock is None or now - self._told_at < _TICK_SECONDS / 2:
            return
        if progress.delay is not None and not self.lag and now - self._heard_at > _TICK_SECONDS / 2:
            progress.clock = max(progress.clock, time.time() - max(progress.delay, 0) - _TICK_SECONDS / 2)
        if progress.clock != self._told:
            # A shard that was sent no event has no time-outs either, unless its state was adopted.
            if to_all := now - self._told_all_at > _RARE_TICK_SECONDS:
                self._told_all_at = now
            for shard, sent in enumerate(progress.sent):
                if sent or to_all:
                    outbox.add(self._shard(shard), [blocks.encode(Tick(sent, progress.clock))])
            self._told, self._told_at = progress.clock, now

    def _pass_questions(self, fetch: Fetch, outbox: Outbox) -> None:
        """A query waits for the events that were on their topics when it was read."""
        if asked := {at: got for at, got in fetch.items() if at.topic == self.topics.queries}:
            self._questions, self._barrier = asked, {at: lane.end for at, lane in self._lanes.items()}
        if any(fetched.records for fetched in self._questions.values()) and any(
            self._lanes[partition].position < end for partition, end in self._barrier.items()
        ):
            return
        for partition, fetched in self._questions.items():
            for record in fetched.records:
                try:
                    query = parse_query(self.pipeline, record.value or b"")
                except QueryError as error:
                    outbox.add(
                        self.results_partition(0), [error_line(query_id(record.value or b""), str(error))]
                    )
                    self.reject(outbox, [Refusal(f"query: {error}", partition, record.offset, record.value)])
                else:
                    key = getattr(query, self.pipeline.key, "")
                    shard = shard_of(self.pipeline.name, key, self.post.shards)
                    question = Question(self.progress.sent[shard], record.value, key)
                    outbox.add(self._shard(shard), [blocks.encode(question)])
            self.progress.move({partition: fetched.position})
        self._questions = {}

    def in_a_hurry(self) -> bool:
        return True  # Its position is the lag that users watch.

    def _shard(self, number: int) -> TopicPartition:
        return TopicPartition(self.topics.shards, number)
