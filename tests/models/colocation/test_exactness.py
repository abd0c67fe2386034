from itertools import combinations

import numpy as np
import pytest

from headrace_models.colocation import Colocation, ColocationQuery, ColocationSettings
from headrace_models.geography import coordinates, point
from tests.models.colocation import oracle
from tests.models.colocation.oracle import Record, batch_of

EVERYTHING = ColocationQuery(threshold=0, examples=0)
CENTRES = [(40.7, -74), (0, 180), (90, 0), (-89.9995, 77), (0, 0), (71, -179.9999)]


def scatter(random, centre, metres):
    return coordinates(*(np.array(point(*map(float, centre))) + random.uniform(-metres, metres, 3)))


def untidy_records(random, count, centre, metres, categories):
    """Venues return, move and change category; some records name none, share a coordinate or come late."""
    records, now = [], 0
    for _ in range(count):
        now += int(random.integers(0, 3)) + 150 * (random.random() < 0.005)
        time = now - int(random.integers(0, 120)) * (random.random() < 0.2)
        venue = None if random.random() < 0.3 else str(random.integers(count // 2))
        new = Record(
            time, venue, f"c{int(categories * random.random() ** 2)}", *scatter(random, centre, metres)
        )
        old = records[random.integers(len(records))] if records else new
        records.append(
            [
                old._replace(time=time),
                old._replace(time=time, category=new.category),
                old._replace(time=time, venue=venue),
                new._replace(lat=old.lat, lon=old.lon),
                new,
            ][min(random.integers(9), 4)]
        )
    return records


def counts(model):
    return {pattern.categories: pattern.participants for pattern in model.answer(EVERYTHING).patterns}


def restored(model, settings):
    new = Colocation(settings)
    new.restore(model.rows(everything=True))
    return new


@pytest.mark.parametrize("seed", range(42))
def test_equals_brute_force_under_inserts_moves_expiries_and_restores(seed):
    random = np.random.default_rng(seed)
    settings = ColocationSettings(
        distance=[100, 0.5, 30_000][seed % 5 % 3],
        window=100,
        max_size=2 + seed % 7,
        measure=str(random.choice(["utility", "participation"])),
        threshold=float(random.choice([0.05, 0.25, 0.5])),
        utilities={"c0": 0.25, "c1": 0, "c2": 7, "c3": 2.5},
    )
    metres = settings.distance * random.uniform(1.3, 3)
    records = untidy_records(random, 300, CENTRES[seed % 6], metres, random.integers(5, 15))
    model = Colocation(settings)
    for start in range(0, len(records), 20):
        outcome = model.learn(batch_of(records[start : start + 20]))
        assert all(reason.startswith("late:") for _, reason in outcome.rejected)
        if random.random() < 0.2:
            model = restored(model, settings)
        instances = oracle.alive(records[: start + 20], settings.window)
        assert counts(model) == oracle.participants(instances, settings)
        answer, scores = model.answer(ColocationQuery(examples=0)), oracle.scores(instances, settings)
        assert answer.instances == len(instances)
        assert {pattern.categories: pattern.score for pattern in answer.patterns} == pytest.approx(
            {pattern: score for pattern, score in scores.items() if score >= settings.threshold}, abs=1e-9
        )


@pytest.mark.parametrize(("categories", "max_size", "metres"), [(3, 3, 150), (25, 3, 160), (12, 4, 250)])
def test_equals_brute_force_where_a_neighbourhood_takes_several_words(categories, max_size, metres):
    random, settings = np.random.default_rng(0), ColocationSettings(window=330, max_size=max_size)
    records = [
        Record(time, None, f"c{int(categories * random.random() ** 3)}", *scatter(random, (0, 0), metres))
        for time in range(600)
    ]
    model = Colocation(settings)
    assert not model.learn(batch_of(records)).rejected
    assert counts(model) == oracle.participants(oracle.alive(records, settings.window), settings)


def test_the_largest_patterns_hold_the_last_categories():
    settings = ColocationSettings(max_size=8, step=1, threshold=0)
    records = [Record(0, None, f"c{index}", min(index, 247) / 10, 0) for index in range(255)]
    model = Colocation(settings)
    assert not model.learn(batch_of(records)).rejected
    assert counts(model) == oracle.participants(records, settings)
    assert len(model.advance(1).results) == 2**8 - 9
    model = restored(model, settings)
    model.learn(batch_of([records[0]._replace(time=1)]))
    assert not model.advance(2).results


@pytest.mark.parametrize("measure", ["utility", "participation"])
@pytest.mark.parametrize("seed", range(4))
def test_results_are_the_differences_between_the_lists_at_the_ends_of_steps(seed, measure):
    random = np.random.default_rng(seed)
    threshold = {"utility": 0.08, "participation": 0.4}[measure]
    settings = ColocationSettings(window=150, step=10, max_size=3, measure=measure, threshold=threshold)
    records = sorted(untidy_records(random, 500, (51, 0), 300, 4 + 8 * seed), key=lambda record: record.time)
    model = Colocation(settings)
    results = model.learn(batch_of(records)).results + model.advance(1e6).results
    expected, before = {}, set()
    for end in sorted({record.time // 10 * 10 + 10 for record in records}):
        scores = oracle.scores(oracle.alive([each for each in records if each.time < end], 150), settings)
        now = {pattern for pattern, score in scores.items() if score >= threshold}
        expected |= {(end, "entered", pattern): scores[pattern] for pattern in now - before}
        expected |= {(end, "left", pattern): scores.get(pattern, 0) for pattern in before - now}
        before = now
    assert len(results) == len(expected) > 10
    found = {(each.time.timestamp(), each.status, each.categories): each.score for each in results}
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_examples_are_cliques_of_live_instances_with_no_place_in_common(seed):
    settings = ColocationSettings(window=200, measure=["utility", "participation"][seed % 2])
    records = untidy_records(np.random.default_rng(seed), 300, CENTRES[seed], 200, 8)
    model = Colocation(settings)
    model.learn(batch_of(records))
    instances = {record[1:] for record in oracle.alive(records, settings.window)}
    patterns = model.answer(ColocationQuery(threshold=0)).patterns
    assert [bool(pattern.examples) for pattern in patterns[:21]] == [True] * 20 + [False]
    for pattern in patterns:
        places = [place for clique in pattern.examples for place in clique]
        assert len({(place.category, place.lat, place.lon) for place in places}) == len(places)
        assert {(place.venue, place.category, place.lat, place.lon) for place in places} <= instances
        for clique in pattern.examples:
            assert tuple(place.category for place in clique) == pattern.categories
            assert all(oracle.are_near(a, b, settings) for a, b in combinations(clique, 2))
