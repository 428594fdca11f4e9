"""A factor graph read as a Bayesian network, and the edits that keep it one.

The arrows are read from the tables and stored nowhere, so they survive every file format.
"""

import math
from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Bools, Floats, Ints, elements_of
from bethelab.caching import cached_property
from bethelab.errors import InputError
from bethelab.model import limits
from bethelab.model.factor import Factor, Kind
from bethelab.model.flat import FlatGraph
from bethelab.model.graph import FactorGraph
from bethelab.model.strides import table_strides
from bethelab.model.structure import Structure

NO_CHILD = -1

_ROWS_CHECKED = 16
_ROUNDING = 0.05
_LEAST_SHARE = 0.6
_LONGEST_TABLE_NAME = 32


@dataclass(frozen=True, eq=False)
class BayesianNetwork:
    """The conditional tables of a model, and the arrows that they imply.

    Factor a is the table P(`children[a]` | the rest of its scope), or has `NO_CHILD`.
    No variable has two tables. If `is_complete`, each has one and the arrows form no cycle.

    >>> from bethelab.families.examples import example
    >>> graph = example("sprinkler")
    >>> network = BayesianNetwork.of(graph.freeze())
    >>> network.is_complete, graph.names[network.parents_of(graph.index("grass"))].tolist()
    (True, ['sprinkler', 'rain'])
    """

    structure: Structure
    children: Ints
    is_complete: bool

    @classmethod
    def of(cls, flat: FlatGraph) -> "BayesianNetwork":
        """Any model can be read so: a table is a variable's if it sums to 1 over that variable.

        Where the wiring alone is a network's, most tables will do: files fold evidence into some.
        """
        structure, sums_to_one = flat.structure, _sums_to_one(flat)
        owners = structure.edge_factor
        children = _peel(structure, structure.arities > 0)
        if children is not None and (flat.kinds == Kind.TABLE).all():
            checked = (structure.edge_variable == children[owners]) & (
                structure.arities[owners] > 1
            )
            if checked.any() and sums_to_one[checked].mean() >= _LEAST_SHARE:
                return cls(structure, children, True)

        # A table is that of the last variable that suits it, and a variable takes its widest.
        edges = np.flatnonzero(sums_to_one)
        edges = edges[np.diff(owners[edges], append=-1) != 0]
        edges = edges[np.argsort(-structure.arities[owners[edges]], kind="stable")]
        variables, first = np.unique(structure.edge_variable[edges], return_index=True)
        children = np.full(structure.factor_count, NO_CHILD)
        children[owners[edges[first]]] = variables
        return cls(structure, children, _peel(structure, children != NO_CHILD) is not None)

    @cached_property
    def tables(self) -> Ints:
        """Each variable's table, or −1."""
        tables = np.full(self.structure.variable_count, -1)
        conditional = np.flatnonzero(self.children != NO_CHILD)
        tables[self.children[conditional]] = conditional
        return tables

    @cached_property
    def arrows(self) -> Ints:
        """The edges that join a parent to its child's table."""
        children = self.children[self.structure.edge_factor]
        return np.flatnonzero((children != NO_CHILD) & (children != self.structure.edge_variable))

    @cached_property
    def tails(self) -> Ints:
        """The parent of each arrow."""
        return self.structure.edge_variable[self.arrows]

    @cached_property
    def heads(self) -> Ints:
        """The child of each arrow."""
        return self.children[self.structure.edge_factor[self.arrows]]

    def parents_of(self, variable: int) -> Ints:
        return np.extract(self.heads == variable, self.tails)

    def ancestors(self, variable: int) -> Bools:
        """Whether each variable is this one, or has a path of arrows to it."""
        found, newest = np.zeros(self.structure.variable_count, bool), np.array([variable])
        while len(newest):
            found[newest] = True
            tables = self.tables[newest]
            edges = elements_of(self.structure.edge_start, tables[tables >= 0])
            parents = np.unique(self.structure.edge_variable[edges])
            newest = parents[~found[parents]]
        return found


def find_network(flat: FlatGraph) -> BayesianNetwork | None:
    """The model as a Bayesian network, if it is one and has an arrow.

    It may hold further tables on one variable, which are soft evidence.
    """
    structure = flat.structure
    if not 0 < np.count_nonzero(structure.arities > 1) < structure.variable_count:
        return None
    network = BayesianNetwork.of(flat)
    others = structure.arities[network.children == NO_CHILD]
    return network if network.is_complete and (others <= 1).all() else None


def table_name(child: str, parents: list[str]) -> str:
    """Such as P(wet | rain, sprinkler). A long list of parents is left out."""
    name = f"P({child} | {', '.join(parents)})" if parents else f"P({child})"
    return f"P({child} | …)" if parents and len(name) > _LONGEST_TABLE_NAME else name


def add_prior(graph: FactorGraph, variable: int) -> int:
    """Give a variable a uniform table of its own, and return that factor."""
    states = graph.cardinality(variable)
    name = table_name(graph.names[variable], [])
    return graph.add_factor([variable], np.full(states, 1 / states), name=name)


def add_arrow(graph: FactorGraph, parent: int, child: int) -> int:
    """Add a parent to the child's table, and return that factor. No probability changes yet."""
    network = BayesianNetwork.of(graph.freeze())
    if parent in network.parents_of(child):
        raise InputError(f"{graph.names[parent]} is already a parent of {graph.names[child]}")
    if network.ancestors(parent)[child]:
        raise InputError(
            f"an arrow from {graph.names[parent]} to {graph.names[child]} would close a cycle"
        )
    factor = int(network.tables[child]) if network.tables[child] >= 0 else add_prior(graph, child)
    parents, table = _child_last(graph.factor(factor), child)
    shape = (*table.shape[:-1], graph.cardinality(parent), table.shape[-1])
    limits.within(limits.TABLE_ENTRIES, math.prod(shape), "entries in one table")
    _set_table(
        graph, factor, [*parents, parent], child, np.broadcast_to(table[..., None, :], shape)
    )
    return factor


def remove_arrows(graph: FactorGraph, variables: Ints, edges: Ints) -> Ints:
    """Cut those of these edges that are arrows, and all arrows that leave these variables.

    A child's table is averaged over the parents that it loses. Returns the variables' own
    tables, which should go when they do.
    """
    network = BayesianNetwork.of(graph.freeze())
    cut = np.isin(network.arrows, edges) | np.isin(network.tails, variables)
    cut &= ~np.isin(network.heads, variables)
    for child in np.unique(network.heads[cut]).tolist():
        factor, lost = int(network.tables[child]), network.tails[cut & (network.heads == child)]
        parents, table = _child_last(graph.factor(factor), child)
        table = table.mean(axis=tuple(parents.index(parent) for parent in lost.tolist()))
        _set_table(graph, factor, [p for p in parents if p not in lost], child, table)
    own = network.tables[variables]
    return np.asarray(own[own >= 0])


def _child_last(factor: Factor, child: int) -> tuple[list[int], Floats]:
    parents = [variable for variable in factor.scope if variable != child]
    return parents, np.moveaxis(factor.table(), factor.scope.index(child), -1)


def _set_table(
    graph: FactorGraph, factor: int, parents: list[int], child: int, table: Floats
) -> None:
    """A name that spells out the old parents follows the new ones."""
    graph.replace_factors({factor: Factor(Kind.TABLE, (*parents, child), table.copy())})
    if graph.factor_name(factor).startswith("P("):
        graph.rename_factor(factor, table_name(graph.names[child], graph.names[parents].tolist()))


def _sums_to_one(flat: FlatGraph) -> Bools:
    """For each edge: whether a spread of its table's rows along that variable sum to 1, or 0."""
    structure = flat.structure
    states = structure.cardinalities[structure.edge_variable]
    strides = table_strides(flat)
    result = np.zeros(structure.edge_count, bool)
    for count in np.unique(states[strides > 0]).tolist():
        edges = np.flatnonzero((strides > 0) & (states == count))
        owners, stride = structure.edge_factor[edges], strides[edges]
        rows, passed = flat.table_sizes[owners] // count, np.ones(len(edges), bool)
        for sample in range(_ROWS_CHECKED):
            outer, inner = np.divmod((sample * rows // _ROWS_CHECKED)[passed], stride[passed])
            first = flat.tables.first[owners[passed]] + outer * stride[passed] * count + inner
            entries = flat.tables.entries[first[:, None] + stride[passed, None] * np.arange(count)]
            sums = np.minimum(entries, 2).sum(axis=1)
            passed[passed] = (np.abs(sums - 1) <= _ROUNDING) | (sums == 0)
        result[edges] = passed
    return result


def _peel(structure: Structure, is_table: Bools) -> Ints | None:
    """The children, if these factors can be the tables of a network on all the variables.

    A variable in one table only is that table's child. Take both away, and go on.
    """
    count = structure.variable_count
    if np.count_nonzero(is_table) != count:
        return None
    kept = is_table[structure.edge_factor]
    members, owners = structure.edge_variable[kept], structure.edge_factor[kept]
    degrees = np.bincount(members, minlength=count).tolist()
    remaining = np.bincount(members, owners, count).astype(np.int64).tolist()  # sums of factors
    scopes, starts = structure.edge_variable.tolist(), structure.edge_start.tolist()
    children = np.full(structure.factor_count, NO_CHILD)
    leaves = [variable for variable, degree in enumerate(degrees) if degree == 1]
    for leaf in leaves:
        if degrees[leaf] != 1:
            return None
        factor = remaining[leaf]
        children[factor] = leaf
        for variable in scopes[starts[factor] : starts[factor + 1]]:
            degrees[variable] -= 1
            remaining[variable] -= factor
            if degrees[variable] == 1:
                leaves.append(variable)
    return children if len(leaves) == count else None
