"""The ways that kernels are compiled: on first use, and cached on disk."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar, cast

import numba
import numpy as np
from xxhash import xxh3_64_intdigest

F = TypeVar("F", bound=Callable[..., Any])

_SHARED_PACKAGES = ("headrace_models", "headrace_models.text")
_NO_ENTRY = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

# A kernel is compiled anew for each literal argument, unless that is wrapped in one of these.
any_int = cast(Callable[[int], int], np.int64)
any_bool = cast(Callable[[bool], bool], np.bool_)


def kernel(function: F) -> F:
    """It releases the GIL, so heartbeats go on meanwhile."""
    return _compiled(function, nogil=True)


def inline(function: F) -> F:
    """A small kernel that is merged into its callers, which spares them the counting of array references."""
    return _compiled(function, nogil=True, inline="always")


def reduction(function: F) -> F:
    """A kernel whose sums may be reordered, and so vectorised. Its last bits may differ between CPU types."""
    return _compiled(function, nogil=True, fastmath={"reassoc", "contract", "nsz", "arcp"})


def inner(function: F) -> F:
    """Only kernels may call it. Leaving out its entry for Python halves the time to compile."""
    return _compiled(function, **_NO_ENTRY, _nrt=True, forceinline=False)


def borrowing(function: F) -> F:
    """An `inner` kernel that counts no references to arrays, so it can neither make nor be returned one."""
    return _compiled(function, **_NO_ENTRY, _nrt=False)


def borrowing_inline(function: F) -> F:
    """A `borrowing` kernel that LLVM merges into its callers."""
    return _compiled(function, **_NO_ENTRY, _nrt=False, forceinline=True)


def borrowing_entry(function: F) -> F:
    """A `borrowing` kernel that Python may call."""
    return _compiled(function, nogil=True, no_cfunc_wrapper=True, _nrt=False)


def _compiled(function: F, **options: Any) -> F:
    dispatcher = numba.njit(cache=True, error_model="numpy", **options)(function)
    # numba watches only a kernel's own file, so after an upgrade it would run the old code of its callees.
    own = function.__globals__.get("__package__")
    packages = (*_SHARED_PACKAGES, own) if own else _SHARED_PACKAGES
    index = dispatcher._cache._cache_file
    index._source_stamp = index._source_stamp, *map(_fingerprint, packages)
    return cast(F, dispatcher)


@cache
def _fingerprint(package: str) -> int:
    sources = [file for file in files(package).iterdir() if file.name.endswith(".py")]
    return xxh3_64_intdigest(b"".join(file.read_bytes() for file in sorted(sources, key=str)))
