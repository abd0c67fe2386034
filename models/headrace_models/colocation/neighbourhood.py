"""The sites around a change, numbered so that sets of them are rows of bits."""

from typing import NamedTuple, cast

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from headrace_models.batches import Flags, Floats, Ints
from headrace_models.colocation.grid import Grid, gather, squared_length
from headrace_models.jit import borrowing_inline, inner

FIRST = cast(int, np.int64(0))
"""Kernels would be compiled once more for a plain 0, as a literal."""
CENTRE = FIRST
"""The member that changes. The rest of group 0, the other sites of its category, are its rivals."""


class Neighbourhood(NamedTuple):
    """Its members are sites, and those of one category are a group with consecutive numbers."""

    points: Floats
    """Axis by member."""
    instances: Ints
    group: Ints
    starts: Ints
    """The first member of each group, and then the number of members."""
    ends: Ints
    """The set of each group's last member."""
    category: Ints
    """Of each group."""
    near: Ints
    """Each member's neighbours, itself included, once it is `known`."""
    known: Flags
    reach: float


@inner
def neighbourhood(grid: Grid, marks: NDArray[np.int32], centre: int, with_rivals: bool) -> Neighbourhood:
    """The centre's neighbours and, if it has rivals, whatever could stand in for one in a rival's clique.

    `marks` has a zero for each category, before and after. Meanwhile it holds the group plus one.
    """
    sites, found, reach = grid.sites, grid.found, grid.reach
    own = sites[centre]
    count = gather(grid, own.x, own.y, own.z, 2.000001 * reach if with_rivals else reach)
    category = np.empty(count, np.int64)
    category[0], marks[own.category] = own.category, 1
    groups, neighbours, rivals = 1, 0, 0
    for index in range(count):
        site = found[index]
        other = sites[site]
        rivals += other.category == own.category and site != centre
        if squared_length(other.x - own.x, other.y - own.y, other.z - own.z) <= reach * reach:
            found[index], found[neighbours] = found[neighbours], site
            neighbours += 1
            if not marks[other.category]:
                category[groups] = other.category
                groups += 1
                marks[other.category] = groups
    around = _grouped(grid, marks, centre, count if rivals else neighbours, category[:groups])
    for group in range(groups):
        marks[category[group]] = 0
    return around


@inner
def _grouped(grid: Grid, marks: NDArray[np.int32], centre: int, count: int, category: Ints) -> Neighbourhood:
    """A counting sort of the found sites whose categories are marked."""
    sites, found = grid.sites, grid.found
    starts = np.empty(len(category) + 1, np.int64)
    for group in range(len(starts)):
        starts[group] = 0
    for index in range(count):
        mark = marks[sites[found[index]].category]
        if mark:
            starts[mark - 1] += 1
    for group in range(len(category)):
        starts[group + 1] += starts[group]
    size = starts[len(category)]
    ends = np.empty((size + 63) >> 6, np.int64)
    for word in range(len(ends)):
        ends[word] = 0
    for group in range(len(category)):
        ends[(starts[group] - 1) >> 6] |= 1 << ((starts[group] - 1) & 63)
    points, near = np.empty((3, size), np.float64), np.empty((size, len(ends)), np.int64)
    instances, groups, known = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.bool_)
    for index in range(count):
        site = sites[found[index]]
        mark = marks[site.category]
        if mark:
            member = CENTRE
            if found[index] != centre:
                starts[mark - 1] -= 1
                member = starts[mark - 1]
            points[0, member], points[1, member], points[2, member] = site.x, site.y, site.z
            instances[member], groups[member], known[member] = site.instances, mark - 1, False
    starts[0] = CENTRE
    return Neighbourhood(points, instances, groups, starts, ends, category, near, known, grid.reach)


@borrowing_inline
def find_neighbours(around: Neighbourhood, member: int) -> None:
    """Fill the member's row of `near`. Most rows of a crowded neighbourhood are never needed."""
    points = around.points
    x, y, z = points[0, member], points[1, member], points[2, member]
    for word in range(around.near.shape[1]):
        bits = 0
        for bit in range(min(64, len(around.group) - 64 * word)):
            other = np.uint64(64 * word + bit)  # Unsigned, or the check for a negative index stops SIMD.
            gap = squared_length(points[0, other] - x, points[1, other] - y, points[2, other] - z)
            bits |= int(gap <= around.reach * around.reach) << bit
        around.near[member, word] = bits
    around.known[member] = True


@borrowing_inline
def groups_of(members: int, ends: int, carry: int) -> tuple[int, int]:
    """For one word of a set, the last member of each group that it meets, and the carry to the next word.

    With ones added to all of a group's bits but the last, any member carries into that last bit.
    """
    inner = members & ~ends
    total = inner + ~ends + carry
    return (total | members) & ends, ((inner | (~ends & ~total)) >> 63) & 1


@borrowing_inline
def next_member(sets: Ints, row: int, start: int, end: int) -> int:
    """The first member of a set from `start` on. It is `end` or more if there is none before `end`."""
    while start < end:
        bits = sets[row, start >> 6] >> (start & 63)
        if bits:
            return start + int(trailing_zeros(bits))
        start = (start | 63) + 1
    return end


@borrowing_inline
def drop_members(sets: Ints, row: int, start: int, end: int) -> None:
    while start < end:
        stop = min(end, (start | 63) + 1)
        sets[row, start >> 6] &= ~((-1 << (start & 63)) & ~(-2 << ((stop - 1) & 63)))
        start = stop
