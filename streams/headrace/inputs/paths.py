"""The expressions of a mapping: paths, templates, alternatives and tests. Each reads whole columns."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import UNSET

from headrace.inputs.parsing import parse_objects
from headrace.inputs.records import MAX_TEXT

Keys = tuple[str, ...]

_KEY = re.compile(r'"([^"]*)"|([^.\[\]"]+)')
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_TEST = re.compile(r"(.*?)(==|!=)(.*)", re.DOTALL)
_INDEX = re.compile(r"-?[0-9]{1,9}")
_MOST_PATHS = 200


def keys_of(path: str) -> Keys:
    return tuple(quoted or bare for quoted, bare in _KEY.findall(path.strip()))


class Messages:
    """Parsed messages, from which columns are taken. UNSET stands where a message has no such path."""

    def __init__(self, objects: list[Any], extra: dict[str, list[Any]] | None = None) -> None:
        self.objects = objects
        self.extra = extra or {}
        """Columns that are not part of the messages, and go before those of the same name."""
        self._opened: dict[Keys, list[Any]] = {(): objects}

    def take(self, rows: list[int]) -> "Messages":
        extra = {name: [column[row] for row in rows] for name, column in self.extra.items()}
        taken = Messages([self.objects[row] for row in rows], extra)
        taken._opened |= {
            keys: [column[row] for row in rows] for keys, column in self._opened.items() if keys
        }
        return taken

    def column(self, path: str) -> list[Any]:
        keys = keys_of(path)
        values = self._at(keys)
        if keys != (path,) and UNSET in values:  # A flat key, such as a table's header, may hold dots.
            pairs = zip(values, self.objects, strict=True)
            values = [message.get(path, UNSET) if value is UNSET else value for value, message in pairs]
        return values

    def containers(self, keys: Keys) -> list[Any]:
        """The values at a path, with JSON objects that were sent as text parsed."""
        if keys not in self._opened:
            values = self._opened[keys] = list(self._at(keys))
            if str in set(map(type, values)):
                texts = list({value for value in values if type(value) is str and value.startswith("{")})
                objects, which, _ = parse_objects([text.encode() for text in texts])
                parsed = {texts[index]: found for index, found in zip(which.tolist(), objects, strict=True)}
                values[:] = [parsed.get(value) if type(value) is str else value for value in values]
        return self._opened[keys]

    def _at(self, keys: Keys) -> list[Any]:
        if len(keys) == 1 and keys[0] in self.extra:
            return self.extra[keys[0]]
        parents, key = self.containers(keys[:-1]), keys[-1]
        if _INDEX.fullmatch(key):
            return [child(parent, key) for parent in parents]
        return [parent.get(key, UNSET) if type(parent) is dict else UNSET for parent in parents]


def child(parent: Any, key: str) -> Any:
    if type(parent) is list and _INDEX.fullmatch(key):
        return parent[int(key)] if -len(parent) <= int(key) < len(parent) else UNSET
    return parent.get(key, UNSET) if type(parent) is dict else UNSET


@dataclass(frozen=True)
class Expression:
    """`a.b[0]`, `{a}/{b}`, `a | b` for the first that is not empty, or a test: `a == x | y`, `a != null`."""

    choices: tuple[tuple[str, ...], ...]
    """Each is a path alone, or a template's fixed texts and paths in turn."""
    operator: str | None = None
    wanted: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, text: str) -> "Expression":
        """Raises ValueError."""
        left, operator, right = test.groups() if (test := _TEST.fullmatch(text)) else (text, None, "")
        choices = tuple(tuple(_PLACEHOLDER.split(choice.strip())) for choice in left.split("|"))
        wanted = frozenset(value.strip().strip("'\"") for value in right.split("|"))
        expression = cls(choices, operator, wanted)
        if any("{" in part or "}" in part for choice in choices for part in choice):
            raise ValueError(f"{text!r} has a brace without its partner")
        if not all(map(keys_of, expression.paths)):
            raise ValueError(f"{text!r} has an empty path")
        return expression

    @property
    def paths(self) -> list[str]:
        return [path.strip() for choice in self.choices for path in choice[1::2] or choice]

    @property
    def lone_path(self) -> str | None:
        return self.paths[0] if not self.operator and list(map(len, self.choices)) == [1] else None

    def read(self, messages: Messages, longest: int = MAX_TEXT) -> list[Any]:
        """A template's parts are cut just past `longest`, so that the result is still seen to be too long."""
        values, *others = (_choice(choice, messages, longest) for choice in self.choices)
        for other in others:
            values = first_given(values, other)
        if not self.operator:
            return values
        return [self._matches(value) is (self.operator == "==") for value in values]

    def _matches(self, value: Any) -> bool:
        if type(value) is list:
            return any(map(self._matches, value))
        if type(value) is dict:
            return False
        if value is None or value is UNSET:
            return "null" in self.wanted
        return (str(value).lower() if type(value) is bool else str(value)) in self.wanted


def first_given(values: list[Any], others: Iterable[Any]) -> list[Any]:
    return [
        other if value is UNSET or ((value is None or value == "") and other is not UNSET) else value
        for value, other in zip(values, others, strict=False)
    ]


def _choice(parts: tuple[str, ...], messages: Messages, longest: int) -> list[Any]:
    if len(parts) == 1:
        return messages.column(parts[0])
    columns = [
        [
            value[: longest + 1] if type(value) is str else _spelt(value)
            for value in messages.column(path.strip())
        ]
        for path in parts[1::2]
    ]
    template = "%s".join(fixed.replace("%", "%%") for fixed in parts[::2])
    return [template % row if all(row) else UNSET for row in zip(*columns, strict=True)]


def _spelt(value: Any) -> str:
    """A value as a part of a template. Empty if it cannot be one."""
    if value is None or value is UNSET or type(value) in (dict, list):
        return ""
    return str(int(value) if type(value) is float and value.is_integer() else value)


def leaf_paths(messages: Iterable[dict[str, Any]]) -> list[str]:
    """The distinct paths of the first values in some messages. The first items of a list stand for all."""
    paths = dict.fromkeys(path for message in messages for path in _leaves(message, ""))
    return list(paths)[:_MOST_PATHS]


def _leaves(value: Any, path: str, may_open: bool = True) -> Iterator[str]:
    if may_open and type(value) is str and value.startswith("{"):
        value, may_open = next(iter(parse_objects([value.encode()])[0]), value), False
    if type(value) is dict and value:
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else key, may_open)
    elif type(value) is list and value:
        for index, item in enumerate(value[:2]):
            yield from _leaves(item, f"{path}[{index}]", may_open)
    elif path:
        yield path
