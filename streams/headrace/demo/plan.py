"""The city's ground plan and daily rhythm.

A point is `east + north * 1j`, in blocks. A larger city is a square of boroughs with the same layout.
"""

import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace.demo.names import AVENUES, STREETS
from headrace_models.batches import Floats, Ints, Texts
from headrace_models.geography import EARTH_RADIUS
from headrace_models.messages import HOUR

Points = NDArray[np.complex128]

BLOCK_METRES = 150
DISTRICTS = {
    "Old Town": 15 + 14j,
    "Central Station": 21 + 16j,
    "Millrace": 9 + 11j,
    "University": 6 + 18j,
    "Harbour": 27 + 4j,
    "Foundry": 18 + 4j,
    "Northgate": 14 + 21j,
    "Orchard Hill": 28 + 18j,
}
"""Each with the crossing at its heart."""
DISTRICT_SHARES = np.array([0.2, 0.18, 0.13, 0.12, 0.11, 0.1, 0.08, 0.08])

_HEARTS = np.array(list(DISTRICTS.values()))
_WIDTH, _HEIGHT = len(AVENUES), len(STREETS)
_RIVER = 7
"""The street on the south bank."""
_BRIDGE_SPACING = 3
_LAT, _LON = 41.0, -31.0  # Open ocean, so that nobody takes the city for a real one.
_TURN = np.exp(0.16j)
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
        east, north = point.real.clip(0, _WIDTH - 1), point.imag.clip(0, _HEIGHT - 1)
        on_avenue = (random.random(len(point)) < 0.5) & (np.floor(north) != _RIVER)
        on_streets: Points = np.where(on_avenue, east.round() + north * 1j, east + north.round() * 1j)
        return on_streets + self._corner(borough)

    def _corner(self, borough: Ints) -> Points:
        row, column = np.divmod(borough, math.ceil(math.sqrt(self.boroughs)))
        corner: Points = column * (_WIDTH - 1) + row * (_HEIGHT - 1) * 1j
        return corner

    def streets(self) -> dict[str, Any]:
        """A GeoJSON FeatureCollection of named lines."""
        lines = [(name, np.arange(_WIDTH) + north * 1j) for north, name in enumerate(STREETS)]
        for east, name in enumerate(AVENUES):
            avenue = east + np.arange(_HEIGHT) * 1j
            parts = np.split(avenue, [_RIVER + 1]) if east % _BRIDGE_SPACING else [avenue]
            lines += [(name, part) for part in parts]
        features = [
            {
                "type": "Feature",
                "properties": {"name": name},
                "geometry": {
                    "type": "LineString",
                    "coordinates": np.column_stack(lat_lon(line + corner)[::-1]).tolist(),
                },
            }
            for corner in self._corner(np.arange(self.boroughs))
            for name, line in lines
        ]
        return {"type": "FeatureCollection", "features": features}


def scatter(random: np.random.Generator, count: int) -> Points:
    """Standard normal in both directions."""
    return random.normal(size=count) + random.normal(size=count) * 1j


def street_at(point: complex) -> str:
    on_avenue = point.real == round(point.real)
    names, across = (AVENUES, point.real) if on_avenue else (STREETS, point.imag)
    return names[round(across) % (len(names) - 1)]


def lat_lon(point: Points) -> tuple[Floats, Floats]:
    """The grid is bent to follow the river, and turned a little."""
    bent = point + 0.6 * np.sin(point.imag / 4.5) + 1.1j * np.sin(point.real / 5)
    degrees = bent * _TURN * math.degrees(BLOCK_METRES / EARTH_RADIUS)
    return (_LAT + degrees.imag).round(6), (_LON + degrees.real / math.cos(math.radians(_LAT))).round(6)


def pick(random: np.random.Generator, table: list[list[str]], rows: Ints) -> Texts:
    """For each of `rows`, a text out of that row of the table. Earlier ones are likelier."""
    sizes = np.array([len(row) for row in table])
    texts = np.array([text for row in table for text in row], object)
    column = (random.random(len(rows)) ** 1.4 * sizes[rows]).astype(np.int64)
    picked: Texts = texts[(sizes.cumsum() - sizes)[rows] + column]
    return picked
