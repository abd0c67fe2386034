import numpy as np

from headrace_models.batches import Checkins
from headrace_models.places import PlacesQuery, PlacesSettings
from tests.models.case import Case

START = 1.7e9
TEXTS = [
    None,
    None,
    "",
    "Fine coffee. Slow service!",
    "とても良い。また来ます",
    "<b>\0</b> 🙂",
    "word " * 200,
]


def untidy(seed, count, venues=90, users=40, prefix=""):
    random = np.random.default_rng(seed)
    venue = (venues * random.random(count) ** 2).astype(int)

    def names(kind, numbers, missing):
        return [None if random.random() < missing else f"{prefix}{kind}{number}" for number in numbers]

    return Checkins.of(
        time=START + np.cumsum(random.exponential(300, count)) - 5000 * (random.random(count) < 0.05),
        venue=names("v", venue, 0.03),
        user=names("u", random.integers(0, users, count), 0.03),
        category=names("c", venue % 7 + (random.random(count) < 0.02), 0),
        lat=48.85 + venue % 10 * 0.002 + 0.0001 * (random.random(count) < 0.1),
        lon=2.35 + venue // 10 % 10 * 0.003,
        name=names("Café ", venue, 0.5),
        rating=random.choice([np.nan, np.nan, np.nan, 0, 1, 2, 3, 4], count),
        text=[TEXTS[number] for number in random.integers(0, len(TEXTS), count)],
    )


def endless(number):
    chunk = untidy(number, 500, prefix=f"{number}/")
    return Checkins.of(**vars(chunk) | dict.fromkeys(("time", "clock"), chunk.clock + number * 200_000))


def queries(seed):
    return [
        PlacesQuery(lat=48.86, lon=2.36),
        PlacesQuery(lat=48.85, lon=2.35, user=f"u{seed % 40}", count=30),
        PlacesQuery(lat=48.855, lon=2.36, user=f"u{(seed + 1) % 40}", new_only=True),
    ]


CASE = Case(PlacesSettings(max_venues=64, max_users=36, max_ties=400), untidy, endless, queries)
