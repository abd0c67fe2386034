"""A pipeline run over a file, with no servers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from headrace.inputs.times import parse_time
from headrace.learning import DamagedModelError, Feeder, new_model
from headrace.pipelines import Pipeline
from headrace.publishing import publish
from headrace.queries import answer_line, error_line
from headrace.settings import Config
from headrace_models.batches import Batch
from headrace_models.messages import Outcome, Query, QueryError
from headrace_models.model import Model

_SLICE_SECONDS = 0.1
_MAX_PIECE = 20_000


@dataclass
class Step:
    """What one piece of the work gave."""

    done: int
    """How many events have been fed."""
    lines: list[bytes] = field(default_factory=list)
    rejected: list[tuple[int, str]] = field(default_factory=list)


def run(
    pipeline: Pipeline, config: Config, model: Model, batch: Batch, queries: list[Query]
) -> Iterator[Step]:
    """Feed a new model the events, which are in time order. Each query sees those before its time."""
    given = config.deployment.emit_from
    emit_from = -math.inf if given is None else parse_time(given)
    learner = _Learner(model, lambda: new_model(pipeline, config), batch)
    asked = sorted(((math.inf if query.time is None else query.time, n) for n, query in enumerate(queries)))
    stops = batch.time.searchsorted([time for time, _ in asked]).tolist()
    for stop, query in [*zip(stops, (queries[n] for _, n in asked), strict=True), (len(batch), None)]:
        while learner.done < stop:
            start, step = learner.done, Step(min(stop, learner.done + _MAX_PIECE))
            for outcome in learner.learn_until(step.done):
                step.lines += publish(outcome, pipeline.key, emit_from)[1]
                step.rejected += [(start + row, reason) for row, reason in outcome.rejected]
            yield step
        if query is not None:
            try:
                yield Step(stop, [answer_line(learner.model, query)])
            except QueryError as error:
                yield Step(stop, [error_line(query.id, str(error))])


class _Learner:
    """Feeds a batch piece by piece. If the model raises, a new one silently learns the earlier pieces."""

    def __init__(self, model: Model, make: Callable[[], Model], batch: Batch) -> None:
        self.model, self.done = model, 0
        self._make, self._batch = make, batch
        self._feeder = Feeder(_SLICE_SECONDS)
        self._pieces: list[slice] = []

    def learn_until(self, stop: int) -> list[Outcome]:
        self._pieces.append(slice(self.done, stop))
        pending = self._pieces[-1:]
        while True:
            try:
                for piece in pending:
                    outcomes = list(self._feeder.feed(self.model, self._batch[piece], piece.start))
            except DamagedModelError:
                self.model, pending = self._make(), self._pieces
            else:
                self.done = stop
                return outcomes
