"""The second process of a first run."""

import subprocess

import numpy as np
import pytest
from conftest import snapshot

from shine_envs.compiled import kernel
from shine_qd import run
from shine_qd.experiments import compiling

MAZE = "ShineMaze-ClassicMedium-v0"
SMALL = {"generations": 2, "population": 8}


@pytest.fixture
def helpers(monkeypatch):
    """The processes that runs start, when nothing seems to have been compiled."""
    started = []

    class Noted(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options)
            if compiling.__name__ in command:
                started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Noted)
    monkeypatch.setattr(compiling.mutate_batch, "is_cached", lambda: False)
    return started


def test_a_helper_changes_no_result_and_ends_with_its_run(helpers):
    alone = run(MAZE, out="alone", threads=1, **SMALL)
    assert not helpers
    helped = run(MAZE, out="helped", threads=2, **SMALL)
    assert [helper.poll() is None for helper in helpers] == [False]
    np.testing.assert_array_equal(helped.record(), alone.record())


def test_no_helper_starts_for_a_users_code_or_for_vectors(helpers):
    own = {"objective": lambda trajectory: trajectory.steps}
    run(MAZE, out="own", threads=2, settings=own, **SMALL)
    run(MAZE, "map-elites-line", out="vectors", threads=2, **SMALL)
    run("CartPole-v1", "ns", out="foreign", threads=2, **SMALL)
    assert not helpers


@pytest.mark.parametrize("algorithm", ["shine-paths", "shine-frontier", "madns", "map-elites"])
def test_rehearsing_writes_nothing(algorithm):
    folder = run(MAZE, algorithm, out="run", threads=1, **SMALL)
    before = snapshot(folder.path)
    compiling.rehearse(folder.path)
    assert snapshot(folder.path) == before


def test_a_kernel_is_cached_once_it_has_been_called(tmp_path):
    file, names = tmp_path / "doubling.py", {"__name__": "doubling"}
    file.write_text("def double(x):\n    return 2 * x\n")
    exec(compile(file.read_text(), str(file), "exec"), names)
    double = kernel(names["double"])
    assert not double.is_cached()
    assert double(2) == 4
    assert kernel(names["double"]).is_cached()
