"""Random simple graphs, as the two ends of each edge."""

import numpy as np
from numpy.random import Generator

from bethelab.arrays import Ints


def regular_edges(random: Generator, count: int, degree: int) -> tuple[Ints, Ints]:
    """Every node has this degree. Edge ends are paired at random (the configuration model).

    Those that make a self-loop or a double edge are paired again, along with as many others.
    """
    if 2 * degree >= count > 1:  # the complement is sparser
        joined = np.triu(np.ones((count, count), bool), 1)
        joined[regular_edges(random, count, count - 1 - degree)] = False
        first, second = np.nonzero(joined)
        return first, second
    if 8 * degree > count:  # Pairing again would make as many faults as it mends.
        import networkx

        edges = networkx.random_regular_graph(degree, count, int(random.integers(2**31))).edges
        return _in_order(np.array(edges, np.int64).reshape(-1, 2), count)
    pairs = random.permutation(np.repeat(np.arange(count), degree)).reshape(-1, 2)
    while True:
        keys = pairs.min(axis=1) * count + pairs.max(axis=1)
        is_faulty = np.ones(len(pairs), bool)
        is_faulty[np.unique(keys, return_index=True)[1]] = False
        is_faulty |= pairs[:, 0] == pairs[:, 1]
        if not is_faulty.any():
            return _in_order(pairs, count)
        is_faulty[random.integers(len(pairs), size=np.count_nonzero(is_faulty))] = True
        pairs[is_faulty] = random.permutation(pairs[is_faulty].ravel()).reshape(-1, 2)


def independent_edges(random: Generator, count: int, probability: float) -> tuple[Ints, Ints]:
    """Erdős and Rényi's G(n, p): each pair is joined with this probability."""
    possible = count * (count - 1) // 2
    chosen = random.choice(possible, random.binomial(possible, probability), replace=False)
    # Pair number j(j − 1)/2 + i joins i and j > i.
    second = ((1 + np.sqrt(1 + 8 * chosen)) // 2).astype(np.int64)
    return _in_order(np.column_stack([chosen - second * (second - 1) // 2, second]), count)


def _in_order(pairs: Ints, count: int) -> tuple[Ints, Ints]:
    first, second = np.divmod(np.sort(pairs.min(axis=1) * count + pairs.max(axis=1)), count)
    return first, second
