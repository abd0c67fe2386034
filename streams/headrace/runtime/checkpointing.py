"""When a shard's model goes to Redis, and whether what is there may be used."""

import asyncio
import contextlib
import logging
import math
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any

import msgspec
from redis.exceptions import RedisError

from headrace.errors import HeadraceError, cause
from headrace.learning import new_model
from headrace.runtime.job import Post
from headrace.tables.checkpoints import LARGEST_CHANGE, Checkpoints, ConflictError, Stamp, size
from headrace_models.model import Model, Rows
from headrace_models.regions import Regions

RESTING_SECONDS = 10.0
"""How often a shard with nothing to do looks whether Redis still has its checkpoint."""
_LEAST_GAP, _USUAL_GAP = 1.0, 5.0
_USUAL_SHARE, _MOST_SHARE = 0.015, 0.07
"""Of the worker's time, for all of its checkpoints. They get more only to keep the usual gap."""
_SLOW_SECONDS = 0.01
log = logging.getLogger(__name__)


class Checkpointer:
    def __init__(self, post: Post, shard: int, life: int) -> None:
        self._post, self._life, self._name = post, life, (post.pipeline.name, shard)
        self._checkpoints = Checkpoints(post.store, post.config.redis_stem(post.pipeline.name), shard)
        self._base: Stamp | None = None
        """The checkpoint from which the model counts its changes."""
        self._table_known = False
        self._tried_at, self._saved_at = time.monotonic() - _LEAST_GAP, time.monotonic()
        self._cost = math.inf
        self._jitter = 1.0
        self._news_of_large_change = math.inf
        """So many events once changed too much for one transaction, so all rows are taken straight away."""
        self._sending: asyncio.Task[None] | None = None
        self.stored_bytes = 0
        self.trouble: str | None = None

    async def restore(self, committed: int) -> tuple[Model, Stamp | None]:
        model = await asyncio.to_thread(new_model, self._post.pipeline, self._post.config)
        if saved := await self._checkpoints.load():
            self._base, rows = saved
            self._check(self._base, committed)
            await asyncio.to_thread(model.restore, rows)
        return model, self._base

    def _check(self, stamp: Stamp, committed: int) -> None:
        pipeline = self._post.pipeline
        reset = f"stop the workers and run `headrace reset {pipeline.name}`"
        if not stamp.belongs_to(self._life, committed):
            raise HeadraceError(
                "Its state in Redis does not belong to the history in Kafka. Join the right servers, or "
                f"{reset}, with --keep to adopt that state."
            )
        if stamp.state_format != pipeline.model.state_format:
            raise HeadraceError(
                f"Its state has the format {stamp.state_format}, and this version reads "
                f"{pipeline.model.state_format}. Run the version that wrote it, or {reset}."
            )
        for region, stored in stamp.fixed_settings.items():
            now = self._fixed_settings(region)
            if changes := [
                f"{name} (was {old}, now {now[name]})"
                for name, old in stored.items()
                if now.get(name, old) != old
            ]:
                raise HeadraceError(
                    f"These settings shape the stored state and have changed: {', '.join(changes)}. "
                    f"Put them back, or {reset}."
                )

    def _fixed_settings(self, region: str) -> dict[str, Any]:
        pipeline = self._post.pipeline
        values = msgspec.json.decode(msgspec.json.encode(self._post.config.pipeline(pipeline, region)))
        return {name: values[name] for name in pipeline.model.fixed_settings}

    def lacks(self, events: int) -> bool:
        return not self._base or self._base.events != events or not self._table_known

    def due_in(self, events: int) -> float:
        """Seconds until the next checkpoint, or until the next look at whether Redis still has the last."""
        if self._sending and not self._sending.done():
            return _LEAST_GAP
        cost = sum(self._post.checkpoint_costs.values())
        gap = max(min(max(_LEAST_GAP, cost / _USUAL_SHARE), _USUAL_GAP) * self._jitter, cost / _MOST_SHARE)
        gap = gap if self.lacks(events) and not self.trouble else max(gap, RESTING_SECONDS)
        left = self._tried_at + gap - time.monotonic()
        return left if left > 0.01 else 0

    def age(self, events: int) -> float:
        """For how long Redis has lacked some of what the model knows."""
        return max(0.1, round(time.monotonic() - self._saved_at, 1)) if self.lacks(events) else 0

    async def keep(self, model: Model, position: int, events: int, closing: bool) -> None:
        """Checkpoint if it is time to. The shard waits while rows are taken, but not while they are sent."""
        if closing or (self._sending and self._sending.done()):
            await self._sent()
        if closing or not self.due_in(events):
            with self._tolerating_failure():
                await self._begin(model, position, events)
        if closing:
            await self._sent()

    async def _sent(self) -> None:
        if self._sending:
            await self._sending
            self._sending = None

    def close(self) -> None:
        if self._sending:
            self._sending.cancel()
        self._post.checkpoint_costs.pop(self._name, None)

    @contextlib.contextmanager
    def _tolerating_failure(self) -> Iterator[None]:
        """It costs nothing but a longer replay."""
        try:
            yield
        except (RedisError, ConflictError) as error:
            if not self.trouble:
                log.warning(
                    "%s shard %d cannot checkpoint, and will try again: %s", *self._name, cause(error)
                )
            self.trouble = f"cannot checkpoint: {cause(error)}"[:300]
        # Shards that checkpoint in step would hold up queries together.
        self._tried_at, self._jitter = time.monotonic(), random.uniform(1, 1.5)

    async def _begin(self, model: Model, position: int, events: int) -> None:
        found = await self._checkpoints.stamp()
        intact = found is not None and found == self._base
        if found and (found.life, found.position) > (self._life, position):
            raise ConflictError("Redis holds a newer checkpoint")
        if found and intact and found.position == position and self._table_known:
            self._post.checkpoint_costs.pop(self._name, None)
            self.trouble, self._saved_at = None, time.monotonic()
            return
        news = events - found.events if found else 0
        self._base = None  # Taking the changes clears them, so a failure from here on calls for all rows.
        slow, self._cost = self._cost > _SLOW_SECONDS, 0
        whole_table = not (intact and self._table_known)
        intact = intact and news < self._news_of_large_change
        rows = await self._take(model.rows, not intact, slow)
        if intact and size(rows.values()) > LARGEST_CHANGE:
            del rows
            self._news_of_large_change = max(1, news)
            rows, intact = await self._take(model.rows, True, slow), False
        # A region's table is small, and may be made with the scratch space that its queries use.
        table = await self._take(partial(_table, model), whole_table, slow and not isinstance(model, Regions))
        regions = model.names() if isinstance(model, Regions) else [""]
        stamp = Stamp(
            life=self._life,
            position=position,
            events=events,
            state_format=self._post.pipeline.model.state_format,
            fixed_settings={region: self._fixed_settings(region) for region in regions},
        )
        self._post.checkpoint_costs[self._name] = self._cost
        save = partial(self._checkpoints.save, stamp, found, rows, not intact, table, whole_table)
        self._sending = asyncio.create_task(self._send(save, stamp))

    async def _send(self, save: Callable[[], Awaitable[None]], stamp: Stamp) -> None:
        taken_at = time.monotonic()
        with self._tolerating_failure():
            await save()
            self._base, self._table_known, self.trouble, self._saved_at = stamp, True, None, taken_at
            self._post.feeder.forget_before(stamp.position)
            self.stored_bytes = await self._checkpoints.bytes_used()

    async def _take(self, source: Callable[[bool], Rows], everything: bool, on_thread: bool) -> Rows:
        """Nothing changes the model meanwhile, so a large one can be read on a thread while queries go on."""

        def timed() -> Rows:
            began = time.thread_time()
            rows = source(everything)
            # Sending is estimated: other jobs run meanwhile, so it cannot be timed.
            self._cost += time.thread_time() - began + 3e-6 * len(rows) + 2e-9 * size(rows.values())
            return rows

        return await asyncio.to_thread(timed) if on_thread else timed()


def _table(model: Model, everything: bool) -> Rows:
    entries = model.table(everything).items()
    return {key: None if entry is None else msgspec.json.encode(entry) for key, entry in entries}
