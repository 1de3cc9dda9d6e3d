"""Measures each speed target as a ratio within one run. Run it on an idle machine.

python scripts/benchmarks/targets.py [GROUP ...]
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import mujoco
import neat
import numpy as np
from harness import (
    HARD,
    command,
    figure,
    genomes,
    loop,
    one_core,
    plan_of,
    scattered_maze,
    seconds,
    step_seconds,
    table,
)
from ribs.archives import GridArchive, ProximityArchive
from ribs.emitters.rankers import NSLCRanker

from shine_envs.biped import body
from shine_qd import Evaluator, NoveltyArchive, ParetoRanker, ShineArchive, run, run_study
from shine_qd.experiments import record
from shine_qd.experiments import run as running
from shine_qd.networks import descriptors

Rows = Iterator[list[Any]]


def row(
    name: str, ours: float, other: float, unit: str, target: str, ratio: float = 0
) -> list[Any]:
    sides = (f"{figure(value)} {unit}" for value in (ours, other))
    return [name, *sides, f"{figure(ratio or ours / other)}x", target]


def peer() -> Rows:
    with one_core():
        script = Path(__file__).with_name("kheperax_peer.py")
        output = subprocess.check_output(
            ["uv", "run", "-q", "--script", script], text=True, stderr=subprocess.DEVNULL
        )
        theirs = float(output.split()[-1]) / 1e6
        cases = [
            ("`shine`, Hard, 100 generations", plan_of(HARD, "shine"), 100, "25x or more"),
            ("`shine`, Hard, 300 generations", plan_of(HARD, "shine"), 300, "60x or more"),
            (
                "`map-elites`, Hard, 8 fixed hidden units",
                plan_of(HARD, "map-elites", solution="vector"),
                100,
                "50x or more",
            ),
            (
                "`ns`, ClassicHard",
                plan_of("ShineMaze-ClassicHard-v0", "ns", 250),
                300,
                "10x or more",
            ),
        ]
        for name, plan, generations, target in cases:
            for shortcuts in (True, False):
                done = loop(plan, generations, shortcuts)
                note = (
                    f"{done.skipped / done.steps:.0%} of steps skipped"
                    if shortcuts
                    else "none skipped"
                )
                ours = done.steps / done.seconds / 1e6
                yield row(f"{name}; {note} / Kheperax", ours, theirs, "M steps/s", target)


def frontier() -> Rows:
    for generations in (50, 300):
        times = [
            sum(loop(plan_of(HARD, name, seed=seed), generations).seconds for seed in range(3))
            for name in ("shine-frontier", "shine")
        ]
        name = f"A generation of `shine-frontier` / `shine`, over {generations}"
        yield row(name, *np.array(times) / 3 / generations * 1e3, "ms", "1.2x or less")


def threads() -> Rows:
    batch = loop(plan_of(HARD, "shine"), 30).batches[0]
    for solutions in (batch, np.tile(batch, 25)):
        one, two = (Evaluator(HARD, threads=count) for count in (1, 2))
        times = [seconds(lambda e=e, s=solutions: e(s), 15) * 1e3 for e in (one, two)]
        yield row(
            f"Evaluating {len(solutions):,} robots, one thread / two", *times, "ms", "1.7x or more"
        )


def environments() -> Rows:
    cart_pole = step_seconds(gym.make("CartPole-v1"), 20_000) * 1e6
    for env_id in (HARD, "ShineAsteroids-v0"):
        ours = step_seconds(gym.make(env_id), 20_000) * 1e6
        yield row(f"`env.step`, `{env_id}` / `CartPole-v1`", ours, cart_pole, "us", "2x or less")
        sync = step_seconds(gym.make_vec(env_id, 1024, vectorization_mode="sync"), 30) * 1e6
        native = step_seconds(gym.make_vec(env_id, 1024), 500) * 1e6
        yield row(f"1,024 copies of `{env_id}`, sync / native", sync, native, "us", "25x or more")


def start_up() -> Rows:
    def least(*words: Any) -> float:
        return min(command(*words)[0] for _ in range(5))

    base = least("-c", "import gymnasium")
    ours = least("-c", "import shine_envs")
    yield row("`import shine_envs` / `import gymnasium`", ours, base, "s", "1.5x or less")
    yield row(
        "`shine --help` / `import gymnasium`",
        least("-m", "shine_qd", "--help"),
        base,
        "s",
        "3x or less",
    )

    def first_generation() -> float:
        with tempfile.TemporaryDirectory() as out:
            start = time.perf_counter()
            line = [sys.executable, "-m", "shine_qd", "run", "--out", out]
            with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
                while process.poll() is None and not Path(out, "record.npy").exists():
                    time.sleep(0.005)
                process.kill()
                return time.perf_counter() - start

    ours = min(first_generation() for _ in range(4))
    yield row(
        "`shine run` to its first generation / `import ribs`",
        ours,
        least("-c", "import ribs"),
        "s",
        "2x or less",
    )


def archives() -> Rows:
    rng, square = np.random.default_rng(0), [(0, 1)] * 2
    plain = {"solution_dim": 8, "seed": 0}

    def after_100_000(archive: Any, sample: bool, stored_first: bool = False) -> float:
        def add(count: int = 200) -> None:
            archive.add(np.zeros((count, 8)), rng.random(count), rng.random((count, 2)))
            if sample:
                archive.sample_elites(200)

        for count in [20_000] * 5 if stored_first else [200] * 500:
            add(count)
        return seconds(lambda: [add() for _ in range(100)], 1) / 100 * 1e3

    ours = after_100_000(ShineArchive(ranges=square, **plain), True)
    for size in (128, 30):  # The tree's finest cells; the thesis's grid.
        theirs = after_100_000(GridArchive(dims=(size, size), ranges=square, **plain), True)
        name = f"Add and sample, `ShineArchive` / `GridArchive`, {size} x {size}"
        yield row(name, ours, theirs, "ms", "2x or less")
    everyone = {"measure_dim": 2, "k_neighbors": 15, **plain}
    theirs = after_100_000(ProximityArchive(novelty_threshold=0, **everyone), False, True)
    ours = after_100_000(NoveltyArchive(admission="most-novel", admit=200, **everyone), False)
    yield row(
        "Add with 100,000 held, `ProximityArchive` / `NoveltyArchive`",
        theirs,
        ours,
        "ms",
        "3x or more",
    )
    info = {"novelty": rng.random(200), "local_competition": rng.integers(16, size=200)}
    times = [
        seconds(lambda r=r: r.rank(None, None, {}, info)) * 1e3
        for r in (NSLCRanker(), ParetoRanker())
    ]
    yield row("Ranking 200, `NSLCRanker` / `ParetoRanker`", *times, "ms", "50x or more")


def _neat_python(env_id: str, batch: np.ndarray, kind: Any) -> tuple[float, int]:
    """The seconds and the steps of neat-python's networks stepping our environment."""
    evaluator, env, steps = Evaluator(env_id), gym.make(env_id), 0
    start = time.perf_counter()
    for genome in batch:
        network, done = kind.create(genome, evaluator.neat_config), False
        observation, _ = env.reset(seed=0)
        while not done:
            observation, _, terminated, truncated, _ = env.step(
                network.activate(observation.tolist())
            )
            done, steps = terminated or truncated, steps + 1
        if evaluator.domain == "retina":
            descriptors.cost_and_modularity(evaluator.compile([genome]), 0)
    return time.perf_counter() - start, steps


def domains() -> Rows:
    cases = [
        ("ShineAsteroids-v0", "objective", 100, 20, neat.nn.RecurrentNetwork, "100x or more"),
        ("ShineRetina-v0", "map-elites", 200, 500, neat.nn.FeedForwardNetwork, "50x or more"),
    ]
    for env_id, algorithm, population, generations, kind, target in cases:
        done = loop(plan_of(env_id, algorithm, population), generations, keep=True)
        descriptors._wiring_modularity.cache_clear()
        elapsed, steps = _neat_python(
            env_id, np.concatenate(done.batches)[:: generations * 2 + 1], kind
        )
        times = elapsed / steps * 1e9, done.evaluating / done.steps * 1e9
        yield row(f"A step of `{env_id}`, neat-python / `Evaluator`", *times, "ns", target)

    done = loop(plan_of("ShineBiped-v0", "ns", 200), 8)
    model, rng = body.model(), np.random.default_rng(0)
    data = mujoco.MjData(model)

    def bare() -> None:
        for _ in range(300):
            mujoco.mj_resetData(model, data)
            data.ctrl = rng.uniform(*model.jnt_range[model.actuator_trnid[:, 0]].T)
            mujoco.mj_step(model, data, nstep=60)

    times = done.evaluating / done.steps * 1e6, seconds(bare) / 300 / 60 * 1e6
    yield row("A biped step, `Evaluator` / bare `mj_step`", *times, "us", "1.5x or less")


def scaling() -> Rows:
    def with_walls(count: int) -> float:
        options = {"maze": scattered_maze(count), "robot": "thesis"}
        evaluator = Evaluator("ShineMaze-Custom-v0", env_kwargs=options, threads=1, shortcuts=False)
        batch = genomes(evaluator, 64)
        return seconds(lambda: evaluator(batch)) * 1e3

    yield row("5,000 walls / 500", with_walls(5000), with_walls(500), "ms", "12x or less")
    for name in ("shine", "shine-frontier", "ns"):
        with tempfile.TemporaryDirectory() as out:
            short, long = (
                seconds(
                    partial(run, HARD, name, out=Path(out, str(g)), generations=g, threads=1), 1
                )
                for g in (500, 5000)
            )
        yield row(f"A million evaluations of `{name}` / 100,000", long, short, "s", "12x or less")


def recording() -> Rows:
    spent = [0.0]

    def timed(function: Any) -> Any:
        def wrapper(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments)
            spent[0] += time.perf_counter() - start
            return result

        return wrapper

    originals = record.Recorder.append, running.digest, running.write_results
    record.Recorder.append, running.digest, running.write_results = map(timed, originals)
    with tempfile.TemporaryDirectory() as out:
        total = seconds(lambda: run(HARD, "shine", out=out, threads=1), 1)
    record.Recorder.append, running.digest, running.write_results = originals
    yield row(
        "Writing the folder / the whole run, `shine`, 1,000 generations",
        spent[0],
        total,
        "s",
        "0.05x or less",
    )
    for name in ("shine", "shine-frontier"):
        with tempfile.TemporaryDirectory() as out:
            peak = command("-m", "shine_qd", "run", "--algorithm", name, "--out", out)[1]
        yield row(
            f"Peak memory of `shine run --algorithm {name}` / the limit",
            peak,
            500,
            "MB",
            "1x or less",
        )


def studies() -> Rows:
    study = {"envs": [HARD], "algorithms": ["shine", "ns"], "seeds": 6, "generations": 250}
    with tempfile.TemporaryDirectory() as out:
        times = [
            seconds(lambda n=n: run_study(study, Path(out, str(n)), workers=n), 1) for n in (1, 2)
        ]
        yield row(
            "A study of 12 runs with its report, one worker / two", *times, "s", "1.7x or more"
        )
        file, results = Path(out, "tiny.toml"), []
        for runs in (5000, 500):
            names = f'envs = ["{HARD}"]\nalgorithms = ["shine"]\n'
            file.write_text(f"{names}generations = 2\npopulation = 8\nseeds = {runs}")
            results.append(command("-m", "shine_qd", "study", file, "--out", Path(out, str(runs))))
    times, peaks = zip(*results, strict=True)
    yield row("A study of 5,000 tiny runs / 500", *times, "s", "about 10x")
    yield row("Its peak memory", *peaks, "MB", "flat")


GROUPS = (
    peer,
    frontier,
    threads,
    environments,
    start_up,
    archives,
    domains,
    scaling,
    recording,
    studies,
)

if __name__ == "__main__":
    chosen = [group for group in GROUPS if group.__name__ in sys.argv or len(sys.argv) == 1]
    headings = ["First / second", "First", "Second", "Ratio", "Target"]
    table(headings, (line for group in chosen for line in group()))
