"""A running `headrace demo`, shared by the tests of the demo, the page and the documents."""

import os
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from headrace.servers import discovery
from headrace.servers.process import free_port
from headrace.testing.system import COMMAND, RunningWorker, System, wait_for


@dataclass
class Demo:
    worker: RunningWorker
    system: System
    folder: Path

    def output(self):
        return self.worker.log.read_text()

    def status(self):
        return {one["pipeline"]: one for one in self.worker.request("/api/status")[1]["pipelines"]}


@contextmanager
def running_demo(home, *arguments, **variables):
    port, log = free_port(), home / "demo.log"
    environment = os.environ | {"TMPDIR": str(home), "XDG_STATE_HOME": str(home)} | variables
    command = [*COMMAND, "demo", f"--port={port}", f"--kafka-port={free_port()}", *arguments]
    with log.open("wb") as output:
        process = subprocess.Popen(command, cwd=home, env=environment, stdout=output, stderr=output)
    worker = RunningWorker(process, f"http://127.0.0.1:{port}", log)
    try:
        wait_for(worker.ready, 600)
        (folder,) = home.glob("headrace-demo-*")
        system = System(discovery.find(str(folder)), home)
        system.settings |= {"prefix": "headrace", "shards": 1}
        yield Demo(worker, system, folder)
    finally:
        worker.stop()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """Once every pipeline has learnt the city's history."""

    def caught_up():
        pipelines = running.status().values()
        return all((one["clock"] or 0) > time.time() - 120 and one["lag"] < 200 for one in pipelines)

    with running_demo(tmp_path_factory.mktemp("demo")) as running:
        wait_for(caught_up)
        yield running
