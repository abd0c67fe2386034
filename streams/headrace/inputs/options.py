"""How one input stream is read."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from headrace_models.local_time import zone

STREAMS = ("readings", "gps", "trips", "checkins", "tweets")
_SAMPLE = datetime(2001, 2, 3, tzinfo=UTC)


class InputOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """docs/inputs.md explains these."""

    topic: str | None = None
    start: str = "earliest"
    """Where a pipeline begins on a topic that is new to it: earliest, latest or a time."""
    time_source: Literal["record", "kafka"] = "record"
    input_timezone: str = "UTC"
    time_format: str | None = None

    fields: dict[str, str] = {}
    constants: dict[str, str | int | float | bool] = {}
    metrics: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    html: bool = False

    file_format: Literal["csv", "jsonl", "parquet"] | None = None
    separator: Annotated[str, Meta(pattern=r"^([ -~\t]|tab)$")] | None = None
    quotes: bool = True
    decimal_comma: bool = False
    skip_lines: Annotated[int, Meta(ge=0, le=1_000_000)] = 0
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        zone(self.input_timezone)
        try:
            "x".encode(self.encoding)
        except LookupError:
            raise ValueError(f"{self.encoding!r} is not an encoding; use a name like cp1252") from None
        if self.time_format is not None:
            _check_time_format(self.time_format)


def _check_time_format(time_format: str) -> None:
    try:
        if datetime.strptime(_SAMPLE.strftime(time_format), time_format).year != _SAMPLE.year:
            raise ValueError("it has no year; write it as for strptime, as in '%d/%m/%Y %H:%M'")
    except (ValueError, re.error) as error:
        raise ValueError(f"time_format: {error}") from None
