"""Run folders, and the commands that write and read them."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from conftest import DATA, snapshot
from typer.testing import CliRunner

from shine_qd import Evaluator, RunFolder, resume, run
from shine_qd.cli import app
from shine_qd.experiments.folder import FolderError, locked

MAZE = "ShineMaze-ClassicHard-v0"


def shine(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def small(out="out", **options):
    return run(MAZE, "shine", out=out, **{"generations": 4, "population": 20} | options)


@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT", "full disk"])
def test_a_stopped_run_goes_on_to_the_same_result(stop):
    line = f"run {MAZE} --algorithm ns --generations 400 --population 50 --out stopped"
    limit = (
        (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * 2))
        if stop == "full disk"
        else None
    )
    whole = run(MAZE, "ns", out="whole", generations=400, population=50)
    command = [sys.executable, "-B", "-m", "shine_qd", *line.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=limit) as process:
        record = Path("stopped/record.npy")
        while limit is None and not (record.exists() and record.stat().st_size > 20_000):
            assert process.poll() is None
            time.sleep(0.002)
        if limit is None:
            process.send_signal(getattr(signal, stop))
        assert b"Traceback" not in process.communicate()[1]
    assert 10 < len(np.load(record)) < 400
    assert "shine resume stopped" in shine("plot stopped").output
    resume("stopped")
    assert snapshot("stopped") == snapshot(whole.path)


def test_resuming_simulates_nothing_twice(monkeypatch):
    small()
    calls, original = [], Evaluator.__call__
    monkeypatch.setattr(Evaluator, "__call__", lambda *args: calls.append(1) or original(*args))
    resume("out")
    assert not calls
    assert resume("out", generations=7).summary()["generations"] == 7
    assert len(calls) == 3
    with pytest.raises(FolderError, match="7 generations already"):
        resume("out", generations=5)


def test_a_run_that_stopped_at_its_solution_can_go_past_it():
    options = {"population": 100, "env_args": {"maze": DATA / "maze.txt"}, "stop_when_solved": True}
    summary = run("ShineMaze-Custom-v0", "ns", out="out", **options).summary()
    assert summary["generations"] == summary["solved_at"] == resume("out").summary()["generations"]
    longer = resume("out", generations=summary["generations"] + 3).summary()
    assert (longer["generations"] - 3, longer["solved_at"]) == (summary["solved_at"],) * 2


def test_nothing_is_overwritten_and_two_processes_cannot_write():
    small()
    before = snapshot("out")
    with pytest.raises(FolderError, match="not an empty folder"):
        small()
    holder = "from filelock import *\nwith FileLock('out/.lock'): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", holder], stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        with pytest.raises(FolderError, match="in use"):
            resume("out", generations=9)
        process.communicate(b"\n")
    with locked(Path("out")):
        assert snapshot("out") == before


def replace(old, new):
    return lambda content: content.replace(old, new)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("settings.json", replace(b'"format": 1', b'"format": 2'), "newer than this release"),
        ("settings.json", lambda content: content[:50], "settings.json is damaged"),
        (
            "settings.json",
            replace(b'"seed": 0', b'"seed": 1'),
            "in generation 1 the algorithm asks",
        ),
        ("settings.json", replace(b'"env": "', b'"env": "this:'), "add --trust"),
        ("settings.json", replace(b'"alpha"', b'"descriptor": "os:abort", "alpha"'), "add --trust"),
        ("summary.json", lambda content: b"[]", "summary.json is damaged"),
        ("record.npy", lambda content: content[:-9] + b"x" + content[-8:], "generation 4 fails"),
        ("record.npy", lambda content: content[:-9], "fewer than the summary"),
        ("record.npy", lambda content: b"", "record.npy is damaged"),
    ],
)
def test_a_damaged_folder_gets_an_error_and_is_left_as_it_is(name, damage, cause):
    file = small().path / name
    file.write_bytes(damage(file.read_bytes()))
    before, result = snapshot("out"), shine("resume out --generations 9")
    assert result.exit_code == 1
    assert cause in result.output
    assert snapshot("out") == before


def test_a_pickle_in_a_folder_is_never_loaded():
    np.savez(small().path / "champions.npz", solution=np.array([{}], object))
    assert "champions.npz is damaged" in shine("replay out --video a.gif").output


def test_format_1_opens_whole():
    folder = RunFolder(shutil.copytree(DATA / "run-format-1", "old"))
    summary, held = folder.summary(), folder.archive()
    assert (
        summary["evaluations"] == folder.record()["objective"].size == len(held["solution"]) == 24
    )
    assert folder.curves()["best_objective"].iloc[-1] == pytest.approx(summary["best_objective"])
    evaluator = Evaluator(folder.settings.env, env_kwargs=folder.settings.env_args)
    np.testing.assert_array_equal(evaluator(held["solution"]).measures, held["measures"])
    assert f"{summary['best_objective']:.6g}" in shine("replay old").output
    assert shine("resume old --generations 5").exit_code == 0


@pytest.mark.parametrize(
    ("line", "video"),
    [
        (
            "ShineMaze-Subset-v0 --env-arg max_steps=30 --set alpha=3 --set neat.weight_power=1",
            "mp4",
        ),
        (
            "ShineAsteroids-v0 --env-arg max_steps=30 --algorithm ns --set descriptor=action-count",
            "gif",
        ),
        ("ShineAsteroids-v0 --env-arg max_steps=30 --set descriptor=ground-covered", "mp4"),
        ("ShineRetina-v0 --algorithm shine --set solution=vector --set hidden=[3,2]", "mp4"),
        (
            "ShineLogicGates-v0 --env-arg gate=xor --algorithm objective --set speciation=false",
            "gif",
        ),
        ("ShineBiped-v0", "mp4"),
        ("CartPole-v1 --threads 1", "gif"),
    ],
)
def test_run_plot_and_replay_in_every_domain(line, video):
    assert shine(f"run {line} --generations 2 --population 8").exit_code == 0
    summary = json.loads(Path("runs/run-1/summary.json").read_text())
    assert summary.keys() >= {"env", "algorithm", "seed", "coverage", "solved_at"}
    assert ("unseen_objective" in summary) == line.startswith(("ShineAsteroids", "CartPole"))
    assert shine("plot runs/run-1 --out again.png").exit_code == 0
    np.testing.assert_array_equal(iio.imread("again.png"), iio.imread("runs/run-1/run.png"))
    replayed = shine(f"replay runs/run-1 --video best.{video}").output
    assert "Asteroids" in line or f"Objective {summary['best_objective']:.6g}." in replayed
    frames = list(iio.imiter(f"best.{video}"))
    assert (frames[0] != frames[-1]).any()


def test_a_descriptor_from_the_users_module():
    Path("my_descriptors.py").write_text("def length(run):\n    return [len(run.actions)]\n")
    line = (
        "run CartPole-v1 --set descriptor=my_descriptors:length --set ranges=[[0,500]] --threads 1"
    )
    assert (
        shine(f"{line} --algorithm shine --generations 2 --population 5 --out out").exit_code == 0
    )
    assert shine("resume out --generations 3 --threads 1").exit_code == 1
    assert shine("resume out --generations 3 --threads 1 --trust").exit_code == 0
    record = RunFolder("out").record()
    np.testing.assert_array_equal(record["measures"][..., 0], record["objective"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run ShineMaze-Hrad-v0", "Did you mean 'ShineMaze-Hard-v0'"),
        ("run --set alpha", "KEY=VALUE"),
        ("run --set alpha=0", "alpha must be"),
        ("run --generations 0", "generations"),
        ("run ShineRetina-v0 --env-arg size=3", "'size'"),
        ("run ShineMaze-Custom-v0 --env-arg maze=none.txt", "none.txt"),
        ("replay nowhere", "not a run folder"),
    ],
)
def test_mistakes_get_one_clear_message(line, cause, tmp_path):
    result = shine(line)
    assert result.exit_code == 1
    assert cause in result.output
    assert not list(tmp_path.iterdir())


def test_replay_says_when_there_is_no_screen(monkeypatch):
    small()
    monkeypatch.delenv("SDL_VIDEODRIVER")
    monkeypatch.setattr("pygame.display.init", lambda: None)
    monkeypatch.setattr("pygame.display.get_driver", lambda: "offscreen")
    assert "Add --video" in shine("replay out").output


def test_list():
    assert all(word in shine("list").output for word in ("ShineBiped-v0", "cma-mae", "alpha=7"))
