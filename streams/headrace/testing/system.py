"""A deployment that a test drives as users would: through processes, topics and HTTP."""

import asyncio
import json
import os
import secrets
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
from aiokafka import TopicPartition

from headrace import client, settings
from headrace.kafka import connection
from headrace.kafka.topics import Topics, create, input_topic, rejected_topic
from headrace.kafka.writer import open_writer
from headrace.servers.process import LOOPBACK, free_port
from headrace.settings import Config

T = TypeVar("T")
COMMAND = (sys.executable, "-m", "headrace")
PATIENCE = 180.0
"""Long enough for a first start, which compiles the models."""
_http = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_for(condition: Callable[[], T | None], seconds: float = PATIENCE) -> T:
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds:g} s")
        time.sleep(0.1)
    return value


def complete(work: Any) -> Any:
    """Run a coroutine on a thread of its own, since the test may be inside an event loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, work).result()


@dataclass(frozen=True)
class RunningWorker:
    process: subprocess.Popen[bytes]
    url: str
    log: Path

    def request(self, path: str, body: Any = None, **headers: str) -> tuple[int, Any]:
        """The status, and the answer as JSON or text. With a `body` it is a POST."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            response = _http.open(urllib.request.Request(self.url + path, data, headers), timeout=30)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            text = response.read().decode()
            return response.status, json.loads(text) if "json" in response.headers["Content-Type"] else text

    def ask(self, pipeline: str, **query: Any) -> Any:
        """The answer or the error, once the shard has an owner."""

        def attempt() -> Any:
            status, answer = self.request(f"/api/{pipeline}/ask", query)
            return answer if status != 503 else None

        return wait_for(attempt)

    def ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"The worker ended: {self.log.read_text()}")
        try:
            return self.request("/readyz")[0] == 200
        except OSError:
            return False

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(30)


class System:
    """Commands run in `folder`, so a `headrace.toml` there applies. Each gets `settings` as --set."""

    def __init__(self, addresses: dict[str, str], folder: Path) -> None:
        self.folder = folder
        self.settings: dict[str, Any] = {**addresses, "prefix": f"test-{secrets.token_hex(4)}", "shards": 2}
        self.workers: list[RunningWorker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.workers:
            worker.process.kill()
            worker.process.wait()
            print(f"--- {worker.log.name}\n{worker.log.read_text()}", end="")  # pytest shows it on failure.

    def _assignments(self) -> list[str]:
        return [
            f"{key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in self.settings.items()
        ]

    @property
    def config(self) -> Config:
        file = self.folder / "headrace.toml"
        return settings.load(self._assignments(), file if file.exists() else Path(os.devnull))

    @property
    def kafka(self) -> str:
        """The bootstrap address, for producers of one's own."""
        return str(self.settings["kafka"])

    def topic(self, stream: str) -> str:
        return input_topic(self.config, stream)

    def arguments(self, command: str, *rest: object) -> list[str]:
        return [command, *(f"--set={assignment}" for assignment in self._assignments()), *map(str, rest)]

    def cli(self, command: str, *rest: object) -> subprocess.CompletedProcess[str]:
        line = [*COMMAND, *self.arguments(command, *rest)]
        return subprocess.run(line, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE)

    def up(self, *arguments: object, wait: bool = True, command: Sequence[str] = COMMAND) -> RunningWorker:
        """Start one more worker. The arguments are those of `headrace up`."""
        port, log = free_port(), self.folder / f"worker-{len(self.workers)}.log"
        with log.open("wb") as output:
            line = [*command, *self.arguments("up", f"--port={port}", *arguments)]
            process = subprocess.Popen(
                line, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        self.workers.append(worker := RunningWorker(process, f"http://{LOOPBACK}:{port}", log))
        if wait:
            wait_for(worker.ready)
        return worker

    def create_topic(self, topic: str, partitions: int = 1) -> None:
        async def work() -> None:
            async with connection.connect(self.config.deployment) as kafka:
                await create(kafka, {topic: (partitions, {})})

        complete(work())

    def produce(self, topic: str, records: Iterable[Any], partition: int = 0) -> None:
        """Send bytes and None as they are, and anything else as JSON."""
        values: list[Any] = [
            one if one is None or isinstance(one, bytes) else msgspec.json.encode(one) for one in records
        ]

        async def work() -> None:
            async with open_writer(self.config.deployment, [topic]) as writer:
                outbox = writer.outbox()
                outbox.add(TopicPartition(topic, partition), values)
                await writer.send(outbox)

        self.create_topic(topic)
        complete(work())

    def send(self, stream: str, records: Iterable[Any], partition: int = 0) -> None:
        self.produce(self.topic(stream), records, partition)

    def drain(self, pipeline: str) -> None:
        """Wait until every record sent so far has its results, or its rejection, committed."""
        wait_for(lambda: complete(client.drained(self.config, pipeline)))

    def results(self, pipeline: str, type: str | None = None) -> list[Any]:
        found = self._read(Topics.of(self.config, pipeline).results)
        return [result for result in found if type in (None, result.get("type"))]

    def rejected(self) -> list[Any]:
        return self._read(rejected_topic(self.config))

    def _read(self, topic: str) -> list[Any]:
        async def work() -> list[Any]:
            chunks = client.follow(self.config, topic, from_start=True, forever=False)
            return [msgspec.json.decode(record.value) async for records in chunks for record in records]

        return list(complete(work()))
