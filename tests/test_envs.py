"""The conformance suite that every registered environment passes."""

import copy
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from conftest import ENV_ARGS, described, episode, grown_genomes
from gymnasium.utils.env_checker import check_env, data_equivalence

import shine_envs
from shine_qd import Evaluator

every_env = pytest.mark.parametrize("env_id", ENV_ARGS)
DOMAINS = ["ShineMaze-Subset-v0", *(name for name in ENV_ARGS if "Maze" not in name)]


@every_env
def test_check_env_has_nothing_to_say(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(env_id, **ENV_ARGS[env_id]).unwrapped)


@every_env
def test_the_fast_rollout_equals_stepping_a_reused_environment(env_id):
    env = gym.make(env_id, **ENV_ARGS[env_id])
    for name in env.unwrapped.descriptors:
        evaluator = Evaluator(env_id, descriptor=name, env_kwargs=ENV_ARGS[env_id], episodes=1)
        vectors = np.random.default_rng(0).normal(size=(19, evaluator.solution_dim))
        for solutions in (grown_genomes(evaluator.neat_config, 19, 30), vectors):
            result = evaluator(solutions, seed=5)
            for index in (0, 7, 18):
                wrapped = shine_envs.BehaviourDescriptor(env, name)
                info, _ = episode(wrapped, evaluator.policy(solutions[index]), seed=5)
                for field, values in result._asdict().items():
                    np.testing.assert_array_equal(info[field], values[index])


@pytest.mark.parametrize("env_id", DOMAINS)
def test_threads_and_batch_splits_change_nothing(env_id):
    one, three = (Evaluator(env_id, env_kwargs=ENV_ARGS[env_id], threads=n) for n in (1, 3))
    genomes = grown_genomes(one.neat_config, 53, 40)
    whole = one(genomes)
    parts = [one(part) for part in np.split(genomes, [0, 1, 20])]
    assert data_equivalence(tuple(whole), tuple(three(genomes)), exact=True)
    for values, pieces in zip(whole, zip(*parts, strict=True), strict=True):
        np.testing.assert_array_equal(values, np.concatenate(pieces))


@pytest.mark.parametrize("env_id", DOMAINS)
def test_the_native_vector_env_equals_the_sync_one_across_autoresets(env_id):
    limit = {"max_steps": 90} if "Maze" in env_id or "Asteroids" in env_id else {}
    native = gym.make_vec(env_id, 18, **limit)
    sync = gym.make_vec(env_id, 18, vectorization_mode="sync", **limit)
    assert not isinstance(native, gym.vector.SyncVectorEnv)
    np.testing.assert_array_equal(native.reset(seed=3)[0], sync.reset(seed=3)[0])
    native.action_space.seed(0)
    ends = 0
    for _ in range(300):
        actions = native.action_space.sample()
        *ours, our_info = native.step(actions)
        *theirs, their_info = sync.step(actions)
        for own, other in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(own, other)
        assert our_info.keys() == their_info.keys()
        for key in (key for key in our_info if not key.startswith("_")):
            mask = their_info[f"_{key}"]
            np.testing.assert_array_equal(our_info[f"_{key}"], mask)
            np.testing.assert_array_equal(our_info[key][mask], their_info[key][mask])
        ends += (ours[2] | ours[3]).sum()
    assert ends >= 18


@pytest.mark.parametrize("context", ["fork", "spawn"])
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


def test_a_users_descriptor_on_any_environment():
    env = described("CartPole-v1", lambda run: [len(run.actions), run.observations[-1][0]])
    info, total = episode(env, lambda _: 1)
    assert info["measures"][0] == info["objective"] == total
    assert info["measures"][1] == np.float32(env.unwrapped.state[0])
    assert episode(gym.make(env.spec), lambda _: 1)[0]["objective"] == total


@pytest.mark.parametrize(
    ("descriptor", "cause"),
    [
        ("end-positon", "Did you mean 'end-position'"),
        (lambda run: [np.nan], "NaN"),
        (shine_envs.Descriptor(lambda run: [1, 2, 3], [(0, 1)] * 2), "shape"),
    ],
)
def test_bad_descriptors(descriptor, cause):
    with pytest.raises(ValueError, match=cause):
        episode(described("ShineMaze-Hard-v0", descriptor, max_steps=2), lambda _: [0, 0, 0])


def test_an_outer_time_limit_is_honoured():
    limited = Evaluator("ShineMaze-Hard-v0", env_kwargs={"max_episode_steps": 30})
    short = Evaluator("ShineMaze-Hard-v0", env_kwargs={"max_steps": 30})
    vectors = np.random.default_rng(0).normal(size=(3, short.solution_dim))
    np.testing.assert_array_equal(limited(vectors).measures, short(vectors).measures)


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
