"""The interface of every model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from msgspec import Struct

from headrace_models.messages import Outcome

Rows = dict[str, bytes | None]
"""Named pieces of state, as msgpack or raw arrays of at most a few megabytes. None deletes a row."""


class Model(ABC):
    """An incremental model with bounded state.

    Each key's results depend on the sequence of its events and their clocks alone: not on how they are
    cut into batches, nor on calls of the other methods in between, a restore, or the order of a hash.
    """

    state_format: ClassVar[int] = 1
    """Raise it when stored rows change their meaning."""
    fixed_settings: ClassVar[tuple[str, ...]] = ()
    """Settings that shape the state. Stored rows stay valid when any other setting changes."""

    @abstractmethod
    def learn(self, batch: Any) -> Outcome:
        """Apply each event, after the time-outs that are due at its `clock`, or reject it.

        Lateness and windows go by the key's own newest event. The clock, which other keys move too,
        only measures time-outs: how far it has gone since the key was last heard from.
        """

    def advance(self, clock: float) -> Outcome:
        """Give the time-outs that are due at `clock`, just as the next event would have."""
        return Outcome()

    @abstractmethod
    def answer(self, query: Any) -> Struct:
        """Answer without changing anything, or raise QueryError."""

    @abstractmethod
    def rows(self, everything: bool = False) -> Rows:
        """The rows that changed since the last call or the restore, or all of them."""

    @abstractmethod
    def restore(self, rows: Mapping[str, bytes]) -> None:
        """Load all rows into a new model."""

    def table(self, everything: bool = False) -> Mapping[str, Struct | None]:
        """What is current, for people to read: the entries that changed since the last call, or all."""
        return {}

    def quality(self) -> dict[str, float]:
        """Running measures of how well the model predicts, for monitoring."""
        return {}


class RegionModel(Model):
    """The model of one region. It is cheap while it is empty, and grows on demand."""

    def current(self) -> Mapping[str, Struct]:
        """The whole table of what is current: a few hundred entries at most."""
        return {}
