"""One borough's streets: a grid with a ragged edge, a river, parks and some double blocks.

A point is `east + north * 1j`, in blocks. A stretch of street runs one block east or north from a crossing.
"""

import math

import numpy as np
from numpy.typing import NDArray

from headrace.demo.names import AVENUES, STREETS
from headrace_models.batches import Flags, Floats
from headrace_models.geography import EARTH_RADIUS

Points = NDArray[np.complex128]

BLOCK_METRES = 150
WIDTH, HEIGHT = len(AVENUES), len(STREETS)

_RIVER = 7
"""The street on the south bank."""
_BRIDGES = (5, 10, 15, 18, 23, 28)
_PARKS = (11 + 17j, 25 + 12j, 12 + 3j, 20 + 20j)
_LAT, _LON = 41.0, -31.0  # Open ocean, so that nobody takes the city for a real one.


def _is_built(middle: Points) -> Flags:
    """Whether the stretches with these middles exist."""
    offset = (middle.real - 16) / 16.6 + (middle.imag - 11.5) / 12.2 * 1j
    reach = (np.abs(offset.real) ** 3 + np.abs(offset.imag) ** 3) ** (1 / 3)
    inside = reach < 0.95 + 0.06 * np.sin(5 * np.angle(offset)) + 0.03 * np.sin(11 * np.angle(offset))
    on_grid = (middle.real <= WIDTH - 1) & (middle.imag <= HEIGHT - 1)
    in_river = (middle.imag == _RIVER + 0.5) & ~np.isin(middle.real, _BRIDGES)
    in_park = (np.abs(middle[:, None] - _PARKS) < 1.5).any(axis=1)
    on_bank = np.abs(middle.imag - _RIVER - 0.5) <= 0.5
    left_out = (np.random.default_rng(0).random(len(middle)) < 0.03 + 0.17 * reach**2) & ~on_bank
    built: Flags = inside & on_grid & ~(in_river | in_park | left_out)
    return built


_CROSSINGS = (np.arange(WIDTH)[:, None] + np.arange(HEIGHT) * 1j).ravel()
_STARTS, _WAYS = _CROSSINGS.repeat(2), np.tile([1, 1j], len(_CROSSINGS))
_MIDDLES = _STARTS + _WAYS / 2
_BUILT = np.flatnonzero(_is_built(_MIDDLES))
_NEAREST_BUILT = np.array([_BUILT[np.abs(_MIDDLES[_BUILT] - middle).argmin()] for middle in _MIDDLES])


def stretches() -> Points:
    """A row for each stretch, with its two ends."""
    ends: Points = np.column_stack([_STARTS, _STARTS + _WAYS])[_BUILT]
    return ends


def onto_streets(point: Points, northward: Flags) -> Points:
    """Points moved to a stretch nearby, which runs north where that is asked for and there is one."""
    east, north = point.real.clip(0, WIDTH - 1), point.imag.clip(0, HEIGHT - 1)
    crossing = np.where(northward, east.round() * HEIGHT + north // 1, east // 1 * HEIGHT + north.round())
    stretch = _NEAREST_BUILT[2 * crossing.astype(np.int64) + northward]
    moved: Points = _STARTS[stretch] + _WAYS[stretch] * (np.where(northward, point.imag, point.real) % 1)
    return moved


def street_at(point: complex) -> str:
    on_avenue = point.real == round(point.real)
    return AVENUES[round(point.real) % WIDTH] if on_avenue else STREETS[round(point.imag) % HEIGHT]


def lat_lon(point: Points) -> tuple[Floats, Floats]:
    """Blocks differ in size, the river is wide and winds, and the south bank's avenues slant."""
    east, north = point.real, point.imag
    from_river = (north + 0.5) % HEIGHT - 0.5 - _RIVER
    x = east + 0.2 * np.sin(1.9 * east) - 0.3 * np.minimum(from_river, 0)
    y = north + 0.15 * np.sin(2.3 * north) + 0.6 * from_river.clip(0, 1)
    y += 0.8 * np.sin(east / 3.5) * np.exp(-((from_river / 5) ** 2))
    degrees = (x + y * 1j) * np.exp(0.1j) * math.degrees(BLOCK_METRES / EARTH_RADIUS)
    return (_LAT + degrees.imag).round(6), (_LON + degrees.real / math.cos(math.radians(_LAT))).round(6)
