"""Settings, queries and results of the sensors pipeline."""

import math
from datetime import datetime
from itertools import pairwise
from typing import Annotated, Literal

from msgspec import Meta, Struct

from headrace_models.local_time import zone
from headrace_models.messages import DAY, Duration, Query, Result, Settings

MAX_HORIZON = 256
MAX_RULES = 100
MAX_CUTS = 9
MAX_PATTERNS = 9
DEFAULT_STATES = 5

FaultKind = Literal["spike", "shift", "stuck", "silent"]
Steps = Annotated[int, Meta(ge=1, le=MAX_HORIZON)]
Glob = Annotated[str, Meta(min_length=1, max_length=256)]
Cuts = Annotated[list[float], Meta(min_length=1, max_length=MAX_CUTS)]
Sensor = Annotated[str, Meta(max_length=256, description="The sensor's id")]
Step = Annotated[float, Meta(description="Seconds between readings; 0 until the second reading")]
Values = Annotated[list[float], Meta(description="The median forecast for each step ahead")]
Lows = Annotated[list[float], Meta(description="The lower end of the 90% interval, for each step")]
Highs = Annotated[list[float], Meta(description="The upper end of the 90% interval, for each step")]
States = Annotated[list[list[float]], Meta(description="For each step, the chance of each monitor state")]


class AlertRule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1, max_length=100, description="The `rule` of its alerts")]
    sensors: Annotated[Glob, Meta(description="Which sensors, as a glob")] = "*"
    above: Annotated[float | None, Meta(description="Alert on values above this")] = None
    below: Annotated[float | None, Meta(description="Alert on values below this")] = None
    within: Annotated[Steps, Meta(description="How many steps to look ahead")] = 4
    probability: Annotated[float, Meta(ge=0.01, le=1, description="The chance that raises the alert")] = 0.5
    clear_after: Annotated[Steps, Meta(description="Calm readings in a row that clear the alert")] = 4

    def __post_init__(self) -> None:
        limits = [limit for limit in (self.below, self.above) if limit is not None]
        if not limits:
            raise ValueError(f"the alert rule {self.name!r} needs `above` or `below`")
        if not _rising(limits):
            raise ValueError(f"the alert rule {self.name!r} needs finite limits, with `below` under `above`")


class SensorSettings(Settings, frozen=True, kw_only=True):
    horizon: Annotated[Steps, Meta(description="Steps ahead in each forecast")] = 4
    thresholds: Annotated[
        dict[Glob, Cuts],
        Meta(
            max_length=MAX_RULES, description="Borders of the monitor states, by glob; else learnt quantiles"
        ),
    ] = {}
    alerts: Annotated[tuple[AlertRule, ...], Meta(max_length=MAX_RULES, description="Alert rules")] = ()
    timezone: Annotated[str, Meta(max_length=64, description="The zone of daily and weekly profiles")] = "UTC"
    max_fills: Annotated[int, Meta(ge=0, le=MAX_HORIZON, description="Most fills for one gap")] = 100
    silent_steps: Annotated[
        int, Meta(ge=2, le=1_000_000, description="Steps without a value before a `silent` fault")
    ] = 10
    min_silence: Annotated[Duration, Meta(description="The shortest pause that is a `silent` fault")] = 10.0
    forget_after: Annotated[Duration, Meta(description="How long a dead sensor is kept")] = 400 * DAY
    max_sensors: Annotated[int, Meta(ge=1, le=100_000_000, description="Most sensors in a shard")] = 1_000_000
    patterns: Annotated[
        int, Meta(ge=0, le=MAX_PATTERNS, description="HMMs in each sensor's library of patterns; 0 for none")
    ] = 0

    def __post_init__(self) -> None:
        zone(self.timezone)
        if not all(map(_rising, self.thresholds.values())):
            raise ValueError("each list of thresholds must be finite and rising")
        if len({len(cuts) for cuts in self.thresholds.values()}) > 1:
            raise ValueError("all lists of thresholds must have the same length")
        if len({rule.name for rule in self.alerts}) < len(self.alerts):
            raise ValueError("each alert rule needs a name of its own")

    @property
    def states(self) -> int:
        return next((len(cuts) + 1 for cuts in self.thresholds.values()), DEFAULT_STATES)


def _rising(numbers: list[float]) -> bool:
    return all(map(math.isfinite, numbers)) and all(a < b for a, b in pairwise(numbers))


class SensorQuery(Query, frozen=True, kw_only=True):
    sensor: Sensor
    horizon: Annotated[Steps | None, Meta(description="Steps ahead; by default the setting")] = None


class Forecast(Result, kw_only=True, tag="forecast"):
    """What a sensor will read in the steps after its reading at `time`."""

    sensor: Sensor
    step: Step
    values: Values
    low: Lows
    high: Highs
    states: States


class Fill(Result, kw_only=True, tag="fill"):
    """What a sensor would have read at `time`, when its reading was missing or failed."""

    sensor: Sensor
    value: Annotated[float, Meta(description="The estimate")]
    low: Annotated[float, Meta(description="The lower end of the 90% interval")]
    high: Annotated[float, Meta(description="The upper end of the 90% interval")]


class Fault(Result, kw_only=True, tag="fault"):
    """The start of an episode in which a sensor seems broken."""

    sensor: Sensor
    kind: Annotated[FaultKind, Meta(description="What is wrong")]


class Alert(Result, kw_only=True, tag="alert"):
    """A rule that began or ceased to hold for a sensor."""

    sensor: Sensor
    rule: Annotated[str, Meta(description="The rule's name")]
    status: Annotated[Literal["raised", "cleared"], Meta(description="What happened")]
    probability: Annotated[float, Meta(ge=0, le=1, description="The chance of passing the rule's limit")]


class SensorStatus(Struct, kw_only=True):
    """A sensor's latest forecast, and what is wrong with it."""

    sensor: Sensor
    time: Annotated[datetime, Meta(description="The time of the newest reading with a value")]
    value: Annotated[float, Meta(description="That reading")]
    step: Step
    values: Values
    low: Lows
    high: Highs
    states: States
    thresholds: Annotated[list[float], Meta(description="The borders of the monitor states")]
    fault: Annotated[FaultKind | None, Meta(description="The fault that is going on, if any")]
    alerts: Annotated[list[str], Meta(description="The rules that are raised")]


class History(Struct, kw_only=True):
    times: Annotated[list[datetime], Meta(description="Oldest first")]
    values: Annotated[list[float], Meta(description="As they were read")]


class SensorAnswer(SensorStatus, kw_only=True):
    history: Annotated[History, Meta(description="The latest readings")]
