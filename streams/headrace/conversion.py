"""Values as people type them, converted to the types that settings and queries declare."""

import contextlib
import difflib
import math
import re
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

T = TypeVar("T")

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(r"\s*+(\d++\.?\d*+|\.\d++)\s*+(ms|[smhdw])\s*")
_A_DURATION = "seconds, or a duration such as 90s, 15m or 21d"
_TABLES = (inspect.StructType, inspect.DictType, inspect.CollectionType, inspect.TupleType)
_describe = cache(inspect.type_info)


def convert(values: Any, kind: type[T]) -> T:
    """Raises ValueError, which names the field."""
    try:
        return msgspec.convert(_prepared(values, _describe(kind), ""), kind, strict=False)  # type: ignore[arg-type]
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        raise ValueError(f"{path.rstrip('`')}: {problem}" if path else problem) from None


def unknown(name: str, known: list[str], what: str = "setting") -> str:
    """What to tell someone who used a name that does not exist."""
    close = difflib.get_close_matches(name, known, 1)
    advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known) or 'none'}"
    return f"unknown {what} {name!r}; {advice}"


def _prepared(value: Any, kind: inspect.Type, name: str) -> Any:
    if isinstance(kind, inspect.Metadata):
        if isinstance(value, str) and (kind.extra or {}).get("unit") == "seconds":
            match = _DURATION.fullmatch(value)
            value = float(match[1]) * _UNITS[match[2]] if match else _finite(value, name, _A_DURATION)
        return _prepared(value, kind.type, name)
    if isinstance(kind, inspect.UnionType):
        choices = [choice for choice in kind.types if not isinstance(choice, inspect.NoneType)]
        return _prepared(value, choices[0], name) if len(choices) == 1 else value
    if isinstance(kind, inspect.StrType) and type(value) is int:
        return str(value)
    if isinstance(kind, inspect.FloatType) and isinstance(value, str | float):
        return _finite(value, name)
    if isinstance(value, str) and _holds_texts(kind) and not value.lstrip().startswith("["):
        return [item.strip() for item in value.split(",") if item.strip()]
    if isinstance(kind, _TABLES) and isinstance(value, str):
        try:
            value = msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):
            raise ValueError(f"{name}: expected a table or list as JSON") from None
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        types = {field.encode_name: field.type for field in kind.fields}
        if kind.forbid_unknown_fields and (strange := [key for key in value if key not in types]):
            raise ValueError(unknown(strange[0], list(types)))
        return {key: _prepared(item, types[key], key) for key, item in value.items() if key in types}
    if isinstance(kind, inspect.DictType) and isinstance(value, dict):
        return {key: _prepared(item, kind.value_type, f"{name}.{key}") for key, item in value.items()}
    if isinstance(kind, inspect.CollectionType) and isinstance(value, list):
        return [_prepared(item, kind.item_type, name) for item in value]
    return value


def _holds_texts(kind: inspect.Type) -> bool:
    return isinstance(kind, inspect.CollectionType) and isinstance(kind.item_type, inspect.StrType)


def _finite(value: str | float, name: str, wanted: str = "a finite number") -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(value)):
            return number
    raise ValueError(f"{name}: expected {wanted}, got {str(value)[:40]!r}")
