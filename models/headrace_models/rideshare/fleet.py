"""The vehicles of a region, by name."""

import math
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np

from headrace_models.batches import Ints, Positions
from headrace_models.messages import HOUR
from headrace_models.rideshare import tracking
from headrace_models.rideshare.tracking import FOUND, VEHICLE, Records
from headrace_models.state import Names, grown

NO_FIX = "unusable: (0, 0) is what a GPS receiver without a fix reports"
_REASONS = {
    tracking.LATE: "late: the vehicle has sent a newer point",
    tracking.DUPLICATE: "duplicate: the vehicle has sent a point with this time",
}
_IDLE = 2 * HOUR
_FIRST_SWEEP = 1024


@dataclass
class Findings:
    trips: list[Records] = field(default_factory=list)
    vehicles: list[str] = field(default_factory=list)
    rejected: list[tuple[int, str]] = field(default_factory=list)


@dataclass
class Sweeps:
    """When next to look for idle vehicles, which takes a pass over all of them."""

    size: int = _FIRST_SWEEP
    time: float = -math.inf


class Fleet:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.names, self.vehicles, self.sweeps = Names(), np.zeros(0, VEHICLE), Sweeps()
        self.due = math.inf
        """No time-out comes before this clock."""
        self.deadline = -math.inf
        """The clock that a new time-out is set for."""

    def follow(self, batch: Positions) -> Findings:
        findings, names = Findings(), batch.vehicle.tolist()
        slots = np.fromiter(map(self.names.slots.get, names, repeat(-1)), np.int64, len(names))
        # Only a batch with a zero latitude or a new name needs a closer look.
        if np.count_nonzero(batch.lat) < len(names) or (len(names) and slots[slots.argmin()] < 0):
            self._enrol_and_track(batch, slots, findings)
        else:
            self._track(batch, slots, 0, findings)
        return findings

    def _enrol_and_track(self, batch: Positions, slots: Ints, findings: Findings) -> None:
        no_fix = (batch.lat == 0) & (batch.lon == 0)
        findings.rejected += zip(np.flatnonzero(no_fix).tolist(), repeat(NO_FIX))
        slots[no_fix] = -1
        done, known = 0, self.names.slots
        rows = iter(np.flatnonzero((slots < 0) & ~no_fix).tolist())
        while (row := next(rows, None)) is not None:
            name = batch.vehicle[row]
            if name not in known and self._should_sweep(batch.time[row]):
                self._track(batch[done:row], slots[done:row], done, findings)
                self.time_out(batch.clock[row], findings)
                done = row
                if self._sweep(float(batch.time[row])):
                    # Slots that were looked up for later rows may have been freed.
                    rows = iter((row + 1 + np.flatnonzero(~no_fix[row + 1 :])).tolist())
            if name in known or len(known) < self.limit:
                slots[row] = self.names.slot(name)
            else:
                slots[row] = -1
                findings.rejected.append(
                    (row, f"limit: {self.limit} vehicles are active; raise max_vehicles")
                )
        self._track(batch[done:], slots[done:], done, findings)
        findings.rejected.sort()

    def _should_sweep(self, time: float) -> bool:
        return (
            len(self.names) >= min(self.sweeps.size, self.limit) and abs(time - self.sweeps.time) > HOUR / 4
        )

    def _sweep(self, time: float) -> bool:
        """Forget the idle vehicles, and say if there were any."""
        vehicles = self.vehicles
        awaited = vehicles["on_trip"] & ~vehicles["occupied"]
        idle = np.flatnonzero(vehicles["known"] & (vehicles["newest"] < time - _IDLE) & ~awaited)
        vehicles[idle] = 0
        for slot in idle.tolist():
            self.names.release(slot)
        self.sweeps = Sweeps(max(_FIRST_SWEEP, 2 * len(self.names)), time)
        return len(idle) > 0

    def _track(self, batch: Positions, slots: Ints, first_row: int, findings: Findings) -> None:
        self.vehicles = grown(self.vehicles, len(self.names.names))
        # Time-outs may close a trip of every vehicle, besides one for each point.
        timing_out = len(slots) and batch.clock[-1] >= self.due
        found = np.empty(len(slots) + (len(self.vehicles) if timing_out else 0), FOUND)
        verdicts = np.zeros(len(slots), np.int8)
        points: Any = tuple(
            map(np.ascontiguousarray, (batch.time, batch.lat, batch.lon, batch.occupied, batch.clock))
        )
        count, self.due, self.deadline, refused = tracking.track(
            self.vehicles, self.due, self.deadline, slots, points, found, verdicts
        )
        self._report(found, count, findings)
        if refused:
            rows = np.flatnonzero(verdicts)
            reasons = map(_REASONS.__getitem__, verdicts[rows].tolist())
            findings.rejected += zip((first_row + rows).tolist(), reasons, strict=True)

    def time_out(self, clock: float, findings: Findings) -> None:
        found = np.empty(len(self.vehicles), FOUND)
        count, self.due = tracking.time_out(self.vehicles, self.due, float(clock), found, 0)
        self._report(found, count, findings)

    def _report(self, found: Records, count: int, findings: Findings) -> None:
        if count:
            findings.trips.append(found[:count])
            findings.vehicles += [self.names[slot] for slot in found["slot"][:count].tolist()]

    def under_way(self) -> Records:
        """The vehicles whose pick-up is known, but not yet their drop-off."""
        trips: Records = self.vehicles[self.vehicles["on_trip"]]
        return trips

    def newest(self) -> float:
        return float(self.vehicles["newest"].max(initial=-math.inf, where=self.vehicles["known"]))
