"""The earliest of many deadlines: a binary tree in one array, each node the least of its two children."""

import numpy as np

from headrace_models.batches import Floats
from headrace_models.jit import kernel


def tree_of(deadlines: Floats) -> Floats:
    """A tree with a leaf for each slot. Their number is a power of two."""
    levels = [deadlines]
    while len(levels[-1]) > 1:
        levels.append(levels[-1].reshape(-1, 2).min(axis=1))
    return np.concatenate([[np.inf], *reversed(levels)])


@kernel
def set_deadline(tree: Floats, slot: int, deadline: float) -> None:
    node = len(tree) // 2 + slot
    while node and tree[node] != deadline:
        tree[node] = deadline
        deadline = min(deadline, tree[node ^ 1])
        node //= 2


@kernel
def earliest(tree: Floats) -> int:
    """The slot whose deadline is `tree[1]`."""
    node = 1
    while node < len(tree) // 2:
        node = 2 * node + int(tree[2 * node] > tree[2 * node + 1])
    return node - len(tree) // 2
