"""A worker's place in the consumer group. It has a thread of its own, so no model delays a heartbeat."""

import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterable

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition

from headrace.kafka.assignor import Assignor
from headrace.kafka.connection import client_options
from headrace.settings import Deployment

SESSION_SECONDS = 6  # The least that brokers allow by default.
log = logging.getLogger(__name__)


class Membership(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, deployment: Deployment, topics: list[str], on_change: Callable[[], None]) -> None:
        """`on_change` is called on the caller's event loop after each assignment."""
        self.assigned: frozenset[TopicPartition] = frozenset()
        self._deployment, self._topics = deployment, topics
        self._loop, self._on_change = asyncio.get_running_loop(), on_change
        self._assignor = Assignor()
        self._confirmed_at = -float("inf")
        self._rebalancing = True
        self._leave: Callable[[], object] | None = None
        self._thread = threading.Thread(target=lambda: asyncio.run(self._stay()), name="group", daemon=True)
        self._thread.start()

    def settled(self, since: float | None = None) -> bool:
        """Whether the group has confirmed `assigned` since that monotonic time, or within one session."""
        since = time.monotonic() - SESSION_SECONDS if since is None else since
        return not self._rebalancing and self._confirmed_at >= since

    async def leave(self) -> None:
        if self._leave:
            self._leave()
        await asyncio.to_thread(self._thread.join, 1)

    async def _stay(self) -> None:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert task
        self._leave = lambda: loop.call_soon_threadsafe(task.cancel)
        with contextlib.suppress(asyncio.CancelledError):
            while True:
                try:
                    await self._take_part()
                except Exception as error:
                    log.warning("Out of the consumer group (%r); joining again", error)
                await asyncio.sleep(1)

    async def _take_part(self) -> None:
        self._consumer = AIOKafkaConsumer(
            **client_options(self._deployment) | {"retry_backoff_ms": 200},
            group_id=self._deployment.prefix,
            enable_auto_commit=False,
            session_timeout_ms=SESSION_SECONDS * 1000,
            rebalance_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=700,
            consumer_timeout_ms=10_000,
            partition_assignment_strategy=[self._assignor],
        )
        try:
            await self._consumer.start()
            self._watch_heartbeats()
            self._consumer.subscribe(self._topics, listener=self)
            while True:
                await self._consumer.getmany(timeout_ms=2000)  # Gives nothing, but raises the group's errors.
                if self._consumer._coordinator._coordination_task.done():
                    raise RuntimeError("the coordinator's task ended")
        finally:
            self._rebalancing = True
            with contextlib.suppress(Exception):
                await asyncio.wait_for(self._consumer.stop(), 2)

    def _watch_heartbeats(self) -> None:
        beat = self._consumer._coordinator._do_heartbeat

        async def beat_and_note() -> bool:
            sent = time.monotonic()
            if accepted := await beat():
                self._confirmed_at = sent
            return bool(accepted)

        self._consumer._coordinator._do_heartbeat = beat_and_note

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        # Jobs go on until they are given away: fencing protects them, and those that stay keep their memory.
        self._rebalancing = True

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self.assigned = frozenset(assigned)
        self._consumer.pause(*self.assigned)
        self._confirmed_at, self._rebalancing = time.monotonic(), False
        self._loop.call_soon_threadsafe(self._on_change)
