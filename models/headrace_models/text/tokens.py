"""The tokeniser: a batch of texts becomes arrays of hashes, and strings are made only on request."""

import html
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Flags, Ints
from headrace_models.jit import inline, kernel
from headrace_models.text import characters, slots
from headrace_models.text.characters import (
    AT,
    DIGIT,
    FLAG,
    HASH,
    LETTER,
    MARK,
    OTHER,
    PICTURE,
    POINT_BITS,
    SPACE,
    UNKNOWN,
    UNSPACED,
)
from headrace_models.text.stop_words import STOP_WORDS

WORD, HASHTAG, MENTION, NUMBER, EMOJI, LINK = range(6)
_NOTHING = -1

EMPTY_HASH = 0x243F6A8885A308D3
_MULTIPLIER = 0x2545F4914F6CDD1D
_POINT_MASK = (1 << POINT_BITS) - 1
_ENTITY = re.compile(r"&#?\w{1,32};")
_LINK_STARTS = np.array([[*map(ord, start.ljust(9, "\0"))] for start in ("https://", "http://", "www.")])
_DOT, _DASH = ord("."), ord("-")

Points = NDArray[np.uint32]
Classes = NDArray[np.uint8]


@dataclass(frozen=True)
class Tokens:
    """The tokens of text `i` are those from `starts[i]` up to `starts[i + 1]`, in their order."""

    starts: Ints
    hashes: Ints
    """Of the folded text, never 0 and the same in every process. `#Flood` has the hash of `flood`."""
    kinds: NDArray[np.uint8]
    begins: Ints
    ends: Ints
    """The place in `source` and `points`. It includes a mention's `@`, but not a hashtag's `#`."""
    source: str
    points: Points

    def spelling(self, token: int) -> str:
        """The token as it was written."""
        return self.source[self.begins[token] : self.ends[token]]

    def text(self, token: int) -> str:
        """The token's folded text, which its hash stands for."""
        return characters.fold(self.spelling(token))

    @cached_property
    def stop(self) -> Flags:
        """Which tokens are stop words of one of the main languages. A hashtag never is."""
        return _among(self.hashes, self.kinds, *_stop_table())


def tokenise(texts: Iterable[str]) -> Tokens:
    """Split texts. Scripts without spaces give overlapping pairs of characters as their words.

    >>> tokens = tokenise(["Fire &amp; smoke at #Café_9, @Ann! https://t.co/x", "", "大地震"])
    >>> [tokens.text(token) for token in np.flatnonzero(~tokens.stop & (tokens.kinds != LINK))]
    ['fire', 'smoke', 'café_9', '@ann', '大地', '地震']
    >>> tokens.starts.tolist()
    [0, 6, 6, 8]
    """
    plain = [unicodedata.normalize("NFC", _unescaped(text) if "&" in text else text) for text in texts]
    source = "".join(plain)
    points = np.frombuffer(source.encode("utf-32-le", "surrogatepass"), np.uint32)
    classes = np.empty(len(points), np.uint8)
    while not _classify(points, characters.CLASSES, classes):
        characters.describe_new(points)
    lengths = np.fromiter(map(len, plain), np.int64, len(plain))
    return Tokens(*_split(points, classes, lengths, characters.FOLDED), source, points)


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


@cache
def _stop_table() -> tuple[slots.Index, Ints]:
    keys = np.unique(tokenise(STOP_WORDS.values()).hashes)
    return slots.index_of(keys), keys


@inline
def mixed(state: int, value: int) -> int:
    """The hash of a sequence that is one value longer. Start from EMPTY_HASH."""
    state = (state ^ value) * _MULTIPLIER
    return (state ^ ((state >> 32) & 0xFFFFFFFF)) | 1


@inline
def extended(state: int, points: Points, begin: int, end: int, folded: Ints) -> int:
    """The hash of a token to which `points[begin:end]` are appended. `folded` is `characters.FOLDED`."""
    for place in range(begin, end):
        parts = folded[points[place]]
        while parts:
            state = mixed(state, (parts & _POINT_MASK) << 1)
            parts >>= POINT_BITS
    return state


@kernel
def _among(hashes: Ints, kinds: Classes, index: slots.Index, keys: Ints) -> Flags:
    found = np.empty(len(hashes), np.bool_)
    for token in range(len(hashes)):
        found[token] = kinds[token] == WORD and slots.find(index, keys, hashes[token]) >= 0
    return found


@kernel
def _classify(points: Points, known: Classes, classes: Classes) -> bool:
    for place in range(len(points)):
        classes[place] = known[points[place]]
        if classes[place] == UNKNOWN:
            return False
    return True


@inline
def _run_end(classes: Classes, place: int, limit: int, lowest: int) -> int:
    while place < limit and classes[place] >= lowest:
        place += 1
    return place


@inline
def _has_letter(classes: Classes, begin: int, end: int) -> bool:
    while begin < end and classes[begin] > LETTER:
        begin += 1
    return begin < end


@kernel
def _starts_link(points: Points, begin: int, limit: int) -> bool:
    for row in range(len(_LINK_STARTS)):
        length = 0
        while begin + length < limit and (points[begin + length] | 32) == _LINK_STARTS[row, length]:
            length += 1
        if _LINK_STARTS[row, length] == 0:
            return True
    return False


@kernel
def _mention_end(points: Points, classes: Classes, place: int, limit: int) -> int:
    """Names may go on with their server, as in @ann@example.org and @ann.example.org."""
    while True:
        end = _run_end(classes, place + 1, limit, LETTER)
        if end == place + 1:
            return place
        if end == limit or not (classes[end] == AT or points[end] == _DOT or points[end] == _DASH):
            return end
        place = end


@kernel
def _split(
    points: Points, classes: Classes, lengths: Ints, folded: Ints
) -> tuple[Ints, Ints, Classes, Ints, Ints]:
    starts, kinds = np.zeros(len(lengths) + 1, np.int64), np.empty(len(points), np.uint8)
    hashes = np.empty(len(points), np.int64)
    begins, ends = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    count = limit = 0
    for text in range(len(lengths)):
        place, limit = limit, limit + lengths[text]
        word_end = pair_end = -1
        while place < limit:
            first, kind, begin, end, resume = classes[place], _NOTHING, place, place + 1, -1
            if first == LETTER or first == DIGIT:  # noqa: SIM109
                end = word_end = _run_end(classes, place, limit, LETTER)
                kind = WORD if _has_letter(classes, begin, end) else NUMBER
                if end + 1 < limit and classes[end] == OTHER and classes[end + 1] != SPACE:  # noqa: SIM102
                    if _starts_link(points, begin, limit):
                        kind = LINK
                        while end < limit and classes[end] != SPACE and points[end] < 128:
                            end += 1
            elif first == UNSPACED:
                end = resume = _run_end(classes, place + 1, limit, MARK)
                if end < limit and classes[end] == UNSPACED:
                    end = pair_end = _run_end(classes, end + 1, limit, MARK)
                    kind = WORD
                elif end != pair_end:
                    kind = WORD
            elif first == HASH and place != word_end:
                tag_end = _run_end(classes, place + 1, limit, UNSPACED)
                if _has_letter(classes, place + 1, tag_end):
                    kind, begin, end = HASHTAG, place + 1, tag_end
                    if classes[end - 1] == UNSPACED and end < limit and classes[end] == HASH:
                        resume = end + 1  # Chinese tags are closed by a second #.
            elif first == AT and place != word_end:
                end = max(end, _mention_end(points, classes, place, limit))
                kind = MENTION if end > place + 1 else _NOTHING
            elif first == PICTURE:
                kind = EMOJI
            elif first == FLAG and end < limit and classes[end] == FLAG:
                kind, end = EMOJI, end + 1
            if kind != _NOTHING:
                hashes[count] = extended(EMPTY_HASH, points, begin, end, folded)
                kinds[count], begins[count], ends[count] = kind, begin, end
                count += 1
            place = end if resume < 0 else resume
        starts[text + 1] = count
    return starts, hashes[:count], kinds[:count], begins[:count], ends[:count]
