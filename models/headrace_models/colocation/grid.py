"""Sites in a hashed grid of cubes. A site stands for all instances of one category on one coordinate."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.geography import point
from headrace_models.jit import borrowing_inline, kernel

NO_SITE = -1
SITE = np.dtype(
    [(name, np.float64) for name in ("x", "y", "z", "lat", "lon")]
    + [("cell", np.int64)]
    + [(name, np.int32) for name in ("next", "previous", "category", "instances")]
)


class Grid(NamedTuple):
    sites: NDArray[Any]
    heads: NDArray[np.int32]
    """The first site in each bucket of cells. The length is a power of two."""
    vacant: NDArray[np.int32]
    """One number: the first in the chain of sites that are not in use."""
    found: NDArray[np.int32]
    """Where `gather` leaves its sites."""
    reach: float
    """The straight line between the farthest neighbours. A cell is twice as wide."""


def new_grid(sites: NDArray[Any], reach: float) -> Grid:
    heads, vacant = np.full(4 * len(sites), NO_SITE, np.int32), np.full(1, NO_SITE, np.int32)
    grid = Grid(sites, heads, vacant, np.empty(len(sites), np.int32), reach)
    if len(sites):
        _link_all(grid)
    return grid


@borrowing_inline
def squared_length(x: float, y: float, z: float) -> float:
    return x * x + y * y + z * z


@borrowing_inline
def _index(coordinate: float, reach: float) -> int:
    return math.floor(coordinate / (2 * reach))


@borrowing_inline
def _cell(i: int, j: int, k: int) -> int:
    return i * 0x2545F4914F6CDD1D + j * 0x5851F42D4C957F2D + k * 0x369DEA0F31A53F85


@borrowing_inline
def _bucket(cell: int, buckets: int) -> int:
    return (cell >> 32) & (buckets - 1)


@borrowing_inline
def _link(sites: NDArray[Any], heads: NDArray[np.int32], site: int) -> None:
    bucket = _bucket(sites[site].cell, len(heads))
    sites[site].previous, sites[site].next = NO_SITE, heads[bucket]
    if heads[bucket] != NO_SITE:
        sites[heads[bucket]].previous = site
    heads[bucket] = site


@kernel
def _link_all(grid: Grid) -> None:
    for site in range(len(grid.sites) - 1, -1, -1):
        if grid.sites[site].instances:
            _link(grid.sites, grid.heads, site)
        else:
            grid.sites[site].next, grid.vacant[0] = grid.vacant[0], site


@borrowing_inline
def _cell_at(grid: Grid, x: float, y: float, z: float) -> int:
    return _cell(_index(x, grid.reach), _index(y, grid.reach), _index(z, grid.reach))


@borrowing_inline
def find_site(grid: Grid, instance: Any) -> int:
    x, y, z = point(instance.lat, instance.lon)
    site: int = grid.heads[_bucket(_cell_at(grid, x, y, z), len(grid.heads))]
    while site != NO_SITE:
        other = grid.sites[site]
        if (other.lat, other.lon, other.category) == (instance.lat, instance.lon, instance.category):
            break
        site = other.next
    return site


@borrowing_inline
def new_site(grid: Grid, instance: Any) -> int:
    site: int = grid.vacant[0]
    new = grid.sites[site]
    grid.vacant[0] = new.next
    new.category, new.lat, new.lon = instance.category, instance.lat, instance.lon
    new.x, new.y, new.z = point(new.lat, new.lon)
    new.cell = _cell_at(grid, new.x, new.y, new.z)
    _link(grid.sites, grid.heads, site)
    return site


@borrowing_inline
def drop_site(grid: Grid, site: int) -> None:
    old = grid.sites[site]
    if old.previous == NO_SITE:
        grid.heads[_bucket(old.cell, len(grid.heads))] = old.next
    else:
        grid.sites[old.previous].next = old.next
    if old.next != NO_SITE:
        grid.sites[old.next].previous = old.previous
    old.next, grid.vacant[0] = grid.vacant[0], site


@borrowing_inline
def gather(grid: Grid, x: float, y: float, z: float, radius: float) -> int:
    """Put the sites within `radius` of a point into `found`, and give their number."""
    sites, heads, _, found, reach = grid
    count, padded = 0, radius + 1e-6  # Rounding must not hide a cell.
    for i in range(_index(x - padded, reach), _index(x + padded, reach) + 1):
        for j in range(_index(y - padded, reach), _index(y + padded, reach) + 1):
            for k in range(_index(z - padded, reach), _index(z + padded, reach) + 1):
                cell = _cell(i, j, k)
                site = heads[_bucket(cell, len(heads))]
                while site != NO_SITE:
                    other = sites[site]
                    gap = squared_length(other.x - x, other.y - y, other.z - z)
                    if other.cell == cell and gap <= radius * radius:
                        found[count] = site
                        count += 1
                    site = other.next
    return count


@borrowing_inline
def crowding(grid: Grid, marks: NDArray[np.int32], instance: Any) -> tuple[int, int]:
    """The sites within reach of an instance, and the categories other than its own within half of that.

    `marks` has a zero for each category, before and after.
    """
    x, y, z = point(instance.lat, instance.lon)
    neighbours, categories = gather(grid, x, y, z, grid.reach), 0
    for index in range(neighbours):
        other = grid.sites[grid.found[index]]
        close = 4 * squared_length(other.x - x, other.y - y, other.z - z) <= grid.reach * grid.reach
        if close and other.category != instance.category and not marks[other.category]:
            marks[other.category] = 1
            categories += 1
    for index in range(neighbours):
        marks[grid.sites[grid.found[index]].category] = 0
    return neighbours, categories
