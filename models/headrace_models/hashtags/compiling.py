"""Kernels that only other kernels call. Leaving out their entry for Python shortens compilation."""

from typing import cast

import numba

from headrace_models.jit import F

_INNER = {"cache": True, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def allocating(function: F) -> F:
    return cast(F, numba.njit(**_INNER, _nrt=True)(function))


def borrowing(function: F) -> F:
    """It counts no references to its arrays, and so can neither make one nor be given one back."""
    return cast(F, numba.njit(**_INNER, _nrt=False)(function))
