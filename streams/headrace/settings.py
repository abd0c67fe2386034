"""Settings from `headrace.toml`, `HEADRACE_*` variables and `--set`, the later winning."""

import logging
import math
import os
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from headrace import pipelines
from headrace.conversion import convert, unknown
from headrace.errors import HeadraceError
from headrace.inputs.options import STREAMS, InputOptions
from headrace.pipelines import BUILT_IN, Pipeline
from headrace_models.messages import MINUTE, Duration, Settings

T = TypeVar("T")
Port = Annotated[int, Meta(ge=0, le=65_535)]
Tree = dict[str, Any]

_ENVIRONMENT_PREFIX = "HEADRACE_"
_FOR_ALL_PIPELINES = ("timezone",)


class Deployment(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The settings that belong to no stream or pipeline. docs/settings.md explains them."""

    pipelines: tuple[str, ...] = BUILT_IN
    prefix: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,100}$")] = "headrace"
    shards: Annotated[int, Meta(ge=1, le=1024)] | None = None
    max_regions: Annotated[int, Meta(ge=1)] = 100
    emit_from: str | None = None
    live_within: Duration = 15 * MINUTE

    kafka: str | None = None
    kafka_security: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    kafka_username: str | None = None
    kafka_password: str | None = None
    kafka_ca: str | None = None
    kafka_certificate: str | None = None
    kafka_key: str | None = None
    redis: str | None = None
    data_dir: str | None = None
    kafka_port: Port = 9092

    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65_535)] = 6066
    token: Annotated[str, Meta(min_length=16)] | None = None
    allowed_hosts: tuple[str, ...] = ()
    map_tiles: str | None = None
    gauges: tuple[str, ...] = ()
    log_format: Literal["text", "json"] = "text"

    webhook: Annotated[str, Meta(pattern="^https?://")] | None = None
    webhook_max_age: Duration = 15 * MINUTE

    def __repr__(self) -> str:
        return f"Deployment(prefix={self.prefix!r})"  # The rest may hold secrets.


_TOP_LEVEL = [*Deployment.__struct_fields__, *InputOptions.__struct_fields__, *_FOR_ALL_PIPELINES]
_SECTIONS = ["streams", "regions", *BUILT_IN]


@dataclass(frozen=True, repr=False)
class Config:
    deployment: Deployment
    tree: Tree

    def input(self, stream: str) -> InputOptions:
        if stream not in STREAMS:
            raise HeadraceError(f"There is no stream {stream!r}. Choose from {', '.join(STREAMS)}.")
        shared = _among(self.tree, InputOptions.__struct_fields__)
        return _typed(
            _merged(shared, _table(self.tree, "streams", stream)), InputOptions, f"streams.{stream}"
        )

    def pipeline(self, pipeline: Pipeline, region: str | None = None) -> Settings:
        names = pipeline.settings.__struct_fields__
        values = _among(_among(self.tree, _FOR_ALL_PIPELINES), names) | _table(self.tree, pipeline.name)
        if region not in self.regions():
            return _typed(values, pipeline.settings, pipeline.name)
        own = _table(self.tree, "regions", region)
        values |= _among(own, names) | _table(own, pipeline.name)
        return _typed(values, pipeline.settings, f"regions.{region}.{pipeline.name}")

    def emit_from(self) -> float:
        from headrace.inputs.times import parse_time

        given = self.deployment.emit_from
        try:
            return -math.inf if given is None else parse_time(given)
        except ValueError as error:
            raise HeadraceError(f"emit_from: {error}") from None

    def redis_stem(self, pipeline: str) -> str:
        return f"{self.deployment.prefix}:{pipeline}"

    def replace(self, **settings: Any) -> "Config":
        return Config(msgspec.structs.replace(self.deployment, **settings), self.tree)

    def regions(self) -> list[str]:
        """The regions that have settings of their own."""
        return list(_table(self.tree, "regions"))


def load(
    assignments: Iterable[str] = (), path: Path | None = None, within: Pipeline | None = None, **options: Any
) -> Config:
    """Read and check settings. `options` are a command's flags; bare keys may be settings of `within`."""
    tree = _merged(_from_file(path), _from_environment())
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise HeadraceError(f"--set takes KEY=VALUE, not {assignment!r}.")
        keys = key.strip().split(".")
        if within and (keys[0] in within.settings.__struct_fields__ or keys[0] not in _TOP_LEVEL + _SECTIONS):
            keys = keys if keys[0] == within.name and keys[1:] else [within.name, *keys]
        tree = _merged(tree, _nested(keys, value))
    tree |= {key: value for key, value in options.items() if value is not None}
    config = Config(_typed(_among(tree, Deployment.__struct_fields__), Deployment, "settings"), tree)
    _check_names(config, within)
    return config


def _from_file(path: Path | None) -> Tree:
    if path is None:
        path = Path("headrace.toml")
        if not path.exists():
            return {}
    try:
        tree: Tree = _dates_as_text(tomllib.loads(path.read_text("utf-8-sig")))
    except (OSError, ValueError) as error:
        raise HeadraceError(f"Cannot read {path}: {error}") from None
    return tree


def _dates_as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _dates_as_text(item) for key, item in value.items()}
    return value.isoformat() if isinstance(value, date) else value


def _from_environment() -> Tree:
    tree: Tree = {}
    for variable, value in sorted(os.environ.items()):
        if not variable.startswith(_ENVIRONMENT_PREFIX) or not value:
            continue
        if variable == "HEADRACE_PORT" and value.startswith("tcp://"):
            continue  # Kubernetes sets it so for a service named headrace.
        keys = variable.removeprefix(_ENVIRONMENT_PREFIX).lower().split("__")
        if (first := keys[0].split("_", 1))[0] in BUILT_IN:
            keys[:1] = first
        if keys[0] in _TOP_LEVEL or keys[1:]:
            tree = _merged(tree, _nested(keys, value))
        else:
            # Not an error: Kubernetes makes such variables for a service named headrace.
            logging.getLogger(__name__).warning("Ignoring %s: %s", variable, unknown(keys[0], _TOP_LEVEL))
    return tree


def _check_names(config: Config, within: Pipeline | None) -> None:
    def every_pipeline() -> list[Pipeline]:
        names = dict.fromkeys([*BUILT_IN, *config.deployment.pipelines])
        return [*map(pipelines.load, names), *filter(None, [within])]

    known = _TOP_LEVEL + _SECTIONS
    for key in config.tree:
        if key not in known and key not in (names := [pipeline.name for pipeline in every_pipeline()]):
            raise HeadraceError(f"settings: {unknown(key, known + names)}")
    for stream in {*_table(config.tree, "streams"), *STREAMS}:
        config.input(stream)
    for region in config.regions():
        for key in _table(config.tree, "regions", region).keys() - {*_FOR_ALL_PIPELINES, *BUILT_IN}:
            names = [name for one in every_pipeline() for name in (one.name, *one.settings.__struct_fields__)]
            if key not in names:
                raise HeadraceError(f"regions.{region}: {unknown(key, names)}")


def _typed(values: Tree, kind: type[T], place: str) -> T:
    try:
        return convert(values, kind)
    except ValueError as error:
        raise HeadraceError(f"{place}: {error}") from None


def _table(tree: Tree, *keys: str) -> Tree:
    for key in keys:
        tree = tree.get(key, {})
        if not isinstance(tree, dict):
            raise HeadraceError(f"settings: {key} is a table of settings, as in {key}.NAME=VALUE")
    return tree


def _among(tree: Tree, names: Iterable[str]) -> Tree:
    return {name: tree[name] for name in names if name in tree}


def _nested(keys: list[str], value: Any) -> Tree:
    return {keys[0]: _nested(keys[1:], value) if keys[1:] else value}


def _merged(base: Tree, over: Tree) -> Tree:
    both = [key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict)]
    return base | over | {key: _merged(base[key], over[key]) for key in both}
