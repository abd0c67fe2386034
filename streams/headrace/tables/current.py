"""A pipeline's table of what is current: one hash of JSON entries, and a sorted index for each shard."""

from typing import Any

from headrace.tables.connection import Store
from headrace_models.model import Rows


class CurrentTable:
    def __init__(self, store: Store, stem: str) -> None:
        self._store, self._stem = store, stem
        self._key = f"{stem}:current"

    def _index(self, shard: int) -> str:
        return f"{self._stem}:{shard}:keys"

    async def keys(self, shard: int) -> list[str]:
        return [key.decode() for key in await self._store.zrange(self._index(shard), 0, -1)]

    def change(self, transaction: Any, shard: int, entries: Rows) -> None:
        if kept := {key: entry for key, entry in entries.items() if entry is not None}:
            transaction.hset(self._key, mapping=kept).zadd(self._index(shard), dict.fromkeys(kept, 0))
        if gone := [key for key in entries if key not in kept]:
            transaction.hdel(self._key, *gone).zrem(self._index(shard), *gone)

    async def page(
        self, shards: int, prefix: str, after: str | None, count: int
    ) -> tuple[dict[str, bytes], int]:
        """Entries in the order of their keys, and how many keys begin with `prefix` in all."""
        first, last = b"[" + prefix.encode(), b"[" + prefix.encode() + b"\xff"
        start = b"(" + after.encode() if after is not None and after >= prefix else first
        lookups = self._store.pipeline(transaction=False)
        for shard in range(shards):
            lookups.zrangebylex(self._index(shard), start, last, 0, count).zlexcount(
                self._index(shard), first, last
            )
        found = await lookups.execute()
        keys = sorted(key for keys in found[::2] for key in keys)[:count]
        entries = await self._store.hmget(self._key, keys) if keys else []
        return {key.decode(): entry for key, entry in zip(keys, entries, strict=True) if entry}, sum(
            found[1::2]
        )
