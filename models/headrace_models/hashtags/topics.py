"""A biterm topic model, learnt in one pass with soft counts, whose vocabulary is open and which forgets.

Counts never shrink. New ones are multiplied by a `gain` that keeps growing, which comes to the same.
"""

import math
from typing import NamedTuple

import numpy as np

from headrace_models.batches import Ints
from headrace_models.hashtags.directory import Directory, Records, claim, new_directory, slot_of
from headrace_models.hashtags.posts import Text, copy_spelling
from headrace_models.jit import borrowing, inner, kernel, reduction
from headrace_models.ranking import Singles
from headrace_models.text.tokens import Points

_ALPHA = 1.0
BETA = 0.05
LEAST_VOCABULARY = 100
_LANES = 32  # Rows are padded to a multiple, so that vector loops have no remainder.
_LONGEST_WORD = 24
_USES_BEFORE_SPELLING = 3
_WEIGHT_MEMORY = 1000
_TOPIC = np.dtype([("size", "f8"), ("weight", "f8")])


class Topics(NamedTuple):
    directory: Directory
    counts: Singles
    """n_wk: for each word and topic, the biterms that hold the word."""
    spellings: Points
    """Empty until several tweets have used the word, so that no one tweet's text is kept."""
    shared: Records
    """For each topic, its `size`, which is 2 n_k, and its `weight` in the latest tweets."""


def new_topics(topics: int, capacity: int) -> Topics:
    counts = np.zeros((0, -(-topics // _LANES) * _LANES), np.float32)
    spellings = np.zeros((0, _LONGEST_WORD), np.uint32)
    return Topics(new_directory(capacity), counts, spellings, np.zeros(topics, _TOPIC))


@borrowing
def admit_words(topics: Topics, text: Text, words: Ints, slots: Ints) -> None:
    """Find the slot of each word, making one if need be."""
    for i in range(len(words)):
        token = words[i]
        slot, new = claim(topics.directory, text.hashes[token])
        slots[i], fits = slot, text.ends[token] - text.begins[token] <= _LONGEST_WORD
        if new:
            for k in range(len(topics.shared)):
                topics.shared[k].size = max(0.0, topics.shared[k].size - topics.counts[slot, k])
                topics.counts[slot, k] = 0
            for place in range(_LONGEST_WORD):
                topics.spellings[slot, place] = 0
        elif fits and topics.directory.credits[slot] == _USES_BEFORE_SPELLING:
            copy_spelling(text, token, topics.spellings, slot)


@inner
def known_words(directory: Directory, hashes: Ints, words: Ints) -> Ints:
    """The slots of those words that have one."""
    slots, count = np.empty(len(words), np.int64), 0
    for token in words:
        slots[count] = slot_of(directory, hashes[token])
        count += slots[count] >= 0
    return slots[:count]


@reduction
def assign(topics: Topics, words: Ints, gain: float) -> tuple[Singles, Singles]:
    """The text's topics, which are the mean over its biterms, and the sum over each word's biterms.

        P(k | w1, w2) ~ (m_k + alpha) (n_w1k + beta) (n_w2k + beta) / ((2 n_k + W beta) (2 n_k + 1 + W beta))

    m_k = n_k / (1 + n_k / (1 + mean n)) levels off, which keeps one topic from swallowing the rest. The
    smallest topic has twice the beta in the numerator: it draws new subjects, and parts alike ones.
    """
    shared, counts, count = topics.shared, topics.counts, len(words)
    width, fade = counts.shape[1], 1 / gain
    total, smallest = 0.0, 0
    for k in range(len(shared)):
        total += shared[k].size
        smallest = k if shared[k].size < shared[smallest].size else smallest
    mean = 1 + total * fade / 2 / len(shared)
    smoothing = max(topics.directory.cursor[0].used, LEAST_VOCABULARY) * BETA
    factor, mix = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for k in range(len(shared)):
        size = shared[k].size * fade
        prior = (size * mean / (2 * mean + size) + _ALPHA) / (size + smoothing)
        # Each word of a biterm carries half of the factor that is the topic's alone.
        factor[k] = math.sqrt(prior / (size + 1 + smoothing)) if count > 1 else prior
    likely, sums = np.empty((count, width), np.float32), np.zeros((count, width), np.float32)
    for i in range(count):
        word = words[i]
        for k in range(width):
            likely[i, k] = (counts[word, k] * np.float32(fade) + np.float32(BETA)) * factor[k]
        likely[i, smallest] += BETA * factor[smallest]
    inverse = np.empty(count, np.float32)
    for i in range(count):
        for j in range(i):
            norm = np.float32(0)
            for k in range(width):
                norm += likely[i, k] * likely[j, k]
            inverse[j] = np.float32(1) / norm
        for j in range(i):
            scale = inverse[j]
            for k in range(width):
                sums[i, k] += scale * likely[j, k]
            for k in range(width):
                sums[j, k] += scale * likely[i, k]
    for i in range(count):
        for k in range(width):
            sums[i, k] *= likely[i, k]
            mix[k] += sums[i, k] if count > 1 else likely[i, k]
    mass = np.float32(1e-30)
    for k in range(width):
        mass += mix[k]
    for k in range(width):
        mix[k] /= mass
    return mix, sums


@reduction
def add_counts(topics: Topics, words: Ints, mix: Singles, sums: Singles, gain: float) -> None:
    """Count what `assign` found, leaning each word towards the whole text's topics by the square of `mix`.

    Without the lean, a single pass leaves the topics much alike.
    """
    shared, counts, width = topics.shared, topics.counts, len(mix)
    if len(words) < 2:
        return
    lean, added = np.empty(width, np.float32), np.zeros(width, np.float32)
    for k in range(width):
        lean[k] = mix[k] * mix[k] + np.float32(1e-7)
    for i in range(len(words)):
        word, mass = words[i], np.float32(0)
        for k in range(width):
            mass += sums[i, k] * lean[k]
        scale = np.float32((len(words) - 1) * gain / mass)
        for k in range(width):
            amount = sums[i, k] * lean[k] * scale
            counts[word, k] += amount
            added[k] += amount
    for k in range(len(shared)):
        shared[k].size += added[k]
        shared[k].weight += mix[k] - shared[k].weight / _WEIGHT_MEMORY


@borrowing
def shrink(counts: Singles, gain: float) -> None:
    """Divide by the gain. What is left of very old counts goes, as subnormal numbers are slow."""
    for row in range(len(counts)):
        for k in range(counts.shape[1]):
            counts[row, k] = counts[row, k] / gain if counts[row, k] > 1e-9 * gain else 0


@kernel
def leaders(counts: Singles, spellings: Points, count: int) -> Ints:
    """For each topic, the `count` rows with a spelling and the highest counts, padded with -1.

    Those with under a twentieth of the highest count are left out.
    """
    width = counts.shape[1]
    rows, values = np.full((width, count), -1), np.zeros((count, width), np.float32)
    for row in range(len(counts)):
        for k in range(width if spellings[row, 0] else 0):
            place = count
            while place and values[place - 1, k] < counts[row, k]:
                if place < count:
                    rows[k, place], values[place, k] = rows[k, place - 1], values[place - 1, k]
                place -= 1
            if place < count:
                rows[k, place], values[place, k] = row, counts[row, k]
    for k in range(width):
        for place in range(count):
            if 20 * values[place, k] < values[0, k]:
                rows[k, place] = -1
    return rows
