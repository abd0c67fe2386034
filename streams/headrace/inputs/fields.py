"""The values of one field of a record, checked and made into a column."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import UNSET
from numpy.typing import NDArray

from headrace.inputs.options import InputOptions
from headrace.inputs.records import BATCHES, MAX_ID, RECORDS, Time
from headrace.inputs.times import parse_times

Problems = dict[int, str]
"""The reason, as "kind: detail", for each row that cannot be used."""
Column = tuple[NDArray[Any], Problems]
Kind = Literal["time", "number", "flag", "id", "text"]

_NOT_AVAILABLE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-"}
_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True)
_FLAGS |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False)
_WITH_COMMA = re.compile(r"[-+]?[\d.]*\d,\d+([eE][-+]?\d+)?")
_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_STAND_INS = {"time": 0.0, "number": None, "flag": None, "id": None, "text": None}


@dataclass(frozen=True)
class Field:
    name: str
    type: Any
    kind: Kind
    required: bool

    def column(self, values: list[Any], options: InputOptions) -> Column:
        """From values that are known to be of the field's type."""
        if self.kind == "time":
            seconds, problems = parse_times(values, options.input_timezone, options.time_format)
            return seconds, {row: f"invalid: {self.name}: {problem}" for row, problem in problems.items()}
        if self.kind == "id":
            return self._ids(values)
        dtype = {"number": np.float64, "flag": np.bool_, "text": np.object_}[self.kind]
        return np.fromiter(values, dtype, len(values)), {}

    def _ids(self, values: list[Any]) -> Column:
        problems = {}
        if int in set(map(type, values)):
            values = [value if value is None else str(value) for value in values]
            reason = f"invalid: {self.name}: longer than {MAX_ID} characters"
            problems = {row: reason for row, value in enumerate(values) if value and len(value) > MAX_ID}
        if not self.required and self.name != "region" and "" in values:
            values = [value or None for value in values]
        return np.fromiter(values, np.object_, len(values)), problems

    def read(self, values: list[Any], options: InputOptions) -> Column:
        """From values of any type, as tables and mapped messages hold them. UNSET is an absent one."""
        if self.kind != "text" and str in set(map(type, values)):
            values = [self._typed(value, options) if type(value) is str else value for value in values]
        problems: Problems = {}
        try:
            values = msgspec.convert(values, list[self.type])  # type: ignore[name-defined]
        except msgspec.ValidationError:
            values = [self._checked(value, row, problems) for row, value in enumerate(values)]
        array, more = self.column(values, options)
        return array, more | problems

    def _typed(self, text: str, options: InputOptions) -> Any:
        bare = text.strip()
        if self.kind == "id":
            return text if bare else None
        if bare.lower() in _NOT_AVAILABLE:
            return None
        if self.kind == "flag":
            return _FLAGS.get(bare.lower(), text)
        if self.kind == "number":
            if options.decimal_comma:
                bare = "" if "." in bare else bare.replace(",", ".")
            return float(bare) if _DECIMAL.fullmatch(bare) else text
        return text

    def _checked(self, value: Any, row: int, problems: Problems) -> Any:
        if value is UNSET and not self.required:
            return None
        try:
            return msgspec.convert(value, self.type, strict=type(value) is str)
        except msgspec.ValidationError as error:
            if value is UNSET or value is None:
                problems[row] = f"missing: {self.name}"
            elif self.kind == "number" and _WITH_COMMA.fullmatch(str(value).strip()):
                problems[row] = f"invalid: {self.name}: {value[:40]!r} has a comma; set decimal_comma=true"
            else:
                problems[row] = f"invalid: {self.name}: {error} ({str(value)[:40]!r})"
            return _STAND_INS[self.kind]


@cache
def fields_of(stream: str) -> dict[str, Field]:
    def kind(name: str, annotation: Any) -> Kind:
        if annotation == Time:
            return "time"
        kinds: dict[Any, Kind] = {np.float64: "number", np.bool_: "flag"}
        return kinds.get(BATCHES[stream].dtypes()[name], "text" if name == "text" else "id")

    return {
        field.name: Field(field.name, field.type, kind(field.name, field.type), field.required)
        for field in msgspec.structs.fields(RECORDS[stream])
    }
