"""Walks along streets."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from headrace_models.geography import distance
from headrace_models.rideshare import Network, Rideshare, RideshareSettings, Street
from headrace_models.rideshare.plane import plane_at
from tests.models.rideshare.city import MIDDLE, ask, at, metres, poisson, taught, trips


def street(*places, middle=MIDDLE, **fields):
    return Street([at(*place, middle)[::-1] for place in places], **fields)


def banks(east, bridge):
    """Quays 150 m either side of a river that runs north, and one bridge."""
    quays = [
        street((east + side, -2000), (east + side, bridge), (east + side, 2000), name=name)
        for side, name in ((-150, "West Quay"), (150, "East Quay"))
    ]
    return [*quays, street((east - 150, bridge), (east + 150, bridge), stoppable=False)]


@pytest.mark.parametrize(("seed", "middle"), [(0, MIDDLE), (1, (60.2, 24.9)), (2, (-16.8, 180.0))])
def test_walks_agree_with_scipy(seed, middle):
    random, side = np.random.default_rng(seed), 12
    corners = np.mgrid[:side, :side].reshape(2, -1).T * 110 - 600 + random.uniform(-30, 30, (side**2, 2))
    places = np.column_stack(at(*corners.T, middle))
    pairs = [(n, n + 1) for n in range(side**2) if (n + 1) % side]
    pairs += [(n, n + side) for n in range(side**2 - side) if n % side == 0 or random.random() < 0.4]
    network = Network([street(corners[a], corners[b], middle=middle) for a, b in pairs])
    graph = coo_array(
        ([distance(*places[a], *places[b]) for a, b in pairs], np.array(pairs).T), (side**2,) * 2
    )
    for source in random.integers(side**2, size=10):
        expected = dijkstra(graph, directed=False, indices=source)
        reached = network.reached(plane_at(*places[source]), 700.0)
        found = np.round([network.graph.lat[reached["node"]], network.graph.lon[reached["node"]]], 7).T
        walks = dict(zip(map(tuple, found), reached["walk"] * 1.4, strict=True))
        got = [walks.get(tuple(place), np.inf) for place in places.round(7)]
        assert got == pytest.approx(np.where(expected <= 700, expected, np.inf), abs=0.05)


def test_nobody_is_sent_across_a_river_but_by_a_bridge():
    rank, rider = trips(poisson(10, 5), (150, 0)), (-150, 0)
    assert ask(taught(rank), rider).should_wait
    assert not ask(taught(rank, network=Network(banks(0, 1500))), rider).should_wait
    spot = ask(taught(rank, network=Network(banks(0, 100))), rider).spots[0]
    east, north = metres(spot)
    assert (spot.street, east) == ("East Quay", pytest.approx(150, abs=1))
    assert spot.walk == pytest.approx((100 + 300 + abs(100 - north)) / 1.4, abs=1)


def test_a_drop_off_across_a_river_from_the_destination_does_not_fit():
    rank = trips(poisson(10, 5), goal=(4850, 0))
    assert not ask(taught(rank, network=Network(banks(5000, 1500))), goal=(5150, 0)).should_wait
    assert ask(taught(rank, network=Network(banks(5000, 100))), goal=(5150, 0)).should_wait


def test_a_rider_off_the_map_stays_put_and_is_still_advised():
    model = taught(trips(poisson(5, 5)), trips(poisson(30, 5, 1), (400, 0)), network=Network(banks(9000, 0)))
    advice = ask(model)
    assert advice.should_wait
    assert [(spot.walk, spot.street) for spot in advice.spots] == [(0, None)]


def test_a_scrap_of_path_does_not_trap_a_rider():
    network = Network([*banks(0, 1500), street((-190, 0), (-190, 30))])
    assert ask(taught(trips(poisson(10, 5), (-150, 400)), network=network), (-190, 0)).should_wait


def test_streets_may_be_added_at_a_restart():
    rank, network = trips(poisson(10, 5), (150, 0)), Network(banks(0, 100))
    restarted = Rideshare(RideshareSettings(), network)
    restarted.restore(taught(rank).rows())
    assert ask(restarted, (-150, 0)) == ask(taught(rank, network=network), (-150, 0))
    assert [place.street for place in restarted.current().values()] == ["East Quay"]
