"""The operator's commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, confirm

from headrace.cli.common import run_to_end
from headrace.cli.options import Assignments, ConfigFile, DataDir, Kafka, Redis
from headrace.errors import HeadraceError

if TYPE_CHECKING:
    from headrace.settings import Config


@contextmanager
def _servers(assignments: list[str] | None, path: Path | None, **flags: str | None) -> Iterator["Config"]:
    """Private servers stop with their worker, so they are started for the command if need be."""
    from headrace import client, settings
    from headrace.servers import discovery
    from headrace.servers.local import LocalServers

    config = settings.load(assignments or (), path, None, **flags)
    deployment = config.deployment
    folder = Path(deployment.data_dir or discovery.default_folder()).expanduser()
    if deployment.kafka or deployment.redis or discovery.find(str(folder)):
        yield client.located(config.replace(data_dir=str(folder)), "kafka", "redis")
    elif folder.is_dir():
        with LocalServers(folder) as servers:
            yield config.replace(**servers.addresses)
    else:
        raise HeadraceError(f"There is no data in {folder}. Give --data-dir, or --kafka and --redis.")


def backup(
    file: Annotated[Path, Argument(help="The zip file to write.")],
    kafka: Kafka = None,
    redis: Redis = None,
    data_dir: DataDir = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
) -> None:
    """Copy what the models have learnt to a file. Workers may keep running."""
    from headrace import maintenance, pipelines

    with _servers(assignments, config, kafka=kafka, redis=redis, data_dir=data_dir) as loaded:
        names = [pipelines.load(name).name if ":" in name else name for name in loaded.deployment.pipelines]
        print(f"Saved {run_to_end(maintenance.backup(loaded, names, file))} shards to {file}.")


def restore(
    file: Annotated[Path, Argument(help="A file that `headrace backup` wrote.")],
    kafka: Kafka = None,
    redis: Redis = None,
    data_dir: DataDir = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
) -> None:
    """Put a backup into Redis. Stop the workers first."""
    from headrace import maintenance

    with _servers(assignments, config, kafka=kafka, redis=redis, data_dir=data_dir) as loaded:
        print(f"Restored {run_to_end(maintenance.restore(loaded, file))} shards.")


def reset(
    pipeline: Annotated[str, Argument(help="A pipeline's name, or MODULE:VARIABLE.")],
    keep: Annotated[
        bool, Option("--keep", help="Keep what was learnt, and only skip what has expired.")
    ] = False,
    empty: Annotated[bool, Option("--empty", help="Do not learn again from the history in Kafka.")] = False,
    shard: Annotated[list[int] | None, Option(help="Only this shard. May be repeated.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask before forgetting.")] = False,
    kafka: Kafka = None,
    redis: Redis = None,
    data_dir: DataDir = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
) -> None:
    """Forget a pipeline's state, and learn again from what Kafka still holds. Stop the workers first."""
    from headrace import maintenance, pipelines

    if keep and empty:
        raise HeadraceError("Give --keep or --empty, not both.")
    chosen = pipelines.load(pipeline)
    if not (keep or yes):
        confirm(f"Forget what {chosen.name} has learnt?", abort=True)
    with _servers(assignments, config, kafka=kafka, redis=redis, data_dir=data_dir) as loaded:
        mode: maintenance.Mode = "keep" if keep else "empty" if empty else "relearn"
        skipped = run_to_end(maintenance.reset(loaded, chosen, mode, shard or []))
    lost = f" {skipped:,} input offsets had expired unread, and are skipped." if skipped else ""
    print(f"{chosen.name} will go on when its workers start.{lost}")


def compile_models(
    names: Annotated[list[str] | None, Argument(metavar="[PIPELINE]...", help="All six by default.")] = None,
) -> None:
    """Compile the models now, as for a container image, and not at their first use."""
    import os

    from headrace import pipelines, settings
    from headrace.runtime.warm_up import warm_up, warm_up_runtime

    defaults = settings.load(path=Path(os.devnull))
    warm_up_runtime()
    for name in names or pipelines.BUILT_IN:
        warm_up(pipelines.load(name), defaults)
        print(f"Compiled {name}.")
