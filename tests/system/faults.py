"""Feeds pipelines while it breaks workers and servers, then compares all results with `headrace run`.

python -m tests.system.faults --faults 500 --seed 1
"""

import argparse
import dataclasses
import os
import random
import shutil
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from headrace import pipelines
from headrace.demo import City
from headrace.inputs.encoding import encode
from headrace.kafka.membership import SESSION_SECONDS
from headrace.routing import partitions_of
from headrace.servers.local import LocalServers
from headrace.testing.system import System, wait_for
from tests.system.support import ROOT, START, by_key, jobs, printed, store, write_lines
from tests.system.trapped import STEPS

TRAPPED = (sys.executable, "-m", "tests.system.trapped")
REGIONS = np.array(["north", "south"], object)
COMMIT_STEPS = [step for step in STEPS if step != "in-restore"]
MOST_WORKERS = 4
SHARDS = 3


class Harness:
    def __init__(self, system, servers, names, seed, minutes=10):
        """Each feeding sends `minutes` of the simulated city."""
        self.system, self.servers, self.names, self.span = system, servers, names, minutes * 60
        self.random, self.city, self.now = random.Random(seed), City(0.5, seed), START
        self.streams = {pipelines.load(name).streams[0] for name in names}
        self.done, self.seconds = Counter(), defaultdict(list)
        self.saved_redis = None
        system.settings["shards"] = SHARDS
        self.settle()

    def alive(self):
        return [worker for worker in self.system.workers if worker.process.poll() is None]

    def start(self):
        return self.system.up(*self.names, wait=False, command=TRAPPED)

    def settle(self):
        while len(self.alive()) < 2:
            self.start()
        wait_for(lambda: all(worker.ready() for worker in self.alive()))

    def feed(self):
        for stream in sorted(self.streams):
            batch = self.city.events(stream, self.now, self.now + self.span)
            if stream != "readings":
                people = [name or "" for name in (batch.vehicle if stream == "gps" else batch.user)]
                batch = dataclasses.replace(batch, region=REGIONS[partitions_of(people, len(REGIONS))])
            if lines := encode(stream, batch):
                self.system.send(stream, lines)
                with (self.system.folder / f"{stream}.jsonl").open("ab") as file:
                    file.writelines(line + b"\n" for line in lines)
        self.now += self.span

    def inflict(self, fault, *arguments):
        """Unless the fault itself waits for recovery, the next one comes while it is still going on."""
        self.feed()
        getattr(self, fault)(*arguments)
        self.done[fault] += 1

    def victim(self):
        return self.random.choice(self.alive() or [self.start()])

    def spring_trap(self, worker, step, name):
        trap = self.system.folder / f"trap-{worker.process.pid}"
        trap.write_text(f"{step} {name}")

        def sprung():
            self.feed()
            time.sleep(0.3)
            return not trap.exists()

        wait_for(sprung)

    def busy_worker(self):
        """One that owns a shard, so that it will come to every step."""
        self.settle()

        def owners():
            owning = {
                job["worker"] for job in jobs(self.alive()[0]) if job["kind"] == "shard" and job["read"]
            }
            return [
                one
                for one in self.alive()
                if any(str(name).endswith(f"-{one.process.pid}") for name in owning)
            ]

        return self.random.choice(wait_for(owners))

    def kill_in_commit(self, step=None):
        worker = self.busy_worker()
        self.spring_trap(worker, step or self.random.choice(COMMIT_STEPS), "SIGKILL")
        worker.process.wait()
        self.time_takeover("takeover after kill -9", worker)

    def freeze_in_commit(self, step=None):
        worker = self.busy_worker()
        self.spring_trap(worker, step or self.random.choice(COMMIT_STEPS), "SIGSTOP")
        time.sleep(SESSION_SECONDS + 2.5)
        self.feed()
        worker.process.send_signal(signal.SIGCONT)

    def kill_in_restore(self):
        self.make_room()
        worker = self.start()
        (self.system.folder / f"trap-{worker.process.pid}").write_text("in-restore SIGKILL")

        def over():
            try:
                return worker.ready()  # With more workers than shards it may have none to restore.
            except RuntimeError:
                return True

        wait_for(over)
        worker.process.kill()
        worker.process.wait()

    def kill(self):
        worker = self.victim()
        worker.process.kill()
        worker.process.wait()
        if not self.alive():
            self.start()

    def terminate(self):
        self.settle()
        worker, began = self.victim(), time.monotonic()
        assert worker.stop() == 0
        self.seconds["exit after SIGTERM"].append(time.monotonic() - began)
        self.time_takeover("takeover after SIGTERM", worker, began)

    def time_takeover(self, name, gone, began=None):
        def taken_over():
            found = jobs(self.alive()[0])
            return found and all(
                job["state"] == "running" and not job["worker"].endswith(f"-{gone.process.pid}")
                for job in found
            )

        began = began or time.monotonic()
        wait_for(taken_over)
        self.seconds[name].append(time.monotonic() - began)

    def make_room(self):
        if len(self.alive()) >= MOST_WORKERS:
            worker = self.victim()
            worker.stop()

    def join(self):
        self.make_room()
        self.start()

    def pause(self):
        """Shorter than a session, so that the worker keeps its jobs."""
        worker = self.victim()
        worker.process.send_signal(signal.SIGSTOP)
        self.feed()
        time.sleep(self.random.uniform(0, 1.5))
        worker.process.send_signal(signal.SIGCONT)

    def kill_kafka(self):
        time.sleep(self.random.uniform(0, 0.2))
        self.servers.kafka.kill()
        self.join()  # It finds Kafka down at its start.
        self.servers.kafka.start()
        self.servers.kafka.wait_until_ready()

    def restart_redis(self, meanwhile=lambda: None):
        self.servers.redis.kill()
        self.feed()
        meanwhile()
        self.servers.redis.start()
        self.servers.redis.wait_until_ready()

    def roll_back_redis(self):
        """To where it was at the last such fault."""
        data, older = self.servers.redis.folder / "appendonlydir", self.saved_redis
        self.saved_redis = Path(tempfile.mkdtemp(dir=self.system.folder)) / "redis"

        def swap():
            shutil.copytree(data, self.saved_redis)
            if older:
                shutil.rmtree(data)
                shutil.move(older, data)

        self.restart_redis(swap)

    def wipe_redis(self):
        store(self.system).flushall()

    def fill_redis(self):
        redis = store(self.system)
        redis.config_set("maxmemory", 1)
        self.feed()
        time.sleep(self.random.uniform(0.5, 2))
        redis.config_set("maxmemory", 0)

    def inflict_any(self):
        # Faults that take a whole session to notice are rarer, so that a long run ends.
        slow = {"kill_in_commit": 3, "freeze_in_commit": 1, "kill_in_restore": 1, "kill_kafka": 1}
        quick = {"kill": 3, "terminate": 2, "join": 4, "pause": 6}
        weights = slow | quick | {"restart_redis": 4, "roll_back_redis": 4, "wipe_redis": 4, "fill_redis": 3}
        self.inflict(*self.random.choices(list(weights), list(weights.values())))

    def verify(self):
        """Give the number of results of each pipeline, all equal to those of a run without faults."""
        self.feed()
        self.settle()
        counts = {}
        for name in self.names:
            pipeline = pipelines.load(name)
            file = self.system.folder / f"{pipeline.streams[0]}.jsonl"
            self.system.drain(name)
            counts[pipeline.name] = self.compare(pipeline, name, file)
        assert self.system.rejected() == []
        return counts

    def compare(self, pipeline, name, file):
        queries = self.system.folder / "queries.jsonl"
        asked = QUERIES[pipeline.name](self.city.events(pipeline.streams[0], START, START + 3600))
        write_lines(queries, [asked])
        *expected, answer = printed(self.system.cli("run", name, file, "--queries", queries))
        assert answer["type"] == "answer", answer
        assert self.alive()[0].ask(pipeline.name, **asked) == answer
        wait_for(lambda: len(self.system.results(pipeline.name)) >= len(expected), 30)  # The last tick.
        assert by_key(self.system.results(pipeline.name), "id") == by_key(expected, "id"), pipeline.name
        return len(expected)


def _ride(gps):
    lat, lon = gps.lat.tolist(), gps.lon.tolist()
    return {"region": "north", "from_lat": lat[0], "from_lon": lon[0], "to_lat": lat[9], "to_lon": lon[9]}


QUERIES = {
    "mean": lambda readings: {"sensor": readings.sensor[0]},
    "sensors": lambda readings: {"sensor": readings.sensor[0]},
    "colocation": lambda _: {"region": "north"},
    "hashtags": lambda tweets: {"region": "north", "text": tweets.text[0]},
    "events": lambda _: {"region": "north", "window": "30d"},
    "rideshare": _ride,
    "places": lambda visits: {"region": "north", "lat": visits.lat.item(0), "lon": visits.lon.item(0)},
}


def main():
    os.environ["PYTHONPATH"] = str(ROOT)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("pipelines", nargs="*", default=pipelines.BUILT_IN)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="headrace-faults-"))
    print(f"Logs and data are in {folder} until the run has passed.")
    with LocalServers(folder / "servers") as servers, System(servers.addresses, folder) as system:
        harness = Harness(system, servers, list(options.pipelines), options.seed, minutes=3)
        for number in range(1, options.faults + 1):
            harness.inflict_any()
            if number % 25 == 0:
                print(f"{number} faults", file=sys.stderr)
        counts = harness.verify()
        for worker in harness.alive():
            worker.stop()
        system.workers.clear()
    shutil.rmtree(folder)
    print(f"Faults: {dict(harness.done)}\nResults, none missing or repeated: {counts}")
    for name, seconds in harness.seconds.items():
        print(
            f"{name}: median {statistics.median(seconds):.1f} s, worst {max(seconds):.1f} s of {len(seconds)}"
        )


if __name__ == "__main__":
    main()
