"""Where taxis are picking up now, for a map."""

import numpy as np

from headrace_models.messages import HOUR
from headrace_models.rideshare.messages import BusyPlace
from headrace_models.rideshare.network import Network
from headrace_models.rideshare.plane import DEGREE, plane_at
from headrace_models.rideshare.tracking import Records
from headrace_models.rideshare.trip_log import BLOCK, TripLog

_CELL = 300 / DEGREE
_MOST = 50


def busy_places(
    log: TripLog, under_way: Records, now: float, network: Network | None
) -> dict[str, BusyPlace]:
    """The squares of 300 m with the most pick-ups in the hour before `now`, busiest first."""
    blocks = np.flatnonzero(log.blocks["latest"] > now - HOUR).tolist()
    parts = [under_way, *(log.trips[block * BLOCK :][:BLOCK] for block in blocks)]
    start, lat, lon = (
        np.concatenate([part[name] for part in parts]) for name in ("start", "from_lat", "from_lon")
    )
    lat, lon = lat[start > now - HOUR], lon[start > now - HOUR]
    rows = np.floor(lat / _CELL).astype(np.int64)
    columns = np.floor(lon * np.cos(np.radians(rows * _CELL)) / _CELL).astype(np.int64)
    _, firsts, cells, counts = np.unique(
        rows * 2**20 + columns, return_index=True, return_inverse=True, return_counts=True
    )
    lats, lons = np.bincount(cells, lat) / counts, np.bincount(cells, lon) / counts
    places = {}
    for cell in np.argsort(-counts, kind="stable")[:_MOST]:
        places[f"{rows[firsts[cell]]},{columns[firsts[cell]]}"] = BusyPlace(
            lat=round(float(lats[cell]), 5),
            lon=round(float(lons[cell]), 5),
            pickups=int(counts[cell]),
            street=network.name_at(plane_at(lats[cell], lons[cell])) if network else None,
        )
    return places
