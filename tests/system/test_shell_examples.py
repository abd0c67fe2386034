"""The docs' commands, typed into a shell. Only those of `make` and Docker are left out."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pytest

from headrace.servers import programs
from headrace.servers.process import free_port
from headrace.testing.system import RunningWorker, wait_for
from tests.pages import PAGES, examples
from tests.system.support import readings

_NOT_RUN = ("make ", "docker ", "export ")


def commands(page):
    lines = "".join(examples(page, "sh")).splitlines()
    return [line for line in lines if line and not line.startswith(_NOT_RUN)]


class Shell:
    """Runs a page's commands, each once or more, with the test's servers in place of those that it names."""

    def __init__(self, system, page):
        self.system, self.lines, self.unrun = system, commands(page), set(commands(page))
        self.servers = {"HEADRACE_KAFKA": system.kafka, "HEADRACE_REDIS": system.settings["redis"]}
        self.processes, self.port, self._numbers = [], None, count()
        for name in ("readings.csv", "greenhouse.csv"):
            rows = (",".join(map(str, record.values())) for record in readings(0, 600, sensors=2))
            (system.folder / name).write_text("\n".join(["sensor,time,value", *rows]))

    def start(self, beginning, more=""):
        """Gives the process, and the file of its output."""
        line = next(line for line in self.lines if line.startswith(beginning))
        self.unrun.discard(line)
        folder, settings = self.system.folder, self.system.settings
        real = {"broker:9092": settings["kafka"], "redis://cache:6379": settings["redis"]}
        for shown, address in (real | {"localhost:6066": f"127.0.0.1:{self.port}"}).items():
            line = line.replace(shown, address)
        path = [Path(sys.executable).parent, os.environ["PATH"]]
        if line.startswith("curl") and not shutil.which("curl"):
            path.append(programs._from_conda("curl", "curl") / "bin")
        environment = os.environ | {
            "PATH": os.pathsep.join(map(str, path)),
            "HEADRACE_PREFIX": settings["prefix"],
            "HEADRACE_SHARDS": str(settings["shards"]),
            "NO_PROXY": "*",
            **dict.fromkeys(["XDG_STATE_HOME", "XDG_DATA_HOME", "TMPDIR"], str(folder)),
            **({} if " --kafka " in line.partition("#")[0] else self.servers),
        }
        log = folder / f"command-{next(self._numbers)}.log"
        with log.open("wb") as output:
            command = ["sh", "-c", f"exec {line.partition(' # ')[0]} {more}"]
            process = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output
            )
        self.processes.append(process)
        return process, log

    def run(self, beginning, typed=b""):
        process, log = self.start(beginning)
        process.communicate(typed, 120)
        assert process.returncode == 0, log.read_text()
        return log.read_text()

    def serve(self, beginning):
        self.port = free_port()
        process, log = self.start(beginning, f"--port {self.port} --kafka-port {free_port()}")
        wait_for((worker := RunningWorker(process, f"http://127.0.0.1:{self.port}", log)).ready)
        return worker

    def follow(self, beginning, expected, cause=lambda: None):
        """`cause` is repeated, since the command begins to listen at a time of its own."""
        process, log = self.start(beginning)

        def seen():
            assert process.poll() is None, log.read_text()
            cause()
            time.sleep(0.4)
            return re.search(expected, log.read_text())

        wait_for(seen, 90)
        process.terminate()

    def follow_guide(self, page):
        """Save its settings, and give its sample message."""
        settings = re.sub(r"^webhook.*", "", examples(page, "toml")[0])
        (self.system.folder / "headrace.toml").write_text(settings)
        return json.loads(examples(page, "json")[0])


def readme(shell, page):
    shell.servers = {}
    assert shell.run("headrace run").count('"type":"forecast"') == 600
    assert "last value" in shell.run("headrace evaluate")
    shell.serve("headrace up")
    shell.run("headrace replay")
    shell.follow("headrace tail", '"type":"forecast"')


def api(shell, page):
    shell.servers = {}
    shell.serve("headrace demo")
    shell.system.settings["prefix"] = "headrace"
    wait_for(lambda: re.search(r'"values":\[[^,]+,[^,]+,[^,]+\]', shell.run("curl localhost")))
    wait_for(lambda: len(json.loads(shell.run("headrace ask"))["tags"]) == 3)
    steps = count()
    worker = RunningWorker(None, f"http://127.0.0.1:{shell.port}", None)
    shell.system.settings["kafka"] = worker.request("/api/asyncapi.json")[1]["servers"]["kafka"]["host"]
    shell.follow(
        "curl -N", 'data: {"type":"fault"', lambda: shell.system.send("readings", spiking(next(steps)))
    )


def spiking(number):
    values = [record["value"] for record in readings(0, 300, sensors=1)]
    values[-5] = 1000
    began = time.time() - len(values)
    return [{"sensor": f"spiking-{number}", "time": began + n, "value": one} for n, one in enumerate(values)]


def inputs(shell, page):
    shell.system.send("readings", readings(0, 3))
    assert "probe-2" in shell.run("headrace check readings  ")
    assert "probe-1" in shell.run("headrace check readings greenhouse")
    assert shell.run("headrace run").count('"type":"forecast"') == 600
    assert "last value" in shell.run("headrace evaluate")


def operations(shell, page):
    system, steps = shell.system, count()
    shell.serve("headrace up sensors events").stop()
    worker = shell.serve("headrace up  ")
    wait_for(lambda: "rideshare" in shell.run("headrace status"))
    shell.follow(
        "headrace tail sensors", '"type":"fault"', lambda: system.send("readings", spiking(next(steps)))
    )
    system.send("readings", [b"nonsense"])
    shell.follow("headrace tail rejected", "nonsense")
    assert "Saved 12 shards" in shell.run("headrace backup")
    worker.stop()
    assert "Restored 12 shards" in shell.run("headrace restore")
    assert "events will go on" in shell.run("headrace reset", typed=b"y\n")


def own_pipeline(shell, page):
    (shell.system.folder / "highs.py").write_text(examples(page, "python")[0])
    assert '"type":"high"' in shell.run("headrace run")
    shell.serve("headrace up")
    rising = ({"sensor": "roof", "time": n, "value": n} for n in count())
    shell.follow("headrace tail", '"sensor":"roof"', lambda: shell.system.send("readings", [next(rising)]))


def frost_alerts(shell, page):
    shell.system.send("readings", [shell.follow_guide(page)])
    assert "north-wing.humidity" in shell.run("headrace check")
    shell.serve("headrace up")
    shell.system.drain("sensors")
    assert len(shell.system.results("sensors", "forecast")) == 2


def newsroom(shell, page):
    shell.system.send("tweets", [shell.follow_guide(page)])
    assert "did:plc:abc123" in shell.run("headrace check")
    shell.serve("headrace up")
    queries = f"{shell.system.settings['prefix']}.events.queries"
    shell.follow("headrace tail", '"id":"mine"', lambda: shell.system.produce(queries, [{"id": "mine"}]))


def two_cities(shell, page):
    shell.system.send("trips", [shell.follow_guide(page)])
    assert "lisbon" in shell.run("headrace check")
    shell.serve("headrace up")
    assert "should_wait" in json.loads(shell.run("headrace ask"))


@pytest.mark.parametrize("page", list(filter(commands, PAGES)))
def test_commands_do_what_the_page_says(headrace, page):
    shell = Shell(headrace, page)
    try:
        globals()[Path(page).stem.lower().replace("-", "_")](shell, page)
    finally:
        for process in shell.processes:
            process.terminate()
            process.wait(30)
    assert not shell.unrun
