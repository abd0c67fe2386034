"""What every model promises. A pipeline is found by its declaration and checked on its `CASE`."""

import dataclasses
import os
import pkgutil
import subprocess
import sys
from functools import cache
from importlib import import_module
from itertools import pairwise

import msgspec
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from headrace import pipelines
from headrace.publishing import publish
from headrace_models.messages import QueryError

COUNT = 600
NAMES = [module.name for module in pkgutil.iter_modules(pipelines.__path__)]

pytestmark = pytest.mark.parametrize("name", NAMES)
quickly = settings(
    max_examples=10,
    deadline=None,
    derandomize=True,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
seeds = st.integers(0, 3)
cuts = st.lists(st.integers(1, COUNT - 1), min_size=1, max_size=25, unique=True).map(sorted)


def case(name):
    return import_module(f"tests.models.{name}.case").CASE


class Subject:
    """A model with a record of all that it gave out."""

    def __init__(self, name, seed):
        self.name, self.seed, self.pipeline = name, seed, pipelines.load(name)
        self.events = case(name).events(seed, COUNT)
        self.model = self.new_model()
        self.results, self.rejected, self.stored = {}, [], {}

    def new_model(self):
        return (self.pipeline.build or self.pipeline.model)(case(self.name).settings)

    def record(self, outcome, start=0):
        for key, line in zip(*(one.tolist() for one in publish(outcome, self.pipeline.key)), strict=True):
            self.results.setdefault(key.decode(), []).append(line.decode())
        self.rejected += [[start + row, reason] for row, reason in sorted(outcome.rejected)]

    def learn(self, start, stop):
        self.record(self.model.learn(self.events[start:stop]), start)

    def answers(self):
        found = []
        for query in case(self.name).queries(self.seed):
            try:
                found.append(msgspec.json.encode(self.model.answer(query)).decode())
            except QueryError as error:
                found.append(str(error))
        return found

    def save(self):
        self.stored = {key: row for key, row in (self.stored | self.model.rows()).items() if row is not None}

    def restore(self):
        self.model = self.new_model()
        self.model.restore(self.stored)

    def output(self):
        return {"results": self.results, "rejected": self.rejected, "answers": self.answers()}


@cache
def undisturbed(name, seed):
    subject = Subject(name, seed)
    subject.learn(0, COUNT)
    return subject.output()


def with_pauses(name, seed, cuts, pause):
    subject = Subject(name, seed)
    for start, stop in pairwise([0, *cuts, COUNT]):
        subject.learn(start, stop)
        if stop < COUNT:
            pause(subject, stop)
    return subject.output()


def test_the_case_makes_the_model_speak(name):
    output = undisturbed(name, 0)
    assert bool(output["results"]) == bool(pipelines.load(name).results)
    assert any(answer.startswith("{") for answer in output["answers"])
    assert output != undisturbed(name, 1)


@quickly
@given(seed=seeds, cuts=cuts)
def test_any_cutting_into_batches_gives_the_same(name, seed, cuts):
    assert with_pauses(name, seed, cuts, lambda *_: None) == undisturbed(name, seed)


def test_one_event_at_a_time_gives_the_same(name):
    assert with_pauses(name, 0, range(1, COUNT), lambda *_: None) == undisturbed(name, 0)


@quickly
@given(seed=seeds, cuts=cuts, share=st.sampled_from([0.5, 1.0]))
def test_the_clock_may_be_told_between_events(name, seed, cuts, share):
    def tick(subject, row):
        before, after = subject.events.clock[row - 1 : row + 1]
        subject.record(subject.model.advance(min(after, before + share * (after - before))))

    assert with_pauses(name, seed, cuts, tick) == undisturbed(name, seed)


@pytest.mark.parametrize("lead", [-512.0, 2.0**28])
def test_only_the_passing_of_the_clock_matters(name, lead):
    """A device's times run ahead of the clock, or old history is replayed beside live data."""
    subject = Subject(name, 0)
    subject.events = dataclasses.replace(subject.events, clock=subject.events.clock + lead)
    subject.learn(0, COUNT)
    assert subject.output() == undisturbed(name, 0)


@quickly
@given(seed=seeds, cuts=cuts)
def test_looking_changes_nothing(name, seed, cuts):
    def look(subject, _):
        before = subject.model.rows(everything=True)
        assert subject.answers() == subject.answers()
        subject.model.table()
        subject.model.quality()
        getattr(subject.model, "current", dict)()
        assert subject.model.rows(everything=True) == before

    assert with_pauses(name, seed, cuts[:8], look) == undisturbed(name, seed)


@quickly
@given(seed=seeds, cuts=cuts)
def test_changed_rows_add_up_to_a_model_with_the_same_future(name, seed, cuts):
    def save_and_sometimes_restore(subject, row):
        subject.save()
        if row % 2:
            answers = subject.answers()
            subject.restore()
            assert subject.answers() == answers

    assert with_pauses(name, seed, cuts, save_and_sometimes_restore) == undisturbed(name, seed)


def second_half(name, stored):
    subject = Subject(name, 1)
    subject.stored = stored
    subject.restore()
    subject.learn(COUNT // 2, COUNT)
    return subject.output()


def test_another_process_restores_the_same_future(name):
    subject = Subject(name, 1)
    subject.learn(0, COUNT // 2)
    stored = subject.model.rows(everything=True)
    subject.results, subject.rejected = {}, []
    subject.learn(COUNT // 2, COUNT)
    child = subprocess.run(
        [sys.executable, "-m", __name__, name],
        input=msgspec.msgpack.encode(stored),
        env=os.environ | {"PYTHONHASHSEED": "7"},
        stdout=subprocess.PIPE,
        check=True,
    )
    assert msgspec.json.decode(child.stdout) == subject.output()


def test_state_levels_off_on_an_endless_stream(name):
    model, sizes = Subject(name, 0).model, []
    for number in range(40):
        model.learn(case(name).endless(number))
        sizes.append(sum(len(row) for row in model.rows(everything=True).values() if row))
    assert max(sizes[20:]) <= 1.2 * max(sizes[:20])


if __name__ == "__main__":
    rows = msgspec.msgpack.decode(sys.stdin.buffer.read())
    sys.stdout.buffer.write(msgspec.json.encode(second_half(sys.argv[1], rows)))
