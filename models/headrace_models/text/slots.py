"""A table from 64-bit hashes to slots, for kernels.

The owner keeps `keys`, the hash in each slot or 0 for a free one, and decides which slot a hash gets.
The index is derived from them: it is never stored, and is made anew when `keys` grows or is restored.

>>> keys = np.array([71, 0, 0, 0])
>>> index = index_of(keys)
>>> put(index, keys, 2, -5)
>>> put(index, keys, 0, 9)
>>> [find(index, keys, key) for key in (71, -5, 9)]
[-1, 2, 0]
"""

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Ints
from headrace_models.jit import inline, kernel

Index = NDArray[np.int32]
"""Open addressing with linear probing, at most half full. A cell holds its slot plus one."""

_SPREAD = 0x2545F4914F6CDD1D


@inline
def _home(index: Index, key: int) -> int:
    return ((key * _SPREAD) >> 32) & (len(index) - 1)


@inline
def _cell(index: Index, keys: Ints, key: int) -> int:
    cell = _home(index, key)
    while index[cell] and keys[index[cell] - 1] != key:
        cell = (cell + 1) & (len(index) - 1)
    return cell


@inline
def find(index: Index, keys: Ints, key: int) -> int:
    """The key's slot, or -1."""
    return index[_cell(index, keys, key)] - 1  # type: ignore[no-any-return]


@kernel
def put(index: Index, keys: Ints, slot: int, key: int) -> None:
    """Give the slot to a key that has none, in place of the slot's old key. The key 0 frees the slot."""
    mask = len(index) - 1
    if keys[slot]:
        gap = _cell(index, keys, keys[slot])
        cell = (gap + 1) & mask
        while index[cell]:
            if (cell - _home(index, keys[index[cell] - 1])) & mask >= (cell - gap) & mask:
                index[gap], gap = index[cell], cell
            cell = (cell + 1) & mask
        index[gap] = 0
    keys[slot] = key
    if key:
        index[_cell(index, keys, key)] = slot + 1


@kernel
def index_of(keys: Ints) -> Index:
    """An index with room for all slots of `keys`."""
    size = 2
    while size < 2 * len(keys):
        size *= 2
    index = np.zeros(size, np.int32)
    for slot in range(len(keys)):
        if keys[slot]:
            index[_cell(index, keys, keys[slot])] = slot + 1
    return index
