"""Events and queries for each pipeline."""

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.system.rig import MEAN, START, readings
from headrace import pipelines, settings
from headrace.demo import simulate
from headrace.inputs.encoding import encode
from headrace.inputs.files import read_file
from headrace.inputs.options import InputOptions
from headrace.learning import new_model

SHARES = {"readings": 1, "gps": 1, "checkins": 0.2, "tweets": 0.2}
"""Of `--events`, so that slow models end too."""
_KEYS = {"readings": "sensor", "gps": "vehicle"}


@dataclass
class Workload:
    rig: object
    name: str

    def __post_init__(self):
        self.spec = MEAN if self.name == "mean" else self.name
        self.pipeline = pipelines.load(self.spec)
        self.stream = self.pipeline.streams[0]
        self.usual_count = int(self.rig.events * SHARES[self.stream]) * (self.rig.repeats + 1)

    def events(self, count):
        """From the stream's file, which may hold fewer, or else from the simulated city."""
        if self.stream in self.rig.files:
            return read_file(self.stream, self.rig.files[self.stream], InputOptions(), []).batch[:count]
        daily = len(simulate(self.stream, START, START + 86_400, scale=3))
        return simulate(self.stream, START, START + 86_400 * (1 + 1.1 * count / daily), scale=3)[:count]

    def records(self, batch):
        keys = getattr(batch, _KEYS.get(self.stream, "user"))
        return list(zip(keys, encode(self.stream, batch), strict=True))

    def live_records(self, count):
        """Readings come from a thousand sensors in step, whose results tell when they were sent."""
        return readings(count) if self.stream == "readings" else self.records(self.events(count))

    def model(self):
        return new_model(self.pipeline, settings.load(path=Path(os.devnull)))

    def queries(self, records, count=500):
        """Each is made from the fields of an event, or of two for a ride."""
        picks = np.random.default_rng(0).integers(len(records), size=(count, 2)).tolist()
        fields = set(self.pipeline.query.__struct_fields__) - {"id", "time"}
        found = []
        for first, second in ([msgspec.json.decode(records[row][1]) for row in pair] for pair in picks):
            ends = {
                f"{end}_{axis}": one.get(axis)
                for end, one in [("from", first), ("to", second)]
                for axis in ("lat", "lon")
            }
            found.append({name: value for name, value in (first | ends).items() if name in fields})
        return found
