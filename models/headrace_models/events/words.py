"""The words of a text that can mark an event."""

from collections.abc import Iterable

import numpy as np

from headrace_models.batches import Ints
from headrace_models.text import HASHTAG, Tokens, tokenise

MAX_TEXT = 500
"""The characters of a tweet that are read and kept."""


class Reader:
    """Keeps words and hashtags, without stop words and those that the user ignores."""

    def __init__(self, ignore: Iterable[str]) -> None:
        self._ignored = tokenise(ignore).hashes if ignore else None

    def keys(self, tokens: Tokens) -> Ints:
        """Each token's key, or 0 if it does not count."""
        counts = (tokens.kinds <= HASHTAG) & ~tokens.stop
        if self._ignored is not None:
            counts &= ~np.isin(tokens.hashes, self._ignored)
        return ((tokens.hashes >> 32) | 1) * counts
