"""Modularity of a directed graph, by Leicht and Newman's (2008) spectral method."""

import numpy as np

from shine_envs.compiled.jit import kernel
from shine_qd.networks.eigenvector import leading_eigenvector

_LEAST_GAIN = 1e-5
_ZERO = 1e-9  # Below this, an eigenvector's entry is rounding error, whose sign varies by CPU.


@kernel
def _divide(excess: np.ndarray, edges: float, modules: np.ndarray) -> None:
    """Splits modules by the leading eigenvector of their part of B + B^T, while Q rises."""
    count, module = 1, 0
    while module < count:
        members = np.flatnonzero(modules == module)
        size = len(members)
        part = np.empty((size, size))
        for row in range(size):
            total = 0.0
            for column in range(size):
                part[row, column] = excess[members[row], members[column]]
                total += part[row, column]
            part[row, row] -= total
        leading = leading_eigenvector(part)
        side = 0.0
        leaves = np.zeros(size, np.bool_)
        for row in range(size):
            if side == 0 and abs(leading[row]) > _ZERO:
                side = np.sign(leading[row])
            leaves[row] = leading[row] * side < -_ZERO
        gain = 0.0
        for row in range(size):
            for column in range(size):
                if leaves[row] and not leaves[column]:
                    gain -= part[row, column] / edges
        if gain > _LEAST_GAIN:
            for row in range(size):
                if leaves[row]:
                    modules[members[row]] = count
            count += 1
        else:
            module += 1


def modularity(adjacency: np.ndarray) -> tuple[float, np.ndarray]:
    """Q, and each node's module. `adjacency[i, j]` is 1 for an edge from i to j, else 0."""
    modules, edges = np.zeros(len(adjacency), int), float(adjacency.sum())
    if not edges:
        return 0.0, modules
    excess = adjacency - adjacency.sum(1)[:, None] * adjacency.sum(0) / edges  # B
    _divide(excess + excess.T, edges, modules)
    return round(float(excess[modules[:, None] == modules].sum()) / edges, 12) + 0.0, modules
