"""The definitions, computed from scratch by listing every clique."""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from headrace_models.batches import Checkins
from headrace_models.geography import distance


class Record(NamedTuple):
    time: float
    venue: str | None
    category: str
    lat: float
    lon: float


def batch_of(records):
    return Checkins.of(**dict(zip(Record._fields, zip(*records, strict=True), strict=True)))


def alive(records, window):
    latest = {}
    for row, record in enumerate(sorted(records, key=lambda record: record.time)):
        latest[row if record.venue is None else record.venue] = record
    newest = max(record.time for record in records)
    return [record for record in latest.values() if record.time > newest - window]


def are_near(a, b, settings):
    return distance(a.lat, a.lon, b.lat, b.lon) <= settings.distance


def participants(instances, settings):
    """Pattern -> for each category, the number of its instances that stand in a clique."""
    instances = sorted(instances, key=lambda instance: instance.category)
    later = [
        {row for row, b in enumerate(instances) if a.category < b.category and are_near(a, b, settings)}
        for a in instances
    ]
    cliques = defaultdict(list)

    def extend(clique, candidates):
        if len(clique) > 1:
            cliques[tuple(instances[row].category for row in clique)].append(clique)
        if len(clique) < settings.max_size:
            for row in candidates:
                extend((*clique, row), candidates & later[row])

    extend((), set(range(len(instances))))
    return {
        pattern: tuple(len(set(column)) for column in zip(*table, strict=True))
        for pattern, table in cliques.items()
    }


def scores(instances, settings):
    population = Counter(instance.category for instance in instances)

    def utility(counts):
        return math.fsum(settings.utilities.get(category, 1) * count for category, count in counts)

    def score(counts):
        if settings.measure == "utility":
            return utility(counts) / utility(population.items())
        return min(count / population[category] for category, count in counts)

    found = participants(instances, settings)
    return {pattern: score(zip(pattern, counts, strict=True)) for pattern, counts in found.items()}
