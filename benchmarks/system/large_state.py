"""What checkpoints and a restore of a large state do to a worker's answers."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.system.rig import PARTITIONS, readings, table
from headrace import client
from headrace.testing.system import wait_for

SENSORS = 100_000


def probed(worker, work):
    """The seconds that `work` takes, and the times of the worker's answers to /healthz meanwhile."""
    delays, began = [], time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not working.done():
            asked = time.monotonic()
            assert worker.request("/healthz")[0] == 200
            delays.append(time.monotonic() - asked)
            time.sleep(0.01)
        working.result()
    return [
        f"{time.monotonic() - began:.1f}",
        *(f"{one:.0f}" for one in np.percentile(delays, [99, 100]) * 1000),
    ]


def large_state(rig):
    with rig.system() as system:

        def checkpoint_all():
            system.drain("sensors")
            time.sleep(2)
            wait_for(lambda: not any(job.checkpoint_age for job in jobs()), 600)

        def jobs():
            return asyncio.run(client.status(system.config)).pipelines[0].jobs

        system.create_topic(system.topic("readings"), PARTITIONS)
        values, first = [value for _, value in readings(4 * SENSORS, SENSORS)], system.up("sensors")
        system.send("readings", values)
        rows = [["Four readings of each, until all is in Redis", *probed(first, checkpoint_all)]]
        first.process.kill()
        second = system.up("sensors", wait=False)
        wait_for(lambda: "Kafka is at" in second.log.read_text())
        rows.append(
            [
                "After kill -9, from a new worker's connecting until ready",
                *probed(second, lambda: wait_for(second.ready)),
            ]
        )
        assert "Out of the consumer group" not in first.log.read_text() + second.log.read_text()
    table(f"{SENSORS:,} sensors", ["", "Seconds", "Answers: 99%, ms", "Slowest, ms"], rows)
