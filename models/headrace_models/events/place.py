"""Whether an event is local, and where."""

import math

import numpy as np
from msgspec import Struct

from headrace_models.batches import Floats
from headrace_models.events.bursts import surprise
from headrace_models.events.memory import Records
from headrace_models.events.recent import at
from headrace_models.geography import distance
from headrace_models.jit import kernel

_INSIDE = 0.75
_LEAST_RADIUS = 50.0
_BACKGROUND_TWEETS = 2000
_MOST_BACKGROUND = 0.25
_LEAST_SURPRISE = 4.0


class Circle(Struct, array_like=True):
    lat: float
    lon: float
    radius: float

    @property
    def reach(self) -> float:
        """How far from the centre a tweet may be and still belong."""
        return 2 * self.radius + 400

    def is_within(self, lat: float, lon: float, metres: float) -> bool:
        return distance(self.lat, self.lon, lat, lon) <= metres


@kernel
def _background_share(tweets: Records, newest: int, lat: float, lon: float, radius: float) -> float:
    """The share of the latest located tweets, other than those of events, that lie in a circle."""
    inside = located = 0
    for number in range(newest, max(0, newest - len(tweets)), -1):
        tweet = tweets[at(tweets, number)]
        if tweet["weight"] and not tweet["event"] and not math.isnan(tweet["lat"]):
            located += 1
            inside += distance(lat, lon, tweet["lat"], tweet["lon"]) <= radius
            if located == _BACKGROUND_TWEETS:
                break
    return (inside + 0.5) / (located + 1)


@kernel
def _distances(lats: Floats, lons: Floats) -> Floats:
    apart = np.zeros((len(lats), len(lats)))
    for one in range(len(lats)):
        for other in range(one):
            apart[one, other] = apart[other, one] = distance(lats[one], lons[one], lats[other], lons[other])
    return apart


def locate(points: list[tuple[float, float]], tweets: Records, newest: int) -> Circle | None:
    """The circle that holds three quarters of the points, if few of the region's other tweets are in it."""
    points = [point for point in points if not math.isnan(point[0])]
    if len(points) < 3:
        return None
    lats, lons = (np.array(column) for column in zip(*points, strict=True))
    inside = math.ceil(_INSIDE * len(points))
    radii = np.sort(_distances(lats, lons))[:, inside - 1]
    lat, lon = points[radii.argmin()]
    radius = max(_LEAST_RADIUS, float(radii.min()))
    share = _background_share(tweets, newest, lat, lon, radius)
    if share > _MOST_BACKGROUND or surprise(inside - 1.0, share * (len(points) - 1)) < _LEAST_SURPRISE:
        return None
    return Circle(lat, lon, radius)
