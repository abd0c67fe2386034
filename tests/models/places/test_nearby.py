import numpy as np
import pytest

from headrace_models.geography import point
from headrace_models.places.nearby import enter_all, famous_near
from headrace_models.places.tables import NODE, NONE, VENUE, empty_city


def scatter(venues, slots, lat, lon, spread, random):
    for slot in slots:
        spot = point(lat + spread * random.normal(), lon + spread * random.normal())
        venues[["x", "y", "z"]][slot] = spot
    venues["fame"][slots] += random.exponential(1, len(slots))


@pytest.mark.parametrize(
    ("lat", "lon", "spread"), [(40, -74, 0.03), (0, 180, 0.03), (90, 0, 0.03), (52, 5, 0)]
)
def test_the_octree_finds_what_a_scan_finds_after_venues_move_and_rise(lat, lon, spread):
    random, totals = np.random.default_rng(0), empty_city(3).totals
    venues, nodes = np.zeros(2000, VENUE), np.zeros(3000, NODE)
    venues["node"] = NONE
    for slots in (np.arange(2000), random.integers(0, 2000, 500)):
        for slot in slots.reshape(-1, 1):
            scatter(venues, slot, lat, lon, spread, random)
            enter_all(venues, nodes, totals, slot)
    centre = point(float(lat), float(lon))
    metres = np.linalg.norm(
        [venues[axis].astype(float) - at for axis, at in zip("xyz", centre, strict=True)], axis=0
    )
    for radius in (400.0, 3000.0, 1e6):
        assert sorted(famous_near(nodes, *centre, radius, 2000)) == np.flatnonzero(metres <= radius).tolist()
    worthiest = np.argsort(np.log(300 + metres) - venues["fame"])[:20]
    assert set(worthiest) <= set(famous_near(nodes, *centre, 1e6, 400))
