"""Users' own messages as records."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

from msgspec import UNSET

from headrace.conversion import unknown
from headrace.errors import HeadraceError
from headrace.inputs import metrics
from headrace.inputs.fields import Column, Field, fields_of
from headrace.inputs.markup import words
from headrace.inputs.options import InputOptions
from headrace.inputs.parsing import Problems
from headrace.inputs.paths import Expression, Messages, first_given, keys_of
from headrace.inputs.records import MAX_ID, MAX_TEXT
from headrace.inputs.validation import Decoded, assemble
from headrace_models.batches import Ints

KAFKA_TIME = "$kafka_time"
_SAME_READING = "invalid: two metrics give the same sensor and time; use {metric} or {metric_path} in sensor"


class Mapping:
    """Says where each field of a stream comes from. Raises HeadraceError for settings that make no sense."""

    def __init__(self, stream: str, options: InputOptions) -> None:
        self.stream, self.options = stream, options
        try:
            self.rules = {name: Expression.parse(text) for name, text in _rules(stream, options).items()}
            """A field with no rule has a constant."""
            self._tests = [_test(text) for text in options.only]
            _check_constants(stream, options)
        except ValueError as error:
            raise HeadraceError(f"streams.{stream}: {error}") from None
        self.maps_whole_messages = bool(options.metrics or options.only or options.html)
        self.is_identity = not (
            self.maps_whole_messages
            or options.fields
            or options.constants
            or options.time_format
            or options.time_source == "kafka"
        )

    def paths(self) -> list[str]:
        """Every path that is read, but for the metrics."""
        return [path for rule in (*self.rules.values(), *self._tests) for path in rule.paths]

    def reads(self, path: str) -> bool:
        return any(metrics.covers(used, keys_of(path)) for used in (*self.paths(), *self.options.metrics))

    def apply(
        self,
        objects: list[Any],
        source: Ints,
        rejected: Problems,
        stamps_ms: Sequence[int] | None,
        now: float,
    ) -> Decoded:
        """`source` holds each object's index, by which `stamps_ms` and `rejected` go too."""
        messages = Messages(objects)
        if stamps_ms is not None and KAFKA_TIME in self.paths():
            stamps = map(stamps_ms.__getitem__, source.tolist())
            messages.extra[KAFKA_TIME] = [stamp / 1000 if stamp >= 0 else UNSET for stamp in stamps]
        for test in self._tests:
            rows = [row for row, holds in enumerate(test.read(messages)) if holds]
            messages, source = messages.take(rows), source[rows]
        skipped = len(objects) - len(source)
        if self.options.metrics:
            taken = set(map(keys_of, self.paths()))
            messages, rows, empty = metrics.spread(messages, self.options.metrics, taken)
            rejected = rejected | {source.item(index): reason for index, reason in empty.items()}
            source = source[rows]
        columns = {
            name: self.column(field, self._values(field, messages))
            for name, field in fields_of(self.stream).items()
        }
        if self.options.metrics:
            _refuse_twins(columns, source)
        return assemble(self.stream, columns, source, rejected, now, skipped)

    def _values(self, field: Field, messages: Messages) -> list[Any]:
        if field.name not in self.rules:
            return [UNSET] * len(messages.objects)
        values = self.rules[field.name].read(messages, MAX_ID if field.kind == "id" else MAX_TEXT)
        if self.options.metrics:  # Each of a message's rows would pay for a huge value again.
            return [f"{one[:MAX_ID]}..." if type(one) is str and len(one) > MAX_ID else one for one in values]
        return values

    def column(self, field: Field, values: list[Any]) -> Column:
        """From what the field's rule found."""
        if field.name in self.options.constants:
            values = first_given(values, repeat(self.options.constants[field.name]))
        if field.kind == "text" and self.options.html:
            values = [words(value) if type(value) is str else value for value in values]
        return field.read(values, self.options)


def field_choices(stream: str) -> list[str]:
    """What `fields` may name: those of the stream, and a GeoJSON point for each pair of coordinates."""
    names = list(fields_of(stream))
    return names + [name.replace("lat", "point") for name in names if name.endswith("lat")]


def _rules(stream: str, options: InputOptions) -> dict[str, str]:
    rules = {name: name for name in fields_of(stream) if name not in options.constants}
    if options.metrics:
        if stream != "readings":
            raise ValueError("only readings have metrics; set them under [streams.readings]")
        if not all(map(keys_of, options.metrics)):
            raise ValueError("metrics: a path is empty")
        rules |= {"value": "item"} | ({"sensor": "{sensor}.{metric} | metric"} if "sensor" in rules else {})
    for name, text in options.fields.items():
        if name not in field_choices(stream):
            raise ValueError(f"fields: {unknown(name, field_choices(stream), 'field')}")
        if name.endswith("point"):
            places = [
                f"{path}{inner}" for path in Expression.parse(text).paths for inner in ("", ".geometry")
            ]
            for axis, coordinate in enumerate(("lon", "lat")):
                choices = (f"{place}.coordinates[{axis}]" for place in places)
                rules[name.replace("point", coordinate)] = " | ".join(choices)
        else:
            rules[name] = text
    if options.time_source == "kafka":
        name = "end" if stream == "trips" else "time"
        rules[name] = f"{KAFKA_TIME} | {rules.get(name, name)}"
    return rules


def _test(text: str) -> Expression:
    if not (test := Expression.parse(text)).operator:
        raise ValueError(f"only: {text!r} is not a test, such as 'kind == post' or 'text != null'")
    return test


def _check_constants(stream: str, options: InputOptions) -> None:
    fields = fields_of(stream)
    for name, value in options.constants.items():
        if name not in fields:
            raise ValueError(f"constants: {unknown(name, list(fields), 'field')}")
        if problems := fields[name].read([value], options)[1]:
            raise ValueError(f"constants: {problems[0]}")


def _refuse_twins(columns: dict[str, Column], source: Ints) -> None:
    """Two metrics of a message that became one sensor would be mixed into one series."""
    (sensors, _), (times, _), (_, problems) = columns["sensor"], columns["time"], columns["value"]
    readings = list(zip(source.tolist(), sensors.tolist(), times.tolist(), strict=True))
    if len(last := {reading: row for row, reading in enumerate(readings)}) < len(readings):
        for row, reading in enumerate(readings):
            if last[reading] != row:
                problems.setdefault(row, _SAME_READING)
