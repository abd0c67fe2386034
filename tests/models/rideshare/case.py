"""Small fleets with untidy GPS points."""

import numpy as np

from headrace_models.batches import Positions
from headrace_models.rideshare import RideshareQuery, RideshareSettings
from tests.models.case import Case
from tests.models.rideshare.city import MONDAY, at


def events(seed, count):
    """Six taxis at a time shuttle between two places, and now and then one gives way to a new one."""
    random = np.random.default_rng(seed)
    rows, names, steps = [], list(range(6)), [0] * 6
    for row in range(count):
        taxi = int(random.integers(6))
        if random.random() < 0.03:
            names[taxi] = 6 + row
        steps[taxi] += 1
        phase, time = steps[taxi] % 4, MONDAY + row * 25.0
        lat, lon = at(
            random.normal(0, 60) + (0, 0, 1500, 1500 + 900 * (taxi % 2))[phase], random.normal(0, 60)
        )
        occupied = phase in (1, 2)
        match random.integers(40):
            case 0:
                lat = lon = 0.0
            case 1:
                lat += 1
            case 2:
                time -= 1000
            case 3:
                occupied = not occupied
        rows.append(
            rows[-1] if rows and random.random() < 0.02 else (f"taxi {names[taxi]}", time, lat, lon, occupied)
        )
    return Positions.of(
        **dict(zip(("vehicle", "time", "lat", "lon", "occupied"), zip(*rows, strict=True), strict=True))
    )


def endless(number):
    rows = np.arange(400)
    lat, lon = at(np.tile([0, 0, 1500, 1500], 100), 100.0 * number)
    return Positions.of(
        vehicle=[f"{number}-{row // 40}" for row in rows],
        time=MONDAY + (number * 400 + rows) * 60.0,
        lat=lat,
        lon=lon,
        occupied=np.tile([False, True, True, False], 100),
    )


def queries(seed):
    places = [(at(east, 20 * seed), at(1500, 0)) for east in (0, 300, 50_000)]
    return [RideshareQuery(from_lat=a[0], from_lon=a[1], to_lat=b[0], to_lon=b[1]) for a, b in places]


CASE = Case(RideshareSettings(max_trips=512, max_vehicles=14), events, endless, queries)
