"""The computation tree: all the walks from one variable that never turn straight back.

After t parallel sweeps from uniform messages, the root's belief is its exact marginal in the
tree that reaches t factors deep (Weiss 2000; Tatikonda and Jordan 2002).
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.bp.solve import belief_propagation
from bethelab.errors import InputError
from bethelab.exact import exact
from bethelab.layout.shapes import tree_points
from bethelab.model import UNOBSERVED, FactorGraph, Kind, limits
from bethelab.model.unfolding import TreeLevel, unfold
from bethelab.model.variables import Variable
from bethelab.progress import Progress, silent

MOST_NODES = 100_000


@dataclass(frozen=True, eq=False)
class ComputationTree:
    """A graph unrolled from a root, level by level: variables on even levels, factors on odd.

    A node copies its `original` in `graph`, and hangs from its `parent` by a copy of `edge`.
    """

    graph: FactorGraph
    depth: int
    original: Ints
    level: Ints
    parent: Ints
    edge: Ints

    def __len__(self) -> int:
        return len(self.original)

    def copies(self, variables: Ints, factors: Ints) -> Ints:
        of_variables, of_factors = (np.isin(self.original, each) for each in (variables, factors))
        return np.flatnonzero(np.where(self.level % 2, of_factors, of_variables))

    def unrolled(self) -> FactorGraph:
        """The tree as a model of its own, whose variable 0 is the root."""
        flat, structure = self.graph.freeze(), self.graph.structure
        variables, factors = (np.flatnonzero(self.level % 2 == odd) for odd in (0, 1))
        model = FactorGraph()
        model.beta = flat.beta
        model.add_variables(
            list(map(str, variables.tolist())), structure.cardinalities[self.original[variables]]
        )
        observed = flat.observed[self.original[variables]]
        for copy in np.flatnonzero(observed != UNOBSERVED).tolist():
            model.observe(copy, int(observed[copy]))

        # Each link joins a copy of a factor to a copy of a variable. Sorted, they are the scopes.
        nodes, is_factor = np.arange(1, len(self)), self.level[1:] % 2 == 1
        owner = np.where(is_factor, nodes, self.parent[1:])
        member = np.searchsorted(variables, np.where(is_factor, self.parent[1:], nodes))
        order = np.lexsort([self.edge[1:], owner])
        for kind in Kind:
            originals = self.original[factors][flat.kinds[self.original[factors]] == kind]
            links = order[flat.kinds[self.original[owner[order]]] == kind]
            if kind is Kind.TABLE:
                entries = flat.table_sizes[originals].sum()
                limits.within(limits.TABLE_ENTRIES, entries, "table entries in the tree")
                tables = flat.tables.end_to_end(originals)
                model.add_packed(kind, structure.arities[originals], member[links], tables)
            else:
                signs = flat.edge_negated[self.edge[1:][links]]
                model.add_packed(kind, structure.arities[originals], member[links], signs)
        return model

    def root_marginal(self, progress: Progress = silent) -> Floats | None:
        """By exact elimination on the tree. None if the tree has no weight."""
        return exact(self.unrolled(), progress=progress).marginals.get("0")

    def parallel_belief(self, progress: Progress = silent) -> Floats | None:
        """By `depth` parallel sweeps on the graph itself. None after a contradiction."""
        result = belief_propagation(
            self.graph,
            schedule="parallel",
            tol=0,
            max_sweeps=self.depth,
            progress=progress,
        )
        return result.marginals.get(self.graph.names[self.original[0]])

    def columns(self) -> Floats:
        """For a drawing: from 0 to 1, with each node centred over the leaves below it."""
        x = tree_points(self.parent)[:, 0]
        return np.asarray(x / (2 * x[0]))


def computation_tree(
    graph: FactorGraph,
    root: Variable,
    sweeps: int,
    most_nodes: int = MOST_NODES,
    progress: Progress = silent,
) -> ComputationTree:
    """The graph unrolled from `root`. Its `depth` is less than `sweeps` if more would not fit.

    >>> from bethelab.families import ring
    >>> tree = computation_tree(ring(3), "x1", 2)
    >>> tree.original[tree.level == 4].tolist()
    [2, 1]
    """
    if sweeps < 0:
        raise InputError(f"the number of sweeps must be 0 or more, not {sweeps}")
    found: list[TreeLevel] = []
    depth, count = sweeps, 0
    for level in islice(unfold(graph.structure, graph.index(root), most_nodes), 2 * sweeps + 1):
        if level is None:
            depth = (len(found) - 1) // 2
            break
        found.append(level)
        count += len(level.originals)
        progress(min(count / most_nodes, 1))
    del found[2 * depth + 1 :]
    originals, parents, edges = map(np.concatenate, zip(*found, strict=True))
    levels = np.repeat(np.arange(len(found)), [len(level.originals) for level in found])
    return ComputationTree(graph.copy(), depth, originals, levels, parents, edges)
