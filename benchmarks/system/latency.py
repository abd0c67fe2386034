"""From produce to committed result, and from query to answer, at half of full load."""

import asyncio
import itertools
import statistics
import time
from datetime import datetime

import aiohttp
import msgspec
import numpy as np
from aiokafka import TopicPartition

from benchmarks.system.rig import PARTITIONS, START, STEP, table
from benchmarks.system.workloads import Workload
from headrace.kafka.connection import connect
from headrace.kafka.reader import Reader
from headrace.kafka.topics import Topics
from headrace.kafka.writer import open_writer
from headrace.packed.records import Records
from headrace.packed.spans import Spans

SECONDS = 15
SETTLING = 0.2
"""The share of the run that is not counted."""


class Load:
    """Sends records on schedule, a turn at a time.

    Where events have no result of their own, a query follows each turn. Its answer commits after all of them.
    """

    def __init__(self, system, work, records, rate):
        self.system, self.work, self.rate = system, work, rate
        self.values, self.queries = Spans.of([value for _, value in records]), work.queries(records[:1000])
        self.topics = Topics.of(system.config, work.name)
        self.has_results = work.stream == "readings"
        self.turn_size = 1000 if self.has_results else int(rate / 50)
        self.turns = len(records) // self.turn_size
        self.due = []

    async def produce(self, with_queries):
        topic, no_keys = self.system.topic(self.work.stream), Spans.of([None] * self.turn_size)
        async with open_writer(self.system.config.deployment, [topic, self.topics.queries]) as writer:
            began = time.monotonic() + 1
            for turn in range(self.turns):
                start, outbox = turn * self.turn_size, writer.outbox()
                self.due.append(began + start / self.rate)  # Not when it was sent: falling behind counts too.
                if (early := self.due[-1] - time.monotonic()) > 0:
                    await asyncio.sleep(early)
                for partition in range(PARTITIONS):
                    rows = np.arange(start + partition, start + self.turn_size, PARTITIONS)
                    outbox.add_packed(
                        TopicPartition(topic, partition), self.values[rows], no_keys[: len(rows)]
                    )
                await writer.send(outbox)
                if with_queries:
                    query = self.queries[turn % len(self.queries)] | {"id": str(turn)}
                    outbox = writer.outbox()
                    outbox.add(TopicPartition(self.topics.queries, 0), [msgspec.json.encode(query)])
                    await writer.send(outbox)

    async def watch(self):
        """It opens only some of many results, since it shares the cores with what it measures."""
        delays, left = [], self.turns * (self.turn_size if self.has_results else 1)
        async with connect(self.system.config.deployment) as kafka:
            reader = Reader(kafka)
            positions = dict.fromkeys(reader.partitions(self.topics.results), 0)
            while left > 0:
                fetch = await reader.fetch(positions, 2)
                now, positions = time.monotonic(), {at: fetched.position for at, fetched in fetch.items()}
                values = Records.of({at.partition: fetched for at, fetched in fetch.items()}).values
                if not self.has_results:
                    values = values[values.start_with(b'{"type":"answer"')]
                left -= len(values)
                for result in map(
                    msgspec.json.decode,
                    map(values.item, range(0, len(values), 97 if self.has_results else 1)),
                ):
                    if result["type"] == "answer":
                        delays.append(now - self.due[int(result["id"])])
                    elif result["type"] in ("mean", "forecast"):
                        turn = (datetime.fromisoformat(result["time"]).timestamp() - START) / STEP
                        delays.append(now - self.due[round(turn)])
        return delays


async def ask(workers, name, queries, going_on):
    """The seconds that each query takes over HTTP, at the workers in turn."""
    delays = []
    async with aiohttp.ClientSession() as session:
        for query, worker in ((query, worker) for query in itertools.cycle(queries) for worker in workers):
            if not going_on(delays):
                break
            began = time.monotonic()
            async with session.post(f"{worker.url}/api/{name}/ask", json=query) as response:
                answer = await response.text()
            delays.append(time.monotonic() - began)
            assert response.status == 200, answer
            await asyncio.sleep(0.01)
    return delays


async def under_load(load, workers):
    """Of results with one worker, and of queries with more."""
    producing = asyncio.create_task(load.produce(with_queries=len(workers) == 1 and not load.has_results))
    if len(workers) == 1:
        delays = await load.watch()
    else:
        await asyncio.sleep(2)
        delays = await ask(workers, load.work.name, load.queries, lambda _: not producing.done())
    await producing
    return np.percentile(delays[int(len(delays) * SETTLING) :], [50, 99]) * 1000


def latency(rig):
    rows = []
    for work in (Workload(rig, name) for name in rig.chosen("mean")):
        with rig.system() as system:
            whole = rig.measure_headrace(system, work.spec, work.stream, work.live_records(work.usual_count))
        rate = statistics.median(whole.rate) / 2
        records, figures = work.live_records(int(rate * SECONDS)), []
        for count in (1, 2):
            with rig.system() as system:
                system.create_topic(system.topic(work.stream), PARTITIONS)
                workers = [system.up(work.spec) for _ in range(count)]
                time.sleep(3)
                figures += asyncio.run(under_load(Load(system, work, records, rate), workers)).tolist()
        rows.append([work.name, f"{rate:,.0f}", *(f"{figure:.1f}" for figure in figures)])
    table("Latency, ms", ["", "Events a second", "Result: median", "99%", "Query: median", "99%"], rows)
