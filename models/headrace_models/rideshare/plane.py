"""A flat map around one place, in metres east and north. Over a walk it errs by about a thousandth."""

import math

from headrace_models.geography import EARTH_RADIUS
from headrace_models.jit import inline

DEGREE = EARTH_RADIUS * math.pi / 180

Plane = tuple[float, float, float]
"""The latitude and longitude of the middle, and the metres in a degree of longitude there."""


def plane_at(lat: float, lon: float) -> Plane:
    return float(lat), float(lon), DEGREE * max(math.cos(math.radians(lat)), 1e-6)


@inline
def wrapped(degrees: float) -> float:
    """The same longitude, or difference of longitudes, between -180 and 180."""
    return degrees - 360.0 * ((degrees > 180.0) - (degrees < -180.0))


@inline
def offset(plane: Plane, lat: float, lon: float) -> tuple[float, float]:
    return wrapped(lon - plane[1]) * plane[2], (lat - plane[0]) * DEGREE


def place(plane: Plane, east: float, north: float) -> tuple[float, float]:
    """The latitude and longitude at an offset, to a tenth of a metre."""
    lat, lon = plane[0] + north / DEGREE, math.remainder(plane[1] + east / plane[2], 360)
    return round(max(-90.0, min(90.0, lat)), 6), round(lon, 6)
