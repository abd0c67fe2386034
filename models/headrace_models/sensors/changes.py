"""Which sensors a reader, such as the checkpoint, has yet to hear about."""

import numpy as np

from headrace_models.batches import Ints
from headrace_models.state import Names, grown


def used_slots(names: Names) -> Ints:
    return np.fromiter(names.slots.values(), np.int64, len(names))


class Changes:
    """It remembers a removed name only if the reader knew it, so it is bounded even if nobody reads."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self.changed = np.zeros(1, np.bool_)
        self.known = np.zeros(1, np.bool_)
        self._removed: list[str] = []

    def grow(self, length: int) -> None:
        self.changed, self.known = grown(self.changed, length), grown(self.known, length)

    def remove(self, slots: Ints) -> None:
        """Call it while the slots still have their names."""
        self._removed += map(self._names.__getitem__, slots[self.known[slots]].tolist())
        self.changed[slots] = self.known[slots] = False

    def take(self, everything: bool) -> tuple[list[str], Ints]:
        """The removed names and the changed slots. A name that came back is in both."""
        slots = used_slots(self._names) if everything else self.changed.nonzero()[0]
        removed, self._removed = [] if everything else self._removed, []
        self.changed[slots], self.known[slots] = False, True
        return removed, slots
