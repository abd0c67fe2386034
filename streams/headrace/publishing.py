"""Results as the JSON that users read."""

import math

import msgspec
import numpy as np

from headrace.packed.bulk_json import bulk_lines
from headrace.packed.digests import closed_with_ids
from headrace.packed.spans import Spans
from headrace_models.messages import Outcome

_encode = msgspec.json.Encoder().encode
_NONE = Spans.of([])


def publish(outcome: Outcome, key: str, emit_from: float = -math.inf) -> tuple[Spans, Spans]:
    """The key and the JSON of each result, in order, leaving out those from before `emit_from`."""
    singles, bulk, keys, lines = outcome.results, outcome.bulk, _NONE, _NONE
    if singles:
        keys = Spans.of_texts([getattr(result, key) for result in singles])
        lines = Spans.of([_encode(result)[:-1] for result in singles])
    if bulk:
        own = Spans.of_texts(bulk.columns[key].tolist()), bulk_lines(bulk)
        keys, lines = (Spans.concat([keys, own[0]]), Spans.concat([lines, own[1]])) if singles else own
    if (singles and bulk) or emit_from > -math.inf:
        rows = np.arange(len(lines))
        if singles and bulk:
            rows = np.insert(rows[len(singles) :], outcome.after, rows[: len(singles)])
        times = np.r_[[result.time.timestamp() for result in singles], bulk.columns["time"] if bulk else []]
        rows = rows[times[rows] >= emit_from]
        keys, lines = keys[rows], lines[rows]
    return keys, closed_with_ids(lines) if lines else _NONE
