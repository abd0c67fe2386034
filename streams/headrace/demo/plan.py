"""The city's districts and daily rhythm. A larger city is a square of boroughs with the same streets."""

import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from headrace.demo.grid import HEIGHT, WIDTH, Points, lat_lon, onto_streets, street_at, stretches
from headrace_models.batches import Floats, Ints, Texts
from headrace_models.messages import HOUR

DISTRICTS = {
    "Old Town": 15 + 14j,
    "Central Station": 21 + 16j,
    "Millrace": 9 + 11j,
    "University": 6 + 17j,
    "Harbour": 26 + 5j,
    "Foundry": 18 + 4j,
    "Northgate": 14 + 20j,
    "Orchard Hill": 27 + 17j,
}
"""Each with the crossing at its heart."""
DISTRICT_SHARES = np.array([0.2, 0.18, 0.13, 0.12, 0.11, 0.1, 0.08, 0.08])

_HEARTS = np.array(list(DISTRICTS.values()))
_BUSY_AT = {0: 0.45, 4: 0.3, 8: 0.9, 10: 0.75, 13: 0.9, 15: 0.75, 18: 1.0, 21: 0.8, 24: 0.45}


@dataclass(frozen=True)
class Plan:
    scale: float
    seed: int
    utc_offset: float
    """Seconds that the city's clocks are ahead of UTC."""

    def random(self, purpose: str, hour: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), hour % (1 << 32)])

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    @property
    def boroughs(self) -> int:
        return math.ceil(self.scale)

    def hour_of_day(self, time: Floats) -> Floats:
        return (time + self.utc_offset) / HOUR % 24

    def busyness(self, time: Floats) -> Floats:
        """The share of the evening's peak."""
        return np.interp(self.hour_of_day(time), list(_BUSY_AT), list(_BUSY_AT.values()))

    def arrivals(self, random: np.random.Generator, hour: int, peak: int) -> Floats:
        """Times within an hour that follow the daily rhythm, `peak` an hour at most."""
        time = ((hour + random.random(random.poisson(peak * self.scale))) * HOUR).round(3)
        return np.sort(time[random.random(len(time)) < self.busyness(time)])

    def near(self, random: np.random.Generator, borough: Ints, district: Ints, spread: Any) -> Points:
        """Points on streets, about `spread` blocks from the hearts of districts."""
        point = _HEARTS[district] + spread * scatter(random, len(district))
        return onto_streets(point, northward=random.random(len(point)) < 0.5) + self._corner(borough)

    def _corner(self, borough: Ints) -> Points:
        row, column = np.divmod(borough, math.ceil(math.sqrt(self.boroughs)))
        corner: Points = column * WIDTH + row * HEIGHT * 1j
        return corner

    def streets(self) -> dict[str, Any]:
        """A GeoJSON FeatureCollection of named lines."""
        ends = (self._corner(np.arange(self.boroughs))[:, None, None] + stretches()).reshape(-1, 2)
        lines = np.stack(lat_lon(ends)[::-1], axis=-1).tolist()
        features = [
            {
                "type": "Feature",
                "properties": {"name": street_at(middle)},
                "geometry": {"type": "LineString", "coordinates": line},
            }
            for middle, line in zip(ends.mean(axis=1).tolist(), lines, strict=True)
        ]
        return {"type": "FeatureCollection", "features": features}


def scatter(random: np.random.Generator, count: int) -> Points:
    """Standard normal in both directions."""
    return random.normal(size=count) + random.normal(size=count) * 1j


def pick(random: np.random.Generator, table: list[list[str]], rows: Ints) -> Texts:
    """For each of `rows`, a text out of that row of the table. Earlier ones are likelier."""
    sizes = np.array([len(row) for row in table])
    texts = np.array([text for row in table for text in row], object)
    column = (random.random(len(rows)) ** 1.4 * sizes[rows]).astype(np.int64)
    picked: Texts = texts[(sizes.cumsum() - sizes)[rows] + column]
    return picked
