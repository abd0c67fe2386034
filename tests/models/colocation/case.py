import numpy as np

from headrace_models.batches import Checkins
from headrace_models.colocation import ColocationQuery, ColocationSettings
from tests.models.case import Case

START = 1_700_000_000


def events(seed, count):
    """Venues that move and change, unnamed records, rare categories, disorder, gaps and a hot spot."""
    random = np.random.default_rng(seed)
    time = START + np.cumsum(random.exponential(60, count) * np.where(random.random(count) < 0.01, 100, 1))
    time -= random.exponential(4000, count) * (random.random(count) < 0.15)
    venue = random.integers(0, 150, count)
    place = np.where(random.random(count) < 0.2, random.integers(0, 150, count), venue)
    homes = random.normal(0, 0.001, (150, 2)) * (random.random((150, 1)) < 0.85)
    category = np.where(random.random(count) < 0.1, random.integers(0, 40, count), place % 9)
    return Checkins.of(
        time=time.round(),
        category=[f"kind+{each}\0é" for each in category],
        lat=48 + homes[place, 0],
        lon=2 + homes[place, 1],
        venue=[str(each) if each % 5 else None for each in venue],
    )


def endless(number):
    random, serials = np.random.default_rng(number), np.arange(300 * number, 300 * (number + 1)) + 100_000
    return Checkins.of(
        time=START + 100 * serials,
        category=[f"kind {each // 3}" for each in serials],
        lat=random.normal(0, 0.002, 300),
        lon=random.normal(0, 0.002, 300),
        venue=[f"venue {each}" if each % 2 else None for each in serials],
    )


CASE = Case(
    settings=ColocationSettings(
        window=6000,
        step=600,
        threshold=0.1,
        utilities={"kind+1\0é": 0.3, "kind+2\0é": 2.7},
        max_listed=40,
        max_instances=62,
        max_patterns=900,
        max_neighbours=25,
        max_combinations=400,
    ),
    events=events,
    endless=endless,
    queries=lambda seed: [
        ColocationQuery(),
        ColocationQuery(measure="participation", count=7),
        ColocationQuery(category=f"kind+{seed}\0é", threshold=0),
    ],
)
