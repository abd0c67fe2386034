"""The loop over tweets. It stops wherever an event needs attention."""

import math
from typing import Any, NamedTuple

import numpy as np

from headrace_models.batches import Flags, Floats, Ints
from headrace_models.events.memory import LEVELS, MAX_WORDS, Recent, Records, Table
from headrace_models.events.recent import at, chain_cells, find_original, place_of, weigh
from headrace_models.events.search import MAX_JOINS, Scratch, join, search_bursts
from headrace_models.events.usual import add_word, is_cramped, learn_words, least_share, usual_share
from headrace_models.jit import borrowing, borrowing_entry, inline
from headrace_models.messages import DAY, HOUR, MINUTE
from headrace_models.text import slots
from headrace_models.text.seen import remember

SKIPPED, LATE = 0, -1
"""What a row gets in place of a tweet's number."""
OUTAGE = HOUR
"""A longer gap between tweets ages the model by only this much."""
_FIRST_SHARE = 0.003
"""Stands in for every usual share until there are any, so that the habits of the first hours are noted."""
_TESTS_PER_WORD = 0.25
"""Tests of one word overlap and allow for drift. Measured on shuffled tweets, they count as this many."""

RULES = np.dtype(
    [(name, "f8") for name in ("false_alerts", "min_reports", "window", "quiet", "warm_up", "seen_capacity")]
)


class Arrivals(NamedTuple):
    """A batch as numbers. The words of row `i` are `words[starts[i]:starts[i + 1]]`, where 0 is none."""

    time: Floats
    clock: Floats
    local_time: Floats
    lat: Floats
    lon: Floats
    id: Ints
    user: Ints
    repost: Flags
    deleted: Flags
    starts: Ints
    words: Ints
    numbers: Ints
    """Filled in: each row's number as a tweet, SKIPPED or LATE."""


class Seen(NamedTuple):
    lookup: slots.Index
    keys: Ints
    added: Ints


@inline
def region_time(totals: Any, clock: float) -> float:
    """The region's newest time, plus how far the stream's clock has gone since it was last heard from."""
    return totals["newest"] + max(0.0, clock - totals["heard"])  # type: ignore[no-any-return]


@borrowing
def _slide_window(recent: Recent, words: Table, totals: Any, since: float, most: int) -> None:
    while totals["learnt"] < totals["tweets"]:
        slot = at(recent.tweets, totals["learnt"] + 1)
        if recent.tweets[slot]["time"] > since and totals["tweets"] - totals["learnt"] < most:
            break
        learn_words(words, totals, recent.tweets[slot], recent.words[slot])
        totals["learnt"] += 1


@borrowing
def _append(recent: Recent, totals: Any, arrivals: Arrivals, row: int) -> None:
    totals["tweets"] += 1
    slot, words = at(recent.tweets, totals["tweets"]), recent.words
    tweet = recent.tweets[slot]
    tweet["time"], tweet["hour"] = totals["newest"], arrivals.local_time[row] // HOUR
    tweet["mass"], tweet["located"] = totals["mass"], totals["located"]
    tweet["lat"], tweet["lon"], tweet["user"] = arrivals.lat[row], arrivals.lon[row], arrivals.user[row]
    if math.isnan(tweet["lat"] + tweet["lon"]):
        tweet["lat"] = tweet["lon"] = math.nan
    tweet["event"] = length = 0
    slots.put(recent.lookup, recent.ids, slot, arrivals.id[row])
    for level in range(LEVELS):
        tweet["cell"][level] = 0
    for place in range(MAX_WORDS):
        words[slot, place] = recent.word_back[slot, place] = 0
    for token in range(arrivals.starts[row], arrivals.starts[row + 1]):
        key = arrivals.words[token]
        if key and length < MAX_WORDS and place_of(words, slot, key) == MAX_WORDS:
            words[slot, length] = key
            length += 1
    tweet["length"] = length


@borrowing
def _chain_words(recent: Recent, words: Table, totals: Any, shares: Floats) -> None:
    """Make the newest tweet the latest holder of its words, and look up their usual shares."""
    number = totals["tweets"]
    slot, floor = at(recent.tweets, number), least_share(words)
    for place in range(recent.tweets[slot]["length"]):
        found = slots.find(words.lookup, words.keys, recent.words[slot, place])
        if found < 0:
            found = add_word(words, recent.words[slot, place], totals["learnt"])
        word = words.records[found]
        if word["newest"] > max(0, number - len(recent.tweets)):
            recent.word_back[slot, place] = number - word["newest"]
        word["newest"] = number
        shares[place] = usual_share(word, totals, recent.tweets[slot]["hour"], floor)


@borrowing
def _threshold(tweets: Records, totals: Any, rules: Any) -> float:
    """ln(tests a day / false alerts a day), at the rate of the window."""
    before = tweets[at(tweets, max(1, totals["learnt"]))]
    span = min(rules["window"], max(MINUTE, totals["newest"] - before["time"]))
    rate = (totals["tweets"] - totals["learnt"]) / span * DAY
    return math.log(
        rate * tweets[at(tweets, totals["tweets"])]["length"] * _TESTS_PER_WORD / rules["false_alerts"]
    )


@borrowing
def _take(
    recent: Recent,
    words: Table,
    habits: Table,
    events: Records,
    totals: Any,
    rules: Any,
    scratch: Scratch,
    repost: bool,
) -> None:
    """Weigh the newest tweet. A report is searched for bursts, and a mere copy follows its original."""
    tweets, number, search = recent.tweets, totals["tweets"], scratch.search[0]
    slot = at(tweets, number)
    tweet = tweets[slot]
    for place in range(tweet["length"]):
        found = slots.find(words.lookup, words.keys, recent.words[slot, place])
        scratch.newest[place] = words.records[found]["newest"] if found >= 0 else 0
    original = find_original(recent, number, scratch.newest, totals["learnt"])
    tweet["weight"] = weigh(tweets, number, original, repost)
    if tweet["weight"]:
        totals["mass"] += tweet["weight"]
        _chain_words(recent, words, totals, scratch.shares)
        if not math.isnan(tweet["lat"]):
            totals["located"] += 1
            chain_cells(tweet, number, recent.cell_heads, scratch.blocks)
        search["number"], search["window"] = number, totals["learnt"]
        search["threshold"], search["reports"] = _threshold(tweets, totals, rules), rules["min_reports"]
        search["warming"] = totals["age"] < rules["warm_up"]
        search["region_sample"] = totals["count"] + 1
        if search["warming"] and totals["learnt"] == 0:
            search["region_sample"] = math.inf
            for place in range(tweet["length"]):
                scratch.shares[place] = _FIRST_SHARE
        search_bursts(recent, habits, events, scratch)
        if tweet["event"]:
            search["score"] = 0
    elif original:
        for event in events:
            if event["serial"] == tweets[at(tweets, original)]["event"]:
                join(tweet, number, event, search, scratch.joins)


@borrowing_entry
def scan(
    recent: Recent,
    words: Table,
    habits: Table,
    seen: Seen,
    events: Records,
    all_totals: Records,
    all_rules: Records,
    scratch: Scratch,
    arrivals: Arrivals,
    first: int,
    max_tweets: int,
) -> int:
    """Take rows from `first` on, and return the first that was not taken.

    It stops before a deletion, an event's end or a lack of room, and after a new burst or a due update.
    """
    totals, rules, search = all_totals[0], all_rules[0], scratch.search[0]
    search["joins"], search["score"], search["due"] = 0, 0.0, False
    for row in range(first, len(arrivals.time)):
        time, key = arrivals.time[row], arrivals.id[row]
        ending = math.inf
        for event in events:
            ending = min(ending, event["last"] + rules["quiet"])
        if (
            search["score"]
            or search["due"]
            or search["joins"] > MAX_JOINS // 2
            or arrivals.deleted[row]
            or max(time, region_time(totals, arrivals.clock[row])) >= ending
            or totals["age"] >= totals["faded"] + DAY
            or is_cramped(words.keys, words.turn[0])
            or is_cramped(habits.keys, habits.turn[0])
            or len(recent.tweets) < min(totals["tweets"] + 2, max_tweets)
        ):
            return row
        if slots.find(seen.lookup, seen.keys, key) >= 0 or slots.find(recent.lookup, recent.ids, key) >= 0:
            arrivals.numbers[row] = SKIPPED
        elif time < totals["newest"] - rules["window"]:
            arrivals.numbers[row] = LATE
        else:
            if totals["tweets"]:
                totals["age"] += min(max(0.0, time - totals["newest"]), OUTAGE)
            totals["newest"], totals["heard"] = max(time, totals["newest"]), arrivals.clock[row]
            remember(seen.lookup, seen.keys, seen.added, int(rules["seen_capacity"]), key)
            _slide_window(recent, words, totals, totals["newest"] - rules["window"], max_tweets * 3 // 4)
            _append(recent, totals, arrivals, row)
            arrivals.numbers[row] = totals["tweets"]
            _take(recent, words, habits, events, totals, rules, scratch, arrivals.repost[row])
    return len(arrivals.time)
