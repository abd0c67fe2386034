"""What `run`, `evaluate` and `check` show on a terminal."""

import math
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from headrace.inputs.fields import fields_of
from headrace.inputs.mapping import Mapping
from headrace.inputs.validation import Decoded
from headrace.terminal import printable
from headrace_models.batches import Batch
from headrace_models.messages import Measure, utc

_SHOWN_OF_A_KIND = 20
_WIDEST_CELL = 48


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show(*lines: str) -> None:
    """Print for people, in whatever encoding the terminal has."""
    encoding = sys.stdout.encoding
    print("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding), flush=True)


class Rejections:
    """Names the first rejected lines of each kind, and counts the rest."""

    def __init__(self, path: Path, show_all: bool = False) -> None:
        self._path, self._most = path, math.inf if show_all else _SHOWN_OF_A_KIND
        self._kinds: Counter[str] = Counter()

    def add(self, rejected: Iterable[tuple[int, str]]) -> None:
        for line, reason in rejected:
            self._kinds[kind := reason.partition(":")[0]] += 1
            if self._kinds[kind] <= self._most:
                note(f"{self._path}:{line}: {reason}")

    def summarise(self) -> None:
        if self._kinds:
            counts = ", ".join(f"{count:,} {kind}" for kind, count in self._kinds.most_common())
            more = " Use --all-rejections to see each." if max(self._kinds.values()) > self._most else ""
            note(f"Rejected from {self._path}: {counts}.{more}")


def report_reading(path: Path, events: Decoded, show_all: bool = False) -> Rejections:
    """Say what was not used of a file. Further rejections may be added before they are summarised."""
    if events.skipped:
        note(f"Records left out by the `only` setting: {events.skipped:,}.")
    rejections = Rejections(path, show_all)
    rejections.add(events.rejected)
    return rejections


@contextmanager
def json_lines() -> Iterator[Callable[[bytes], object]]:
    """Writes lines to standard output, and ends the command quietly if the reader has gone."""

    try:
        yield sys.stdout.buffer.write
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit.
        sys.exit(0)


@contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, unless the results go there too."""
    if not sys.stderr.isatty() or sys.stdout.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(f"Learning {total:,} events", total=total)
        yield lambda done: bar.update(task, completed=done)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Columns padded to one width. The last cell of a row may run on."""
    from rich.cells import cell_len

    cells = [list(map(printable, row)) for row in rows]
    widths = [
        max((cell_len(row[place]) for row in cells if place < len(row) - 1), default=0)
        for place in range(max(map(len, cells)))
    ]
    return [
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=False)
        ).rstrip()
        for row in cells
    ]


def evaluation_title(pipeline: str, batch: Batch, region: str | None, total: int) -> str:
    first, last = (f"{utc(time):%Y-%m-%d %H:%M}" for time in batch.time[[0, -1]])
    title = f"{pipeline} on {len(batch):,} events, from {first} to {last} UTC"
    others = f", of the region {region}; --region picks another" if len(batch) < total else ""
    return printable(title + others)


def measure_table(measures: list[Measure]) -> list[str]:
    def figure(value: float | None) -> str:
        if value is None or not math.isfinite(value):
            return "-"
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"

    rows = [
        (one.name, figure(one.model), figure(one.baseline), one.baseline_name or "-", one.meaning)
        for one in measures
    ]
    return aligned([("measure", "model", "baseline", "baseline is", "meaning"), *rows])


def preview(mapping: Mapping, events: Decoded, label: str, seen: list[str]) -> list[str]:
    """How some records were read. `label` names what `events.source` counts."""
    shown = {
        name: [
            _cell(value, field.kind)
            for value in getattr(events.batch, "time" if name == "end" else name).tolist()
        ]
        for name, field in fields_of(mapping.stream).items()
    }
    absent = [name for name, cells in shown.items() if cells and set(cells) == {"-"} and name != "value"]
    shown = {name: cells for name, cells in shown.items() if name not in absent}
    rows = list(zip(events.source.tolist(), zip(*shown.values(), strict=True), strict=True))
    rows += [(place, (f"rejected as {reason}",)) for place, reason in events.rejected]
    rows.sort(key=lambda row: row[0])
    lines = aligned([(label, *shown), *((str(place), *cells) for place, cells in rows)])
    counts = f"Read: {len(set(events.source.tolist()))}. Rejected: {len(events.rejected)}."
    lines += ["", counts + (f" Left out by `only`: {events.skipped}." if mapping.options.only else "")]
    used = list(filter(mapping.reads, seen))
    ignored = [path for path in seen if path not in used]
    for title, names in (("Fields used", used), ("Fields ignored", ignored), ("Not given", absent)):
        if names:
            lines.append(printable(f"{title}: {', '.join(name[:80] for name in names)}"))
    return lines


def _cell(value: Any, kind: str) -> str:
    if kind == "time":
        return utc(value).isoformat().replace("000+00:00", "Z").replace("+00:00", "Z")
    if value is None or value != value:
        return "-"
    text = str(value).lower() if kind == "flag" else str(value)
    return text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 3]}..."
