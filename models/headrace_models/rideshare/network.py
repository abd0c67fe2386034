"""Walkable streets as a graph whose nodes are at most STEP metres apart."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headrace_models.batches import Flags, Floats, Ints
from headrace_models.jit import inline, kernel
from headrace_models.rideshare.plane import DEGREE, Plane, offset
from headrace_models.rideshare.scanning import Raster
from headrace_models.rideshare.spots import CANDIDATE, NO_NODE, WALKING_SPEED
from headrace_models.rideshare.tracking import Records

STEP = 25.0
FARTHEST_START = 200.0
"""Farther than this from every street, a place is off the map."""
MOST_NODES = 20_000_000

_KERB = 60.0  # A drop-off may be this far from its street's centre line.
_SMALLEST_ISLAND = 500.0
_BAND = 0.002  # Nodes are sorted by bands of these degrees of latitude, then by longitude.
_RASTER_CELL = 15.0


class Street(NamedTuple):
    coordinates: ArrayLike
    """Pairs of longitude and latitude, as in GeoJSON. Streets meet where they share one."""
    name: str | None = None
    stoppable: bool = True
    """False for a footpath, along which a rider can walk but no taxi comes."""


class Graph(NamedTuple):
    lat: Floats
    lon: Floats
    keys: Floats
    stoppable: Flags
    first_edges: Ints
    neighbours: Ints
    lengths: NDArray[np.float32]


@inline
def _key(band: float, lon: float) -> float:
    return band * 1000.0 + lon


@kernel
def _islands(size: int, starts: Ints, ends: Ints) -> Ints:
    """The lowest node that each node is connected to, by union-find."""
    parents = np.arange(size)
    for edge in range(len(starts)):
        one, other = starts[edge], ends[edge]
        while one != other:
            if parents[one] < parents[other]:
                one, other = other, one
            above, parents[one] = parents[one], parents[other]
            if above == one:
                break
            one = above
    for node in range(size):
        parents[node] = parents[parents[node]]
    return parents


@kernel
def _nearest(graph: Graph, plane: Plane) -> tuple[int, float]:
    best, least = NO_NODE, FARTHEST_START
    across, along = min(FARTHEST_START / plane[2], 180.0), FARTHEST_START / DEGREE
    for band in range(math.floor((plane[0] - along) / _BAND), math.floor((plane[0] + along) / _BAND) + 1):
        for lon in (plane[1], plane[1] - math.copysign(360.0, plane[1])):
            node = int(np.searchsorted(graph.keys, _key(band, lon - across)))
            while node < len(graph.keys) and graph.keys[node] <= _key(band, lon + across):
                east, north = offset(plane, graph.lat[node], graph.lon[node])
                if math.hypot(east, north) < least:
                    best, least = node, math.hypot(east, north)
                node += 1
    return best, least


@kernel
def _walk(graph: Graph, plane: Plane, start: int, lead_in: float, reach: float) -> Records:
    """The nodes within `reach` metres on foot, nearest first, by Dijkstra's method."""
    settled = np.zeros(len(graph.lat), np.bool_)
    queue, order = [(lead_in, start)], []
    while queue:
        metres, node = heapq.heappop(queue)
        if metres > reach:
            break
        if not settled[node]:
            settled[node] = True
            order.append((metres, node))
            for edge in range(graph.first_edges[node], graph.first_edges[node + 1]):
                if not settled[graph.neighbours[edge]]:
                    heapq.heappush(queue, (metres + graph.lengths[edge], graph.neighbours[edge]))
    reached = np.empty(len(order), CANDIDATE)
    for number in range(len(order)):
        metres, node = order[number]
        found = reached[number]
        found["east"], found["north"] = offset(plane, graph.lat[node], graph.lon[node])
        found["walk"], found["node"] = metres / WALKING_SPEED, node
    return reached


@kernel
def _paint(reached: Records, reach: float) -> Raster:
    """The cells beside the nodes reached, as far as the rest of the walk goes."""
    size = int(2 * reach / _RASTER_CELL) + 1
    raster, width = np.zeros((size, size), np.bool_), 2 * reach / size
    for node in reached:
        spare = min(_KERB, reach - node["walk"] * WALKING_SPEED) / width
        x, y = (node["east"] + reach) / width - 0.5, (node["north"] + reach) / width - 0.5
        for column in range(max(0, math.ceil(x - spare)), min(size, math.floor(x + spare) + 1)):
            chord = math.sqrt(max(0.0, spare**2 - (column - x) ** 2))
            for row in range(max(0, math.ceil(y - chord)), min(size, math.floor(y + chord) + 1)):
                raster[column, row] = True
    return raster


def _steps(points: Floats, starts: Ints, ends: Ints) -> tuple[Floats, Floats]:
    """Each edge as a difference of (longitude, latitude), and its metres."""
    steps = points[ends] - points[starts]
    steps[:, 0] = (steps[:, 0] + 180) % 360 - 180
    east = steps[:, 0] * np.cos(np.radians(points[starts, 1] + steps[:, 1] / 2))
    return steps, DEGREE * np.hypot(east, steps[:, 1])


def _joined(streets: Sequence[Street]) -> tuple[Floats, Ints, Ints, Ints]:
    """The distinct points, and each edge's start, end and street, without scraps that would trap a rider."""
    lines = [np.asarray(street.coordinates, np.float64).reshape(-1, 2) for street in streets]
    vertices = np.concatenate(lines)
    owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    micro = np.rint(vertices * 1e6).astype(np.int64)
    _, firsts, nodes = np.unique(
        micro[:, 0] << 32 | micro[:, 1] + 2**31, return_index=True, return_inverse=True
    )
    edges = np.flatnonzero((owners[:-1] == owners[1:]) & (nodes[:-1] != nodes[1:]))
    if not len(edges):
        raise ValueError("no street has two different points")
    points, starts, ends = vertices[firsts], nodes[edges], nodes[edges + 1]
    islands = _islands(len(points), starts, ends)[starts]
    sizes = np.bincount(islands, _steps(points, starts, ends)[1])
    kept = sizes[islands] >= min(_SMALLEST_ISLAND, sizes.max())
    return points, starts[kept], ends[kept], owners[edges][kept]


def _cut(points: Floats, starts: Ints, ends: Ints, owners: Ints) -> tuple[Floats, Ints, Ints, Ints]:
    """The same streets with each edge cut into equal pieces of at most STEP."""
    steps, lengths = _steps(points, starts, ends)
    pieces = np.maximum(np.ceil(lengths / STEP), 1).astype(np.int64)
    if pieces.sum() > MOST_NODES:
        raise ValueError(f"the streets are longer than {MOST_NODES * STEP / 1000:,.0f} km; cut out one city")
    edges = np.repeat(np.arange(len(starts)), pieces)
    places = np.arange(len(edges)) - (np.cumsum(pieces) - pieces)[edges]
    added = points[starts[edges]] + steps[edges] * (places / pieces[edges])[:, None]
    added[:, 0] = (added[:, 0] + 180) % 360 - 180
    own = len(points) + np.arange(len(edges))
    new_starts = np.where(places == 0, starts[edges], own)
    new_ends = np.where(places == pieces[edges] - 1, ends[edges], own + 1)
    return np.concatenate([points, added]), new_starts, new_ends, owners[edges]


class Network:
    """It never changes, so models may share it. Raises ValueError if the streets have no length."""

    def __init__(self, streets: Sequence[Street]) -> None:
        if not streets:
            raise ValueError("there are no walkable streets")
        points, starts, ends, owners = _cut(*_joined(streets))
        keys = np.floor(points[:, 1] / _BAND) * 1000.0 + points[:, 0]
        used = np.flatnonzero(np.bincount(np.concatenate([starts, ends]), minlength=len(points)))
        order = used[np.argsort(keys[used], kind="stable")]
        numbers = np.zeros(len(points), np.int64)
        numbers[order] = np.arange(len(order))
        sources, targets = numbers[np.concatenate([starts, ends])], numbers[np.concatenate([ends, starts])]

        # A junction goes by the name of a street where taxis stop, if one meets there.
        ranks = np.array([2 * street.stoppable + bool(street.name) for street in streets])
        owners = np.tile(owners, 2)
        edges = np.lexsort((-ranks[owners], sources))
        first_edges = np.searchsorted(sources[edges], np.arange(len(order) + 1))
        self._owners = owners[edges[first_edges[:-1]]].astype(np.int32)
        self._names = [street.name or None for street in streets]
        self.graph = Graph(
            lat=points[order, 1],
            lon=points[order, 0],
            keys=keys[order],
            stoppable=ranks[self._owners] >= 2,
            first_edges=first_edges,
            neighbours=targets[edges],
            lengths=np.tile(_steps(points, starts, ends)[1], 2)[edges].astype(np.float32),
        )

    def name(self, node: int) -> str | None:
        return None if node == NO_NODE else self._names[self._owners[node]]

    def name_at(self, plane: Plane) -> str | None:
        return self.name(_nearest(self.graph, plane)[0])

    def reached(self, plane: Plane, reach: float) -> Records | None:
        """The nodes within `reach` metres on foot of a plane's middle, or None if that is off the map."""
        start, lead_in = _nearest(self.graph, plane)
        return None if start == NO_NODE else _walk(self.graph, plane, start, lead_in, reach)

    def stops(self, plane: Plane, reach: float) -> Records:
        """The nodes within `reach` at which a taxi can stop."""
        reached = self.reached(plane, reach)
        return np.zeros(0, CANDIDATE) if reached is None else reached[self.graph.stoppable[reached["node"]]]

    def walkable(self, plane: Plane, reach: float) -> Raster | None:
        reached = self.reached(plane, reach)
        return None if reached is None or reach == 0 else _paint(reached, reach)
