"""Test before learning: the riders of the last fifth of the trips ask for advice just before they leave."""

from collections.abc import Callable

import numpy as np

from headrace_models.batches import Flags, Floats, Positions, Trips
from headrace_models.messages import MINUTE, Measure
from headrace_models.rideshare.advising import got_ride, rider
from headrace_models.rideshare.model import Rideshare
from headrace_models.rideshare.tracking import Records
from headrace_models.rideshare.trip_log import TripLog

_MOST_RIDERS = 5000
_LEAST_TRIPS = 250
_LIMIT = 8 * MINUTE


def _riders(log: TripLog) -> Records:
    if len(log.trips) < _LEAST_TRIPS:
        raise ValueError(f"judging advice takes {_LEAST_TRIPS} trips, and these events hold {len(log.trips)}")
    later = log.trips[np.argsort(log.trips["start"], kind="stable")[len(log.trips) * 4 // 5 :]]
    return later[:: -(-len(later) // _MOST_RIDERS)]


def _auc(stated: Floats, rides: Flags) -> float:
    """The chance that a ride had a higher probability than a miss, with ties counting half."""
    misses = np.sort(stated[~rides])
    below = np.searchsorted(misses, stated[rides], "left") + np.searchsorted(misses, stated[rides], "right")
    return float(below.mean() / 2 / len(misses))


def evaluate(make_model: Callable[[], Rideshare], batch: Positions | Trips) -> list[Measure]:
    hindsight, model = make_model(), make_model()
    hindsight.learn(batch)
    log, radius, done, rows = hindsight.log, model.settings.spot_radius, 0, []
    for trip in _riders(log):
        query, vehicle = rider(trip, _LIMIT), int(trip["vehicle"])
        before = int(np.searchsorted(batch.time, trip["start"]))
        model.learn(batch[done:before])
        done = before
        spot = model.answer(query).spots[0]
        advised = got_ride(log, query, vehicle, radius, (spot.lat, spot.lon), spot.walk)
        stayed = got_ride(log, query, vehicle, radius, (query.from_lat, query.from_lon), 0.0)
        rows.append((spot.probability, advised, stayed))
    stated, hits, stays = np.array(rows).T
    share = float(hits.mean())
    if not 0 < share < 1:
        raise ValueError(f"{'every' if share else 'no'} rider got a ride, so probabilities cannot be judged")
    error, constant = float(np.mean((stated - hits) ** 2)), "best constant guess"
    return [
        Measure(
            "rides",
            "share of riders who get a ride at the first spot",
            share,
            float(stays.mean()),
            "staying put",
        ),
        Measure(
            "brier",
            "mean squared error of the probability; lower is better",
            error,
            share * (1 - share),
            constant,
        ),
        Measure(
            "auc", "how well the probability tells rides from none", _auc(stated, hits > 0), 0.5, constant
        ),
        Measure("bias", "mean probability / share of rides; 1 is calibrated", float(stated.mean()) / share),
    ]
