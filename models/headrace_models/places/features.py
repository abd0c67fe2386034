"""What the rankers see of a candidate: each feature's name, its weight before training, and its reason."""

import math
from typing import NamedTuple

import numpy as np

from headrace_models.jit import inline, kernel
from headrace_models.places.tables import (
    BUZZ_SPAN,
    FAME_SPAN,
    LINKS,
    NONE,
    TREND_SPAN,
    City,
    Records,
    Situation,
    Slots,
    category_pair,
    hour_bin,
    squared_metres,
)
from headrace_models.ranking import Singles


class Feature(NamedTuple):
    name: str
    prior: float = 0.0
    reason: str = ""
    true_above: float = math.inf
    """A reason is given only if one of its features is above this, so that its words hold."""


NEAR, POPULAR, AT_THIS_HOUR = "close by", "popular", "good at this hour"
FOLLOWS, REGULAR, RECENT = "often the next stop from here", "you go here often", "you were here lately"
USUAL_TIME, USUAL_NEXT = "you often go at this time", "your usual next stop"
YOUR_KIND, YOUR_AREA = "your kind of place", "near places you go to"
LINKED = "often visited with places of yours"
KINDRED, BUSY = "people with your habits go here", "busy lately"

_OF_ANY_PLACE = (
    Feature("near", 1.0, NEAR, 0.0),
    Feature("walkable", 0.0, NEAR),
    Feature("in_reach", 0.3, NEAR),
    Feature("fame", 0.6, POPULAR, 1.6),
    Feature("trade", 0.0, POPULAR, 1.5),
    Feature("trend", 0.2, BUSY, 2.0),
    Feature("buzz", 0.2, BUSY, 1.9),
    Feature("hour", 0.7, AT_THIS_HOUR, 0.3),
    Feature("category_hour", 0.0, AT_THIS_HOUR),
    Feature("category_novelty"),
    Feature("category_follows", 0.3, FOLLOWS),
    Feature("onward", 0.5, FOLLOWS, 1.0),
    Feature("inward", 0.2, FOLLOWS),
    Feature("gap"),
)
RETURN_FEATURES = (
    *(feature._replace(prior=feature.prior / 4) for feature in _OF_ANY_PLACE),
    Feature("visits", 0.4, REGULAR, 1.0),
    Feature("month", 0.4, REGULAR),
    Feature("week", 0.3, RECENT),
    Feature("lately", 0.2, RECENT, 0.0),
    Feature("order", 0.0, RECENT),
    Feature("today"),
    Feature("same_minutes", 0.3, USUAL_TIME),
    Feature("same_hours", 0.3, USUAL_TIME, 1.1),
    Feature("same_kind_of_day", 0.2, USUAL_TIME),
    Feature("same_weekday", 0.2, USUAL_TIME),
    Feature("after_here", 0.4, USUAL_NEXT, 1.2),
    Feature("after_here_now", 0.2, USUAL_NEXT),
    Feature("after_same_gap", 0.2, USUAL_NEXT),
    Feature("after_same_two", 0.2, USUAL_NEXT),
    Feature("soon_after_here", 0.1, USUAL_NEXT),
    Feature("before_here", 0.1, USUAL_NEXT),
    Feature("same_gap"),
    Feature("times_here"),
    Feature("somewhere_new", 2.0),
    Feature("novelty", 1.0),
)
DISCOVERY_FEATURES = (
    *_OF_ANY_PLACE,
    Feature("area", 0.5, YOUR_AREA),
    Feature("block", 0.2, YOUR_AREA, 0.7),
    Feature("recent_area", 0.2, YOUR_AREA, 1.2),
    Feature("category_visits", 0.1, YOUR_KIND),
    Feature("category_places", 0.3, YOUR_KIND, 0.4),
    Feature("kin", 0.3, KINDRED, 0.2),
    Feature("kin_share", 0.3, KINDRED),
    Feature("companion", 0.3, KINDRED),
    Feature("linked", 0.3, LINKED, 0.5),
    Feature("visitors", 0.0, POPULAR, 0.8),
)
RETURN_ROW = np.dtype([(feature.name, "f4") for feature in RETURN_FEATURES])
DISCOVERY_ROW = np.dtype([(feature.name, "f4") for feature in DISCOVERY_FEATURES])

_PRIOR_VISITS = 8.0  # A venue's hours start as this many visits at the hours of its category.
_TOWN_SPEED = 8.0


@inline
def log(value: float | np.float32) -> float:
    """In single precision, which takes half the time."""
    return math.log(np.float32(value))


@inline
def matrix(rows: Records) -> Singles:
    return rows.view(np.float32).reshape(len(rows), rows.itemsize // 4)


@inline
def _around(hours: Records, hour: int) -> float:
    """Visits per hour at about this hour, the other kind of day counting for a fifth."""
    day, other = hour // 24 * 24, 24 - hour // 24 * 24
    total = 0.0
    for shift, weight in ((23, 0.25), (0, 0.5), (1, 0.25)):
        near = (hour + shift) % 24
        total += weight * (0.8 * hours[day + near] + 0.2 * hours[other + near])
    return total


@kernel
def describe_places(rows: Records, slots: Slots, city: City, situation: Situation) -> None:
    """Fill in the features that do not depend on the user."""
    venues, categories, moves, here = city.venues, city.categories, city.category_moves, situation.here
    hour, gap = hour_bin(situation.minute), log((300 + situation.gap) / 7200) / 2
    checkins = city.totals[0].visits
    for i, slot in enumerate(slots):
        row, venue = rows[i], venues[slot]
        category, metres = categories[venue.category], math.sqrt(squared_metres(venue, situation))
        row.gap = gap
        row.near = -log((100 + metres) / 2000)
        row.walkable = 2 / (1 + (metres / 200) ** 2)
        row.in_reach = -log(1 + metres / (_TOWN_SPEED * (60 + situation.gap)))
        row.fame = max(venue.fame - situation.now / FAME_SPAN, -3.0)
        row.trade = max(venue.trade - situation.now / FAME_SPAN, -3.0) / 2
        row.trend = max(venue.trend - situation.now / TREND_SPAN + 3, 0.0) / 2
        row.buzz = max(venue.buzz - situation.now / BUZZ_SPAN + 3, 0.0) / 2
        usual, total = (_around(category.hours, hour) + 0.5) / (category.visits + 24), _PRIOR_VISITS
        for other in range(len(venue.hours)):
            total += venue.hours[other]
        row.hour = log(48 * (_around(venue.hours, hour) + _PRIOR_VISITS * usual) / total)
        row.category_hour = log(48 * usual)
        row.category_novelty = log(3 * (category.first_visits + 1) / (category.visits + 3))
        if here != NONE:
            origin = venues[here]
            by_chance = categories[origin.category].visits * category.visits / checkins / 2
            seen = moves[category_pair(origin.category, venue.category)]
            row.category_follows = log((seen + 3) / (by_chance + 3))
            for link in range(LINKS):
                if origin.links[link] == slot:
                    row.onward, row.inward = log(1 + origin.onward[link]), log(1 + origin.inward[link])
