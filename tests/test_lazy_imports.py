"""Users' code with `lazy import` lines, in kernels and in studies."""

import importlib
import pickle
import runpy
import sys
from pathlib import Path

import cloudpickle
import pytest

from shine_qd.studies.fingerprint import fingerprint_of

KERNEL = """
lazy import math
lazy from later_constants import FACTOR
from shine_envs.compiled import kernel

@kernel
def scaled_root(value):
    return FACTOR * math.sqrt(value)
"""
OBJECTIVE = """
lazy import a_library_that_is_not_installed
lazy import later_constants

def scaled(value):
    return later_constants.FACTOR * value
"""


@pytest.fixture
def set_factor(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in ("later_constants", "later_objective"):
            sys.modules.pop(name, None)

    def write(factor):
        Path("later_constants.py").write_text(f"FACTOR = {factor}")
        forget()
        importlib.invalidate_caches()

    yield write
    forget()


def test_a_kernel_compiles_and_follows_an_edited_constant(set_factor):
    Path("script.py").write_text(KERNEL)
    for factor in (2, 3):
        set_factor(factor)
        assert runpy.run_path("script.py")["scaled_root"](16.0) == 4 * factor


def test_a_scripts_function_reaches_a_worker(set_factor):
    Path("script.py").write_text(OBJECTIVE)
    set_factor(2)
    sent = cloudpickle.dumps(runpy.run_path("script.py")["scaled"])
    assert pickle.loads(sent)(5) == 10


def test_a_study_follows_a_module_that_is_not_imported_yet(set_factor):
    Path("later_objective.py").write_text(OBJECTIVE)
    digests = []
    for factor in (2, 2, 3):
        set_factor(factor)
        objective = importlib.import_module("later_objective").scaled
        code = fingerprint_of({"env": "ShineRetina-v0", "objective": objective})
        assert [module.__name__ for module in code.modules] == [
            "later_constants",
            "later_objective",
        ]
        digests.append(code.digest)
    assert digests[0] == digests[1] != digests[2]
