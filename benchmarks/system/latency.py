"""From produce to committed result, and from query to answer, at half of full load."""

import asyncio
import gc
import statistics
import time
from datetime import datetime

import aiohttp
import msgspec
import numpy as np
from aiokafka import TopicPartition

from benchmarks.system.rig import MEAN, PARTITIONS, START, STEP, readings, table
from headrace import client
from headrace.kafka.topics import Topics
from headrace.kafka.writer import open_writer

SENSORS = 1000
SECONDS = 15
SETTLING = 0.2
"""The share of the run that is not counted."""


async def produce(system, values, rate, sent_at):
    """A reading of every sensor at a time, on schedule."""
    topic, began = system.topic("readings"), time.monotonic()
    async with open_writer(system.config.deployment, [topic]) as writer:
        for start in range(0, len(values), SENSORS):
            sent_at.append(began + 1 + start / rate)  # When it was due, so that falling behind counts too.
            if (early := sent_at[-1] - time.monotonic()) > 0:
                await asyncio.sleep(early)
            outbox = writer.outbox()
            for partition in range(PARTITIONS):
                outbox.add(
                    TopicPartition(topic, partition), values[start + partition : start + SENSORS : PARTITIONS]
                )
            await writer.send(outbox)


async def watch(system, pipeline, count, sent_at):
    delays = []
    async for records in client.follow(system.config, Topics.of(system.config, pipeline).results, True):
        now, count = time.monotonic(), count - len(records)
        for result in (msgspec.json.decode(record.value) for record in records[::97]):
            turn = round((datetime.fromisoformat(result["time"]).timestamp() - START) / STEP)
            if result["type"] in ("mean", "forecast"):
                delays.append(now - sent_at[turn])
        if count <= 0:
            return delays
    raise AssertionError("the topic ended")


async def ask(workers, pipeline, producing):
    delays = []
    async with aiohttp.ClientSession() as session:
        await asyncio.sleep(2)
        while not producing.done():
            url = f"{workers[len(delays) % len(workers)].url}/api/{pipeline}/ask"
            began = time.monotonic()
            async with session.post(url, json={"sensor": f"sensor-{len(delays) // 2 % SENSORS}"}) as response:
                assert response.status == 200, await response.text()
            delays.append(time.monotonic() - began)
            await asyncio.sleep(0.01)
    return delays


async def under_load(system, workers, pipeline, rate, measure):
    values, sent_at = [value for _, value in readings(int(rate * SECONDS), SENSORS)], []
    gc.collect()
    producing = asyncio.create_task(produce(system, values, rate, sent_at))
    if measure == "query":
        delays = await ask(workers, pipeline, producing)
    else:
        delays = await watch(system, pipeline, len(values), sent_at)
    await producing
    return np.percentile(delays[int(len(delays) * SETTLING) :], [50, 99]) * 1000


def latency(rig):
    rows = []
    for name, pipeline in {"mean": MEAN, "sensors": "sensors"}.items():
        with rig.system() as system:
            records = readings(rig.events * (rig.repeats + 1))
            rate = statistics.median(rig.measure_headrace(system, pipeline, "readings", records).rate) / 2
        for measure, count in [("result", 1), ("query", 2)]:
            with rig.system() as system:
                system.create_topic(system.topic("readings"), PARTITIONS)
                workers = [system.up(pipeline) for _ in range(count)]
                time.sleep(3)
                median, worst = asyncio.run(under_load(system, workers, name, rate, measure))
            rows.append([name, measure, count, f"{rate:,.0f}", f"{median:.1f}", f"{worst:.1f}"])
    table("Latency", ["", "Of a", "Workers", "Events a second", "Median, ms", "99th percentile, ms"], rows)
