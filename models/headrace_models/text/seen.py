"""A bounded memory of tweet ids, which holds their hashes alone."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from headrace_models.batches import Flags, Ints
from headrace_models.jit import inline, kernel
from headrace_models.state import grown
from headrace_models.text import slots


def hash_names(names: Iterable[str | None]) -> Ints:
    """A 64-bit hash of each id or user name. It is 0 for None alone."""
    hashes = [0 if name is None else xxh3_64_intdigest(name.encode()) | 1 for name in names]
    return np.array(hashes, np.uint64).view(np.int64)


class SeenIds:
    """The latest `capacity` distinct ids.

    Give it the ids of deletions too: a tweet that arrives after its deletion then counts as a repeat.

    >>> SeenIds(100).add(hash_names(["a", "b", "a", None, None])).tolist()
    [True, True, False, True, True]
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.keys = np.zeros(0, np.int64)
        self.index = slots.index_of(self.keys)
        self.added = np.zeros(1, np.int64)

    def add(self, hashes: Ints) -> Flags:
        """Remember each id in turn, and say which were new. A missing id is always new."""
        self.reserve(len(hashes))
        return _add_all(self.index, self.keys, self.added, self.capacity, hashes)

    def reserve(self, count: int) -> None:
        """Make room for `count` calls of `remember`, which a kernel makes with this object's attributes."""
        keys = grown(self.keys, min(int(self.added[0]) + count, self.capacity))
        if keys is not self.keys:
            self.keys, self.index = keys, slots.index_of(keys)

    def parts(self) -> dict[str, Any]:
        """The state, for `Pages.rows`."""
        added = int(self.added[0])
        return {"seen.keys": self.keys[: min(added, self.capacity)], "seen.added": added}

    def restore(self, parts: Mapping[str, Any]) -> None:
        self.keys, self.added[0] = parts["seen.keys"], parts["seen.added"]
        self.index = slots.index_of(self.keys)


@inline
def remember(index: slots.Index, keys: Ints, added: Ints, capacity: int, key: int) -> bool:
    """Whether the id is new. If so, it takes the place of the oldest."""
    new = slots.find(index, keys, key) < 0
    if new and key:
        slots.put(index, keys, added[0] % capacity, key)
        added[0] += 1
    return new


@kernel
def _add_all(index: slots.Index, keys: Ints, added: Ints, capacity: int, hashes: Ints) -> Flags:
    new = np.empty(len(hashes), np.bool_)
    for row in range(len(hashes)):
        new[row] = remember(index, keys, added, capacity, hashes[row])
    return new
