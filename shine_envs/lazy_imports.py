"""Users' `lazy import` lines. Until Python first uses such a name, its module holds a stand-in,
which numba cannot compile and cloudpickle cannot send to a worker."""

import contextlib
import copyreg
import operator
from collections.abc import Iterable
from types import LazyImportType
from typing import Any


def resolved(namespace: dict[str, Any], names: Iterable[str]) -> list[object]:
    """The values of those names that the namespace has. A stand-in is replaced there for good."""
    present = [name for name in names if name in namespace]
    for name in present:
        if isinstance(namespace[name], LazyImportType):
            with contextlib.suppress(ImportError):  # An optional library, which may never be used.
                namespace[name] = namespace[name].resolve()
    return [namespace[name] for name in present]


def _as_its_value(stand_in: LazyImportType) -> tuple[Any, ...]:
    return operator.getitem, ([stand_in.resolve()], 0)


copyreg.pickle(LazyImportType, _as_its_value)
