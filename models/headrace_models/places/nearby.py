"""An octree whose nodes hold the most famous venues of their cube, and pass the others down.

A search for what is famous and near so opens a few nodes at each scale, however many venues there are.
"""

import math

import numpy as np

from headrace_models.batches import Ints
from headrace_models.jit import inline, kernel
from headrace_models.places.tables import NODE_VENUES, NONE, Record, Records, Slots

_ROOT_HALF = float(1 << 23)
_LEAST_HALF = 8.0  # Smaller cubes are not split, but share out their venues by slot.
_AROUND_THE_CORNER = 300.0
_FRONTIER = 4096
_CUBE = np.dtype([("node", "i4"), *((name, "f4") for name in ("x", "y", "z", "half"))])


@inline
def _corner(centre: float, half: float, side: int) -> float:
    """A coordinate of the centre of a child."""
    return centre if half <= _LEAST_HALF else centre + (half / 2 if side else -half / 2)


@inline
def _seat(node: Record, seat: int, slot: int, venue: Record) -> None:
    node.venues[seat], node.fames[seat] = slot, venue.fame
    node.xs[seat], node.ys[seat], node.zs[seat] = venue.x, venue.y, venue.z


@kernel
def enter(venues: Records, nodes: Records, totals: Records, slot: int) -> None:
    """Put a venue where its point and fame now belong. It adds one node at most."""
    if venues[slot].node != NONE:
        node = nodes[venues[slot].node]
        node.size -= 1
        for seat in range(node.size):
            if node.venues[seat] == slot:
                _seat(node, seat, node.venues[node.size], venues[node.venues[node.size]])
    at, x, y, z, half, shift = 0, 0.0, 0.0, 0.0, _ROOT_HALF, 0
    while True:
        node, venue = nodes[at], venues[slot]
        node.top = max(node.top, venue.fame)
        if node.size < NODE_VENUES:
            _seat(node, node.size, slot, venue)
            venue.node = at
            node.size += 1
            return
        weakest = 0
        for seat in range(1, NODE_VENUES):
            if node.fames[seat] < node.fames[weakest]:
                weakest = seat
        if np.float32(venue.fame) > node.fames[weakest]:
            displaced = node.venues[weakest]
            _seat(node, weakest, slot, venue)
            venue.node = at
            slot, venue = displaced, venues[displaced]
        child = (venue.x >= x) + 2 * (venue.y >= y) + 4 * (venue.z >= z)
        if half <= _LEAST_HALF:
            child, shift = (slot >> shift) & 7, shift + 3
        x, y, z = _corner(x, half, child & 1), _corner(y, half, child & 2), _corner(z, half, child & 4)
        half = max(half / 2, _LEAST_HALF)
        if not node.children[child]:
            node.children[child] = totals[0].nodes
            nodes[totals[0].nodes].top = venue.fame
            totals[0].nodes += 1
        at = node.children[child]


@inline
def _outside(centre: float, half: float, coordinate: float) -> float:
    return max(0.0, abs(centre - coordinate) - half)


@kernel
def famous_near(nodes: Records, x: float, y: float, z: float, radius: float, count: int) -> Slots:
    """At least `count` venues within the radius, or all, by nodes in order of fame / (300 m + distance)."""
    found, size = np.empty(count + NODE_VENUES, np.int32), 0
    cubes, worths, waiting = np.empty(_FRONTIER, _CUBE), np.empty(_FRONTIER, np.float32), 1
    cubes[0].node, cubes[0].x, cubes[0].y, cubes[0].z, cubes[0].half = 0, 0.0, 0.0, 0.0, _ROOT_HALF
    while waiting and size < count:
        waiting -= 1
        outer = cubes[waiting]
        node, outer_x, outer_y, outer_z, half = nodes[outer.node], outer.x, outer.y, outer.z, outer.half
        for seat in range(node.size):
            found[size] = node.venues[seat]
            size += (node.xs[seat] - x) ** 2 + (node.ys[seat] - y) ** 2 + (
                node.zs[seat] - z
            ) ** 2 <= radius**2
        inner = max(half / 2, _LEAST_HALF)
        for child in range(8):
            if not node.children[child]:
                continue
            inner_x, inner_y = _corner(outer_x, half, child & 1), _corner(outer_y, half, child & 2)
            inner_z = _corner(outer_z, half, child & 4)
            squared = _outside(inner_x, inner, x) ** 2 + _outside(inner_y, inner, y) ** 2
            metres = math.sqrt(squared + _outside(inner_z, inner, z) ** 2)
            if metres <= radius and waiting < _FRONTIER:
                worth = nodes[node.children[child]].top - math.log(_AROUND_THE_CORNER + metres)
                place, waiting = waiting, waiting + 1
                while place and worths[place - 1] > worth:  # The frontier is sorted, with the best last.
                    cubes[place], worths[place] = cubes[place - 1], worths[place - 1]
                    place -= 1
                cube, worths[place] = cubes[place], worth
                cube.node, cube.x, cube.y, cube.z, cube.half = (
                    node.children[child],
                    inner_x,
                    inner_y,
                    inner_z,
                    inner,
                )
    return found[:size]


@kernel
def enter_all(venues: Records, nodes: Records, totals: Records, slots: Ints) -> None:
    for slot in slots:
        enter(venues, nodes, totals, slot)
