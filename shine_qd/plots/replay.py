"""Playing a kept solution again, in the environment that `gym.make` gives."""

from collections.abc import Iterator
from pathlib import Path

import gymnasium as gym
import numpy as np

from shine_envs import BehaviourDescriptor
from shine_envs.checks import whole_number
from shine_qd.evaluation.evaluator import Evaluator, make_env
from shine_qd.experiments.folder import RunFolder
from shine_qd.plots.elites import Elite
from shine_qd.plots.videos import format_of, pace, write_video
lazy from shine_envs.drawing import has_screen

_DEFAULT_RATE = 30


def episode_note(evaluator: Evaluator, elite: Elite, seed: int) -> str:
    """Says which episode `env.reset(seed=seed)` begins, as far as this elite is concerned."""
    if not evaluator.is_noisy:
        kind = "here every seed gives the episode in which it was found"
    elif elite.found_seed is None and elite.evaluation >= 0:
        kind = "the folder does not say in which episode it was found"
    elif elite.found_seed is None or seed not in evaluator.episode_seeds(elite.found_seed):
        kind = "a fresh one, in which it was not found"
    elif evaluator.episodes == 1:
        kind = "the one in which it was found"
    else:
        kind = f"one of the {evaluator.episodes} in which it was found"
    return f"Episode seed {seed}: {kind}."


class Episode:
    """One episode of an elite.

    Args:
        folder: The elite's run.
        evaluator: That run's problem.
        elite: From `shine_qd.plots.elites.pick`.
        seed: For `env.reset`. By default it is that of the first episode behind the elite's scores.

    Attributes:
        objective: Its value in this episode, once that has been played to its end.
    """

    def __init__(
        self, folder: RunFolder, evaluator: Evaluator, elite: Elite, seed: int | None = None
    ) -> None:
        self._run, self._evaluator, self._elite = folder.settings, evaluator, elite
        scored = evaluator.episode_seeds(elite.seed)[0]
        self.seed = scored if seed is None else whole_number("seed", seed, 0)
        self.objective: float | None = None

    def steps(self, render_mode: str | None = None) -> Iterator[gym.Env]:
        """The environment, after the reset and after each step."""
        modes = self._evaluator.env.metadata.get("render_modes", ())
        if render_mode is not None and render_mode not in modes:
            raise ValueError(f"{self._run.env} cannot be shown: it has no {render_mode!r} mode.")
        rendering = {} if render_mode is None else {"render_mode": render_mode}
        policy = self._evaluator.policy(self._elite.solution)
        made = make_env(self._run.env, **self._run.env_args | rendering)
        with BehaviourDescriptor(made, objective=self._evaluator.objective) as env:
            observation, info = env.reset(seed=self.seed)
            yield env
            terminated = truncated = False
            while not (terminated or truncated):
                observation, _, terminated, truncated, info = env.step(policy(observation))
                yield env
        self.objective = float(info["objective"])

    def watch(self) -> None:
        """Shows the episode in a window, until it ends or the window is closed."""
        if not has_screen():
            raise ValueError("There is no screen to open a window on. Add --video FILE.mp4.")
        for env in self.steps("human"):
            if getattr(env.unwrapped, "window_was_closed", False):
                break

    def film(self, file: Path) -> None:
        """Writes the episode as a GIF or an MP4, sped up if it is long."""
        limits = format_of(file)
        last_step = sum(1 for _ in self.steps()) - 1
        rate = self._evaluator.env.metadata.get("render_fps") or _DEFAULT_RATE
        stride, rate = pace(last_step, rate, limits)
        frames = (
            np.asarray(env.render())
            for step, env in enumerate(self.steps("rgb_array"))
            if step % stride == 0 or step == last_step
        )
        write_video(file, frames, rate)

    def verdict(self) -> str:
        """The episode's objective, beside what the run recorded if that is something else."""
        recorded, episodes = f"{self._elite.objective:.6g}", self._evaluator.episodes
        if self._run.settings.get("objective") is not None and self._evaluator.objective is None:
            return f"The run recorded the objective {recorded}; its function is not loaded here."
        if self.objective is None:
            return f"Stopped early. The run recorded the objective {recorded}."
        played = f"{self.objective:.6g}"
        if self._run.given_as == "evaluator" and played != recorded:  # It may have had another.
            return f"The environment's own objective is {played}. The run recorded {recorded}."
        if episodes > 1:
            return f"Objective {played}. The run recorded {recorded}, a mean of {episodes}."
        if played != recorded:
            return f"Objective {played}. The run recorded {recorded}."
        return f"Objective {played}."


def _numbers(values: np.ndarray) -> str:
    return ", ".join(f"{float(value):.6g}" for value in values)


def introduction(elite: Elite) -> str:
    """Which solution this is."""
    source = f" (evaluation {elite.evaluation})" if elite.evaluation >= 0 else ""
    return f"Found in generation {elite.generation}{source}, at {_numbers(elite.measures)}."


def vector_report(folder: RunFolder, elite: Elite, seed: int | None, trust: bool) -> str:
    """A function has nothing to watch: this gives the solution and its scores.

    They are the recorded ones, which need no function, unless another `seed` is asked for.
    """
    objective, measures = elite.objective, elite.measures
    if seed is not None:
        solutions = np.array([elite.solution])
        scores = folder.problem(trust).evaluate(solutions, whole_number("seed", seed, 0))
        objective, measures = scores["objective"][0], scores.get("reported", scores["measures"])[0]
    lines = [f"Solution: {np.asarray(elite.solution).tolist()}"]
    if folder.facts.is_noisy:
        seed = elite.seed if seed is None else seed
        kind = "the one under which it was found" if seed == elite.found_seed else "a fresh one"
        lines.append(f"Seed {seed}: {kind}.")
    return "\n".join([*lines, f"Objective {objective:.6g}.", f"Measures: {_numbers(measures)}."])
