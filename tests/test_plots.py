"""`shine plot` and `shine replay`, and `shine explore` on every kind of run."""

import base64
import gzip
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import imageio.v3 as iio
import numpy as np
import pytest
from conftest import DATA, snapshot
from matplotlib.figure import Figure
from typer.testing import CliRunner

import shine_qd
from shine_qd import FunctionProblem, RunFolder
from shine_qd.cli import app
from shine_qd.plots import explore, plot_run
from shine_qd.plots.elites import Elite, _evaluations, elites_of, nearest, pick
from shine_qd.plots.replay import Episode
from shine_qd.plots.run_plot import filmed_generations
from shine_qd.plots.scenery import scenery_of
from shine_qd.plots.videos import FORMATS, pace

MAZE = "ShineMaze-ClassicHard-v0"


def shine(line):
    return CliRunner().invoke(app, shlex.split(line))


def small(env, algorithm="shine", out="out", **options):
    options = {"generations": 3, "population": 8, "threads": 1} | options
    return shine_qd.run(env, algorithm, out=out, **options)


def page_of(file):
    """The run's data, and each elite's details by its point."""
    blocks = re.findall(r'<script type="text/plain" id="(.*?)">(.*?)<', file.read_text("utf-8"))
    parts = {name: json.loads(gzip.decompress(base64.b64decode(text))) for name, text in blocks}
    return parts.pop("run-data"), {int(name[6:]): part for name, part in parts.items()}


def bowl(vectors):
    return -np.square(vectors).sum(axis=1), vectors[:, :-1]


def bowl_problem(measures):
    return FunctionProblem(bowl, solution_dim=measures + 1, ranges=[(-2, 2)] * measures)


@pytest.fixture(scope="module")
def maze_run(tmp_path_factory):
    return small(MAZE, out=tmp_path_factory.mktemp("maze") / "a run")


@pytest.fixture
def pictures(monkeypatch):
    """The main panel of each picture, which is not written."""
    panels = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: panels.append(figure.axes[0]))
    return panels


@pytest.mark.parametrize(
    ("env", "algorithm", "options", "video"),
    [
        ("ShineAsteroids-v0", "ns", {"env_args": {"max_steps": 8}}, "mp4"),
        ("ShineRetina-v0", "shine", {"settings": {"solution": "vector", "hidden": [3, 2]}}, None),
        ("ShineLogicGates-v0", "objective", {"env_args": {"gate": "xor"}}, "gif"),
        ("ShineBiped-v0", "ns", {"population": 3}, None),
        ("CartPole-v1", "ns", {"env_args": {"max_episode_steps": 10}}, None),
    ],
)
def test_every_domain_is_plotted_replayed_and_explored(env, algorithm, options, video, pictures):
    folder = small(env, algorithm, **{"generations": 2} | options)
    plot_run(folder)
    assert np.ma.count(pictures[0].images[0].get_array())
    run, details = page_of(explore(folder))
    assert {"episode", "network"} <= details[run["champion"]].keys()
    evaluator, champion = folder.problem(), pick(folder)
    objectives = []
    for seed in evaluator.episode_seeds(champion.seed):
        episode = Episode(folder, evaluator, champion, seed)
        list(episode.steps())
        objectives.append(episode.objective)
    assert np.mean(objectives) == pytest.approx(champion.objective)
    if video:
        assert f"Objective {objectives[0]:.6g}." in shine(f"replay out --video a.{video}").output
        first, *_, last = iio.imiter(f"a.{video}")
        assert (first != last).any()


def test_the_picture_has_the_scene_the_first_arrivals_and_the_champions_path(maze_run, pictures):
    plot_run(maze_run, "a.png")
    [axes], backdrop = pictures, maze_run.problem().backdrop
    np.testing.assert_allclose(
        np.reshape(axes.collections[0].get_segments(), (-1, 4)), backdrop.lines
    )
    assert axes.yaxis_inverted()
    path = axes.lines[-1].get_xydata()
    np.testing.assert_allclose(path[[0, -1]], [backdrop.start, pick(maze_run).measures], rtol=1e-6)
    image, (low, high) = axes.images[0].get_array(), np.transpose(backdrop.bounds)
    columns, rows = ((maze_run.record()["measures"][0] - low) / (high - low) * len(image)).T
    assert (image[rows.astype(int), columns.astype(int)] == 1).all()


def test_plots_and_replays_are_in_the_reporting_space(pictures):
    settings = {"descriptor": "sampled-positions", "reporting": "end-position"}
    folder = small(MAZE, "ns", settings=settings)
    plot_run(folder)
    assert (pictures[0].get_xlabel(), len(pictures[0].collections)) == ("x", 1)
    champion = pick(folder)
    assert (
        champion.measures == folder.record()["reported"].reshape(-1, 2)[champion.evaluation]
    ).all()
    assert page_of(explore(folder))[0]["labels"] == ["x", "y"]
    assert scenery_of(small(MAZE, "ns", "other", settings={"descriptor": "heading-speed"})) is None


def test_the_video_shows_the_search_spreading():
    small(bowl_problem(2), generations=4)
    assert "search.mp4" in shine("plot out --video").output
    assert len(list(iio.imiter("out/search.mp4"))) == 4
    assert shine("plot --video a.gif out").exit_code == 0
    inked = [(frame[60:, :650, :3].min(axis=2) < 200).sum() for frame in iio.imiter("a.gif")]
    assert len(inked) == 4
    assert inked[0] < inked[-1]
    assert "Unknown video format '.avi'" in shine("plot out --video a.avi").output


@pytest.mark.parametrize("count", [1, 7, 120, 121, 1000])
def test_a_video_runs_from_the_first_generation_to_the_last(count):
    shown = filmed_generations(count)
    assert (shown[0], shown[-1], len(set(shown))) == (1, count, min(count, 120))


def test_an_episode_plays_in_real_time_unless_it_is_too_long():
    assert pace(100, 50, FORMATS[".mp4"]) == (1, 50)
    assert pace(100, 50, FORMATS[".gif"]) == (2, 25)
    assert pace(4000, 50, FORMATS[".gif"]) == (27, 25)


def test_the_nearest_elite_and_of_several_the_best():
    table = [(1, (0, 0, 9)), (2, (3, 0, 0)), (5, (3, 0, 1)), (5, (3, 0, 2)), (9, (-2, -2, 0))]
    elites = [
        Elite(row, objective, np.array(measures), np.zeros(1), 0, 0, 1, row)
        for row, (objective, measures) in enumerate(table)
    ]
    wanted = {(0, 0): 0, (2, 0): 2, (-1.5, -1): 4, (0, 0, 0): 4, (3, 0, 0.4): 1}
    assert {at: nearest(elites, at).solution for at in wanted} == wanted


def test_replay_on_a_function_prints_the_solution_and_its_scores():
    archive = small("sphere", "map-elites", env_args={"solution_dim": 4}).archive()
    row = archive["measures"].sum(axis=1).argmin()
    x, y = archive["measures"][row]
    assert x < 0
    output = shine(f"replay out --at {x},{y}").output
    assert f"Solution: {archive['solution'][row].tolist()}" in output
    assert f"Objective {archive['objective'][row]:.6g}." in output
    assert "no episode to film" in shine("replay out --video a.gif").output


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--at 1", "measures (2), not 1"),
        ("--at 1,2,3", "measures (2), not 3"),
        ("--at 1,north", "'1,north'"),
        ("--at nan,1", "finite numbers"),
        ("--at 1,2 --target 0", "only one of"),
        ("--target 1", "target must be"),
        ("--evaluation 5000", "does not keep"),
        ("--seed -1", "seed must be"),
        ("--video a.avi", "Unknown video format"),
    ],
)
def test_a_mistaken_replay_gets_one_clear_message(maze_run, options, cause):
    result = shine(f"replay '{maze_run.path}' {options}")
    assert (result.exit_code, cause in result.output) == (1, True)


@pytest.mark.parametrize("name", ["plot", "replay", "explore"])
def test_a_missing_folder(name):
    assert "not a run folder" in shine(f"{name} nowhere").output


def test_replay_says_when_there_is_no_screen(maze_run, monkeypatch):
    monkeypatch.setattr("shine_qd.plots.replay.has_screen", lambda: False)
    assert "Add --video" in shine(f"replay '{maze_run.path}'").output


@pytest.fixture
def unseen(monkeypatch):
    """Replays play to their end, without drawing."""
    monkeypatch.setattr(Episode, "watch", lambda episode: list(episode.steps()))


def test_replay_says_which_episode_it_shows(unseen):
    folder = small("Pendulum-v1", env_args={"max_episode_steps": 5})
    champion, elite = pick(folder), elites_of(folder)[-1]
    assert f"Episode seed {champion.seed}: a fresh one" in shine("replay out").output
    seed = folder.seed_of(elite.generation - 1)
    found = shine(f"replay out --evaluation {elite.evaluation}").output
    assert (
        f"seed {seed}: the one in which it was found.\nObjective {elite.objective:.6g}.\n" in found
    )
    fresh = shine(f"replay out --evaluation {elite.evaluation} --seed 7").output
    assert "Episode seed 7: a fresh one" in fresh
    assert f"Objective {folder.problem()([elite.solution], 7).objective[0]:.6g}." in fresh


def test_replay_plays_the_runs_wrappers_and_objective(unseen, monkeypatch):
    def blind(**arguments):
        return gym.wrappers.TransformObservation(gym.make(MAZE, **arguments), np.zeros_like, None)

    monkeypatch.setitem(gym.registry, "Blind-v0", gym.envs.registration.EnvSpec("Blind-v0", blind))
    folder = small("Blind-v0", env_args={"max_steps": 20}, settings={"objective": "energy"})
    assert shine("replay out").output.endswith(f"\nObjective {pick(folder).objective:.6g}.\n")


MODULE = """
import gymnasium as gym
from shine_envs import Descriptor

gym.register("Mine-v0", lambda **more: gym.make("ShineMaze-ClassicHard-v0", max_steps=20, **more))
effort = lambda trajectory: trajectory.actions.sum()
turning = Descriptor(lambda trajectory: trajectory.actions[-1], [(0, 1), (0, 1)])
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    Path("my_plots.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)

    def forget():
        sys.modules.pop("my_plots", None)
        gym.registry.pop("Mine-v0", None)

    yield forget
    forget()


def test_a_users_environment_is_imported_only_with_trust(module, unseen, pictures):
    folder = small("my_plots:Mine-v0")
    module()
    assert "--trust" in shine("replay out").output
    assert shine("plot out").exit_code == shine("explore out").exit_code == 0
    assert "add --trust" in Path("out/explore.html").read_text("utf-8")
    assert "my_plots" not in sys.modules
    assert shine("plot out --trust").exit_code == 0
    assert [len(axes.collections) for axes in pictures] == [0, 1]
    assert page_of(explore(folder, trust=True))[0]["command"] == "shine replay out --trust"


def test_a_users_domain_gets_the_picture_and_the_page_of_a_maze(pictures, monkeypatch):
    monkeypatch.syspath_prepend(DATA.parents[1] / "scripts" / "examples")
    line = "run numpy_domain:Puck-v0 --generations 2 --population 4 --threads 1 --out out"
    assert shine(line).exit_code == 0
    [axes] = pictures
    assert axes.collections[0].get_segments()[0].tolist() == [[-0.7, 0], [0.7, 0]]
    assert axes.lines[-1].get_xydata()[0] == pytest.approx([0, -0.8])
    run, details = page_of(explore("out", trust=True))
    assert (run["is_place"], run["scene"]["goals"]) == (True, [[0, 0.8]])
    assert "y push" in details[run["champion"]]["network"]
    del gym.registry["Puck-v0"], sys.modules["numpy_domain"]


def test_a_users_descriptor_and_objective_need_no_trust_to_be_watched(module, unseen):
    settings = {"descriptor": "my_plots:turning", "objective": "my_plots:effort"}
    folder = small(MAZE, settings=settings)
    module()
    objective = f"{pick(folder).objective:.6g}"
    assert f"recorded the objective {objective}" in shine("replay out").output
    run, details = page_of(explore(folder))
    assert (run["is_place"], "moves" in details[run["champion"]]["episode"]) == (False, True)
    assert "my_plots" not in sys.modules
    assert f"Objective {objective}.\n" in shine("replay out --trust").output


def test_a_stopped_run_is_shown_as_far_as_it_has_got(pictures):
    calls = []

    def failing(vectors):
        calls.append(len(vectors))
        if calls.count(8) > 5:
            raise RuntimeError("The end.")
        return bowl(vectors)

    with pytest.raises(ValueError, match="The end"):
        small(FunctionProblem(failing, solution_dim=3, ranges=[(-2, 2)] * 2), generations=50)
    folder, before = RunFolder("out"), snapshot("out")
    done, best = len(folder.record()), folder.record()["objective"].max()
    plot_run(folder, "a.png")
    assert f"unfinished: {done} generations" in pictures[0].figure.get_suptitle()
    run, _ = page_of(explore(folder, "a.html"))
    assert run["generations"] == done
    assert run["points"]["objective"][run["champion"]] == pytest.approx(best)
    assert f"{best:.6g}" in shine("replay out").output
    assert snapshot("out") == before


def test_an_archive_that_is_empty_or_ahead_of_a_torn_record():
    folder = small(bowl_problem(2), "map-elites", generations=4)
    with Path("out/record.npy").open("r+b") as file:
        file.truncate(file.seek(-20, 2))
    assert max(page_of(explore(folder))[0]["points"]["evaluation"]) < 3 * 8
    folder = small(bowl_problem(2), "map-elites", "other")
    np.savez("other/archive.npz", solution=np.empty(0), objective=np.empty(0))
    run, details = page_of(explore(folder))
    assert list(details) == [run["champion"]]


def test_a_cell_prefers_its_elite_to_a_better_solution_that_is_gone():
    folder = small(bowl_problem(2), "map-elites")
    archive = folder.archive()
    worst = [archive["objective"].argmin()]
    np.savez("out/archive.npz", **{name: values[worst] for name, values in archive.items()})
    points = page_of(explore(folder))[0]["points"]
    assert points["kept"][:3] == [1, 1, 0]
    assert points["objective"][1] < points["objective"][2]


def test_format_1_claims_an_episode_only_if_one_generation_had_those_scores():
    record = np.zeros(2, [("objective", float, 2), ("measures", float, (2, 1))])
    record["objective"] = [[1, 2], [3, 1]]
    rows = {"objective": np.array([1.0, 3.0]), "measures": np.zeros((2, 1))}
    assert np.array(_evaluations(rows, record)).tolist() == [[0, 2], [False, True]]


def test_a_folder_of_format_1(unseen, pictures):
    folder = RunFolder(shutil.copytree(DATA / "run-format-1", "old"))
    plot_run(folder)
    assert "the best path" in pictures[0].get_title()
    assert "Objective 0.839113.\n" in shine("replay old").output
    elites, evaluator = elites_of(folder), folder.problem()
    assert {tuple(e.measures) for e in elites} >= set(map(tuple, folder.archive()["measures"]))
    outcome = evaluator([elite.solution for elite in elites])
    np.testing.assert_array_equal(outcome.measures, [elite.measures for elite in elites])
    run, details = page_of(explore(folder))
    assert run["is_place"]
    assert not any("line" in own for own in details.values())
