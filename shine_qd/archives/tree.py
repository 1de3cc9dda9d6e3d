"""SHINE's phenotypic tree (thesis section 5.3.3), in any number of dimensions.

Only the children that a point has landed in exist. A split vertex finds its children through a
binary trie with one level for each dimension, so no table of 2 ** n children is ever made.
"""

import numpy as np

from shine_envs.compiled.jit import kernel
from shine_qd.archives.store import grown

LOW, HIGH, CORNER = range(3)


@kernel
def _descend(
    points: np.ndarray,
    vertices: np.ndarray,
    boxes: np.ndarray,
    depths: np.ndarray,
    tries: np.ndarray,
    forks: np.ndarray,
    sizes: np.ndarray,
    create: bool,
) -> None:
    """Moves each of `vertices` down to its point's leaf; -1 if that is absent and not created."""
    last = points.shape[1] - 1
    for index, point in enumerate(points):
        vertex = vertices[index]
        while vertex >= 0 and tries[vertex]:
            box, entry = boxes[vertex], tries[vertex]
            for axis in range(last + 1):
                # Cells are (low, high]; points outside the root go to the nearest edge cell.
                fork, side = entry, int(point[axis] > (box[LOW, axis] + box[HIGH, axis]) / 2)
                if forks[fork, side] == 0 and create:
                    forks[fork, side] = sizes[int(axis < last)]
                    sizes[int(axis < last)] += 1
                entry = forks[fork, side]
                if entry == 0:
                    break
            if entry and depths[entry] == 0:
                depths[entry] = depths[vertex] + 1
                for axis in range(last + 1):
                    middle = (box[LOW, axis] + box[HIGH, axis]) / 2
                    outer = HIGH if point[axis] > middle else LOW
                    boxes[entry, outer, axis] = boxes[entry, CORNER, axis] = box[outer, axis]
                    boxes[entry, 1 - outer, axis] = middle
            vertex = entry if entry else -1
        vertices[index] = vertex


class Tree:
    """Vertices are numbered from 0, the root. The arrays may be longer than `len(tree)`.

    Attributes:
        boxes: (vertices, 3, measures): the LOW and HIGH bounds, and the outer CORNER, which is the
            one shared with the parent. The root's is its low corner.
    """

    def __init__(self, ranges: np.ndarray) -> None:
        self.boxes = np.array([ranges.T[[LOW, HIGH, LOW]]])
        self.depths = np.zeros(1, np.int64)
        self._tries = np.zeros(1, np.int64)  # Each vertex's first fork; 0 for a leaf.
        self._forks = np.zeros((1, 2), np.int32)  # The next fork or the child; 0 for none.
        self._sizes = np.ones(2, np.int64)  # The numbers of vertices and of forks.

    def __len__(self) -> int:
        return int(self._sizes[0])

    def leaves(self) -> np.ndarray:
        return np.flatnonzero(self._tries[: len(self)] == 0)

    def locate(self, points: np.ndarray, *, create: bool) -> np.ndarray:
        """The leaf of each point. One that does not exist yet is made, or else given as -1."""
        if create:
            vertices = len(self) + len(points)
            self.boxes, self.depths = grown(self.boxes, vertices), grown(self.depths, vertices)
            self._tries = grown(self._tries, vertices)
            self._forks = grown(self._forks, self._sizes[1] + points.size)
        leaves = np.zeros(len(points), np.int64)
        state = self.boxes, self.depths, self._tries, self._forks, self._sizes
        _descend(np.array(points, float, order="C"), leaves, *state, create)
        return leaves

    def split(self, leaves: np.ndarray) -> None:
        first = self._sizes[1]
        self._sizes[1] += len(leaves)
        self._forks = grown(self._forks, self._sizes[1])
        self._tries[leaves] = np.arange(first, self._sizes[1])

    def holds(self, point: np.ndarray) -> bool:
        return bool(((self.boxes[0, LOW] <= point) & (point <= self.boxes[0, HIGH])).all())

    def grow(self, towards: np.ndarray) -> int:
        """Doubles the root towards a point. Returns the new number of the old root."""
        (low, high, _), trie = self.boxes[0].copy(), self._tries[0]
        downwards = towards < low
        self.boxes[0, [LOW, CORNER]] = np.where(downwards, 2 * low - high, low)
        self.boxes[0, HIGH] = np.where(downwards, high, 2 * high - low)
        self.depths[1 : len(self)] += 1
        self.split(np.array([0]))
        old_root = int(self.locate((low + high)[None] / 2, create=True)[0])
        self._tries[old_root] = trie
        return old_root
