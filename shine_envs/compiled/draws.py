"""Random numbers for kernels. There is no hidden state: a seed and a counter name each draw."""

import numpy as np

from shine_envs.compiled.jit import inline


@inline
def uniform(seed: int, counter: int) -> float:
    """Draw number `counter`, in [0, 1), of the SplitMix64 stream that starts at `seed`."""
    mixed = np.uint64(seed) + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
