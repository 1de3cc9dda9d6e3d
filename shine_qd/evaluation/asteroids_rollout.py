"""Whole games of Asteroids in compiled code."""

from shine_envs.asteroids.kernels import act, sense
from shine_envs.asteroids.rules import AsteroidsRules
from shine_envs.compiled.jit import kernel
from shine_qd.evaluation.pool import Pool, any_ended, refill
from shine_qd.networks.compiled import activate


@kernel
def run_games(rules: AsteroidsRules, pool: Pool) -> None:
    block, layout = pool.block, pool.networks.layout
    actions = block.values[layout.inputs :]
    busy = refill(pool)
    while busy:
        sense(rules, pool.state, block.values)
        activate(block, layout)
        act(rules, pool.state, actions)
        if any_ended(pool, busy):
            busy = refill(pool)
