"""The two numba decorators that every kernel uses.

Neither turns on `fastmath`: results must not depend on how LLVM orders the arithmetic.
"""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

_PACKAGES = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(rb"^from (shine_[\w.]+) import (\w*)", re.MULTILINE)


@functools.cache
def _source_digest(module: str) -> str:
    """A hash of a module's source and of every module of ours that it imports."""
    source = _PACKAGES.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    imported = ""
    for parent, name in _OWN_IMPORT.findall(source):
        is_package = _PACKAGES.joinpath(*parent.decode().split(".")).is_dir()
        imported += _source_digest((parent + b"." + name if is_package else parent).decode())
    return hashlib.sha256(source + imported.encode()).hexdigest()[:12]


def kernel(function: Callable[..., Any]) -> Any:
    """Compiles a function that Python calls. It releases the GIL and is cached on disk."""
    # numba names the cache file after the function, and only notices edits to the function's own
    # file. With the digest in the name, an edit to a callee or a constant is a cache miss too.
    function.__qualname__ += "_" + _source_digest(function.__module__)
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # Nowhere to write: compile in each process.
        compiled.enable_caching()
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compiles a function that only kernels call. It may neither make nor return an array."""
    # Without numba's runtime there is no atomic reference counting in the inner loops.
    options: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(forceinline=True, error_model="numpy", **options)(function)
