"""The rideshare model of one region."""

import math
from collections.abc import Mapping
from dataclasses import astuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Positions, Trips
from headrace_models.messages import HOUR, MINUTE, Outcome, utc
from headrace_models.model import RegionModel, Rows
from headrace_models.rideshare import trip_log
from headrace_models.rideshare.advising import Adviser, expected_wait, got_ride, rider
from headrace_models.rideshare.busy_places import busy_places
from headrace_models.rideshare.calibration import Calibration
from headrace_models.rideshare.fleet import NO_FIX, Findings, Fleet, Sweeps
from headrace_models.rideshare.messages import (
    Advice,
    BusyPlace,
    RideshareQuery,
    RideshareSettings,
    Spot,
    Trip,
)
from headrace_models.rideshare.network import Network
from headrace_models.rideshare.plane import plane_at
from headrace_models.rideshare.tracking import Records
from headrace_models.rideshare.trip_log import LONGEST_TRIP, TripLog, packed
from headrace_models.state import Pages

_TEST_EVERY = 64
_TESTS_A_ROUND = 32
_TEST_LIMITS = tuple(minutes * MINUTE for minutes in (8, 5, 10, 7))
_SETTLING = 1.5 * HOUR  # By then, nearly all the trips that a rider could have joined have ended.
_REASONS = {
    trip_log.LATE: "late: the trip is older than the history that is kept; raise history",
    trip_log.DUPLICATE: "duplicate: this vehicle's trip is already known",
}


class Rideshare(RegionModel):
    """Learns from GPS points and trip records, and tells a rider whether and where to wait.

    A taxi leaves for the airport every two minutes, 330 m north of the rider:

    >>> starts = np.arange(0, 86_400, 120)
    >>> model = Rideshare(RideshareSettings())
    >>> _ = model.learn(Trips.of(
    ...     start=starts, time=starts + 1200, from_lat=37.783, from_lon=-122.41, to_lat=37.62, to_lon=-122.39
    ... ))
    >>> advice = model.answer(RideshareQuery(from_lat=37.78, from_lon=-122.41, to_lat=37.62, to_lon=-122.39))
    >>> advice.should_wait, round(advice.spots[0].lat, 4), advice.spots[0].walk
    (True, 37.783, 238.0)

    The `network` only shapes answers and never the state, so it may differ after a restore.
    """

    def __init__(self, settings: RideshareSettings, network: Network | None = None) -> None:
        if settings.streets and network is None:
            raise ValueError("models read no files: pass headrace.streets.network(settings.streets) as well")
        self.settings, self._network = settings, network
        self._fleet = Fleet(settings.max_vehicles)
        self.log = TripLog(settings.history, settings.max_trips)
        self._calibration = Calibration()
        self._adviser = Adviser(settings, self.log, self._calibration)
        self._next_rider = self._tests = 0
        self._pages = Pages()

    def learn(self, batch: Positions | Trips) -> Outcome:
        if isinstance(batch, Positions):
            return self._publish(self._fleet.follow(batch))
        outcome, done = Outcome(), 0
        while done < len(batch):
            outcome.results += self.advance(batch.clock[done]).results
            stop = max(done + 1, int(np.searchsorted(batch.clock, self._fleet.due)))
            outcome.rejected += [(done + row, reason) for row, reason in self._record(batch[done:stop])]
            done = stop
        return outcome

    def advance(self, clock: float) -> Outcome:
        if clock < self._fleet.due:
            return Outcome()
        findings = Findings()
        self._fleet.time_out(clock, findings)
        return self._publish(findings)

    def _publish(self, findings: Findings) -> Outcome:
        outcome = Outcome(rejected=findings.rejected)
        if findings.trips:
            found = findings.trips[0] if len(findings.trips) == 1 else np.concatenate(findings.trips)
            self._keep(packed(found, found["end"], findings.vehicles, tracked=True))
            for vehicle, trip in zip(findings.vehicles, found.tolist(), strict=True):
                start, end, from_lat, from_lon, to_lat, to_lon, _ = trip
                time = utc(end)
                outcome.results.append(
                    Trip(
                        time=time, vehicle=vehicle, start=utc(start), end=time,
                        from_lat=from_lat, from_lon=from_lon, to_lat=to_lat, to_lon=to_lon,
                    )
                )  # fmt: skip
        return outcome

    def _record(self, batch: Trips) -> list[tuple[int, str]]:
        no_fix = (batch.from_lat == 0) & (batch.from_lon == 0) | (batch.to_lat == 0) & (batch.to_lon == 0)
        unusable = no_fix | (batch.time < batch.start) | (batch.time > batch.start + LONGEST_TRIP)
        bad_time = f"unusable: a trip must end within {LONGEST_TRIP / HOUR:.0f} hours after its start"
        rejected = [(row, NO_FIX if no_fix[row] else bad_time) for row in unusable.nonzero()[0].tolist()]
        rows = (~unusable).nonzero()[0]
        usable = batch[rows] if rejected else batch
        verdicts = self._keep(packed(vars(usable), usable.time, usable.vehicle.tolist(), tracked=False))
        rejected += [(int(rows[row]), _REASONS[verdicts[row]]) for row in verdicts.nonzero()[0]]
        return sorted(rejected)

    def _keep(self, trips: Records) -> NDArray[np.int8]:
        verdicts, done = np.zeros(len(trips), np.int8), 0
        while done < len(trips):
            before = self.log.total
            done = self.log.append(trips, done, _TEST_EVERY, verdicts)
            if self.log.total > before and self.log.total % _TEST_EVERY == 0:
                self._test_own_advice()
        return verdicts

    def _test_own_advice(self) -> None:
        """Advise the riders of some past trips from what was known then, and learn if they got a ride."""
        log = self.log
        self._next_rider = max(self._next_rider, log.first)
        for _ in range(_TESTS_A_ROUND):
            if self._next_rider >= log.total:
                return
            trip = log.trips[self._next_rider - log.first]
            now = float(trip["start"]) - 0.001  # Or the rider would see their own pick-up.
            if now > log.newest - log.lateness - _SETTLING:
                return
            query = rider(trip, _TEST_LIMITS[self._tests % len(_TEST_LIMITS)])
            best = self._adviser.options(query, now, now)[0]
            if best.features:
                vehicle, radius = int(trip["vehicle"]), self.settings.spot_radius
                ride = got_ride(log, query, vehicle, radius, (best.lat, best.lon), best.walk)
                self._calibration.learn(best.features, ride)
            self._tests += 1
            # A test costs as much as thousands of points, and more in a long log, so they thin out.
            self._next_rider += max(min(_TEST_EVERY, 4 + self._tests // 8), len(log.trips) // 2048)

    def _newest(self) -> float:
        return max(self.log.newest, self._fleet.newest())

    def answer(self, query: RideshareQuery) -> Advice:
        heard, network = self._newest(), self._network
        now = heard if query.time is None else float(query.time)
        spots = []
        for option in self._adviser.options(query, now, heard, self._fleet.under_way(), network)[
            : query.count
        ]:
            window = query.walk_start + query.wait - option.walk
            spots.append(
                Spot(
                    lat=option.lat,
                    lon=option.lon,
                    probability=round(option.probability, 4),
                    walk=round(option.walk, 0),
                    expected_wait=round(expected_wait(option.probability, window), 0),
                    street=network.name_at(plane_at(option.lat, option.lon)) if network else None,
                )
            )
        best = spots[0].probability
        return Advice(should_wait=best > 0 and best >= self.settings.threshold, spots=spots)

    def current(self) -> dict[str, BusyPlace]:
        """The places with the most pick-ups in the newest hour."""
        return busy_places(self.log, self._fleet.under_way(), self._newest(), self._network)

    def quality(self) -> dict[str, float]:
        return self._calibration.quality()

    def rows(self, everything: bool = False) -> Rows:
        fleet = self._fleet
        parts = {
            "names": fleet.names,
            "vehicles": fleet.vehicles,
            "sweeps": astuple(fleet.sweeps),
            "deadline": fleet.deadline,
            "log": self.log.head(),
            "tests": [self._next_rider, self._tests],
        }
        return self._pages.rows(parts | self._calibration.parts(), everything) | self.log.rows(everything)

    def restore(self, rows: Mapping[str, bytes]) -> None:
        parts, fleet = self._pages.restore(rows), self._fleet
        fleet.names, fleet.vehicles, fleet.sweeps = (
            parts["names"],
            parts["vehicles"],
            Sweeps(*parts["sweeps"]),
        )
        fleet.deadline = parts["deadline"]
        fleet.due = float(fleet.under_way()["due"].min(initial=math.inf))
        self.log.restore(rows, parts["log"])
        self._calibration.restore(parts)
        self._next_rider, self._tests = parts["tests"]
