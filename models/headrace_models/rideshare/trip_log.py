"""The trips of a region in the order of their arrival, in blocks that never change once they are full."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from headrace_models.batches import Floats, Ints
from headrace_models.jit import inline, kernel
from headrace_models.messages import HOUR, MINUTE
from headrace_models.model import Rows
from headrace_models.rideshare.tracking import Records

BLOCK = 256
SLOT = 30 * MINUTE
CELLS_PER_DEGREE = 1024
LONGEST_TRIP = 18 * HOUR
SAME_TRIP = 2 * MINUTE
ANONYMOUS = 0
USED, LATE, DUPLICATE = 0, 1, 2

TRIP = np.dtype(
    [
        ("start", "f8"),
        *((name, "f4") for name in ("from_lat", "from_lon", "to_lat", "to_lon")),
        ("vehicle", "u4"),  # A hash of its name.
        ("duration", "u2"),
        ("tracked", "u2"),  # 1 if it came from GPS points, which tell of a pick-up at once.
    ]
)
_BLOCK = np.dtype(
    [
        # Each trip's coordinates as cells modulo 256: a sieve that vector instructions pass over quickly.
        *((name, "u1", BLOCK) for name in ("from_lat", "from_lon", "to_lat", "to_lon")),
        ("earliest", "f8"),  # Of the starts.
        ("latest", "f8"),
    ]
)
_EXTENT = np.dtype([("head", "i8"), ("size", "i8"), ("newest", "f8"), ("lateness", "f8")])
_LATENESS_DECAY = 0.999
_ROW = "trips/"


class Arrays(NamedTuple):
    """Only `trips` is stored. The rest follows from it, but for the newest time and the lateness."""

    trips: Records
    blocks: Records
    counts: Ints
    """Pick-ups in each half hour of the history, by its number modulo the length."""
    chains: NDArray[np.int32]
    """The last row with each hash of vehicle and start, or -1."""
    previous: NDArray[np.int32]
    """The row before it in its chain."""
    extent: Records


def packed(columns: Any, ends: Floats, vehicles: list[str] | list[str | None], tracked: bool) -> Records:
    """Trips as the log holds them, from anything that gives columns by name."""
    trips = np.empty(len(ends), TRIP)
    for name in ("start", "from_lat", "from_lon", "to_lat", "to_lon"):
        trips[name] = columns[name]
    trips["duration"], trips["tracked"] = ends - columns["start"], tracked
    trips["vehicle"] = [
        ANONYMOUS if name is None else xxh32_intdigest(name.encode()) | 1 for name in vehicles
    ]
    return trips


@inline
def slot_of(time: float) -> int:
    return math.floor(time / SLOT)


@inline
def cell(degrees: float) -> int:
    return math.floor(degrees * CELLS_PER_DEGREE)


@inline
def _chain(chains: NDArray[np.int32], vehicle: int, start: float) -> int:
    return ((vehicle >> 1) + math.floor(start / (2 * SAME_TRIP)) * 40_503) & (len(chains) - 1)


@inline
def _is_duplicate(trips: Records, chains: NDArray[np.int32], previous: Any, head: int, trip: Any) -> bool:
    for start in (trip["start"] - SAME_TRIP, trip["start"] + SAME_TRIP):
        row = chains[_chain(chains, trip["vehicle"], start)]
        while row >= head:
            other = trips[row]
            early = other["start"] - trip["start"]
            if (
                other["vehicle"] == trip["vehicle"]
                and max(abs(early), abs(early + other["duration"] - trip["duration"])) <= SAME_TRIP
                # A vehicle's next short trip may be as close in time, but it does not overlap.
                and (early == 0 or -float(other["duration"]) < early < trip["duration"])
            ):
                return True
            row = previous[row]
    return False


@kernel
def _index(log: Arrays, first: int, stop: int) -> None:
    trips, blocks, counts, chains, previous, extent = log
    oldest = slot_of(extent[0]["newest"]) - len(counts)
    for row in range(first, stop):
        trip, block, place = trips[row], blocks[row // BLOCK], row % BLOCK
        block["from_lat"][place], block["from_lon"][place] = cell(trip["from_lat"]), cell(trip["from_lon"])
        block["to_lat"][place], block["to_lon"][place] = cell(trip["to_lat"]), cell(trip["to_lon"])
        block["earliest"] = min(block["earliest"], trip["start"]) if place else trip["start"]
        block["latest"] = max(block["latest"], trip["start"]) if place else trip["start"]
        if slot_of(trip["start"]) > oldest:
            counts[slot_of(trip["start"]) % len(counts)] += 1
        if trip["vehicle"] != ANONYMOUS:
            chain = _chain(chains, trip["vehicle"], trip["start"])
            previous[row], chains[chain] = chains[chain], row


@kernel
def _append(log: Arrays, new: Records, first: int, limit: int, every: int, verdicts: Any) -> int:
    """Add `new[first:]` until the size is a multiple of `every`, and give the first row not yet seen."""
    trips, blocks, counts, chains, previous, extents = log
    extent, slots = extents[0], len(counts)
    for row in range(first, len(new)):
        trip = new[row]
        end = trip["start"] + trip["duration"]
        newest = extent["newest"] if extent["size"] else end
        if slot_of(trip["start"]) <= slot_of(newest) - slots:
            verdicts[row] = LATE
            continue
        if trip["vehicle"] != ANONYMOUS and _is_duplicate(trips, chains, previous, extent["head"], trip):
            verdicts[row] = DUPLICATE
            continue
        for slot in range(slot_of(newest) + 1, min(slot_of(end), slot_of(newest) + slots) + 1):
            counts[slot % slots] = 0
        extent["newest"] = max(newest, end)
        # A taxi that was switched off reports its drop-off late, which says nothing about the stream.
        lateness = 0.0 if trip["tracked"] else newest - end
        extent["lateness"] = max(extent["lateness"] * _LATENESS_DECAY, lateness)
        trips[extent["size"]] = trip
        _index(log, extent["size"], extent["size"] + 1)
        extent["size"] += 1

        oldest = slot_of(extent["newest"]) - slots
        while extent["size"] - extent["head"] > BLOCK and (
            extent["size"] - extent["head"] > limit
            or slot_of(blocks[extent["head"] // BLOCK]["latest"]) <= oldest
        ):
            for dropped in range(extent["head"], extent["head"] + BLOCK):
                if slot_of(trips[dropped]["start"]) > oldest:
                    counts[slot_of(trips[dropped]["start"]) % slots] -= 1
            extent["head"] += BLOCK
        if extent["size"] % every == 0:
            return row + 1
    return len(new)


class TripLog:
    """Each trip has a serial number. Those from `first` up to `total` are kept."""

    def __init__(self, history: float, limit: int) -> None:
        self._slots, self._limit = math.ceil(history / SLOT) + 1, limit
        self._base = 0
        """The serial number of row 0."""
        self._stored_first = self._stored_total = 0
        self._lay_out(np.zeros(0, TRIP), -math.inf, 0.0)

    def _lay_out(self, kept: Records, newest: float, lateness: float) -> None:
        blocks = len(kept) * 3 // (2 * BLOCK) + 2
        self.arrays = Arrays(
            np.zeros(blocks * BLOCK, TRIP),
            np.zeros(blocks, _BLOCK),
            np.zeros(self._slots, np.int64),
            np.full(1 << (blocks * BLOCK).bit_length(), -1, np.int32),
            np.zeros(blocks * BLOCK, np.int32),
            np.array([(0, len(kept), newest, lateness)], _EXTENT),
        )
        self.arrays.trips[: len(kept)] = kept
        if len(kept):
            _index(self.arrays, 0, len(kept))
        self._read_extent()

    def _read_extent(self) -> None:
        head, size, newest, lateness = self.arrays.extent.item()
        self.first: int = self._base + head
        self.total: int = self._base + size
        self.newest: float = newest
        """The latest end."""
        self.lateness: float = lateness
        """A fading maximum of how far records were behind the newest when they came."""
        self.trips = self.arrays.trips[head:size]
        self.blocks = self.arrays.blocks[head // BLOCK : -(-size // BLOCK)]

    def append(self, new: Records, first: int, every: int, verdicts: NDArray[np.int8]) -> int:
        """Add trips from row `first` until `total` is a multiple of `every`, which must divide BLOCK.

        Notes why any is refused in `verdicts`, and gives the row to go on from.
        """
        if self.total - self._base == len(self.arrays.trips):
            self._base = self.first
            self._lay_out(self.trips, self.newest, self.lateness)
        stop = _append(self.arrays, new, first, self._limit, every, verdicts)
        self._read_extent()
        return stop

    def rows(self, everything: bool) -> Rows:
        rows: Rows = {}
        changed = self.first if everything else max(self.first, self._stored_total)
        if not everything:
            gone = range(self._stored_first, min(self.first, self._stored_total), BLOCK)
            rows = dict.fromkeys(f"{_ROW}{serial}" for serial in gone)
        if changed < self.total:
            for serial in range(changed - changed % BLOCK, self.total, BLOCK):
                rows[f"{_ROW}{serial}"] = self.trips[serial - self.first :][:BLOCK].tobytes()
        self._stored_first, self._stored_total = self.first, self.total
        return rows

    def head(self) -> list[Any]:
        """What `restore` needs besides the rows."""
        return [self.first, self.total, self.newest, self.lateness]

    def restore(self, rows: Mapping[str, bytes], head: list[Any]) -> None:
        first, total, newest, lateness = head
        self._base, self._stored_first, self._stored_total = first, first, total
        data = b"".join(rows[f"{_ROW}{serial}"] for serial in range(first, total, BLOCK))
        self._lay_out(np.frombuffer(data, TRIP), newest, lateness)
