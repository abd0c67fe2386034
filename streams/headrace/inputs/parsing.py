"""JSON messages parsed within the limits of size and depth."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import numpy as np

from headrace.inputs.records import MAX_DEPTH, MAX_RECORD_BYTES
from headrace_models.batches import Ints

Problems = dict[int, str]
"""The reason, as "kind: detail", for each row or message that cannot be used."""

_STRINGS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_ALL_BUT_OPENERS = bytes(code for code in range(256) if code not in b"[{")
_TOMBSTONE = "tombstone: the record has no value"
_MISSING = "Object missing required field "
OBJECTS = msgspec.json.Decoder(dict[str, Any])


def parse_objects(values: list[bytes | None]) -> tuple[list[dict[str, Any]], Ints, Problems]:
    """`parse` for messages of any shape."""
    return parse(values, OBJECTS.decode)


def parse(values: list[Any], decode: Callable[[bytes], Any]) -> tuple[list[Any], Ints, Problems]:
    """What `decode` accepts, the index of each, and the problem of each other value.

    Values are parsed one by one, so that no broken value can borrow bytes from its neighbour.
    """
    rejected = _screen(values)
    source = np.arange(len(values))
    if rejected:
        source = np.delete(source, list(rejected))
        values = [values[index] for index in source.tolist()]
    records: list[Any] = []
    failed: list[int] = []
    reasons: dict[str, str] = {}
    remaining = map(decode, values)
    while len(records) + len(failed) < len(values):
        try:
            records.extend(remaining)  # What came before an error stays in the list.
        except ValueError as error:
            failed.append(len(records) + len(failed))
            if (message := str(error)) not in reasons:
                reasons[message] = _reason(error)
            rejected[source.item(failed[-1])] = reasons[message]
    return records, np.delete(source, failed) if failed else source, rejected


def _reason(error: ValueError) -> str:
    message = str(error)
    if not isinstance(error, msgspec.ValidationError):
        return f"malformed: {message.replace('JSON is malformed:', 'not JSON:')}"
    if message.startswith(_MISSING):
        return f"missing: {message.removeprefix(_MISSING).strip('`')}"
    problem, _, name = message.partition(" - at `$.")
    name = name.removesuffix("`")
    if name and problem.endswith("got `null`"):
        return f"missing: {name}"
    return f"invalid: {name}: {problem}" if name else f"malformed: {problem}"


def _screen(values: list[Any]) -> Problems:
    """What the parser must not be given, or would not notice in a field that it skips."""
    problems: Problems = {}
    try:
        longest = max(map(len, values), default=0)
    except TypeError:
        problems = {index: _TOMBSTONE for index, value in enumerate(values) if value is None}
        return _screen([value or b"" for value in values]) | problems
    if not all(map(bytes.isascii, values)):
        problems |= _not_utf8(values)
    # A shorter value that is too deep cannot close its brackets, which the parser does notice.
    if longest > 2 * MAX_DEPTH:
        for index, value in enumerate(values):
            if len(value) > MAX_RECORD_BYTES:
                problems[index] = f"oversized: {len(value):,} bytes, and the limit is {MAX_RECORD_BYTES:,}"
            elif len(value) > 2 * MAX_DEPTH and _too_deep(value):
                problems[index] = f"malformed: nested more than {MAX_DEPTH} levels deep"
    return problems


def _not_utf8(values: list[bytes]) -> Iterator[tuple[int, str]]:
    for index, value in enumerate(values):
        try:
            value.decode()
        except UnicodeDecodeError as error:
            yield index, f"malformed: not UTF-8 at byte {error.start}"


def _too_deep(value: bytes) -> bool:
    if len(value.translate(None, _ALL_BUT_OPENERS)) <= MAX_DEPTH:
        return False
    codes = np.frombuffer(_STRINGS.sub(b"", value), np.uint8)
    steps = np.isin(codes, list(b"{[")).astype(int) - np.isin(codes, list(b"}]"))
    return bool(steps.cumsum().max(initial=0) > MAX_DEPTH)
