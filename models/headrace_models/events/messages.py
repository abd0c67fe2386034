"""The settings, queries, answers and results of event detection."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from headrace_models.local_time import zone
from headrace_models.messages import (
    DAY,
    HOUR,
    SECONDS,
    Count,
    Duration,
    Latitude,
    Longitude,
    Query,
    RegionalResult,
    Settings,
)

Status = Literal["started", "updated", "ended"]
Keywords = Annotated[list[str], Meta(description="The words that mark the event out, best first")]
Headline = Annotated[str, Meta(description="The text of its most typical tweet")]
Size = Annotated[int, Meta(description="Its tweets so far, with reposts")]
Score = Annotated[float, Meta(description="Chance gives its strongest burst once in 10 to this power")]
EventId = Annotated[str, Meta(description="The same in every result about one event")]
Start = Annotated[datetime, Meta(description="The time of its first tweet")]
Last = Annotated[datetime, Meta(description="The time of its latest report")]
Open = Annotated[bool, Meta(description="Whether it is still going on")]
Centre = Annotated[float | None, Meta(description="The centre of a local event")]
Radius = Annotated[float | None, Meta(description="Metres that hold three quarters of a local event")]


class EventSettings(Settings, frozen=True, kw_only=True):
    false_alerts: Annotated[
        float, Meta(ge=1e-6, le=1000, description="Alerts a day that chance alone may raise in a region")
    ] = 0.05
    min_reports: Annotated[
        int, Meta(ge=3, le=30, description="Independent reports that an event needs; a repost is half of one")
    ] = 5
    window: Annotated[Duration, Meta(description="The longest time over which a burst may build up")] = (
        3 * HOUR
    )
    quiet: Annotated[Duration, Meta(description="An event ends after this long without a report")] = HOUR
    warm_up: Annotated[
        float, SECONDS, Meta(ge=0, le=365 * DAY, description="How long a new region only learns")
    ] = DAY
    half_life: Annotated[Duration, Meta(description="How fast the usual shares of words fade")] = 14 * DAY
    retention: Annotated[Duration, Meta(description="How long ended events can be asked for")] = 30 * DAY
    ignore: Annotated[
        tuple[str, ...], Meta(max_length=10_000, description="Words and hashtags that never mark an event")
    ] = ()
    timezone: Annotated[str, Meta(max_length=64, description="The zone of the daily rhythm")] = "UTC"
    max_events: Annotated[int, Meta(ge=1, le=100_000, description="Events kept, open or ended")] = 2000
    max_tweets: Annotated[
        int, Meta(ge=256, le=1 << 24, description="Recent tweets kept, rounded up to a power of two")
    ] = 1 << 17
    max_words: Annotated[
        int, Meta(ge=256, le=1 << 24, description="Words kept, rounded up to a power of two")
    ] = 1 << 18

    def __post_init__(self) -> None:
        zone(self.timezone)


class EventQuery(Query, frozen=True, kw_only=True):
    window: Annotated[Duration, Meta(description="How far to look back from the query's time")] = DAY
    lat: Annotated[Latitude, Meta(description="Lists only local events near this point")] | None = None
    lon: Annotated[Longitude, Meta(description="Goes with lat")] | None = None
    radius: Annotated[float, Meta(ge=0, le=2.1e7, description="Metres from the point to an event's edge")] = (
        2000.0
    )
    count: Annotated[Count, Meta(description="At most this many events, the largest")] = 50


class Event(Struct, kw_only=True):
    """An event as it stands."""

    event: EventId
    open: Open
    start: Start
    last: Last
    keywords: Keywords
    headline: Headline
    tweets: Annotated[list[str], Meta(description="The ids of its most typical tweets")]
    size: Size
    score: Score
    lat: Centre = None
    lon: Centre = None
    radius: Radius = None


class EventAnswer(Struct, kw_only=True):
    events: Annotated[list[Event], Meta(description="The latest to start comes first")]
    total: Annotated[int, Meta(description="How many events match, listed or not")]
    warming_up: Annotated[bool, Meta(description="Whether the region is too new to raise events")]


class EventResult(RegionalResult, kw_only=True, tag="event"):
    """News of an event. `time` is when it was decided."""

    event: EventId
    status: Annotated[Status, Meta(description="An event starts once and ends once")]
    open: Open
    start: Start
    last: Last
    keywords: Keywords
    headline: Headline
    tweets: Annotated[list[str], Meta(description="Ids: all when it starts, and then the most typical")]
    size: Size
    score: Score
    lat: Centre = None
    lon: Centre = None
    radius: Radius = None
