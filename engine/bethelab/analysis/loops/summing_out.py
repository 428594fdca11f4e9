"""Summing out leaves one at a time: the proof, by induction, that BP is exact on a tree.

Each variable holds weights wᵢ, at first the product of the factors on it alone. A leaf is a
variable that lies in at most one other factor. Summing it out leaves Z as it was:

    fₐ ← Σ_{xᵢ} fₐ wᵢ       and once fₐ has one variable j left, it is a message:   wⱼ ← wⱼ fₐ

On a forest only the number Z is left in the end. No variable on a loop ever becomes a leaf.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from bethelab.arrays import Floats, Ints
from bethelab.bp.snapshot import log_table
from bethelab.errors import InputError
from bethelab.layout.shapes import tree_points
from bethelab.model import AnyGraph, Structure, limits
from bethelab.model.flat import UNOBSERVED

MOST_VARIABLES = 150
_MOST_FACTORS, _MOST_ENTRIES = 600, 2**16


@dataclass(frozen=True, eq=False)
class RootedGraph:
    """A factor graph hung from a node. Node i is variable i, and node n + a is factor a.

    `nodes` are the variables and the factors that join several, from the top down. A root has the
    parent −1. Each of the `links` joins a variable and a factor; those on no path to a root close
    loops. `points` place the nodes, with leaves and levels 1 apart.
    """

    nodes: Ints
    parents: Ints
    links: Ints
    points: Floats

    @property
    def closes_loop(self) -> list[bool]:
        return [self.parents[i] != a and self.parents[a] != i for i, a in self.links.tolist()]


def can_hang(structure: Structure) -> bool:
    """Whether it is small enough to be taken apart node by node."""
    variables, factors = structure.variable_count, structure.factor_count
    return 0 < variables <= MOST_VARIABLES and factors <= _MOST_FACTORS


def central_variable(structure: Structure) -> int:
    """The middle of a longest path of a tree, from which it hangs least deep."""
    rooted = hang(structure)
    for _ in range(2):
        depths = rooted.points[: structure.variable_count, 1]
        path = [int(depths.argmax())]
        while (parent := int(rooted.parents[path[-1]])) >= 0:
            path.append(parent)
        rooted = hang(structure, path[0])
    return path[::2][len(path) // 4]


def hang(structure: Structure, root: int = 0) -> RootedGraph:
    """Breadth first. A factor on one variable stands for it, and other components hang beside."""
    count, is_joint = structure.variable_count, structure.arities > 1
    links = np.column_stack([structure.edge_variable, structure.edge_factor + count])
    neighbours: list[list[int]] = [[] for _ in range(count + structure.factor_count)]
    for variable, factor in links[is_joint[structure.edge_factor]].tolist():
        neighbours[variable].append(factor)
        neighbours[factor].append(variable)
    if root >= count and not is_joint[root - count]:
        root = int(structure.edge_variable[structure.edges_of_factor(root - count)].sum())
    parent_of: dict[int, int] = {}
    for start in (root, *range(count)):
        queue = [] if start in parent_of else [start]
        parent_of.setdefault(start, -1)
        for node in queue:
            queue += (children := [each for each in neighbours[node] if each not in parent_of])
            parent_of |= dict.fromkeys(children, node)
    nodes, rank = np.array(list(parent_of)), {node: i for i, node in enumerate(parent_of)}
    parents, points = np.full(len(neighbours), -1), np.zeros((len(neighbours), 2))
    parents[nodes] = list(parent_of.values())
    points[nodes] = tree_points(np.array([rank.get(each, -1) for each in parent_of.values()]))
    return RootedGraph(nodes, parents, links[is_joint[structure.edge_factor]], points)


@dataclass(frozen=True, eq=False)
class LeafSum:
    """One variable summed out. All arrays hold logarithms of weights, which are not normalised.

    `result` is Σ `table` × `weights` over the variable, which is the table's last axis. Without a
    `factor` the table is all ones. A result that is a message goes to the `receiver`, whose
    weights change from `before` to `after`.
    """

    variable: int
    weights: Floats
    factor: int | None
    table: Floats
    result: Floats
    receiver: int | None = None
    before: Floats | None = None
    after: Floats | None = None


class SummingOut:
    """What is left of a model as its leaves are summed out: Z = e^`ln_constant` Σ ∏ wᵢ ∏ fₐ.

    `weights` and `tables` hold the logarithms of those that are left, and `scopes` the tables'
    variables. On a forest, a factor that is the `root` stays to the end.

    >>> from bethelab.families import chain, ring
    >>> tree, loop = SummingOut(chain(10, J=0.5)), SummingOut(ring(5))
    >>> len(tree.finish()), round(tree.ln_z, 10), len(loop.finish()), loop.ln_z
    (10, 8.0125023682, 0, None)
    """

    def __init__(self, graph: AnyGraph, root: int = 0) -> None:
        flat = graph.freeze()
        structure, count = flat.structure, flat.structure.variable_count
        if count == 0:
            raise InputError("there is no variable to sum out")
        limits.within(MOST_VARIABLES, count, "variables to sum out one by one")
        limits.within(_MOST_FACTORS, structure.factor_count, "factors to sum out one by one")
        self.rooted = hang(structure, root)
        self.sums: list[LeafSum] = []
        self.ln_constant = 0.0
        self.weights: dict[int, Floats] = {}
        self.tables: dict[int, Floats] = {}
        self.scopes: dict[int, tuple[int, ...]] = {}
        self._kept_factor = -1 if any(self.rooted.closes_loop) else self.rooted.nodes[0] - count
        for variable, seen in enumerate(flat.observed.tolist()):
            states = np.arange(structure.cardinalities[variable])
            self.weights[variable] = np.where((states == seen) | (seen == UNOBSERVED), 0, -np.inf)
        for factor in range(structure.factor_count):
            scope = flat.factor(factor).scope
            entries = structure.cardinalities[list(scope)].prod(dtype=float)
            limits.within(_MOST_ENTRIES, entries, "entries in one table")
            self._place(factor, scope, log_table(flat, factor))

    @property
    def leaves(self) -> list[int]:
        """The variables that can be summed out now, the deepest first."""
        joined = [variable for scope in self.scopes.values() for variable in scope]
        degrees = np.bincount(np.array(joined, int), minlength=len(self.rooted.parents))
        leaves = [variable for variable in self.weights if degrees[variable] <= 1]
        return sorted(leaves, key=lambda leaf: tuple(self.rooted.points[leaf, ::-1] * [-1, 1]))

    @property
    def ln_z(self) -> float | None:
        """None until no variable is left."""
        return None if self.weights else self.ln_constant

    @property
    def ln_term_count(self) -> float:
        """The logarithm of the number of configurations that the sum still runs over."""
        return float(np.log([len(each) for each in self.weights.values()]).sum())

    def neighbours(self, variable: int) -> list[int]:
        """The variables that summing this one out would tie together in one table."""
        near = {other for scope in self.scopes.values() if variable in scope for other in scope}
        return sorted(near - {variable})

    def sum_out(self, variable: int) -> LeafSum:
        factors = [factor for factor, scope in self.scopes.items() if variable in scope]
        if variable not in self.weights or len(factors) > 1:
            raise InputError(f"variable {variable} is not a leaf")
        weights, factor = self.weights.pop(variable), next(iter(factors), None)
        scope: tuple[int, ...] = (variable,)
        table = np.zeros(len(weights))
        if factor is not None:
            scope, table = self.scopes.pop(factor), self.tables.pop(factor)
        table = np.moveaxis(table, scope.index(variable), -1)
        result = np.asarray(logsumexp(table + weights, axis=-1))
        absorbed = self._place(factor, tuple(each for each in scope if each != variable), result)
        self.sums.append(LeafSum(variable, weights, factor, table, result, *absorbed))
        return self.sums[-1]

    def finish(self) -> list[LeafSum]:
        """Sum out the deepest leaf until there is none. Returns all the sums so far."""
        while leaves := self.leaves:
            self.sum_out(leaves[0])
        return self.sums

    def stages(self, first: Sequence[int] = ()) -> list["SummingOut"]:
        """What is left now, and after each further sum until there is no leaf.

        The variables `first` go first, as long as each is a leaf in its turn.
        """
        stages, wanted = [self], list(first)
        while leaves := stages[-1].leaves:
            if not wanted or wanted[0] not in leaves:
                wanted = leaves[:1]
            stage = copy.copy(last := stages[-1])
            stage.sums, stage.weights = [*last.sums], {**last.weights}
            stage.tables, stage.scopes = {**last.tables}, {**last.scopes}
            stage.sum_out(wanted.pop(0))
            stages.append(stage)
        return stages

    def _place(
        self, factor: int | None, scope: tuple[int, ...], table: Floats
    ) -> tuple[int, Floats, Floats] | tuple[()]:
        """Keep a table, or absorb it. Returns the variable that did, with its two weights."""
        if factor is None or not scope:
            self.ln_constant += float(table)
        elif len(scope) > 1 or factor == self._kept_factor:
            self.scopes[factor], self.tables[factor] = scope, table
        else:
            before = self.weights[scope[0]]
            self.weights[scope[0]] = before + table
            return scope[0], before, self.weights[scope[0]]
        return ()


def shares(log_weights: Floats) -> Floats:
    """Weights over their sum, or zeros if that is zero."""
    total = logsumexp(log_weights)
    return np.asarray(np.exp(log_weights - (total if total > -np.inf else 0)))
