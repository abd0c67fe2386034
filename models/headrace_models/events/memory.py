"""The arrays that the kernels work on. Tweets are numbered from 1, and 0 stands for none."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Ints
from headrace_models.jit import kernel
from headrace_models.state import grown
from headrace_models.text import slots

Records = NDArray[Any]

MAX_WORDS = 32
"""The distinct words of a tweet that count."""
MAX_CLAIMS = 32
CELL_SIDES = (250.0, 1000.0, 4000.0, 16_000.0, 64_000.0)
LEVELS = len(CELL_SIDES)
BUCKETS = 1 << 14
SPARE_SLOTS = 64
"""No tweet takes more new slots of a table than this."""

TWEET = np.dtype(
    [
        ("time", "f8"),  # The region's newest time on arrival, so never less than that of the tweet before.
        ("weight", "f8"),
        ("mass", "f8"),  # The weight of all tweets before it.
        ("located", "i8"),  # How many tweets before it had coordinates.
        ("lat", "f8"),
        ("lon", "f8"),
        ("user", "i8"),
        ("event", "i8"),
        ("hour", "i4"),  # Local hours since the epoch.
        ("length", "i4"),
        ("cell", "i4", (LEVELS,)),
        ("cell_back", "i4", (LEVELS,)),  # How many tweets ago its bucket of cells was last used.
    ]
)
WORD = np.dtype([("newest", "i8"), ("count", "f8"), ("hourly", "f4", (24,))])
HABIT = np.dtype([("day", "i4"), ("days", "i4"), ("day_before", "i4"), ("share", "f4"), ("before", "f4")])
OPEN_EVENT = np.dtype(
    [
        ("serial", "i8"),
        ("last", "f8"),
        ("room", "i8"),  # Tweets that may join before the next update is due.
        ("lat", "f8"),
        ("lon", "f8"),
        ("reach", "f8"),
        ("claims", "i4", (MAX_CLAIMS,)),
    ]
)
TOTALS = np.dtype(
    [
        ("tweets", "i8"),
        ("learnt", "i8"),  # Tweets up to this one are in the usual shares; later ones are in the window.
        ("located", "i8"),
        ("mass", "f8"),
        ("newest", "f8"),
        ("heard", "f8"),  # The stream's clock at the latest tweet.
        ("age", "f8"),  # Seconds of stream, without its outages.
        ("faded", "f8"),  # The age at which counts last faded.
        ("count", "f8"),
        ("hourly", "f8", (24,)),
    ]
)


class Recent(NamedTuple):
    """A ring of the latest tweets, in which those that share a word or a cell are chained."""

    tweets: Records
    words: NDArray[np.int32]
    word_back: NDArray[np.int32]
    """How many tweets ago each word was last used."""
    ids: Ints
    lookup: slots.Index
    cell_heads: Ints


class Table(NamedTuple):
    """Records by key, which push each other out once the table has reached its limit."""

    records: Records
    keys: Ints
    lookup: slots.Index
    turn: Records


TURN = np.dtype([("next", "i8"), ("limit", "i8")])


def _table(dtype: np.dtype[Any], limit: int) -> Table:
    keys = np.zeros(0, np.int64)
    return Table(np.zeros(0, dtype), keys, slots.index_of(keys), np.array([(0, limit)], TURN))


def _roomy(table: Table) -> Table:
    keys = grown(table.keys, min(int(table.turn["next"][0]) + 2 * SPARE_SLOTS, int(table.turn["limit"][0])))
    if keys is table.keys:
        return table
    return Table(grown(table.records, len(keys)), keys, slots.index_of(keys), table.turn)


def _power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()


class Memory:
    """Owns the arrays, and grows, saves and restores them."""

    def __init__(self, max_tweets: int, max_words: int) -> None:
        self.max_tweets = _power_of_two(max_tweets)
        self.totals = np.zeros(1, TOTALS)
        self.totals["newest"] = -np.inf
        self.words = _table(WORD, _power_of_two(max_words))
        self.habits = _table(HABIT, _power_of_two(max_words) // 2)
        words = np.zeros((0, MAX_WORDS), np.int32)
        self._hold(np.zeros(0, TWEET), words, words, np.zeros(0, np.int64))

    def _hold(self, tweets: Records, words: Records, word_back: Records, ids: Ints) -> None:
        heads = np.zeros((LEVELS, BUCKETS if len(tweets) else 0), np.int64)
        _find_heads(tweets, int(self.totals["tweets"][0]), heads)
        self.recent = Recent(tweets, words, word_back, ids, slots.index_of(ids), heads)

    def make_room(self) -> None:
        """Grow whatever the next tweet might overfill."""
        self.words, self.habits = _roomy(self.words), _roomy(self.habits)
        needed = min(int(self.totals["tweets"][0]) + SPARE_SLOTS, self.max_tweets)
        if needed > len(self.recent.tweets):
            self._hold(*(grown(array, needed) for array in self.recent[:4]))

    def parts(self) -> dict[str, Any]:
        """The state, for `Pages.rows`."""
        parts = {"totals": self.totals} | dict(zip(_RING_PARTS, self.recent, strict=False))
        for name, table in (("words", self.words), ("habits", self.habits)):
            parts |= {name: table.records, f"{name}.keys": table.keys, f"{name}.turn": table.turn}
        return parts

    def restore(self, parts: Mapping[str, Any]) -> None:
        self.totals = parts["totals"]
        self._hold(*(parts[name] for name in _RING_PARTS))
        self.words, self.habits = (
            Table(parts[name], keys := parts[f"{name}.keys"], slots.index_of(keys), parts[f"{name}.turn"])
            for name in ("words", "habits")
        )


_RING_PARTS = ("tweets", "tweets.words", "tweets.back", "tweets.ids")


@kernel
def _find_heads(tweets: Records, newest: int, heads: Ints) -> None:
    for number in range(max(1, newest - len(tweets) + 1), newest + 1):
        for level in range(LEVELS):
            cell = tweets[number & (len(tweets) - 1)]["cell"][level]
            if cell:
                heads[level, (cell >> 1) & (BUCKETS - 1)] = number
