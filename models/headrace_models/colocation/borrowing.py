"""Compilation for the small kernels of the search, which hand many arrays to each other."""

from typing import cast

import numba

from headrace_models.jit import F


def borrowing(function: F) -> F:
    """A kernel that neither makes nor returns arrays, and so need not count references to them.

    The counting would cost several times as much as the search itself.
    """
    return cast(
        F, numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False, forceinline=True)(function)
    )
