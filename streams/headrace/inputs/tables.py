"""CSV and Parquet files. Importing this module imports polars."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
from msgspec import UNSET

from headrace.errors import HeadraceError
from headrace.inputs.fields import Column, Field, fields_of
from headrace.inputs.mapping import Mapping
from headrace.inputs.options import InputOptions
from headrace.inputs.parsing import Problems
from headrace.inputs.paths import keys_of, leaf_paths
from headrace.inputs.sources import as_utf8, format_of, opened, plain_suffix
from headrace.inputs.validation import Decoded, assemble
from headrace_models.batches import Ints

_NO_ID = ["NA", "N/A", "#N/A", "NULL", "null", "NaN", "nan", "\\N"]
"""How databases, R and spreadsheets write an absent value."""
_SLICE_ROWS = 20_000
_MAX_COLUMNS = 10_000
_HEADER_CHARACTERS = 1 << 20


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    lines: Ints
    """Where each row begins. The rows of a Parquet file count from 1."""
    rejected: Problems
    is_text: bool = False

    def head(self, count: int) -> "Table":
        last = np.sort([*self.lines[:count], *self.rejected])[:count].max(initial=0)
        kept = int(self.lines.searchsorted(last, "right"))
        rejected = {line: reason for line, reason in self.rejected.items() if line <= last}
        return replace(self, frame=self.frame.head(kept), lines=self.lines[:kept], rejected=rejected)

    def named_for(self, paths: Iterable[str]) -> "Table":
        names = dict(zip(self.frame.columns, _spelt_as(self.frame.columns, paths), strict=True))
        return replace(self, frame=self.frame.rename(names))


def _spelt_as(headers: list[str], paths: Iterable[str]) -> list[str]:
    """Each header, spelt as the path that differs from it only in case and spaces."""
    wanted = {_loosely(name): name for path in paths for name in (keys_of(path)[0], path)}
    names = [wanted.get(_loosely(header), header) for header in headers]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise HeadraceError(f"The file has more than one column named {twice[0]}.")
    return names


def _loosely(name: str) -> str:
    return "_".join(name.casefold().split())


def read_table(path: Path, options: InputOptions) -> Table:
    with opened(path) as file:
        data = file.read()
    if format_of(path, options) == "csv":
        return _read_csv(path, as_utf8(path, data, options.encoding), options)
    return _read_parquet(path, data, None)


def table_fields(path: Path, options: InputOptions, limit: int, known: Iterable[str]) -> list[str]:
    """The paths in the first rows, without the cost of reading all."""
    with opened(path) as file:
        if format_of(path, options) == "csv":
            start = io.TextIOWrapper(file, options.encoding, "replace").read(_HEADER_CHARACTERS)
            headers, _ = _headers(path, start.removeprefix("\ufeff").encode(), options)
            return _spelt_as(list(filter(None, headers)), known)
        frame = _read_parquet(path, file.read(), limit).named_for(known).frame
    return leaf_paths(frame.to_dicts()) or frame.columns


def _read_parquet(path: Path, data: bytes, limit: int | None) -> Table:
    try:
        frame = pl.read_parquet(data, n_rows=limit)
    except pl.exceptions.PolarsError as error:
        raise HeadraceError(f"Cannot read {path}: {error}") from None
    frame = frame.with_columns(pl.col(pl.Decimal).cast(pl.String)).fill_nan(None)
    return Table(frame, np.arange(1, frame.height + 1), {})


def _separator(path: Path, options: InputOptions) -> str:
    return (options.separator or ("tab" if plain_suffix(path) == ".tsv" else ",")).replace("tab", "\t")


def _read_csv(path: Path, data: bytes, options: InputOptions) -> Table:
    separator = _separator(path, options)
    headers, above = _headers(path, data, options)
    # The spare column shows rows with too many cells, in which any cell may be out of place.
    schema = {str(place): pl.String for place in range(len(headers) + 1)}
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            schema=schema,
            separator=separator,
            quote_char='"' if options.quotes else None,
            skip_lines=above,
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError as error:
        raise HeadraceError(_explained(path, data, separator, above, error)) from None
    heights = np.ones(cells.height, np.int64)
    if b'"' in data:
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        heights += cells.select(breaks).to_series().to_numpy()
    lines = above + 1 + heights.cumsum() - heights
    cells = cells.select(
        pl.when((bare := pl.col(name).str.strip_chars()) != "").then(bare) for name in schema
    )
    too_wide = cells.to_series(-1).is_not_null().to_numpy()
    kept = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy() & ~too_wide
    frame = cells.filter(kept).select(pl.nth(place).alias(name) for place, name in enumerate(headers) if name)
    reason = (
        f"malformed: more cells than the {len(headers)} of the header; quote a cell that holds {separator!r}"
    )
    return Table(frame, lines[kept], dict.fromkeys(lines[too_wide].tolist(), reason), is_text=True)


def _headers(path: Path, data: bytes, options: InputOptions) -> tuple[list[str], int]:
    """The first row that is not empty, and the number of its last line."""
    lines = map(bytes.decode, islice(io.BytesIO(data), options.skip_lines, None))
    reader = csv.reader(lines, delimiter=_separator(path, options))
    try:
        names = [name.strip() for name in next(row for row in reader if "".join(row).strip())]
    except (StopIteration, csv.Error):
        raise HeadraceError(f"{path} has no row of column names.") from None
    if len(names) > _MAX_COLUMNS:
        raise HeadraceError(f"{path} has {len(names):,} columns, and the limit is {_MAX_COLUMNS:,}.")
    # Trailing spaces keep equal names apart until it is known whether they are used.
    names = [name and name + " " * names[:place].count(name) for place, name in enumerate(names)]
    return names, options.skip_lines + reader.line_num


def _explained(path: Path, data: bytes, separator: str, above: int, error: Exception) -> str:
    """Polars does not say on which line a quote is out of place."""
    border = re.escape(separator.encode()) + b"\n"
    sound = rb'(?:.*\n){%d}(?:[^"]++|(?<![^%b])"(?:[^"]++|"")*+"(?![^%b]))*+' % (above, border, border)
    if (match := re.match(sound, data)) is None or match.end() == len(data):
        return f"Cannot read {path}: {str(error).splitlines()[0][:300]}"
    line = data.count(b"\n", 0, match.end()) + 1
    return (
        f"{path}:{line}: a quote is out of place. Check that the separator is {separator!r}, "
        "or set quotes=false if the file does not quote its cells."
    )


def decode_table(table: Table, mapping: Mapping, now: float) -> Iterator[Decoded]:
    """In parts, in the order of the file."""
    table = table.named_for([*mapping.paths(), *mapping.options.metrics])
    frame, fields = table.frame, fields_of(mapping.stream)
    if table.is_text:
        frame = _with_plain_ids(frame, mapping)
    if _only_renames(mapping, frame):
        columns = {name: _column(field, mapping, frame) for name, field in fields.items()}
        yield assemble(mapping.stream, columns, table.lines, table.rejected, now)
        return
    for start in range(0, max(frame.height, 1), _SLICE_ROWS):
        objects, lines = frame.slice(start, _SLICE_ROWS).to_dicts(), table.lines[start : start + _SLICE_ROWS]
        yield mapping.apply(objects, lines, {} if start else table.rejected, None, now)


def _with_plain_ids(frame: pl.DataFrame, mapping: Mapping) -> pl.DataFrame:
    """Undo what exports do to a column of ids with gaps: NA for the gaps, and 7.0 for 7."""
    for name, rule in mapping.rules.items():
        field = fields_of(mapping.stream)[name]
        for header in set(rule.paths if field.kind == "id" else ()).intersection(frame.columns):
            ids = frame.get_column(header)
            if not field.required and name != "region":  # NA is also North America.
                ids = ids.replace(_NO_ID, None)
            if ids.str.contains(r"^-?[0-9]+\.0$").all():
                ids = ids.str.strip_suffix(".0")
            frame = frame.with_columns(ids)
    return frame


def _only_renames(mapping: Mapping, frame: pl.DataFrame) -> bool:
    def is_flat(path: str | None) -> bool:
        if path is None:
            return False
        return not frame.schema[path].is_nested() if path in frame.columns else keys_of(path) == (path,)

    return not mapping.maps_whole_messages and all(is_flat(rule.lone_path) for rule in mapping.rules.values())


def _column(field: Field, mapping: Mapping, frame: pl.DataFrame) -> Column:
    """Each distinct value is read once, just as it would be in a message."""
    options, rule = mapping.options, mapping.rules.get(field.name)
    if rule is None or rule.lone_path not in frame.columns:
        array, problems = mapping.column(field, [UNSET])
        return array.repeat(frame.height), dict.fromkeys(range(frame.height), problems[0]) if problems else {}
    cells = frame.get_column(rule.paths[0]).alias("cell")
    if (
        field.kind == "number"
        and not options.decimal_comma
        and (cells.dtype.is_numeric() or cells.dtype == pl.String)
    ):
        numbers = cells.cast(pl.Float64, strict=False).to_numpy(writable=True)
        if len(numbers) and not field.read([numbers.min().item(), numbers.max().item()], options)[1]:
            return numbers, {}
    distinct = cells.unique()
    joined = cells.to_frame().join(
        distinct.to_frame().with_row_index(), on="cell", how="left", nulls_equal=True, maintain_order="left"
    )
    which = joined.get_column("index").to_numpy()
    if field.kind == "time" and isinstance(distinct.dtype, pl.Datetime) and not options.time_format:
        distinct = distinct.dt.to_string("iso:strict")  # Much quicker than datetime objects.
    array, problems = mapping.column(field, distinct.to_list())
    faulty = np.isin(which, list(problems)).nonzero()[0].tolist() if problems else []
    return array[which], {row: problems[which.item(row)] for row in faulty}
