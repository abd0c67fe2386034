"""CPU time of decoding fetches and of reading files, on generated records.

python benchmarks/inputs.py [ROWS_IN_A_FILE]
"""

import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import polars as pl

from headrace.inputs.decoding import Decoder
from headrace.inputs.files import read_file
from headrace.inputs.options import InputOptions
from headrace.packed.spans import Spans

FETCH = 5000
ISO = pl.from_epoch("time", "ms").dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ")


def points(count: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "vehicle": pl.Series(random.integers(500, size=count)).cast(pl.String),
            "time": 1_700_000_000_000 + np.arange(count) // 5 * 1000,
            "lat": random.uniform(37.7, 37.8, count).round(5),
            "lon": random.uniform(-122.5, -122.4, count).round(5),
            "occupied": random.random(count) < 0.5,
        }
    )


def time_fetch(title: str, stream: str, frame: pl.DataFrame, **options: object) -> None:
    values, decoder = (
        Spans.of(frame.write_ndjson().encode().splitlines()),
        Decoder(stream, InputOptions(**options)),
    )
    runs = timeit.repeat(
        lambda: decoder.decode(values, None, 2e9), timer=time.process_time, number=1, repeat=30
    )
    print(f"{title:40}{min(runs) / len(values) * 1e6:6.2f} µs a record")


def main(rows: int) -> None:
    gps = points(FETCH)
    readings = gps.select("time", sensor="vehicle", value="lat")
    time_fetch("readings, epoch times", "readings", readings)
    time_fetch("readings, ISO times", "readings", readings.with_columns(ISO))
    time_fetch("gps, epoch times", "gps", gps)
    time_fetch("gps, ISO times", "gps", gps.with_columns(ISO))
    time_fetch("readings, all rejected", "readings", gps)
    time_fetch("readings, with a template", "readings", readings, fields={"sensor": "site/{sensor}"})
    gps = points(rows).with_columns(ISO)
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write in (
            ("parquet", gps.write_parquet),
            ("csv", gps.write_csv),
            ("jsonl", gps.write_ndjson),
        ):
            write(path := Path(folder, f"gps.{suffix}"))
            began = time.process_time()
            count = len(read_file("gps", path, InputOptions(), []).batch)
            print(f"{f'{count:,} points from {suffix}':40}{time.process_time() - began:6.2f} s")
            path.unlink()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
