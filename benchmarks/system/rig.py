"""Servers, inputs and stopwatches that every benchmark uses."""

import asyncio
import statistics
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np
import psutil
from confluent_kafka import Producer

from headrace import pipelines
from headrace.kafka.connection import connect
from headrace.kafka.reader import Reader
from headrace.kafka.topics import Topics
from headrace.runtime.progress import FIRST_SHARD, INTAKE
from headrace.servers.local import LocalServers
from headrace.testing.system import System

ROOT = Path(__file__).parents[2]
PARTITIONS = 8
START = 1_700_000_000
STEP = 60
MEAN = "examples.running_mean:pipeline"


def readings(count, sensors=1000):
    """Keys and JSON values. Every sensor reads once a STEP, with a daily swing and a wandering level."""
    random, rounds = np.random.default_rng(0), -(-count // sensors)
    day = np.sin(2 * np.pi * (np.arange(rounds)[:, None] * STEP / 86_400 + random.random(sensors)))
    values = (20 + 5 * day + random.normal(0, 0.05, (rounds, sensors)).cumsum(0)).round(2).tolist()
    names, records = [f"sensor-{number}" for number in range(sensors)], []
    for turn, row in enumerate(values):
        moment = datetime.fromtimestamp(START + turn * STEP, UTC)
        for name, value in zip(names, row, strict=True):
            records.append((name, msgspec.json.encode({"sensor": name, "time": moment, "value": value})))
    return records[:count]


def cpu_seconds(pid):
    process = psutil.Process(pid)
    return sum(sum(one.cpu_times()[:2]) for one in [process, *process.children(recursive=True)])


def spread(figures, form=".2f"):
    return f"{statistics.median(figures):{form}} ({min(figures):{form}} to {max(figures):{form}})"


def table(title, heading, rows):
    print(f"\n## {title}\n")
    for row in [heading, ["---"] * len(heading), *rows]:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


@dataclass
class Rounds:
    """For each round: CPU microseconds an event, and events a second of wall time."""

    cpu: tuple
    kafka_cpu: tuple
    redis_cpu: tuple
    rate: tuple

    HEADING = ("CPU µs an event", "Events a second", "Kafka µs", "Redis µs")

    @property
    def cost(self):
        return statistics.median(self.cpu)

    def cells(self):
        servers = (f"{statistics.median(figures):.2f}" for figures in (self.kafka_cpu, self.redis_cpu))
        return [spread(self.cpu), spread(self.rate, ",.0f"), *servers]


@dataclass
class Rig:
    servers: LocalServers
    events: int
    repeats: int
    files: dict
    names: list
    producer_batch: int = 10_000

    def chosen(self, *extra):
        return [name for name in (*extra, *pipelines.BUILT_IN) if name in self.names]

    @contextmanager
    def system(self):
        with tempfile.TemporaryDirectory() as folder, System(self.servers.addresses, Path(folder)) as system:
            system.settings["shards"] = PARTITIONS
            yield system
            for worker in system.workers:
                worker.stop()
            system.workers.clear()

    def measure(self, topic, records, pids, wait_until_done, between=None):
        """Time a running processor on `records`, cut into rounds. The first warms it up and is not counted.

        A round is produced in one transaction, so it appears at once, as a backlog, with no producer at work.
        `between` is called after each, outside the timing.
        """
        settings = {"transactional.id": topic, "transaction.timeout.ms": 600_000, "linger.ms": 50}
        settings["batch.num.messages"] = self.producer_batch
        producer = Producer({"bootstrap.servers": self.servers.kafka.address, **settings})
        producer.init_transactions()
        watched, figures = [pids, [self.servers.kafka.keeper.pid], [self.servers.redis.keeper.pid]], []
        for start, stop in pairwise(np.linspace(0, len(records), self.repeats + 2).astype(int).tolist()):
            producer.begin_transaction()
            for number, (key, value) in enumerate(records[start:stop], 1):
                producer.produce(topic, value, key)
                if number % 50_000 == 0:
                    producer.flush()
            producer.flush()
            before, began = [sum(map(cpu_seconds, group)) for group in watched], time.monotonic()
            producer.commit_transaction()
            wait_until_done(stop)
            rate = (stop - start) / (time.monotonic() - began)
            used = [sum(map(cpu_seconds, group)) - was for group, was in zip(watched, before, strict=True)]
            if between:
                between(start, stop)
            figures.append([*(seconds / (stop - start) * 1e6 for seconds in used), rate])
        return Rounds(*zip(*figures[1:], strict=True))

    def measure_headrace(self, system, pipeline, stream, records, workers=1, between=None):
        system.create_topic(system.topic(stream), PARTITIONS)
        running = [system.up(pipeline) for _ in range(workers)]
        pids = [worker.process.pid for worker in running]
        topic = Topics.of(system.config, pipelines.load(pipeline).name).progress

        def wait_until_done(count):
            asyncio.run(asyncio.wait_for(committed(system.config.deployment, topic, count), 600))

        return self.measure(system.topic(stream), records, pids, wait_until_done, between)


async def committed(deployment, topic, count):
    """Wait until the shards have committed `count` events. `drain` would keep the broker busy."""
    async with connect(deployment) as kafka:
        reader, latest = Reader(kafka), {}
        positions = dict.fromkeys(reader.partitions(topic), 0)
        while True:
            for partition, fetched in (await reader.fetch(positions, 2)).items():
                positions[partition] = fetched.position
                if fetched.records:
                    latest[partition.partition] = msgspec.json.decode(fetched.records[-1].value)
            shards = [latest[FIRST_SHARD + shard]["read"] for shard in range(PARTITIONS)]
            if latest[INTAKE]["read"] >= count and shards == latest[INTAKE]["sent"]:
                return
            await asyncio.sleep(0.01)
