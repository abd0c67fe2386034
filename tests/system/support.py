"""Data, oracles and operators' tools for the tests of the whole system."""

import json
import math
import random
import re
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import redis
from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import AdminClient

from headrace.testing.system import wait_for

ROOT = Path(__file__).parents[2]
MEAN = "examples.running_mean:pipeline"
TOUCHY = "tests.system.touchy:pipeline"
START = 1_700_000_000


def readings(start, stop, sensors=12):
    """One a second, so there are no ties. Any stretch is the same however it is asked for."""
    return [
        {
            "sensor": f"probe-{n % sensors}",
            "time": START + n,
            "value": round(20 + 3 * math.sin(n / 400 + n % sensors) + random.Random(n).gauss(0, 0.1), 2),
        }
        for n in range(start, stop)
    ]


def running_means(records):
    seen, means = defaultdict(lambda: [0.0, 0]), defaultdict(list)
    for record in records:
        totals = seen[record["sensor"]]
        totals[:] = totals[0] + record["value"], totals[1] + 1
        means[record["sensor"]].append(totals[0] / totals[1])
    return dict(means)


def by_key(results, field=None):
    grouped = defaultdict(list)
    for result in results:
        grouped[result.get("sensor") or result["region"]].append(result[field] if field else result)
    return dict(grouped)


def published_means(system, pipeline=MEAN):
    system.drain(pipeline)
    return by_key(system.results("mean", "mean"), "mean")


def write_lines(path, records):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def printed(completed):
    assert completed.returncode == 0, completed.stderr
    return [json.loads(line) for line in completed.stdout.splitlines()]


def store(system):
    return redis.Redis.from_url(system.settings["redis"])


def admin(system):
    return AdminClient({"bootstrap.servers": system.kafka, "log_level": 0})


def expire(system, topic, partitions=1):
    """Delete all records, as retention does."""
    client = admin(system)
    for future in client.delete_records(
        [TopicPartition(topic, n, OFFSET_END) for n in range(partitions)]
    ).values():
        future.result()


def jobs(worker):
    status, found = worker.request("/api/status")
    return [job for pipeline in found["pipelines"] for job in pipeline["jobs"]] if status == 200 else []


def notes(worker, state):
    """What the jobs in a state say, once there is one."""

    def found():
        try:
            return " ".join(job["note"] for job in jobs(worker) if job["state"] == state and job["note"])
        except OSError:
            return None

    return wait_for(found, 60)


def wait_for_checkpoints(worker):
    def saved():
        shards = [job for job in jobs(worker) if job["kind"] == "shard"]
        # A status may be a second old, and so from before the events. These gauges are of this moment.
        ages = re.findall(r"^headrace_checkpoint_age_seconds\S* (\S+)$", worker.request("/metrics")[1], re.M)
        return shards and all(job["lag"] == 0 for job in shards) and ages == ["0.0"] * len(shards)

    wait_for(saved, 60)


@contextmanager
def receiver():
    """A webhook on loopback. It answers with its `status`, and keeps the `bodies` that it accepts."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), server.status
            server.calls += 1
            if status == 200:
                server.bodies.append(body)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.calls, server.bodies = 200, 0, []
        server.url = f"http://127.0.0.1:{server.server_port}/hooks/s3cret-path"
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
