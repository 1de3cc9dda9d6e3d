# /// script
# requires-python = "==3.11.*"
# dependencies = [
#   "kheperax==0.2.0", "qdax==0.4.0", "jax==0.4.30", "jaxlib==0.4.30", "flax==0.8.5",
#   "brax==0.10.5", "mujoco==3.2.3", "mujoco-mjx==3.2.3", "jumanji==1.0.1", "numpy==1.26.4",
#   "setuptools==80.10.2", "requests",
# ]
# ///
"""Prints the robot-steps a second of Kheperax under QDax's MAP-Elites, with six lasers.

It needs an environment of its own, which `uv run --script` makes: later releases crash.
"""

import functools
import time

import jax
import jax.numpy as jnp
from kheperax.tasks.config import KheperaxConfig
from kheperax.tasks.main import KheperaxTask
from qdax.core.containers.mapelites_repertoire import compute_euclidean_centroids
from qdax.core.emitters.mutation_operators import isoline_variation
from qdax.core.emitters.standard_emitters import MixingEmitter
from qdax.core.map_elites import MAPElites

BATCH, GENERATIONS = 200, 12

key = jax.random.PRNGKey(0)
config = KheperaxConfig.get_default()
angles = jnp.radians(jnp.array([-90, -45, 0, 45, 90, 180]))
config.robot = config.robot.replace(laser_angles=angles)
env, network, score = KheperaxTask.create_default_task(config, key)
first = jax.vmap(network.init)(
    jax.random.split(key, BATCH), jnp.zeros((BATCH, env.observation_size))
)
vary = functools.partial(isoline_variation, iso_sigma=0.2, line_sigma=0.0)
search = MAPElites(score, MixingEmitter(None, vary, 1.0, BATCH), lambda repertoire: {})
centroids = compute_euclidean_centroids((30, 30), 0, 1)
repertoire, state, key = search.init(first, centroids, key)
update = jax.jit(search.update)

times = []
for _ in range(2 + GENERATIONS):
    start = time.perf_counter()
    repertoire, state, _, key = jax.block_until_ready(update(repertoire, state, key))
    times.append(time.perf_counter() - start)
print(BATCH * config.episode_length * GENERATIONS / sum(times[2:]))  # The first two compile.
