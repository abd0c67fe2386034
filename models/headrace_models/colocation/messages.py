"""The settings, query, answer and result of the co-location model."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from headrace_models.messages import DAY, HOUR, Duration, Query, RegionalResult, Settings

MeasureName = Literal["utility", "participation"]
Share = Annotated[float, Meta(ge=0, le=1)]
Categories = Annotated[tuple[str, ...], Meta(description="In alphabetical order.")]
DEFAULT_THRESHOLDS = {"utility": 0.01, "participation": 0.2}


class ColocationSettings(Settings, frozen=True, kw_only=True):
    distance: Annotated[float, Meta(ge=0.01, le=1e7, description="Most metres between neighbours.")] = 100.0
    window: Annotated[Duration, Meta(description="How long a check-in keeps an instance alive.")] = 21 * DAY
    max_size: Annotated[int, Meta(ge=2, le=8, description="Most categories in a pattern.")] = 4
    measure: Annotated[MeasureName, Meta(description="Utility ratio or participation index.")] = "utility"
    threshold: Annotated[
        Share | None, Meta(description="The least score: by default 0.01 for utility, 0.2 for participation.")
    ] = None
    utilities: Annotated[
        dict[str, Annotated[float, Meta(ge=0, le=1e15)]],
        Meta(description="The value of one instance of each category; 1 where not given."),
    ] = field(default_factory=dict)
    step: Annotated[Duration, Meta(description="The event time between judgements of the list.")] = HOUR
    max_listed: Annotated[
        int, Meta(ge=1, le=10**7, description="Most patterns in an answer, and most that stand as entered.")
    ] = 50_000
    max_instances: Annotated[int, Meta(ge=1, le=10**8, description="Most instances alive.")] = 1_000_000
    max_patterns: Annotated[
        int, Meta(ge=1, le=10**8, description="Most patterns that are counted, whatever their score.")
    ] = 20_000_000
    max_neighbours: Annotated[
        int, Meta(ge=1, le=50_000, description="Most distinct places within `distance` of a new one.")
    ] = 5_000
    max_combinations: Annotated[
        int,
        Meta(ge=1, le=10**9, description="Most patterns of the categories within half of `distance`."),
    ] = 2_000_000

    def __post_init__(self) -> None:
        if self.step < 1:
            raise ValueError("step must be at least one second")

    @property
    def least_score(self) -> float:
        return DEFAULT_THRESHOLDS[self.measure] if self.threshold is None else self.threshold


class ColocationQuery(Query, frozen=True, kw_only=True):
    count: Annotated[
        Annotated[int, Meta(ge=1, le=10**7)] | None, Meta(description="Only so many of the best patterns.")
    ] = None
    category: Annotated[
        Annotated[str, Meta(max_length=256)] | None, Meta(description="Only patterns with this category.")
    ] = None
    measure: Annotated[MeasureName | None, Meta(description="In place of the setting.")] = None
    threshold: Annotated[Share | None, Meta(description="In place of the setting.")] = None
    examples: Annotated[
        int, Meta(ge=0, le=10, description="Example cliques for each of the 20 best patterns.")
    ] = 3


class Place(Struct, frozen=True):
    category: Annotated[str, Meta(description="One of the pattern's.")]
    lat: Annotated[float, Meta(description="Degrees north.")]
    lon: Annotated[float, Meta(description="Degrees east.")]
    venue: Annotated[str | None, Meta(description="Null for a record that named none.")]


class Pattern(Struct, frozen=True, omit_defaults=True):
    categories: Categories
    score: Annotated[float, Meta(description="The utility ratio or the participation index.")]
    participants: Annotated[
        tuple[int, ...], Meta(description="For each category, its instances that stand in a clique.")
    ]
    participation: Annotated[
        tuple[float, ...], Meta(description="The same as a share of the category's instances.")
    ]
    examples: Annotated[
        tuple[tuple[Place, ...], ...], Meta(description="Recent cliques that share no place.")
    ] = ()


class ColocationAnswer(Struct, frozen=True, kw_only=True):
    as_of: Annotated[datetime | None, Meta(description="The time of the newest record.")]
    instances: Annotated[int, Meta(description="How many are alive.")]
    measure: Annotated[MeasureName, Meta(description="What the scores are.")]
    threshold: Annotated[float, Meta(description="The least score.")]
    total: Annotated[int, Meta(description="How many patterns match, listed or not.")]
    patterns: Annotated[list[Pattern], Meta(description="Best first.")]


class PatternChange(RegionalResult, kw_only=True, tag="pattern"):
    status: Annotated[Literal["entered", "left"], Meta(description="Which way it crossed the threshold.")]
    categories: Categories
    score: Annotated[float, Meta(description="At the end of the step; 0 without a clique.")]


def rounded(score: float) -> float:
    """Enough digits to tell one instance in a hundred million."""
    return round(score, 9)
