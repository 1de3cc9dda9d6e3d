"""A queue of episodes run through one block of lanes: a free lane takes the next at once."""

from typing import NamedTuple

import numpy as np

from shine_envs.compiled.jit import inline
from shine_envs.compiled.lanes import WIDTH, bits, load, new_blocks, store
from shine_envs.lane_agents import ENDED, STEPS
from shine_qd.networks.compiled import Block, Networks, block_at, fill, new_network_blocks


class Pool(NamedTuple):
    networks: Networks
    states: np.ndarray  # (episodes, rows): first states going in, last states coming out
    owners: np.ndarray  # (episodes,): the network that plays each
    block: Block
    slots: np.ndarray
    state: np.ndarray  # (rows, WIDTH)
    earlier: np.ndarray  # (rows + values, WIDTH): a past state and past neuron values
    episodes: np.ndarray  # (WIDTH,): the episode in each lane, or -1
    members: np.ndarray  # (WIDTH,): its network, or -1
    tally: np.ndarray  # (2,): episodes started, and steps skipped


def new_pool(networks: Networks, states: np.ndarray, owners: np.ndarray) -> Pool:
    blocks, slots = new_network_blocks(networks, 1)
    block, rows = block_at.py_func(blocks, 0), states.shape[1]
    state, earlier = new_blocks(rows), new_blocks(rows + len(block.values))
    episodes, members = np.full((2, WIDTH), -1)
    tally = np.zeros(2, int)
    return Pool(networks, states, owners, block, slots, state, earlier, episodes, members, tally)


@inline
def refill(pool: Pool) -> int:
    """Swaps ended episodes for new ones. Returns the lanes now in use, as bits."""
    busy, changed = 0, False
    for lane in range(WIDTH):
        episode = pool.episodes[lane]
        if episode >= 0 and pool.state[ENDED, lane]:
            for row in range(len(pool.state)):
                pool.states[episode, row] = pool.state[row, lane]
            episode = -1
        if episode < 0 and pool.tally[0] < len(pool.states):
            episode = pool.tally[0]
            pool.tally[0] += 1
            for row in range(len(pool.state)):
                pool.state[row, lane] = pool.states[episode, row]
            for row in range(len(pool.block.values)):
                pool.block.values[row, lane] = 0
            pool.earlier[ENDED + 1, lane] = np.nan  # Matches nothing.
        member = pool.owners[episode] if episode >= 0 else -1
        changed |= member != pool.members[lane]
        pool.episodes[lane], pool.members[lane] = episode, member
        busy |= (episode >= 0) << lane
    if changed:
        fill(pool.block, pool.networks, pool.members, pool.slots)
    return busy


@inline
def any_ended(pool: Pool, busy: int) -> bool:
    return bits(load(pool.state, ENDED) > 0) & busy != 0


@inline
def remember(pool: Pool) -> None:
    for row in range(len(pool.state)):
        store(pool.earlier, row, load(pool.state, row))
    for row in range(len(pool.block.values)):
        store(pool.earlier, len(pool.state) + row, load(pool.block.values, row))


@inline
def skip_cycles(pool: Pool, busy: int, max_steps: float) -> None:
    """Jumps over whole laps of any agent whose body and neurons are exactly as remembered.

    In a world that does not change, such an agent repeats itself to the end, so no result changes.
    """
    same = busy
    for row in range(ENDED + 1, len(pool.state)):
        same &= bits(load(pool.state, row) == load(pool.earlier, row))
    if not same:
        return
    for row in range(len(pool.block.values)):
        same &= bits(load(pool.block.values, row) == load(pool.earlier, len(pool.state) + row))
    for lane in range(WIDTH):
        if same >> lane & 1:
            steps = int(pool.state[STEPS, lane])
            period = steps - int(pool.earlier[STEPS, lane])
            skipped = max(int(max_steps) - 1 - steps, 0) // period * period
            pool.state[STEPS, lane] += skipped
            pool.tally[1] += skipped
