"""Fills the gauges that describe this moment, and renders all metrics."""

import contextlib
import re
from fnmatch import fnmatchcase

import msgspec
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from redis.exceptions import RedisError

from headrace import metrics
from headrace.routing import shard_of
from headrace.runtime.shard import Shard
from headrace.runtime.worker import Worker
from headrace.tables.current import CurrentTable

CONTENT_TYPE = CONTENT_TYPE_LATEST
MAX_GAUGED_SENSORS = 500
_KEYS_SEARCHED = 5000


async def scrape(worker: Worker) -> bytes:
    jobs, sensors = worker.job_reports, []
    if worker.joined:
        with contextlib.suppress(RedisError):
            # A shard's lag follows from the intake's report, which may be another worker's.
            everyone = [
                job for pipeline in (await worker.reports.status()).pipelines for job in pipeline.jobs
            ]
            jobs = [job for job in everyone if job.worker == worker.name]
            sensors = await _gauged_sensors(worker)
    for gauge in metrics.SCRAPED:
        gauge.clear()  # Jobs move to other workers.
    for job in jobs:
        labels = job.pipeline, job.kind, "" if job.shard is None else job.shard
        metrics.RUNNING.labels(*labels).set(job.state == "running")
        if job.lag is not None:
            metrics.LAG.labels(*labels).set(job.lag)
    ready = [duty.job for duty in worker.duties.values() if isinstance(duty.job, Shard) and duty.job.ready]
    shards = {(shard.pipeline.name, shard.post.shard): shard for shard in ready}
    for place, shard in shards.items():
        metrics.CHECKPOINT_AGE.labels(*place).set(shard.checkpoint_age or 0)
        metrics.STATE_BYTES.labels(*place).set(shard.checkpointer.stored_bytes)
        for measure, figure in shard.model.quality().items():
            metrics.QUALITY.labels(*place, measure).set(figure)
    for sensor in sensors:
        if owner := shards.get(("sensors", shard_of("sensors", sensor, worker.shards["sensors"]))):
            forecast = msgspec.json.decode(owner.answer(msgspec.json.encode({"sensor": sensor}))[1])
            for field, bound in (("values", "expected"), ("low", "low"), ("high", "high")):
                for steps, value in enumerate(forecast.get(field, ()), 1):
                    metrics.FORECAST.labels(sensor, steps, bound).set(value)
    return generate_latest()


async def _gauged_sensors(worker: Worker) -> list[str]:
    table, found = CurrentTable(worker.store, worker.config.redis_stem("sensors")), []
    for pattern in worker.config.deployment.gauges if "sensors" in worker.shards else ():
        keys, _ = await table.page(
            worker.shards["sensors"], re.split(r"[*?\[]", pattern)[0], None, _KEYS_SEARCHED
        )
        found += [key for key in keys if fnmatchcase(key, pattern)]
    return found[:MAX_GAUGED_SENSORS]
