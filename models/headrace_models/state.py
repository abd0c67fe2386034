"""State as rows whose cost follows what changed."""

import heapq
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from headrace_models.model import Rows

PAGE_BYTES = 32_768
PAGE_NAMES = 512


def grown(array: NDArray[Any], length: int, fill: object = 0) -> NDArray[Any]:
    """The array with room for `length` rows. Sizes are powers of two, so they do not depend on batching."""
    if length <= len(array):
        return array
    larger = np.zeros((1 << (length - 1).bit_length(), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill != 0:
        larger[len(array) :] = fill
    return larger


class Names:
    """Gives each name the lowest free slot, by which arrays are indexed."""

    def __init__(self, names: list[str | None] | None = None) -> None:
        self.names = names or []
        self.slots = {name: slot for slot, name in enumerate(self.names) if name is not None}
        self.changed_pages: set[int] = set()
        self._free = [slot for slot, name in enumerate(self.names) if name is None]

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, slot: int) -> str:
        name = self.names[slot]
        if name is None:
            raise KeyError(slot)
        return name

    def slot(self, name: str) -> int:
        """The name's slot, a new one if it has none."""
        slot = self.slots.get(name)
        if slot is None:
            if self._free:
                slot = heapq.heappop(self._free)
                self.names[slot] = name
            else:
                slot = len(self.names)
                self.names.append(name)
            self.slots[name] = slot
            self.changed_pages.add(slot // PAGE_NAMES)
        return slot

    def slots_of(self, names: list[str]) -> NDArray[np.int64]:
        """`slot` for a column."""
        try:
            return np.fromiter(map(self.slots.__getitem__, names), np.int64, len(names))
        except KeyError:
            return np.fromiter(map(self.slot, names), np.int64, len(names))

    def release(self, slot: int) -> None:
        del self.slots[self[slot]]
        self.names[slot] = None
        heapq.heappush(self._free, slot)
        self.changed_pages.add(slot // PAGE_NAMES)


class Pages:
    """Cuts named parts into pages, and finds the changed ones by their hashes (about 10 GB a second).

    A part is an array of numbers or records, a `Names`, or anything that msgpack holds.

    >>> pages, counts = Pages(), np.zeros(100_000)
    >>> stored = pages.rows({"counts": counts, "seen": 0})
    >>> counts[7] = 1
    >>> list(pages.rows({"counts": counts, "seen": 0}))
    ['counts#0']
    >>> Pages().restore(stored)["seen"]
    0
    """

    def __init__(self) -> None:
        self._hashes: dict[str, int] = {}

    def rows(self, parts: Mapping[str, Any], everything: bool = False) -> Rows:
        known, hashes = {} if everything else self._hashes, {}
        rows: Rows = {}

        def put(key: str, data: Any) -> None:
            hashes[key] = xxh3_64_intdigest(data)
            if hashes[key] != known.get(key):
                rows[key] = bytes(data)

        for name, part in parts.items():
            if isinstance(part, Names):
                put(f"{name}#", msgspec.msgpack.encode(["names"]))
                for page, start in enumerate(range(0, len(part.names), PAGE_NAMES)):
                    key = f"{name}#{page}"
                    if key in known and page not in part.changed_pages:
                        hashes[key] = known[key]
                    else:
                        put(key, msgspec.msgpack.encode(part.names[start : start + PAGE_NAMES]))
                part.changed_pages.clear()
                continue
            if isinstance(part, np.ndarray):
                head = ["array", np.lib.format.dtype_to_descr(part.dtype), part.shape]
                data = np.ascontiguousarray(part).reshape(-1).view(np.uint8).data
            else:
                head, data = ["value"], memoryview(msgspec.msgpack.encode(part))
            put(f"{name}#", msgspec.msgpack.encode(head))
            for page, start in enumerate(range(0, len(data), PAGE_BYTES)):
                put(f"{name}#{page}", data[start : start + PAGE_BYTES])
        rows.update(dict.fromkeys(sorted(known.keys() - hashes.keys())))
        self._hashes = hashes
        return rows

    def restore(self, rows: Mapping[str, bytes]) -> dict[str, Any]:
        """The parts that `rows` were made from. Rows without `#` in their key are left to the caller."""
        pages: dict[str, dict[str, bytes]] = defaultdict(dict)
        for key, data in rows.items():
            name, mark, page = key.rpartition("#")
            if mark:
                pages[name][page] = data
                self._hashes[key] = xxh3_64_intdigest(data)
        return {name: _joined(found) for name, found in pages.items()}


def _joined(pages: dict[str, bytes]) -> Any:
    kind, *layout = msgspec.msgpack.decode(pages[""])
    chunks = [pages[str(page)] for page in range(len(pages) - 1)]
    if kind == "names":
        return Names([name for chunk in chunks for name in msgspec.msgpack.decode(chunk)])
    data = bytearray().join(chunks)
    if kind == "value":
        return msgspec.msgpack.decode(data)
    return np.frombuffer(data, _dtype(layout[0])).reshape(layout[1])


def _dtype(description: str | list[Any]) -> np.dtype[Any]:
    if isinstance(description, str):
        return np.dtype(description)
    columns: Any = [(name, _dtype(kind).str, *map(tuple, shape)) for name, kind, *shape in description]
    return np.lib.format.descr_to_dtype(columns)
