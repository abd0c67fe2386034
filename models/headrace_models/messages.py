"""What goes into a model besides events, and what comes out: settings, queries, answers and results."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import islice, repeat
from typing import Annotated, Any

from msgspec import Meta, Struct
from numpy.typing import NDArray

from headrace_models.batches import DEFAULT_REGION

MINUTE, HOUR, DAY = 60.0, 3600.0, 86_400.0
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

SECONDS = Meta(extra={"unit": "seconds"})
"""Marks a setting or query field that users may also write as `90s`, `15m` or `21d`."""
Duration = Annotated[float, SECONDS, Meta(gt=0, le=36_500 * DAY)]
Latitude = Annotated[float, Meta(ge=-90, le=90)]
Longitude = Annotated[float, Meta(ge=-180, le=180)]
Count = Annotated[int, Meta(ge=1, le=100)]


def utc(seconds: float) -> datetime:
    """An event time as results carry it, to the millisecond."""
    return _EPOCH + timedelta(milliseconds=round(seconds * 1000))


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every field has a default."""


class Query(Struct, frozen=True, kw_only=True):
    id: str | None = None
    time: float | None = None
    """When the question is asked. Without it, at the model's newest record."""
    region: str = DEFAULT_REGION


class QueryError(ValueError):
    """A query that has no answer. The message is for whoever asked."""


class Result(Struct, kw_only=True, tag_field="type"):
    """Subclasses name their `tag`. The `id` is added on publication, from the content."""

    time: datetime


class RegionalResult(Result, kw_only=True):
    region: str = DEFAULT_REGION


@dataclass(frozen=True)
class Bulk:
    """Many results of one kind as an array for each field, for models that answer every event.

    `time` is in seconds. A field that is a list has one more axis.
    """

    kind: type[Result]
    columns: dict[str, NDArray[Any]]

    def __len__(self) -> int:
        return len(self.columns["time"])

    def __iter__(self) -> Iterator[Result]:
        for values in zip(*(column.tolist() for column in self.columns.values()), strict=True):
            row = dict(zip(self.columns, values, strict=True))
            yield self.kind(**row | {"time": utc(row["time"])})


@dataclass
class Outcome:
    """What a batch led to. Iterating gives all of its results in order."""

    results: list[Result] = field(default_factory=list)
    rejected: list[tuple[int, str]] = field(default_factory=list)
    """The row and the reason, as "kind: detail", of each event that was not used."""
    bulk: Bulk | None = None
    after: list[int] = field(default_factory=list)
    """With `bulk`: for each of `results`, how many bulk rows come before it."""

    def __iter__(self) -> Iterator[Result]:
        rows, done = iter(self.bulk or ()), 0
        for single, position in zip(self.results, self.after if self.bulk else repeat(0), strict=False):
            yield from islice(rows, position - done)
            yield single
            done = position
        yield from rows


@dataclass(frozen=True)
class Measure:
    """One line of an evaluation: the model's figure beside that of a naive baseline."""

    name: str
    meaning: str
    model: float
    baseline: float | None = None
    baseline_name: str = ""
