"""For each term, topic or author: the few tags that it goes with most, and most recently."""

from typing import Any, NamedTuple

import numpy as np

from headrace_models.batches import Floats, Ints
from headrace_models.hashtags.directory import Directory, Records, claim, new_directory
from headrace_models.hashtags.tags import fading
from headrace_models.jit import borrowing, inline
from headrace_models.messages import DAY

ROW_WIDTH = 32
RECENT_SPAN = 1.5 * DAY
_LOST_PER_USE = 0.002
_WEIGHT_TO_DISPLACE = 0.25
_NEGLIGIBLE = 1e-9
_HEAD = np.dtype(
    [
        ("time", "f8"),  # Of the last use. All counts and ages in the row are as of then.
        ("newest_tag", "i8"),  # The newest serial number at that time.
        ("filled", "i4"),
        ("uses", "f4"),  # Fades with time alone.
        ("count", "f4"),  # Also fades with each use, so that a busy row keeps up.
        ("recent", "f4"),  # Fades within days.
    ]
)
_LINK = np.dtype([("tag", "u4"), ("count", "f4"), ("recent", "f4"), ("age", "f4")])


class Links(NamedTuple):
    directory: Directory
    heads: Records
    links: Records
    """The strongest first."""
    shared: Floats
    """The share of `recent` that is lost at each use."""


class Use(NamedTuple):
    """One tweet's tags, as slots, and what it takes to count them."""

    tags: Ints
    weights: Floats
    born: Ints
    newest_tag: int
    now: float
    span: float


def new_links(capacity: int, recent_lost: float = 0.03) -> Links:
    links = np.zeros((0, ROW_WIDTH), _LINK)
    return Links(new_directory(capacity), np.zeros(0, _HEAD), links, np.array([recent_lost]))


@inline
def _strength(count: float, recent: float) -> float:
    return count + recent + recent


@inline
def _fill(link: Any, tag: int, count: float, recent: float, age: float) -> None:
    link.tag, link.count, link.recent, link.age = tag, count, recent, age


@inline
def _settle(row: Records, place: int, tag: int, count: float, recent: float, age: float) -> None:
    """Write a link at `place`, or as far ahead of it as its strength takes it."""
    while place and _strength(row[place - 1].count, row[place - 1].recent) < _strength(count, recent):
        row[place] = row[place - 1]
        place -= 1
    _fill(row[place], tag, count, recent, age)


@borrowing
def _fade(head: Any, row: Records, use: Use, weight: float, recent_lost: float) -> None:
    """Bring a row up to date, without its links to tags that are gone, and count one use."""
    elapsed, filled = use.now - head.time, 0
    faded = fading(elapsed, use.span)
    kept = faded * (1 - _LOST_PER_USE * weight)
    recent_kept = fading(elapsed, min(use.span, RECENT_SPAN)) * (1 - recent_lost * weight)
    for place in range(head.filled):
        link = row[place]
        if use.born[link.tag] <= head.newest_tag:
            count, recent = max(link.count * kept, _NEGLIGIBLE), max(link.recent * recent_kept, _NEGLIGIBLE)
            _settle(row, filled, link.tag, count, recent, link.age + elapsed)
            filled += 1
    head.time, head.newest_tag, head.filled = use.now, use.newest_tag, filled
    head.uses, head.count = head.uses * faded + weight, head.count * kept + weight
    head.recent = head.recent * recent_kept + weight


@borrowing
def link(table: Links, keys: Ints, use: Use) -> None:
    """Count a tweet's tags in the row of each key but 0. In a full row, a new tag replaces the weakest."""
    most = 0.0
    for weight in use.weights:
        most = max(most, weight)
    for key in keys:
        if not key:
            continue
        slot, new = claim(table.directory, key)
        head, row = table.heads[slot], table.links[slot]
        if new:
            head.time, head.filled, head.uses, head.count, head.recent = use.now, 0, 0, 0, 0
        _fade(head, row, use, most, table.shared[0])
        for i in range(len(use.tags)):
            tag, weight, place = use.tags[i], use.weights[i], 0
            count = recent = weight
            while place < head.filled and row[place].tag != tag:
                place += 1
            if place < head.filled:
                count, recent = count + row[place].count, recent + row[place].recent
            elif place < len(row):
                head.filled += 1
            else:
                place -= 1
                if weight < min(_WEIGHT_TO_DISPLACE, _strength(row[place].count, row[place].recent)):
                    continue
            _settle(row, place, tag, count, recent, 0.0)
