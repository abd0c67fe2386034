"""The same jobs on Headrace and on other Python stream processors."""

import os
import subprocess
import time
from contextlib import contextmanager

import msgspec
from confluent_kafka import Consumer, TopicPartition

from benchmarks.system.rig import MEAN, PARTITIONS, ROOT, Rounds, readings, table
from headrace.testing.system import wait_for
from tests.system.support import by_key, running_means

PYTHON = str(ROOT / ".venv-peers/bin/python")
BYTEWAX = ["-m", "bytewax.run", "--recovery-directory=.", "--snapshot-interval=1", "--backup-interval=0"]
# Each peer's arguments, and the share of the events that it gets, so that slow ones end too.
MEAN_PEERS = {
    "Faust, an event at a time, with a Table": (["-m", "faust_mean"], 0.04),
    "Quix Streams, exactly once": (["-m", "quix_jobs", "mean"], 0.3),
    "Bytewax `stateful_map`, with recovery": ([*BYTEWAX, "bytewax_mean:by_event()"], 1),
    "Bytewax batched by hand, with recovery": ([*BYTEWAX, "bytewax_mean:by_batch()"], 1),
}
FORECAST_PEERS = {"Quix Streams with river's SNARIMAX": (["-m", "quix_jobs", "snarimax"], 0.1)}


@contextmanager
def peer(system, arguments):
    source, sink = system.topic("readings"), f"{system.settings['prefix']}.peer.results"
    for topic in (source, sink):
        system.create_topic(topic, PARTITIONS)
    names = {"KAFKA": system.kafka, "GROUP": system.settings["prefix"], "SOURCE": source, "SINK": sink}
    options = {
        "cwd": system.folder,
        "env": os.environ | names | {"PYTHONPATH": str(ROOT / "benchmarks/peers")},
    }
    if arguments[:2] == BYTEWAX[:2]:
        subprocess.run([PYTHON, "-m", "bytewax.recovery", ".", "1"], check=True, **options)
    log = system.folder / "peer.log"
    watcher = Consumer({"bootstrap.servers": system.kafka, "group.id": "watcher"})
    with (
        log.open("w") as output,
        subprocess.Popen([PYTHON, *arguments], stdout=output, stderr=output, **options) as process,
    ):

        def ends():
            assert process.poll() is None, log.read_text()
            return sum(watcher.get_watermark_offsets(TopicPartition(sink, n))[1] for n in range(PARTITIONS))

        def wait_until_done(count):
            # Offsets also count transaction markers, so this ends a few events early, in the peer's favour.
            wait_for(lambda: ends() >= count, 240)

        try:
            yield process.pid, wait_until_done
        finally:
            process.kill()
            watcher.close()


def measure_peer(rig, arguments, records, check):
    with rig.system() as system, peer(system, arguments) as (pid, wait_until_done):
        rounds = rig.measure(system.topic("readings"), records, [pid], wait_until_done)
        while len(results := system.results("peer")) < len(records):
            time.sleep(1)
        check(records, results)
        return rounds


def check_means(records, results):
    assert by_key(results, "mean") == running_means([msgspec.json.decode(value) for _, value in records])


def check_forecasts(records, results):
    """The models differ, so all that can agree is one forecast of four steps for each reading."""
    found = [(one["sensor"], one["time"]) for one in results if len(one.get("values", ())) == 4]
    assert sorted(found) == sorted((key, msgspec.json.decode(value)["time"]) for key, value in records)


def compare(rig, title, pipeline, peers, check):
    records = readings(rig.events * (rig.repeats + 1))
    with rig.system() as system:
        ours = rig.measure_headrace(system, pipeline, "readings", records)
        check(records, system.results("mean" if pipeline == MEAN else pipeline))
    rows = [["Headrace", *ours.cells(), ""]]
    for name, (arguments, share) in peers.items():
        theirs = measure_peer(rig, arguments, records[: int(len(records) * share)], check)
        rows.append([name, *theirs.cells(), f"{theirs.cost / ours.cost:.1f}x"])
    table(title, ["", *Rounds.HEADING, "Headrace's lead"], rows)


def mean(rig):
    compare(rig, "Keyed running mean", MEAN, MEAN_PEERS, check_means)


def forecasts(rig):
    compare(rig, "Sensor forecasts", "sensors", FORECAST_PEERS, check_forecasts)
