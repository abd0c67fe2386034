"""A made-up city, with places in metres east and north of its middle."""

import math

import numpy as np

from headrace_models.batches import Trips
from headrace_models.messages import DAY
from headrace_models.rideshare import Rideshare, RideshareQuery, RideshareSettings

MONDAY = 1_709_510_400.0  # 4 March 2024, 00:00 UTC.
MIDDLE = 40.0, -74.0
GOAL = 5000, 0
_DEGREE = 6_371_008.8 * math.pi / 180


def at(east, north, middle=MIDDLE):
    lon = middle[1] + east / _DEGREE / math.cos(math.radians(middle[0]))
    return middle[0] + north / _DEGREE, (lon + 180) % 360 - 180


def metres(spot):
    return (spot.lon - MIDDLE[1]) * _DEGREE * math.cos(math.radians(MIDDLE[0])), (
        spot.lat - MIDDLE[0]
    ) * _DEGREE


def poisson(an_hour, days, seed=0, since=MONDAY):
    random = np.random.default_rng(seed)
    return since + np.sort(random.uniform(0, days * DAY, random.poisson(an_hour * 24 * days)))


def trips(starts, origin=(0, 0), goal=GOAL, middle=MIDDLE, **columns):
    starts = np.asarray(starts, float)
    (from_lat, from_lon), (to_lat, to_lon) = at(*origin, middle), at(*goal, middle)
    return Trips.of(
        start=starts,
        time=starts + 600,
        from_lat=from_lat,
        from_lon=from_lon,
        to_lat=to_lat,
        to_lon=to_lon,
        **columns,
    )


def merged(*batches):
    batch = Trips.concat(batches)
    batch = batch[np.argsort(batch.time, kind="stable")]
    return Trips.of(**vars(batch) | {"clock": batch.time})


def taught(*batches, network=None, **settings):
    model = Rideshare(RideshareSettings(**settings), network)
    assert not model.learn(merged(*batches)).rejected
    return model


def ask(model, origin=(0, 0), goal=GOAL, middle=MIDDLE, **fields):
    (from_lat, from_lon), (to_lat, to_lon) = at(*origin, middle), at(*goal, middle)
    return model.answer(
        RideshareQuery(from_lat=from_lat, from_lon=from_lon, to_lat=to_lat, to_lon=to_lon, **fields)
    )
