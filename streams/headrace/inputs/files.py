"""Files as batches in time order."""

import gzip
import time
from pathlib import Path

import msgspec
import numpy as np

from headrace.inputs.decoding import Decoder
from headrace.inputs.options import InputOptions
from headrace.inputs.validation import Decoded


def read_lines(path: Path) -> list[bytes]:
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).splitlines()


def _lines(path: Path) -> tuple[list[bytes], int]:
    if ".jsonl" in path.suffixes:
        return read_lines(path), 1
    import polars as pl

    frame = pl.read_parquet(path) if path.suffix == ".parquet" else pl.read_csv(path, infer_schema=False)
    return frame.write_ndjson().encode().splitlines(), 2


def file_fields(path: Path, options: InputOptions) -> list[str]:
    return list(msgspec.json.decode(_lines(path)[0][0]))


def read_file(stream: str, path: Path, options: InputOptions, columns: list[str]) -> Decoded:
    """The events in time order, ties in file order. `source` and `rejected` hold line numbers."""
    options = msgspec.structs.replace(
        options, fields=options.fields | dict(one.split("=", 1) for one in columns)
    )
    lines, first = _lines(path)
    decoded = Decoder(stream, options).decode(list(lines), None, time.time())
    order = decoded.batch.time.argsort(kind="stable")
    batch = decoded.batch[order]
    np.copyto(batch.clock, batch.time)
    return Decoded(batch, decoded.source[order] + first, [(i + first, why) for i, why in decoded.rejected])
