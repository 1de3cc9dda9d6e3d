import math

import gymnasium as gym
import numpy as np
import pytest
import shapely
from conftest import ENV_ARGS, described, episode, grown_genomes
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from shine_envs import Maze
from shine_qd import Evaluator

BOX = [(0, 0, 100, 0), (100, 0, 100, 100), (100, 100, 0, 100), (0, 100, 0, 0)]


def custom(maze, **kwargs):
    env = gym.make("ShineMaze-Custom-v0", maze=maze, **kwargs)
    return env, env.reset()[0]


def lines(maze):
    return shapely.MultiLineString(list(maze.walls.reshape(-1, 2, 2)))


def test_senses_worked_by_hand():
    _, seen = custom(Maze(BOX, (30, 20), [(30, 90)]))
    root = math.sqrt(2)
    np.testing.assert_allclose(seen[:6], [0.2, 0.2 * root, 0.7, 0.7 * root, 0.8, 0.3], rtol=1e-5)
    assert list(seen[6:]) == [0, 1, 0, 0]


@pytest.mark.parametrize(("heading", "lit"), [(0, 0), (44, 0), (46, 3), (180, 2), (-90, 1)])
def test_pie_slices_point_to_the_nearest_exit_through_walls(heading, lit):
    _, seen = custom(Maze(BOX, (90, 50), [(20, 50), (130, 50)], heading=heading))
    assert list(np.flatnonzero(seen[6:])) == [lit]


def test_the_thesis_robot_turns_and_then_moves():
    env, _ = custom(Maze([], (0, 0), [(500, 0)]), robot="thesis")
    position = env.step([1, 0, 0.5])[4]["position"]
    np.testing.assert_allclose(position, [1.5 * math.cos(0.1), 1.5 * math.sin(0.1)], atol=1e-6)


def test_the_classic_robot_accelerates_to_a_limit_and_moves_before_it_turns():
    env, _ = custom(Maze([], (0, 0), [(500, 0)]))
    place, heading = 0j, 0.0
    for step in range(1, 12):
        rate = min(0.5 * step, 3)
        place += rate * np.exp(1j * math.radians(heading))
        heading += rate
        position = env.step([1, 7])[4]["position"]
        np.testing.assert_allclose(position, [place.real, place.imag], atol=1e-4)


@pytest.mark.parametrize("freezes", [False, True])
def test_a_blocked_robot_still_turns_unless_it_freezes(freezes):
    env, _ = custom(Maze(BOX, (89, 50), [(20, 20)], freezes=freezes), robot="thesis")
    first, second = env.step([1, 0, 1]), env.step([1, 0, 1])
    assert list(first[4]["position"]) == list(second[4]["position"]) == [89, 50]
    assert (first[0] == second[0]).all() == freezes


def test_rewards_add_up_to_the_progress_and_the_exit_terminates():
    maze = Maze(BOX, (20, 50), [(10, 11), (75, 50)], heading=0)
    env = described("ShineMaze-Custom-v0", maze=maze, robot="thesis")
    info, total = episode(env, lambda _: [0, 0, 1])
    assert list(info["measures"]) == [56, 50]
    assert (info["exit"], list(info["solved"]), info["inside"]) == (1, [False, True], True)
    distances = np.array([math.hypot(46, 39), 19])
    np.testing.assert_allclose(info["assessments"], 1 - distances / maze.diagonal)
    assert total == pytest.approx(1 + (math.hypot(10, 39) - 19) / maze.diagonal)


def test_the_step_limit_truncates_and_an_escape_is_reported():
    env = gym.make("ShineMaze-ScaledU-v0")
    env.reset()
    steps = [env.step([0, 0, 1]) for _ in range(4000)]
    assert [step[2:4] for step in steps] == [(False, False)] * 3999 + [(False, True)]
    assert (steps[-1][4]["exit"], steps[-1][4]["inside"]) == (-1, False)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(["classic", "thesis"]))
def test_rays_and_collisions_agree_with_shapely(seed, robot):
    rng = np.random.default_rng(seed)
    maze = Maze(rng.uniform(-120, 120, (8, 4)), (0, 0), [(900, 0)], heading=rng.uniform(0, 360))
    radius, sight = (8, 100) if robot == "classic" else (10, maze.diagonal)
    walls = lines(maze)
    assume(walls.distance(shapely.Point(0, 0)) > radius)
    env, seen = custom(maze, robot=robot, speed=radius)
    for angle, reading in zip((-90, -45, 0, 45, 90, 180), seen, strict=False):
        end = sight * np.exp(1j * math.radians(maze.heading + angle))
        hits = walls.intersection(shapely.LineString([(0, 0), (end.real, end.imag)]))
        expected = 1 if hits.is_empty else hits.distance(shapely.Point(0, 0)) / sight
        assert reading == pytest.approx(expected, abs=1e-4)
    actions = rng.uniform(0.3, 1, (150, *env.action_space.shape))
    path = np.array([(0, 0), *(env.step(action)[4]["position"] for action in actions)])
    assert shapely.distance(walls, shapely.points(path)).min() > radius - 1e-3
    assert not walls.intersects(shapely.LineString(path))


@pytest.mark.parametrize("env_id", [name for name in ENV_ARGS if "Maze" in name])
def test_every_exit_can_be_reached_and_only_u_mazes_leak(env_id):
    env = gym.make(env_id, **ENV_ARGS[env_id]).unwrapped
    free = shapely.box(-2000, -2000, 3000, 3000) - lines(env.maze).buffer(env.robot.radius)
    start = shapely.Point(env.maze.start)
    [home] = [part for part in shapely.get_parts(free) if part.contains(start)]
    assert shapely.contains_xy(home, *env.maze.exits.T).all()
    assert shapely.contains_xy(home, -1900, -1900) == ("U-v" in env_id)


@pytest.mark.parametrize("name", ["Diverge", "DivergeU", "Subset", "SubsetU", "Scaled", "ScaledU"])
@pytest.mark.parametrize(("version", "turn", "stops"), [("v0", 5.73, True), ("v1", 20, False)])
def test_each_version_has_its_turn_rate_and_its_exit_rule(name, version, turn, stops):
    env = gym.make(f"ShineMaze-{name}-{version}", max_steps=2)
    env.reset(options={"start": env.unwrapped.maze.exits[0], "heading": 0})
    _, _, terminated, _, info = env.step([1, 0, 0])
    assert (info["heading"], terminated) == (pytest.approx(turn, abs=0.01), stops)
    if not stops:
        assert env.step([0, 0, 0])[-1]["solved"][0]


@pytest.mark.parametrize("name", ["Diverge", "Scaled"])
def test_an_unbounded_maze_lacks_only_the_border(name):
    closed, opened = (gym.make(f"ShineMaze-{name}{u}-v1").unwrapped.maze for u in ("", "U"))
    np.testing.assert_array_equal(closed.walls[:-4], opened.walls)
    np.testing.assert_array_equal(closed.exits, opened.exits)


@pytest.mark.parametrize(("version", "escapes"), [("v0", True), ("v1", False)])
def test_the_way_out_of_subset_leads_past_the_exits_only_in_v1(version, escapes):
    env = gym.make(f"ShineMaze-SubsetU-{version}").unwrapped
    shut = lines(env.maze) | shapely.LineString([(500, 400), (400, 500)])  # The quarter's door.
    free = shapely.box(-100, -100, 1100, 1100) - shut.buffer(env.robot.radius)
    [home] = [part for part in shapely.get_parts(free) if shapely.contains_xy(part, 600, 600)]
    assert shapely.contains_xy(home, -50, -50) == escapes


@pytest.mark.parametrize(("version", "least", "most"), [("v0", 0.1, 1), ("v1", 0, 0.05)])
def test_unevolved_robots_seldom_get_far_in_scaled_v1(version, least, most):
    problem = Evaluator(f"ShineMaze-ScaledU-{version}", hidden=())
    weights = np.random.default_rng(0).normal(size=(400, problem.solution_dim))
    beyond_the_hall = np.hypot(*(problem.evaluate(weights)["measures"] - 500).T) > 120
    assert least <= beyond_the_hall.mean() <= most


@pytest.mark.parametrize("env_id", ["ShineMaze-Scaled-v0", "ShineMaze-Scaled-v1"])
def test_width_moves_only_the_border(env_id):
    small, large = (gym.make(env_id, width=w).unwrapped.maze for w in (1000, 100_000))
    np.testing.assert_array_equal(small.walls[:-4], large.walls[:-4])
    np.testing.assert_array_equal(small.exits, large.exits)
    assert np.ptp(large.walls[-4:]) == 100_000


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(4, 14))
def test_random_mazes_are_trees_with_the_asked_path_length(seed, length):
    import networkx as nx

    options = {"maze_seed": seed, "path_length": length}
    maze, again = (gym.make("ShineMaze-Random-v0", **options).unwrapped.maze for _ in range(2))
    assert maze.to_dict() == again.to_dict()
    walls, graph = lines(maze), nx.grid_2d_graph(*[range(25, 200, 50)] * 2)
    graph.remove_edges_from([e for e in graph.edges if walls.intersects(shapely.LineString(e))])
    assert nx.is_tree(graph)
    assert nx.shortest_path_length(graph, tuple(maze.start), tuple(maze.exits[0])) == length


@pytest.mark.parametrize("env_id", ["ShineMaze-Hard-v0", "ShineMaze-ClassicHard-v0"])
def test_skipping_cycles_changes_no_result(env_id):
    quick, plain = (Evaluator(env_id, shortcuts=flag) for flag in (True, False))
    vectors = np.random.default_rng(0).normal(0, 4, (300, quick.solution_dim))
    for solutions in (vectors, grown_genomes(quick.neat_config, 300, 60)):
        np.testing.assert_array_equal(quick(solutions).measures, plain(solutions).measures)
    assert quick.steps == plain.steps
    assert quick.skipped_steps > 0 == plain.skipped_steps


@pytest.mark.parametrize(
    ("name", "kwargs", "cause"),
    [
        ("Scaled", {"width": 10}, "width must be"),
        ("Scaled", {"widht": 2000}, "Did you mean 'width'"),
        ("Hard", {"speed": 25}, "speed must be"),
        ("Random", {"path_length": 16}, "path_length must be"),
        ("Custom", {}, "maze must be"),
        ("Custom", {"maze": Maze(BOX, (3, 50), [(50, 50)])}, "inside wall 3"),
        (
            "Custom",
            {"maze": {"walls": np.ones((20_001, 4)), "start": (0, 0), "exits": (1, 1)}},
            "limit",
        ),
    ],
)
def test_bad_arguments(name, kwargs, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make(f"ShineMaze-{name}-v0", **kwargs)
