"""`shine run` and `shine resume`, and how they report a fault."""

import errno
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from pathlib import Path

import pytest
from conftest import snapshot
from run_support import shine, small

from shine_qd import RunFolder, resume
from shine_qd.experiments.record import Recorder

TINY = "--generations 4 --population 6 --threads 1"
MODULE = """\
import gymnasium as gym
from shine_qd import FunctionProblem

def bowl(vectors):
    return -(vectors**2).sum(1), vectors[:, :2]

def make(size=3):
    return FunctionProblem(bowl, solution_dim=size, ranges=[(-1, 1)] * 2)

def length(trajectory):
    return [len(trajectory.actions)]

def ragged(trajectory):
    return trajectory.rewards

class Broken(gym.Wrapper):
    def step(self, action):
        return {}["key"]

problem = make()
if "Pole" not in gym.registry:
    gym.register("Pole", lambda: gym.make("CartPole-v1").unwrapped, max_episode_steps=20)
    gym.register("Broken-v0", lambda: Broken(gym.make("CartPole-v1").unwrapped))
"""


@pytest.fixture(autouse=True)
def _users_module(_own_folder, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("shine_qd.cli.runs.plot_run", lambda *_, **__: "run.png")
    Path("users_module.py").write_text(MODULE)
    yield
    sys.modules.pop("users_module", None)


def test_a_killed_run_goes_on_to_the_same_result():
    line = "run sphere --algorithm map-elites --generations 100000 --population 10 --out out"
    command = [sys.executable, "-m", "shine_qd", *line.split()]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not Path("out/champions.npz").exists():
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
    folder = RunFolder("out")
    assert len(folder.champions()["solution"]) == 2
    generations = folder.summary()["generations"] + 2
    resume("out", generations=generations)
    assert snapshot("out") == snapshot(small(out="whole", generations=generations).path)


def test_run_says_which_algorithm_it_chose_and_that_it_compiles():
    result = shine(f"run users_module:make --env-arg size=5 --set grid=4 {TINY} --population 8")
    folder = RunFolder("runs/run-1")
    assert f"Using {folder.summary()['algorithm']}, because " in result.stdout
    assert "compiling" in result.stderr.strip().splitlines()[0]
    assert "0/4" not in result.stderr
    assert folder.champions()["solution"].shape == (2, 5)


@pytest.mark.parametrize(
    "line",
    [
        "users_module:problem --algorithm map-elites",
        "users_module:Pole --algorithm ns",
        "CartPole-v1 --algorithm shine --set descriptor=users_module:length --set ranges=[[0,500]]",
    ],
)
def test_a_module_is_imported_again_only_with_trust(line):
    assert shine(f"run {line} {TINY} --generations 2 --out out").exit_code == 0
    del sys.modules["users_module"]
    assert "add --trust" in shine("resume out --generations 3").output
    assert "users_module" not in sys.modules
    result = shine("resume out --generations 3 --threads 1 --trust")
    assert result.exit_code == 0
    assert ("unseen episodes" in result.stdout) == ("Pole" in line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run ShineMaze-Hrad-v0", "Did you mean 'ShineMaze-Hard-v0'"),
        ("run --set alpha", "KEY=VALUE"),
        ("run --algorithm shine --set alpha=0", "alpha"),
        ("run --generations 0", "generations"),
        ("run ShineRetina-v0 --env-arg size=3", "'size'"),
        ("run sphere --env-arg size=3", "'size'"),
        ("run ShineMaze-Custom-v0 --env-arg maze=none.txt", "none.txt"),
        ("run users_module:problme", "Did you mean 'problem'"),
        ("run users_module:bowl", "not a Problem"),
        ("run nowhere:problem", "No module named 'nowhere'"),
        ("run faulty:problem", "faulty.py, line 2"),
        ("run --set objective=faulty:effort", "faulty.py, line 2"),
        ("run unfinished:Env-v0", "unfinished.py, line 1"),
        ("resume nowhere", "not a run folder"),
    ],
)
def test_a_mistake_gets_one_clear_message_and_leaves_no_folder(line, cause):
    Path("faulty.py").write_text("\n1 / 0\n")
    Path("unfinished.py").write_text("def (")
    result = shine(line)
    assert result.exit_code == 1
    assert cause in result.output
    assert not [path for path in Path().iterdir() if path.is_dir()]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("users_module:Broken-v0", "users_module.py, line 18"),
        ("CartPole-v1 --set descriptor=users_module:ragged", "ragged"),
    ],
)
def test_a_fault_in_a_users_code_is_pointed_to(line, cause):
    result = shine(f"run {line} --algorithm ns {TINY}")
    assert result.exit_code == 1
    assert cause in result.output


@pytest.mark.parametrize(
    ("error", "status", "cause"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 1, "The disk is full"),
        (BrokenExecutor("a long story"), 1, "A worker process died"),
        (KeyboardInterrupt(), 130, "Stopped."),
    ],
)
def test_a_stopped_run_says_how_to_go_on(monkeypatch, error, status, cause):
    def append(recorder, *row, original=Recorder.append):
        if recorder._count == 2:
            raise error
        original(recorder, *row)

    with monkeypatch.context() as patch:
        patch.setattr(Recorder, "append", append)
        result = shine(f"run sphere --algorithm map-elites {TINY} --out out")
    assert result.exit_code == status
    assert cause in result.output
    assert "shine resume out" in result.output
    assert shine("resume out").exit_code == 0
    assert snapshot("out") == snapshot(small(out="whole", generations=4, population=6).path)
