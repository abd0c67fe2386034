"""Each author's changing interests, and how much their word counts for others."""

from typing import NamedTuple

import numpy as np

from headrace_models.batches import Flags, Floats, Ints
from headrace_models.hashtags.directory import Directory, Records, claim, new_directory, slot_of
from headrace_models.hashtags.links import RECENT_SPAN, Links
from headrace_models.hashtags.tags import fading
from headrace_models.jit import borrowing
from headrace_models.ranking import Singles

_INTEREST_KEPT = 0.98
_FREE_INFLUENCE = 20.0
_HABITS = np.dtype([("time", "f8"), ("influence", "f4"), ("novelty", "f4")])


class Authors(NamedTuple):
    directory: Directory
    interests: Singles
    """A moving average of the topics of their tweets, tagged or not."""
    habits: Records
    """The weight that their tags got lately, as of `time`, and the share of them that was new to them."""
    shared: Floats


def new_authors(width: int, capacity: int) -> Authors:
    interests = np.zeros((0, width), np.float32)
    return Authors(new_directory(capacity), interests, np.zeros(0, _HABITS), np.zeros(0))


@borrowing
def note_interests(authors: Authors, user: int, mix: Singles, now: float) -> None:
    """Add a tweet's topics to those of its author."""
    slot, new = claim(authors.directory, user)
    if new:
        habits = authors.habits[slot]
        habits.time, habits.influence, habits.novelty = now, 0, 0.5
    kept = np.float32(0 if new else _INTEREST_KEPT)
    for k in range(len(mix)):
        authors.interests[slot, k] = authors.interests[slot, k] * kept + mix[k] + np.float32(1e-9)


@borrowing
def weigh_tags(
    authors: Authors, own: Links, user: int, tags: Ints, born: Ints, now: float, weights: Floats, novel: Flags
) -> None:
    """The weight of each of a tweet's tags in the counts that all users share, and whether it is new to them.

        weight = 1 / (1 + r) / (1 + (v / 20)^2)

    r counts the author's recent uses of the tag, and v is the weight that they were given lately. So
    a flood of one tag adds up to its logarithm, and a flood of ever new tags to its cube root.
    """
    habit, row = authors.habits[slot_of(authors.directory, user)], slot_of(own.directory, user)
    given = habit.influence * fading(now - habit.time, RECENT_SPAN)
    most = 0.0
    for i in range(len(tags)):
        repeats = 0.0
        if row >= 0 and born[tags[i]] <= own.heads[row].newest_tag:
            for place in range(own.heads[row].filled):
                if own.links[row, place].tag == tags[i]:
                    repeats = own.links[row, place].recent * fading(now - own.heads[row].time, RECENT_SPAN)
                    novel[i] = False
        weights[i] = 1 / (1 + repeats) / (1 + (given / _FREE_INFLUENCE) ** 2)
        most = max(most, weights[i])
        habit.novelty += 0.1 * (novel[i] - habit.novelty)
    habit.time, habit.influence = now, given + most
