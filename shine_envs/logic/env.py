"""`ShineLogicGates-v0`."""

from functools import partial

import numpy as np

from shine_envs.behaviour import Descriptor, Scores
from shine_envs.checks import look_up
from shine_envs.domains.patterns import Answerers, PatternDomain
from shine_envs.domains.vector import DomainVectorEnv
from shine_envs.logic.rules import FOUND, GATES
lazy from shine_envs.drawing import Painter
lazy from shine_envs.logic.painter import LogicPainter

_TRUTHS = np.array(list(GATES.values()), float)


def _outputs(answers: np.ndarray) -> np.ndarray:
    return answers.astype(float, order="C")


class LogicEnv(PatternDomain):
    """One network, scored as each of six gates: or, and, nor, xor, xnor, nand.

    Observation:
        (1, 1), (1, -1), (-1, 1) and (-1, -1) in turn, where 1 is true.
    Action:
        The output, in [-1, 1].
    Reward:
        The objective, on the last step: the best of the six assessments (Eq. 3.8).
    End:
        The fourth answer terminates.
    Arguments:
        `gate` makes that gate's assessment the objective. All six are still reported.
    """

    neat_config = "logic"
    sensor_names = ("first input", "second input")
    action_names = ("output",)
    metadata = PatternDomain.metadata | {"render_fps": 1}
    patterns = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)], np.float32)
    descriptors = {  # noqa: RUF012
        "outputs": Descriptor(
            _outputs, [(-1, 1)] * 4, labels=("T, T", "T, F", "F, T", "F, F"), of="states"
        )
    }
    targets = tuple(GATES)

    def __init__(self, *, render_mode: str | None = None, gate: str | None = None) -> None:
        super().__init__(render_mode)
        columns = {name: [column] for column, name in enumerate(GATES)}
        self._columns = (
            range(len(GATES)) if gate is None else look_up("gate", str(gate).lower(), columns)
        )

    def score(self, states: np.ndarray) -> Scores:
        assessments = 16 - ((_TRUTHS - _outputs(states)[:, None]) ** 2).sum(axis=2)  # Eq. 3.8
        objective = assessments[:, self._columns].max(axis=1)
        return Scores(objective, assessments, assessments >= FOUND)

    def reward(self, answers: np.ndarray, shown: np.ndarray) -> np.ndarray:
        is_last = shown == len(self.patterns) - 1
        return np.where(is_last, self.score(answers).objective if is_last.any() else 0.0, 0.0)

    def new_painter(self, agents: Answerers, index: int) -> Painter:
        return LogicPainter(agents, index)


make_vector = partial(DomainVectorEnv, LogicEnv)
