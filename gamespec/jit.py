"""How hot loops are compiled and cached.

Kernels release the GIL, so threads run them in parallel. None is specialised to a game or a line-up: each
has one signature and compiles once.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_OWN_IMPORT = re.compile(rb"^from (gamespec[\w.]*) import", re.MULTILINE)
CACHE_ROOT = Path(numba.config.CACHE_DIR or user_cache_path("gamespec"))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. Its caller allocates every array that it uses."""
    # numba reads the folder while it decorates; restoring it leaves the user's own numba code alone.
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(CACHE_ROOT / _fingerprint(function.__module__))
    try:
        return _compile(function, cache=True)
    finally:
        numba.config.CACHE_DIR = users_folder


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call. Tests reach its Python form as `function.py_func`."""
    return _compile(function, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """A `subroutine` so small and hot that a call would cost more than its body."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def _compile(function: Function, **options: bool) -> Function:
    # Without numba's allocator there is no reference counting, which otherwise dominates short calls.
    decorate = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options)
    return cast(Function, decorate(function))


@cache
def _fingerprint(module: str) -> str:
    """Hash a module with all it imports from gamespec: numba's cache misses edits to a kernel's callees."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    header = source.partition(b"\ndef ")[0]
    imported = sorted({name.decode() for name in _OWN_IMPORT.findall(header)} & sys.modules.keys())
    return hashlib.sha256(source + "".join(map(_fingerprint, imported)).encode()).hexdigest()[:16]
