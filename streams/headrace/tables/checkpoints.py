"""A shard's rows in Redis, with the position that they reflect."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct
from redis.exceptions import ResponseError

from headrace.errors import HeadraceError
from headrace.tables.connection import Store
from headrace.tables.current import CurrentTable
from headrace_models.model import Rows

FORMAT = 1
LARGEST_CHANGE = 128 << 20
"""Redis buffers a whole transaction, so more bytes than this are written as all rows, staged."""
_STAMP = ""  # In the same hash as the rows, so that Redis cannot lose one without the other.
_CHUNK_BYTES = 1 << 20
_CHUNK_ROWS = 500
_STAGING_SECONDS = 600


class Stamp(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    token: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))
    life: int
    position: int
    events: int
    state_format: int
    fixed_settings: dict[str, dict[str, Any]]
    """By region, or under "" where the pipeline has none."""

    def belongs_to(self, life: int, committed: int) -> bool:
        return self.life == life and self.position <= committed


class Checkpoints:
    def __init__(self, store: Store, stem: str, shard: int) -> None:
        self._store, self._shard = store, shard
        self._key = f"{stem}:{shard}:rows"
        self._table = CurrentTable(store, stem)

    async def stamp(self) -> Stamp | None:
        return self._decoded(await self._store.hget(self._key, _STAMP))

    def _decoded(self, raw: bytes | None) -> Stamp | None:
        try:
            if raw and (found := msgspec.json.decode(raw)["format"]) != FORMAT:
                raise HeadraceError(
                    f"{self._key} has the checkpoint format {found}; this version reads {FORMAT}."
                )
            return msgspec.json.decode(raw, type=Stamp) if raw else None
        except (msgspec.DecodeError, KeyError, TypeError):
            raise HeadraceError(f"{self._key} in Redis is not a checkpoint.") from None

    async def load(self) -> tuple[Stamp, dict[str, bytes]] | None:
        while stamp := await self.stamp():
            rows = {key.decode(): row async for key, row in self._store.hscan_iter(self._key, count=100)}
            if len(rows) == await self._store.hlen(self._key) and stamp == await self.stamp():
                return stamp, {key: row for key, row in rows.items() if key != _STAMP}
        return None

    async def save(
        self, stamp: Stamp, over: Stamp | None, rows: Rows, all_rows: bool, table: Rows, whole_table: bool
    ) -> None:
        """Switch to `stamp` at once, if `over` is still there. Raises RedisError, or ConflictError."""
        staged = f"{self._key}:{stamp.token}"
        kept = {key: row for key, row in rows.items() if row is not None} | {
            _STAMP: msgspec.json.encode(stamp)
        }
        try:
            if all_rows:
                for chunk in _chunks(kept):
                    await (
                        self._store.pipeline()
                        .hset(staged, mapping=chunk)
                        .expire(staged, _STAGING_SECONDS)
                        .execute()
                    )
            async with self._store.pipeline() as transaction:
                await transaction.watch(self._key, staged)
                complete = not all_rows or await transaction.hlen(staged) == len(kept)
                if not complete or self._decoded(await transaction.hget(self._key, _STAMP)) != over:
                    raise ConflictError
                if whole_table:
                    table = dict.fromkeys(await self._table.keys(self._shard)) | table
                transaction.multi()
                if all_rows:
                    transaction.unlink(self._key).rename(staged, self._key).persist(self._key)
                else:
                    for chunk in _chunks(kept):
                        transaction.hset(self._key, mapping=chunk)
                    if gone := [key for key, row in rows.items() if row is None]:
                        transaction.hdel(self._key, *gone)
                self._table.change(transaction, self._shard, table)
                await transaction.execute()
        finally:
            if all_rows:
                await self._store.unlink(staged)

    async def replace(self, stamp: Stamp, rows: Mapping[str, bytes]) -> None:
        await self.save(stamp, await self.stamp(), dict(rows), True, {}, True)

    async def bytes_used(self) -> int:
        """Redis's estimate, or 0 where the command is not allowed."""
        try:
            return int(await self._store.memory_usage(self._key, samples=200) or 0)
        except ResponseError:
            return 0

    async def delete(self) -> None:
        transaction = self._store.pipeline().unlink(self._key)
        self._table.change(transaction, self._shard, dict.fromkeys(await self._table.keys(self._shard)))
        await transaction.execute()


class ConflictError(Exception):
    """Somebody else changed the checkpoint, or Redis lost part of it."""


def size(rows: Iterable[bytes | None]) -> int:
    return sum(map(len, filter(None, rows)))


def _chunks(rows: Mapping[str, bytes]) -> Iterator[dict[str, bytes]]:
    chunk: dict[str, bytes] = {}
    filled = 0
    for key, row in rows.items():
        if filled > _CHUNK_BYTES or len(chunk) == _CHUNK_ROWS:
            yield chunk
            chunk, filled = {}, 0
        chunk[key] = row
        filled += len(row)
    yield chunk
