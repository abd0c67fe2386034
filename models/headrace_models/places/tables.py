"""What the model remembers, as arrays of records that refer to each other by their slots."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.jit import inline
from headrace_models.messages import DAY, HOUR
from headrace_models.ranking import Singles

Records = NDArray[Any]
Record = Any
Slots = NDArray[np.int32]

NONE = -1
TRAIL = 256
TIES_PER_USER = 4096
GUESTS = 16
LINKS = 16
WORDS = 16
TRAITS = 8
NODE_VENUES = 16
LATEST = 2048
CATEGORY_PAIRS = 1 << 16

# A heat is log(sum of exp(time / span)) over some visits: a fading count that needs no upkeep.
FAME_SPAN, TREND_SPAN, BUZZ_SPAN = 90 * DAY, 4 * DAY, 2 * HOUR / math.log(2)
COLD = -1e9

_POINT = [("x", "f4"), ("y", "f4"), ("z", "f4")]

VENUE = np.dtype(
    [
        ("lat", "f8"),
        ("lon", "f8"),
        ("fame", "f8"),  # The heat of first visits.
        ("trade", "f8"),  # The heat of all visits, over the span of fame.
        ("trend", "f8"),
        ("buzz", "f8"),
        *_POINT,
        ("category", "i4"),
        ("node", "i4"),
        ("visits", "i8"),  # Zero in a free slot.
        ("visitors", "i4"),  # How many ties it has.
        ("raters", "f4"),
        ("verdicts", "f4"),  # The sum over its raters.
        ("guests", "i4", GUESTS),  # Its latest visitors, newest first.
        ("hours", "u1", 48),  # Visits in each hour of working days, then of weekends.
        ("links", "i4", LINKS),  # Venues that people visited just after or before it.
        ("onward", "u1", LINKS),
        ("inward", "u1", LINKS),
        ("words", "u2", WORDS),
        ("traits", "f4", TRAITS),
    ]
)
USER = np.dtype(
    [
        ("time", "f8"),  # Of the newest check-in, as is the point.
        ("visits", "i8"),  # Zero in a free slot.
        *_POINT,
        ("first_tie", "i4"),
        ("ties", "i4"),
        ("novelty", "f4"),  # The recent share of check-ins at new places.
        ("steps", "i8"),  # How many check-ins have entered the trail, which is a ring.
        ("trail", "i4", TRAIL),
        ("minutes", "i4", TRAIL),  # By the local clock.
    ]
)
# A tie is what one user did at one venue. A user's ties form a chain, the latest visited first.
TIE = np.dtype([("venue", "i4"), ("next", "i4"), ("visits", "f4"), ("minute", "i4"), ("verdict", "f4")])
CATEGORY = np.dtype([("visits", "f4"), ("first_visits", "f4"), ("hours", "f4", 48)])
NODE = np.dtype(
    [
        ("children", "i4", 8),  # Zero, the root, stands for none.
        ("size", "i4"),
        ("top", "f4"),  # No venue in or below the node has more fame.
        ("venues", "i4", NODE_VENUES),
        ("fames", "f4", NODE_VENUES),
        *((axis, "f4", NODE_VENUES) for axis in ("xs", "ys", "zs")),
    ]
)
TOTALS = np.dtype(
    [
        ("newest", "f8"),
        ("checkins", "i8"),
        ("ties", "i8"),
        ("nodes", "i8"),
        ("min_visitors", "i8"),  # Venues with fewer are private, and stay out of the octree.
        ("visits", "f8"),  # This and the next are the sums over categories.
        ("first_visits", "f8"),
        ("return_lessons", "f8"),  # Recent steps of training, less an allowance for each check-in.
        ("discovery_lessons", "f8"),
        ("moves", "f8"),  # This and the rest are fading counts, for `quality`.
        ("firsts", "f8"),
        ("top_fives", "f8"),
        ("ratings", "f8"),
        ("ratings_foreseen", "f8"),
    ]
)


class City(NamedTuple):
    venues: Records
    users: Records
    ties: Records
    categories: Records
    nodes: Records
    totals: Records
    category_moves: Singles
    latest: Slots
    """The venues of the latest check-ins, as a ring."""


class Scratch(NamedTuple):
    """Marks by slot. Whoever sets some clears them again, so they are not state."""

    venues: Slots
    users: Singles
    categories: Singles


class Situation(NamedTuple):
    """Who asks, where and when."""

    user: int
    here: int
    """The venue that the user is at."""
    x: float
    y: float
    z: float
    now: float
    minute: int
    gap: float
    """Seconds since the user was known to be at this point."""
    radius: float


def empty_city(min_visitors: int) -> City:
    totals = np.zeros(1, TOTALS)
    totals["newest"], totals["nodes"], totals["min_visitors"] = -np.inf, 1, min_visitors
    venues, users, ties, categories, nodes = (
        np.zeros(1, kind) for kind in (VENUE, USER, TIE, CATEGORY, NODE)
    )
    moves, latest = np.zeros(CATEGORY_PAIRS, np.float32), np.full(LATEST, NONE, np.int32)
    return City(venues, users, ties, categories, nodes, totals, moves, latest)


@inline
def category_pair(before: int, after: int) -> int:
    """A cell of `category_moves`. Cells are shared only beyond 255 categories."""
    return (before * 257 + after) % CATEGORY_PAIRS


@inline
def is_weekend(minute: int) -> bool:
    return (minute // 1440 + 3) % 7 >= 5


@inline
def hour_bin(minute: int) -> int:
    return minute // 60 % 24 + 24 * is_weekend(minute)


@inline
def squared_metres(a: Record, b: Record) -> float:
    return (a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2  # type: ignore[no-any-return]
