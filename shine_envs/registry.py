"""The table of registered environments. Nothing is compiled or drawn until one is made."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

lazy from shine_envs.domains.base import Domain
lazy from shine_envs.domains.vector import DomainVectorEnv


class Entry(NamedTuple):
    domain: str
    about: str
    layout: str | None = None


ENVIRONMENTS = {
    "ShineMaze-Hard-v0": Entry("maze", "The deceptive hard maze, thesis robot", "hard"),
    "ShineMaze-Medium-v0": Entry("maze", "The medium maze, thesis robot", "medium"),
    "ShineMaze-ClassicHard-v0": Entry("maze", "The hard maze, classic robot", "classic-hard"),
    "ShineMaze-ClassicMedium-v0": Entry("maze", "The medium maze, classic robot", "classic-medium"),
    "ShineMaze-Diverge-v0": Entry("maze", "8 exits in opposite directions", "diverge"),
    "ShineMaze-DivergeU-v0": Entry("maze", "Diverge with no border", "diverge-u"),
    "ShineMaze-Subset-v0": Entry("maze", "7 exits in the quarter behind the robot", "subset"),
    "ShineMaze-SubsetU-v0": Entry("maze", "Subset with a gap in its border", "subset-u"),
    "ShineMaze-Scaled-v0": Entry("maze", "6 exits that face outwards (width)", "scaled"),
    "ShineMaze-ScaledU-v0": Entry("maze", "Scaled with no border (width)", "scaled-u"),
    "ShineMaze-Diverge-v1": Entry("maze", "Diverge, calibrated on the thesis", "diverge-v1"),
    "ShineMaze-DivergeU-v1": Entry("maze", "DivergeU, calibrated on the thesis", "diverge-u-v1"),
    "ShineMaze-Subset-v1": Entry("maze", "Subset, calibrated on the thesis", "subset-v1"),
    "ShineMaze-SubsetU-v1": Entry("maze", "SubsetU, calibrated on the thesis", "subset-u-v1"),
    "ShineMaze-Scaled-v1": Entry("maze", "Scaled, calibrated on the thesis", "scaled-v1"),
    "ShineMaze-ScaledU-v1": Entry("maze", "ScaledU, calibrated on the thesis", "scaled-u-v1"),
    "ShineMaze-Random-v0": Entry("maze", "A grid maze (maze_seed, size, path_length)", "random"),
    "ShineMaze-KheperaxStandard-v0": Entry("maze", "Kheperax's main task", "kheperax-standard"),
    "ShineMaze-KheperaxPointmaze-v0": Entry("maze", "Kheperax's two bends", "kheperax-pointmaze"),
    "ShineMaze-KheperaxSnake-v0": Entry("maze", "Kheperax's long corridor", "kheperax-snake"),
    "ShineMaze-Custom-v0": Entry("maze", "Your own maze (maze, start, exits, scale)", "custom"),
    "ShineAsteroids-v0": Entry("asteroids", "The arcade game, seen through a dartboard sensor"),
    "ShineRetina-v0": Entry("retina", "Is there an object on both halves of a retina?"),
    "ShineLogicGates-v0": Entry("logic", "Six conflicting two-input gates (gate)"),
    "ShineBiped-v0": Entry("biped", "A 3D walker on MuJoCo (difficulty)"),
}


def register_environments() -> None:
    for env_id, entry in ENVIRONMENTS.items():
        module = f"shine_envs.{entry.domain}.env"
        gym.register(
            env_id,
            entry_point=f"{module}:{entry.domain.title()}Env",
            vector_entry_point=f"{module}:make_vector",
            kwargs={"layout": entry.layout} if entry.layout else {},
        )


def register_domain(env_id: str, domain: Callable[..., Domain], **arguments: Any) -> None:
    """Registers a domain of your own, for `gym.make` and `gym.make_vec`.

    Args:
        env_id: Such as "Puck-v0".
        domain: A subclass of `NumpyDomain` or of `LanesDomain`.
        **arguments: For its constructor, unless `gym.make` is given others.
    """
    gym.register(
        env_id, domain, vector_entry_point=partial(DomainVectorEnv, domain), kwargs=arguments
    )


def file_arguments(env_id: str) -> tuple[str, ...]:
    """The names of those of an environment's arguments that may be paths of files."""
    module, _, name = env_id.rpartition(":")
    if module:
        importlib.import_module(module)
    creator: object = gym.registry[name].entry_point if name in gym.registry else None
    if isinstance(creator, str):
        creator = load_env_creator(creator)
    return getattr(creator, "file_arguments", ())
