"""An operator's ways on: backup, restore and reset."""

import zipfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal

import msgspec
from aiokafka import TopicPartition
from msgspec import Struct

from headrace.errors import HeadraceError
from headrace.kafka import connection as kafka
from headrace.kafka.reader import EARLIEST, LATEST, Reader
from headrace.kafka.topics import Topics, declare, partition_count
from headrace.kafka.writer import open_writer
from headrace.pipelines import Pipeline
from headrace.runtime.progress import FIRST_SHARD, INTAKE, IntakeProgress, Journal, P, ShardProgress
from headrace.settings import Config
from headrace.tables import connection as redis
from headrace.tables.checkpoints import FORMAT, Checkpoints, Stamp
from headrace.tables.connection import Store
from headrace.tables.reports import Reports

Mode = Literal["relearn", "empty", "keep"]


class SavedShard(Struct):
    """One entry of a backup, which is a zip file."""

    pipeline: str
    shard: int
    shards: int
    stamp: Stamp
    rows: dict[str, bytes]


async def backup(config: Config, pipelines: list[str], path: Path) -> int:
    """Copy every checkpoint to a file, and count them. Workers may go on meanwhile."""
    partial, count = path.with_name(f"{path.name}.partial"), 0
    async with redis.connect(config.deployment) as store, kafka.connect(config.deployment) as client:
        try:
            partial.touch(0o600)
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for name in pipelines:
                    shards = partition_count(client, Topics.of(config, name).shards)
                    for shard in range(shards):
                        if saved := await Checkpoints(store, config.redis_stem(name), shard).load():
                            entry = msgspec.msgpack.encode(SavedShard(name, shard, shards, *saved))
                            archive.writestr(f"{name}/{shard}.msgpack", entry)
                            count += 1
            if not count:
                raise HeadraceError(
                    f"Redis holds no checkpoints under the prefix {config.deployment.prefix}."
                )
            partial.replace(path)
        except OSError as error:
            raise HeadraceError(f"Cannot write {path}: {error.strerror}.") from None
        finally:
            partial.unlink(missing_ok=True)
    return count


async def restore(config: Config, path: Path) -> int:
    """Put a backup's checkpoints into Redis, and count them. Workers then replay what came after."""
    async with redis.connect(config.deployment) as store, kafka.connect(config.deployment) as client:
        try:
            with zipfile.ZipFile(path) as archive:
                for writing in (False, True):  # A faulty backup must change nothing.
                    for name in archive.namelist():
                        saved = msgspec.msgpack.decode(archive.read(name), type=SavedShard)
                        if writing:
                            checkpoints = Checkpoints(store, config.redis_stem(saved.pipeline), saved.shard)
                            await checkpoints.replace(saved.stamp, saved.rows)
                        else:
                            await _require_stopped(config, store, saved.pipeline)
                            _require_fit(
                                saved, partition_count(client, Topics.of(config, saved.pipeline).shards)
                            )
                return len(archive.namelist())
        except (OSError, zipfile.BadZipFile, msgspec.DecodeError) as error:
            raise HeadraceError(f"Cannot read {path} as a backup: {error}") from None


def _require_fit(saved: SavedShard, shards: int) -> None:
    if saved.stamp.format != FORMAT:
        raise HeadraceError(f"The backup has the format {saved.stamp.format}; this version reads {FORMAT}.")
    if shards not in (0, saved.shards):
        raise HeadraceError(
            f"The backup has {saved.shards} shards of {saved.pipeline}, and the deployment {shards}."
        )


async def _require_stopped(config: Config, store: Store, pipeline: str) -> None:
    status = await Reports(store, config.deployment.prefix).status()
    if any(running.pipeline == pipeline for running in status.pipelines):
        raise HeadraceError(f"Stop the workers that run {pipeline} first.")


async def reset(config: Config, pipeline: Pipeline, mode: Mode, only: list[int]) -> int:
    """Let a pipeline go on, and count the input offsets that expired unread. No result is published twice."""
    topics = Topics.of(config, pipeline.name)
    async with redis.connect(config.deployment) as store, kafka.connect(config.deployment) as client:
        await _require_stopped(config, store, pipeline.name)
        shards, reader = await declare(client, config, pipeline), Reader(client)
        if strange := [shard for shard in only if not 0 <= shard < shards]:
            raise HeadraceError(f"There is no shard {strange[0]}: {pipeline.name} has 0 to {shards - 1}.")
        async with _editing(config, topics, INTAKE, IntakeProgress) as intake:
            skipped = await _skip_expired(reader, intake)
        for shard in only or range(shards):
            checkpoints = Checkpoints(store, config.redis_stem(pipeline.name), shard)
            partition = TopicPartition(topics.shards, shard)
            async with _editing(config, topics, FIRST_SHARD + shard, ShardProgress) as progress:
                end = (await reader.offsets([partition], LATEST))[partition]
                position = min(progress.positions.get(partition, 0), end)
                progress.move({partition: position})
                progress.forgiven = intake.sent[shard] if intake.sent else 0
                if mode != "keep":
                    await checkpoints.delete()
                    progress.life, progress.origin = ShardProgress().life, position if mode == "empty" else 0
                elif (saved := await checkpoints.load()) and not saved[0].belongs_to(progress.life, position):
                    stamp = msgspec.structs.replace(
                        saved[0], life=progress.life, position=position, events=progress.read
                    )
                    await checkpoints.replace(stamp, saved[1])
    return skipped


async def _skip_expired(reader: Reader, progress: IntakeProgress) -> int:
    positions = {at: offset for at, offset in progress.positions.items() if at in reader.partitions(at.topic)}
    if not positions:
        return 0
    starts, ends = await reader.offsets(positions, EARLIEST), await reader.offsets(positions, LATEST)
    progress.offsets = []
    progress.move(
        {at: offset if starts[at] <= offset <= ends[at] else starts[at] for at, offset in positions.items()}
    )
    return sum(max(0, starts[at] - offset) for at, offset in positions.items())


@asynccontextmanager
async def _editing(config: Config, topics: Topics, number: int, kind: type[P]) -> AsyncIterator[P]:
    journal = Journal(topics, number, kind)
    async with open_writer(config.deployment, [topics.progress], journal.transactional_id) as writer:
        progress = await journal.read(Reader(writer.client)) or kind()
        yield progress
        await journal.commit(writer, writer.outbox(), progress)
