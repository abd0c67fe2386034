"""What is usual: each word's share of tweets, overall and by the hour, and bursts that come back daily."""

import math
from typing import Any

import numpy as np

from headrace_models.batches import Floats, Ints
from headrace_models.events.memory import SPARE_SLOTS, Records, Table
from headrace_models.jit import borrowing, kernel
from headrace_models.text import slots
from headrace_models.text.tokens import EMPTY_HASH, mixed

_CANDIDATES = 8
"""A full table gives up the least useful of this many slots."""
_IN_WINDOW = 1e12
_HABIT_DAYS = 35


@borrowing
def is_cramped(keys: Records, turn: Any) -> bool:
    return len(keys) < turn["limit"] and turn["next"] + SPARE_SLOTS > len(keys)  # type: ignore[no-any-return]


@borrowing
def _next_slots(turn: Any) -> range:
    """The slots among which a new key chooses: an unused one while there is any."""
    first = turn["next"]
    count = 1 if first < turn["limit"] else _CANDIDATES
    turn["next"] += count
    return range(first % turn["limit"], first % turn["limit"] + count)


@borrowing
def add_word(words: Table, key: int, learnt: int) -> int:
    """Give a new word the slot of a rare one, if possible of one that is not in the window."""
    slot, least = 0, math.inf
    for candidate in _next_slots(words.turn[0]):
        word = words.records[candidate]
        worth = word["count"] + _IN_WINDOW * (word["newest"] > learnt)
        if worth < least:
            slot, least = candidate, worth
    slots.put(words.lookup, words.keys, slot, key)
    word = words.records[slot]
    word["newest"] = word["count"] = 0
    for hour in range(24):
        word["hourly"][hour] = 0
    return slot


@borrowing
def least_share(words: Table) -> float:
    """A word that a full table has dropped may be this common."""
    return 1 / max(words.turn[0]["limit"], 1 << 16)


@borrowing
def overall_share(count: float, totals: Any, floor: float) -> float:
    """A count c stands for c + sqrt(c) + 1/2, so that a word is not thought rarer than it is."""
    return max(floor, (count + math.sqrt(count) + 0.5) / (totals["count"] + 1))


@kernel
def overall_shares(words: Table, all_totals: Records, keys: Ints) -> Floats:
    shares = np.empty(len(keys))
    for place in range(len(keys)):
        slot = slots.find(words.lookup, words.keys, keys[place])
        count = words.records[slot]["count"] if slot >= 0 else 0.0
        shares[place] = overall_share(count, all_totals[0], least_share(words))
    return shares


@borrowing
def usual_share(word: Any, totals: Any, hour: int, floor: float) -> float:
    """The greatest of a word's overall share and its shares in this hour of the day and the two beside it.

    One use is left out of each hour, since it makes no rhythm.
    """
    share = overall_share(word["count"], totals, floor)
    for near in range(hour - 1, hour + 2):
        share = max(share, (word["hourly"][near % 24] - 1) / (totals["hourly"][near % 24] + 1))
    return share


@borrowing
def learn_words(words: Table, totals: Any, tweet: Any, keys: Records) -> None:
    """Count a tweet as usual. One that belongs to an event says nothing about the daily rhythm."""
    hour, hourly = tweet["hour"] % 24, 0.0 if tweet["event"] else tweet["weight"]
    totals["count"] += tweet["weight"]
    totals["hourly"][hour] += hourly
    for place in range(tweet["length"]):
        slot = slots.find(words.lookup, words.keys, keys[place])
        if slot >= 0:
            words.records[slot]["count"] += tweet["weight"]
            words.records[slot]["hourly"][hour] += hourly


def fade(words: Table, totals: Records, factor: float) -> None:
    for counts in (words.records, totals):
        counts["count"] *= factor
        counts["hourly"] *= factor


@borrowing
def _habit_key(word: int, context: int, hour: int) -> int:
    return mixed(mixed(mixed(EMPTY_HASH, word), context), 2 * (hour % 24))


@borrowing
def note_habit(habits: Table, word: int, context: int, hour: int, share: float, settled: bool) -> None:
    """Record that a word burst to `share` of a context's tweets. A `settled` habit holds at once."""
    key, today = _habit_key(word, context, hour), hour // 24
    slot = slots.find(habits.lookup, habits.keys, key)
    if slot < 0:
        for candidate in _next_slots(habits.turn[0]):
            if slot < 0 or habits.records[candidate]["day"] < habits.records[slot]["day"]:
                slot = candidate
        slots.put(habits.lookup, habits.keys, slot, key)
        habits.records[slot]["days"] = 0
    habit = habits.records[slot]
    if habit["days"] == 0 or today - habit["day"] > _HABIT_DAYS:
        habit["day"], habit["days"], habit["share"], habit["before"] = today, 1, 0.0, 0.0
    elif today > habit["day"]:
        habit["day_before"], habit["before"] = habit["day"], habit["share"]
        habit["day"], habit["days"], habit["share"] = today, habit["days"] + 1, 0.0
    habit["share"] = max(habit["share"], share)
    if settled:
        habit["day_before"], habit["before"], habit["days"] = today, habit["share"], 3


@borrowing
def habit_share(habits: Table, word: int, context: int, hour: int) -> float:
    """The share that a word reached about this time a day ago, a week ago, or on two earlier days."""
    share = 0.0
    for near in range(hour - 1, hour + 2):
        slot = slots.find(habits.lookup, habits.keys, _habit_key(word, context, near))
        if slot >= 0:
            habit, today = habits.records[slot], near // 24
            gap, days, reached = today - habit["day"], habit["days"], habit["share"]
            if gap <= 0:
                gap, days, reached = today - habit["day_before"], days - 1, habit["before"]
            if gap == 1 or gap == 7 or (days >= 2 and gap <= _HABIT_DAYS):
                share = max(share, reached)
    return share
