"""What each model hands to the contract suite, as `CASE` in `tests/models/NAME/case.py`."""

from collections.abc import Callable
from dataclasses import dataclass

from headrace_models.batches import Batch
from headrace_models.messages import Query, Settings


@dataclass(frozen=True)
class Case:
    settings: Settings
    """With caps and windows so small that a few hundred events reach them."""
    events: Callable[[int, int], Batch]
    """(seed, count) -> untidy events of the first stream. 600 give results; 3,000 do at default settings."""
    endless: Callable[[int], Batch]
    """(number) -> that chunk of a stream of ever new names. State has levelled off by chunk 10."""
    queries: Callable[[int], list[Query]]
    """(seed) -> a few queries that suit `events`."""
