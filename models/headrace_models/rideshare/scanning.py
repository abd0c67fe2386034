"""Passes over the log of trips. A long log is sampled by blocks, which bounds the time of a query."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Floats
from headrace_models.jit import inline, kernel
from headrace_models.rideshare.plane import DEGREE, Plane, offset
from headrace_models.rideshare.rhythm import RECENT, RECENT_FADE
from headrace_models.rideshare.tracking import Records
from headrace_models.rideshare.trip_log import BLOCK, cell, slot_of

NEIGHBOURHOOD = 400.0
"""Recent demand is compared with the usual within these metres of a spot."""

FITTING = np.dtype([(name, "f4") for name in ("east", "north", "sharp", "broad")])
_MOST_BLOCKS = 3000
_MOST_FITTING = 16_000
_MOST_USUAL_BLOCKS = 300

Box = tuple[np.uint8, np.uint8, np.uint8, np.uint8]
Zone = tuple[Plane, float]
"""The places within some metres of the middle of a plane."""
Raster = NDArray[np.bool_]
"""Which cells of the square around a zone can be reached on foot, by east and north. Empty if all can."""


@inline
def _box(plane: Plane, radius: float) -> Box:
    """The first cell and the count of further ones, by latitude and longitude, that cover a zone."""
    south, north = cell(plane[0] - radius / DEGREE), cell(plane[0] + radius / DEGREE)
    west, east = cell(plane[1] - radius / plane[2]), cell(plane[1] + radius / plane[2])
    return np.uint8(south), np.uint8(min(north - south, 255)), np.uint8(west), np.uint8(min(east - west, 255))


@inline
def _inside(box: Box, lat: np.uint8, lon: np.uint8) -> Any:
    return (np.uint8(lat - box[0]) <= box[1]) & (np.uint8(lon - box[2]) <= box[3])


@kernel
def _sieve(blocks: Records, size: int, chosen: Floats, origin: Box, destination: Box) -> NDArray[np.int32]:
    """The rows in the blocks where `chosen` is not 0 that may go from one box to the other."""
    rows, count = np.empty(np.count_nonzero(chosen) * BLOCK + 1, np.int32), 0
    passed = np.empty(BLOCK, np.uint8)
    words = passed.view(np.uint64)
    for number in range(len(blocks)):
        if chosen[number] == 0:
            continue
        block = blocks[number]
        from_lat, from_lon, to_lat, to_lon = (
            block["from_lat"],
            block["from_lon"],
            block["to_lat"],
            block["to_lon"],
        )
        for i in range(BLOCK):
            passed[i] = _inside(origin, from_lat[i], from_lon[i]) & _inside(destination, to_lat[i], to_lon[i])
        for word in range(len(words)):
            if words[word]:
                for i in range(8 * word, 8 * word + 8):
                    rows[count] = number * BLOCK + i
                    count += passed[i]
    while count and rows[count - 1] >= size:
        count -= 1
    return rows[:count]


@inline
def _ends_in(trip: Any, destination: Zone, walkable: Raster) -> bool:
    plane, radius = destination
    east, north = offset(plane, trip["to_lat"], trip["to_lon"])
    if east**2 + north**2 >= radius**2:
        return False
    scale = len(walkable) / (2 * radius)
    return len(walkable) == 0 or bool(walkable[int((east + radius) * scale), int((north + radius) * scale)])


@kernel
def _during(blocks: Records, since: float, until: float) -> Floats:
    chosen = np.empty(len(blocks))
    for number in range(len(blocks)):
        chosen[number] = blocks[number]["latest"] >= since and blocks[number]["earliest"] <= until
    return chosen


@kernel
def _sample(chosen: Floats, most: float) -> None:
    """Keep about `most` of the chosen blocks, evenly spread, and scale them up to stand for the others."""
    share, step = most / max(1, int(np.count_nonzero(chosen))), 0
    for number in range(len(chosen)):
        if share < 1 and chosen[number]:
            # Steps of the golden ratio cannot fall in with the rhythm of the day.
            step += 1
            chosen[number] = chosen[number] / share if step * 0.6180339887498949 % 1 < share else 0.0


@kernel
def fitting_trips(
    trips: Records, blocks: Records, origin: Zone, destination: Zone, walkable: Raster,
    now: float, first_slot: int, weights: Records,
) -> Records:  # fmt: skip
    """Where the trips from one zone to the other that ended before `now` began, and their weights."""
    chosen = _during(blocks, -math.inf, now)
    _sample(chosen, float(_MOST_BLOCKS))
    rows = _sieve(
        blocks, len(trips), chosen, _box(origin[0], origin[1]), _box(destination[0], destination[1])
    )
    stride = len(rows) // _MOST_FITTING + 1
    fitting, count = np.empty(len(rows) // stride + 1, FITTING), 0
    for row in rows[::stride]:
        trip = trips[row]
        east, north = offset(origin[0], trip["from_lat"], trip["from_lon"])
        slot = slot_of(trip["start"]) - first_slot
        if east**2 + north**2 > origin[1] ** 2 or not _ends_in(trip, destination, walkable):
            continue
        if trip["start"] + trip["duration"] <= now and 0 <= slot < len(weights):
            found, scale = fitting[count], chosen[row // BLOCK] * stride
            found["east"], found["north"] = east, north
            found["sharp"], found["broad"] = weights[slot]["sharp"] * scale, weights[slot]["broad"] * scale
            count += 1
    return fitting[:count]


@inline
def _is_near(spot: Any, east: float, north: float) -> Any:
    return (east - spot["east"]) ** 2 + (north - spot["north"]) ** 2 <= NEIGHBOURHOOD**2


@kernel
def usual_shares(
    trips: Records, blocks: Records, plane: Plane, spots: Records, first_slot: int, weights: Records
) -> None:
    """Give each spot the `usual` share of the region's pick-ups that are in its neighbourhood."""
    chosen = np.zeros(len(blocks))
    weighted = np.zeros(len(weights) + 1, np.int64)
    for slot in range(len(weights)):
        weighted[slot + 1] = weighted[slot] + (weights[slot]["usual"] > 0)
    for number in range(len(blocks)):
        first = min(max(slot_of(blocks[number]["earliest"]) - first_slot, 0), len(weights))
        stop = min(max(slot_of(blocks[number]["latest"]) - first_slot + 1, 0), len(weights))
        chosen[number] = weighted[stop] > weighted[first]
    _sample(chosen, float(_MOST_USUAL_BLOCKS))
    farthest = 0.0
    for spot in spots:
        farthest = max(farthest, abs(spot["east"]), abs(spot["north"]))
    near, anywhere = _box(plane, farthest + NEIGHBOURHOOD), _box(plane, 90 * DEGREE)
    for row in _sieve(blocks, len(trips), chosen, near, anywhere):
        trip = trips[row]
        slot = slot_of(trip["start"]) - first_slot
        if 0 <= slot < len(weights):
            east, north = offset(plane, trip["from_lat"], trip["from_lon"])
            for spot in spots:
                spot["usual"] += weights[slot]["usual"] * chosen[row // BLOCK] * _is_near(spot, east, north)


@inline
def _count_pickup(spots: Records, plane: Plane, trip: Any, age: float) -> float:
    if not 0 <= age < RECENT:
        return 0.0
    weight = math.exp(-age / RECENT_FADE)
    east, north = offset(plane, trip["from_lat"], trip["from_lon"])
    for spot in spots:
        spot["recent"] += weight * _is_near(spot, east, north)
    return weight


@kernel
def recent_demand(
    trips: Records, blocks: Records, under_way: Records, plane: Plane, spots: Records, now: float
) -> float:
    """Give each spot its neighbourhood's `recent` pick-ups, as sum(exp(-age / fade)), and give the region's.

    A pick-up ages from when it could be known: at once from GPS points, but from a record at its end.
    """
    chosen, total = _during(blocks, now - RECENT, now), 0.0
    for number in range(len(blocks)):
        if chosen[number]:
            for row in range(number * BLOCK, min(len(trips), (number + 1) * BLOCK)):
                trip = trips[row]
                known = trip["start"] + (0 if trip["tracked"] else trip["duration"])
                total += _count_pickup(spots, plane, trip, now - known)
    for vehicle in under_way:
        total += _count_pickup(spots, plane, vehicle, now - vehicle["start"])
    return total


@kernel
def got_ride(
    trips: Records, blocks: Records, spot: Zone, destination: Zone, since: float, until: float, vehicle: int
) -> bool:
    """Whether a taxi other than `vehicle` left one zone for the other in a span of time."""
    chosen, anywhere = _during(blocks, since, until), np.empty((0, 0), np.bool_)
    for row in _sieve(
        blocks, len(trips), chosen, _box(spot[0], spot[1]), _box(destination[0], destination[1])
    ):
        trip = trips[row]
        east, north = offset(spot[0], trip["from_lat"], trip["from_lon"])
        if (
            since < trip["start"] <= until
            and (vehicle == 0 or trip["vehicle"] != vehicle)
            and east**2 + north**2 <= spot[1] ** 2
            and _ends_in(trip, destination, anywhere)
        ):
            return True
    return False
