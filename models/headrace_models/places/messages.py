"""The settings, queries and answers of `places`."""

from typing import Annotated

from msgspec import Meta, Struct

from headrace_models.local_time import zone
from headrace_models.messages import Count, Latitude, Longitude, Query, Settings

Metres = Annotated[float, Meta(gt=0, le=20_100_000)]
Cap = Annotated[int, Meta(ge=16, le=1_000_000_000)]


class PlacesSettings(Settings, frozen=True, kw_only=True):
    timezone: Annotated[str, Meta(max_length=64, description="The zone of hours and weekdays")] = "UTC"
    radius: Annotated[Metres, Meta(description="How far away a suggestion may be, in metres")] = 50_000.0
    min_visitors: Annotated[
        int, Meta(ge=1, le=1000, description="A venue with fewer visitors is suggested only to them")
    ] = 3
    variety: Annotated[
        float, Meta(ge=0, le=0.9, description="The largest cut in a score for each repeat of a category")
    ] = 0.2
    max_venues: Annotated[Cap, Meta(description="Beyond this, the least visited are forgotten")] = 2_000_000
    max_users: Annotated[Cap, Meta(description="Beyond this, the longest absent are forgotten")] = 500_000
    max_ties: Annotated[
        Cap, Meta(description="Pairs of user and venue; beyond this, the longest absent users are forgotten")
    ] = 20_000_000

    def __post_init__(self) -> None:
        zone(self.timezone)


class PlacesQuery(Query, frozen=True, kw_only=True):
    lat: Annotated[Latitude, Meta(description="Where the user is")]
    lon: Annotated[Longitude, Meta(description="Where the user is")]
    user: Annotated[str, Meta(max_length=256, description="Who is asking")] | None = None
    count: Annotated[Count, Meta(description="How many places to list")] = 10
    new_only: Annotated[bool, Meta(description="Leave out places that the user has visited")] = False
    radius: Annotated[Metres, Meta(description="Replaces the setting of this name")] | None = None


class Place(Struct, kw_only=True):
    venue: str
    name: Annotated[str | None, Meta(description="The latest name that a check-in gave")]
    category: str
    lat: Latitude
    lon: Longitude


class Suggestion(Place, kw_only=True):
    score: Annotated[float, Meta(ge=0, le=1, description="The place's share of the user's likely choices")]
    liking: Annotated[float, Meta(ge=0, le=1, description="The chance of a like, not a dislike")] | None
    distance: Annotated[int, Meta(ge=0, description="Metres from the user, in a straight line")]
    why: Annotated[str, Meta(description="What raised the place most")]
    description: Annotated[str, Meta(max_length=512, description="Whole sentences from its best texts")]


class PopularPlace(Place, kw_only=True):
    visits: Annotated[float, Meta(ge=0, description="Recent check-ins, fading with a half-life of two hours")]


class PlacesAnswer(Struct, kw_only=True):
    places: Annotated[list[Suggestion], Meta(max_length=100, description="Best first")]
