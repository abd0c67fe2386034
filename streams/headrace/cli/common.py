"""What the commands that use servers share."""

from collections.abc import Coroutine
from typing import Any, TypeVar

from headrace.errors import HeadraceError

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Run a command's coroutine. A server's failure becomes a message."""
    import asyncio
    import logging

    from aiokafka.errors import KafkaError
    from redis.exceptions import RedisError

    from headrace.kafka.reader import OutOfRangeError

    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    try:
        return asyncio.run(work)
    except (KafkaError, TimeoutError, OutOfRangeError) as error:
        raise HeadraceError(f"Kafka failed: {error!r}") from None
    except RedisError as error:
        raise HeadraceError(f"Redis failed: {error}") from None
