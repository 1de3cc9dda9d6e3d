"""The three maze robots, and the arguments that change them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shine_envs.checks import number
from shine_envs.maze.geometry import MAX_COORDINATE

RAY_ANGLES = (-90, -45, 0, 45, 90, 180)
PIE_SLICES = ("ahead", "right", "behind", "left")
BUMPERS = ("left", "right")
MAX_RANGEFINDERS = 360

# How actions move a robot.
THRUST, ACCELERATION, WHEELS = range(3)
_ACTIONS = {
    THRUST: ("left", "right", "thrust"),
    ACCELERATION: ("turn", "speed"),
    WHEELS: ("first wheel", "second wheel"),
}


class Robot(NamedTuple):
    """Lengths are in the maze's units, and rates are per step."""

    radius: float
    reach: float  # An exit nearer than this has been reached, unless a wall lies between.
    steps: int
    sight: float | None  # How far a rangefinder sees; None is the maze's diagonal.
    speed: float
    turn_rate: float  # In turns.
    drive: int
    neat_config: str
    rangefinders: tuple[float, ...] = RAY_ANGLES  # Degrees from the heading, towards its right.
    pie_slices: bool = True
    bumpers: bool = False
    sensor_noise: float = 0.0
    action_noise: float = 0.0
    start_noise: float = 0.0
    exit_rule: str = "touch"
    reward: str = "progress"

    @property
    def action_names(self) -> tuple[str, ...]:
        return _ACTIONS[self.drive]

    @property
    def sensor_names(self) -> list[str]:
        names = [f"range {angle:g}°" for angle in self.rangefinders]
        names += [f"exit {side}" for side in PIE_SLICES if self.pie_slices]
        return names + [f"{side} bumper" for side in BUMPERS if self.bumpers]

    @property
    def top_speed(self) -> float:
        """The longest move that cannot take the robot through a wall."""
        # A robot on wheels may enter a wall, but then it sticks, so it need only not leap across.
        return 1.75 * self.radius if self.drive == WHEELS else self.radius


THESIS = Robot(10, 20, 4000, None, 3, 0.1 / math.tau, THRUST, "maze")
# With these values, the baselines come nearest to the thesis's figures in its multiple-exit mazes.
CALIBRATED = THESIS._replace(turn_rate=20 / 360, exit_rule="end")
CLASSIC = Robot(8, 5, 400, 100, 3, 3 / 360, ACCELERATION, "classic-maze")
# The figures of Kheperax 0.2 (Adaptive and Intelligent Robotics Lab, MIT licence).
KHEPERAX = Robot(
    radius=0.015,
    reach=0.05,
    steps=1000,
    sight=0.2,
    speed=0.025,
    turn_rate=0.025 / 0.015 / math.tau,
    drive=WHEELS,
    neat_config="kheperax",
    rangefinders=(-45, 0, 45),
    pie_slices=False,
    bumpers=True,
    exit_rule="end",
    reward="energy",
)
ROBOTS = {"classic": CLASSIC, "thesis": THESIS, "kheperax": KHEPERAX}


def fitted(
    robot: Robot,
    *,
    radius: float | None,
    speed: float | None,
    turn_rate: float | None,
    sight: float | None,
    rangefinders: Sequence[float] | None,
    pie_slices: bool | None,
    bumpers: bool | None,
    sensor_noise: float,
    action_noise: float,
    start_noise: float,
) -> Robot:
    """The robot with those of `MazeEnv`'s arguments that are not None, once they are checked."""
    if radius is not None:
        robot = robot._replace(radius=_length("radius", radius))
    if speed is not None:
        robot = robot._replace(speed=number("speed", speed, 0, robot.top_speed))
    elif robot.speed > robot.top_speed:
        raise ValueError(
            f"At speed {robot.speed:g}, a robot of radius {robot.radius:g} could pass through a "
            f"wall. Give it speed={robot.top_speed:g} or less."
        )
    if turn_rate is not None:
        robot = robot._replace(turn_rate=number("turn_rate", turn_rate, 0, 180) / 360)
    elif robot.drive == WHEELS:  # They are a diameter apart.
        robot = robot._replace(turn_rate=robot.speed / robot.radius / math.tau)
    robot = robot._replace(
        sight=robot.sight if sight is None else _length("sight", sight),
        rangefinders=robot.rangefinders if rangefinders is None else _angles(rangefinders),
        pie_slices=robot.pie_slices if pie_slices is None else _flag("pie_slices", pie_slices),
        bumpers=robot.bumpers if bumpers is None else _flag("bumpers", bumpers),
        sensor_noise=number("sensor_noise", sensor_noise, 0, 10),
        action_noise=number("action_noise", action_noise, 0, 10),
        start_noise=number("start_noise", start_noise, 0, MAX_COORDINATE),
    )
    if not robot.sensor_names:
        raise ValueError("The robot has no sensor: give it rangefinders, pie_slices or bumpers.")
    if not robot.rangefinders and (robot.sensor_noise or sight is not None):
        raise ValueError(
            "sight and sensor_noise are those of the rangefinders, and there are none."
        )
    return robot


def _length(name: str, value: float) -> float:
    return number(name, value, 1 / MAX_COORDINATE, 10 * MAX_COORDINATE)


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def _angles(given: object) -> tuple[float, ...]:
    is_list = isinstance(given, list | tuple | range) or np.ndim(given) == 1  # type: ignore[arg-type]
    if not is_list:
        raise ValueError(
            f"rangefinders must be a list of angles in degrees, such as [-45, 45], not {given!r}."
        )
    angles = list(given)  # type: ignore[call-overload]
    if len(angles) > MAX_RANGEFINDERS:
        raise ValueError(f"A robot may have at most {MAX_RANGEFINDERS} rangefinders.")
    return tuple(number("An angle in rangefinders", angle, -360, 360) for angle in angles)
