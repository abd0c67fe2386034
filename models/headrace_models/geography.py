"""Places on a sphere. Points are metres in three dimensions, which has no date line and no poles."""

import math

from headrace_models.jit import inline

EARTH_RADIUS = 6_371_008.8


@inline
def point(lat: float, lon: float) -> tuple[float, float, float]:
    phi, lam = math.radians(lat), math.radians(lon)
    ring = EARTH_RADIUS * math.cos(phi)
    return ring * math.cos(lam), ring * math.sin(lam), EARTH_RADIUS * math.sin(phi)


@inline
def coordinates(x: float, y: float, z: float) -> tuple[float, float]:
    """The latitude and longitude in the direction of a point, or of a sum of points."""
    return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


@inline
def chord(distance: float) -> float:
    """The straight line between two points that are a great-circle `distance` apart."""
    return 2 * EARTH_RADIUS * math.sin(min(distance / (2 * EARTH_RADIUS), math.pi / 2))


@inline
def distance(lat1: float, lon1: float, lat2: float, lon2: float) -> float:
    """Great-circle metres, by the haversine formula."""
    across = math.sin(math.radians(lon2 - lon1) / 2) ** 2
    along = math.sin(math.radians(lat2 - lat1) / 2) ** 2
    haversine = along + math.cos(math.radians(lat1)) * math.cos(math.radians(lat2)) * across
    return 2 * EARTH_RADIUS * math.asin(min(1.0, math.sqrt(haversine)))
