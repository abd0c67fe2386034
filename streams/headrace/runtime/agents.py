"""The Faust app: an agent for each kind of job of each pipeline, and the web server."""

import asyncio
from dataclasses import dataclass
from typing import Any

import faust
from faust.app.base import BootStrategy

from headrace.kafka.outbox import Outbox
from headrace.runtime.duty import Agent
from headrace.runtime.job import Fetch, Job
from headrace.settings import Deployment


@dataclass(frozen=True)
class Work:
    """One Faust event: a whole fetch. An event for each record would cost fifty times as much."""

    job: Job[Any]
    fetch: Fetch
    outbox: Outbox
    done: asyncio.Future[None]


class _AgentsAndWeb(BootStrategy):
    enable_kafka = False
    enable_sensors = False


class App(faust.App):
    """Faust without its consumer, producer and tables: jobs read, commit and checkpoint for themselves."""

    BootStrategy = _AgentsAndWeb

    def __init__(self, deployment: Deployment) -> None:
        super().__init__(
            deployment.prefix,
            env={},  # Or variables such as WEB_BIND would win over the checked settings.
            web_bind=deployment.host,
            web_port=deployment.port,
            web_in_thread=False,
            stream_wait_empty=False,
            loop=asyncio.get_running_loop(),
        )
        self.web.default_blueprints = self.web.production_blueprints = []  # type: ignore[misc]

    def new_agent(self, name: str) -> Agent:
        channel = self.channel()

        async def work(stream: faust.StreamT[Work]) -> None:
            async for item in stream:
                error = None
                try:
                    if not item.done.cancelled():
                        await item.job.apply(item.fetch, item.outbox)
                except Exception as raised:
                    error = raised  # Faust would only log it. The job has to restore.
                if not item.done.cancelled():
                    item.done.set_exception(error) if error else item.done.set_result(None)
                del item  # An idle agent must not keep a dropped model alive.

        async def submit(job: Job[Any], fetch: Fetch, outbox: Outbox) -> None:
            done = self.loop.create_future()
            await channel.put(Work(job, fetch, outbox, done))  # type: ignore[arg-type]
            await done

        self.agent(channel, name=name)(work)
        return submit

    async def on_first_start(self) -> None:
        """Faust would make folders for its tables in the working directory."""

    async def on_started(self) -> None:
        self.flow_control.resume()  # Faust would wait for a rebalance of its own consumer.
