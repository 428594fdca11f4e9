"""The spectral radius of a linear map, such as the Jacobian of a sweep of BP."""

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse import linalg

from bethelab.arrays import Floats
from bethelab.progress import Progress

_LARGEST_DENSE = 400
_POWER = 6  # Even, which merges the pairs ±λ of a bipartite graph.
_MOST_PRODUCTS = 6000

LinearMap = Callable[[Floats], Floats]


def radius(size: int, jacobian: LinearMap, progress: Progress) -> float:
    """The largest |eigenvalue|. The map takes a vector, or a matrix of them as columns."""
    if size == 0:
        return 0.0
    if size <= _LARGEST_DENSE:
        return float(np.abs(np.linalg.eigvals(jacobian(np.eye(size)))).max())
    return _iterated_radius(size, jacobian, progress)


def _iterated_radius(size: int, jacobian: LinearMap, progress: Progress) -> float:
    """Arnoldi's method on a power of the Jacobian, started by plain power iteration.

    On a long ring all eigenvalues have one size and Arnoldi cannot single one out; the mean growth
    of a vector is then the answer.
    """
    products = 0

    def multiply(vector: Floats) -> Floats:
        nonlocal products
        products += 1
        progress(0.2 + 0.8 * products / (products + 1000))
        return jacobian(vector)

    def grow(vector: Floats, steps: int) -> tuple[Floats, float]:
        log_growth = 0.0
        for _ in range(steps):
            vector = multiply(vector)
            if (length := float(np.linalg.norm(vector))) == 0:
                return vector, 0.0
            vector, log_growth = vector / length, log_growth + math.log(length)
        return vector, math.exp(log_growth / steps)

    vector, scale = grow(grow(np.random.default_rng(0).random(size), 10)[0], 20)
    if scale == 0:
        return 0.0

    def power(vector: Floats) -> Floats:
        for _ in range(_POWER):
            vector = multiply(vector) / scale
        return vector

    operator = linalg.LinearOperator((size, size), power, dtype=float)
    restarts = _MOST_PRODUCTS // (_POWER * 20)
    try:
        eigenvalues = linalg.eigs(
            operator, 1, v0=vector, ncv=20, maxiter=restarts, tol=1e-6, return_eigenvectors=False
        )
    except linalg.ArpackError:
        return grow(grow(vector, _MOST_PRODUCTS // 4)[0], _MOST_PRODUCTS // 2)[1]
    return float(scale * abs(eigenvalues[0]) ** (1 / _POWER))
