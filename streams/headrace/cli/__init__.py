"""The `headrace` command. Commands import what they need when they run, so that `--help` is quick."""

import os
import sys
import threading

import typer

from headrace.cli import demo, live, offline, upkeep
from headrace.errors import HeadraceError
from headrace.terminal import printable

app = typer.Typer(
    help="Live forecasts, patterns, events and suggestions from Kafka topics.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(demo.demo, live.up, live.replay, live.tail, live.ask, live.status),
    *(offline.run, offline.check, offline.evaluate),
    *(upkeep.backup, upkeep.restore, upkeep.reset),
):
    app.command()(command)
app.command("compile")(upkeep.compile_models)


def main() -> None:
    sys.path.append(os.getcwd())  # For pipelines of one's own.
    status = 0
    try:
        app()
    except HeadraceError as error:
        print(f"headrace: {printable(str(error))}", file=sys.stderr)
        status = 1
    except SystemExit as ending:
        status = int(ending.code or 0)
    if any(thread.name == "warm-up" for thread in threading.enumerate()):
        # LLVM aborts if the interpreter is torn down while it compiles.
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)
