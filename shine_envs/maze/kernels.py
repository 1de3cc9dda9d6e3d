"""The maze's rules, for a block of robots."""

from typing import NamedTuple

import numpy as np

from shine_envs.compiled.functions import clip, direction, from_block, rotate_into, to_block, wrap
from shine_envs.compiled.jit import inline, kernel
from shine_envs.compiled.lanes import (
    Lanes,
    Mask,
    absolute,
    broadcast,
    fma,
    load,
    maximum,
    minimum,
    sqrt,
    store,
    where,
)
from shine_envs.lane_agents import all_finite, count_step, report_step

# Rows of the state, after STEPS and ENDED. Angles are in turns; EXIT is -1 until one is reached.
X, Y, HEADING, SPEED, TURN_RATE, FROZEN, EXIT, ROWS = range(2, 10)
EXIT_REWARD = 1.0


class MazeRules(NamedTuple):
    walls: np.ndarray  # (walls, 8): both ends, the span between them, and `Maze.projections`
    exits: np.ndarray  # (exits, 2)
    radius: np.float32
    reach: np.float32
    sight: np.float32
    speed: np.float32
    turn_rate: np.float32
    diagonal: np.float32
    max_steps: np.float32
    accelerates: bool
    freezes: bool


@inline
def _nearest_exit(exits: np.ndarray, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Its index, its squared distance, and the offset to it."""
    index, least, offset_x, offset_y = broadcast(0), broadcast(np.inf), broadcast(0), broadcast(0)
    for candidate in range(len(exits)):
        to_x, to_y = exits[candidate, 0] - x, exits[candidate, 1] - y
        squared = fma(to_x, to_x, to_y * to_y)
        nearer = squared < least
        index, least = where(nearer, candidate, index), minimum(squared, least)
        offset_x, offset_y = where(nearer, to_x, offset_x), where(nearer, to_y, offset_y)
    return index, least, offset_x, offset_y


@inline
def _touches_wall(rules: MazeRules, x: Lanes, y: Lanes) -> Mask:
    walls = rules.walls
    least = broadcast(np.inf)
    for wall in range(len(walls)):
        to_x, to_y = walls[wall, 0] - x, walls[wall, 1] - y
        back = clip(fma(to_x, walls[wall, 6], to_y * walls[wall, 7]), -1.0, 0.0)
        gap_x, gap_y = fma(-back, walls[wall, 4], to_x), fma(-back, walls[wall, 5], to_y)
        least = minimum(fma(gap_x, gap_x, gap_y * gap_y), least)
    return least < rules.radius * rules.radius


@inline
def _nearness(first_side: Lanes, second_side: Lanes, inverse_cross: Lanes) -> Lanes:
    """1 / distance to a wall along a line through the robot: negative behind it, 0 for a miss.

    The sides are how far the wall's ends lie to the right of the line.
    """
    return where(first_side * second_side <= 0, (second_side - first_side) * inverse_cross, 0)


@inline
def sense(rules: MazeRules, state: np.ndarray, readings: np.ndarray) -> None:
    """Writes six rangefinders, in the order of `RAY_ANGLES`, then four pie slices."""
    x, y = load(state, X), load(state, Y)
    cos, sin = direction(load(state, HEADING))
    # Working with 1 / distance, in the robot's frame, one division a wall serves all six rays.
    left = front_left = front = front_right = right = back = broadcast(0)
    walls = rules.walls
    for wall in range(len(walls)):
        ahead1, right1 = rotate_into(walls[wall, 0] - x, walls[wall, 1] - y, cos, sin)
        ahead2, right2 = rotate_into(walls[wall, 2] - x, walls[wall, 3] - y, cos, sin)
        inverse_cross = 1 / fma(ahead1, right2, -(right1 * ahead2))
        lengthways = _nearness(right1, right2, inverse_cross)
        front, back = maximum(lengthways, front), minimum(lengthways, back)
        sideways = _nearness(ahead1, ahead2, inverse_cross)
        left, right = maximum(sideways, left), minimum(sideways, right)
        front_left = maximum(_nearness(right1 + ahead1, right2 + ahead2, inverse_cross), front_left)
        front_right = maximum(
            _nearness(right1 - ahead1, right2 - ahead2, inverse_cross), front_right
        )
    scale = 1 / rules.sight
    diagonal_scale = scale * 2**0.5  # The diagonal rays' sides were not normalised.
    store(readings, 0, minimum(scale / left, 1))
    store(readings, 1, minimum(diagonal_scale / front_left, 1))
    store(readings, 2, minimum(scale / front, 1))
    store(readings, 3, minimum(diagonal_scale / front_right, 1))
    store(readings, 4, minimum(scale / absolute(right), 1))
    store(readings, 5, minimum(scale / absolute(back), 1))

    _, _, to_x, to_y = _nearest_exit(rules.exits, x, y)
    exit_ahead, exit_right = rotate_into(to_x, to_y, cos, sin)
    in_line = absolute(exit_ahead) >= absolute(exit_right)
    store(readings, 6, where(in_line & (exit_ahead >= 0), 1, 0))
    store(readings, 7, where(~in_line & (exit_right > 0), 1, 0))
    store(readings, 8, where(in_line & (exit_ahead < 0), 1, 0))
    store(readings, 9, where(~in_line & (exit_right < 0), 1, 0))


@inline
def act(rules: MazeRules, state: np.ndarray, actions: np.ndarray) -> None:
    """One step. A move that would touch a wall is cancelled, but the robot still turns."""
    first, second = clip(load(actions, 0), 0.0, 1.0), clip(load(actions, 1), 0.0, 1.0)
    heading = load(state, HEADING)
    if rules.accelerates:
        turn_rate = fma(first - 0.5, 1 / 360, load(state, TURN_RATE))
        turn_rate = clip(turn_rate, -rules.turn_rate, rules.turn_rate)
        speed = clip(load(state, SPEED) + (second - 0.5), -rules.speed, rules.speed)
        store(state, TURN_RATE, turn_rate)
        store(state, SPEED, speed)
        new_heading = wrap(heading + turn_rate)
        cos, sin = direction(heading)
    else:
        speed = clip(load(actions, 2), 0.0, 1.0) * rules.speed
        new_heading = wrap(fma(first - second, rules.turn_rate, heading))
        cos, sin = direction(new_heading)

    x, y = load(state, X), load(state, Y)
    new_x, new_y = fma(speed, cos, x), fma(speed, sin, y)
    blocked = _touches_wall(rules, new_x, new_y)
    if rules.freezes:
        frozen = load(state, FROZEN) > 0
        new_heading, blocked = where(frozen, heading, new_heading), blocked | frozen
        store(state, FROZEN, where(blocked, 1, 0))
    x, y = where(blocked, x, new_x), where(blocked, y, new_y)
    store(state, X, x)
    store(state, Y, y)
    store(state, HEADING, new_heading)

    index, squared, _, _ = _nearest_exit(rules.exits, x, y)
    reached = squared < rules.reach * rules.reach
    store(state, EXIT, where(reached, index, -1))
    count_step(state, reached, rules.max_steps)


@inline
def _exit_distance(rules: MazeRules, state: np.ndarray) -> Lanes:
    return sqrt(_nearest_exit(rules.exits, load(state, X), load(state, Y))[1])


@kernel
def observe(
    rules: MazeRules, blocks: np.ndarray, scratch: np.ndarray, observations: np.ndarray
) -> None:
    for index in range(len(blocks)):
        sense(rules, blocks[index], scratch)
        from_block(scratch, index, observations)


@kernel
def step(
    rules: MazeRules,
    blocks: np.ndarray,
    scratch: np.ndarray,
    actions: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
    ended: np.ndarray,
) -> bool:
    if not all_finite(actions):
        return False
    for index in range(len(blocks)):
        state = blocks[index]
        before = _exit_distance(rules, state)
        to_block(actions, index, scratch)
        act(rules, state, scratch)
        progress = (before - _exit_distance(rules, state)) / rules.diagonal
        store(scratch, 0, progress + where(load(state, EXIT) >= 0, EXIT_REWARD, 0))
        report_step(state, scratch, index, rewards, ended)
    observe(rules, blocks, scratch, observations)
    return True
