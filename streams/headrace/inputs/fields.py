"""The values of one field of a record, checked and made into a column."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import UNSET, UnsetType
from numpy.typing import NDArray

from headrace.inputs.options import InputOptions
from headrace.inputs.parsing import Problems
from headrace.inputs.records import BATCHES, MAX_ID, RECORDS, Time
from headrace.inputs.times import parse_times

Column = tuple[NDArray[Any], Problems]
Kind = Literal["time", "number", "flag", "id", "text"]

_NOT_AVAILABLE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-"}
_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True)
_FLAGS |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False)
_DECIMAL = re.compile(r"[-+]?(\d++\.?\d*+|\.\d++)(e[-+]?\d++)?", re.ASCII)
_DTYPES = {"number": np.float64, "flag": np.bool_, "id": np.object_, "text": np.object_}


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
            return seconds, {row: self._reason(values[row], problem) for row, problem in problems.items()}
        if not self.required and values and values[0] is None and values.count(None) == len(values):
            return np.array([None], _DTYPES[self.kind]).repeat(len(values)), {}
        if self.kind == "id":
            return self._ids(values)
        return np.fromiter(values, _DTYPES[self.kind], len(values)), {}

    def _ids(self, values: list[Any]) -> Column:
        problems = {}
        if _holds_integers(values):
            values = [value if value is None else str(value) for value in values]
            if max(map(len, filter(None, values))) > MAX_ID:
                reason = f"invalid: {self.name}: longer than {MAX_ID} characters"
                problems = {row: reason for row, value in enumerate(values) if len(value or "") > MAX_ID}
        if not self.required and self.name != "region" and "" in values:
            values = [value or None for value in values]
        return np.fromiter(values, np.object_, len(values)), problems

    def read(self, values: list[Any], options: InputOptions) -> Column:
        """From values of any type, as tables and mapped messages hold them. UNSET is an absent one."""
        if self.kind == "time":
            return self.column(values, options)
        types = set(map(type, values))
        if UnsetType in types and not self.required:
            values = [None if value is UNSET else value for value in values]
        if self.kind == "text" and types & {int, float}:
            values = [str(value) if type(value) in (int, float) else value for value in values]
        if self.kind in ("number", "flag") and str in types:
            values = [self._typed(value, options) if type(value) is str else value for value in values]
        if self.kind == "flag" and int in types:
            values = [bool(value) if value in (0, 1) else value for value in values]
        problems: Problems = {}
        try:
            values = msgspec.convert(values, list[self.type])  # type: ignore[name-defined]
        except msgspec.ValidationError:
            values = [self._checked(value, row, problems, options) for row, value in enumerate(values)]
        array, more = self.column(values, options)
        return array, more | problems

    def _typed(self, text: str, options: InputOptions) -> Any:
        """The number or flag that a text spells, or else the text."""
        bare = text.strip().lower().replace("\N{MINUS SIGN}", "-")
        if bare in _NOT_AVAILABLE:
            return None
        if self.kind == "flag":
            return _FLAGS.get(bare, text)
        if options.decimal_comma:
            bare = "" if "." in bare else bare.replace(",", ".")
        return float(bare) if _DECIMAL.fullmatch(bare) else text

    def _checked(self, value: Any, row: int, problems: Problems, options: InputOptions) -> Any:
        try:
            # Tables turn whole numbers into floats where a column has gaps.
            return msgspec.convert(value, self.type, strict=type(value) is str)
        except msgspec.ValidationError as error:
            problem = str(error)
        if type(value) is str and self.kind in ("number", "flag"):
            problem = f"{value[:40]!r} is not {'a number' if self.kind == 'number' else 'true or false'}"
            if self.kind == "number" and options.decimal_comma:
                problem += " with a decimal comma"
            elif self.kind == "number" and "," in value:
                problem += "; if the comma marks decimals, set decimal_comma=true"
        problems[row] = self._reason(value, problem)
        return None

    def _reason(self, value: Any, problem: str) -> str:
        absent = value is None or value is UNSET
        return f"missing: {self.name}" if absent else f"invalid: {self.name}: {problem}"


def _holds_integers(values: list[Any]) -> bool:
    try:
        "".join(values)  # The quickest way to see that all are texts.
    except TypeError:
        return int in set(map(type, values))
    return False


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
