"""Looks for bursts that the newest tweet is part of, and gives their tweets to the events that claim them."""

import math
from typing import Any, NamedTuple

import numpy as np

from headrace_models.batches import Floats, Ints
from headrace_models.events import bursts
from headrace_models.events.bursts import CONTEXT_TWEETS, HISTORY_TWEETS, MAX_RUN, STEP
from headrace_models.events.memory import LEVELS, MAX_CLAIMS, MAX_WORDS, Recent, Records, Table
from headrace_models.events.recent import at
from headrace_models.events.usual import habit_share, note_habit
from headrace_models.geography import distance
from headrace_models.jit import any_bool, any_int, borrowing

NOTABLE = 6.0
"""A burst this much less surprising than an alert still feeds an event, and is noted as a habit."""
MAX_JOINS = 4096
_NOTABLE_REPORTS = 3.0
_HABIT_PART = 0.5
"""A habit's peak overstates its share, so this part of it is taken as usual."""
_ENOUGH_HITS = 4
_MARKS = 4096
_MOST = 6
"""Once a block holds one in so many of the region's tweets, a larger one is no longer local."""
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
        ("region_sample", "f8"),  # The weight of the tweets that the region's usual shares come from.
        ("sample", "f8"),  # The same for the context at hand.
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
    """The tweets of a context, newest first."""
    held: Ints
    """Which words of the newest tweet each of those holds, as bits."""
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
        marks=np.zeros(_MARKS, [("word", "i4"), ("bit", "u4")]),
        numbers=np.zeros(HISTORY_TWEETS, np.int64),
        held=np.zeros(HISTORY_TWEETS, np.int64),
        run=np.zeros(MAX_RUN, STEP),
        best_run=np.zeros(MAX_RUN, STEP),
        joins=np.zeros(MAX_JOINS, JOIN),
    )


@borrowing
def join(tweet: Any, number: int, event: Any, search: Any, joins: Records) -> None:
    """Give a tweet to an event, unless it has one or is too far away."""
    if tweet["event"] or distance(tweet["lat"], tweet["lon"], event["lat"], event["lon"]) > event["reach"]:
        return
    tweet["event"] = event["serial"]
    if tweet["weight"]:
        event["last"] = max(event["last"], tweet["time"])
    event["room"] -= 1
    search["due"] |= event["room"] <= 0
    note = joins[search["joins"]]
    note["number"], note["event"], note["time"] = number, event["serial"], tweet["time"]
    note["lat"], note["lon"], note["weight"], note["score"] = (
        tweet["lat"],
        tweet["lon"],
        tweet["weight"],
        0,
    )
    search["joins"] += 1


@borrowing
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
    bursts.weigh_run(run, length, tweets)
    score, span = bursts.strongest(run, length, share, search["sample"], _NOTABLE_REPORTS, any_bool(False))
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
    note_habit(habits, key, context, tweet["hour"], min(reached, 1.0), search["warming"])
    if not search["warming"]:
        habit = max(
            habit_share(habits, key, context, tweet["hour"]), habit_share(habits, key, 0, tweet["hour"])
        )
        score, span = bursts.strongest(
            run, length, max(share, _HABIT_PART * habit), search["sample"], search["reports"], any_bool(True)
        )
        if score > max(search["threshold"], search["score"]):
            search["score"], search["word"], search["length"] = score, key, span
            for step in range(span):
                scratch.best_run[step] = run[step]


@borrowing
def _mark(key: int, number: int) -> int:
    """A word's place among the marks. Two words of a tweet rarely share one, and not in the next tweet."""
    return (key >> (1 + (number & 15))) & (_MARKS - 1)


@borrowing
def _note_held(recent: Recent, scratch: Scratch, first: int, size: int) -> int:
    """Note which of the newest tweet's words each member holds. Returns those that three hold."""
    tweets, words, marks, newest = recent.tweets, recent.words, scratch.marks, scratch.numbers[0]
    once = twice = thrice = 0
    for member in range(first, size):
        slot, held = at(tweets, scratch.numbers[member]), 0
        for key in words[slot, : tweets[slot]["length"]]:
            mark = marks[_mark(key, newest)]
            held |= mark["bit"] * (mark["word"] == key)
        scratch.held[member] = held
        once, twice, thrice = once | held, twice | (once & held), thrice | (twice & held)
    return thrice


@borrowing
def _gather(recent: Recent, scratch: Scratch, kind: int, anchor: int, old: int, limit: int) -> int:
    if kind == _PAIR:
        return bursts.gather_holders(recent, scratch.search[0]["number"], anchor, old, limit, scratch.numbers)
    return bursts.gather_block(recent, kind, scratch.blocks[kind], old, limit, scratch.numbers)


@borrowing
def _stands_out(tweets: Records, scratch: Scratch, size: int, place: int) -> bool:
    run, search = scratch.run, scratch.search[0]
    length = bursts.context_run(run, tweets, scratch.numbers, scratch.held, size, place)
    share, reports = scratch.local_shares[place], search["reports"] - 1
    score, _ = bursts.strongest(run, length, share, search["sample"], reports, any_bool(False))
    return bool(score >= search["threshold"] - NOTABLE)


@borrowing
def _read_history(recent: Recent, scratch: Scratch, kind: int, anchor: int, size: int, notable: int) -> int:
    """Raise the `notable` words' usual shares to those among the context's older tweets, (h + sqrt(h)) / n.

    More and more of those are read while a word still stands out. Returns the words that do.
    """
    tweets, number = recent.tweets, scratch.search[0]["number"]
    limit, read = CONTEXT_TWEETS, size
    while notable and limit < HISTORY_TWEETS:
        limit, first = min(3 * limit, HISTORY_TWEETS), read
        read = _gather(recent, scratch, kind, anchor, max(0, number - len(tweets)), limit)
        _note_held(recent, scratch, first, read)
        if kind == _PAIR:  # Words keep company, so their shares in the region are no guide.
            scratch.search[0]["sample"] = read - size + 1
        for place in range(MAX_WORDS):
            if notable >> place & 1:
                hits = 0
                for member in range(size, read):
                    hits += scratch.held[member] >> place & 1
                usual = (hits + math.sqrt(hits) + 0.5 * (kind == _PAIR)) / max(1, read - size)
                scratch.local_shares[place] = max(scratch.shares[place], usual)
                if hits >= _ENOUGH_HITS and not _stands_out(tweets, scratch, size, place):
                    notable ^= 1 << place
        if read < limit:
            break
    return notable


@borrowing
def _search_context(
    recent: Recent, habits: Table, events: Records, scratch: Scratch, kind: int, anchor: int
) -> int:
    """Test the newest tweet's words among the latest tweets of a context, and return how many those are."""
    tweets, search = recent.tweets, scratch.search[0]
    own = at(tweets, search["number"])
    size = _gather(recent, scratch, kind, anchor, search["window"], any_int(CONTEXT_TWEETS))
    if size < search["reports"] - 1:
        return size
    repeated, notable = _note_held(recent, scratch, any_int(0), size), 0
    search["sample"] = search["region_sample"]
    for place in range(tweets[own]["length"]):
        if repeated >> place & 1 and recent.words[own, place] != (anchor if kind == _PAIR else 0):
            scratch.local_shares[place] = scratch.shares[place]
            notable |= _stands_out(tweets, scratch, size, place) << place
    if kind == _PAIR or not search["warming"]:  # A place's first habits would hide behind their own history.
        notable = _read_history(recent, scratch, kind, anchor, size, notable)
    for place in range(tweets[own]["length"]):
        if notable >> place & 1:
            length = bursts.context_run(scratch.run, tweets, scratch.numbers, scratch.held, size, place)
            _consider(recent, habits, events, scratch, place, length, scratch.local_shares[place], anchor)
    return size


@borrowing
def _search_region(recent: Recent, habits: Table, events: Records, scratch: Scratch) -> int:
    """Test each word of the newest tweet among all tweets, and return the one with the longest run."""
    tweets, run, search = recent.tweets, scratch.run, scratch.search[0]
    own, liveliest, longest = at(tweets, search["number"]), 0, 0
    search["sample"] = search["region_sample"]
    for turn in range(tweets[own]["length"]):
        place = (search["number"] + turn) % tweets[own]["length"]
        key, share = any_int(recent.words[own, place]), scratch.shares[place]
        length = bursts.region_run(run, recent, search["number"], key, share, search["window"])
        if length > longest:
            liveliest, longest = key, length
        if length >= _NOTABLE_REPORTS and not tweets[own]["event"]:
            _consider(recent, habits, events, scratch, place, length, share, any_int(0))
    return liveliest


@borrowing
def search_bursts(recent: Recent, habits: Table, events: Records, scratch: Scratch) -> None:
    """Try the region, then the holders of the tweet's liveliest word, then ever larger blocks around it."""
    tweets, number = recent.tweets, scratch.search[0]["number"]
    tweet, keys = tweets[at(tweets, number)], recent.words[at(tweets, number)]
    liveliest = _search_region(recent, habits, events, scratch)
    for place in range(tweet["length"]):
        mark = scratch.marks[_mark(keys[place], number)]
        mark["word"], mark["bit"] = keys[place], 1 << place
    for kind in range(_PAIR, 0 if math.isnan(tweet["lat"]) else LEVELS):
        if tweet["event"]:
            break
        anchor = liveliest if kind == _PAIR else scratch.blocks[kind, 0]
        size = _search_context(recent, habits, events, scratch, kind, anchor)
        oldest = tweets[at(tweets, scratch.numbers[max(0, size - 1)])]
        if kind != _PAIR and size == CONTEXT_TWEETS and tweet["located"] - oldest["located"] < _MOST * size:
            break
    for place in range(tweet["length"]):
        scratch.marks[_mark(keys[place], number)]["word"] = 0
