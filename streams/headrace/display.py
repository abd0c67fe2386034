"""Results and status, for a terminal."""

import shutil
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from headrace.tables.reports import JobReport, Status
from headrace.terminal import printable

HEADING = f"{'time':19}  {'type':10}  {'key':18}  details"
_OWN_COLUMNS = ("time", "type", "id", "sensor", "region")
_MOST_TELLING = ("reason", "status", "size", "keywords", "headline", "tags")
"""These come first, since the end of a line is cut."""


def result_row(result: dict[str, Any]) -> str:
    """One line under HEADING, cut to the terminal's width."""
    time = str(result.get("time", ""))[:19].replace("T", " ")
    key = result.get("sensor") or result.get("region") or result.get("id") or ""
    row = f"{time:19}  {result.get('type', 'rejected'):10}  {key:18}  {_details(result)}"
    text = Text(printable(row))
    text.truncate(shutil.get_terminal_size((160, 24)).columns, overflow="ellipsis")
    return text.plain


def _details(result: dict[str, Any]) -> str:
    if result.get("type") == "forecast":
        steps = zip(result["values"], result["low"], result["high"], strict=True)
        return "  ".join(f"{value:.5g} ({low:.5g} to {high:.5g})" for value, low, high in steps)
    shown = {name: value for name, value in result.items() if name not in _OWN_COLUMNS and value is not None}
    ordered = dict.fromkeys([*(name for name in _MOST_TELLING if name in shown), *shown])
    return "  ".join(f"{name}={_brief(shown[name])}" for name in ordered)


def _brief(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_brief, value[:12]))
    if isinstance(value, dict):
        return ":".join(map(_brief, value.values()))
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def show_status(status: Status) -> None:
    console = Console(
        markup=False, highlight=False, emoji=False, width=shutil.get_terminal_size((120, 24)).columns
    )
    totals = _table("pipeline", numbers=["events/s", "lag", "read", "results", "rejected"])
    owners = _table("pipeline", "worker", "state", "jobs")
    for pipeline in status.pipelines:
        figures = round(pipeline.rate), pipeline.lag, pipeline.read, pipeline.results, pipeline.rejected
        totals.add_row(pipeline.pipeline, *(f"{figure:,}" for figure in figures))
        groups: dict[tuple[str, str], list[JobReport]] = {}
        for job in pipeline.jobs:
            groups.setdefault((job.worker or "-", job.state), []).append(job)
        for (worker, state), jobs in groups.items():
            owners.add_row(
                pipeline.pipeline, worker, Text(state, "" if state == "running" else "bold red"), _names(jobs)
            )
    console.print(totals, "", owners)
    notes: dict[tuple[str, str], list[JobReport]] = {}
    for job in (job for pipeline in status.pipelines for job in pipeline.jobs):
        if job.note:
            notes.setdefault((job.pipeline, job.note), []).append(job)
    for (name, note), jobs in notes.items():
        console.print(f"\n{name} {_names(jobs)}: {printable(note)}")


def _names(jobs: list[JobReport]) -> str:
    numbers = [str(job.shard) for job in jobs if job.shard is not None]
    shards = [f"shard{'s' * (len(numbers) > 1)} {' '.join(numbers)}"] if numbers else []
    return ", ".join([*(job.kind for job in jobs if job.shard is None), *shards])


def _table(*texts: str, numbers: list[str] | None = None) -> Table:
    table = Table(*texts, box=None, pad_edge=False)
    for name in numbers or ():
        table.add_column(name, justify="right")
    return table
