"""The `colocation` model alone, on a file of check-ins or a generated city.

python benchmarks/models/colocation.py speed [FILE]    batch sizes, settings, and ten times the area
python benchmarks/models/colocation.py hot-spot        2,000 venues of 200 categories in one building
python benchmarks/models/colocation.py peer [FILE]     needs general-colocation and pandas<3
"""

import argparse
import contextlib
import io
import resource
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from headrace.inputs.files import read_file
from headrace.inputs.options import InputOptions
from headrace_models.batches import Checkins
from headrace_models.colocation import Colocation, ColocationQuery, ColocationSettings
from headrace_models.geography import point


def city(count=37_000):
    """A new venue every two minutes, along the high streets of a town that thins out from its centre."""
    random = np.random.default_rng(0)
    streets = random.laplace(0, 0.03, (count // 15, 2))
    lat, lon = (streets[random.integers(0, len(streets), count)] + random.normal(0, 0.0006, (count, 2))).T
    weights = 1 / np.arange(4, 254)
    category = random.choice(250, count, p=weights / weights.sum())
    return Checkins.of(
        time=1.7e9 + 120 * np.arange(count),
        category=[f"kind {each}" for each in category],
        lat=40 + lat,
        lon=lon,
        venue=[str(each) for each in range(count)],
    )


def tiled(events, copies):
    """Copies side by side. Each shuffles the categories within ranks of five, so has patterns of its own."""
    random, tiles = np.random.default_rng(0), []
    names, which, counts = np.unique(events.category, return_inverse=True, return_counts=True)
    by_rank = np.argsort(counts)
    for copy in range(copies):
        renamed = np.empty_like(names)
        renamed[by_rank] = names[by_rank[np.argsort(np.arange(len(names)) // 5 + random.random(len(names)))]]
        venue = np.array([each and f"{copy} {each}" for each in events.venue], object)
        lon = (events.lon + 180 + 3 * copy) % 360 - 180
        tiles.append(replace(events, category=renamed[which], venue=venue, lon=lon))
    together = Checkins.concat(tiles)
    return together[np.argsort(together.time, kind="stable")]


def measure(label, events, size=10_000, **settings):
    model = Colocation(ColocationSettings(**settings))
    batches = [events[start : start + size] for start in range(0, len(events), size)]
    started = time.process_time()
    rejected = sum(len(model.learn(batch).rejected) for batch in batches)
    learned = time.process_time()
    answer = model.answer(ColocationQuery())
    answered = time.process_time()
    if label:
        print(
            f"{label:<24}{len(events) / (learned - started):>9,.0f} records a CPU s, {rejected:,} rejected,"
            f" {answer.instances:,} alive; {answer.total:,} patterns answered in"
            f" {1000 * (answered - learned):.0f} ms, {len(msgspec.json.encode(answer)) // 1000:,} KB",
            flush=True,
        )
    return answer, answered - started


def speed(events):
    for size in (10_000, 100, 1):
        measure(f"batches of {size:,}", events, size)
    measure("ten times the area", tiled(events, 10))
    measure("participation index", events, measure="participation")
    for distance, max_size in ((100, 3), (100, 5), (200, 4)):
        measure(f"{distance} m, size {max_size}", events, distance=distance, max_size=max_size)


def hot_spot(events):
    random = np.random.default_rng(0)
    category = np.array([f"kind {each}" for each in random.integers(0, 200, 2000)], object)
    lat, lon = random.uniform(0, 0.0002, (2, 2000))
    _, seconds = measure("hot spot", replace(events[:2000], category=category, lat=lat, lon=lon))
    print(f"{seconds:.1f} CPU s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB at most")


def peer(events, count=1000, threshold=0.2):
    """It joins every instance with every other, so it gets central venues of the 20 commonest categories."""
    import geopandas
    import pandas
    from general_colocation.colocation import general

    pandas.Series.iteritems = pandas.Series.items  # It was written for pandas 1.
    common = {name for name, _ in Counter(events.category).most_common(20)}
    events = events[np.array([name in common for name in events.category])]
    nearest = np.argsort(np.hypot(events.lat - np.median(events.lat), events.lon - np.median(events.lon)))
    events = events[nearest[:count]]
    events = Checkins.of(time=np.zeros(count), category=events.category, lat=events.lat, lon=events.lon)
    points = np.array([point(lat, lon) for lat, lon in zip(events.lat, events.lon, strict=True)])
    points -= points.mean(axis=0)
    flat = points @ np.linalg.svd(points, full_matrices=False).Vh[:2].T
    frame = pandas.DataFrame(
        {"kind": events.category, "id": range(count), "at": geopandas.points_from_xy(*flat.T)}
    )

    answer, seconds = measure("", events, measure="participation", threshold=threshold, max_size=3)
    started = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        _, rules = general(frame, "at", "kind", "id", k=3, theta=threshold, alpha=0, relation="unit")
    theirs = time.process_time() - started
    same = {rule.items for rule in rules} == {pattern.categories for pattern in answer.patterns}
    print(f"{count:,} instances, {answer.total} patterns, {'the same' if same else 'NOT the same'} in both")
    print(f"headrace {seconds:.3f} CPU s, general-colocation {theirs:.1f} CPU s")


def main():
    tasks = {"speed": speed, "hot-spot": hot_spot, "peer": peer}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("file", type=Path, nargs="?")
    options = parser.parse_args()
    events = read_file("checkins", options.file, InputOptions(), []).batch if options.file else city()
    measure("", city(3000))  # Compiles.
    tasks[options.task](events)


if __name__ == "__main__":
    main()
