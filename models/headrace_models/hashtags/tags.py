"""What is known of each tag: its spelling, its popularity and its topics."""

import math
from typing import NamedTuple

import numpy as np

from headrace_models.batches import Ints
from headrace_models.hashtags.directory import Directory, Records, claim, new_directory
from headrace_models.hashtags.posts import LONGEST_TAG, Text, copy_spelling
from headrace_models.jit import borrowing, inline
from headrace_models.messages import DAY, HOUR, MINUTE
from headrace_models.ranking import Singles
from headrace_models.text import slots
from headrace_models.text.tokens import Points

TREND_SPANS = (15 * MINUTE, 2 * HOUR, DAY, 10 * DAY)
NEWCOMER_SPAN = 2 * DAY
_NEVER = np.iinfo(np.int64).max
_USAGE = np.dtype(
    [
        ("first", "f8"),
        ("last", "f8"),
        ("uses", "f4"),
        ("authors", "f4"),
        ("newcomers", "f4"),  # Authors who took it up in about the last two days.
        ("trends", "f4", len(TREND_SPANS)),
        ("weekdays", "f4", 7),
    ]
)


class Tags(NamedTuple):
    directory: Directory
    born: Ints
    """The serial number of the slot's tag. An older link to the slot means a tag that is gone."""
    only_tweet: Ints
    """The hash of the tweet's id, while just one has used the tag."""
    spellings: Points
    usage: Records
    """Fading counts as of `last`."""
    topics: Singles
    """The sum of its tweets' topics, which fades as the topics do."""
    shared: Ints
    """The newest serial number."""


def new_tags(width: int, capacity: int) -> Tags:
    return Tags(
        new_directory(capacity),
        np.zeros(0, np.int64),
        np.zeros(0, np.int64),
        np.zeros((0, LONGEST_TAG), np.uint32),
        np.zeros(0, _USAGE),
        np.zeros((0, width), np.float32),
        np.zeros(1, np.int64),
    )


@inline
def fading(elapsed: float, span: float) -> float:
    """exp(-elapsed / span), kept well above the subnormal numbers."""
    return math.exp(-min(elapsed / span, 30.0))


@inline
def weekday(time: float) -> int:
    return int(time // DAY) % 7


@borrowing
def claim_tag(tags: Tags, text: Text, token: int, tweet: int, now: float) -> int:
    slot, new = claim(tags.directory, text.hashes[token])
    tags.only_tweet[slot] = tweet if new else 0
    if new:
        tags.shared[0] += 1
        tags.born[slot] = tags.shared[0]
        copy_spelling(text, token, tags.spellings, slot)
        usage = tags.usage[slot]
        usage.first = usage.last = now
        usage.uses = usage.authors = usage.newcomers = 0
        for day in range(7):
            usage.weekdays[day] = 0
        for span in range(len(TREND_SPANS)):
            usage.trends[span] = 0
        for k in range(tags.topics.shape[1]):
            tags.topics[slot, k] = 0
    return slot


@borrowing
def count_use(usage: Records, slot: int, weight: float, new_author: bool, now: float, span: float) -> None:
    """Trends take the square of the weight, so that they count little more than distinct authors."""
    tag = usage[slot]
    elapsed, tag.last = now - tag.last, now
    kept = fading(elapsed, span)
    tag.uses, tag.authors = tag.uses * kept + weight, tag.authors * kept + weight * new_author
    tag.newcomers = tag.newcomers * fading(elapsed, NEWCOMER_SPAN) + weight * new_author
    for day in range(7):
        tag.weekdays[day] = max(tag.weekdays[day] * kept, 1e-9) + weight * (day == weekday(now))
    for scale in range(len(TREND_SPANS)):
        tag.trends[scale] = tag.trends[scale] * fading(elapsed, TREND_SPANS[scale]) + weight**2


@borrowing
def forget_tweet(tags: Tags, tweet: int) -> None:
    """Remove the tags that no other tweet has used."""
    for slot in range(tags.directory.cursor[0].used if tweet else 0):
        if tags.only_tweet[slot] == tweet:
            slots.put(tags.directory.lookup, tags.directory.keys, slot, 0)
            tags.born[slot], tags.only_tweet[slot], tags.directory.credits[slot] = _NEVER, 0, 0
            for place in range(LONGEST_TAG):
                tags.spellings[slot, place] = 0
