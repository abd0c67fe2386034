"""The search for the best places to stand, on a plane around the rider."""

import math

import numpy as np
from numpy.typing import NDArray

from headrace_models.jit import inline, kernel
from headrace_models.rideshare.tracking import Records

WALKING_SPEED = 1.4

CANDIDATE = np.dtype([("east", "f8"), ("north", "f8"), ("walk", "f8"), ("node", "i8")])
SPOT = np.dtype(
    [
        *((name, "f8") for name in ("east", "north", "walk")),
        # The shares of the region's trips that leave from here and fit, by either weighting of time.
        ("sharp", "f8"),
        ("broad", "f8"),
        ("evidence", "f8"),  # How many trips of equal weight `broad` is worth.
        ("lead", "f8"),  # Over staying put, in standard errors.
        ("usual", "f8"),
        ("recent", "f8"),
    ]
)
NO_NODE = -1
_CELLS_A_RADIUS = 6
_MOST_CELLS = 100


@inline
def _grid(reach: float, radius: float) -> tuple[float, int]:
    """The width of a cell, and the cells from the middle to an edge."""
    width = max(radius / _CELLS_A_RADIUS, reach / _MOST_CELLS)
    return width, int((reach + radius) / width) + 3


@inline
def _index(metres: float, width: float, half: int) -> int:
    return int(metres / width + half + 0.5)


@kernel
def pickup_places(fitting: Records, reach: float, radius: float) -> Records:
    """Candidates without streets: the latest fitting pick-up in each cell within a straight walk."""
    width, half = _grid(reach, radius)
    taken = np.zeros((2 * half + 1, 2 * half + 1), np.bool_)
    places, count = np.empty(min(len(fitting), taken.size), CANDIDATE), 0
    for row in range(len(fitting) - 1, -1, -1):
        east, north = fitting[row]["east"], fitting[row]["north"]
        x, y = _index(east, width, half), _index(north, width, half)
        if not taken[x, y] and east**2 + north**2 <= reach**2:
            taken[x, y], found = True, places[count]
            found["east"], found["north"], found["node"] = east, north, NO_NODE
            found["walk"] = math.sqrt(east**2 + north**2) / WALKING_SPEED
            count += 1
    return places[:count]


@kernel
def _promise(
    fitting: Records, candidates: Records, reach: float, radius: float, deadline: float
) -> NDArray[np.float64]:
    """(weight of the pick-ups within `radius`) * (time left after the walk), by running sums over a grid."""
    width, half = _grid(reach, radius)
    sums = np.zeros((2 * half + 1, 2 * half + 2))
    for trip in fitting:
        sums[_index(trip["east"], width, half), _index(trip["north"], width, half) + 1] += trip["broad"]
    for x in range(sums.shape[0]):
        for y in range(1, sums.shape[1]):
            sums[x, y] += sums[x, y - 1]
    cells = int(radius / width + 0.01)
    chords = np.empty(2 * cells + 1, np.int64)
    for i in range(len(chords)):
        chords[i] = int(math.sqrt((radius / width) ** 2 + 1 - (i - cells) ** 2))
    promise = np.empty(len(candidates))
    for number in range(len(candidates)):
        candidate, total = candidates[number], 0.0
        x, y = _index(candidate["east"], width, half) - cells, _index(candidate["north"], width, half)
        for i in range(len(chords)):
            total += sums[x + i, y + chords[i] + 1] - sums[x + i, y - chords[i]]
        promise[number] = total * (deadline - candidate["walk"])
    return promise


@kernel
def measure(spots: Records, fitting: Records, radius: float, deadline: float) -> None:
    """Exact shares, and lead = sum(gain) / sqrt(sum(gain^2)) over what each trip adds to staying put."""
    for spot in spots:
        sharp = broad = squares = gains = gain_squares = 0.0
        for trip in fitting:
            here = (trip["east"] - spot["east"]) ** 2 + (trip["north"] - spot["north"]) ** 2 <= radius**2
            at_start = trip["east"] ** 2 + trip["north"] ** 2 <= radius**2
            sharp += here * trip["sharp"]
            broad += here * trip["broad"]
            squares += here * trip["broad"] ** 2
            gain = trip["broad"] * (here * (deadline - spot["walk"]) - at_start * deadline)
            gains += gain
            gain_squares += gain**2
        spot["sharp"], spot["broad"] = sharp, broad
        spot["evidence"] = broad**2 / squares if squares else 0.0
        spot["lead"] = gains / math.sqrt(gain_squares) if gain_squares else 0.0


@kernel
def best_spots(
    fitting: Records, candidates: Records, reach: float, radius: float, deadline: float, count: int
) -> Records:
    """Staying put, then up to `count` of the most promising candidates, at least `radius` apart."""
    promise = _promise(fitting, candidates, reach, radius, deadline)
    spots, found = np.zeros(count + 1, SPOT), 1
    while found <= count:
        top, most = -1, 0.0
        for number in range(len(candidates)):
            if promise[number] > most:
                top, most = number, promise[number]
        if top < 0:
            break
        spot, chosen = spots[found], candidates[top]
        spot["east"], spot["north"], spot["walk"] = chosen["east"], chosen["north"], chosen["walk"]
        found += 1
        for number in range(len(candidates)):
            other = candidates[number]
            if (other["east"] - spot["east"]) ** 2 + (other["north"] - spot["north"]) ** 2 < radius**2:
                promise[number] = 0.0
    measure(spots[:found], fitting, radius, deadline)
    return spots[:found]
