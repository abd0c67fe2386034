"""One shard's checkpoints, on real Redis."""

import asyncio
import dataclasses

import numpy as np

from examples import running_mean
from headrace.runtime import checkpointing
from headrace.runtime.checkpointing import Checkpointer
from headrace.runtime.job import Post
from headrace.runtime.turns import Turns
from headrace.tables.connection import connect
from headrace_models.batches import Readings


class Watched(running_mean.RunningMean):
    def __init__(self, settings):
        super().__init__(settings)
        self.asked_for_everything = []

    def rows(self, everything=False):
        self.asked_for_everything.append(everything)
        return super().rows(everything)

    def count(self, sensor="0"):
        return self.answer(running_mean.MeanQuery(sensor=sensor)).count


def with_checkpointers(system, scenario):
    async def work():
        pipeline = dataclasses.replace(running_mean.pipeline, model=Watched)
        async with connect(system.config.deployment) as store:
            await scenario(
                lambda: Checkpointer(Post(system.config, pipeline, 1, 0, store, {}, Turns()), 0, 1)
            )

    asyncio.run(work())


def one_each(sensors):
    return Readings.of(sensor=list(map(str, range(sensors))), time=np.zeros(sensors), value=1)


def test_what_is_learnt_during_a_checkpoint_goes_into_the_next(headrace):
    async def scenario(new):
        model, _ = await (checkpointer := new()).restore(0)
        model.learn(one_each(1))
        await checkpointer.keep(model, position=1, events=1, closing=False)
        assert checkpointer.lacks(1)  # It is still on its way.
        model.learn(one_each(1))
        while checkpointer.lacks(1):
            await asyncio.sleep(0.01)
        restored, stamp = await new().restore(2)
        assert (stamp.position, restored.count()) == (1, 1)

        await checkpointer.keep(model, position=2, events=2, closing=True)
        restored, stamp = await new().restore(2)
        assert (stamp.position, restored.count(), model.asked_for_everything) == (2, 2, [True, False])

    with_checkpointers(headrace, scenario)


def test_a_change_too_large_for_a_transaction_is_written_as_all_rows(headrace, monkeypatch):
    monkeypatch.setattr(checkpointing, "LARGEST_CHANGE", 50_000)

    async def scenario(new):
        model, _ = await (checkpointer := new()).restore(0)
        events, asked = 0, []
        for sensors in (10_000, 10_000, 10_000, 1):
            model.learn(one_each(sensors))
            events += sensors
            model.asked_for_everything = []
            await checkpointer.keep(model, events, events, closing=True)
            asked.append(model.asked_for_everything)
        assert asked == [[True], [False, True], [True], [False]]
        restored, _ = await new().restore(events)
        assert (restored.count(), restored.count("9999")) == (4, 3)

    with_checkpointers(headrace, scenario)
