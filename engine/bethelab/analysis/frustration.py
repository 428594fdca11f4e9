"""Frustrated loops: those with an odd number of repulsive bonds, which no configuration pleases."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from bethelab.analysis.couplings import couplings
from bethelab.arrays import Bools, Ints, elements_of, starts_of
from bethelab.model import FlatGraph
from bethelab.progress import Progress, silent

_MOST_PATHS = 3_000_000
_MOST_STEPS = 60_000
_HARD = 1e100


@dataclass(frozen=True, eq=False)
class Loops:
    """Loops of one length, a row each. `factors[k]` joins `variables[k]` to the next variable."""

    variables: Ints
    factors: Ints


def frustrated_loops(flat: FlatGraph, progress: Progress = silent) -> list[Loops]:
    """The frustrated triangles and chordless squares; where there are none, some longer loops.

    The list is empty only if no loop is frustrated. It considers bonds between variables of two
    states, and adds up those on one pair. Of the squares on one diagonal, one is given.

    >>> from bethelab.families import complete, grid
    >>> frustrated_loops(complete(3, J=-1).freeze())[0].variables.tolist()
    [[0, 1, 2]]
    >>> frustrated_loops(grid(4, 4, J=-1).freeze())
    []
    """
    bonds = _SignedGraph(flat)
    if not bonds.repels.any():
        return []
    found = [loops for loops in _short_loops(bonds, progress) if len(loops)]
    return [
        Loops(loops, bonds.factors[bonds.find(loops, np.roll(loops, -1, axis=1))])
        for loops in found or _long_loops(bonds, progress)
    ]


class _SignedGraph:
    """The bonds, each in both directions, in the order of their `sources` and then `targets`."""

    def __init__(self, flat: FlatGraph) -> None:
        structure = flat.structure
        self.count = count = max(structure.variable_count, 1)
        factors = np.flatnonzero(structure.arities == 2)
        ends = structure.edge_variable[np.add.outer((0, 1), structure.edge_start[factors])]
        binary = (structure.cardinalities[ends] == 2).all(axis=0)
        factors, ends = factors[binary], ends[:, binary]
        strengths, signs = couplings(flat, factors)
        keys = (ends * count + ends[::-1]).ravel()
        keys, first, pair = np.unique(keys, return_index=True, return_inverse=True)
        sums = np.bincount(pair, np.tile(np.minimum(strengths, _HARD) * signs, 2), len(keys))
        kept = np.abs(sums) > 1e-12
        self._keys, self.factors = keys[kept], np.tile(factors, 2)[first[kept]]
        self.repels: Bools = sums[kept] < 0
        self.sources, self.targets = np.divmod(self._keys, count)
        self.starts = starts_of(np.bincount(self.sources, minlength=count))

    def find(self, sources: Ints, targets: Ints) -> Ints:
        """The bond between each pair, or −1."""
        keys = sources * self.count + targets
        places = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[places] == keys, places, -1)


def _short_loops(bonds: _SignedGraph, progress: Progress) -> list[Ints]:
    """From the paths a–b–c with a < c. One closes a triangle, and two of unlike sign a square."""
    degrees = np.diff(bonds.starts)
    if (degrees**2).sum() > 2 * _MOST_PATHS:
        return []
    one = np.repeat(np.arange(len(bonds.sources)), degrees[bonds.sources])
    other = elements_of(bonds.starts, bonds.sources)
    one, other = one[one < other], other[one < other]
    a, b, c = bonds.targets[one], bonds.sources[one], bonds.targets[other]
    odd, closing = bonds.repels[one] ^ bonds.repels[other], bonds.find(a, c)
    progress(0.4)
    is_triangle = (closing >= 0) & (a < b) & (b < c) & (odd ^ bonds.repels[closing])

    # A square is found from the diagonal that holds its lowest variable.
    paths = np.flatnonzero((closing < 0) & (a < b))
    keys = (a[paths] * bonds.count + c[paths]) * 2 + odd[paths]
    order = np.argsort(keys, kind="stable")
    paths, keys = paths[order], keys[order]
    turns = np.flatnonzero((keys[:-1] ^ keys[1:]) == 1)
    there, back = paths[turns], paths[turns + 1]
    squares = np.column_stack([a[there], b[there], c[there], b[back]])
    progress(0.8)
    return [np.column_stack([a, b, c])[is_triangle], squares[bonds.find(b[there], b[back]) < 0]]


def _long_loops(bonds: _SignedGraph, progress: Progress) -> list[Ints]:
    """The shortest of those that searches from the ends of repulsive bonds meet first."""
    search = _Search(bonds, progress)
    loops: dict[frozenset[int], list[int]] = {}
    for root in np.unique(bonds.sources[bonds.repels]).tolist():
        if loops and search.steps > _MOST_STEPS:
            break
        if loop := search.first_loop(root):
            loops[frozenset(loop)] = loop
    shortest = min(map(len, loops.values()), default=0)
    return [np.array([loop for loop in loops.values() if len(loop) == shortest])] if loops else []


class _Search:
    """A breadth-first search that sets spins to please each bond, until one cannot be pleased."""

    def __init__(self, bonds: _SignedGraph, progress: Progress) -> None:
        self.steps, self._progress = 0, progress
        self._starts, self._targets = bonds.starts.tolist(), bonds.targets.tolist()
        self._repels = bonds.repels.tolist()
        self._unfrustrated: set[int] = set()

    def first_loop(self, root: int) -> list[int]:
        if root in self._unfrustrated:
            return []
        flipped, parents, waiting = {root: False}, {root: root}, deque([root])
        while waiting:
            here = waiting.popleft()
            self._progress(0.9)
            for bond in range(self._starts[here], self._starts[here + 1]):
                self.steps += 1
                there, wanted = self._targets[bond], flipped[here] ^ self._repels[bond]
                if there not in flipped:
                    flipped[there], parents[there] = wanted, here
                    waiting.append(there)
                elif flipped[there] != wanted:
                    return _loop_through(parents, here, there)
        self._unfrustrated.update(flipped)
        return []


def _loop_through(parents: dict[int, int], one: int, other: int) -> list[int]:
    """The loop that a bond between these two closes in the tree of `parents`."""
    up, down = [one], [other]
    for path in (up, down):
        while parents[path[-1]] != path[-1]:
            path.append(parents[path[-1]])
    while len(up) > 1 and len(down) > 1 and up[-2] == down[-2]:
        up.pop()
        down.pop()
    return up + down[-2::-1]
