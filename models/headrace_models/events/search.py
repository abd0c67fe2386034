"""Looks for bursts that the newest tweet is part of, and gives their tweets to the events that claim them."""

import math
from typing import Any, NamedTuple

import numpy as np

from headrace_models.batches import Floats, Ints
from headrace_models.events import bursts
from headrace_models.events.bursts import CONTEXT_TWEETS, HISTORY_TWEETS, MAX_RUN, STEP, Context
from headrace_models.events.memory import LEVELS, MAX_CLAIMS, MAX_WORDS, Recent, Records, Table
from headrace_models.events.recent import at, place_of
from headrace_models.events.usual import habit_share, note_habit
from headrace_models.geography import distance
from headrace_models.jit import inline, kernel

NOTABLE = 6.0
"""A burst this much less surprising than an alert still feeds an event, and is noted as a habit."""
MAX_JOINS = 4096
_NOTABLE_REPORTS = 3.0
_HABIT_PART = 0.5
"""A habit's peak overstates its share, so this part of it is taken as usual."""
_ENOUGH_HITS = 6
_MARKS = 1024
_PAIR = -1
"""The kind of context that a word makes. Kinds from 0 on are levels of cells."""

JOIN = np.dtype(
    [("number", "i8"), ("event", "i8"), *((name, "f8") for name in ("score", "time", "lat", "lon", "weight"))]
)
SEARCH = np.dtype(
    [
        ("number", "i8"),
        ("window", "i8"),  # The last tweet before the window.
        ("threshold", "f8"),
        ("reports", "f8"),
        ("warming", "?"),
        ("joins", "i8"),
        ("due", "?"),  # An event has grown enough for an update.
        ("score", "f8"),  # This and the following describe the best burst that no event claims.
        ("word", "i8"),
        ("length", "i8"),
    ],
    align=True,
)


class Scratch(NamedTuple):
    """Working space for one tweet, and what the search found. None of it is state."""

    search: Records
    newest: Ints
    shares: Floats
    local_shares: Floats
    blocks: Ints
    marks: Records
    numbers: Ints
    held: Ints
    run: Records
    best_run: Records
    joins: Records


def new_scratch() -> Scratch:
    return Scratch(
        search=np.zeros(1, SEARCH),
        newest=np.zeros(MAX_WORDS, np.int64),
        shares=np.zeros(MAX_WORDS),
        local_shares=np.zeros(MAX_WORDS),
        blocks=np.zeros((LEVELS, 4), np.int64),
        marks=np.zeros(_MARKS, np.bool_),
        numbers=np.zeros(HISTORY_TWEETS, np.int64),
        held=np.zeros(HISTORY_TWEETS, np.int64),
        run=np.zeros(MAX_RUN, STEP),
        best_run=np.zeros(MAX_RUN, STEP),
        joins=np.zeros(MAX_JOINS, JOIN),
    )


@kernel
def join(tweet: Any, number: int, event: Any, search: Any, joins: Records) -> None:
    """Give a tweet to an event, unless it has one or is too far away."""
    if tweet["event"] or distance(tweet["lat"], tweet["lon"], event["lat"], event["lon"]) > event["reach"]:
        return
    tweet["event"] = event["serial"]
    if tweet["weight"]:
        event["last"] = max(event["last"], tweet["time"])
    event["room"] -= 1
    search["due"] |= event["room"] <= 0
    entry = joins[search["joins"]]
    entry["number"], entry["event"], entry["time"] = number, event["serial"], tweet["time"]
    entry["lat"], entry["lon"], entry["weight"], entry["score"] = (
        tweet["lat"],
        tweet["lon"],
        tweet["weight"],
        0,
    )
    search["joins"] += 1


@kernel
def _consider(
    recent: Recent,
    habits: Table,
    events: Records,
    scratch: Scratch,
    place: int,
    length: int,
    share: float,
    context: int,
) -> None:
    """Act on the run of one word: feed the event that claims it, or put it forward as a new burst."""
    tweets, run, search = recent.tweets, scratch.run, scratch.search[0]
    score, span = bursts.strongest(run, length, share, _NOTABLE_REPORTS, False)
    tweet, key = tweets[at(tweets, search["number"])], recent.words[at(tweets, search["number"]), place]
    if score < search["threshold"] - NOTABLE or tweet["event"]:
        return
    for event in events:
        for claim in range(MAX_CLAIMS):
            if event["claims"][claim] == key:
                join(tweet, search["number"], event, search, scratch.joins)
        if tweet["event"]:
            scratch.joins[search["joins"] - 1]["score"] = score
            for step in range(1, span):
                number = run[step]["number"]
                join(tweets[at(tweets, number)], number, event, search, scratch.joins)
            return
    reached = (span - 1) / run[span - 1]["exposure"]
    note_habit(habits, key, context, tweet["hour"], min(reached, 1.0), 2 if search["warming"] else 1)
    if not search["warming"]:
        habit = max(
            habit_share(habits, key, context, tweet["hour"]), habit_share(habits, key, 0, tweet["hour"])
        )
        score, span = bursts.strongest(run, length, max(share, _HABIT_PART * habit), search["reports"], True)
        if score > max(search["threshold"], search["score"]):
            search["score"], search["word"], search["length"] = score, key, span
            for step in range(span):
                scratch.best_run[step] = run[step]


@kernel
def _mark_held(recent: Recent, marks: Records, context: Context, first: int, size: int) -> int:
    """Note which of the newest tweet's words each member holds. Returns those that two others hold."""
    tweets, words = recent.tweets, recent.words
    own = at(tweets, context.numbers[0])
    once = twice = thrice = 0
    for member in range(first, size):
        slot, held = at(tweets, context.numbers[member]), 0
        for place in range(tweets[slot]["length"]):
            if marks[(words[slot, place] >> 1) & (_MARKS - 1)]:
                held |= 1 << place_of(words, own, words[slot, place])
        context.held[member] = held
        once, twice, thrice = once | held, twice | (once & held), thrice | (twice & held)
    return thrice & ((1 << MAX_WORDS) - 1)


@kernel
def _gather(recent: Recent, scratch: Scratch, kind: int, anchor: int, old: int, limit: int) -> int:
    if kind == _PAIR:
        return bursts.gather_holders(recent, scratch.search[0]["number"], anchor, old, limit, scratch.numbers)
    return bursts.gather_block(recent, kind, scratch.blocks[kind], old, limit, scratch.numbers)


@inline
def _is_notable(
    run: Records, tweets: Records, context: Context, size: int, place: int, share: float, search: Any
) -> bool:
    length = bursts.context_run(run, tweets, context, size, place)
    return bursts.strongest(run, length, share, _NOTABLE_REPORTS, False)[0] >= search["threshold"] - NOTABLE


@kernel
def _search_context(
    recent: Recent, habits: Table, events: Records, scratch: Scratch, kind: int, anchor: int
) -> int:
    """Test the newest tweet's words among the latest tweets of a context, and return how many those are.

    A word that stands out must also beat its share among the context's older tweets, (h + sqrt(h)) / n.
    More and more of those are read until no word is left in doubt.
    """
    tweets, run, search, shares = recent.tweets, scratch.run, scratch.search[0], scratch.local_shares
    context, own = Context(scratch.numbers, scratch.held), at(tweets, search["number"])
    size = read = _gather(recent, scratch, kind, anchor, search["window"], CONTEXT_TWEETS)
    if size < _NOTABLE_REPORTS:
        return size
    repeated, notable = _mark_held(recent, scratch.marks, context, 0, size), 0
    for place in range(tweets[own]["length"]):
        if repeated >> place & 1 and recent.words[own, place] != (anchor if kind == _PAIR else 0):
            shares[place] = scratch.shares[place]
            notable |= _is_notable(run, tweets, context, size, place, shares[place], search) << place
    limit = CONTEXT_TWEETS
    # A first day's habits at a place would hide behind their own history.
    while notable and limit < HISTORY_TWEETS and not (search["warming"] and kind != _PAIR):
        limit, first = min(2 * limit, HISTORY_TWEETS), read
        read = _gather(recent, scratch, kind, anchor, max(0, search["number"] - len(tweets)), limit)
        _mark_held(recent, scratch.marks, context, first, read)
        for place in range(tweets[own]["length"]):
            if notable >> place & 1:
                hits = 0
                for member in range(size, read):
                    hits += context.held[member] >> place & 1
                usual = (hits + math.sqrt(hits) + (kind == _PAIR)) / max(1, read - size)
                shares[place] = max(scratch.shares[place], usual)
                if hits >= _ENOUGH_HITS and not _is_notable(
                    run, tweets, context, size, place, shares[place], search
                ):
                    notable ^= 1 << place
        if read < limit:
            break
    for place in range(tweets[own]["length"]):
        if notable >> place & 1:
            length = bursts.context_run(run, tweets, context, size, place)
            bursts.weigh_run(run, length, tweets)
            _consider(recent, habits, events, scratch, place, length, shares[place], anchor)
    return size


@kernel
def search_bursts(recent: Recent, habits: Table, events: Records, scratch: Scratch) -> None:
    """Try the region, then the blocks around the tweet, then the holders of its liveliest word."""
    tweets, words, run, search = recent.tweets, recent.words, scratch.run, scratch.search[0]
    number = search["number"]
    own = at(tweets, number)
    tweet, anchor, longest = tweets[own], 0, 0
    for turn in range(tweet["length"]):
        place = (number + turn) % tweet["length"]
        key, share = words[own, place], scratch.shares[place]
        scratch.marks[(key >> 1) & (_MARKS - 1)] = True
        length = bursts.region_run(run, tweets, words, recent.word_back, number, key, share, search["window"])
        if length > longest:
            anchor, longest = key, length
        if length >= _NOTABLE_REPORTS and not tweet["event"]:
            bursts.weigh_run(run, length, tweets)
            _consider(recent, habits, events, scratch, place, length, share, 0)
    for level in range(0 if math.isnan(tweet["lat"]) else LEVELS):
        if not tweet["event"]:
            size = _search_context(recent, habits, events, scratch, level, scratch.blocks[level, 0])
            oldest = tweets[at(tweets, scratch.numbers[max(0, size - 1)])]
            if size == CONTEXT_TWEETS and tweet["located"] - oldest["located"] < 3 * size:
                break  # A larger block would be most of the region.
    if not tweet["event"]:
        _search_context(recent, habits, events, scratch, _PAIR, anchor)
    for place in range(tweet["length"]):
        scratch.marks[(words[own, place] >> 1) & (_MARKS - 1)] = False
