"""Pipelines: short declarations that both `headrace run` and the workers drive."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from msgspec import Struct

from headrace.errors import HeadraceError
from headrace_models.messages import Measure, Query, Result, Settings
from headrace_models.model import Model

BUILT_IN = ("sensors", "colocation", "hashtags", "events", "rideshare", "places")


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    name: str
    streams: tuple[str, ...]
    key: str = "region"
    """The field of events, queries and results that picks the shard. Each region gets a model of its own."""
    model: type[Model]
    settings: type[Settings] = Settings
    query: type[Query] = Query
    answer: type[Struct]
    results: tuple[type[Result], ...] = ()
    build: Callable[[Any], Model] | None = None
    """Makes a model from its settings, where that takes more than `model(settings)`."""
    evaluate: Callable[[Callable[[], Any], Any], list[Measure]] | None = None
    """Given a maker of new models and one region's events in time order, tests before it learns."""


def load(name: str) -> Pipeline:
    """A built-in pipeline by its name, or one's own as `module:variable`."""
    module, colon, variable = name.partition(":")
    if not colon:
        if name not in BUILT_IN:
            raise HeadraceError(f"There is no pipeline {name!r}. Choose from {', '.join(BUILT_IN)}.")
        module, variable = f"{__name__}.{name}", "pipeline"
    try:
        found = getattr(import_module(module), variable, None)
    except ModuleNotFoundError as error:
        raise HeadraceError(f"Cannot load the pipeline {name}: {error}.") from error
    if not isinstance(found, Pipeline):
        raise HeadraceError(f"{name} is not a Pipeline.")
    return found
