"""One test for every kind of burst: too many of the latest tweets of a context hold a word.

The context is the whole region, a block of cells, or the tweets that hold another word. A run lists the
word's holders in it, newest first, and each of its beginnings is a time scale.
"""

import math

import numpy as np

from headrace_models.batches import Ints
from headrace_models.events.memory import Recent, Records
from headrace_models.events.recent import at, bucket, earlier_holder
from headrace_models.jit import borrowing, inline

MAX_RUN = 64
CONTEXT_TWEETS = 40
HISTORY_TWEETS = 1080
RISE = 3.0
"""A burst is at least this many times the usual share."""
DRIFT = 1.5
"""Shares wander this much without any event."""
_SLACK = 3.0
_MAX_VISITS = 4
"""Tweets passed over for each one that a walk may collect."""

STEP = np.dtype([("number", "i8"), ("weight", "f8"), ("exposure", "f8"), ("taken", "?")])
"""`exposure` is the weight of the context's tweets from this holder up to the newest, which is left out."""


@inline
def surprise(count: float, expected: float) -> float:
    """-ln P(X >= k) for a Poisson X of mean e below k, by Stirling: k ln(k/e) - k + e + ln(2 pi k) / 2."""
    return count * math.log(count / expected) - count + expected + 0.5 * math.log(2 * math.pi * count)


@borrowing
def has_cooled(steps: int, exposure: float, share: float) -> bool:
    """Whether a run has fallen so far behind the pace of a burst that older holders do not matter."""
    return RISE * share * exposure > steps + _SLACK


@borrowing
def strongest(
    run: Records, length: int, share: float, sample: float, reports: float, fresh: bool
) -> tuple[float, int]:
    """The greatest surprise of any beginning of a run that has enough reports, and its length.

    The newest holder prompted the test, so it is no evidence. `fresh` leaves out the tweets of events.
    The share comes from a `sample` of n tweets: adding k / (e n) to it for k holders makes the Poisson
    tail that of a test between two samples.
    """
    best, best_length, count = 0.0, 0, 0.0
    for step in range(length):
        if has_cooled(step, run[step]["exposure"], share):
            break
        if run[step]["weight"] == 0 or (fresh and run[step]["taken"]):
            continue
        count += run[step]["weight"]
        expected = (share + (count - 1) / (math.e * sample)) * run[step]["exposure"]
        if count >= reports and count - 1 >= RISE * expected:
            found = surprise(count - 1, DRIFT * expected)
            if found > best:
                best, best_length = found, step + 1
    return best, best_length


@borrowing
def weigh_run(run: Records, length: int, tweets: Records) -> None:
    """Fill in the weights, counting each user once."""
    for step in range(length):
        tweet = tweets[at(tweets, run[step]["number"])]
        run[step]["weight"], run[step]["taken"] = tweet["weight"], tweet["event"] != 0
        if tweet["user"]:
            for later in range(step):
                if tweets[at(tweets, run[later]["number"])]["user"] == tweet["user"]:
                    run[step]["weight"] = 0
                    break


@borrowing
def region_run(run: Records, recent: Recent, number: int, key: int, share: float, old: int) -> int:
    """List a word's holders from tweet `number` back to, but without, tweet `old`."""
    tweets = recent.tweets
    length, mass = 0, tweets[at(tweets, number)]["mass"]
    while number > old and length < MAX_RUN:
        exposure = mass - tweets[at(tweets, number)]["mass"]
        if has_cooled(length, exposure, share):
            break
        run[length]["number"], run[length]["exposure"] = number, exposure
        length += 1
        number = earlier_holder(recent, number, key)
    return length


@borrowing
def context_run(run: Records, tweets: Records, numbers: Ints, held: Ints, size: int, place: int) -> int:
    """List the holders of the newest tweet's word at `place`."""
    length, exposure = 0, 0.0
    for member in range(size):
        if member:
            exposure += tweets[at(tweets, numbers[member])]["weight"]
        if held[member] >> place & 1:
            run[length]["number"], run[length]["exposure"] = numbers[member], exposure
            run[length]["weight"] = 1.0  # An upper bound, until `weigh_run`.
            length += 1
    return length


@borrowing
def gather_holders(recent: Recent, number: int, key: int, old: int, limit: int, numbers: Ints) -> int:
    size = 0
    while number > old and size < limit:
        numbers[size] = number
        size += 1
        number = earlier_holder(recent, number, key)
    return size


@borrowing
def gather_block(recent: Recent, level: int, cells: Ints, old: int, limit: int, numbers: Ints) -> int:
    """Merge the chains of four cells. Of one user's consecutive tweets there, the newest stands for all."""
    tweets, heads = recent.tweets, recent.cell_heads
    first, second = heads[level, bucket(cells[0])], heads[level, bucket(cells[1])]
    third, fourth = heads[level, bucket(cells[2])], heads[level, bucket(cells[3])]
    size = user = 0
    for _ in range(limit * _MAX_VISITS):
        number = max(first, second, third, fourth)
        if number <= old or size == limit:
            break
        tweet = tweets[at(tweets, number)]
        cell, back = tweet["cell"][level], tweet["cell_back"][level]
        first -= back * (first == number)
        second -= back * (second == number)
        third -= back * (third == number)
        fourth -= back * (fourth == number)
        inside = (cell == cells[0]) | (cell == cells[1]) | (cell == cells[2]) | (cell == cells[3])
        if inside and tweet["weight"] and (user == 0 or tweet["user"] != user):
            numbers[size], user = number, tweet["user"]
            size += 1
    return size
