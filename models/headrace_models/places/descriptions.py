"""Each venue's name, and a description made of whole sentences from its best texts."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from headrace_models.model import Rows
from headrace_models.places.liking import VOCABULARY
from headrace_models.places.tables import WORDS
from headrace_models.text import WORD, tokenise

MOST_BYTES = 512
_NAME_LENGTH = 256
_READ_LENGTH = 4096  # Only so much of a text is searched for sentences.
_UNRATED = 2.5
_FULL_TEXT_BYTES = 200  # Beyond this, a longer text is no better, and the newer one wins.
_PAGE_VENUES = 64
_PREFIX = "texts/"
_STOPS = ".!?…。！？؟।"
_CLOSERS = "\"'”’»)」』"
# A full stop ends no sentence after an initial or a common abbreviation.
_UNABBREVIATED = (
    r"(?<![ .][A-Za-z]\.)(?<!^[A-Z]\.)(?<!\b(?:St|Mr|Ms|Dr|Mt|Ft|Jr|ft|vs)\.)(?<!\b(?:Mrs|Ave|Inc|etc)\.)"
)
_BREAK = re.compile(rf"[\n\r]|[。！？]+[{_CLOSERS}]*|(?:[!?؟।]|\.{_UNABBREVIATED})[{_CLOSERS}]*(?=\s)")


class Sentence(NamedTuple):
    rating: float
    text_bytes: int
    """With the rating, the merit of the text that it comes from."""
    words: str


class Texts(NamedTuple):
    name: str | None = None
    sentences: tuple[Sentence, ...] = ()

    def description(self) -> str:
        """A sentence without a stop ends its line."""
        words = [sentence.words for sentence in self.sentences]
        return "".join(one + (" " if one[-1] in _STOPS + _CLOSERS else "\n") for one in words)[:-1]


_NO_TEXTS = Texts()


def sentences_of(text: str) -> list[str]:
    """The whole sentences at the start of a text.

    >>> sentences_of("Ask for Dr. J. Lee at 3.30 p.m. sharp! Cash only")
    ['Ask for Dr. J. Lee at 3.30 p.m. sharp!', 'Cash only']
    """
    ends = [found.end() for found in _BREAK.finditer(text, 0, _READ_LENGTH)]
    if len(text) <= _READ_LENGTH:
        ends.append(len(text))
    pieces = (text[start:end].strip() for start, end in zip([0, *ends], ends, strict=False))
    return [piece for piece in pieces if any(map(str.isalpha, piece))]


def _with_text(kept: tuple[Sentence, ...], text: str, rating: float) -> tuple[Sentence, ...]:
    """The sentences of the best rated, then the fullest texts, in their order, as far as they fit."""
    merit = (rating, min(len(text.encode()), _FULL_TEXT_BYTES))
    offered = [Sentence(*merit, words) for words in sentences_of(text)]
    chosen: dict[str, Sentence] = {}
    room = MOST_BYTES + 1
    for sentence in sorted([*offered, *kept], key=lambda one: one[:2], reverse=True):
        size = len(sentence.words.encode()) + 1
        if size <= room and sentence.words not in chosen:
            chosen[sentence.words] = sentence
            room -= size
    return tuple(chosen.values())


def keywords(texts: list[Texts]) -> NDArray[np.uint16]:
    """The first distinct words of each name and description, hashed for the classifier."""
    tokens = tokenise(f"{one.name or ''} {one.description()}" for one in texts)
    hashes = np.where((tokens.kinds == WORD) & ~tokens.stop, (tokens.hashes >> 8) % (VOCABULARY - 1) + 1, 0)
    found, starts, listed = np.zeros((len(texts), WORDS), np.uint16), tokens.starts.tolist(), hashes.tolist()
    for row in range(len(texts)):
        words = list(dict.fromkeys(filter(None, listed[starts[row] : starts[row + 1]])))[:WORDS]
        found[row, : len(words)] = words
    return found


class Descriptions:
    """The texts of venues by their slots."""

    def __init__(self) -> None:
        self._pages: dict[int, dict[int, Texts]] = {}
        self._changed: set[int] = set()

    def __getitem__(self, slot: int) -> Texts:
        return self._pages.get(slot // _PAGE_VENUES, {}).get(slot, _NO_TEXTS)

    def add(self, slot: int, name: str | None, text: str | None, rating: float) -> bool:
        """Whether anything changed. The text of someone who disliked the venue is no description of it."""
        old = self[slot]
        if not text and name == old.name:
            return False
        rating = _UNRATED if rating != rating else rating
        sentences = _with_text(old.sentences, text, rating) if text and rating >= 2 else old.sentences
        new = Texts(name[:_NAME_LENGTH] if name else old.name, sentences)
        if new != old:
            self._pages.setdefault(slot // _PAGE_VENUES, {})[slot] = new
            self._changed.add(slot // _PAGE_VENUES)
        return new != old

    def forget(self, slot: int) -> None:
        if self._pages.get(slot // _PAGE_VENUES, {}).pop(slot, None):
            self._changed.add(slot // _PAGE_VENUES)

    def rows(self, everything: bool) -> Rows:
        pages, self._changed = sorted(self._pages if everything else self._changed), set()
        return {f"{_PREFIX}{page}": msgspec.msgpack.encode(self._pages[page]) for page in pages}

    def restore(self, rows: Mapping[str, bytes]) -> None:
        decode = msgspec.msgpack.Decoder(dict[int, Texts]).decode
        self._pages = {
            int(key.removeprefix(_PREFIX)): decode(row)
            for key, row in rows.items()
            if key.startswith(_PREFIX)
        }
