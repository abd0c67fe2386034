"""The commands that need no servers."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from headrace.cli.options import Assignments, Columns, ConfigFile
from headrace.errors import HeadraceError


def run(
    pipeline: Annotated[str, Argument(help="A pipeline's name, or MODULE:VARIABLE for one of your own.")],
    file: Annotated[Path, Argument(help="CSV, JSON Lines or Parquet, compressed or not.")],
    queries: Annotated[Path | None, Option(help="Queries to ask, each at its time.")] = None,
    stream: Annotated[str | None, Option(help="What the file holds, where a pipeline reads several.")] = None,
    assignments: Assignments = None,
    columns: Columns = None,
    config: ConfigFile = None,
) -> None:
    """Run a pipeline over a file, and print its results as JSON Lines."""
    from headrace import pipelines, running, settings
    from headrace.inputs.files import file_fields, read_file, read_lines
    from headrace.learning import new_model
    from headrace.queries import parse_query

    chosen = pipelines.load(pipeline)
    loaded = settings.load(assignments or (), config, chosen)
    model = new_model(chosen, loaded)
    if stream is None:
        trips = "trips" in chosen.streams and "from_lat" in file_fields(file, loaded.input("trips"))
        stream = "trips" if trips else next(name for name in chosen.streams if name != "trips")
    events = read_file(stream, file, loaded.input(stream), columns or [])
    for line, reason in events.rejected[:20]:
        print(f"{file}:{line}: {reason}", file=sys.stderr)
    if not len(events.batch):
        raise HeadraceError(f"Nothing in {file} could be used.")
    asked = [parse_query(chosen, line) for line in read_lines(queries)] if queries else []
    rejected = 0
    for step in running.run(chosen, loaded, model, events.batch, asked):
        if step.lines:
            sys.stdout.buffer.write(b"\n".join(step.lines) + b"\n")
        for row, reason in step.rejected:
            if (rejected := rejected + 1) <= 20:
                print(f"{file}:{events.source[row]}: {reason}", file=sys.stderr)
