import msgspec
import numpy as np
import pytest

from headrace_models.batches import Checkins
from headrace_models.colocation import Colocation, ColocationQuery, ColocationSettings
from tests.models.colocation.case import CASE
from tests.models.colocation.oracle import Record, batch_of


def building(count, time=0, lat=0):
    return [Record(time, f"{lat} {index}", f"c{index}", lat, index * 1e-7) for index in range(count)]


@pytest.mark.parametrize(
    ("setting", "limit", "accepted"),
    [("max_instances", 5, 5), ("max_neighbours", 6, 6), ("max_patterns", 11, 4), ("max_combinations", 25, 5)],
)
def test_a_limit_names_its_setting_and_gives_way_as_instances_expire(setting, limit, accepted):
    model = Colocation(ColocationSettings(window=100, **{setting: limit}))
    rejected = model.learn(batch_of(building(8))).rejected
    assert [row for row, _ in rejected] == list(range(accepted, 8))
    assert all(reason.startswith("limit:") and f"raise {setting}" in reason for _, reason in rejected)
    moved = building(1, time=1)[0]._replace(lat=1e-7)
    assert not model.learn(batch_of([building(2, time=1)[1], moved])).rejected
    assert not model.learn(batch_of(building(accepted, time=101, lat=1e-6))).rejected


def test_categories_are_limited_by_the_size_of_patterns():
    model = Colocation(ColocationSettings(max_size=8, window=100))
    records = [Record(0, None, f"c{index}", index / 10, 0) for index in range(256)]
    [(row, reason)] = model.learn(batch_of([*records, records[0]._replace(lon=1)])).rejected
    assert row == 255
    assert "max_size" in reason
    assert not model.learn(batch_of([records[255]._replace(time=100)])).rejected


def test_a_refused_record_expires_nothing_and_moves_nothing():
    model = Colocation(ColocationSettings(window=100, max_neighbours=3))
    old = building(3, time=0, lat=1)
    model.learn(batch_of(old + building(3, time=50)))
    before = model.answer(ColocationQuery())
    refused = [Record(120, None, "c9", 0, 0), old[0]._replace(time=60, lat=0, category="c9")]
    for record in refused:
        assert model.learn(batch_of([record])).rejected
        assert model.answer(ColocationQuery()) == before


@pytest.mark.parametrize("seed", range(4))
def test_the_stream_without_its_refused_records_gives_the_same(seed):
    events, first, second = CASE.events(seed, 1500), Colocation(CASE.settings), Colocation(CASE.settings)
    outcome = first.learn(events)
    assert len({reason for _, reason in outcome.rejected}) >= 3
    again = second.learn(events[np.delete(np.arange(len(events)), [row for row, _ in outcome.rejected])])
    assert not again.rejected
    assert again.results + second.advance(1e10).results == outcome.results + first.advance(1e10).results
    assert second.answer(ColocationQuery()) == first.answer(ColocationQuery())


def test_a_hot_spot_is_cut_off_and_the_rest_of_the_city_goes_on():
    model = Colocation(ColocationSettings(max_combinations=6175, max_listed=100, threshold=0.1))
    random, rows = np.random.default_rng(0), np.arange(2000)
    outcome = model.learn(
        Checkins.of(
            time=rows * 60, category=[f"c{row % 200}" for row in rows], lat=random.random(2000) / 1e4, lon=0
        )
    )
    assert [row for row, _ in outcome.rejected] == rows[rows % 200 >= 20].tolist()
    assert [result.status for result in outcome.results] == ["entered"] * 100
    answer = model.answer(ColocationQuery())
    assert (answer.total, len(answer.patterns)) == (6175, 100)
    assert len(msgspec.json.encode(answer)) < 50_000
    assert not model.learn(batch_of(building(5, time=120_000, lat=1))).rejected


def test_any_number_of_records_may_share_a_coordinate():
    model = Colocation(ColocationSettings(max_neighbours=10))
    assert not model.learn(
        Checkins.of(time=range(30_000), category=list("abc") * 10_000, lat=5, lon=5)
    ).rejected
    best = model.answer(ColocationQuery()).patterns[0]
    assert (best.score, best.participants) == (1, (10_000,) * 3)
