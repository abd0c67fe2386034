"""Delivers alerts, faults and new events to the webhook, at least once and in order for each key."""

import asyncio
import logging
import time
from datetime import datetime
from typing import Any

import aiohttp
import msgspec
from aiokafka import TopicPartition

from headrace import metrics
from headrace.kafka.outbox import Outbox
from headrace.kafka.reader import EARLIEST, OutOfRangeError
from headrace.notices import NOTICE_TYPES, slack_body
from headrace.runtime.job import IDLE_SECONDS, Fetch, Job
from headrace.runtime.progress import WEBHOOK, Progress
from headrace.runtime.rejections import Refusal
from headrace.selection import Selection

_NOTICES = Selection(",".join(NOTICE_TYPES))
_BAD_BODY = (400, 413, 422)
"""Sending the same body again would not help, so it is rejected. After any other failure it is retried."""
_ROUND_SECONDS = 0.1
_LONGEST_PAUSE = 30.0
_TIMEOUT = aiohttp.ClientTimeout(total=10)
log = logging.getLogger(__name__)


class Webhook(Job[Progress]):
    kind = "webhook"
    progress_type = Progress
    first_journal = WEBHOOK

    async def restore(self) -> None:
        self._deployment = self.post.config.deployment
        self._pause = 0.0
        known = self.progress.positions
        if new := [
            partition for partition in self.reader.partitions(self.topics.results) if partition not in known
        ]:
            recent = int((time.time() - self._deployment.webhook_max_age) * 1000)
            self.progress.move(await self.reader.offsets(new, max(0, recent)))
        self.ready = True

    async def fetch(self) -> Fetch:
        await asyncio.sleep(self._pause or (0 if self.lag else _ROUND_SECONDS))
        try:
            return await self.reader.fetch(self.progress.positions, IDLE_SECONDS)
        except OutOfRangeError as error:
            # Stopping would bring nothing back, and would hold up the alerts that still matter.
            log.error("The webhook goes on from the oldest result that is left: %s", error)
            self.progress.move(await self.reader.offsets([error.partition], EARLIEST))
            return {}

    async def apply(self, fetch: Fetch, outbox: Outbox) -> None:
        deadline, positions, failed = time.monotonic() + 2, {}, False
        async with aiohttp.ClientSession(timeout=_TIMEOUT) as session:
            for partition, fetched in fetch.items():
                positions[partition] = fetched.position
                for record in _NOTICES.pick(fetched.records):
                    stop = failed or time.monotonic() > deadline
                    if stop or (failed := not await self._deliver(session, partition, record, outbox)):
                        positions[partition] = record.offset
                        break
        self._pause = min(2 * self._pause + 0.25, _LONGEST_PAUSE) if failed else 0
        self.progress.move(positions)
        self.lag = sum(fetch[partition].end - position for partition, position in positions.items())

    async def _deliver(
        self, session: aiohttp.ClientSession, partition: TopicPartition, record: Any, outbox: Outbox
    ) -> bool:
        result = msgspec.json.decode(record.value)
        # Its age when it was decided: history stays quiet, yet a receiver's outage makes nothing too old.
        age = record.timestamp / 1000 - datetime.fromisoformat(result["time"]).timestamp()
        if age > self._deployment.webhook_max_age or not (body := slack_body(result)):
            return True
        status, failure = 0, ""
        try:
            request = session.post(
                self._deployment.webhook or "",
                json=body,
                headers={"Idempotency-Key": result["id"]},
                allow_redirects=False,
            )
            async with request as response:
                status, failure = response.status, f"the webhook answers {response.status}"
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            failure = (
                f"the webhook does not answer ({type(error).__name__})"  # Its text would hold the secret URL.
            )
        outcome = "delivered" if 200 <= status < 300 else "refused" if status in _BAD_BODY else "failed"
        metrics.DELIVERED.labels(self.pipeline.name, outcome).inc()
        if outcome == "failed":
            if failure != self.note:
                log.warning("%s: %s; trying again until it does", self.pipeline.name, failure)
            self.note = failure
            return False
        if outcome == "refused":
            self.reject(outbox, [Refusal(f"webhook: {failure}", partition, record.offset, record.value)])
        self.progress.read += 1
        self.note = None
        return True
