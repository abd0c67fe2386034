"""A hash table of patterns: for each, how many instances of each of its categories take part.

A pattern's key holds its categories' slots plus one, `bits` bits each, the smallest in the lowest bits.
A pattern that is gone keeps its row, with counts of zero, until the table is rebuilt.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Flags, Floats, Ints
from headrace_models.jit import borrowing_inline, kernel

ABSENT = -1.0
"""The score of a pattern without a clique, which is below every threshold."""
_USAGE = np.dtype([(name, np.int64) for name in ("rows", "patterns", "watched", "refused", "queued")])
_CHANGE = np.dtype([(name, np.int64) for name in ("key", "position", "change", "watch", "fetched")])


class Table(NamedTuple):
    keys: Ints
    counts: NDArray[np.int32]
    watched: Flags
    watchlist: NDArray[np.int32]
    """The rows that are near enough to the threshold to be scored at every step."""
    queue: NDArray[Any]
    usage: NDArray[Any]
    """One record: rows taken, patterns that exist, those watched, changes refused a row, and those queued."""
    bits: int


class Scale(NamedTuple):
    """What turns counts into scores. The arrays are indexed by category."""

    by_utility: bool
    threshold: float
    utility: Floats
    population: Floats
    total_utility: float


def key_bits(max_size: int) -> int:
    return min(16, 64 // max_size)


def new_table(capacity: int, max_size: int) -> Table:
    # The columns are views of one record array, so that a pattern costs one cache miss.
    row = np.dtype([("key", np.int64), ("counts", np.int32, (max_size,)), ("watched", np.bool_)], align=True)
    rows = np.zeros(capacity, row)
    watchlist, queue, usage = np.empty(capacity, np.int32), np.empty(128, _CHANGE), np.zeros(1, _USAGE)
    return Table(rows["key"], rows["counts"], rows["watched"], watchlist, queue, usage, key_bits(max_size))


@borrowing_inline
def category_at(key: int, position: int, bits: int) -> int:
    """-1 past the pattern's last category."""
    return ((key >> (position * bits)) & ((1 << bits) - 1)) - 1


@borrowing_inline
def with_category(table: Table, key: int, category: int) -> int:
    shift, bits = 0, table.bits
    for position in range(table.counts.shape[1] - 1):
        present = category_at(key, position, bits)
        shift += bits * ((present >= 0) & (present < category))  # No branch: it could not be predicted.
    lower = key & ((1 << shift) - 1)
    return lower | ((category + 1) << shift) | ((key ^ lower) << bits)


@borrowing_inline
def _home(keys: Ints, key: int) -> int:
    """Rows are in order of hash, so copying them to a table of another size is sequential."""
    mixed = key * 0x2545F4914F6CDD1D
    mixed = (mixed ^ (mixed >> 32)) * 0x5851F42D4C957F2D
    return (((mixed >> 32) & 0x7FFFFFFF) * len(keys)) >> 31


@borrowing_inline
def _row(keys: Ints, key: int) -> int:
    """The key's row, or the empty one where it belongs."""
    row = _home(keys, key)
    while keys[row] != key and keys[row] != 0:
        row = row + 1 if row + 1 < len(keys) else 0
    return row


@borrowing_inline
def _score(table: Table, scale: Scale, row: int) -> float:
    """With q(c) of the n(c) instances of category c taking part, each of utility v(c):

    utility ratio = sum of v(c) q(c) / total utility;  participation index = min of q(c) / n(c).
    """
    utility, share = 0.0, 1.0
    for position in range(table.counts.shape[1]):
        category = category_at(table.keys[row], position, table.bits)
        if category < 0:
            break
        if scale.by_utility:
            utility += scale.utility[category] * table.counts[row, position]
        else:
            share = min(share, table.counts[row, position] / scale.population[category])
    if scale.by_utility:
        return utility / scale.total_utility if utility else 0.0
    return share


@borrowing_inline
def tally(table: Table, floor: Scale, key: int, position: int, change: int, watch: bool) -> None:
    """Queue a change of one count. With `watch`, the pattern is then held against the `floor`."""
    usage = table.usage[0]
    entry = table.queue[usage.queued]
    entry.key, entry.position, entry.change, entry.watch = key, position, change, watch
    usage.queued += 1
    if usage.queued == len(table.queue):
        flush(table, floor)


@borrowing_inline
def flush(table: Table, floor: Scale) -> None:
    """Apply the queued changes. Their rows are fetched first, so that the cache misses overlap."""
    usage, queue = table.usage[0], table.queue
    for index in range(usage.queued):
        queue[index].fetched = table.keys[_home(table.keys, queue[index].key)]
    for index in range(usage.queued):
        entry = queue[index]
        row = _row(table.keys, entry.key)
        is_new = table.keys[row] == 0
        if 4 * usage.rows >= 3 * len(table.keys) and is_new:
            usage.refused += 1
            continue
        table.keys[row] = entry.key
        usage.rows += is_new
        before = table.counts[row, entry.position]
        table.counts[row, entry.position] = before + entry.change
        usage.patterns += (entry.position == 0) * (int(before == 0) - int(before + entry.change == 0))
        if entry.watch and not table.watched[row] and _score(table, floor, row) >= floor.threshold:
            table.watched[row] = True
            table.watchlist[usage.watched] = row
            usage.watched += 1
    usage.queued = 0


@kernel
def copy_patterns(old: Table, new: Table) -> None:
    for source in range(len(old.keys)):
        if old.counts[source, 0]:
            row = _row(new.keys, old.keys[source])
            new.keys[row] = old.keys[source]
            for position in range(old.counts.shape[1]):
                new.counts[row, position] = old.counts[source, position]
    new.usage[0].rows = new.usage[0].patterns = old.usage[0].patterns


@kernel
def rows_of(table: Table, keys: Ints) -> NDArray[np.int32]:
    rows = np.empty(len(keys), np.int32)
    for index in range(len(keys)):
        rows[index] = _row(table.keys, keys[index])
    return rows


@kernel
def scores_of(table: Table, scale: Scale, keys: Ints) -> Floats:
    scores = np.empty(len(keys), np.float64)
    for index in range(len(keys)):
        row = _row(table.keys, keys[index])
        scores[index] = _score(table, scale, row) if table.counts[row, 0] else ABSENT
    return scores


@kernel
def reaching(table: Table, scale: Scale, rows: NDArray[np.int32]) -> tuple[Ints, Floats]:
    """The keys and scores of those rows that reach the threshold."""
    keys, scores, count = np.empty(len(rows), np.int64), np.empty(len(rows), np.float64), 0
    for row in rows:
        if table.counts[row, 0]:
            keys[count], scores[count] = table.keys[row], _score(table, scale, row)
            count += scores[count] >= scale.threshold
    return keys[:count], scores[:count]


@kernel
def watch_afresh(table: Table, floor: Scale) -> int:
    """Watch just the patterns that reach the threshold by `floor`, and give their number."""
    count = 0
    for row in range(len(table.keys)):
        table.watched[row] = table.counts[row, 0] != 0 and _score(table, floor, row) >= floor.threshold
        if table.watched[row]:
            table.watchlist[count] = row
            count += 1
    table.usage[0].watched = count
    return count


@kernel
def total_utility(utility: Floats, population: Floats) -> float:
    total = 0.0
    for category in range(len(utility)):
        total += utility[category] * population[category]
    return total
