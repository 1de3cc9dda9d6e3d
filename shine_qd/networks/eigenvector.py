"""The leading eigenvector of a small symmetric matrix, in a third of the time that LAPACK takes.

Householder reflections make the matrix tridiagonal, bisection finds its greatest eigenvalue, and
inverse iteration finds the vector.
"""

import numpy as np

from shine_envs.compiled.jit import inline, kernel

_PRECISION = 1e-10  # Of the eigenvalue.
_TIE = 1e-6  # Eigenvalues that are nearer than this count as equal.
_ITERATIONS = 5  # Each divides the error by about _TIE / _PRECISION, or more.


@inline
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@inline
def _add(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]


@inline
def _tridiagonalise(matrix: np.ndarray, beside: np.ndarray, scratch: np.ndarray) -> None:
    """Leaves the diagonal in place, and the entries next to it in `beside`.

    Row i then has, left of the diagonal, the u of its reflection I - u u^T.
    """
    for size in range(len(matrix) - 1, 0, -1):
        mirror, image = matrix[size, :size], scratch[:size]
        length = np.sqrt(_dot(mirror, mirror))
        beside[size] = length if mirror[size - 1] < 0 else -length
        mirror[size - 1] -= beside[size]
        scale = 1 / np.sqrt(length * abs(mirror[size - 1])) if length > 1e-100 else 0.0
        for row in range(size):
            mirror[row], image[row] = mirror[row] * scale, 0
        for row in range(size):
            _add(image, mirror[row], matrix[row, :size])
        _add(image, -_dot(image, mirror) / 2, mirror)
        for row in range(size):
            own = matrix[row]
            for column in range(size):
                own[column] -= mirror[row] * image[column] + image[row] * mirror[column]


@inline
def _count_above(matrix: np.ndarray, beside: np.ndarray, value: float, pivots: np.ndarray) -> int:
    """How many eigenvalues exceed a value. `pivots` gets those of value * I - the matrix."""
    count, pivot = 0, 1.0
    for row in range(len(matrix)):
        pivot = value - matrix[row, row] - beside[row] * beside[row] / pivot
        pivots[row] = pivot = pivot if pivot else -1e-100
        count += pivot < 0
    return count


@inline
def _solve(beside: np.ndarray, pivots: np.ndarray, vector: np.ndarray) -> None:
    """Multiplies the vector by the inverse of the matrix with these pivots."""
    last = len(vector) - 1
    for row in range(last):
        vector[row + 1] += beside[row + 1] / pivots[row] * vector[row]
    vector[last] /= pivots[last]
    for row in range(last - 1, -1, -1):
        vector[row] = (vector[row] + beside[row + 1] * vector[row + 1]) / pivots[row]


@kernel
def leading_eigenvector(given: np.ndarray) -> np.ndarray:
    """The unit vector that `np.linalg.eigh` gives last, but for its sign."""
    matrix, size = given.copy(), len(given)
    beside, pivots, vector = np.zeros(size), np.empty(size), np.empty(size)
    high = 1 + np.sqrt(_dot(matrix.ravel(), matrix.ravel()))
    low = -high
    _tridiagonalise(matrix, beside, pivots)
    while high - low > _PRECISION:
        middle = (low + high) / 2
        if _count_above(matrix, beside, middle, pivots):
            low = middle
        else:
            high = middle
    if _count_above(matrix, beside, low - _TIE, pivots) > 1:
        return np.linalg.eigh(given)[1][:, -1].copy()  # Stored measures rest on its choice.

    _count_above(matrix, beside, high + _PRECISION, pivots)
    for row in range(size):
        vector[row] = np.sin(row + 1.0)  # Irregular, since a graph's symmetries may cancel ones.
    for _ in range(_ITERATIONS):
        _solve(beside, pivots, vector)
    length = np.sqrt(_dot(vector, vector))
    for row in range(size):
        vector[row] /= length
    for row in range(1, size):
        mirror = matrix[row, :row]
        _add(vector[:row], -_dot(mirror, vector), mirror)
    return vector
