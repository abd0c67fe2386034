"""Driving a pipeline's model, the same in `headrace run` and in a shard."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import cast

from headrace.pipelines import Pipeline
from headrace.settings import Config
from headrace_models.batches import Batch
from headrace_models.messages import Outcome
from headrace_models.model import Model, RegionModel
from headrace_models.regions import Regions

_FEWEST = 16
log = logging.getLogger(__name__)


def single_model(pipeline: Pipeline, config: Config, region: str | None = None) -> Model:
    """A new model for one region, or for all keys where the pipeline has no regions."""
    return (pipeline.build or pipeline.model)(config.pipeline(pipeline, region))  # type: ignore[call-arg]


def new_model(pipeline: Pipeline, config: Config) -> Model:
    """A new model for a whole shard. A region's faulty settings are refused here, not at its first event."""
    if pipeline.key != "region":
        return single_model(pipeline, config)
    make = partial(single_model, pipeline, config)
    for region in (None, *config.regions()):
        make(region)
    return Regions(lambda region: cast(RegionModel, make(region)), config.deployment.max_regions)


class DamagedModelError(Exception):
    """The model raised halfway through a change. Rebuild it, and feed the same batches again."""


class Feeder:
    """Feeds batches to a model in slices of about `seconds()` each, and isolates events that make it raise.

    It outlives the model. A slice that failed is fed row by row the next time, and the row that fails
    then is rejected from there on.
    """

    def __init__(self, seconds: Callable[[], float]) -> None:
        self._seconds = seconds
        self._rate = 20_000.0
        """Events a second, as far as the last slices tell."""
        self._suspects: dict[int, set[int]] = {}
        self._poison: dict[tuple[int, int], str] = {}

    def feed(self, model: Model, batch: Batch, place: int) -> Iterator[Outcome]:
        """`place` names the batch, the same each time it is fed. Rejected rows count from its start."""
        start, suspects = 0, self._suspects.get(place, set())
        while start < len(batch):
            # Equal slices, or the last of each batch would be a costly small one.
            slices = math.ceil((len(batch) - start) / max(_FEWEST, self._rate * self._seconds()))
            stop = start + math.ceil((len(batch) - start) / slices)
            stop = min([stop, *(max(row, start + 1) for row in suspects if row >= start)])
            if reason := self._poison.get((place, start)):
                yield Outcome(rejected=[(start, reason)])
            else:
                yield self._learn(model, batch, place, start, stop)
            start = stop

    def _learn(self, model: Model, batch: Batch, place: int, start: int, stop: int) -> Outcome:
        began = time.thread_time()
        try:
            outcome = model.learn(batch if stop - start == len(batch) else batch[start:stop])
        except MemoryError:
            raise  # No fault of the event.
        except Exception as error:
            suspects = self._suspects.setdefault(place, set())
            if start in suspects:
                log.exception("An event made the model raise, and is rejected")
                self._poison[place, start] = f"failed: the model raised {type(error).__name__}: {error}"[:500]
            suspects.update(range(start, stop))
            raise DamagedModelError from error
        rate = (stop - start) / max(time.thread_time() - began, 1e-6)
        self._rate = min(max(rate, self._rate / 2), self._rate * 2)
        outcome.rejected = [(start + row, reason) for row, reason in outcome.rejected]
        return outcome

    def forget_before(self, place: int) -> None:
        """Batches before `place` will not be fed again."""
        self._suspects = {known: rows for known, rows in self._suspects.items() if known >= place}
        self._poison = {row: reason for row, reason in self._poison.items() if row[0] >= place}
