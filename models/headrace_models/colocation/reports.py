"""Which patterns have entered or left the list since it was last judged."""

from typing import Literal

import msgspec
import numpy as np

from headrace_models.colocation.messages import PatternChange, rounded
from headrace_models.colocation.miner import Listing
from headrace_models.colocation.window import Window
from headrace_models.messages import utc


class Reporter:
    """Holds the patterns that stand as entered, at most `limit`.

    A pattern leaves only by falling below the threshold, so every result is true even while the list is full.
    """

    def __init__(self, window: Window, limit: int, stored: list[list[str]] | None = None) -> None:
        self._window, self._limit = window, limit
        self._entered = [tuple(names) for names in stored or ()]
        self._keys = window.keys(self._entered)
        self._lacks_keys = not self._keys.all()
        self._encoded: msgspec.Raw | None = None

    def judge(self, time: float) -> list[PatternChange]:
        window, miner, when = self._window, self._window.miner, utc(time)
        if window.released_categories or self._lacks_keys:
            self._renew_keys()
        scale, changes = miner.scale(), []

        def report(status: Literal["entered", "left"], names: tuple[str, ...], score: float) -> None:
            changes.append(PatternChange(time=when, status=status, categories=names, score=rounded(score)))
            self._encoded = None

        scores = miner.scores(scale, self._keys)
        if (left := scores < scale.threshold).any():
            for index in np.flatnonzero(left)[::-1].tolist():
                report("left", self._entered.pop(index), max(float(scores[index]), 0.0))
            self._keys = self._keys[~left]
        if len(self._keys) < self._limit and len((listing := miner.listing(scale)).keys) > len(self._keys):
            is_new = ~np.isin(listing.keys, self._keys, assume_unique=True)
            new = Listing(listing.keys[is_new], listing.scores[is_new]).best(self._limit - len(self._keys))
            for slots, score in zip(miner.categories_of(new.keys).tolist(), new.scores.tolist(), strict=True):
                self._entered.append(window.names(slots))
                report("entered", self._entered[-1], score)
            self._keys = np.concatenate([self._keys, new.keys])
        return changes

    def _renew_keys(self) -> None:
        """A category may have gone since the last step, or have come back in another slot."""
        window = self._window
        slots = window.miner.categories_of(self._keys)
        stale = np.flatnonzero(
            np.isin(slots, list(window.released_categories)).any(axis=1) | (self._keys == 0)
        )
        self._keys[stale] = window.keys([self._entered[index] for index in stale])
        window.released_categories.clear()
        self._lacks_keys = False

    def stored(self) -> msgspec.Raw:
        if self._encoded is None:
            self._encoded = msgspec.Raw(msgspec.msgpack.encode(self._entered))
        return self._encoded
