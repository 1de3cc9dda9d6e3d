"""A network as a function from observations to actions."""

from typing import Any

import gymnasium as gym
import numpy as np

from shine_qd.networks.compiled import Networks
from shine_qd.networks.controllers import Controllers


def action_count(space: gym.Space) -> int:
    """The outputs that a network needs for this action space."""
    if not isinstance(space, gym.spaces.Box | gym.spaces.Discrete):
        raise ValueError(f"Actions must be a Box or a Discrete space, not {space}.")
    return gym.spaces.flatdim(space)


class Policy:
    """`action = policy(observation)`. It keeps its state, so make a new one for each episode.

    Outputs are clipped to a `Box`; for a `Discrete` space the largest output wins.
    """

    def __init__(self, networks: Networks, index: int, env: gym.Env) -> None:
        self._controller = Controllers(networks, np.array([index]))
        self._observations, self._actions = env.observation_space, env.action_space
        self._size = networks.layout.inputs

    def __call__(self, observation: Any) -> Any:
        if not isinstance(self._observations, gym.spaces.Box):
            observation = gym.spaces.flatten(self._observations, observation)
        inputs = np.array(observation, np.float32, order="C").reshape(1, 1, -1)
        if inputs.size != self._size:
            raise ValueError(f"The observation has {inputs.size} numbers, not {self._size}.")
        outputs = self._controller.respond(inputs)[0, 0]
        space: Any = self._actions
        if isinstance(space, gym.spaces.Discrete):
            return space.start + outputs.argmax()
        clipped = np.minimum(np.maximum(outputs.reshape(space.shape), space.low), space.high)
        return clipped.astype(space.dtype, copy=False)
