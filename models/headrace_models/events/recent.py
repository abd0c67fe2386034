"""The ring of recent tweets: how much a tweet counts, and its chains by word and by place."""

import math
from typing import Any

import numpy as np

from headrace_models.batches import Ints
from headrace_models.events.memory import BUCKETS, CELL_SIDES, LEVELS, MAX_WORDS, Recent, Records, Table
from headrace_models.geography import EARTH_RADIUS
from headrace_models.jit import borrowing, borrowing_entry
from headrace_models.text import slots
from headrace_models.text.tokens import EMPTY_HASH, mixed

SECOND_HAND = 0.5
"""The weight of a repost, and of another user's copy of a text."""
_COPY_OVERLAP = 0.8
_COPY_SEARCH = 16
_FLOOD_SPAN, _FLOOD_TWEETS = 32, 8
_DEGREE = EARTH_RADIUS * math.pi / 180


@borrowing
def at(ring: Records, number: int) -> int:
    return number & (len(ring) - 1)


@borrowing
def place_of(words: Records, slot: int, key: int) -> int:
    """Where a tweet holds a word, or MAX_WORDS."""
    found, row = MAX_WORDS, words[slot]
    for place in range(len(row)):  # Without a branch, so that it becomes a few vector instructions.
        found -= (MAX_WORDS - place) * (row[place] == key)
    return found


@borrowing
def earlier_holder(recent: Recent, number: int, key: int) -> int:
    """The previous tweet with a word of this one."""
    slot = at(recent.tweets, number)
    place = place_of(recent.words, slot, key)
    back = recent.word_back[slot, place] if place < MAX_WORDS else 0
    return number - back if back else 0


@borrowing
def find_original(recent: Recent, number: int, newest: Ints, learnt: int) -> int:
    """A tweet in the window with nearly the same words. `newest` has each word's latest holder."""
    tweets, words, slot = recent.tweets, recent.words, at(recent.tweets, number)
    length, known, other, key = tweets[slot]["length"], 0, number, 0
    for place in range(length):
        if newest[place] > learnt:
            known += 1
            if newest[place] < other:
                other, key = newest[place], words[slot, place]
    if known == 0 or known < _COPY_OVERLAP * length:
        return 0
    for _ in range(_COPY_SEARCH):
        there = at(tweets, other)
        longer = max(length, tweets[there]["length"])
        misses = place = 0
        while place < length and length - misses >= _COPY_OVERLAP * longer:
            misses += place_of(words, there, words[slot, place]) == MAX_WORDS
            place += 1
        if length - misses >= _COPY_OVERLAP * longer:
            return other
        other = earlier_holder(recent, other, key)
        if other <= learnt:
            break
    return 0


@borrowing
def weigh(tweets: Records, number: int, original: int, repost: bool) -> float:
    """How much of an independent report a tweet is. A user who floods the stream makes none."""
    user, own = tweets[at(tweets, number)]["user"], 0
    if user:
        for other in range(max(1, number - _FLOOD_SPAN), number):
            own += tweets[at(tweets, other)]["user"] == user
    if own >= _FLOOD_TWEETS or tweets[at(tweets, number)]["length"] == 0:
        return 0.0
    if original:
        return 0.0 if repost or user == tweets[at(tweets, original)]["user"] else SECOND_HAND
    return SECOND_HAND if repost else 1.0


@borrowing
def _grid_row(lat: float, level: int) -> float:
    return lat * _DEGREE / CELL_SIDES[level]


@borrowing
def _grid_column(lon: float, row: int, level: int) -> tuple[float, int]:
    """The position along a row of cells, and the number of cells that go round the earth there."""
    side = CELL_SIDES[level] / _DEGREE
    columns = max(2, int(360 * math.cos(math.radians((row + 0.5) * side)) / side))
    return (lon + 180) / 360 * columns, columns


@borrowing
def _cell(level: int, row: int, column: int) -> int:
    return mixed(mixed(EMPTY_HASH, 2 * (row * LEVELS + level)), 2 * column) >> 32 | 1


@borrowing
def bucket(cell: int) -> int:
    return (cell >> 1) & (BUCKETS - 1)


@borrowing
def chain_cells(tweet: Any, number: int, heads: Ints, blocks: Ints) -> None:
    """Enter a tweet in its cell of each size. `blocks` gets the four cells nearest to it."""
    for level in range(LEVELS):
        north = _grid_row(tweet["lat"], level)
        for step in range(2):
            row = math.floor(north - 0.5) + step
            east, columns = _grid_column(tweet["lon"], row, level)
            for across in range(2):
                column = math.floor(east - 0.5) + across
                cell = blocks[level, 2 * step + across] = _cell(level, row, column % columns)
                if row == math.floor(north) and column == math.floor(east):
                    tweet["cell"][level] = cell
        own = bucket(tweet["cell"][level])
        tweet["cell_back"][level] = min(number - heads[level, own], np.iinfo(np.int32).max)
        heads[level, own] = number


@borrowing_entry
def erase(recent: Recent, words: Table, number: int) -> None:
    """Take a tweet's id, user, words and coordinates out of the ring."""
    slot = at(recent.tweets, number)
    tweet = recent.tweets[slot]
    for place in range(tweet["length"]):
        key, back = recent.words[slot, place], recent.word_back[slot, place]
        word = slots.find(words.lookup, words.keys, key)
        later = words.records[word]["newest"] if word >= 0 and tweet["weight"] else 0
        if later == number:
            words.records[word]["newest"] = number - back if back else 0
        while later > number:
            earlier = earlier_holder(recent, later, key)
            if earlier == number:
                there = at(recent.tweets, later)
                link = later - number + back if back else 0
                recent.word_back[there, place_of(recent.words, there, key)] = link
            later = earlier
        recent.words[slot, place] = recent.word_back[slot, place] = 0
    tweet["weight"] = tweet["user"] = tweet["event"] = tweet["length"] = 0
    tweet["lat"] = tweet["lon"] = math.nan
    slots.put(recent.lookup, recent.ids, slot, 0)
