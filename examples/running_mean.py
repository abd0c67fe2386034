"""A pipeline of one's own: each sensor's mean so far. Run it with `headrace up running_mean:pipeline`."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from headrace.pipelines import Pipeline
from headrace_models.batches import Floats, Ints, Readings
from headrace_models.jit import kernel
from headrace_models.messages import Bulk, Outcome, Query, QueryError, Result, Settings
from headrace_models.model import Model, Rows
from headrace_models.state import Names, Pages, grown


class Mean(Result, tag="mean", kw_only=True):
    sensor: str
    mean: float


class MeanQuery(Query, frozen=True, kw_only=True):
    sensor: str


class MeanAnswer(Struct):
    mean: float
    count: int


@kernel
def accumulate(totals: Floats, slots: Ints, values: Floats) -> Floats:
    """Add each value to its slot's sum and count, and give the mean after it."""
    means = np.empty(len(slots))
    for row, slot in enumerate(slots):
        totals[slot, 0] += values[row]
        totals[slot, 1] += 1
        means[row] = totals[slot, 0] / totals[slot, 1]
    return means


class RunningMean(Model):
    """It keeps every sensor for ever. A model for an open set of keys would expire them."""

    def __init__(self, settings: Settings) -> None:
        self.names, self.totals, self.pages = Names(), np.zeros((0, 2)), Pages()

    def learn(self, batch: Readings) -> Outcome:
        batch = batch[~np.isnan(batch.value)]
        slots = self.names.slots_of(batch.sensor.tolist())
        self.totals = grown(self.totals, len(self.names))
        means = accumulate(self.totals, slots, batch.value)
        return Outcome(bulk=Bulk(Mean, {"time": batch.time, "sensor": batch.sensor, "mean": means}))

    def answer(self, query: MeanQuery) -> MeanAnswer:
        if query.sensor not in self.names.slots:
            raise QueryError(f"there is no reading from {query.sensor!r}")
        total, count = self.totals[self.names.slots[query.sensor]].tolist()
        return MeanAnswer(total / count, int(count))

    def rows(self, everything: bool = False) -> Rows:
        return self.pages.rows({"names": self.names, "totals": self.totals}, everything)

    def restore(self, rows: Mapping[str, bytes]) -> None:
        parts = self.pages.restore(rows)
        self.names, self.totals = parts["names"], parts["totals"]


pipeline = Pipeline(
    name="mean",
    streams=("readings",),
    key="sensor",
    model=RunningMean,
    query=MeanQuery,
    answer=MeanAnswer,
    results=(Mean,),
)
