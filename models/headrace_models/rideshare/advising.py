"""One rider's options: the spots worth a walk, and the probability of a ride at each."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from headrace_models.local_time import local_second
from headrace_models.messages import HOUR
from headrace_models.rideshare import scanning
from headrace_models.rideshare.calibration import Calibration, Features
from headrace_models.rideshare.messages import RideshareQuery, RideshareSettings
from headrace_models.rideshare.network import Network
from headrace_models.rideshare.plane import place, plane_at
from headrace_models.rideshare.rhythm import RECENT, RECENT_FADE, Rhythm, week_slots, weigh
from headrace_models.rideshare.scanning import Zone
from headrace_models.rideshare.spots import WALKING_SPEED, best_spots, measure, pickup_places
from headrace_models.rideshare.tracking import VEHICLE, Records
from headrace_models.rideshare.trip_log import BLOCK, SLOT, TripLog

_ANYWHERE = np.zeros((0, 0), np.bool_)
_WORLD = 3e7
_NOBODY = np.zeros(0, VEHICLE)
_LEAST_SEARCHED = 3
# In standard errors. The best of a dozen equal places often leads by 2.
_LIKELY_LEAD, _SURE_LEAD = 0.5, 2.6
_WITNESS_BLOCKS = 256
_LEAST_GAIN = 0.005
_LEAST_DEPARTURES = 0.003
# Trips added to both sides of a ratio, against noise.
_SHARP_PRIOR, _LOCAL_PRIOR, _REGIONAL_PRIOR = 9.0, 4.0, 10.0


class Option(NamedTuple):
    probability: float
    lat: float
    lon: float
    walk: float
    features: Features | None = None
    """None where nothing is known."""


@dataclass(frozen=True)
class Adviser:
    settings: RideshareSettings
    log: TripLog
    calibration: Calibration

    def options(
        self,
        query: RideshareQuery,
        now: float,
        heard: float,
        under_way: Records = _NOBODY,
        network: Network | None = None,
    ) -> list[Option]:
        """Best first, from the trips that had ended by `now`. `heard` is the time of the newest event."""
        deadline, radius = float(query.walk_start + query.wait), float(self.settings.spot_radius)
        stay = Option(0.0, query.from_lat, query.from_lon, 0.0)
        rhythm = self._rhythm(now, deadline / 2)
        if rhythm is None or deadline == 0:
            return [stay]
        trips, blocks = self.log.trips, self.log.blocks
        plane, reach = plane_at(query.from_lat, query.from_lon), query.walk_start * WALKING_SPEED
        origin = plane, reach + radius
        destination = plane_at(query.to_lat, query.to_lon), query.walk_end * WALKING_SPEED
        walkable = network.walkable(*destination) if network else None
        fitting = scanning.fitting_trips(
            trips, blocks, origin, destination, _ANYWHERE if walkable is None else walkable,
            now, rhythm.first_slot, rhythm.weights,
        )  # fmt: skip
        if not len(fitting):
            return [stay]

        candidates = network.stops(plane, reach) if network else pickup_places(fitting, reach, radius)
        spots = best_spots(fitting, candidates, reach, radius, deadline, max(query.count, _LEAST_SEARCHED))
        spots = self._convincing(spots, origin, now, deadline, rhythm)
        scanning.usual_shares(trips, blocks, plane, spots, rhythm.first_slot, rhythm.weights)
        recent = scanning.recent_demand(trips, blocks, under_way, plane, spots, min(now, heard))
        # What the last events said is worth less the longer ago they were.
        live = math.exp(min(0.0, heard - now) / (HOUR / 2))
        regional_surge = live * self._regional_surge(recent, rhythm.usual_rate)

        options: list[Option] = []
        for east, north, walk, sharp, broad, evidence, _, usual, nearby in spots.tolist():
            departures = rhythm.rate * (deadline - walk)
            local_surge = math.log((nearby + _LOCAL_PRIOR) / (usual * recent + _LOCAL_PRIOR))
            seen, expected = sharp * rhythm.sharp_trips, broad * rhythm.sharp_trips
            doubt = 1 / math.sqrt(1 + evidence)
            features = Features(
                constant=1.0,
                departures=math.log(broad * departures + _LEAST_DEPARTURES),
                sharpening=math.log((seen + _SHARP_PRIOR) / (expected + _SHARP_PRIOR)),
                doubt=doubt,
                luck=doubt if walk else 0.0,
                local_surge=live * local_surge if rhythm.usual_rate else 0.0,
                regional_surge=regional_surge,
                walk=walk / deadline,
            )
            lat, lon = place(plane, east, north) if options else (stay.lat, stay.lon)
            options.append(Option(self.calibration.probability(features), lat, lon, walk, features))
        stay = options[0]
        better = [option for option in options[1:] if option.probability >= stay.probability + _LEAST_GAIN]
        return [*sorted(better, key=lambda option: (-option.probability, option.walk)), stay]

    def _convincing(
        self, spots: Records, origin: Zone, now: float, deadline: float, rhythm: Rhythm
    ) -> Records:
        """Staying put, and each spot that surely beats it, or likely does and is surely the busier place."""
        kept, likely = spots["lead"] >= _SURE_LEAD, spots["lead"] >= _LIKELY_LEAD
        if (likely & ~kept).any():
            first = max(0, len(self.log.blocks) - _WITNESS_BLOCKS)
            trips, blocks = self.log.trips[first * BLOCK :], self.log.blocks[first:]
            pickups = scanning.fitting_trips(
                trips, blocks, origin, (origin[0], _WORLD), _ANYWHERE, now, rhythm.first_slot, rhythm.weights
            )
            to_anywhere = spots.copy()
            measure(to_anywhere, pickups, float(self.settings.spot_radius), deadline)
            kept |= likely & (to_anywhere["lead"] >= _SURE_LEAD)
        kept[0] = True
        return spots[kept]

    def _rhythm(self, now: float, ahead: float) -> Rhythm | None:
        log, timezone = self.log, self.settings.timezone
        if not log.total:
            return None
        counts = log.arrays.counts
        first = max(int(log.newest // SLOT) - len(counts) + 1, int(log.blocks["earliest"].min() // SLOT))
        stop = int(min(now, log.newest) // SLOT) + 1
        if stop <= first:
            return None
        places, local = week_slots(first, stop, timezone), local_second(now, timezone)
        half_life = float(self.settings.half_life)
        return Rhythm(first, *weigh(counts, first, places, now, log.newest, local, ahead, half_life))

    def _regional_surge(self, recent: float, usual_rate: float) -> float:
        """Records still on their way would look like a lull, so this counts only in a prompt stream."""
        if not usual_rate or self.log.lateness > HOUR / 4:
            return 0.0
        usual = usual_rate * RECENT_FADE * -math.expm1(-RECENT / RECENT_FADE)
        return max(-1.0, min(1.0, math.log((recent + _REGIONAL_PRIOR) / (usual + _REGIONAL_PRIOR))))


def got_ride(
    log: TripLog, query: RideshareQuery, vehicle: int, radius: float, spot: tuple[float, float], walk: float
) -> bool:
    """Whether the log shows that a rider who walked to a spot got a ride, other than with `vehicle`."""
    assert query.time is not None
    origin = plane_at(*spot), float(radius)
    destination = plane_at(query.to_lat, query.to_lon), query.walk_end * WALKING_SPEED
    since, until = query.time + walk, query.time + query.walk_start + query.wait
    return scanning.got_ride(log.trips, log.blocks, origin, destination, since, until, vehicle)


def rider(trip: np.void, seconds: float) -> RideshareQuery:
    """The question of someone who was about to make a trip, with the same limit on each walk and the wait."""
    places = {name: float(trip[name]) for name in ("from_lat", "from_lon", "to_lat", "to_lon")}
    limits = dict.fromkeys(("walk_start", "walk_end", "wait"), seconds)
    numbers: dict[str, Any] = places | limits
    return RideshareQuery(time=float(trip["start"]), **numbers)


def expected_wait(probability: float, window: float) -> float:
    """The mean time to the first of Poisson departures, given that it is within the window."""
    departures = -math.log1p(-probability)
    return window * (1 / departures - 1 / math.expm1(departures) if departures > 1e-6 else 0.5)
