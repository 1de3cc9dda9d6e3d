"""The conformance suite that every environment passes, and the two example domains."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import lanes_domain  # noqa: F401
import numpy as np
import numpy_domain  # noqa: F401
import pytest
from conftest import ENV_ARGS, described, episode, grown_genomes
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from maze_variants import VARIANTS

import shine_envs
from shine_envs.standard import descriptors_of
from shine_qd import Evaluator

USERS_DOMAINS = {"Puck-v0": {}, "Boat-v0": {}}
ARGUMENTS = ENV_ARGS | USERS_DOMAINS
CASES = [*ARGUMENTS.items(), *VARIANTS]
every_env = pytest.mark.parametrize(("env_id", "arguments"), CASES, ids=str)
DOMAINS = ["ShineMaze-Subset-v0", *(name for name in ARGUMENTS if "Maze" not in name)]


def shortened(env_id, arguments, steps=120):
    has_limit = "Maze" in env_id or "Asteroids" in env_id
    return {"max_steps": steps} | arguments if has_limit else arguments


@every_env
def test_check_env_has_nothing_to_say(env_id, arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*-v0 is out of date")
        check_env(gym.make(env_id, **arguments).unwrapped)


@every_env
def test_a_batch_gives_what_stepping_a_reused_environment_does(env_id, arguments):
    arguments = shortened(env_id, arguments)
    env = gym.make(env_id, **arguments)
    names = list(descriptors_of(env))
    for name in names if env_id in DOMAINS else names[:1]:
        options = {"descriptor": name, "objective": "energy" if name == names[-1] else None}
        evaluator = Evaluator(env_id, env_kwargs=arguments, episodes=1, threads=1, **options)
        vectors = np.random.default_rng(0).normal(size=(19, evaluator.solution_dim))
        for solutions in (grown_genomes(evaluator.neat_config, 19, 12), vectors):
            result = evaluator(solutions, seed=5)
            for index in (0, 18):
                wrapped = shine_envs.BehaviourDescriptor(env, **options)
                info, _ = episode(wrapped, evaluator.policy(solutions[index]), seed=5)
                for field, values in result._asdict().items():
                    np.testing.assert_array_equal(info[field], values[index])


@every_env
def test_a_recorded_trajectory_is_the_wrappers(env_id, arguments):
    arguments, kept = shortened(env_id, arguments, 40), []
    evaluator = Evaluator(env_id, env_kwargs=arguments, episodes=1)
    vector = np.random.default_rng(1).normal(0, 2, evaluator.solution_dim)
    env = described(env_id, lambda trajectory: kept.append(trajectory) or 0, **arguments)
    episode(env, evaluator.policy(vector), seed=2)
    ours, [theirs] = evaluator.trajectory(vector, seed=2), kept
    for field in ("observations", "actions", "rewards"):
        np.testing.assert_array_equal(getattr(ours, field), getattr(theirs, field), strict=True)
    assert data_equivalence([dict(info) for info in ours.infos], list(theirs.infos), exact=True)
    for key in theirs.infos[0]:
        np.testing.assert_array_equal(ours.infos[key], theirs.infos[key], strict=True)


@every_env
def test_a_domain_that_says_that_the_seed_does_not_matter_is_right(env_id, arguments):
    arguments = shortened(env_id, arguments)
    evaluator = Evaluator(env_id, descriptor="mean-observation", env_kwargs=arguments, episodes=1)
    vectors = np.random.default_rng(0).normal(size=(4, evaluator.solution_dim))
    first, second = evaluator.trials(vectors, [0, 1])["measures"].swapaxes(0, 1)
    assert (first != second).any() == evaluator.is_noisy


@pytest.mark.parametrize("env_id", DOMAINS)
def test_threads_and_batch_splits_change_nothing(env_id):
    one, three = (Evaluator(env_id, env_kwargs=ARGUMENTS[env_id], threads=n) for n in (1, 3))
    genomes = grown_genomes(one.neat_config, 37, 15)
    whole = one(genomes)
    parts = [one(part) for part in np.split(genomes, [0, 1, 20])]
    assert data_equivalence(tuple(whole), tuple(three(genomes)), exact=True)
    for values, pieces in zip(whole, zip(*parts, strict=True), strict=True):
        np.testing.assert_array_equal(values, np.concatenate(pieces))


def assert_same_infos(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key in (key for key in ours if not key.startswith("_")):
        mask = theirs[f"_{key}"]
        np.testing.assert_array_equal(ours[f"_{key}"], mask)
        if isinstance(theirs[key], dict):
            assert_same_infos(ours[key], theirs[key])
        else:
            np.testing.assert_array_equal(list(ours[key][mask]), list(theirs[key][mask]))


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("env_id", DOMAINS)
def test_the_native_vector_env_equals_the_sync_one_across_resets(env_id, mode):
    count, arguments = 18 if "Maze" in env_id else 2, shortened(env_id, {}, 50)
    native = gym.make_vec(env_id, count, autoreset_mode=mode, **arguments)
    sync = gym.make_vec(env_id, count, "sync", {"autoreset_mode": mode}, **arguments)
    assert not isinstance(native, gym.vector.SyncVectorEnv)
    np.testing.assert_array_equal(native.reset(seed=3)[0], sync.reset(seed=3)[0])
    native.action_space.seed(0)
    ends = 0
    while ends <= count:
        actions = native.action_space.sample()
        *ours, our_info = native.step(actions)
        *theirs, their_info = sync.step(actions)
        for own, other in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(own, other)
        assert_same_infos(our_info, their_info)
        ended = ours[2] | ours[3]
        ends += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            first, second = (each.reset(options={"reset_mask": ended}) for each in (native, sync))
            np.testing.assert_array_equal(first[0], second[0])


@pytest.mark.parametrize(("limit", "truncated_at"), [(-1, 5), (None, 5), (3, 3)])
def test_the_vector_envs_own_step_limit(limit, truncated_at):
    envs = gym.make_vec("ShineMaze-Hard-v0", 2, max_episode_steps=limit, max_steps=5)
    envs.reset(seed=0)
    assert [envs.step(np.zeros((2, 3)))[3].all() for _ in range(5)].index(True) + 1 == truncated_at


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
@pytest.mark.parametrize("env_id", DOMAINS)
def test_an_unknown_option_of_reset_is_refused(make, env_id):
    with pytest.raises(ValueError, match="Unknown option of reset 'strat'"):
        make(env_id).reset(options={"strat": (1, 2)})


@pytest.mark.parametrize(
    "context", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods()))
)
def test_async_vector_envs_work_after_threaded_rollouts(context):
    evaluator = Evaluator("ShineMaze-Hard-v0", threads=2)
    evaluator(np.zeros((40, evaluator.solution_dim)))
    options = {"vectorization_mode": "async", "vector_kwargs": {"context": context}}
    results = []
    for envs in (
        gym.make_vec("ShineMaze-Hard-v0", 2, **options),
        gym.make_vec("ShineMaze-Hard-v0", 2),
    ):
        envs.reset(seed=0)
        results.append(envs.step(np.array([[1, 0, 1], [0, 1, 0.5]], np.float32))[0])
        envs.close()
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("env_id", DOMAINS)
def test_a_bad_action_is_refused_and_changes_nothing(env_id):
    env = gym.make(env_id).unwrapped
    env.reset(seed=0)
    good = np.full(env.action_space.shape, 0.7)
    env.step(good)
    twin = copy.deepcopy(env)
    for action, cause in ((good * np.nan, "NaN"), (np.zeros(9), "shape"), ("up", "numbers")):
        with pytest.raises(ValueError, match=cause):
            env.step(action)
    assert data_equivalence(env.step(good), twin.step(good), exact=True)


@pytest.mark.parametrize("env_id", DOMAINS)
def test_frames_are_fresh_arrays_that_follow_the_episode(env_id):
    env = gym.make(env_id, render_mode="rgb_array")
    envs = gym.make_vec(env_id, 2, render_mode="rgb_array")
    env.reset(seed=1), envs.reset(seed=0)
    first = env.render()
    kept = first.copy()
    for _ in range(3):
        env.step(np.ones(env.action_space.shape)), envs.step(np.ones(envs.action_space.shape))
    assert (env.render() != first).any()
    np.testing.assert_array_equal(first, kept)
    np.testing.assert_array_equal(envs.render()[1], env.render())
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(envs)).render(), envs.render())
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(env)).render(), env.render())


def test_the_environments_stand_alone():
    script = """
import sys, gymnasium as gym, shine_envs
assert not {"numba", "pygame"} & set(sys.modules)
gym.make("ShineMaze-Hard-v0")
assert not {"shine_qd", "ribs", "neat", "pygame"} & set(sys.modules)
sys.modules["mujoco"] = None
gym.make("ShineBiped-v0")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "install shine-qd with [biped]" in result.stderr.splitlines()[-1]
