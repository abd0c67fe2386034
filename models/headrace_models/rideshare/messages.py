"""The settings, query, answer and results of the rideshare model."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from headrace_models.local_time import zone
from headrace_models.messages import (
    DAY,
    HOUR,
    MINUTE,
    SECONDS,
    Latitude,
    Longitude,
    Query,
    RegionalResult,
    Settings,
)

_Walk = Annotated[float, SECONDS, Meta(ge=0, le=30 * MINUTE)]
_Chance = Annotated[float, Meta(ge=0, le=1)]
_Amount = Annotated[float, Meta(ge=0)]


class RideshareSettings(Settings, frozen=True, kw_only=True):
    spot_radius: Annotated[
        float, Meta(ge=20, le=1000, description="A rider can join a taxi that picks up within these metres.")
    ] = 150.0
    threshold: Annotated[_Chance, Meta(description="The least probability that is worth waiting for.")] = 0.3
    timezone: Annotated[str, Meta(max_length=64, description="The zone of the time of day.")] = "UTC"
    streets: Annotated[
        Annotated[str, Meta(max_length=4096)] | None,
        Meta(description="A file of GeoJSON lines or an OpenStreetMap extract."),
    ] = None
    half_life: Annotated[
        float, SECONDS, Meta(ge=DAY, le=3650 * DAY, description="The age at which a trip counts half.")
    ] = 21 * DAY
    history: Annotated[float, SECONDS, Meta(ge=DAY, le=366 * DAY, description="How long trips are kept.")] = (
        56 * DAY
    )
    max_trips: Annotated[
        int, Meta(ge=512, le=20_000_000, description="The most trips kept; the first to arrive go first.")
    ] = 2_000_000
    max_vehicles: Annotated[
        int, Meta(ge=1, le=1_000_000, description="The most vehicles followed at once.")
    ] = 100_000

    def __post_init__(self) -> None:
        zone(self.timezone)


class RideshareQuery(Query, frozen=True, kw_only=True):
    from_lat: Annotated[Latitude, Meta(description="Where the rider is.")]
    from_lon: Annotated[Longitude, Meta(description="Where the rider is.")]
    to_lat: Annotated[Latitude, Meta(description="Where the rider is going.")]
    to_lon: Annotated[Longitude, Meta(description="Where the rider is going.")]
    walk_start: Annotated[_Walk, Meta(description="The longest walk to a spot.")] = 8 * MINUTE
    walk_end: Annotated[_Walk, Meta(description="The longest walk from the drop-off.")] = 8 * MINUTE
    wait: Annotated[
        float, SECONDS, Meta(ge=0, le=HOUR, description="The rider gives up walk_start + wait after asking.")
    ] = 8 * MINUTE
    count: Annotated[int, Meta(ge=1, le=10, description="The most spots to give.")] = 3


class Spot(Struct, frozen=True, kw_only=True):
    lat: Annotated[Latitude, Meta(description="Where to stand.")]
    lon: Annotated[Longitude, Meta(description="Where to stand.")]
    probability: Annotated[_Chance, Meta(description="The chance of a ride here before the deadline.")]
    walk: Annotated[_Amount, Meta(description="Seconds on foot to get here; 0 is staying put.")]
    expected_wait: Annotated[
        _Amount, Meta(description="Mean seconds from arriving here to the ride, if one comes in time.")
    ]
    street: Annotated[str | None, Meta(description="The street's name, where it is known.")] = None


class Advice(Struct, frozen=True, kw_only=True):
    should_wait: Annotated[bool, Meta(description="Whether the best spot reaches the threshold.")]
    spots: Annotated[list[Spot], Meta(min_length=1, description="Best first.")]


class Trip(RegionalResult, kw_only=True, tag="trip"):
    """A trip found in GPS points, from its first occupied point to its last. `time` is its end."""

    vehicle: Annotated[str, Meta(description="The taxi.")]
    start: Annotated[datetime, Meta(description="The time of the pick-up.")]
    end: Annotated[datetime, Meta(description="The time of the drop-off.")]
    from_lat: Annotated[Latitude, Meta(description="The pick-up.")]
    from_lon: Annotated[Longitude, Meta(description="The pick-up.")]
    to_lat: Annotated[Latitude, Meta(description="The drop-off.")]
    to_lon: Annotated[Longitude, Meta(description="The drop-off.")]


class BusyPlace(Struct, frozen=True, kw_only=True):
    lat: Annotated[Latitude, Meta(description="The mean of the pick-ups.")]
    lon: Annotated[Longitude, Meta(description="The mean of the pick-ups.")]
    pickups: Annotated[int, Meta(ge=1, description="Pick-ups in the region's newest hour.")]
    street: Annotated[str | None, Meta(description="The street's name, where it is known.")] = None
