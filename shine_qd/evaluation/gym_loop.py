"""The plain Gymnasium loop, for any environment and any descriptor."""

import numpy as np
from gymnasium import make
from gymnasium.envs.registration import EnvSpec

from shine_envs.behaviour import BehaviourDescriptor, DescriptorLike, Outcome
from shine_qd.evaluation.policy import Policy
from shine_qd.evaluation.rollouts import Played
from shine_qd.networks.compiled import Networks

# An environment without a time limit could otherwise keep a run waiting for ever.
MAX_STEPS = 1_000_000


def play_in_gym(
    spec: EnvSpec,
    descriptor: DescriptorLike,
    networks: Networks,
    owners: np.ndarray,
    seeds: np.ndarray,
) -> Played:
    reports, steps = [], 0
    with BehaviourDescriptor(make(spec), descriptor) as env:
        for owner, seed in zip(owners.tolist(), seeds.tolist(), strict=True):
            policy = Policy(networks, owner, env)
            observation, _ = env.reset(seed=seed)
            for _ in range(MAX_STEPS):
                observation, _, terminated, truncated, info = env.step(policy(observation))
                steps += 1
                if terminated or truncated:
                    break
            else:
                raise ValueError(
                    f"An episode of {spec.id} ran for {MAX_STEPS:,} steps; set max_episode_steps."
                )
            if not np.isfinite(info["objective"]):
                raise ValueError(f"{spec.id} gave a reward that is NaN or infinite.")
            reports.append(info)
    columns = (np.array([report[name] for report in reports]) for name in Outcome._fields)
    return Played(Outcome(*columns), steps)
