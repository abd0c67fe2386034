"""Connecting to Redis."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from headrace.errors import HeadraceError, UnreachableError
from headrace.settings import Deployment

Store = Any
"""An asynchronous client. Its own annotations also cover the synchronous one, and cannot be awaited."""


@asynccontextmanager
async def connect(deployment: Deployment) -> AsyncIterator[Store]:
    url = deployment.redis or ""
    url = url if "://" in url else f"redis://{url}"
    try:
        # One retry replaces a connection that a restart of Redis has closed.
        store: Store = Redis.from_url(
            url,
            socket_timeout=10,
            socket_connect_timeout=2,
            retry=Retry(NoBackoff(), 1),
            max_connections=2000,
        )
    except ValueError:
        raise HeadraceError("The setting redis is not a URL like redis://:PASSWORD@HOST:6379/0.") from None
    try:
        try:
            await store.ping()
        except RedisError as error:
            raise UnreachableError(
                f"Cannot reach Redis at {urlsplit(url).netloc.rpartition('@')[2]}: {error}"
            ) from None
        yield store
    finally:
        await store.aclose()
