"""The fast ways to play a batch of episodes in this package's domains.

Each gives exactly what stepping the environment would, since it runs the same kernels.
"""

from typing import Any, NamedTuple

import numpy as np

from shine_envs.behaviour import Outcome
from shine_envs.lane_agents import STEPS
from shine_qd.evaluation.pool import new_pool
from shine_qd.networks.compiled import Networks
from shine_qd.networks.controllers import Controllers
from shine_qd.networks.genes import CTRNN


class Episodes(NamedTuple):
    networks: Networks
    owners: np.ndarray  # The network that plays each episode.
    seeds: np.ndarray
    descriptor: str
    shortcuts: bool


class Played(NamedTuple):
    outcome: Outcome
    steps: int
    skipped: int = 0  # Those of the steps that needed no simulating.


def play(env: Any, episodes: Episodes) -> Played:
    if hasattr(env, "patterns"):
        return _all_patterns(env, episodes)
    if hasattr(env, "world") and episodes.networks.layout.mode != CTRNN:
        return _pooled(env, episodes)
    return _in_step(env, episodes)


def _all_patterns(env: Any, episodes: Episodes) -> Played:
    """The inputs do not depend on the answers, so the networks take them in one go."""
    answers = Controllers(episodes.networks, episodes.owners).respond(env.patterns[:, None])
    return Played(env.score(answers[:, :, 0].T.clip(-1, 1)), answers.size)


def _pooled(env: Any, episodes: Episodes) -> Played:
    pool = new_pool(episodes.networks, env.world.start_states(episodes.seeds), episodes.owners)
    if env.domain == "maze":
        from shine_qd.evaluation.maze_rollout import run_mazes

        run_mazes(env.world.rules, pool, episodes.shortcuts)
    else:
        from shine_qd.evaluation.asteroids_rollout import run_games

        run_games(env.world.rules, pool)
    outcome = env.world.outcome(pool.states, episodes.descriptor)
    return Played(outcome, int(pool.states[:, STEPS].sum(dtype=float)), int(pool.tally[1]))


def _in_step(env: Any, episodes: Episodes) -> Played:
    """All agents step together, and each one's outcome is taken as its episode ends."""
    count = len(episodes.owners)
    controllers, agents = Controllers(episodes.networks, episodes.owners), env.new_agents(count)
    agents.reset(np.arange(count), episodes.seeds)
    outcome = Outcome(*(np.array(part) for part in agents.outcome(episodes.descriptor)))
    running, steps, left = np.ones(count, bool), 0, count
    while left:
        agents.step(controllers.respond(agents.observations[None])[0])
        steps += left
        ended = running & (agents.ended > 0)
        if ended.any():
            for kept, part in zip(outcome, agents.outcome(episodes.descriptor), strict=True):
                kept[ended] = part[ended]
            running &= ~ended
            left = int(running.sum())
    return Played(outcome, steps)
