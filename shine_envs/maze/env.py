"""The `ShineMaze` ids."""

import inspect
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from shine_envs.behaviour import Scores
from shine_envs.checks import look_up, unknown, whole_number
from shine_envs.domains.base import Backdrop
from shine_envs.domains.lanes import MAX_STEPS, LaneAgents, LanesDomain
from shine_envs.domains.vector import DomainVectorEnv
from shine_envs.maze import general, kernels
from shine_envs.maze.descriptors import end_position, maze_descriptors
from shine_envs.maze.files import MazeSource
from shine_envs.maze.geometry import Maze
from shine_envs.maze.layouts import Placing, laid_out, usual_robot
from shine_envs.maze.robots import BUMPERS, ROBOTS, WHEELS, Robot, fitted
from shine_envs.maze.rules import (
    EXIT,
    EXIT_RULES,
    HEADING,
    REWARDS,
    ROWS,
    GeneralRules,
    X,
    Y,
    rules_of,
    sight_of,
)
from shine_envs.maze.starts import start_headings, start_places
lazy from shine_envs.drawing import Painter
lazy from shine_envs.maze.painter import MazePainter

_CRUISING = 2 / 3  # The share of its top speed that a robot can keep up along a winding route.


class MazeEnv(LanesDomain):
    """A round robot looks for an exit among walls. An argument left at None has its usual value.

    Observation:
        The rangefinders, then the four pie slices (ahead, right, behind, left), then the two
        bumpers (left, right), as far as the robot has them.
    Action:
        (left, right, thrust) for the thesis robot and (turn, speed) for the classic one, in
        [0, 1]; the speeds of the two wheels for Kheperax's, in [-1, 1].
    Reward:
        See `reward`.
    End:
        Reaching an exit terminates, under the exit rule "touch". The step limit truncates.

    Args:
        layout: The name of the maze, which each id sets.
        render_mode: "human" or "rgb_array".
        maze: For `Custom`: a `Maze`, its `to_dict()`, or anything that `read_maze` reads.
        width: For `Scaled` and `ScaledU`: the side of the bounds.
        maze_seed: For `Random`: which maze.
        size: For `Random`: the cells along each side.
        path_length: For `Random`: the moves between cells from the start to the exit.
        start: (x, y), before `scale`.
        exits: (x, y) for each exit, before `scale`.
        heading: At the start, in degrees from +x towards +y.
        scale: Multiplies every coordinate of the maze. The robot keeps its size.
        robot: "classic", "thesis" or "kheperax".
        max_steps: The length of an episode.
        radius: The robot's.
        speed: Its longest move in a step.
        turn_rate: Its largest turn in a step, in degrees.
        sight: How far a rangefinder sees.
        rangefinders: Their angles in degrees from the heading, positive to the right.
        pie_slices: Whether it senses the direction of the nearest exit.
        bumpers: Whether it senses a wall that blocks it at its front left and its front right.
        sensor_noise: The standard deviation of each rangefinder's reading, as a share of `sight`.
        action_noise: That of each action.
        start_noise: That of the start's x and y, in the maze's units after `scale`.
        exit_rule: "touch" ends the episode at an exit. With "end", only the last position counts.
        reward: "progress" is the step's gain towards the nearest exit, over the diagonal, plus 1
            for reaching one. "sparse" is that 1 alone. "energy" is Kheperax's, for its robot.

    Raises:
        ValueError: If an argument is unknown or out of range, or the robot cannot fit at the start.
    """

    file_arguments = ("maze",)
    reset_options = ("start", "heading")
    info_fields = {  # noqa: RUF012
        "position": (2, np.float32),
        "heading": ((), np.float32),
        "speed": ((), np.float32),
        "collided": ((), np.bool_),
    }
    sense = staticmethod(kernels.sense)
    act = staticmethod(kernels.act)
    report = staticmethod(kernels.report)

    def __init__(
        self,
        layout: str = "hard",
        *,
        render_mode: str | None = None,
        maze: Maze | Mapping[str, Any] | MazeSource | None = None,
        width: float | None = None,
        maze_seed: int | None = None,
        size: int | None = None,
        path_length: int | None = None,
        start: ArrayLike | None = None,
        exits: ArrayLike | None = None,
        heading: float | None = None,
        scale: float = 1.0,
        robot: str | None = None,
        max_steps: int | None = None,
        radius: float | None = None,
        speed: float | None = None,
        turn_rate: float | None = None,
        sight: float | None = None,
        rangefinders: Sequence[float] | None = None,
        pie_slices: bool | None = None,
        bumpers: bool | None = None,
        sensor_noise: float = 0.0,
        action_noise: float = 0.0,
        start_noise: float = 0.0,
        exit_rule: str | None = None,
        reward: str | None = None,
        **misspelt: object,
    ) -> None:
        super().__init__(render_mode)
        if misspelt:
            *known, _ = inspect.signature(MazeEnv).parameters
            raise ValueError(unknown("argument", min(misspelt), known))
        body = fitted(
            usual_robot(layout) if robot is None else look_up("robot", robot, ROBOTS),
            radius=radius,
            speed=speed,
            turn_rate=turn_rate,
            sight=sight,
            rangefinders=rangefinders,
            pie_slices=pie_slices,
            bumpers=bumpers,
            sensor_noise=sensor_noise,
            action_noise=action_noise,
            start_noise=start_noise,
        )
        self.maze = laid_out(
            layout,
            Placing(start, exits, heading, scale, body.radius),
            {
                "maze": maze,
                "width": width,
                "maze_seed": maze_seed,
                "size": size,
                "path_length": path_length,
            },
        )
        self.robot = _with_task(body, self.maze, max_steps, exit_rule, reward)
        self._declare(self.maze, self.robot)

    def _declare(self, maze: Maze, robot: Robot) -> None:
        self.rules, self._rows = rules_of(maze, robot), ROWS
        if isinstance(self.rules, GeneralRules):
            self._rows = general.GENERAL_ROWS
            self.sense, self.act = general.sense, general.act
        self.max_steps, self.neat_config = robot.steps, robot.neat_config
        if robot.drive == WHEELS:
            self.hidden_activation = "relu"  # As in Kheperax's network.
        self.is_timeless = not (robot.sensor_noise or robot.action_noise)
        self.is_noisy = not self.is_timeless or robot.start_noise > 0
        self.sensor_names, self.action_names = robot.sensor_names, robot.action_names
        self.observation_space, self.action_space = _spaces(robot, sight_of(maze, robot))
        self._assess = partial(_assess, maze.exits, np.float32(maze.diagonal).item())
        self.descriptors = maze_descriptors(maze, robot.steps, robot.speed, self._assess)
        self.targets = tuple(f"exit {index}" for index in range(len(maze.exits)))
        self.backdrop = Backdrop(maze.walls, maze.start, maze.exits, maze.bounds)

    def start(
        self, seeds: np.ndarray, start: ArrayLike | None = None, heading: ArrayLike | None = None
    ) -> np.ndarray:
        states = np.zeros((len(seeds), self._rows), np.float32)
        states[:, X : Y + 1] = start_places(self.maze, self.robot, seeds, start)
        states[:, HEADING] = start_headings(self.maze, len(seeds), heading)
        states[:, EXIT] = -1
        if not self.is_timeless:
            high, low = np.divmod(seeds, general.SEED_BASE)
            states[:, general.SEED_HIGH], states[:, general.SEED_LOW] = high, low
        return states

    def score(self, states: np.ndarray) -> Scores:
        assessments = self._assess(end_position(states))
        solved = states[:, EXIT, None] == np.arange(len(self.maze.exits))
        if self.robot.drive == WHEELS:
            return Scores(-general.energy_spent(states), assessments, solved)
        return Scores(assessments.max(axis=1), assessments, solved)

    def final_info(self, states: np.ndarray) -> dict[str, np.ndarray]:
        ends, (low, high) = states[:, X : Y + 1], self.maze.bounds.T
        return {
            "exit": states[:, EXIT].astype(int),
            "inside": ((low <= ends) & (ends <= high)).all(1),
        }

    def stored_arguments(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """A user's maze is stored whole, so the arguments that placed it are left out."""
        whole = {"maze": self.maze.to_dict()} if arguments.get("maze") is not None else {}
        left_out = ("maze", "start", "exits", "heading", "scale") if whole else ()
        rest = {name: value for name, value in arguments.items() if name not in left_out}
        return whole | {name: np.asarray(value).tolist() for name, value in rest.items()}

    def new_painter(self, agents: LaneAgents, index: int) -> Painter:
        return MazePainter(self.maze, self.robot, agents, index)


def _with_task(
    robot: Robot, maze: Maze, max_steps: int | None, exit_rule: str | None, reward: str | None
) -> Robot:
    if max_steps is None:
        max_steps = maze.steps or robot.steps
        if maze.route and robot.speed:
            needed = int(np.ceil(maze.route / (_CRUISING * robot.speed)))
            max_steps = max(max_steps, min(needed, MAX_STEPS))
    robot = robot._replace(
        steps=whole_number("max_steps", max_steps, 1, MAX_STEPS),
        exit_rule=robot.exit_rule if exit_rule is None else exit_rule,
        reward=robot.reward if reward is None else reward,
    )
    look_up("exit_rule", robot.exit_rule, dict.fromkeys(EXIT_RULES))
    look_up("reward", robot.reward, REWARDS)
    if robot.reward == "energy" and robot.drive != WHEELS:
        raise ValueError("The reward 'energy' is that of two wheels, so it needs robot='kheperax'.")
    return robot


def _spaces(robot: Robot, sight: float) -> tuple[Box, Box]:
    """Of observations and of actions."""
    low = np.zeros(len(robot.sensor_names), np.float32)
    high = np.ones_like(low)
    if robot.drive == WHEELS:
        high[: len(robot.rangefinders)] = sight
        if robot.bumpers:
            low[-len(BUMPERS) :] = -1
    actions = Box(-1 if robot.drive == WHEELS else 0, 1, (len(robot.action_names),), np.float32)
    return Box(low, high), actions


def _assess(exits: np.ndarray, diagonal: float, places: np.ndarray) -> np.ndarray:
    """Thesis section 4.4.3: (places, exits)."""
    offsets = places[:, None] - exits
    return 1 - np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2) / diagonal


make_vector = partial(DomainVectorEnv, MazeEnv)
