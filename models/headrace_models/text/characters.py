"""The class and the folded form of each code point, worked out when it is first met."""

import unicodedata
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

UNKNOWN, SPACE, OTHER, HASH, AT, PICTURE, FLAG, UNSPACED, LETTER, DIGIT, MARK, INVISIBLE = range(12)
"""From UNSPACED on, a character may be part of a word."""

POINT_BITS = 21
_FOLDED_POINTS = 3

CLASSES = np.zeros(0x110000, np.uint8)
FOLDED = np.zeros(0x110000, np.int64)
"""Up to three code points, the first in the lowest bits."""

_PATTERNS = {
    SPACE: r"[\s\x00\u200b]",
    HASH: r"[#＃]",
    AT: r"[@＠]",
    INVISIBLE: r"[\xad\u0640\u200c\u200d\u2060\p{Variation_Selector}]",
    FLAG: r"\p{Regional_Indicator}",
    OTHER: r"[©®™\p{Emoji_Modifier}\p{Me}]",
    PICTURE: r"\p{Extended_Pictographic}",
    MARK: r"\p{M}",
    DIGIT: r"\p{Nd}",
    UNSPACED: r"(?=[\p{L}\p{Nl}])[ー\uff70\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]",
    LETTER: r"[\p{L}_]",
}
_CLASS = regex.compile("|".join(f"({pattern})" for pattern in _PATTERNS.values()))


@lru_cache(maxsize=4096)
def _describe(character: str) -> tuple[int, str]:
    found = _CLASS.match(character)
    kind = list(_PATTERNS)[found.lastindex - 1] if found else OTHER
    if kind == INVISIBLE:
        return kind, ""
    if kind in (OTHER, PICTURE, FLAG):
        return kind, character
    # Case folding would leave the dot of the Turkish capital I behind as a mark.
    folded = unicodedata.normalize("NFKC", character).replace("İ", "i").casefold()
    return kind, folded if len(folded) <= _FOLDED_POINTS else character


def fold(text: str) -> str:
    """The text without differences of case, width or typeface.

    >>> fold("Straße ﬁn")
    'strasse fin'
    """
    return text.lower() if text.isascii() else "".join(_describe(character)[1] for character in text)


def describe_new(points: NDArray[np.uint32]) -> None:
    """Enter these code points in CLASSES and FOLDED."""
    for point in set(points[CLASSES[points] == UNKNOWN].tolist()):
        kind, folded = _describe(chr(point))
        FOLDED[point] = sum(ord(part) << POINT_BITS * place for place, part in enumerate(folded))
        CLASSES[point] = kind
