"""Compilation for kernels that make no arrays, and so need not count references."""

from collections.abc import Callable
from typing import cast

import numba
import numpy as np

from headrace_models.jit import F

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# A kernel is compiled anew for each literal argument, unless that is wrapped in one of these.
any_int = cast(Callable[[int], int], np.int64)
any_bool = cast(Callable[[bool], bool], np.bool_)


def entry(function: F) -> F:
    return cast(F, numba.njit(**_OPTIONS)(function))


def inner(function: F) -> F:
    """Only other kernels may call it. Leaving out its entry for Python shortens compilation."""
    return cast(F, numba.njit(**_OPTIONS, no_cpython_wrapper=True)(function))
