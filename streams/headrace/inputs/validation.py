"""The last step for topics and files alike: rules that span fields, and the batch of what passed."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace.inputs.fields import Column
from headrace.inputs.parsing import Problems
from headrace.inputs.records import BATCHES, REGION_PATTERN
from headrace_models.batches import DEFAULT_REGION, EVERY_REGION, Batch, Flags, Ints, Texts
from headrace_models.messages import MINUTE

MAX_AHEAD = 10 * MINUTE
_REGION = re.compile(REGION_PATTERN)


@dataclass(frozen=True)
class Decoded:
    batch: Batch
    source: Ints
    """For each row, the index of its message or the number of its line."""
    rejected: list[tuple[int, str]]
    """The same for each message that gave no rows, with the reason as "kind: detail"."""
    skipped: int = 0
    """How many messages the `only` setting left out."""


def assemble(
    stream: str, columns: dict[str, Column], source: Ints, rejected: Problems, now: float, skipped: int = 0
) -> Decoded:
    """Reject each message of which any row has a problem. `rejected` holds those that gave no rows."""
    arrays = {"time" if name == "end" else name: array for name, (array, _) in columns.items()}
    problems: Problems = {}
    for _, found in reversed(columns.values()):
        problems |= found
    _note(problems, arrays["time"] > now + MAX_AHEAD, "future: dated more than ten minutes from now")
    if stream == "trips":
        _note(problems, arrays["time"] < arrays["start"], "invalid: the trip ends before it starts")
    if stream == "tweets":
        _check_tweets(arrays, problems)
    if "region" in arrays:
        arrays["region"] = _regions(arrays["region"], arrays.get("deleted"), problems)
    if problems:
        rejected = rejected | {source.item(row): problems[row] for row in sorted(problems, reverse=True)}
        kept = ~np.isin(source, source[list(problems)])
        arrays, source = {name: array[kept] for name, array in arrays.items()}, source[kept]
    batch = BATCHES[stream](clock=np.maximum.accumulate(arrays["time"]), **arrays)
    return Decoded(batch, source, sorted(rejected.items()), skipped)


def _note(problems: Problems, faulty: Flags, reason: str) -> None:
    for row in faulty.nonzero()[0].tolist():
        problems.setdefault(row, reason)


def _absent(texts: Texts) -> Flags:
    absent: Flags = np.equal(texts, None)  # type: ignore[call-overload]
    return absent


def _check_tweets(arrays: dict[str, NDArray[Any]], problems: Problems) -> None:
    deleted = arrays["deleted"]
    _note(problems, _absent(arrays["text"]) & ~deleted, "missing: text")
    _note(problems, np.isnan(arrays["lat"]) != np.isnan(arrays["lon"]), "missing: one of lat and lon")
    if deleted.any():
        _note(problems, _absent(arrays["id"]) & deleted, "missing: id, which a deletion needs")
        arrays["text"][deleted] = ""


def _regions(regions: Texts, deleted: Flags | None, problems: Problems) -> Texts:
    names = regions.tolist()
    distinct = set(names[:1] if names and names.count(names[0]) == len(names) else names)
    if faulty := {region for region in distinct if region is not None and not _REGION.fullmatch(region)}:
        rows = np.array([region in faulty for region in names])
        _note(problems, rows, "invalid: region: empty, or holds a control character")
    if None in distinct:
        absent = _absent(regions) if len(distinct) > 1 else np.ones(len(regions), np.bool_)
        regions[absent] = DEFAULT_REGION
        if deleted is not None:
            regions[absent & deleted] = EVERY_REGION
    return regions
