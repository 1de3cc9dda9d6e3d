"""`ShineMaze-*-v0`."""

import inspect
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box

from shine_envs.behaviour import Descriptor
from shine_envs.checks import look_up, number, unknown, whole_number
from shine_envs.env import DomainEnv
from shine_envs.lane_agents import MAX_STEPS
from shine_envs.maze.layouts import LAYOUTS
from shine_envs.maze.world import SENSORS, MazeWorld, Robots
from shine_envs.vector import DomainVectorEnv

if TYPE_CHECKING:
    from shine_envs.drawing import Painter


class MazeEnv(DomainEnv):
    """A round robot looks for an exit among walls.

    Observation:
        Six rangefinders in [0, 1], at -90, -45, 0, 45, 90 and 180 degrees, then four pie slices
        (ahead, right, behind, left), of which the one that holds the nearest exit is 1.
    Action:
        In [0, 1]: (left, right, thrust) for the thesis robot, (turn, speed) for the classic one.
    Reward:
        The step's progress towards the nearest exit, over the diagonal, plus 1 at an exit.
    End:
        Reaching an exit terminates; the step limit truncates.
    Arguments:
        `max_steps` and `speed` replace the robot's own. The rest go to the layout.
    """

    domain = "maze"

    def __init__(
        self,
        layout: str = "hard",
        *,
        render_mode: str | None = None,
        max_steps: int | None = None,
        speed: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(render_mode)
        build = look_up("layout", layout, LAYOUTS)
        known = [*inspect.signature(build).parameters, "max_steps", "speed"]
        for option in options.keys() - known:
            raise ValueError(unknown("argument", option, known))
        self.maze, robot = build(**options)
        steps = (self.maze.steps or robot.steps) if max_steps is None else max_steps
        self.robot = robot._replace(
            steps=whole_number("max_steps", steps, 1, MAX_STEPS),
            # A robot that moves no further than its radius cannot jump a wall.
            speed=robot.speed if speed is None else number("speed", speed, 0, robot.radius),
        )
        self.world = MazeWorld(self.maze, self.robot)
        self.observation_space = Box(0, 1, (SENSORS,), np.float32)
        self.action_space = Box(0, 1, (2 if robot.accelerates else 3,), np.float32)
        ranges = self.maze.bounds.tolist()
        self.descriptors = {"end-position": Descriptor(ranges=ranges, labels=("x", "y"))}
        self.targets = tuple(f"exit {index}" for index in range(len(self.maze.exits)))

    def new_agents(self, count: int) -> Robots:
        return Robots(self.world, count)

    def new_painter(self, agents: Robots, index: int) -> "Painter":
        from shine_envs.maze.painter import MazePainter

        return MazePainter(agents, index)


make_vector = partial(DomainVectorEnv, MazeEnv)
