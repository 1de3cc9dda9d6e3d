"""The table of registered environments. Nothing is compiled or drawn until one is made."""

from typing import NamedTuple

import gymnasium as gym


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
    "ShineMaze-Random-v0": Entry("maze", "A grid maze (maze_seed, size, path_length)", "random"),
    "ShineMaze-Custom-v0": Entry("maze", "Your own maze (maze, robot)", "custom"),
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
