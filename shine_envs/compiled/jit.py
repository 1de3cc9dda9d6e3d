"""The two numba decorators that every kernel uses.

Neither turns on `fastmath`: results must not depend on how LLVM orders the arithmetic.
"""

import contextlib
import functools
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from shine_envs.compiled.fingerprint import fingerprint


class _Kernel(CPUDispatcher):
    """numba names a cache file after its function, and notices edits only to that function's own
    file. With the fingerprint in the name, an edit to a callee or a constant is a cache miss too.
    It is taken at the first call, by which time every callee has been defined."""

    _is_named = False

    def compile(self, sig: Any) -> Any:
        self._name_cache()
        return super().compile(sig)

    def is_cached(self) -> bool:
        """Whether any process has compiled this version of it."""
        self._name_cache()
        folder, pattern = self.stats.cache_path, f"*.{self.py_func.__qualname__}-*.nbi"
        return folder is not None and any(Path(folder).glob(pattern))

    def _name_cache(self) -> None:
        with global_compiler_lock:
            if not self._is_named:
                self._is_named = True
                self.py_func.__qualname__ = f"{self.py_func.__name__}_{fingerprint(self.py_func)}"
                with contextlib.suppress(RuntimeError):  # Nowhere to write: compile each time.
                    self.enable_caching()


def _loadable(function: Any) -> Any:
    """To load a cached kernel, numba imports the module of each function in it. A user's script
    may go by another name in the next process, or by none, so a copy poses as ours."""
    if str(function.__module__).startswith(("shine_envs.", "shine_qd.")):
        return function
    parts = function.__globals__, function.__name__, function.__defaults__, function.__closure__
    copy = types.FunctionType(function.__code__, *parts)
    copy.__module__, copy.__doc__ = __name__, function.__doc__
    return copy


def kernel(function: Callable[..., Any]) -> Any:
    """Compiles a function that Python calls. It releases the GIL, and is cached on disk."""
    options = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return _Kernel(_loadable(function), locals={}, targetoptions=options)


def inline(function: Callable[..., Any]) -> Any:
    """Compiles a function that only kernels call. It may neither make nor return an array."""
    # Without numba's runtime there is no atomic reference counting in the inner loops.
    options: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(forceinline=True, error_model="numpy", **options)(_loadable(function))


@functools.cache
def _inlined(function: Callable[..., Any]) -> Any:
    return function if isinstance(function, CPUDispatcher) else inline(function)


@functools.cache
def specialised(template: Callable[..., Any], **callees: Callable[..., Any]) -> Any:
    """A kernel made from `template`, in which the given functions stand for its global names.

    Passing the functions as arguments would do the same, but numba could not cache the result.
    """
    names = template.__globals__ | {name: _inlined(callee) for name, callee in callees.items()}
    return kernel(types.FunctionType(template.__code__, names))
