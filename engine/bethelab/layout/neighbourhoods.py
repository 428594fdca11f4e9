"""The neighbourhood of a variable, unfolded as a tree up to the first loop that closes."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from bethelab.arrays import Bools, Floats, Ints
from bethelab.layout.shapes import tree_points
from bethelab.model import Structure
from bethelab.model.unfolding import TreeLevel, unfold

_LEVELS_SEARCHED, _NODES_SEARCHED = 17, 200_000
_LEVELS_WITHOUT_A_LOOP = 7


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """The tree of walks from one variable, as far as it is drawn.

    Node k is a copy of `originals[k]`: a variable on even `levels`, a factor on odd ones.
    It hangs by a copy of `edges[k]` from node `parents[k]`; node 0 is the root. For a drawing
    in levels, `across` goes from 0 to 1. `hidden` counts the children that are left out.

    `loop` lists the nodes from one copy of the first node to be met twice, up the tree and down
    to its other copy. If it is empty, no node is met twice within `reach` edges of the root,
    which is None when the walks all end.
    """

    originals: Ints
    levels: Ints
    parents: Ints
    edges: Ints
    hidden: Ints
    across: Floats
    loop: Ints
    reach: int | None

    @property
    def loop_edges(self) -> Ints:
        """The edges of the loop, in order round it."""
        if len(self.loop) == 0:
            return self.loop
        return np.asarray(self.edges[np.delete(self.loop, len(self.loop) // 2)])


def neighbourhood(
    structure: Structure, root: int, usable: Bools | None = None, most_nodes: int = 200
) -> Neighbourhood:
    """Whole levels while they fit in `most_nodes`, and beyond those the two arms of the loop.

    >>> from bethelab.families import hamming
    >>> len(neighbourhood(hamming(3).structure, 6).loop_edges)
    4
    """
    found: list[TreeLevel] = []
    reach, is_looped = None, False
    for level in islice(unfold(structure, root, _NODES_SEARCHED, usable), _LEVELS_SEARCHED):
        if level is not None:
            found.append(level)
            is_looped = len(np.unique(level.originals)) < len(level.originals)
        if level is None or is_looped or len(found) == _LEVELS_SEARCHED:
            reach = len(found) - 1
            break
    originals, parents, edges = map(np.concatenate, zip(*found, strict=True))
    counts = np.array([len(level.originals) for level in found])
    levels = np.repeat(np.arange(len(found)), counts)
    loop = _first_loop(originals, parents, counts[-1]) if is_looped else np.empty(0, np.int64)

    whole_levels = int(np.count_nonzero(np.cumsum(counts) <= most_nodes))
    shown = levels < (whole_levels if is_looped else min(whole_levels, _LEVELS_WITHOUT_A_LOOP))
    shown[: most_nodes // 4] |= levels[: most_nodes // 4] == 1
    for node in loop[[0, -1]].tolist() if is_looped else ():
        while not shown[node]:
            shown[node], node = True, parents[node]

    # The arms take the inner sides of their families, so that nothing is drawn between them.
    side, fork = np.zeros(len(levels)), len(loop) // 2
    side[loop[:fork]], side[loop[fork + 1 :]] = 1, -1
    if is_looped:
        family = np.flatnonzero(parents == loop[fork])
        side[family] = np.where(family < np.median(family), -1, 1)
        side[loop[fork - 1]], side[loop[fork + 1]] = -0.5, 0.5
    order = np.flatnonzero(shown)
    order = order[np.lexsort((side[order], levels[order]))]
    number = np.full(len(levels) + 1, -1)
    number[order] = np.arange(len(order))
    parents, loop = number[parents[order]], number[loop]
    originals, levels, edges = originals[order], levels[order], edges[order]

    kept = slice(None) if usable is None else usable
    degrees = np.bincount(structure.edge_variable[kept], minlength=structure.variable_count)
    onward = np.append(degrees, structure.arities)[originals + levels % 2 * len(degrees)]
    hidden = onward - (levels > 0) - np.bincount(parents[1:], minlength=len(order))
    return Neighbourhood(
        originals, levels, parents, edges, hidden, _across(parents, loop), loop, reach
    )


def _first_loop(originals: Ints, parents: Ints, last_count: int) -> Ints:
    """Of the loops that close on the last level, one that forks nearest the root."""
    first = len(originals) - last_count
    order = first + np.argsort(originals[first:], kind="stable")
    twins = np.flatnonzero(np.diff(originals[order]) == 0)
    ones, others = [order[twins]], [order[twins + 1]]
    while (ones[-1] != others[-1]).any():
        ones.append(parents[ones[-1]])
        others.append(parents[others[-1]])
    pair = int(np.argmax(ones[-2] != others[-2]))
    return np.array([nodes[pair] for nodes in ones + others[-2::-1]])


def _across(parents: Ints, loop: Ints) -> Floats:
    """Leaves share the width evenly, but the loop's two ends get more room."""
    leaves = len(parents) - len(np.unique(parents[1:]))
    ends = loop[[0, -1]] if len(loop) else loop
    padded = np.append(parents, np.repeat(ends, max(leaves // 12, 2)))
    x = tree_points(padded)[: len(parents), 0]
    return np.asarray(x / (2 * x[0]))
