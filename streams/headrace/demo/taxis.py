"""The city's taxis. Each has three turns an hour, in which it may be hired, and drives along the grid."""

from typing import NamedTuple

import numpy as np

from headrace.demo.grid import BLOCK_METRES, Points, lat_lon
from headrace.demo.plan import DISTRICT_SHARES, Plan, scatter
from headrace_models.batches import Flags, Floats, Positions, Trips
from headrace_models.messages import HOUR

_TAXIS = 150
_TURNS = 3
_TURN_SECONDS = int(HOUR) // _TURNS
_REPORT_SECONDS = 30
_METRES_A_SECOND = 8
_GPS_ERROR_METRES = 5
_CENTRAL_DISTRICTS = 2


class Rides(NamedTuple):
    """A row for each taxi and a column for each turn. An unhired taxi cruises the same way, empty."""

    start: Floats
    seconds: Floats
    origin: Points
    destination: Points
    hired: Flags


class Taxis:
    def __init__(self, plan: Plan) -> None:
        self._plan, count = plan, plan.scaled(_TAXIS)
        self._names = np.array([f"taxi-{number + 1:03}" for number in range(count)], object)
        self._borough = np.arange(count) % plan.boroughs
        self._delay = plan.random("taxis").integers(_TURN_SECONDS, size=(count, 1))

    def _rides(self, hour: int) -> Rides:
        plan, random, shape = self._plan, self._plan.random("rides", hour), (len(self._names), _TURNS)
        start = hour * HOUR + self._delay + np.arange(_TURNS) * _TURN_SECONDS
        source, target = random.choice(len(DISTRICT_SHARES), (2, start.size), p=DISTRICT_SHARES)
        target = np.where(source == target, (target + 1) % len(DISTRICT_SHARES), target)
        # People ride to the centre in the morning, and home after noon.
        outward = source < _CENTRAL_DISTRICTS
        turned = (outward == (plan.hour_of_day(start.ravel()) < 12)) & (random.random(start.size) < 0.4)
        source, target = np.where(turned, target, source), np.where(turned, source, target)
        borough, at_rank = self._borough.repeat(_TURNS), random.random(start.size) < 0.55
        origin = plan.near(random, borough, source, np.where(at_rank, 0.4, 2.5)).reshape(shape)
        destination = plan.near(random, borough, target, 1.6).reshape(shape)
        seconds = 120 + _blocks(destination - origin) * BLOCK_METRES / _METRES_A_SECOND
        hired = random.random(shape) < plan.busyness(start)
        return Rides(start, seconds.clip(max=0.7 * _TURN_SECONDS).round(), origin, destination, hired)

    def trips(self, hour: int) -> Trips:
        rides = self._rides(hour)
        hired = rides.hired
        from_lat, from_lon = lat_lon(rides.origin[hired])
        to_lat, to_lon = lat_lon(rides.destination[hired])
        return Trips.of(
            vehicle=self._names[hired.nonzero()[0]],
            start=rides.start[hired],
            time=(rides.start + rides.seconds)[hired],
            from_lat=from_lat,
            from_lon=from_lon,
            to_lat=to_lat,
            to_lon=to_lon,
        )

    def positions(self, hour: int) -> Positions:
        rides = self._rides(hour)
        next_origin = np.hstack([rides.origin[:, 1:], self._rides(hour + 1).origin[:, :1]])[..., None]
        start, seconds, origin, destination, hired = Rides._make(column[..., None] for column in rides)
        elapsed = np.arange(0, _TURN_SECONDS, _REPORT_SECONDS)
        riding = elapsed <= seconds
        point = np.where(
            riding,
            _along(origin, destination, elapsed / seconds),
            _along(destination, next_origin, (elapsed - seconds) / (_TURN_SECONDS - seconds)),
        ).ravel()
        error = scatter(self._plan.random("gps", hour), len(point)) * _GPS_ERROR_METRES / BLOCK_METRES
        lat, lon = lat_lon(point + error)
        return Positions.of(
            vehicle=self._names.repeat(_TURNS * len(elapsed)),
            time=(start + elapsed).ravel(),
            lat=lat,
            lon=lon,
            occupied=(riding & hired).ravel(),
        )


def _blocks(way: Points) -> Floats:
    return np.abs(way.real) + np.abs(way.imag)


def _along(origin: Points, destination: Points, share: Floats) -> Points:
    """The point at a share of the way that goes east or west first."""
    way = destination - origin
    gone = share * _blocks(way)
    across = np.minimum(gone, np.abs(way.real))
    point: Points = origin + np.sign(way.real) * across + np.sign(way.imag) * (gone - across) * 1j
    return point
