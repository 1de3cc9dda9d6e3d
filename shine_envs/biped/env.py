"""`ShineBiped-v0`."""

from functools import partial

import numpy as np
from gymnasium.spaces import Box

from shine_envs.behaviour import Descriptor, Scores
from shine_envs.biped import body
from shine_envs.biped.walkers import SECONDS, Walkers
from shine_envs.checks import number
from shine_envs.domains.base import Domain
from shine_envs.domains.vector import DomainVectorEnv
from shine_envs.standard import sampled_positions
lazy from shine_envs.biped.painter import BipedPainter
lazy from shine_envs.drawing import Painter

_FAR = 30  # Metres; 2 m/s for the whole episode.
_SQUARED_LIMITS = [(_FAR * (second + 1) / SECONDS) ** 2 for second in range(SECONDS)]


def _signed_squares(offsets: np.ndarray) -> np.ndarray:
    return offsets * np.abs(offsets)


def _end_position(offsets: np.ndarray) -> np.ndarray:
    return offsets[:, -2:].copy()


class BipedEnv(Domain):
    """Two legs and a torso walk as far as they can in 15 seconds, in any direction.

    Observation:
        Whether the left and the right foot touch the ground.
    Action:
        Target angles in [0, 1] of each joint's range: the knees, the hips' roll, and the hips'
        pitch, each left and then right.
    Reward:
        The gain in the squared horizontal distance of the centre of mass from the start.
    End:
        A fall, or a blow-up of the physics, terminates; 1,500 steps truncate.
    Arguments:
        `difficulty`, from 0 (the strongest support) to 1 (none: the original problem).
    """

    max_steps = body.STEPS
    is_noisy = False
    neat_config = "biped"
    sensor_names = ("left foot", "right foot")
    action_names = tuple(
        f"{side} {joint}" for joint in body.JOINT_RANGES for side in ("left", "right")
    )
    metadata = Domain.metadata | {"render_fps": 100}
    targets = ("squared distance",)
    descriptors = {  # noqa: RUF012
        "centre-of-mass": Descriptor(
            _signed_squares,
            of="states",
            ranges=[(-limit, limit) for limit in _SQUARED_LIMITS for _ in "xy"],
            labels=[f"{axis} |{axis}| at {t + 1} s" for t in range(SECONDS) for axis in "xy"],
        ),
        "end-position": Descriptor(
            _end_position, [(-_FAR, _FAR)] * 2, labels=("x", "y"), of="states", path="position"
        ),
        "sampled-positions": sampled_positions(body.STEPS, [(-_FAR, _FAR)] * 2),
    }

    def __init__(self, *, render_mode: str | None = None, difficulty: float = 1.0) -> None:
        super().__init__(render_mode)
        self.difficulty = number("difficulty", difficulty, 0, 1)
        self.observation_space = Box(0, 1, (2,), np.float32)
        self.action_space = Box(0, 1, (6,), np.float32)

    def new_agents(self, count: int) -> Walkers:
        return Walkers(count, self.difficulty)

    def score(self, states: np.ndarray) -> Scores:
        return Scores.of_totals((_end_position(states) ** 2).sum(axis=1), None)

    def new_painter(self, agents: Walkers, index: int) -> Painter:
        return BipedPainter(agents, index)


make_vector = partial(DomainVectorEnv, BipedEnv)
