"""Whole maze episodes in compiled code."""

from shine_envs.compiled.jit import kernel
from shine_envs.maze.kernels import MazeRules, act, sense
from shine_qd.evaluation.pool import Pool, any_ended, refill, remember, skip_cycles
from shine_qd.networks.compiled import activate

# Cycles up to this many steps long are noticed.
_MEMORY = 128


@kernel
def run_mazes(rules: MazeRules, pool: Pool, shortcuts: bool) -> None:
    block, layout = pool.block, pool.networks.layout
    actions = block.values[layout.inputs :]
    clock, busy = 0, refill(pool)
    while busy:
        if clock % _MEMORY == 0:
            remember(pool)
        clock += 1
        sense(rules, pool.state, block.values)
        activate(block, layout)
        act(rules, pool.state, actions)
        if any_ended(pool, busy):
            busy = refill(pool)
        elif shortcuts:
            skip_cycles(pool, busy, rules.max_steps)
