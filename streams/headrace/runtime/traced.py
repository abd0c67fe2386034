"""Events on their way through intake."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace.packed import msgpack_texts
from headrace.packed.spans import Spans
from headrace_models.batches import Batch, Floats, Ints

EVERY_SHARD = -1


@dataclass(frozen=True)
class Traced:
    """The columns of a batch, with where each event came from and where it goes."""

    columns: dict[str, NDArray[Any] | Spans]
    """Texts are encoded at once, since reordering their objects would miss the cache at each."""
    origins: Ints
    """The partition and the offset."""
    shards: Ints

    @staticmethod
    def of(batch: Batch, origins: Ints, shards: Ints) -> "Traced":
        arrays = {name: getattr(batch, name) for name in batch.dtypes() if name != "clock"}
        texts = {
            name: msgpack_texts.encoded(one.tolist()) for name, one in arrays.items() if one.dtype == object
        }
        return Traced(arrays | texts, origins, shards)

    @property
    def time(self) -> Floats:
        return self.columns["time"]  # type: ignore[return-value]

    def __len__(self) -> int:
        return len(self.shards)

    def __getitem__(self, rows: slice | Ints) -> "Traced":
        origins = self.origins[rows] if isinstance(rows, slice) else self.origins.take(rows, axis=0)
        return Traced(
            {name: column[rows] for name, column in self.columns.items()}, origins, self.shards[rows]
        )

    @staticmethod
    def concat(parts: list["Traced"]) -> "Traced":
        if len(parts) == 1:
            return parts[0]
        return Traced(
            {name: _joined([part.columns[name] for part in parts]) for name in parts[0].columns},
            np.concatenate([part.origins for part in parts]),
            np.concatenate([part.shards for part in parts]),
        )


def _joined(columns: list[Any]) -> Any:
    return Spans.concat(columns) if isinstance(columns[0], Spans) else np.concatenate(columns)
