"""How one input stream is read."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from headrace_models.local_time import zone

STREAMS = ("readings", "gps", "trips", "checkins", "tweets")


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

    separator: Annotated[str, Meta(pattern=r"^([ -~\t]|tab)$")] | None = None
    decimal_comma: bool = False
    skip_lines: Annotated[int, Meta(ge=0)] = 0
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        zone(self.input_timezone)
