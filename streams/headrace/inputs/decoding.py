"""Messages as bytes, to batches."""

import re
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from headrace.inputs.encoding import CANONICAL
from headrace.inputs.fields import Problems, fields_of
from headrace.inputs.mapping import Mapping, leaf_paths
from headrace.inputs.options import InputOptions
from headrace.inputs.records import MAX_DEPTH, MAX_RECORD_BYTES, RECORDS
from headrace.inputs.validation import Decoded, assemble
from headrace_models.batches import Ints

__all__ = ["Decoded", "Decoder", "field_names", "parse_objects"]

_STRINGS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_MISSING = "Object missing required field "
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


class Decoder:
    """Reads one stream. Each message is used whole, rejected whole, or left out by the `only` setting."""

    def __init__(self, stream: str, options: InputOptions) -> None:
        self._stream, self._options = stream, options
        self._decode_record = msgspec.json.Decoder(RECORDS[stream], strict=False).decode
        self._mapping = Mapping(stream, options)

    def decode(self, values: list[bytes | None], timestamps_ms: Sequence[int] | None, now: float) -> Decoded:
        if self._mapping.is_identity:
            return self._plain(values, self._options, now)
        is_canonical = np.array([value is not None and value.startswith(CANONICAL) for value in values], bool)
        if not is_canonical.any():
            return self._mapped(values, timestamps_ms, now)
        ours, theirs = is_canonical.nonzero()[0], (~is_canonical).nonzero()[0]
        stamps = None if timestamps_ms is None else [timestamps_ms[index] for index in theirs]
        return _merged(
            (self._plain([values[index] for index in ours], InputOptions(), now), ours),
            (self._mapped([values[index] for index in theirs], stamps, now), theirs),
        )

    def _plain(self, values: list[bytes | None], options: InputOptions, now: float) -> Decoded:
        records, source, rejected = _parse(values, self._decode_record)
        columns = {
            name: field.column(list(map(attrgetter(name), records)), options)
            for name, field in fields_of(self._stream).items()
        }
        return assemble(self._stream, columns, source, rejected, now)

    def _mapped(self, values: list[bytes | None], stamps: Sequence[int] | None, now: float) -> Decoded:
        messages, source, rejected = parse_objects(values)
        times = None if stamps is None else [stamps[index] / 1000 for index in source.tolist()]
        return self._mapping.apply(messages, source, rejected, times, now)


def field_names(value: bytes) -> list[str]:
    """The paths of a message's values, as the `fields` setting spells them."""
    return [path for message in parse_objects([value])[0] for path in leaf_paths(message)]


def parse_objects(values: list[bytes | None]) -> tuple[list[dict[str, Any]], Ints, Problems]:
    """The values that are JSON objects, the index of each, and the problem of each other value."""
    return _parse(values, _decode_object)


def _parse(values: list[Any], decode: Callable[[bytes], Any]) -> tuple[list[Any], Ints, Problems]:
    # Values are parsed one by one, so that no broken value can borrow bytes from its neighbour.
    rejected = _screen(values)
    source = np.arange(len(values))
    if rejected:
        source = np.delete(source, list(rejected))
        values = [values[index] for index in source.tolist()]
    records: list[Any] = []
    failed: list[int] = []
    remaining = iter(values)
    while len(records) + len(failed) < len(values):
        try:
            records.extend(map(decode, remaining))  # What came before an error stays in the list.
        except msgspec.DecodeError as error:
            failed.append(len(records) + len(failed))
            rejected[source.item(failed[-1])] = _reason(error)
    return records, np.delete(source, failed) if failed else source, rejected


def _reason(error: msgspec.DecodeError) -> str:
    message = str(error)
    if not isinstance(error, msgspec.ValidationError):
        return f"malformed: {message}"
    if message.startswith(_MISSING):
        return f"missing: {message.removeprefix(_MISSING).strip('`')}"
    problem, _, name = message.removesuffix("`").partition(" - at `$.")
    if name and problem.endswith("got `null`"):
        return f"missing: {name}"
    return f"invalid: {name}: {problem}" if name else f"malformed: {problem}"


def _screen(values: list[Any]) -> Problems:
    """What the parser must not be given, or would not notice in a field that it skips."""
    try:
        if max(map(len, values), default=0) <= 2 * MAX_DEPTH and b"".join(values).isascii():
            return {}
    except TypeError:
        pass  # A tombstone.
    return dict(_faults(values))


def _faults(values: list[bytes | None]) -> Iterator[tuple[int, str]]:
    for index, value in enumerate(values):
        if value is None:
            yield index, "tombstone: the record has no value"
        elif len(value) > MAX_RECORD_BYTES:
            yield index, f"oversized: {len(value):,} bytes, and the limit is {MAX_RECORD_BYTES:,}"
        elif len(value) > MAX_DEPTH and _too_deep(value):
            yield index, f"malformed: nested more than {MAX_DEPTH} levels deep"
        elif not value.isascii():
            try:
                value.decode()
            except UnicodeDecodeError as error:
                yield index, f"malformed: not UTF-8 at byte {error.start}"


def _too_deep(value: bytes) -> bool:
    if value.count(b"{") + value.count(b"[") <= MAX_DEPTH:
        return False
    codes = np.frombuffer(_STRINGS.sub(b"", value), np.uint8)
    steps = np.isin(codes, list(b"{[")).astype(int) - np.isin(codes, list(b"}]"))
    return bool(steps.cumsum().max(initial=0) > MAX_DEPTH)


def _merged(*parts: tuple[Decoded, Ints]) -> Decoded:
    """Join what was decoded apart. With each part come the indexes that its values had in the whole."""
    batches = [part.batch for part, _ in parts]
    source = np.concatenate([indexes[part.source] for part, indexes in parts])
    order = source.argsort(kind="stable")
    rejected = [(indexes.item(index), reason) for part, indexes in parts for index, reason in part.rejected]
    batch = type(batches[0]).concat(batches)[order]
    np.maximum.accumulate(batch.time, out=batch.clock)
    return Decoded(batch, source[order], sorted(rejected), sum(part.skipped for part, _ in parts))
