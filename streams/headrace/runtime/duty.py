"""The commit protocol, and the supervision of one job for as long as the group assigns it to this worker."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from aiokafka.errors import KafkaError
from redis.exceptions import RedisError

from headrace.errors import HeadraceError, cause
from headrace.kafka.membership import Membership
from headrace.kafka.outbox import Outbox
from headrace.kafka.reader import Reader
from headrace.kafka.topics import input_topic, rejected_topic
from headrace.kafka.writer import Writer, open_writer
from headrace.learning import DamagedModelError
from headrace.runtime.job import Fetch, Job, Post
from headrace.runtime.progress import Journal
from headrace.tables.reports import JobReport, State

Agent = Callable[[Job[Any], Fetch, Outbox], Awaitable[None]]
_QUIET_COMMIT_SECONDS = 9
_SHOW_OFFSETS_SECONDS = 4
_STOPPED_RETRY_SECONDS = 10
log = logging.getLogger(__name__)


class Duty:
    def __init__(self, job_type: type[Job[Any]], post: Post, agent: Agent, membership: Membership) -> None:
        self.post, self.job_type = post, job_type
        self.name = " ".join(
            str(part) for part in (post.pipeline.name, job_type.kind, post.shard) if part is not None
        )
        self.job: Job[Any] | None = None
        self.active_at = time.monotonic()
        self._agent, self._membership = agent, membership
        self._journal = Journal(
            post.topics, job_type.first_journal + (post.shard or 0), job_type.progress_type
        )
        self._committed = job_type.progress_type()
        self._trouble: tuple[State, str] | None = None
        self._closing = False
        self._fetching: asyncio.Future[Fetch] | None = None
        self._rate_base = time.monotonic(), 0

    async def run(self) -> None:
        pause, failed_at = 0.0, 0.0
        while not self._closing:
            await asyncio.sleep(pause)
            # Opening a writer fences the job's owner, so first make sure that this worker still is it.
            while not self._membership.settled(since=failed_at):
                self.active_at = time.monotonic()
                await asyncio.sleep(0.1)
            self.active_at = time.monotonic()
            try:
                await self._attempt()
            except DamagedModelError:
                pause = 0
            except HeadraceError as error:
                self._note("stopped", str(error), logging.ERROR)
                pause, failed_at = _STOPPED_RETRY_SECONDS, time.monotonic()
            except Exception as error:
                expected = isinstance(error, KafkaError | RedisError | OSError)
                # A first failure is most often a handover, which is no news.
                again = self._trouble is not None
                level = logging.WARNING if again or not expected else logging.DEBUG
                self._note("retrying", cause(error), level, traceback=not expected)
                pause, failed_at = min(2 * pause + 0.2, 5) if again else 0, time.monotonic()

    async def _attempt(self) -> None:
        post, topics = self.post, self.post.topics
        used = [topics.queries, topics.shards, topics.results, topics.progress, rejected_topic(post.config)]
        used += [input_topic(post.config, stream) for stream in post.pipeline.streams]
        # 1. Fence earlier owners, which settles their last transaction.
        async with open_writer(post.config.deployment, used, self._journal.transactional_id) as writer:
            # 2. Learn from Kafka how far they came, and rebuild their memory.
            reader = Reader(writer.client)
            stored = await self._journal.read(reader)
            progress = stored or self.job_type.progress_type()
            self._committed = _copy(progress)
            self._rate_base = time.monotonic(), progress.read
            job = self.job = self.job_type(post, reader, progress)
            try:
                await job.restore()
                if not stored or progress != self._committed:
                    await self._commit(writer, writer.outbox(), job)
                await self._work(job, writer)
            finally:
                self.job = None
                job.close()

    async def _work(self, job: Job[Any], writer: Writer) -> None:
        committed_at, shown_at, shown = time.monotonic(), 0.0, None
        while True:
            # 3. Fetch, and let the agent turn the records into output.
            outbox, closing = writer.outbox(), self._closing
            if not closing and (fetch := await self._fetch(job)) is not None:
                await self._agent(job, fetch, outbox)
            now = self.active_at = time.monotonic()
            # 4. Commit output and progress together. Passing over ticks and markers can wait a little.
            moved = job.progress != self._committed
            urgent = closing or job.in_a_hurry() or job.progress.read != self._committed.read
            if outbox or (moved and (urgent or now - committed_at > _QUIET_COMMIT_SECONDS)):
                await self._commit(writer, outbox, job)
                committed_at, moved = now, False
            # 5. Only then may a checkpoint reflect it.
            if not moved:
                await job.committed(closing)
                self._trouble = None if job.ready else self._trouble
            if shown != self._committed.offsets and (closing or now - shown_at > _SHOW_OFFSETS_SECONDS):
                await writer.show_offsets(self.post.topics.stem, self._committed.positions)
                shown_at, shown = now, self._committed.offsets
            if closing:
                return

    async def _fetch(self, job: Job[Any]) -> Fetch | None:
        self._fetching = asyncio.ensure_future(job.fetch())
        try:
            return await self._fetching
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return None

    async def _commit(self, writer: Writer, outbox: Outbox, job: Job[Any]) -> None:
        await self._journal.commit(writer, outbox, job.progress)
        self._committed = _copy(job.progress)

    async def finish(self, task: asyncio.Task[None], seconds: float) -> None:
        """Let the round in hand commit and checkpoint, if that takes no more than `seconds`."""
        self._closing = True
        if self._fetching:
            self._fetching.cancel()
        if self.job:
            await asyncio.wait([task], timeout=seconds)
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task

    def _note(self, state: State, note: str, level: int, traceback: bool = False) -> None:
        if self._trouble != (state, note) or level == logging.WARNING:
            log.log(level, "%s is %s: %s", self.name, state, note, exc_info=traceback)
        self._trouble = state, note

    @property
    def state(self) -> State:
        if self.job and self.job.ready:
            return "running"
        return self._trouble[0] if self._trouble else "restoring" if self.job else "starting"

    def report(self, worker: str) -> JobReport:
        progress, job, now = self._committed, self.job, time.monotonic()
        (since, read), self._rate_base = self._rate_base, (now, progress.read)
        return JobReport(
            pipeline=self.post.pipeline.name,
            kind=self.job_type.kind,
            shard=self.post.shard,
            worker=worker,
            state=self.state,
            note=job.note if job and job.ready else self._trouble[1] if self._trouble else None,
            read=progress.read,
            written=progress.written,
            rejected=progress.rejected,
            rate=round((progress.read - read) / max(now - since, 0.1), 1),
            lag=job.lag if job else None,
            clock=progress.clock,
            checkpoint_age=getattr(job, "checkpoint_age", None),
            sent=getattr(progress, "sent", None),
        )


def _copy(progress: Any) -> Any:
    """Shallow: jobs replace the lists in their progress, and never change them."""
    return msgspec.structs.replace(progress)
