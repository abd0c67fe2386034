"""Files as batches. Polars is imported only for the formats that need it."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from headrace.conversion import unknown
from headrace.errors import HeadraceError
from headrace.inputs.decoding import Decoder
from headrace.inputs.fields import fields_of
from headrace.inputs.mapping import Mapping, field_choices
from headrace.inputs.options import InputOptions
from headrace.inputs.parsing import parse_objects
from headrace.inputs.paths import keys_of, leaf_paths
from headrace.inputs.sources import format_of, line_chunks
from headrace.inputs.validation import Decoded
from headrace.packed.spans import Spans
from headrace.terminal import printable
from headrace_models.batches import Batch
from headrace_models.messages import utc

Chunk = tuple[list[bytes | None], list[int]]

_SAMPLE = 100
_YEAR_1980 = 315_532_800
log = logging.getLogger(__name__)


def read_file(stream: str, path: Path, options: InputOptions, columns: list[str]) -> Decoded:
    """The events in time order, ties in file order. `source` and `rejected` hold line numbers.

    `columns` are the `--column` options. Raises HeadraceError if nothing in the file can be used.
    """
    events = decode_file(stream, path, with_columns(stream, options, columns))
    if not len(events.batch):
        raise HeadraceError(why_unusable(path, options, events))
    warn_of_doubts(stream, events.batch, columns)
    if (np.diff(events.batch.time) < 0).any():
        order = events.batch.time.argsort(kind="stable")
        events = replace(events, batch=events.batch[order], source=events.source[order])
    np.copyto(events.batch.clock, events.batch.time)
    return events


def warn_of_doubts(stream: str, batch: Batch, columns: list[str]) -> None:
    """What is valid, but more often a mistake than meant."""
    if 0 <= (newest := batch.time.max()) < _YEAR_1980:
        log.warning(
            "The newest time is %s, as numbers count seconds from 1970. "
            "If they are dates, set time_format, as in time_format=%%Y%%m%%d, or save them as ISO 8601.",
            utc(newest).date(),
        )
    for column in columns:
        name = column.partition("=")[0]
        if name in batch.fills() and fields_of(stream)[name].kind != "flag":
            values = getattr(batch, name)
            if ((values == batch.fills()[name]) | (values != values)).all():
                log.warning("--column %s gave no value in any record.", printable(column))


def with_columns(stream: str, options: InputOptions, columns: list[str]) -> InputOptions:
    fields = dict(options.fields)
    for column in columns:
        name, equals, fields[name] = column.partition("=")
        if not equals:
            raise HeadraceError(f"--column takes FIELD=COLUMN, not {column!r}.")
        if name not in field_choices(stream):
            raise HeadraceError(f"--column: {unknown(name, field_choices(stream), 'field')}")
    return msgspec.structs.replace(options, fields=fields)


def decode_file(stream: str, path: Path, options: InputOptions, limit: int | None = None) -> Decoded:
    """The events of all records, or of the first `limit`, in the order of the file."""
    if format_of(path, options) == "jsonl":
        parts = list(_decode_lines(Decoder(stream, options), _chunks(path, options, limit)))
    else:
        from headrace.inputs.tables import decode_table, read_table

        mapping, table = Mapping(stream, options), read_table(path, options)
        parts = list(decode_table(table if limit is None else table.head(limit), mapping, time.time()))
    return Decoded(
        type(parts[0].batch).concat([part.batch for part in parts]),
        np.concatenate([part.source for part in parts]),
        sorted(rejection for part in parts for rejection in part.rejected),
        sum(part.skipped for part in parts),
    )


def _chunks(path: Path, options: InputOptions, limit: int | None) -> Iterator[Chunk]:
    yield [], []  # So that an empty file gives an empty batch.
    for lines, numbers in line_chunks(path, options):
        yield lines[:limit], numbers[:limit]
        if limit is not None and (limit := limit - len(lines)) <= 0:
            return


def _decode_lines(decoder: Decoder, chunks: Iterable[Chunk]) -> Iterator[Decoded]:
    now = time.time()
    for lines, numbers in chunks:
        part = decoder.decode(Spans.of(lines), None, now)
        for name in {"sensor", "vehicle", "region", "category", "venue"} & part.batch.dtypes().keys():
            # Equal names share one string, which halves the memory of a large file.
            column = getattr(part.batch, name)
            shared: dict[str, str] = {}
            column[:] = list(map(shared.setdefault, names := column.tolist(), names))
        rejected = [(numbers[index], reason) for index, reason in part.rejected]
        yield replace(part, source=np.array(numbers, np.int64)[part.source], rejected=rejected)


def file_fields(
    path: Path, options: InputOptions, limit: int = _SAMPLE, known: Iterable[str] = ()
) -> list[str]:
    """The paths that the first records of a file hold. Headers are matched loosely to `known`."""
    if format_of(path, options) == "jsonl":
        return leaf_paths(
            one for lines, _ in _chunks(path, options, limit) for one in parse_objects(lines)[0]
        )
    from headrace.inputs.tables import table_fields

    return table_fields(path, options, limit, known)


def share_of_fields(stream: str, path: Path, options: InputOptions) -> float:
    """The share of a stream's required fields that the file seems to hold."""
    mapping = Mapping(stream, options)
    seen = {keys_of(name)[:1] for name in file_fields(path, options, known=mapping.paths())}
    rules = [rule for name, rule in mapping.rules.items() if fields_of(stream)[name].required]
    return sum(any(keys_of(name)[:1] in seen for name in rule.paths) for rule in rules) / max(len(rules), 1)


def read_objects(path: Path, options: InputOptions, names: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Each record's line, and the record as JSON or as a dict. Headers are matched loosely to `names`."""
    if format_of(path, options) == "jsonl":
        for lines, numbers in line_chunks(path, options):
            yield from zip(numbers, lines, strict=True)
        return
    from headrace.inputs.tables import read_table

    table = read_table(path, options).named_for(names)
    if table.rejected:
        raise HeadraceError("{}:{}: {}".format(path, *min(table.rejected.items())))
    yield from zip(table.lines.tolist(), table.frame.iter_rows(named=True), strict=True)


def why_unusable(path: Path, options: InputOptions, events: Decoded) -> str:
    """What to tell someone whose file gave no event."""
    if not events.rejected:
        left_out = f"The `only` setting leaves out all {events.skipped:,} records of {path}."
        return left_out if events.skipped else f"{path} holds no records."
    kinds = Counter(reason.split(":")[0] for _, reason in events.rejected)
    kind = kinds.most_common(1)[0][0]
    line, reason = next(rejection for rejection in events.rejected if rejection[1].startswith(kind))
    message = f"Nothing in {path} could be used. Line {line}: {reason}."
    # A pipe cannot be read again.
    if seen := file_fields(path, options) if path.is_file() else []:
        message += f" Its fields are: {', '.join(name[:80] for name in seen[:40])}."
    return (
        f"{message} {_advice(format_of(path, options), seen)}"
        if kind in ("missing", "malformed")
        else message
    )


def _advice(file_format: str, seen: list[str]) -> str:
    if file_format == "jsonl" and not seen:
        return "Each line must be one JSON object, in UTF-8 unless encoding is set."
    advice = "To read a field from another, use --column FIELD=COLUMN."
    if file_format != "csv" or not seen:
        return advice
    if seen[0].startswith("{"):
        return "For JSON Lines, use --set file_format=jsonl."
    for mark, spelling in ((";", "';'"), ("\t", "tab"), ("|", "'|'")):
        if seen[0].count(mark) > 1:
            return f"Its cells are not separated as expected: use --set separator={spelling}."
    return f"{advice} If the column names are not on the first line, use --set skip_lines=N."
