import json

from headrace.inputs.decoding import Decoder
from headrace.inputs.options import InputOptions
from headrace.packed.spans import Spans

NOW = 1_800_000_000.0
NOON = 1_709_294_400.0  # 2024-03-01T12:00:00Z

GOOD = {
    "readings": {"sensor": "a", "time": NOON, "value": 1.5},
    "gps": {"vehicle": "a", "time": NOON, "lat": 1.5, "lon": 2.5, "occupied": True},
    "trips": {"start": NOON - 60, "end": NOON, "from_lat": 1, "from_lon": 2, "to_lat": 3, "to_lon": 4},
    "checkins": {"time": NOON, "category": "bar", "lat": 1.5, "lon": 2.5},
    "tweets": {"time": NOON, "text": "hello"},
}


def decode(stream, messages, stamps=None, **options):
    values = [json.dumps(one).encode() if isinstance(one, dict) else one for one in messages]
    return Decoder(stream, InputOptions(**options)).decode(Spans.of(values), stamps, NOW)


def rows(batch, *names):
    """The batch as tuples, with None for NaN."""
    columns = (getattr(batch, name).tolist() for name in names or batch.dtypes())
    return [tuple(cell if cell == cell else None for cell in row) for row in zip(*columns, strict=True)]
