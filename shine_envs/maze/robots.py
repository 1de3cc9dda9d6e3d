"""The two maze robots."""

import math
from typing import NamedTuple

# Rangefinder directions in degrees from the heading, positive to the robot's right.
RAY_ANGLES = (-90, -45, 0, 45, 90, 180)
PIE_SLICES = 4


class Robot(NamedTuple):
    """Lengths are in the maze's units, and rates are per step."""

    radius: float
    reach: float  # An exit nearer than this has been reached.
    steps: int
    sight: float | None  # A rangefinder reads 1 here; None is the maze's diagonal.
    speed: float
    turn_rate: float  # In turns.
    accelerates: bool  # Actions are changes of (turn rate, speed), not (left, right, thrust).


THESIS = Robot(10, 20, 4000, None, 3, 0.1 / math.tau, accelerates=False)
CLASSIC = Robot(8, 5, 400, 100, 3, 3 / 360, accelerates=True)
ROBOTS = {"classic": CLASSIC, "thesis": THESIS}
