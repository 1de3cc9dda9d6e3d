"""`ShineAsteroids-v0`."""

import itertools
import math
from functools import partial

import numpy as np
from gymnasium.spaces import Box

from shine_envs.asteroids import kernels
from shine_envs.asteroids.descriptors import DESCRIPTORS
from shine_envs.asteroids.events import begin
from shine_envs.asteroids.rules import ROWS, SCORE, AsteroidsRules
from shine_envs.behaviour import Scores
from shine_envs.checks import number, whole_number
from shine_envs.domains.lanes import MAX_STEPS, LaneAgents, LanesDomain
from shine_envs.domains.vector import DomainVectorEnv
lazy from shine_envs.asteroids.painter import AsteroidsPainter
lazy from shine_envs.drawing import Painter


class AsteroidsEnv(LanesDomain):
    """The arcade game, on a torus, with three lives.

    Observation:
        A dartboard that turns with the ship and sees across the edges. Cell `sector * rings + ring`
        is 1 if it holds an asteroid's centre. Sectors run clockwise from dead ahead.
    Action:
        (left, right, thrust, fire), each in [0, 1]; it fires above 0.5.
    Reward:
        20, 50 or 100 points for a large, medium or small asteroid.
    End:
        The last life, or 1,000 steps without a hit, terminates; `max_steps` truncates.
    Arguments:
        `sectors`, `rings`, and `diameter` as a share of the world's side.
    """

    episodes = 10
    neat_config = "asteroids"
    action_names = ("left", "right", "thrust", "fire")
    descriptors = DESCRIPTORS
    targets = ("score",)
    sense = staticmethod(kernels.sense)
    act = staticmethod(kernels.act)

    def __init__(
        self,
        *,
        render_mode: str | None = None,
        sectors: int = 4,
        rings: int = 3,
        diameter: float = 0.8,
        max_steps: int = 100_000,
    ) -> None:
        super().__init__(render_mode)
        sectors, rings = (
            whole_number("sectors", sectors, 1, 64),
            whole_number("rings", rings, 1, 16),
        )
        angles = (np.arange(sectors) + 0.5) / sectors * math.tau
        middles = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
        radius = np.float32(number("diameter", diameter, 0.01, 1) / 2)
        self.rules = AsteroidsRules(middles, rings, radius)
        self.max_steps = whole_number("max_steps", max_steps, 1, MAX_STEPS)
        cells = itertools.product(range(sectors), range(rings))
        self.sensor_names = [f"sector {sector}, ring {ring}" for sector, ring in cells]
        self.observation_space = Box(0, 1, (sectors * rings,), np.float32)
        self.action_space = Box(0, 1, (4,), np.float32)

    def start(self, seeds: np.ndarray) -> np.ndarray:
        games = np.zeros((len(seeds), ROWS), np.float32)
        begin(games, np.ascontiguousarray(seeds, np.int64))
        return games

    def score(self, states: np.ndarray) -> Scores:
        return Scores.of_totals(states[:, SCORE], None)

    def new_painter(self, agents: LaneAgents, index: int) -> Painter:
        return AsteroidsPainter(agents, index)

    def get_keys_to_action(self) -> dict[tuple[int, ...], np.ndarray]:
        """For `gymnasium.utils.play`: A and D turn, W thrusts, and the space bar fires."""
        return {
            tuple(sorted(itertools.compress(b"adw ", pressed))): np.array(pressed, np.float32)
            for pressed in itertools.product((0, 1), repeat=4)
            if any(pressed)
        }


make_vector = partial(DomainVectorEnv, AsteroidsEnv)
