"""What Kafka, Redis and the commands add to each model."""

import asyncio
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from benchmarks.system.latency import ask
from benchmarks.system.rig import MEAN, START, Rounds, cpu_seconds, readings, spread, table
from benchmarks.system.workloads import SHARES, Workload
from headrace import pipelines
from headrace.demo import simulate
from headrace.inputs.encoding import encode
from headrace.queries import parse_query
from headrace.servers.process import free_port
from headrace.testing.system import COMMAND, System, wait_for

DISCARD = "benchmarks.system.discard:pipeline"


class Alone:
    """The model by itself, timed on each round right after the worker, so that both meet the same machine."""

    def __init__(self, work, batch):
        self.model, self.batch, self.costs = work.model(), batch, []

    def learn(self, start, stop):
        began = time.process_time()
        for first in range(start, stop, 2000):
            self.model.learn(self.batch[first : min(stop, first + 2000)])
        if start:
            self.costs.append((time.process_time() - began) / (stop - start) * 1e6)


def answer_times(work, model, worker, queries):
    """Median milliseconds, in Python and over HTTP."""
    direct = []
    for query in (parse_query(work.pipeline, query) for query in queries):
        began = time.monotonic()
        model.answer(query)
        direct.append(time.monotonic() - began)
    served = asyncio.run(ask([worker], work.name, queries, lambda delays: len(delays) < len(queries)))
    return [f"{statistics.median(seconds) * 1000:.2f}" for seconds in (direct, served)]


def run_cost(system, name, lines):
    """CPU microseconds an event of `headrace run`, less what it takes for a file of 200."""
    seconds = []
    for count in (200, len(lines)):
        (file := system.folder / "events.jsonl").write_bytes(b"\n".join(lines[:count]))
        before = sum(os.times()[2:4])
        subprocess.run(
            [*COMMAND, "run", name, file], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
        )
        seconds.append(sum(os.times()[2:4]) - before)
    return (seconds[1] - seconds[0]) / len(lines) * 1e6


def each_pipeline(rig):
    rows = []
    for work in (Workload(rig, name) for name in rig.chosen()):
        batch = work.events(work.usual_count)
        alone, records = Alone(work, batch), work.records(batch)
        with rig.system() as system:
            whole = rig.measure_headrace(system, work.name, work.stream, records, between=alone.learn)
            answers = answer_times(work, alone.model, system.workers[0], work.queries(records[-10_000:], 100))
            by_run = run_cost(system, work.name, [line for _, line in records])
        added = spread(np.subtract(whole.cpu, alone.costs), ".1f")
        rows.append([work.name, spread(alone.costs), f"{by_run:.1f}", *whole.cells(), added, *answers])
    heading = [
        "Model alone, µs",
        "`run`, µs",
        *Rounds.HEADING,
        "Added, µs",
        "Query in Python, ms",
        "Over HTTP",
    ]
    table("Each pipeline", ["", *heading], rows)


def scale(rig):
    rows = []
    for name, pipeline, sensors, workers in [
        ("Intake, with a model that does nothing", DISCARD, 1000, 1),
        ("Mean, 10 keys", MEAN, 10, 1),
        ("Mean, a million keys", MEAN, 1_000_000, 1),
        ("`sensors`, 100,000 keys", "sensors", 100_000, 1),
        ("`sensors`, one worker", "sensors", 1000, 1),
        ("`sensors`, two workers", "sensors", 1000, 2),
    ]:
        with rig.system() as system:
            records = readings(rig.events * (rig.repeats + 1), sensors)
            rows.append([name, *rig.measure_headrace(system, pipeline, "readings", records, workers).cells()])
    for size in (1, 20):
        with rig.system() as system:
            records = readings(rig.events * (rig.repeats + 1) // 10)
            rounds = replace(rig, producer_batch=size).measure_headrace(system, MEAN, "readings", records)
            rows.append([f"Mean, from a producer with batches of {size}", *rounds.cells()])
    table("Keys, workers and batches", ["", *Rounds.HEADING], rows)


def start_and_rest(rig):
    def seconds(work):
        began = time.monotonic()
        work()
        return time.monotonic() - began

    def command(*arguments):
        return [
            seconds(lambda: subprocess.run([*COMMAND, *arguments], capture_output=True, check=True))
            for _ in range(rig.repeats)
        ]

    with rig.system() as system:
        rows = [["`--help`, s", spread(command("--help"))]]
        for name in pipelines.BUILT_IN:
            stream, file = pipelines.load(name).streams[0], system.folder / "small.jsonl"
            file.write_bytes(b"\n".join(encode(stream, simulate(stream, START, START + 7200)[:500])))
            rows.append([f"`run {name}` on 500 events, s", spread(command("run", name, file))])
        pid = system.up().process.pid
        # The costliest rest: every stream has been live, so its clock keeps ticking.
        for stream in SHARES:
            system.send(stream, encode(stream, simulate(stream, time.time() - 300, time.time())))
        time.sleep(10)
        before = cpu_seconds(pid)
        time.sleep(30)
        rows.append(["An idle worker with all six, % of a core", f"{(cpu_seconds(pid) - before) / 0.3:.1f}"])
        rows.append(["Its memory, MB", f"{psutil.Process(pid).memory_info().rss / 1e6:.0f}"])
    rows.append(
        [
            "`up` with new private servers, to the first result, s",
            spread([first_result() for _ in range(rig.repeats)], ".1f"),
        ]
    )
    table("Starting and resting", ["", "Median (range)"], rows)


def first_result():
    with tempfile.TemporaryDirectory() as folder, System({}, Path(folder)) as system:
        began, port = time.monotonic(), free_port()
        worker = system.up("--data-dir", folder, "--kafka-port", port, wait=False)
        wait_for(lambda: "Kafka is at" in worker.log.read_text())
        system.settings["kafka"] = f"127.0.0.1:{port}"
        system.send("readings", [value for _, value in readings(1, 1)])
        wait_for(lambda: system.results("sensors"))
        seconds = time.monotonic() - began
        worker.stop()
        system.workers.clear()
        return seconds
