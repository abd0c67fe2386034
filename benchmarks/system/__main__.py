"""Prints the tables of docs/benchmarks.md. Run it on a quiet machine."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.system import large_state, latency, overhead, peers
from benchmarks.system.rig import ROOT, Rig
from headrace.pipelines import BUILT_IN
from headrace.servers.local import QUICK_START, LocalServers

PARTS = {
    "mean": peers.mean,
    "forecasts": peers.forecasts,
    "pipelines": overhead.each_pipeline,
    "latency": latency.latency,
    "scale": overhead.scale,
    "state": large_state.large_state,
    "start": overhead.start_and_rest,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
parser.add_argument(
    "--pipelines", nargs="+", default=["mean", *BUILT_IN], help="for `pipelines` and `latency`"
)
parser.add_argument("--events", type=int, default=400_000, help="readings in each round")
parser.add_argument("--repeats", type=int, default=3, help="rounds that count")
parser.add_argument("--file", action="append", default=[], metavar="STREAM=FILE", help="for `pipelines`")
options = parser.parse_args()
files = {stream: Path(path) for stream, path in (given.split("=", 1) for given in options.file)}
os.environ["PYTHONPATH"] = str(ROOT)
with tempfile.TemporaryDirectory() as folder:
    servers = LocalServers(Path(folder))
    servers.kafka.java_options.remove(QUICK_START)  # As brokers in production run.
    with servers:
        for part in options.only:
            PARTS[part](Rig(servers, options.events, options.repeats, files, options.pipelines))
