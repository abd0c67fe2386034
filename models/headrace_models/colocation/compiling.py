"""Compilation for kernels that only other kernels call. Python cannot call them: they have no entry for it.

Leaving that entry out halves the time to compile, as each would unpack some twenty arrays.
"""

from typing import cast

import numba

from headrace_models.jit import F

_INNER = {
    "cache": True,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def inner(function: F) -> F:
    return cast(F, numba.njit(**_INNER, _nrt=True, forceinline=False)(function))


def borrowing(function: F) -> F:
    """For one that makes no array, and so need not count references, which would cost more than its work."""
    return cast(F, numba.njit(**_INNER, _nrt=False, forceinline=True)(function))
