"""A worker: joins the group, and does the jobs that it is given."""

import asyncio
import contextlib
import logging
import os
import socket
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from redis.exceptions import RedisError

from headrace.errors import UnreachableError
from headrace.kafka import connection as kafka
from headrace.kafka.membership import Membership
from headrace.kafka.topics import Topics, declare
from headrace.notices import NOTICE_TYPES
from headrace.pipelines import Pipeline
from headrace.runtime.agents import App
from headrace.runtime.duty import Duty
from headrace.runtime.intake import Intake
from headrace.runtime.job import Job, Post
from headrace.runtime.shard import Shard
from headrace.runtime.turns import Turns
from headrace.runtime.webhook import Webhook
from headrace.settings import Config
from headrace.tables import connection as redis
from headrace.tables.relay import Relay, Reply
from headrace.tables.reports import JobReport, Reports, WorkerReport

_FINISH_SECONDS = 3
_STUCK_SECONDS = 120
log = logging.getLogger(__name__)


class Worker:
    def __init__(self, config: Config, pipelines: list[Pipeline], warm: dict[str, Future[None]]) -> None:
        self.config, self.pipelines = config, {pipeline.name: pipeline for pipeline in pipelines}
        self.name = f"{socket.gethostname()}-{os.getpid()}"
        self.app = App(config.deployment)
        self.shards: dict[str, int] = {}
        self.duties: dict[TopicPartition, Duty] = {}
        self.job_reports: list[JobReport] = []
        self.turns = Turns()
        self.joined = False
        """The attributes that `run` sets are there once this is true."""
        self._warm = warm
        self._tasks: dict[TopicPartition, asyncio.Task[None]] = {}
        self._checkpoint_costs: dict[tuple[str, int], float] = {}
        self._changed = asyncio.Event()
        self._offered: set[tuple[str, int]] = set()
        self._jobs = {
            topic: (pipeline, job) for pipeline in pipelines for topic, job in self._jobs_of(pipeline).items()
        }
        self._agents = {
            topic: self.app.new_agent(f"{pipeline.name}.{job.kind}")
            for topic, (pipeline, job) in self._jobs.items()
        }

    def _jobs_of(self, pipeline: Pipeline) -> dict[str, type[Job[Any]]]:
        """By the topic whose partitions stand for them in the group."""
        topics = Topics.of(self.config, pipeline.name)
        jobs: dict[str, type[Job[Any]]] = {topics.queries: Intake, topics.shards: Shard}
        if self.config.deployment.webhook and any(
            one.__struct_config__.tag in NOTICE_TYPES for one in pipeline.results
        ):
            jobs[topics.results] = Webhook
        return jobs

    async def run(self) -> None:
        """Work until cancelled."""
        deployment = self.config.deployment
        async with contextlib.AsyncExitStack() as stack:
            self.store = await _patiently(stack, partial(redis.connect, deployment))
            self.client = await _patiently(stack, self._kafka_with_topics)
            self.reports, self.relay = (
                Reports(self.store, deployment.prefix),
                Relay(self.store, deployment.prefix),
            )
            self.membership = Membership(deployment, list(self._jobs), self._changed.set)
            listening = asyncio.create_task(self.relay.listen())
            stack.callback(listening.cancel)
            stack.push_async_callback(self._leave)
            self.joined = True
            while True:
                self._changed.clear()
                await self._follow_assignment()
                await self._offer_shards()
                self.job_reports = [duty.report(self.name) for duty in self.duties.values()]
                with contextlib.suppress(RedisError, TimeoutError):
                    async with asyncio.timeout(1):
                        await self.reports.post(WorkerReport(self.name, self.shards, self.job_reports))
                if listening.done():
                    listening.result()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(1 if self.ready() else 0.2):
                        await self._changed.wait()

    @contextlib.asynccontextmanager
    async def _kafka_with_topics(self) -> AsyncIterator[Any]:
        async with kafka.connect(self.config.deployment) as client:
            for pipeline in self.pipelines.values():
                self.shards[pipeline.name] = await declare(client, self.config, pipeline)
            yield client

    async def _follow_assignment(self) -> None:
        assigned = self.membership.assigned
        for token, task in list(self._tasks.items()):
            if token not in assigned:
                self._tasks.pop(token).cancel()
                del self.duties[token]
            elif task.done():
                task.result()  # A duty handles every error that it expects. Better dead than stuck.
        for token in sorted(assigned - self.duties.keys()):
            pipeline, job = self._jobs[token.topic]
            shard = token.partition if job is Shard else None
            post = Post(
                self.config,
                pipeline,
                self.shards[pipeline.name],
                shard,
                self.store,
                self._checkpoint_costs,
                self.turns,
            )
            self.duties[token] = duty = Duty(job, post, self._agents[token.topic], self.membership)
            self._tasks[token] = asyncio.create_task(self._when_warm(duty), name=duty.name)

    async def _when_warm(self, duty: Duty) -> None:
        if duty.job_type is Shard:
            while not self._warm[duty.post.pipeline.name].done():
                duty.active_at = time.monotonic()
                await asyncio.sleep(0.1)
        await duty.run()

    async def _offer_shards(self) -> None:
        ready = {
            (duty.post.pipeline.name, token.partition): token
            for token, duty in self.duties.items()
            if duty.job_type is Shard and duty.state == "running"
        }
        for shard in self._offered ^ ready.keys():
            responder = partial(self._respond, ready[shard]) if shard in ready else None
            await self.relay.offer(shard[0], shard[1], responder)
        self._offered = set(ready)

    def _respond(self, token: TopicPartition, query: bytes) -> Reply | None:
        self.turns.note_query()
        job = self.duties[token].job if token in self.duties else None
        # A worker that was frozen, or is in a rebalance, may no longer be the owner.
        if (
            isinstance(job, Shard)
            and job.ready
            and self.membership.settled()
            and token in self.membership.assigned
        ):
            return job.answer(query)
        return None

    async def _leave(self) -> None:
        self.joined = False
        await asyncio.gather(
            *(self.duties[token].finish(task, _FINISH_SECONDS) for token, task in self._tasks.items())
        )
        await self.membership.leave()
        with contextlib.suppress(RedisError, TimeoutError):
            await asyncio.wait_for(self.reports.withdraw(self.name), 0.3)

    def ready(self) -> bool:
        return (
            self.joined
            and self.membership.settled()
            and self.membership.assigned == self.duties.keys()
            and all(duty.state == "running" for duty in self.duties.values())
            and len(self._offered) == sum(duty.job_type is Shard for duty in self.duties.values())
        )

    def stuck(self) -> list[str]:
        """Jobs whose loop has not turned. It turns every few seconds on a quiet topic too."""
        return [
            duty.name for duty in self.duties.values() if time.monotonic() - duty.active_at > _STUCK_SECONDS
        ]


async def _patiently(stack: contextlib.AsyncExitStack, connect: Callable[[], Any]) -> Any:
    said = ""
    while True:
        try:
            return await stack.enter_async_context(connect())
        except (UnreachableError, KafkaError, TimeoutError) as error:
            if str(error) != said:
                log.warning(
                    "%s. Waiting for it.", (said := str(error)).rstrip(".") or "Kafka is slow to answer"
                )
        await asyncio.sleep(1)
