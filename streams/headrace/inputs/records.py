"""The records of the five input streams, and their limits."""

import sys
from typing import Annotated

from msgspec import Meta, Struct

from headrace_models.batches import Batch, Checkins, Positions, Readings, Trips, Tweets
from headrace_models.messages import Latitude, Longitude

MAX_RECORD_BYTES = 256 * 1024
MAX_DEPTH = 100
MAX_ID = 256
MAX_TEXT = 100_000
REGION_PATTERN = r"^[^\x00-\x1f\x7f-\x9f]+$"

Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID)] | int
OptionalId = Annotated[str, Meta(max_length=MAX_ID)] | int | None
Text = Annotated[str, Meta(max_length=MAX_TEXT)] | None
Number = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Rating = Annotated[float, Meta(ge=0, le=4)]
Time = Annotated[str | float, Meta(description="ISO 8601, or seconds or milliseconds since the epoch")]
# The pattern is matched once for each distinct region of a fetch, not for each record.
Region = Annotated[
    Annotated[str, Meta(max_length=MAX_ID, extra_json_schema={"pattern": REGION_PATTERN})] | int | None,
    Meta(description="An independent city or tenant; `default` if absent"),
]


class Reading(Struct, gc=False):
    """What one sensor read at one time."""

    sensor: Id
    time: Time
    value: Annotated[Number | None, Meta(description="Null for a failed reading")]


class Position(Struct, gc=False):
    """Where a vehicle was, and whether it had a passenger."""

    vehicle: Id
    time: Time
    lat: Latitude
    lon: Longitude
    occupied: bool
    region: Region = None


class Trip(Struct, gc=False):
    """A finished ride."""

    start: Time
    end: Time
    from_lat: Latitude
    from_lon: Longitude
    to_lat: Latitude
    to_lon: Longitude
    vehicle: OptionalId = None
    region: Region = None


class Checkin(Struct, gc=False):
    """A visit to a place."""

    time: Time
    category: Id
    lat: Latitude
    lon: Longitude
    venue: OptionalId = None
    user: OptionalId = None
    name: Annotated[OptionalId, Meta(description="The venue's name")] = None
    rating: Rating | None = None
    text: Annotated[Text, Meta(description="A review or a description of the venue")] = None
    region: Region = None


class Tweet(Struct, gc=False):
    """A short post, or the deletion of one."""

    time: Time
    text: Annotated[Text, Meta(description="Required, but for a deletion")] = None
    id: Annotated[OptionalId, Meta(description="Required for a deletion")] = None
    user: OptionalId = None
    lat: Latitude | None = None
    lon: Longitude | None = None
    repost: bool | None = None
    deleted: bool | None = None
    region: Region = None


RECORDS: dict[str, type[Struct]] = {
    "readings": Reading,
    "gps": Position,
    "trips": Trip,
    "checkins": Checkin,
    "tweets": Tweet,
}
BATCHES: dict[str, type[Batch]] = {
    "readings": Readings,
    "gps": Positions,
    "trips": Trips,
    "checkins": Checkins,
    "tweets": Tweets,
}
