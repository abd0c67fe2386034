import numpy as np
import pytest
from msgspec.structs import replace

from headrace_models.batches import Checkins
from headrace_models.colocation import Colocation, ColocationQuery, ColocationSettings
from headrace_models.colocation.evaluation import evaluate
from tests.models.colocation.case import CASE


def pair(time, **columns):
    return Checkins.of(time=[time, time], **{"category": ["a", "b"], "lat": 0, "lon": 0} | columns)


def changes(outcome):
    return [(change.time.timestamp(), change.status, change.categories) for change in outcome]


def test_an_empty_model_answers():
    answer = Colocation(ColocationSettings()).answer(ColocationQuery(category="a", measure="participation"))
    assert (answer.as_of, answer.instances, answer.threshold, answer.patterns) == (None, 0, 0.2, [])


def test_a_clock_far_ahead_only_times_the_end_of_a_step():
    model = Colocation(ColocationSettings(window=100, step=10))
    model.learn(pair(3, clock=1e9))
    assert not model.advance(1e9 + 6).results
    assert changes(model.advance(1e9 + 7)) == [(10, "entered", ("a", "b"))]
    assert not model.advance(2e9).results
    assert not model.learn(pair(4, clock=2e9, category=["a", "c"])).rejected
    assert model.answer(ColocationQuery()).instances == 4
    assert {time for time, _, _ in changes(model.advance(3e9))} == {20}


def test_history_under_a_still_clock_is_judged_by_its_own_steps():
    model = Colocation(ColocationSettings(window=100, step=10))
    history = [
        pair(3, clock=1e9),
        pair(103, clock=1e9, category=["c", "d"]),
        pair(110, clock=1e9, lat=[1, 2]),
    ]
    assert changes(model.learn(Checkins.concat(history))) == [
        (10, "entered", ("a", "b")),
        (110, "left", ("a", "b")),
        (110, "entered", ("c", "d")),
    ]


def test_a_query_narrows_the_list():
    model = Colocation(replace(CASE.settings, max_listed=10_000))
    model.learn(CASE.events(0, 400))
    everything = model.answer(ColocationQuery(examples=0, threshold=0.2))
    assert (
        model.answer(ColocationQuery(examples=0, threshold=0.2, count=1)).patterns == everything.patterns[:1]
    )
    name = everything.patterns[0].categories[0]
    narrowed = model.answer(ColocationQuery(examples=0, threshold=0.2, category=name))
    assert narrowed.patterns == [each for each in everything.patterns if name in each.categories]
    assert 0 < narrowed.total < everything.total
    assert model.answer(ColocationQuery(category="unheard of")).total == 0


def test_participation_is_given_by_category():
    model = Colocation(ColocationSettings())
    model.learn(Checkins.of(time=range(6), category=list("zzzzaa"), lat=[0, 1, 2, 3, 0, 0], lon=0))
    [pattern] = model.current().values()
    assert (pattern.categories, pattern.participants, pattern.participation) == (
        ("a", "z"),
        (2, 1),
        (1, 0.25),
    )


def test_entries_of_the_table_do_not_collide():
    model = Colocation(ColocationSettings())
    model.learn(Checkins.concat([pair(0, category=["a + b", "c"]), pair(0, category=["a", "b + c"], lat=1)]))
    assert len(model.current()) == 2


@pytest.mark.parametrize(
    "change",
    [{"window": 2000}, {"measure": "participation", "threshold": 0.5}, {"utilities": {"kind+3\0é": 9}}],
)
def test_settings_may_change_at_a_restart(change):
    settings = ColocationSettings(window=6000, threshold=0.1)
    events = CASE.events(0, 400)
    old, fresh, new = Colocation(settings), *(Colocation(replace(settings, **change)) for _ in range(2))
    results = old.learn(events[:-1]).results
    fresh.learn(events)
    new.restore(old.rows(everything=True))
    results += new.learn(events[-1:]).results + new.advance(1e10).results
    answer = new.answer(ColocationQuery())
    assert answer == fresh.answer(ColocationQuery())
    standing = {change.categories: change.status for change in results}
    assert {names for names in standing if standing[names] == "entered"} == {
        p.categories for p in answer.patterns
    }


def test_evaluation_tells_a_lasting_pattern_from_common_categories():
    rows = np.arange(400)
    paired = rows % 10 < 2
    category = np.where(paired, np.array(["a", "b"])[rows % 2], np.array(["x", "y"])[rows % 2]).tolist()
    events = Checkins.of(time=rows, category=category, lat=np.where(paired, rows // 2 * 2, rows) / 100, lon=0)
    [measure] = evaluate(lambda: Colocation(ColocationSettings()), events)
    assert (measure.model, measure.baseline) == (1, 0)
    with pytest.raises(ValueError, match="No pattern"):
        evaluate(lambda: Colocation(ColocationSettings()), events[~paired])
