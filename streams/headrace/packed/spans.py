"""Many byte strings in one buffer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from headrace_models.batches import Flags, Ints
from headrace_models.jit import kernel

Bytes = NDArray[np.uint8]
_NEWLINE = 10
NULL = -1
"""The size of a string that is None."""


@dataclass(frozen=True, slots=True)
class Spans:
    """Picking rows copies no bytes."""

    data: Bytes
    starts: Ints
    sizes: Ints

    def __post_init__(self) -> None:
        self.data.flags.writeable = False  # As that of bytes is, or numba would compile every kernel twice.

    @staticmethod
    def of(values: Sequence[bytes | None]) -> "Spans":
        if None not in values:
            sizes = np.fromiter(map(len, values), np.int64, len(values))  # type: ignore[arg-type]
            return Spans.end_to_end(np.frombuffer(b"".join(values), np.uint8), sizes)  # type: ignore[arg-type]
        spans = Spans.of([value or b"" for value in values])
        spans.sizes[[value is None for value in values]] = NULL
        return spans

    @staticmethod
    def of_texts(texts: list[str]) -> "Spans":
        data = np.frombuffer("\0".join(texts).encode(), np.uint8)
        starts, sizes = _between_nuls(data, len(texts))
        return Spans(data, starts, sizes) if len(starts) else Spans.of([text.encode() for text in texts])

    @staticmethod
    def end_to_end(data: Bytes, sizes: Ints) -> "Spans":
        return Spans(data, sizes.cumsum() - sizes, sizes)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice | Ints | Flags) -> "Spans":
        return Spans(self.data, self.starts[rows], self.sizes[rows])

    @staticmethod
    def concat(parts: list["Spans"]) -> "Spans":
        """Of parts that are in the order of their bytes. What lies before or after each is left out."""
        pieces, starts, filled = [np.empty(0, np.uint8)], [np.empty(0, np.int64)], 0
        for part in filter(None, parts):
            first = part.starts.item(0)
            pieces.append(part.data[first : part.starts.item(-1) + max(part.sizes.item(-1), 0)])
            starts.append(part.starts + (filled - first))
            filled += len(pieces[-1])
        return Spans(
            np.concatenate(pieces), np.concatenate(starts), np.concatenate([one.sizes for one in parts])
        )

    def item(self, row: int) -> bytes | None:
        start, size = self.starts.item(row), self.sizes.item(row)
        return None if size == NULL else self.data[start : start + size].tobytes()

    def tolist(self) -> list[Any]:
        first = int(self.starts.min(initial=len(self.data)))
        data = self.data[first : (self.starts + self.sizes).max(initial=0)].tobytes()
        spans = zip((self.starts - first).tolist(), self.sizes.tolist(), strict=True)
        return [None if size == NULL else data[start : start + size] for start, size in spans]

    def start_with(self, prefix: bytes) -> Flags:
        return _start_with(self.data, self.starts, self.sizes, np.frombuffer(prefix, np.uint8))

    def lines(self) -> Bytes:
        """Each string followed by a newline."""
        return _joined(self.data, self.starts, self.sizes, 1)

    def joined(self) -> Bytes:
        return _joined(self.data, self.starts, self.sizes, 0)


@intrinsic  # type: ignore[untyped-decorator]
def copy_bytes(_: Any, out: Any, at: Any, source: Any, start: Any, size: Any) -> Any:
    """In kernels, `out[at : at + size] = source[start : start + size]` as one unchecked memcpy."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        to, of = (context.make_array(signature.args[n])(context, builder, given[n]).data for n in (0, 2))
        cgutils.raw_memcpy(builder, builder.gep(to, [given[1]]), builder.gep(of, [given[3]]), given[4], 1)
        return context.get_dummy_value()

    return types.void(out, types.int64, source, types.int64, types.int64), build


@kernel
def _between_nuls(data: Bytes, count: int) -> tuple[Ints, Ints]:
    """No spans unless there are exactly `count`."""
    starts, found = np.zeros(count + 2, np.int64), 1
    for at, byte in enumerate(data):
        starts[min(found, count + 1)] = at + 1
        found += byte == 0
    if found != count:
        return starts[:0], starts[:0]
    starts[count] = len(data) + 1
    return starts[:count], starts[1 : count + 1] - starts[:count] - 1


@kernel
def _start_with(data: Bytes, starts: Ints, sizes: Ints, prefix: Bytes) -> Flags:
    found = sizes >= len(prefix)
    for row, start in enumerate(starts):
        for at, byte in enumerate(prefix):
            found[row] = found[row] and data[start + at] == byte
    return found


@kernel
def _joined(data: Bytes, starts: Ints, sizes: Ints, newlines: int) -> Bytes:
    out, at = np.empty(np.maximum(sizes, 0).sum() + len(sizes) * newlines + 1, np.uint8), 0
    for row in range(len(sizes)):
        size = max(sizes[row], 0)
        copy_bytes(out, at, data, starts[row], size)
        out[at + size] = _NEWLINE
        at += size + newlines
    return out[:at]
