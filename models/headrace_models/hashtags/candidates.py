"""Finds the few tags that are worth ranking for a text."""

from typing import NamedTuple

import numpy as np

from headrace_models.batches import Ints
from headrace_models.hashtags.directory import Directory, slot_of
from headrace_models.hashtags.links import RECENT_SPAN, ROW_WIDTH, Links
from headrace_models.hashtags.memory import EVERYONE, Memory
from headrace_models.hashtags.posts import Post, Text
from headrace_models.hashtags.tags import fading
from headrace_models.jit import borrowing, inner
from headrace_models.ranking import Singles
from headrace_models.text.tokens import EMPTY_HASH, extended

_MOST_SPELT_WORDS = 4
_GRADES = 128
_LOWEST_GRADE = (127 - 10) * 8
_LEAST_VOTE = 1e-9


class Request(NamedTuple):
    """What is known of a text whose tags are sought."""

    post: Post
    user: int
    mix: Singles
    """Its topics."""
    now: float
    depth: int
    """How many of the strongest links of each term are followed."""
    least_support: float
    """There are no candidates unless the terms and the author give some tag this many votes."""


class Clues(NamedTuple):
    """For each of a text's keys, its row in a table of links, or -1."""

    terms: Ints
    crowd: Ints
    """In `by_topic`: everyone's row, and that of the text's main topic."""
    author: Ints
    spelt: Ints
    """For each word, the tags that it spells alone and after the one, two and three before it, or -1."""


@borrowing
def main_topic(mix: Singles) -> int:
    """The key in `by_topic` of the likeliest topic, or 0 for a text with no known words."""
    best = 0
    for k in range(len(mix)):
        best = k if mix[k] > mix[best] else best
    return best + 1 if mix[best] > 0 else 0


@inner
def new_clues(terms: int, body: int) -> Clues:
    rows = np.empty(terms + 3, np.int64)
    spelt = np.empty((body, _MOST_SPELT_WORDS), np.int64)
    return Clues(rows[:terms], rows[-3:-1], rows[-1:], spelt)


@borrowing
def _find_rows(memory: Memory, request: Request, clues: Clues) -> None:
    for i in range(len(clues.terms)):
        clues.terms[i] = slot_of(memory.by_term.directory, request.post.terms[i])
    clues.crowd[0] = slot_of(memory.by_topic.directory, EVERYONE)
    clues.crowd[1] = slot_of(memory.by_topic.directory, main_topic(request.mix))
    clues.author[0] = slot_of(memory.by_author.directory, request.user)


@borrowing
def _find_spelt(tags: Directory, text: Text, body: Ints, clues: Clues) -> None:
    one = two = three = EMPTY_HASH
    for last in range(len(body)):
        token = body[last]
        begin, end = text.begins[token], text.ends[token]
        four = extended(three, text.points, begin, end, text.folded)
        three = extended(two, text.points, begin, end, text.folded)
        two = extended(one, text.points, begin, end, text.folded)
        one = text.hashes[token]
        clues.spelt[last, 0] = -1 if text.stop[token] else slot_of(tags, one)
        clues.spelt[last, 1] = -1 if last < 1 else slot_of(tags, two)
        clues.spelt[last, 2] = -1 if last < 2 else slot_of(tags, three)
        clues.spelt[last, 3] = -1 if last < 3 else slot_of(tags, four)


@borrowing
def _vote(
    table: Links, rows: Ints, weight: float, floor: float, request: Request, votes: Singles, voted: Ints
) -> int:
    """Give each linked tag floor + weight * (share + 0.7 recent share). List those that had no votes."""
    count = 0
    for row in rows:
        if row < 0:
            continue
        head, links = table.heads[row], table.links[row]
        faded = fading(request.now - head.time, RECENT_SPAN)
        by_count = np.float32(weight / (head.count + 1))
        by_recent = np.float32(0.7 * weight * faded / (head.recent * faded + 0.5))
        for place in range(min(head.filled, request.depth)):
            link = links[place]
            voted[count] = link.tag
            count += votes[link.tag] == 0
            votes[link.tag] += np.float32(floor) + link.count * by_count + link.recent * by_recent
    return count


@borrowing
def cast_votes(memory: Memory, text: Text, request: Request, clues: Clues, shown: Ints, voted: Ints) -> int:
    """Find the clues and add up their votes in `memory.marks`, but none for the hashes in `shown`.

    Returns how many tags it has listed in `voted`.
    """
    votes, leader = memory.marks, 0.0
    _find_rows(memory, request, clues)
    count = _vote(memory.by_term, clues.terms, 1.0, _LEAST_VOTE, request, votes, voted)
    count += _vote(memory.by_author, clues.author, 1.5, 0.2, request, votes, voted[count:])
    for tag in voted[:count]:
        leader = max(leader, votes[tag])
    if leader < request.least_support:
        for tag in voted[:count]:
            votes[tag] = 0
        return 0
    count += _vote(memory.by_topic, clues.crowd, 1.0, _LEAST_VOTE, request, votes, voted[count:])
    _find_spelt(memory.tags.directory, text, request.post.body, clues)
    for word in range(len(clues.spelt)):
        for more in range(_MOST_SPELT_WORDS):
            tag = voted[count] = clues.spelt[word, more]
            if tag >= 0:
                count += votes[tag] == 0
                votes[tag] += 0.4 * (more + 1)
    for key in shown:
        tag = slot_of(memory.tags.directory, key)
        if tag >= 0:
            votes[tag] = 0
    return count


@inner
def new_ballot(clues: Clues) -> Ints:
    """Room for all the tags that `cast_votes` may list."""
    return np.empty((len(clues.terms) + 4) * ROW_WIDTH + clues.spelt.size, np.int64)


@inner
def most_voted(votes: Singles, voted: Ints, keys: Ints, most: int) -> tuple[Ints, Singles]:
    """At most `most` tags of the highest grades, in no order, and their votes. It clears `votes`.

    There are eight grades to each doubling of the votes, read from the bits of the number.
    """
    grades, sizes = np.empty(len(voted), np.int32), np.zeros(_GRADES, np.int32)
    for i in range(len(voted)):
        tag = voted[i]
        grade = int(np.float32(votes[tag]).view(np.int32) >> 20) - _LOWEST_GRADE
        grades[i] = min(max(grade, 1), _GRADES - 1) if keys[tag] and votes[tag] else 0
        sizes[grades[i]] += 1
    lowest, room = _GRADES - 1, most
    while lowest > 1 and sizes[lowest] < room:
        room -= sizes[lowest]
        lowest -= 1
    chosen, totals, count = np.empty(most + 1, np.int64), np.empty(most + 1, np.float32), 0
    for i in range(len(voted)):
        tied = (grades[i] == lowest) & (room > 0)
        tag = voted[i]
        chosen[count], totals[count], votes[tag] = tag, votes[tag], 0
        count += (grades[i] > lowest) | tied
        room -= tied
    return chosen[:count], totals[:count]
