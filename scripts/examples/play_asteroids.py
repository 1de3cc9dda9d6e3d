"""Play Asteroids: A and D turn, W thrusts, the space bar fires, and Escape quits."""

import gymnasium as gym
import numpy as np
from gymnasium.utils.play import play

env = gym.make("shine_envs:ShineAsteroids-v0", render_mode="rgb_array")
play(env, noop=np.zeros(4, np.float32))
