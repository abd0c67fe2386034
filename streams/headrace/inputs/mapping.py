"""Users' own messages as records."""

from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from headrace.inputs.fields import Problems, fields_of
from headrace.inputs.options import InputOptions
from headrace.inputs.validation import Decoded, assemble
from headrace_models.batches import Ints


class Mapping:
    def __init__(self, stream: str, options: InputOptions) -> None:
        self._stream, self._options = stream, options
        self.is_identity = not (options.fields or options.time_format or options.time_source == "kafka")

    def apply(
        self, messages: list[Any], source: Ints, rejected: Problems, times: list[float] | None, now: float
    ) -> Decoded:
        columns = {}
        for name, field in fields_of(self._stream).items():
            values = [message.get(self._options.fields.get(name, name), UNSET) for message in messages]
            if times is not None and self._options.time_source == "kafka" and name in ("time", "end"):
                values = times
            columns[name] = field.read(values, self._options)
        return assemble(self._stream, columns, source, rejected, now)


def leaf_paths(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaf_paths(item, f"{path}.{key}" if path else key)
    elif path:
        yield path
