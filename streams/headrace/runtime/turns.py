"""Jobs take turns at the worker's one thread, and queries go between the turns."""

import asyncio
import math
import time

_LONG_SECONDS = 0.015
_SHORT_SECONDS = 0.001
_ALERT_SECONDS = 10
_LOOPS_BETWEEN = 5
"""How often the event loop must go round for a query to come in and its answer to go out."""


class Turns:
    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._asked_at = -math.inf

    def note_query(self) -> None:
        self._asked_at = time.monotonic()

    def seconds(self) -> float:
        """How long a turn may take. Short ones cost throughput, so they last only while queries come."""
        return _SHORT_SECONDS if time.monotonic() - self._asked_at < _ALERT_SECONDS else _LONG_SECONDS

    async def wait(self) -> None:
        """The caller's turn lasts until it next awaits."""
        async with self._lock:
            for _ in range(_LOOPS_BETWEEN):
                await asyncio.sleep(0)
