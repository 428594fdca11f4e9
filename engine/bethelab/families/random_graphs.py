"""Random simple graphs, as the two ends of each edge."""

import numpy as np
from numpy.random import Generator

from bethelab.arrays import Bools, Ints

_MOST_ROUNDS = 200


def regular_edges(random: Generator, count: int, degree: int) -> tuple[Ints, Ints]:
    """Every node has this degree. Edge ends are paired at random (the configuration model).

    Those that make a self-loop or a double edge are paired again, along with as many others.
    """
    if 2 * degree >= count > 1:  # the complement is sparser
        joined = np.triu(np.ones((count, count), bool), 1)
        joined[regular_edges(random, count, count - 1 - degree)] = False
        first, second = np.nonzero(joined)
        return first, second
    ends = np.repeat(np.arange(count), degree)
    while 8 * degree > count:  # Pairing again would make as many faults as it mends.
        if _switch_faults_away(random, pairs := random.permutation(ends).reshape(-1, 2), count):
            return _in_order(pairs, count)
    pairs = random.permutation(ends).reshape(-1, 2)
    while True:
        if not (is_faulty := _faults(pairs, count)).any():
            return _in_order(pairs, count)
        is_faulty[random.integers(len(pairs), size=np.count_nonzero(is_faulty))] = True
        pairs[is_faulty] = random.permutation(pairs[is_faulty].ravel()).reshape(-1, 2)


def _switch_faults_away(random: Generator, pairs: Ints, count: int) -> bool:
    """Turn a faulty ab and a sound cd into ac and bd, where both are new. False if it is stuck."""
    is_faulty, joined = _faults(pairs, count), np.zeros(count * count, bool)
    joined[_keys(pairs, count)] = joined[:: count + 1] = True
    faulty = np.flatnonzero(is_faulty)
    for _ in range(_MOST_ROUNDS):
        if not len(faulty):
            return True
        others, turns = np.divmod(random.integers(2 * len(pairs), size=len(faulty)), 2)
        new = np.stack([pairs[faulty], pairs[others[:, None], turns[:, None] ^ [0, 1]]], axis=-1)
        keys = _keys(new.reshape(-1, 2), count).reshape(-1, 2)
        done = np.flatnonzero(~(is_faulty[others] | joined[keys].any(axis=1)))
        is_alone = _are_firsts(keys[done].ravel()).reshape(-1, 2).all(axis=1)
        done = done[is_alone & _are_firsts(others[done])]
        joined[_keys(pairs[others[done]], count)], joined[keys[done]] = False, True
        pairs[faulty[done]], pairs[others[done]] = new[done, 0], new[done, 1]
        is_faulty[faulty[done]], faulty = False, np.delete(faulty, done)
    return False


def _faults(pairs: Ints, count: int) -> Bools:
    """The self-loops, and the edges that repeat an earlier one."""
    return np.asarray(~_are_firsts(_keys(pairs, count)) | (pairs[:, 0] == pairs[:, 1]))


def _are_firsts(values: Ints) -> Bools:
    is_first = np.zeros(len(values), bool)
    is_first[np.unique(values, return_index=True)[1]] = True
    return is_first


def _keys(pairs: Ints, count: int) -> Ints:
    """A number for each edge, whichever way round it is given."""
    first, second = pairs.T
    return np.asarray(np.minimum(first, second) * count + np.maximum(first, second))


def independent_edges(random: Generator, count: int, probability: float) -> tuple[Ints, Ints]:
    """Erdős and Rényi's G(n, p): each pair is joined with this probability."""
    possible = count * (count - 1) // 2
    chosen = random.choice(possible, random.binomial(possible, probability), replace=False)
    # Pair number j(j − 1)/2 + i joins i and j > i.
    second = ((1 + np.sqrt(1 + 8 * chosen)) // 2).astype(np.int64)
    return _in_order(np.column_stack([chosen - second * (second - 1) // 2, second]), count)


def _in_order(pairs: Ints, count: int) -> tuple[Ints, Ints]:
    first, second = np.divmod(np.sort(_keys(pairs, count)), count)
    return first, second
