"""Compiles or loads a pipeline's kernels on a throw-away model, so that no job or query waits for that."""

import contextlib

import msgspec
import numpy as np

from headrace.inputs.records import BATCHES
from headrace.learning import new_model
from headrace.pipelines import Pipeline
from headrace.publishing import publish
from headrace.queries import answer_line, parse_query
from headrace.settings import Config
from headrace_models.messages import QueryError

_COUNT = 200


def warm_up(pipeline: Pipeline, config: Config) -> None:
    step = np.arange(_COUNT)
    names = [f"name{number % 5}" for number in step]
    time, lat, lon = 1.7e9 + 61.0 * step, 45 + step % 7 * 3e-4, 7 + step % 3 * 3e-4
    columns = dict.fromkeys(["sensor", "vehicle", "category", "venue"], names) | {
        "user": [f"user{number % 7}" for number in step],
        "text": [f"river mill {name} wheel {'#water' * (number % 2)}" for number, name in enumerate(names)],
        "time": time,
        "start": time - 600,
        "value": np.sin(step),
        "occupied": step // 25 % 2 == 1,
        "lat": lat,
        "lon": lon,
        "from_lat": lat,
        "from_lon": lon,
        "to_lat": lat + 0.02,
        "to_lon": lon,
    }
    model = new_model(pipeline, config)
    for kind in (BATCHES[stream] for stream in pipeline.streams):
        publish(
            model.learn(kind.of(**{name: columns[name] for name in kind.dtypes() if name in columns})),
            pipeline.key,
        )
    query = {name: np.asarray(values)[0].item() for name, values in columns.items() if name != "time"}
    with contextlib.suppress(QueryError):
        answer_line(model, parse_query(pipeline, query))
    model.advance(time[-1] + 1e6)
    msgspec.json.encode(model.table())
    new_model(pipeline, config).restore(
        {key: row for key, row in model.rows(True).items() if row is not None}
    )
