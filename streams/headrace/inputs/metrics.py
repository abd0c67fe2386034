"""One message with several metrics, as a row for each."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import Any

from msgspec import UNSET

from headrace.inputs.parsing import Problems
from headrace.inputs.paths import Keys, Messages, child, keys_of

MAX_METRICS = 10_000
NAMES = ("metric", "metric_path", "item")
"""What a mapping may use for each metric: its last key, its whole path and its value."""


def spread(messages: Messages, patterns: Keys, taken: set[Keys]) -> tuple[Messages, list[int], Problems]:
    """A row for each metric, the index of each row's message, and the messages that give no row.

    A `*` never matches the paths in `taken`, which other fields read.
    """
    found: list[list[tuple[str, str, Any]]] = [[] for _ in messages.objects]
    for pattern in patterns:
        keys = keys_of(pattern)
        if "*" in pattern:
            fixed = tuple(takewhile(lambda key: "*" not in key, keys))
            for own, parent in zip(found, messages.containers(fixed), strict=True):
                matches = _expand(parent, fixed, keys[len(fixed) :])
                own += [(path[-1], ".".join(path), item) for path, item in matches if path not in taken]
        else:
            for own, item in zip(found, messages.column(pattern), strict=True):
                if item is not UNSET:
                    own.append((keys[-1], pattern, item))
    problems = {index: "missing: every one of the metrics" for index, own in enumerate(found) if not own}
    for index, own in enumerate(found):
        if len(own) > MAX_METRICS:
            problems[index] = f"oversized: {len(own):,} metrics, and the limit is {MAX_METRICS:,}"
            own.clear()
    rows = [index for index, own in enumerate(found) for _ in own]
    spread_out = messages.take(rows)
    for place, name in enumerate(NAMES):
        spread_out.extra[name] = [metric[place] for own in found for metric in own]
    return spread_out, rows, problems


def covers(pattern: str, keys: Keys) -> bool:
    """Whether a path lies within what a pattern names."""
    wanted = keys_of(pattern)
    return len(keys) >= len(wanted) and all(map(fnmatchcase, keys, wanted))


def _expand(value: Any, path: Keys, rest: Keys) -> Iterator[tuple[Keys, Any]]:
    if not rest:
        yield path, value
    elif "*" not in rest[0]:
        if (item := child(value, rest[0])) is not UNSET:
            yield from _expand(item, (*path, rest[0]), rest[1:])
    elif type(value) in (dict, list):
        for key, item in value.items() if type(value) is dict else enumerate(value):
            if rest[0] == "*" or fnmatchcase(str(key), rest[0]):
                yield from _expand(item, (*path, str(key)), rest[1:])
