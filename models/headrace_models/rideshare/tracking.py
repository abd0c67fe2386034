"""GPS points become trips: the rules for one vehicle."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Flags, Floats, Ints
from headrace_models.geography import distance
from headrace_models.jit import inline, kernel
from headrace_models.messages import HOUR, MINUTE
from headrace_models.rideshare.plane import DEGREE, wrapped

Records = NDArray[Any]

TOP_SPEED = 60.0
GPS_ERROR = 200.0
JUMPS_TO_BELIEVE = 3
DRIVING_SPEED = 4.0  # Nobody gets in or out at this speed, so a change of the meter may be a flicker.
LONGEST_FLICKER = 20.0
GAP, GAP_DISTANCE = 10 * MINUTE, 2000.0
LONGEST_SILENCE = 30 * MINUTE
SHORTEST_TIME, SHORTEST_DISTANCE, LONGEST_TIME = 30.0, 200.0, 12 * HOUR

USED, LATE, DUPLICATE = 0, 1, 2

_SPAN = [(name, "f8") for name in ("start", "end", "from_lat", "from_lon", "to_lat", "to_lon")]
FOUND = np.dtype([*_SPAN, ("slot", "i8")])
VEHICLE = np.dtype(
    [
        *_SPAN,  # The trip so far.
        ("time", "f8"),  # The last point that was believed.
        ("lat", "f8"),
        ("lon", "f8"),
        ("newest", "f8"),  # The last point of any kind.
        ("second_newest", "f8"),
        ("due", "f8"),  # The clock at which a possible flicker counts as a drop-off; else infinity.
        ("jumps", "i4"),
        ("known", "?"),
        ("occupied", "?"),
        ("on_trip", "?"),
        ("newest_occupied", "?"),
    ]
)


@inline
def _close(vehicle: Any, slot: int, found: Records, count: int) -> int:
    """End the vehicle's trip, and add it to `found` if a passenger could have made it."""
    vehicle["on_trip"], vehicle["due"] = False, math.inf
    length = distance(vehicle["from_lat"], vehicle["from_lon"], vehicle["to_lat"], vehicle["to_lon"])
    duration = vehicle["end"] - vehicle["start"]
    if not (
        SHORTEST_TIME <= duration <= LONGEST_TIME and SHORTEST_DISTANCE <= length <= TOP_SPEED * duration
    ):
        return count
    trip = found[count]
    trip["start"], trip["end"], trip["slot"] = vehicle["start"], vehicle["end"], slot
    trip["from_lat"], trip["from_lon"] = vehicle["from_lat"], vehicle["from_lon"]
    trip["to_lat"], trip["to_lon"] = vehicle["to_lat"], vehicle["to_lon"]
    return count + 1


@kernel
def time_out(vehicles: Records, due: float, clock: float, found: Records, count: int) -> tuple[int, float]:
    """Close the trips that are due at `clock`, earliest first. Gives the count found and the next due."""
    while due <= clock and due < math.inf:
        following = math.inf
        for slot in range(len(vehicles)):
            vehicle = vehicles[slot]
            if vehicle["on_trip"] and vehicle["due"] <= due:
                count = _close(vehicle, slot, found, count)
            elif vehicle["on_trip"]:
                following = min(following, vehicle["due"])
        due = following
    return count, due


@inline
def _admit(vehicle: Any, time: float, occupied: bool) -> int:
    """Check the order of a point. A lone point from the far future does not make the next ones late."""
    if vehicle["known"] and time <= vehicle["newest"]:
        if time == vehicle["newest"]:
            if occupied == vehicle["newest_occupied"]:
                return DUPLICATE
        elif vehicle["second_newest"] < time < vehicle["newest"] - HOUR and not vehicle["on_trip"]:
            vehicle["known"] = False
        else:
            return LATE
    vehicle["second_newest"] = vehicle["newest"] if vehicle["known"] else -math.inf
    vehicle["newest"], vehicle["newest_occupied"] = time, occupied
    return USED


@inline
def _follow(
    vehicle: Any,
    slot: int,
    point: tuple[float, float, float, bool],
    deadline: float,
    found: Records,
    count: int,
) -> int:
    time, lat, lon, occupied = point
    if vehicle["known"]:
        elapsed = time - vehicle["time"]
        east = wrapped(lon - vehicle["lon"]) * math.cos(math.radians(lat))
        moved = DEGREE * math.sqrt(east**2 + (lat - vehicle["lat"]) ** 2)
        if moved > TOP_SPEED * elapsed + GPS_ERROR and vehicle["jumps"] < JUMPS_TO_BELIEVE:
            vehicle["jumps"] += 1
            return count
        driving = moved > DRIVING_SPEED * elapsed
        # The meter changed somewhere in a long gap, and nobody knows where.
        unseen = elapsed > GAP and moved > GAP_DISTANCE
        if vehicle["on_trip"] and vehicle["occupied"]:
            if elapsed > LONGEST_SILENCE if occupied else unseen:
                vehicle["on_trip"] = False
            elif not occupied and driving:
                vehicle["due"] = deadline
            elif not occupied:
                count = _close(vehicle, slot, found, count)
        elif vehicle["on_trip"]:
            may_be_flicker = driving and time - vehicle["end"] <= (GAP if occupied else LONGEST_FLICKER)
            if not may_be_flicker:
                count = _close(vehicle, slot, found, count)
        if occupied and not (vehicle["occupied"] or vehicle["on_trip"] or unseen):
            vehicle["on_trip"], vehicle["start"] = True, time
            vehicle["from_lat"], vehicle["from_lon"] = lat, lon
    if occupied:
        vehicle["end"], vehicle["to_lat"], vehicle["to_lon"], vehicle["due"] = time, lat, lon, math.inf
    vehicle["time"], vehicle["lat"], vehicle["lon"], vehicle["occupied"] = time, lat, lon, occupied
    vehicle["known"], vehicle["jumps"] = True, 0
    return count


@kernel
def track(
    vehicles: Records,
    due: float,
    deadline: float,
    slots: Ints,
    points: tuple[Floats, Floats, Floats, Flags, Floats],
    found: Records,
    verdicts: NDArray[np.int8],
) -> tuple[int, float, float, int]:
    """Follow the points (time, lat, lon, occupied, clock), but for those whose slot is negative.

    Gives the count of trips found, the clocks of the next time-out and the last, and the count refused.
    """
    times, lats, lons, occupied, clocks = points
    count = refused = 0
    for row in range(len(slots)):
        if clocks[row] >= due:
            count, due = time_out(vehicles, due, clocks[row], found, count)
        slot = slots[row]
        if slot < 0:
            continue
        vehicle = vehicles[slot]
        verdicts[row] = _admit(vehicle, times[row], occupied[row])
        if verdicts[row] != USED:
            refused += 1
            continue
        point = times[row], lats[row], lons[row], occupied[row]
        # Vehicles share a deadline, so that `time_out` looks through them at most once a minute.
        if deadline < clocks[row] + 2 * MINUTE:
            deadline = clocks[row] + 3 * MINUTE
        count = _follow(vehicle, slot, point, deadline, found, count)
        if vehicle["on_trip"]:
            due = min(due, vehicle["due"])
    return count, due, deadline, refused
