"""The code behind a condition. While its hash stays the same, finished runs need little check."""

import functools
import hashlib
import io
import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import gymnasium as gym

import shine_envs
import shine_qd
from shine_envs.checks import is_users_file
from shine_envs.lazy_imports import resolved
from shine_qd.experiments.files import versions


class Fingerprint(NamedTuple):
    """What is known of a condition's code.

    Attributes:
        digest: A hash of our code, the libraries' versions, and the user's objects and modules.
        modules: The user's modules that the condition uses, each after those that it imports.
        has_users_code: If so, the hash may miss a change, such as one to a file of data.
    """

    digest: str
    modules: list[ModuleType]
    has_users_code: bool


class _NotingPickler(cloudpickle.Pickler):
    """Notes the modules of the functions and classes that it meets."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.module_names: list[str] = []

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, ModuleType | FunctionType | type):
            self.module_names.append(_module_name(value))
        return super().reducer_override(value)


def fingerprint_of(code: Mapping[str, object]) -> Fingerprint:
    """`code` has a condition's `env`, `algorithm` and functions, as the study gives them."""
    env = code["env"]
    spec = gym.registry.get(env.rpartition(":")[2]) if isinstance(env, str) else None
    objects = [value for value in code.values() if not isinstance(value, str)]
    imports = [value for value in code.values() if isinstance(value, str) and ":" in value]
    pickled = io.BytesIO()
    pickler = _NotingPickler(pickled)
    try:
        pickler.dump([spec, *objects])
    except Exception as error:
        raise ValueError(
            f"A study's objects must be picklable, to reach workers: {error}"
        ) from error
    entry_point = spec.entry_point if spec else None
    named = [*imports, entry_point] if isinstance(entry_point, str) else imports
    modules: list[ModuleType] = []
    _collect([*(name.partition(":")[0] for name in named), *pickler.module_names], modules, set())

    digest = hashlib.sha256(_our_digest() + pickled.getvalue())
    for module in modules:
        digest.update(Path(str(module.__file__)).read_bytes())
    has_users_code = bool(objects or imports or modules) or callable(entry_point)
    return Fingerprint(digest.hexdigest()[:16], modules, has_users_code)


def _module_name(value: object) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    return str(getattr(value, "__module__", ""))


def _collect(names: Iterable[str], found: list[ModuleType], seen: set[str]) -> None:
    """Adds the user's modules among `names`, after those of theirs that they refer to."""
    for name in names:
        file = getattr(sys.modules.get(name), "__file__", None)
        # What a script defines is pickled whole, so the rest of the script does not matter.
        if name not in seen and name != "__main__" and file and is_users_file(file):
            seen.add(name)
            module = sys.modules[name]
            values = resolved(vars(module), list(vars(module)))
            _collect(map(_module_name, values), found, seen)
            found.append(module)


@functools.cache
def _our_digest() -> bytes:
    digest = hashlib.sha256(json.dumps(versions()).encode())
    for package in (shine_envs, shine_qd):
        for file in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.digest()
