"""What the model reads from the tokens of one text."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Flags, Floats, Ints
from headrace_models.jit import inline, inner, kernel
from headrace_models.messages import DAY
from headrace_models.text import HASHTAG, LINK, WORD, Tokens, characters
from headrace_models.text.tokens import EMPTY_HASH, Points, mixed

MOST_WORDS = 48
MOST_TAGS = 32
LONGEST_TAG = 64
_MOST_TOKENS = 160


class Text(NamedTuple):
    """The arrays of `Tokens`, for kernels."""

    starts: Ints
    hashes: Ints
    kinds: NDArray[np.uint8]
    stop: Flags
    begins: Ints
    ends: Ints
    points: Points
    folded: Ints
    tags_shown: bool
    """Whether hashtags are evidence, as in a query, and so count as terms."""


def text_of(tokens: Tokens, tags_shown: bool = False) -> Text:
    places = tokens.begins, tokens.ends, tokens.points
    return Text(
        tokens.starts, tokens.hashes, tokens.kinds, tokens.stop, *places, characters.FOLDED, tags_shown
    )


class Post(NamedTuple):
    body: Ints
    """The first tokens that are neither hashtags nor links."""
    words: Ints
    """The tokens of the first distinct words that are not stop words."""
    terms: Ints
    """The hashes of those words, and of the mentions, numbers and emoji among them."""
    tags: Ints
    """The tokens of the first distinct hashtags."""
    has_tags: bool


@inline
def _holds(values: Ints, count: int, value: int) -> bool:
    found = False
    for place in range(count):
        found |= values[place] == value
    return found


@inline
def tag_term(tag_hash: int) -> int:
    """The term that stands for a hashtag when it is evidence for other tags."""
    return mixed(tag_hash, HASHTAG << 1)


@inner
def read(text: Text, row: int) -> Post:
    body, words = np.empty(_MOST_TOKENS, np.int64), np.empty(MOST_WORDS, np.int64)
    terms = np.empty(MOST_WORDS, np.int64)
    tags, tag_hashes = np.empty(MOST_TAGS, np.int64), np.empty(MOST_TAGS, np.int64)
    body_count = word_count = term_count = tag_count = 0
    has_tags = False
    for token in range(text.starts[row], text.starts[row + 1]):
        key, kind = text.hashes[token], text.kinds[token]
        if kind == HASHTAG:
            has_tags, fits = True, text.ends[token] - text.begins[token] <= LONGEST_TAG
            if fits and tag_count < MOST_TAGS and not _holds(tag_hashes, tag_count, key):
                tags[tag_count], tag_hashes[tag_count] = token, key
                tag_count += 1
                if text.tags_shown and term_count < MOST_WORDS:
                    terms[term_count] = tag_term(key)
                    term_count += 1
        elif kind != LINK and body_count < _MOST_TOKENS:
            body[body_count] = token
            body_count += 1
            if not text.stop[token] and term_count < MOST_WORDS and not _holds(terms, term_count, key):
                terms[term_count], words[word_count] = key, token
                term_count += 1
                word_count += kind == WORD
    return Post(body[:body_count], words[:word_count], terms[:term_count], tags[:tag_count], has_tags)


@kernel
def fingerprints(text: Text, users: Ints, times: Floats) -> Ints:
    """For each tweet, a hash of its author, day, words and tags. Links, mentions and numbers do not count."""
    found = np.empty(len(users), np.int64)
    for row in range(len(users)):
        found[row] = mixed(mixed(EMPTY_HASH, users[row]), 2 * int(times[row] // DAY))
        for token in range(text.starts[row], text.starts[row + 1]):
            if text.kinds[token] == WORD:
                found[row] = mixed(found[row], text.hashes[token])
            elif text.kinds[token] == HASHTAG:
                found[row] = mixed(found[row], tag_term(text.hashes[token]))
    return found


@inline
def copy_spelling(text: Text, token: int, spellings: Points, slot: int) -> None:
    """Write a token into a row of code points, padded with zeros."""
    begin, end = text.begins[token], text.ends[token]
    for place in range(spellings.shape[1]):
        spellings[slot, place] = text.points[begin + place] if begin + place < end else 0


def spelt(spellings: Points) -> list[str]:
    """The strings in these rows of code points."""
    names: list[str] = spellings.view(f"U{spellings.shape[1]}")[:, 0].tolist()
    return names
