"""How doabench compiles its loops."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_dir

from doabench.fingerprint import code_fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise; NaN and infinity keep their meaning.
# Inlining gives each kernel its own copy of those that it calls, so its bits do not depend on what was
# compiled or loaded before it.
_OPTIONS = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "nogil": True,
    "forceinline": True,
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and cache it outside the installation.

    numba's own cache misses edits to a kernel that is called from another file, so the folder is named
    by a hash of the module and all that it imports.
    """
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("doabench"))
    callers_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(root / code_fingerprint(function.__module__))
    try:
        return cast(Function, numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder is writable
        return cast(Function, numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = callers_folder


def kernel_part(function: Function) -> Function:
    """Compile `function` within the one kernel that calls it, once. Alone, it would be optimised twice."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))
