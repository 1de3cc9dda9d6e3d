"""The games' states, read as scores and as the descriptors of thesis section 3.2.5."""

import math

import numpy as np

from shine_envs.asteroids import rules as r
from shine_envs.asteroids.events import begin
from shine_envs.asteroids.kernels import observe, step
from shine_envs.behaviour import Descriptor, Outcome
from shine_envs.lane_agents import STEPS, LaneWorld

DESCRIPTORS = {
    "thrust-rotation": Descriptor(
        ranges=[(0, 1), (-1, 1)], labels=("mean thrust", "mean rotation")
    ),
    "ground-covered": Descriptor(ranges=[(0, 1)], labels=("ground covered",)),
    "asteroid-distance": Descriptor(ranges=[(0, 0.5)], labels=("mean asteroid distance",)),
    "first-actions": Descriptor(ranges=[(0, 3)] * r.FIRST_ACTIONS, metric="hamming"),
}


class AsteroidsWorld(LaneWorld):
    observe_kernel = staticmethod(observe)
    step_kernel = staticmethod(step)

    def __init__(self, sectors: int, rings: int, diameter: float, max_steps: int) -> None:
        angles = (np.arange(sectors) + 0.5) / sectors * math.tau
        middles = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
        self.rules = r.AsteroidsRules(
            middles, rings, np.float32(diameter / 2), np.float32(max_steps)
        )

    def start_states(self, seeds: np.ndarray) -> np.ndarray:
        games = np.zeros((len(seeds), r.ROWS), np.float32)
        begin(games, np.ascontiguousarray(seeds, np.int64))
        return games

    def outcome(self, states: np.ndarray, descriptor: str) -> Outcome:
        steps = np.maximum(states[:, [STEPS]], 1).astype(float)
        if descriptor == "thrust-rotation":  # Eq. 3.7
            measures = states[:, [r.THRUST_SUM, r.TURN_SUM]] / steps
        elif descriptor == "ground-covered":  # Eq. 3.4
            measures = states[:, r.GROUND :].mean(axis=1, keepdims=True, dtype=float)
        elif descriptor == "asteroid-distance":  # Eq. 3.6
            measures = states[:, [r.DISTANCE_SUM]] / steps / math.sqrt(2)
        else:
            measures = states[:, r.ACTIONS : r.GROUND].astype(np.uint8)
        scores = states[:, [r.SCORE]].astype(float)
        return Outcome(scores[:, 0].copy(), measures, scores, np.zeros(scores.shape, bool))
