"""Compiled networks, driven from Python a step or a sequence at a time."""

import numpy as np

from shine_envs.compiled.functions import from_block, to_block
from shine_envs.compiled.jit import kernel
from shine_envs.compiled.lanes import WIDTH, store
from shine_qd.networks.compiled import (
    Block,
    Networks,
    activate,
    block_at,
    fill,
    new_network_blocks,
)
from shine_qd.networks.genes import Layout


@kernel
def _fill_all(blocks: Block, networks: Networks, members: np.ndarray, slots: np.ndarray) -> None:
    for index in range(len(blocks.values)):
        own = members[index * WIDTH : (index + 1) * WIDTH]
        fill(block_at(blocks, index), networks, own, slots)


@kernel
def _respond(blocks: Block, layout: Layout, inputs: np.ndarray, outputs: np.ndarray) -> None:
    for index in range(len(blocks.values)):
        block = block_at(blocks, index)
        for step in range(len(inputs)):
            if inputs.shape[1] == 1:
                for row in range(layout.inputs):
                    store(block.values, row, inputs[step, 0, row])
            else:
                to_block(inputs[step], index, block.values)
            activate(block, layout)
            from_block(block.values[layout.inputs :], index, outputs[step])


class Controllers:
    """The networks numbered in `members`, each starting afresh and then keeping its state."""

    def __init__(self, networks: Networks, members: np.ndarray) -> None:
        self._layout, self._count = networks.layout, len(members)
        self._blocks, slots = new_network_blocks(networks, -(-self._count // WIDTH))
        _fill_all(self._blocks, networks, np.ascontiguousarray(members), slots)
        self.respond(np.zeros((self._layout.settle_steps, 1, self._layout.inputs), np.float32))

    def respond(self, inputs: np.ndarray) -> np.ndarray:
        """From float32 (steps, networks or 1, inputs) to (steps, networks, outputs)."""
        outputs = np.empty((len(inputs), self._count, self._layout.outputs), np.float32)
        _respond(self._blocks, self._layout, inputs, outputs)
        return outputs
