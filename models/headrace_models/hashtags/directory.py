"""A capped set of hashes, each with a slot by which other arrays are indexed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Ints
from headrace_models.jit import borrowing, inline
from headrace_models.state import grown
from headrace_models.text import slots

Records = NDArray[Any]

_CURSOR = np.dtype([("used", "i8"), ("hand", "i8"), ("capacity", "i8")])
_MOST_CREDIT = 15


class Directory(NamedTuple):
    """When it is full, a hand goes round, takes one credit from each slot, and reuses the first with none."""

    keys: Ints
    lookup: slots.Index
    credits: NDArray[np.uint8]
    cursor: Records


def new_directory(capacity: int) -> Directory:
    cursor = np.array([(0, 0, capacity)], _CURSOR)
    return Directory(np.zeros(0, np.int64), np.zeros(2, np.int32), np.zeros(0, np.uint8), cursor)


@inline
def slot_of(directory: Directory, key: int) -> int:
    """The key's slot, or -1."""
    return slots.find(directory.lookup, directory.keys, key)


@borrowing
def claim(directory: Directory, key: int) -> tuple[int, bool]:
    """The key's slot, and whether it is new, in which case the caller clears what the slot held."""
    slot, credits, cursor = slot_of(directory, key), directory.credits, directory.cursor[0]
    if slot >= 0:
        credits[slot] = min(credits[slot] + 1, _MOST_CREDIT)
        return slot, False
    if cursor.used < cursor.capacity:
        slot = cursor.used
        cursor.used += 1
    else:
        slot = cursor.hand
        while credits[slot]:
            credits[slot] -= 1
            slot = (slot + 1) % cursor.capacity
        cursor.hand = (slot + 1) % cursor.capacity
    slots.put(directory.lookup, directory.keys, slot, key)
    credits[slot] = 1
    return slot, True


# A table is a named tuple of a `directory`, arrays with a row for each of its slots, and a `shared` array.


def with_room(table: Any, more: int) -> Any:
    """The table, grown if need be, so that `more` keys can be claimed."""
    directory = table.directory
    used, _, capacity = directory.cursor.item()
    length = min(used + more, capacity)
    if length <= len(directory.keys):
        return table
    keys = grown(directory.keys, length)
    directory = Directory(keys, slots.index_of(keys), grown(directory.credits, length), directory.cursor)
    return table._replace(
        directory=directory, **{name: grown(rows, length) for name, rows in _slotted(table)}
    )


def table_parts(table: Any) -> dict[str, Records]:
    """Views of the table's state, without the room to spare."""
    keys, _, credits, cursor = table.directory
    slotted = {"keys": keys, "credits": credits, **dict(_slotted(table))}
    used = cursor["used"][0]
    return {"cursor": cursor, "shared": table.shared} | {name: rows[:used] for name, rows in slotted.items()}


def restored(empty: Any, parts: dict[str, Records]) -> Any:
    """The table that `table_parts` came from, given an empty one like it."""
    table = with_room(empty, len(parts["keys"]))
    table.directory.cursor[:] = parts["cursor"]
    for name, view in table_parts(table).items():
        view[:] = parts[name]
    return table._replace(directory=table.directory._replace(lookup=slots.index_of(table.directory.keys)))


def _slotted(table: Any) -> Iterator[tuple[str, Records]]:
    return ((name, rows) for name, rows in table._asdict().items() if name not in ("directory", "shared"))
