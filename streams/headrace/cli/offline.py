"""The commands that need no servers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from headrace.cli.options import Assignments, Columns, ConfigFile, DataDir, Kafka
from headrace.errors import HeadraceError

PipelineName = Annotated[str, Argument(help="A pipeline's name, or MODULE:VARIABLE for one of your own.")]
EventsFile = Annotated[Path, Argument(help="CSV, JSON Lines or Parquet, compressed or not.")]
Stream = Annotated[str | None, Option(help="What the file holds, where a pipeline reads several streams.")]
AllRejections = Annotated[
    bool, Option("--all-rejections", help="Name every rejected line, not only the first 20 of each kind.")
]


def run(
    pipeline: PipelineName,
    file: EventsFile,
    queries: Annotated[Path | None, Option(help="A file of queries to ask, each at its time.")] = None,
    finish: Annotated[
        bool, Option("--finish", help="Also give the results that wait for time to pass.")
    ] = False,
    stream: Stream = None,
    assignments: Assignments = None,
    columns: Columns = None,
    config: ConfigFile = None,
    all_rejections: AllRejections = False,
) -> None:
    """Run a pipeline over a file, and print its results as JSON Lines."""
    from headrace import pipelines, reports, running, settings
    from headrace.inputs.files import read_file
    from headrace.learning import new_model

    chosen = pipelines.load(pipeline)
    loaded = settings.load(assignments or (), config, chosen)
    model = new_model(chosen, loaded)
    stream = running.stream_of(chosen, loaded, file, columns or [], stream)
    asked, refused = running.read_queries(chosen, queries, loaded.input(stream)) if queries else ([], [])
    events = read_file(stream, file, loaded.input(stream), columns or [])
    rejections = reports.report_reading(file, events, all_rejections)
    if queries:
        bad_queries = reports.Rejections(queries, all_rejections)
        bad_queries.add((query.line, f"invalid: {query.problem}") for query in refused)
        bad_queries.summarise()
    silent = True
    with reports.json_lines() as write, reports.progress(len(events.batch)) as show:
        write(b"".join(query.error_line + b"\n" for query in refused))
        for step in running.run(chosen, loaded, model, events.batch, asked, finish):
            write(step.lines)
            silent = silent and not step.lines
            rejections.add((events.source.item(row), reason) for row, reason in step.rejected)
            show(step.done)
    rejections.summarise()
    if silent and not finish:
        waiting = (
            "Those that wait for time to pass come with --finish, and answers"
            if chosen.results
            else "Answers come"
        )
        reports.note(f"No results. {waiting} with --queries.")


def evaluate(
    pipeline: PipelineName,
    file: EventsFile,
    region: Annotated[str | None, Option(help="The region to judge; by default the busiest.")] = None,
    stream: Stream = None,
    assignments: Assignments = None,
    columns: Columns = None,
    config: ConfigFile = None,
    all_rejections: AllRejections = False,
) -> None:
    """Test a pipeline on your own file before it learns, beside a naive baseline."""
    from headrace import pipelines, reports, running, settings
    from headrace.inputs.files import read_file
    from headrace.learning import new_model, single_model

    chosen = pipelines.load(pipeline)
    if chosen.evaluate is None:
        raise HeadraceError(f"The pipeline {chosen.name} has no evaluation.")
    loaded = settings.load(assignments or (), config, chosen)
    new_model(chosen, loaded)  # Refuses faulty settings before a large file is read.
    stream = running.stream_of(chosen, loaded, file, columns or [], stream)
    events = read_file(stream, file, loaded.input(stream), columns or [])
    reports.report_reading(file, events, all_rejections).summarise()
    region, batch = running.one_region(chosen, events.batch, region)
    reports.show(reports.evaluation_title(chosen.name, batch, region, len(events.batch)))
    try:
        measures = chosen.evaluate(lambda: single_model(chosen, loaded, region), batch)
    except ValueError as error:
        raise HeadraceError(str(error)) from None
    reports.show("", *reports.measure_table(measures))


def check(
    stream: Annotated[str, Argument(help="readings, gps, trips, checkins or tweets.")],
    file: Annotated[Path | None, Argument(help="A file to read in place of the stream's topic.")] = None,
    count: Annotated[int, Option(min=1, max=10_000, help="How many records to read.")] = 10,
    assignments: Assignments = None,
    columns: Columns = None,
    config: ConfigFile = None,
    kafka: Kafka = None,
    data_dir: DataDir = None,
) -> None:
    """Show how the first records would be read, and which fields are ignored."""
    import time

    from headrace import reports, settings
    from headrace.inputs import files
    from headrace.inputs.decoding import Decoder
    from headrace.inputs.mapping import Mapping
    from headrace.inputs.parsing import parse_objects
    from headrace.inputs.paths import leaf_paths
    from headrace.packed.spans import Spans

    loaded = settings.load(assignments or (), config, kafka=kafka, data_dir=data_dir)
    options = files.with_columns(stream, loaded.input(stream), columns or [])
    mapping = Mapping(stream, options)
    if file:
        events = files.decode_file(stream, file, options, count)
        seen = files.file_fields(file, options, count, mapping.paths()) if file.is_file() else []
    else:
        from headrace.client import first_records

        values, timestamps = first_records(loaded, stream, count)
        if not values:
            raise HeadraceError(f"The topic of {stream} holds no records yet.")
        events = Decoder(stream, options).decode(Spans.of(values), timestamps, time.time())
        seen = leaf_paths(parse_objects(values)[0])
    reports.show(*reports.preview(mapping, events, "line" if file else "record", seen))
    if not len(events.batch):
        on_topic = "None of these records could be used. The `fields` setting says where to find each field."
        raise HeadraceError(files.why_unusable(file, options, events) if file else on_topic)
    files.warn_of_doubts(stream, events.batch, columns or [])
