"""Compiles or loads a pipeline's kernels on a throw-away model, so that no job or query waits for that."""

import contextlib
import dataclasses
from typing import Any

import msgspec
import numpy as np
from aiokafka import TopicPartition

from headrace.inputs.bulk_times import read_texts
from headrace.inputs.decoding import Decoder
from headrace.inputs.options import InputOptions
from headrace.inputs.records import BATCHES
from headrace.kafka.outbox import Outbox
from headrace.learning import new_model
from headrace.packed import msgpack_texts
from headrace.packed.records import Records
from headrace.packed.spans import Spans
from headrace.pipelines import Pipeline
from headrace.publishing import publish
from headrace.queries import answer_line, parse_query
from headrace.routing import partitions_of
from headrace.settings import Config
from headrace_models.messages import Bulk, Outcome, QueryError, Result

_COUNT, _BURST = 1600, 30


class _Keyed(Result, tag="keyed", kw_only=True):
    key: str


def _columns() -> dict[str, Any]:
    """A day of routine all over a town and then a burst in one spot, so that rare paths are taken too."""
    step = np.arange(_COUNT)
    burst = step >= _COUNT - _BURST
    names = [f"name{number % 5}" for number in step]
    time = 1.7e9 + np.cumsum(np.where(burst, 1.0, 61.0))
    lat, lon = 45 + ~burst * (step // 2 % 47) * 1e-3, 7 + step % 2 * 3e-4
    words = [
        f"mill{n % 90} wheel{n % 31} {'#water' * (n % 2)} {'flood' * rare}"
        for n, rare in enumerate(burst.tolist())
    ]
    return dict.fromkeys(["sensor", "vehicle"], names) | {
        "category": [f"kind{n % 23}" for n in step],
        "venue": [f"venue{n % 94}" for n in step],
        "user": [f"user{n % 101}" for n in step],
        "text": words,
        "time": time,
        "start": time - 600,
        "value": np.sin(step),
        "occupied": (step + 1) // 20 % 2 == 1,
        "lat": lat,
        "lon": lon,
        "from_lat": lat,
        "from_lon": lon,
        "to_lat": lat + 0.02,
        "to_lon": lon,
    }


def warm_up_runtime() -> None:
    """The kernels that jobs call on the event loop. numba lets nothing load while a model compiles."""
    message, partition = b'{"sensor":"a","time":0,"value":0}', TopicPartition("", 0)
    Outbox(transactional=False).add(partition, [message])
    Records.of({})
    read_texts([""])
    msgpack_texts.as_list(msgpack_texts.encoded(["a"]))
    values = Spans.of([message])
    values.start_with(message)
    Decoder("readings", InputOptions()).decode(values, None, 0)
    partitions_of(["a", "b"], 1)
    publish(Outcome(bulk=Bulk(_Keyed, {"time": np.zeros(1), "key": np.array(["a"], object)})), "key")


def warm_up(pipeline: Pipeline, config: Config) -> None:
    columns, model = _columns(), new_model(pipeline, config)
    for kind in (BATCHES[stream] for stream in pipeline.streams):
        batch = kind.of(**{name: columns[name] for name in kind.dtypes() if name in columns})
        publish(model.learn(batch), pipeline.key)
    query = {name: np.asarray(values)[0].item() for name, values in columns.items() if name != "time"}
    with contextlib.suppress(QueryError):
        answer_line(model, parse_query(pipeline, query))
    msgspec.json.encode(model.table())
    months_later = batch.clock[-1:] + 1e7
    model.advance(months_later.item())
    model.learn(dataclasses.replace(batch[:1], time=months_later, clock=months_later))
    model.advance(months_later.item() + 1e6)
    stored = {key: row for key, row in model.rows(everything=True).items() if row is not None}
    new_model(pipeline, config).restore(stored)
