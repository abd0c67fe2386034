"""The commands that run a worker or talk to a running deployment."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from headrace.cli.common import run_to_end
from headrace.cli.options import Assignments, Columns, ConfigFile, DataDir, Kafka, KafkaPort, Port, Redis
from headrace.errors import HeadraceError


def up(
    pipelines: Annotated[
        list[str] | None, Argument(help="Names, or MODULE:VARIABLE. All six by default.")
    ] = None,
    kafka: Kafka = None,
    redis: Redis = None,
    data_dir: DataDir = None,
    port: Port = None,
    kafka_port: KafkaPort = None,
    host: Annotated[str | None, Option(help="The page's address. Any but loopback needs a token.")] = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
) -> None:
    """Run a worker with its page and API, on your servers or on private ones."""
    from headrace import hosting, settings

    flags = {
        "kafka": kafka,
        "redis": redis,
        "data_dir": data_dir,
        "port": port,
        "kafka_port": kafka_port,
        "host": host,
    }
    hosting.serve(settings.load(assignments or (), config, None, pipelines=pipelines or None, **flags))


def replay(
    stream: Annotated[str, Argument(help="readings, gps, trips, checkins or tweets.")],
    file: Annotated[Path, Argument(help="CSV, JSON Lines or Parquet, compressed or not.")],
    speed: Annotated[float | None, Option(min=1e-6, help="Times real time. Flat out by default.")] = None,
    columns: Columns = None,
    kafka: Kafka = None,
    redis: Annotated[str | None, Option(hidden=True)] = None,
    data_dir: DataDir = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
) -> None:
    """Send a file to an input topic, in time order."""
    from rich.console import Console
    from rich.progress import Progress

    from headrace import client, reports, settings
    from headrace.inputs.files import read_file
    from headrace.kafka.topics import input_topic

    loaded = client.located(settings.load(assignments or (), config, kafka=kafka, data_dir=data_dir), "kafka")
    events = read_file(stream, file, loaded.input(stream), columns or [])
    reports.report_reading(file, events).summarise()
    batch = events.batch
    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Sending", total=len(batch))
        run_to_end(client.replay(loaded, stream, batch, speed, lambda sent: bar.update(task, completed=sent)))
    print(f"Sent {len(batch):,} records to {input_topic(loaded, stream)}.", file=sys.stderr)


def tail(
    pipeline: Annotated[str, Argument(help="A pipeline's name, or `rejected`.")],
    from_start: Annotated[bool, Option("--from-start", help="Begin with the oldest result.")] = False,
    follow: Annotated[bool, Option(help="Wait for more, or end at the newest result.")] = True,
    types: Annotated[str | None, Option("--type", help="Only these types, separated by commas.")] = None,
    key: Annotated[str | None, Option(help="Only this sensor or region.")] = None,
    kafka: Kafka = None,
    redis: Annotated[str | None, Option(hidden=True)] = None,
    data_dir: DataDir = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
) -> None:
    """Follow results: a table on a terminal, JSON Lines in a pipe."""
    import msgspec

    from headrace import client, display, settings
    from headrace.kafka.topics import Topics, rejected_topic
    from headrace.selection import Selection

    loaded = client.located(settings.load(assignments or (), config, kafka=kafka, data_dir=data_dir), "kafka")
    topic = rejected_topic(loaded) if pipeline == "rejected" else Topics.of(loaded, pipeline).results
    selection, terminal = Selection(types, key), sys.stdout.isatty()

    async def show() -> None:
        heading = [display.HEADING.encode()] if terminal else []
        async for records in client.follow(loaded, topic, from_start, follow):
            lines = [record.value for record in selection.pick(records)]
            if terminal:
                lines = [display.result_row(msgspec.json.decode(line)).encode() for line in lines]
            if lines:
                sys.stdout.buffer.write(b"\n".join([*heading, *lines, b""]))
                sys.stdout.buffer.flush()
                heading = []

    run_to_end(show())


def ask(
    pipeline: Annotated[str, Argument(help="A pipeline's name, or MODULE:VARIABLE.")],
    fields: Annotated[list[str] | None, Argument(metavar="KEY=VALUE...", help="The query's fields.")] = None,
    kafka: Annotated[str | None, Option(hidden=True)] = None,
    redis: Redis = None,
    data_dir: DataDir = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
) -> None:
    """Ask a running system one query."""
    import msgspec

    from headrace import client, pipelines, settings
    from headrace.queries import parse_query
    from headrace.terminal import printable
    from headrace_models.messages import QueryError

    loaded = client.located(settings.load(assignments or (), config, redis=redis, data_dir=data_dir), "redis")
    chosen = pipelines.load(pipeline)
    names = chosen.query.__struct_fields__
    if strange := [
        field for field in fields or () if "=" not in field or field.partition("=")[0] not in names
    ]:
        raise HeadraceError(f"{strange[0]!r} is not KEY=VALUE with a KEY out of {', '.join(names)}.")
    raw = msgspec.json.encode(dict(field.split("=", 1) for field in fields or ()))
    try:
        query = parse_query(chosen, raw)
    except QueryError as error:
        raise HeadraceError(str(error)) from None
    answered, line = run_to_end(client.ask(loaded, chosen, getattr(query, chosen.key, ""), raw))
    if not answered:
        raise HeadraceError(msgspec.json.decode(line)["error"])
    text = (msgspec.json.format(line) if sys.stdout.isatty() else line).decode()
    print("\n".join(map(printable, text.split("\n"))))


def status(
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every job's figures.")] = False,
    kafka: Annotated[str | None, Option(hidden=True)] = None,
    redis: Redis = None,
    data_dir: DataDir = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
) -> None:
    """Show lag, rates, rejections and the owner of each shard."""
    import msgspec

    from headrace import client, display, settings

    loaded = client.located(settings.load(assignments or (), config, redis=redis, data_dir=data_dir), "redis")
    found = run_to_end(client.status(loaded))
    if not found.workers:
        raise HeadraceError(f"No worker is running with the prefix {loaded.deployment.prefix}.")
    if as_json:
        print(msgspec.json.encode(found).decode())
    else:
        display.show_status(found)
    if any(job.state == "stopped" for pipeline in found.pipelines for job in pipeline.jobs):
        raise Exit(1)
