"""A hash of all that numba compiles into a function: its code, its callees and its constants."""

import hashlib
import inspect
import sys
import types
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shine_envs.lazy_imports import resolved

_LIBRARIES = {"llvmlite", "numba", "numpy", "scipy", *sys.stdlib_module_names}
# The operators on lanes are reached through no name.
_LANES_SOURCE = Path(__file__).with_name("lanes.py").read_bytes()


def fingerprint(function: object) -> str:
    digest = hashlib.sha256(_LANES_SOURCE)
    for part in _parts(function, (), set()):
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:16]


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


def _names_in(code: types.CodeType) -> tuple[str, ...]:
    inner = (_names_in(part) for part in code.co_consts if isinstance(part, types.CodeType))
    return sum(inner, code.co_names)


def _parts(value: object, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """`names` are those that the calling function uses, which may be a module's attributes."""
    if callable(value):
        value = inspect.unwrap(value)
    inner: list[object] = []
    if isinstance(value, types.FunctionType) and not _is_library(value.__module__):
        if value not in seen:
            seen.add(value)
            names = _names_in(value.__code__)
            inner = [value.__code__, value.__defaults__]
            inner += [cell.cell_contents for cell in value.__closure__ or ()]
            inner += resolved(value.__globals__, names)
        yield value.__name__
    elif isinstance(value, types.ModuleType):
        if not _is_library(value.__name__) and (value, names) not in seen:
            seen.add((value, names))
            inner = resolved(vars(value), names)
        yield value.__name__
    elif isinstance(value, types.CodeType):
        inner = list(value.co_consts)
        yield from (value.co_code, value.co_names)
    elif isinstance(value, tuple):
        inner = list(value)
        yield from (len(value), getattr(value, "_fields", None))
    elif isinstance(value, np.ndarray):
        yield from (value.dtype, value.shape, value.tobytes())
    elif isinstance(value, int | float | complex | str | bytes | np.generic | None):
        yield value
    else:
        yield getattr(value, "__name__", type(value).__name__), getattr(value, "_fields", None)
    for part in inner:
        yield from _parts(part, names, seen)
