"""From finished episodes to their objectives and measures, for the wrapper and the evaluator."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from shine_envs.behaviour import Descriptor, Objective, Scores
from shine_envs.checks import UserCodeError, call_users, name_of
from shine_envs.domains.base import Domain
from shine_envs.standard import total_reward
from shine_envs.trajectory import Trajectory


class Questions(NamedTuple):
    """What is asked of each episode."""

    descriptors: Mapping[str, Descriptor]  # By the name under which the measures are given.
    objective: Objective | None  # None is the environment's own.

    @property
    def need_trajectories(self) -> bool:
        kinds = [descriptor.of for descriptor in self.descriptors.values()]
        return self.objective is not None or "trajectory" in kinds


def goal_of(env: gym.Env) -> float | None:
    """The total reward that counts as solving an environment."""
    core = env.unwrapped
    if isinstance(core, Domain):
        return core.goal
    return core.spec.reward_threshold if core.spec else None


def judge(
    env: gym.Env,
    questions: Questions,
    trajectories: Sequence[Trajectory],
    states: np.ndarray | None,
) -> dict[str, np.ndarray]:
    """The `Scores` of some episodes, and each descriptor's measures, with a row an episode.

    Args:
        states: The last states, if the environment is a `Domain`.
    """
    if states is None:
        totals = np.array([total_reward(trajectory) for trajectory in trajectories])
        answers = Scores.of_totals(totals, goal_of(env))._asdict()
    else:
        answers = env.unwrapped.score(states)._asdict()  # type: ignore[attr-defined]
    if not np.isfinite(answers["objective"]).all():
        raise UserCodeError(f"{env.unwrapped} gave a reward that is NaN or infinite.")
    for name, descriptor in questions.descriptors.items():
        answers[name] = _measures(descriptor, trajectories, states)
    if questions.objective is not None:
        values = answers_of("objective", questions.objective, trajectories)
        if values.size != len(values):
            raise UserCodeError(
                f"The objective {name_of(questions.objective)} gave a value of shape "
                f"{values.shape[1:]}, not one number."
            )
        answers["objective"] = values.reshape(-1)
    return answers


def _measures(
    descriptor: Descriptor, trajectories: Sequence[Trajectory], states: np.ndarray | None
) -> np.ndarray:
    function = descriptor.function
    assert function is not None
    if descriptor.of == "trajectory":
        measures = answers_of("descriptor", function, trajectories)
        return checked_measures(descriptor, measures, len(trajectories))
    if states is None:
        raise ValueError("Only a Domain has states for a descriptor to describe.")
    return checked_measures(descriptor, call_users("descriptor", function, states), len(states))


def checked_measures(descriptor: Descriptor, values: Any, count: int) -> np.ndarray:
    """`values` as (count, measures), if they are that and finite."""
    measures = np.asarray(values)
    measures = measures[:, None] if measures.ndim == 1 else measures
    expected = (count, len(descriptor.ranges) if descriptor.ranges else measures.shape[-1])
    if measures.shape != expected or not measures.size:
        raise UserCodeError(
            f"The descriptor {name_of(descriptor.function)} gave measures of shape "
            f"{measures.shape[1:]}, not ({expected[1] or 'measures'},)."
        )
    _check_finite("descriptor", descriptor.function, measures)
    return measures


def answers_of(
    role: str, function: Callable[[Trajectory], Any], trajectories: Sequence[Trajectory]
) -> np.ndarray:
    """A user's function of each trajectory, as one array of finite floats."""

    def as_floats(answer: Any) -> np.ndarray:  # A copy, since a function may reuse its array.
        try:
            if answer is not None:
                return np.array(answer, float)
        except TypeError, ValueError:
            pass
        raise UserCodeError(f"The {role} {name_of(function)} gave {answer!r:.200}, not numbers.")

    answers = [as_floats(call_users(role, function, trajectory)) for trajectory in trajectories]
    check_same_shape(role, function, {answer.shape for answer in answers})
    values = np.array(answers)
    _check_finite(role, function, values)
    return values


def check_same_shape(role: str, function: Any, shapes: set[tuple[int, ...]]) -> None:
    if len(shapes) > 1:
        first, second, *_ = sorted(shapes)
        raise UserCodeError(
            f"The {role} {name_of(function)} changed its length: it gave the shape {first} for "
            f"one episode and {second} for another."
        )


def _check_finite(role: str, function: Any, values: np.ndarray) -> None:
    if not np.isfinite(values).all():
        bad = next(row for row in values if not np.isfinite(row).all())
        raise UserCodeError(f"The {role} {name_of(function)} gave a NaN or an infinity: {bad}.")
