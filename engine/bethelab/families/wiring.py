"""Random bipartite graphs with given degrees and no double edge, for codes and formulas."""

import numpy as np
from numpy.random import Generator

from bethelab.arrays import Bools, Ints, row_of_each, starts_of
from bethelab.errors import InputError

_REPAIR_ROUNDS = 40
_MIXING_ROUNDS = 20


def distinct_choices(random: Generator, count: int, rows: int, size: int) -> Ints:
    """Rows of `size` different numbers below `count`, in order; every such set is as likely."""
    if 2 * size > count:
        shuffled = random.permuted(np.tile(np.arange(count), (rows, 1)), axis=1)
        return np.sort(shuffled[:, :size])
    chosen = random.integers(count, size=(rows, size))
    unsure = np.arange(rows)
    while len(unsure):
        chosen[unsure] = ordered = np.sort(chosen[unsure])
        row, column = np.nonzero(ordered[:, 1:] == ordered[:, :-1])
        chosen[unsure[row], column] = random.integers(count, size=len(row))
        unsure = unsure[np.unique(row)]
    return chosen


def random_wiring(random: Generator, of_bits: Ints, of_checks: Ints) -> Ints:
    """The bits of each check, end to end, for a random graph with these degrees.

    Sockets are matched at random (the configuration model), and double edges swapped away.
    """
    _require_simple_graph(of_bits, of_checks)
    offsets = row_of_each(starts_of(of_checks)) * len(of_bits)
    bits = random.permutation(row_of_each(starts_of(of_bits)))
    for _ in range(_REPAIR_ROUNDS):
        bits = np.sort(offsets + bits) - offsets
        doubles = np.flatnonzero(np.diff(offsets + bits) == 0)
        if not len(doubles):
            return np.asarray(bits)
        _swap(offsets, bits, doubles, random.integers(len(bits), size=len(doubles)))
    # So dense a graph leaves chance too little room: build one that works, and shuffle that.
    bits = _greedy_wiring(random, of_bits, of_checks)
    for _ in range(_MIXING_ROUNDS):
        one, other = random.integers(len(bits), size=(2, len(bits) // 4))
        _swap(offsets, bits, one, other)
        bits = np.sort(offsets + bits) - offsets
    return bits


def _require_simple_graph(of_bits: Ints, of_checks: Ints) -> None:
    """Gale and Ryser: the k largest checks may hold at most Σᵢ min(dᵢ, k) edges, for every k."""
    checks = len(of_checks)
    with_degree = np.bincount(np.minimum(of_bits, checks), minlength=checks + 1)
    room = np.cumsum(len(of_bits) - np.cumsum(with_degree)[:-1])
    if (np.cumsum(np.sort(of_checks)[::-1]) > room).any():
        raise InputError(
            f"{len(of_bits)} bits are too few for these degrees: a bit would stand twice in a check"
        )


def _swap(offsets: Ints, bits: Ints, one: Ints, other: Ints) -> None:
    """Exchange the bits of these pairs of edges, wherever that makes no double edge."""
    edges, swapped = np.array([one, other]), np.array([other, one])
    present, wanted = offsets + bits, offsets[edges] + bits[swapped]
    exists = present[np.searchsorted(present, wanted).clip(max=len(bits) - 1)] == wanted
    free = ~exists.any(axis=0)
    edges, swapped, wanted = edges[:, free], swapped[:, free], wanted[:, free]
    safe = (_occurs_once(edges) & _occurs_once(wanted)).all(axis=0)
    bits[edges[:, safe]] = bits[swapped[:, safe]]


def _occurs_once(values: Ints) -> Bools:
    _, which, counts = np.unique(values.ravel(), return_inverse=True, return_counts=True)
    return np.asarray(counts[which] == 1).reshape(values.shape)


def _greedy_wiring(random: Generator, of_bits: Ints, of_checks: Ints) -> Ints:
    """Each check takes the bits with the most sockets left, which never fails (Ryser)."""
    left, scopes = of_bits.copy(), []
    for degree in of_checks.tolist():
        taken = np.argpartition(random.random(len(left)) - left, degree - 1)[:degree]
        left[taken] -= 1
        scopes.append(np.sort(taken))
    return np.concatenate(scopes)
