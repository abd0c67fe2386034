"""How one input stream is read."""

from typing import Literal

from msgspec import Struct

STREAMS = ("readings", "gps", "trips", "checkins", "tweets")


class InputOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    topic: str | None = None
    start: str = "earliest"
    """Where a pipeline begins on a topic that is new to it: earliest, latest or a time."""
    time_source: Literal["record", "kafka"] = "record"
    input_timezone: str = "UTC"
    fields: dict[str, str] = {}
