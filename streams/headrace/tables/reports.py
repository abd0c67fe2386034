"""What each worker says about its jobs, and the status of the deployment that follows from it."""

from collections import defaultdict
from typing import Literal

import msgspec
from msgspec import Struct

from headrace.tables.connection import Store

State = Literal["starting", "restoring", "running", "retrying", "stopped", "unowned"]
Kind = Literal["intake", "shard", "webhook"]
_REPORT_SECONDS = 5


class JobReport(Struct, kw_only=True):
    pipeline: str
    kind: Kind
    shard: int | None = None
    worker: str | None = None
    state: State = "unowned"
    note: str | None = None
    read: int = 0
    written: int = 0
    rejected: int = 0
    rate: float = 0
    """Events read a second."""
    lag: int | None = None
    """Events that wait; for the intake and the webhook, offsets."""
    clock: float | None = None
    checkpoint_age: float | None = None
    sent: list[int] | None = None
    """The intake's count of events for each shard."""


class WorkerReport(Struct):
    worker: str
    shards: dict[str, int]
    """For each pipeline that the worker can run."""
    jobs: list[JobReport]


class PipelineStatus(Struct, kw_only=True):
    pipeline: str
    shards: int
    rate: float
    lag: int
    read: int
    results: int
    rejected: int
    clock: float | None
    jobs: list[JobReport]


class Status(Struct):
    workers: list[str]
    pipelines: list[PipelineStatus]


class Reports:
    def __init__(self, store: Store, prefix: str) -> None:
        self._store, self._index = store, f"{prefix}:workers"

    async def post(self, report: WorkerReport) -> None:
        key = f"{self._index}:{report.worker}"
        posting = self._store.pipeline(transaction=False)
        await (
            posting.set(key, msgspec.json.encode(report), ex=_REPORT_SECONDS).sadd(self._index, key).execute()
        )

    async def withdraw(self, worker: str) -> None:
        await self._store.unlink(f"{self._index}:{worker}")

    async def status(self) -> Status:
        keys = sorted(await self._store.smembers(self._index))
        found = dict(zip(keys, await self._store.mget(keys), strict=True)) if keys else {}
        if gone := [key for key, report in found.items() if not report]:
            await self._store.srem(self._index, *gone)
        reports = [msgspec.json.decode(report, type=WorkerReport) for report in found.values() if report]
        jobs = defaultdict(list)
        for job in (job for report in reports for job in report.jobs):
            jobs[job.pipeline].append(job)
        counts = {name: count for report in reports for name, count in report.shards.items()}
        pipelines = [_summary(name, count, jobs[name]) for name, count in counts.items()]
        return Status([report.worker for report in reports], pipelines)


def _summary(pipeline: str, count: int, reports: list[JobReport]) -> PipelineStatus:
    # While a job changes hands, two workers may report it.
    found = {(job.kind, job.shard): job for job in sorted(reports, key=lambda job: job.state == "running")}
    intake = found.get(("intake", None), JobReport(pipeline=pipeline, kind="intake"))
    shards = [
        found.get(("shard", n), JobReport(pipeline=pipeline, kind="shard", shard=n)) for n in range(count)
    ]
    for shard, sent in zip(shards, intake.sent or (), strict=False):
        shard.lag = max(0, sent - shard.read) if shard.worker else None
    intake.sent = None
    return PipelineStatus(
        pipeline=pipeline,
        shards=count,
        rate=round(sum(shard.rate for shard in shards), 1),
        lag=sum(job.lag or 0 for job in [intake, *shards]),
        read=intake.read,
        results=sum(shard.written for shard in shards),
        rejected=sum(job.rejected for job in [intake, *shards]),
        clock=intake.clock,
        jobs=[intake, *shards, *filter(None, [found.get(("webhook", None))])],
    )
