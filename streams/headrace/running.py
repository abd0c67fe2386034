"""A pipeline run over a file, with no servers."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from headrace.errors import HeadraceError
from headrace.inputs.files import read_objects, share_of_fields, with_columns
from headrace.inputs.options import InputOptions
from headrace.inputs.sources import plain_suffix
from headrace.learning import DamagedModelError, Feeder, new_model
from headrace.pipelines import Pipeline
from headrace.publishing import publish
from headrace.queries import answer_line, error_line, parse_query, query_id
from headrace.settings import Config
from headrace_models.batches import DEFAULT_REGION, EVERY_REGION, Batch, RegionalBatch
from headrace_models.messages import DAY, Outcome, Query, QueryError
from headrace_models.model import Model

_SLICE_SECONDS = 0.1
_LONG_QUIET = 3650 * DAY
_MAX_PIECE = 20_000
_MAX_REBUILDS = 40  # Two for each event that makes the model raise.


def stream_of(pipeline: Pipeline, config: Config, path: Path, columns: list[str], named: str | None) -> str:
    """Which of the pipeline's streams a file holds: the one whose required fields it comes closest to."""
    if named is not None and named not in pipeline.streams:
        raise HeadraceError(f"{pipeline.name} reads {' and '.join(pipeline.streams)}, not {named!r}.")
    if named is not None or len(pipeline.streams) == 1:
        return named or pipeline.streams[0]
    if path.exists() and not path.is_file():
        raise HeadraceError(f"{path} can be read only once, so say what it holds with --stream.")
    shares, failures = {}, []
    for stream in pipeline.streams:
        try:
            shares[stream] = share_of_fields(
                stream, path, with_columns(stream, config.input(stream), columns)
            )
        except HeadraceError as error:
            failures.append(error)
    if failures and not any(shares.values()):
        raise failures[0]
    return max(shares, key=shares.__getitem__)


def one_region(pipeline: Pipeline, batch: Batch, region: str | None) -> tuple[str | None, Batch]:
    """The events of a region, by default of the one that has most."""
    if pipeline.key != "region" or not isinstance(batch, RegionalBatch):
        if region is not None:
            raise HeadraceError(f"The pipeline {pipeline.name} has no regions.")
        return None, batch
    counts = Counter(batch.region.tolist())
    names = [name for name, _ in counts.most_common() if name != EVERY_REGION] or [DEFAULT_REGION]
    if (region := names[0] if region is None else region) not in names:
        raise HeadraceError(f"The file has no region {region!r}. Choose from {', '.join(names[:20])}.")
    return region, batch if len(names) == 1 else batch[
        (batch.region == region) | (batch.region == EVERY_REGION)
    ]


class Refusal(NamedTuple):
    """A query that could not be read."""

    line: int
    problem: str
    error_line: bytes


def read_queries(pipeline: Pipeline, path: Path, events: InputOptions) -> tuple[list[Query], list[Refusal]]:
    """Of the options of the events' file, only the time zone applies."""
    is_table = plain_suffix(path) in (".csv", ".tsv", ".parquet")
    options = InputOptions(file_format=None if is_table else "jsonl")
    queries, refusals = [], []
    for line, raw in read_objects(path, options, pipeline.query.__struct_fields__):
        try:
            queries.append(parse_query(pipeline, raw, events.input_timezone))
        except QueryError as error:
            refusals.append(Refusal(line, str(error), error_line(query_id(raw), str(error))))
    if refusals and not queries:
        raise HeadraceError(
            f"No query in {path} could be read. Line {refusals[0].line}: {refusals[0].problem}"
        )
    return queries, refusals


@dataclass
class Step:
    """What one piece of the work gave."""

    done: int
    """How many events have been fed."""
    lines: bytes = b""
    rejected: list[tuple[int, str]] = field(default_factory=list)


def run(
    pipeline: Pipeline, config: Config, model: Model, batch: Batch, queries: list[Query], finish: bool = False
) -> Iterator[Step]:
    """Feed a new model the events, which are in time order. Each query sees those before its time.

    With `finish`, time then passes as on a stream that has fallen quiet.
    """
    emit_from = config.emit_from()

    def lines_of(outcome: Outcome) -> bytes:
        return publish(outcome, pipeline.key, emit_from)[1].lines().tobytes()

    learner = _Learner(model, lambda: new_model(pipeline, config), batch)
    asked = sorted(((math.inf if query.time is None else query.time, n) for n, query in enumerate(queries)))
    stops = batch.time.searchsorted([time for time, _ in asked]).tolist()
    for stop, query in [*zip(stops, (queries[n] for _, n in asked), strict=True), (len(batch), None)]:
        while learner.done < stop:
            start, step = learner.done, Step(min(stop, learner.done + _MAX_PIECE))
            for outcome in learner.learn_until(step.done):
                step.lines += lines_of(outcome)
                step.rejected += [(start + row, reason) for row, reason in outcome.rejected]
            yield step
        if finish and (query is None or query.time is None):
            finish, outcome = False, learner.model.advance(batch.clock[-1] + _LONG_QUIET)
            yield Step(stop, lines_of(outcome))
        if query is not None:
            try:
                yield Step(stop, answer_line(learner.model, query) + b"\n")
            except QueryError as error:
                yield Step(stop, error_line(query.id, str(error)) + b"\n")


class _Learner:
    """Feeds a batch piece by piece. If the model raises, a new one silently learns the earlier pieces."""

    def __init__(self, model: Model, make: Callable[[], Model], batch: Batch) -> None:
        self.model, self.done = model, 0
        self._make, self._batch = make, batch
        self._feeder = Feeder(lambda: _SLICE_SECONDS)
        self._rebuilds = 0
        self._pieces: list[slice] = []

    def learn_until(self, stop: int) -> list[Outcome]:
        self._pieces.append(slice(self.done, stop))
        pending = self._pieces[-1:]
        while True:
            try:
                for piece in pending:
                    outcomes = list(self._feeder.feed(self.model, self._batch[piece], piece.start))
            except DamagedModelError as error:
                self._rebuilds += 1
                if self._rebuilds > _MAX_REBUILDS:
                    raise HeadraceError(f"The model keeps raising {error.__cause__!r}.") from None
                self.model, pending = self._make(), self._pieces
            else:
                self.done = stop
                return outcomes
