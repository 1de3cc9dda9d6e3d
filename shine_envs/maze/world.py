"""A maze and a robot, as the kernels take them, and the scores of the robots' states."""

from typing import Any

import numpy as np

from shine_envs.behaviour import Outcome
from shine_envs.lane_agents import LaneAgents, LaneWorld
from shine_envs.maze.geometry import Maze
from shine_envs.maze.kernels import EXIT, HEADING, ROWS, MazeRules, X, Y, observe, step
from shine_envs.maze.robots import PIE_SLICES, RAY_ANGLES, Robot

SENSORS = len(RAY_ANGLES) + PIE_SLICES


class MazeWorld(LaneWorld):
    observe_kernel = staticmethod(observe)
    step_kernel = staticmethod(step)

    def __init__(self, maze: Maze, robot: Robot) -> None:
        wall = maze.wall_at_start(robot.radius)
        if wall is not None:
            raise ValueError(
                f"The start is inside wall {wall} (the robot's radius is {robot.radius:g})."
            )
        self.maze, self.robot = maze, robot
        spans = maze.walls[:, 2:] - maze.walls[:, :2]
        self.rules = MazeRules(
            walls=np.hstack([maze.walls, spans, maze.projections()]).astype(np.float32, order="C"),
            exits=maze.exits.astype(np.float32, order="C"),
            radius=np.float32(robot.radius),
            reach=np.float32(robot.reach),
            sight=np.float32(robot.sight or maze.diagonal),
            speed=np.float32(robot.speed),
            turn_rate=np.float32(robot.turn_rate),
            diagonal=np.float32(maze.diagonal),
            max_steps=np.float32(robot.steps),
            accelerates=robot.accelerates,
            freezes=maze.freezes,
        )

    def start_states(self, seeds: np.ndarray) -> np.ndarray:
        states = np.zeros((len(seeds), ROWS), np.float32)
        states[:, [X, Y, HEADING, EXIT]] = *self.maze.start, self.maze.heading % 360 / 360, -1
        return states

    def outcome(self, states: np.ndarray, descriptor: str) -> Outcome:
        ends = states[:, X : Y + 1].astype(float)
        offsets = ends[:, None] - self.maze.exits
        distances = np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2)
        assessments = 1 - distances / self.rules.diagonal.item()  # Thesis section 4.4.3.
        solved = states[:, EXIT, None] == np.arange(len(self.maze.exits))
        return Outcome(assessments.max(axis=1), ends, assessments, solved)


class Robots(LaneAgents):
    world: MazeWorld

    def __init__(self, world: MazeWorld, count: int) -> None:
        super().__init__(world, count, SENSORS, ROWS)

    def info(self) -> dict[str, np.ndarray]:
        return {"position": self.states(X, Y + 1)}

    def final_info(self) -> dict[str, Any]:
        states = self.states()
        ends, (low, high) = states[:, X : Y + 1], self.world.maze.bounds.T
        return {
            "exit": states[:, EXIT].astype(int),
            "inside": ((low <= ends) & (ends <= high)).all(1),
        }
