"""`ShineRetina-v0`."""

from functools import partial

import numpy as np

from shine_envs.behaviour import Descriptor, Scores
from shine_envs.domains.patterns import Answerers, PatternDomain
from shine_envs.domains.vector import DomainVectorEnv
from shine_envs.retina.rules import PATTERNS, TRUTH
lazy from shine_envs.drawing import Painter
lazy from shine_envs.retina.painter import RetinaPainter


def _signs(answers: np.ndarray) -> np.ndarray:
    return np.sign(answers).astype(np.int8)


class RetinaEnv(PatternDomain):
    """Is there an object on both halves of the retina? Always answering "no" scores 0.75.

    Observation:
        Eight pixels, +1 for black and -1 for white: the left 2 x 2 half by rows, then the right.
    Action:
        Above 0 for yes, below 0 for no. Exactly 0 is always wrong.
    Reward:
        1 / 256 for a right answer.
    End:
        The last of the 256 patterns terminates.
    Arguments:
        None.
    """

    neat_config = "retina"
    evaluator_descriptor = "cost-modularity"
    sensor_names = tuple(f"{half} {pixel}" for half in ("left", "right") for pixel in range(1, 5))
    action_names = ("answer",)
    metadata = PatternDomain.metadata | {"render_fps": 16}
    patterns = PATTERNS
    descriptors = {"answers": Descriptor(_signs, [(-1, 1)] * 256, "hamming", of="states")}  # noqa: RUF012
    targets = ("all correct",)

    def score(self, states: np.ndarray) -> Scores:
        return Scores.of_totals((states * TRUTH > 0).mean(axis=1), goal=1)

    def reward(self, answers: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return (answers[np.arange(len(shown)), shown] * TRUTH[shown] > 0) / len(TRUTH)

    def new_painter(self, agents: Answerers, index: int) -> Painter:
        return RetinaPainter(agents, index)


make_vector = partial(DomainVectorEnv, RetinaEnv)
