"""Events as columns, one class for each input stream.

Times are seconds since the epoch. A missing number is NaN and a missing text is None.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Texts = NDArray[np.object_]

DEFAULT_REGION = "default"
EVERY_REGION = ""
"""The region of a deletion that names none."""

_DTYPES = {Floats: np.float64, Flags: np.bool_, Texts: np.object_}


@dataclass(frozen=True)
class Batch:
    """Events in the order of their arrival, which need not be that of their times."""

    time: Floats
    clock: Floats
    """The stream's clock at each event: the newest time of any key so far, but no later than now."""

    @classmethod
    def of(cls, **columns: Any) -> Self:
        """Build a batch from lists or arrays. A single value stands for a column, as does a field's `fill`.

        >>> Readings.of(sensor="soil", time=[60, 0], value=[1.5, None]).clock.tolist()
        [60.0, 60.0]
        """
        time = np.asarray(columns["time"], np.float64)
        given = cls.fills() | {"clock": np.maximum.accumulate(time)} | columns
        dtypes, arrays = cls.dtypes(), {}
        for name, values in given.items():
            if name not in dtypes:
                raise TypeError(f"{cls.__name__} has no column {name!r}")
            arrays[name] = np.empty(len(time), dtypes[name])
            arrays[name][:] = values
        return cls(**arrays)

    @classmethod
    @cache
    def dtypes(cls) -> dict[str, type[np.generic]]:
        return {column.name: _DTYPES[column.type] for column in fields(cls)}  # type: ignore[index]

    @classmethod
    @cache
    def fills(cls) -> dict[str, Any]:
        return {column.name: column.metadata["fill"] for column in fields(cls) if column.metadata}

    @classmethod
    def concat(cls, batches: Sequence[Self]) -> Self:
        if len(batches) == 1:
            return batches[0]
        return cls(*(np.concatenate([getattr(batch, name) for batch in batches]) for name in cls.dtypes()))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Ints | Flags) -> Self:
        return type(self)(*(getattr(self, name)[rows] for name in self.dtypes()))


@dataclass(frozen=True)
class Readings(Batch):
    sensor: Texts
    value: Floats


@dataclass(frozen=True)
class RegionalBatch(Batch):
    region: Texts = field(metadata={"fill": DEFAULT_REGION})


@dataclass(frozen=True)
class Positions(RegionalBatch):
    vehicle: Texts
    lat: Floats
    lon: Floats
    occupied: Flags


@dataclass(frozen=True)
class Trips(RegionalBatch):
    """`time` is the end of the trip."""

    start: Floats
    from_lat: Floats
    from_lon: Floats
    to_lat: Floats
    to_lon: Floats
    vehicle: Texts = field(metadata={"fill": None})


@dataclass(frozen=True)
class Checkins(RegionalBatch):
    category: Texts
    lat: Floats
    lon: Floats
    venue: Texts = field(metadata={"fill": None})
    user: Texts = field(metadata={"fill": None})
    name: Texts = field(metadata={"fill": None})
    rating: Floats = field(metadata={"fill": np.nan})
    text: Texts = field(metadata={"fill": None})


@dataclass(frozen=True)
class Tweets(RegionalBatch):
    """A deletion has an `id` and an empty `text`."""

    text: Texts
    id: Texts = field(metadata={"fill": None})
    user: Texts = field(metadata={"fill": None})
    lat: Floats = field(metadata={"fill": np.nan})
    lon: Floats = field(metadata={"fill": np.nan})
    repost: Flags = field(metadata={"fill": False})
    deleted: Flags = field(metadata={"fill": False})
