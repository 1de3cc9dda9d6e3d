"""The rare events of Asteroids, for one game at a time: waves, hits and crashes."""

import numpy as np

from shine_envs.asteroids import rules as r
from shine_envs.compiled.draws import uniform
from shine_envs.compiled.jit import inline, kernel


@inline
def _draw(game: np.ndarray) -> float:
    game[r.DRAWS] += 1
    return uniform(int(game[r.SEED_HIGH]) << 24 | int(game[r.SEED_LOW]), int(game[r.DRAWS]))


@inline
def _add_rock(game: np.ndarray, x: float, y: float, size: int) -> None:
    # A velocity from a ring, by rejection, which needs no sine that could differ between systems.
    vx = vy = 0.0
    while not 0.16 <= vx * vx + vy * vy <= 1:
        vx, vy = 2 * _draw(game) - 1, 2 * _draw(game) - 1
    rock = r.ROCKS + int(game[r.ROCK_COUNT]) * r.BODY
    game[rock + r.BODY_X], game[rock + r.BODY_Y] = x, y
    game[rock + r.BODY_VX] = vx * r.TOP_SPEEDS[size]
    game[rock + r.BODY_VY] = vy * r.TOP_SPEEDS[size]
    game[rock + r.BODY_SIZE] = r.RADII[size]
    game[r.ROCK_COUNT] += 1


@inline
def _next_wave(game: np.ndarray) -> None:
    while game[r.ROCK_COUNT] < min(r.FIRST_WAVE + game[r.WAVE], r.LARGEST_WAVE):
        to_x, to_y = _draw(game) - 0.5, _draw(game) - 0.5
        if to_x * to_x + to_y * to_y >= r.SAFE_DISTANCE**2:
            _add_rock(game, (game[r.X] + to_x) % 1, (game[r.Y] + to_y) % 1, 0)
    game[r.WAVE] += 1


@inline
def _new_ship(game: np.ndarray) -> None:
    game[r.X] = game[r.Y] = 0.5
    game[r.VX] = game[r.VY] = 0
    game[r.HEADING], game[r.SHIELD] = -0.25, r.SHIELD_STEPS


@inline
def shoot(game: np.ndarray, slot: int, bullet: int) -> None:
    """The rock in `slot` scores, and splits in two unless it is small."""
    rock = r.ROCKS + slot * r.BODY
    x, y, radius = game[rock + r.BODY_X], game[rock + r.BODY_Y], game[rock + r.BODY_SIZE]
    size = int(radius < 0.75 * r.RADII[0]) + int(radius < 0.75 * r.RADII[1])
    game[r.SCORE] += r.POINTS[size]
    game[r.IDLE] = game[r.BULLETS + bullet * r.BODY + r.BODY_SIZE] = 0
    game[r.ROCK_COUNT] -= 1
    last = r.ROCKS + int(game[r.ROCK_COUNT]) * r.BODY
    for row in range(r.BODY):
        game[rock + row] = game[last + row]
        game[last + row] = 0
    for _ in range(2 if size < 2 else 0):
        _add_rock(game, x, y, size + 1)
    if game[r.ROCK_COUNT] == 0:
        _next_wave(game)


@inline
def crash(game: np.ndarray) -> None:
    game[r.LIVES] -= 1
    if game[r.LIVES] > 0:
        _new_ship(game)


@kernel
def begin(games: np.ndarray, seeds: np.ndarray) -> None:
    """Sets up (games, ROWS) zeros."""
    for index, game in enumerate(games):
        game[r.SEED_HIGH], game[r.SEED_LOW] = divmod(seeds[index], 2**24)
        game[r.LIVES] = r.START_LIVES
        _new_ship(game)
        _next_wave(game)
