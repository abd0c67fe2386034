"""Passes a query to the owner of its shard, through Redis: workers need not reach each other."""

import asyncio
import contextlib
import itertools
import logging
import secrets
from collections.abc import Callable

import msgspec
from redis.exceptions import RedisError

from headrace.tables.connection import Store

_ANSWER_SECONDS = 2
log = logging.getLogger(__name__)

Reply = tuple[bool, bytes]
"""Whether the query had an answer, and the JSON of that or of the error."""
Responder = Callable[[bytes], Reply | None]
"""Gives None when it must not answer now."""


class Relay:
    def __init__(self, store: Store, prefix: str) -> None:
        self._store = store
        # Channels are shared by all of a server's databases.
        self._stem = f"{prefix}:{store.get_connection_kwargs().get('db', 0)}"
        self._inbox = f"{self._stem}:replies:{secrets.token_hex(8)}"
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[Reply | None]] = {}
        self._responders: dict[str, Responder] = {}
        self._subscription = store.pubsub()
        self.listening = asyncio.Event()

    def _channel(self, pipeline: str, shard: int) -> str:
        return f"{self._stem}:ask:{pipeline}:{shard}"

    async def offer(self, pipeline: str, shard: int, responder: Responder | None) -> None:
        """Begin to answer for a shard, or with None stop."""
        channel = self._channel(pipeline, shard)
        if responder:
            self._responders[channel] = responder
        elif not self._responders.pop(channel, None):
            return
        if self.listening.is_set():
            with contextlib.suppress(RedisError):  # `listen` subscribes anew when Redis is back.
                await (self._subscription.subscribe if responder else self._subscription.unsubscribe)(channel)

    async def ask(self, pipeline: str, shard: int, query: bytes) -> Reply | None:
        """None if the shard has no owner that is ready."""
        channel = self._channel(pipeline, shard)
        if channel in self._responders:
            return self._responders[channel](query)
        number = next(self._numbers)
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                heard = await self._store.publish(
                    channel, msgspec.msgpack.encode((self._inbox, number, query))
                )
                return await reply if heard else None
        except (RedisError, TimeoutError):
            return None
        finally:
            del self._waiting[number]

    async def listen(self) -> None:
        while True:
            try:
                await self._subscription.subscribe(self._inbox)
                self.listening.set()
                await self._subscription.subscribe(self._inbox, *self._responders)
                while True:
                    message = await self._subscription.get_message(timeout=5)
                    if not message:
                        await self._subscription.ping()
                    elif message["type"] == "message":
                        await self._receive(message["channel"].decode(), message["data"])
            except (RedisError, msgspec.DecodeError) as error:
                log.debug("The relay lost Redis: %s", error)
            finally:
                self.listening.clear()
                await self._subscription.aclose()
            await asyncio.sleep(0.5)

    async def _receive(self, channel: str, data: bytes) -> None:
        if channel == self._inbox:
            number, reply = msgspec.msgpack.decode(data, type=tuple[int, Reply | None])
            if number in self._waiting and not self._waiting[number].done():
                self._waiting[number].set_result(reply)
        elif channel in self._responders:
            inbox, number, query = msgspec.msgpack.decode(data, type=tuple[str, int, bytes])
            await self._store.publish(
                inbox, msgspec.msgpack.encode((number, self._responders[channel](query)))
            )
