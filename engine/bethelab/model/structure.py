"""The structure of a factor graph: which factors are joined to which variables, without tables."""

from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Ints, read_only, row_of_each, starts_of, unpickle_read_only
from bethelab.caching import cached_property
from bethelab.errors import InputError


@dataclass(frozen=True, eq=False)
class Structure:
    """The bipartite graph, as arrays. Edges are numbered factor by factor, in scope order.

    A graph keeps the same `Structure` object through edits of tables, observations and β, so
    whatever depends on the structure alone can be cached against it.
    """

    cardinalities: Ints
    arities: Ints
    edge_variable: Ints
    __setstate__ = unpickle_read_only

    @property
    def variable_count(self) -> int:
        return len(self.cardinalities)

    @property
    def factor_count(self) -> int:
        return len(self.arities)

    @property
    def edge_count(self) -> int:
        return len(self.edge_variable)

    @cached_property
    def edge_start(self) -> Ints:
        """Factor a owns the edges from `edge_start[a]` up to `edge_start[a + 1]`."""
        return read_only(starts_of(self.arities))

    @cached_property
    def edge_factor(self) -> Ints:
        return read_only(row_of_each(self.edge_start))

    @cached_property
    def degrees(self) -> Ints:
        """dᵢ: the number of factors at each variable, unary ones too."""
        return read_only(np.bincount(self.edge_variable, minlength=self.variable_count))

    @cached_property
    def variable_edges(self) -> Ints:
        """All edges, grouped by variable; `variable_edge_start` tells where each group starts."""
        return read_only(np.argsort(self.edge_variable, kind="stable"))

    @cached_property
    def variable_edge_start(self) -> Ints:
        return read_only(starts_of(self.degrees))

    @cached_property
    def state_start(self) -> Ints:
        """The layout of an array with one number for each state of each variable."""
        return read_only(starts_of(self.cardinalities))

    @cached_property
    def message_start(self) -> Ints:
        """The layout of an array with one message for each edge."""
        return read_only(starts_of(self.cardinalities[self.edge_variable]))

    def same_as(self, other: "Structure") -> bool:
        return self is other or (
            np.array_equal(self.cardinalities, other.cardinalities)
            and np.array_equal(self.arities, other.arities)
            and np.array_equal(self.edge_variable, other.edge_variable)
        )

    def edges_of_factor(self, factor: int) -> slice:
        return _row(self.edge_start, factor)

    def edges_of_variable(self, variable: int) -> Ints:
        return self.variable_edges[_row(self.variable_edge_start, variable)]

    def scopes(self, factors: Ints) -> Ints:
        """One row of variables for each of these factors, which must have one arity."""
        arities = self.arities[factors]
        if (arities != arities[0]).any():
            raise InputError("the factors must all have the same number of variables")
        return self.edge_variable[self.edge_start[factors, None] + np.arange(arities[0])]

    def by_shape(self, factors: Ints) -> dict[tuple[int, ...], Ints]:
        """These factors, grouped by the shape of their tables."""
        groups = {}
        for arity in np.unique(self.arities[factors]):
            rows = factors[self.arities[factors] == arity]
            shapes = self.cardinalities[self.scopes(rows)]
            while len(rows):
                same = (shapes == shapes[0]).all(axis=1)
                groups[tuple(shapes[0].tolist())] = rows[same]
                rows, shapes = rows[~same], shapes[~same]
        return groups

    def factors_at(self, variables: Ints) -> tuple[Ints, Ints]:
        """The factors that hold any of these variables, and how many each holds.

        It needs no `variable_edges`, which a graph that has just been edited would have to sort.
        """
        edges = np.flatnonzero(np.isin(self.edge_variable, variables))
        return np.unique(self.edge_start.searchsorted(edges, "right") - 1, return_counts=True)

    def factors_within(self, variables: Ints) -> Ints:
        """The factors whose scope is not empty and lies among these variables."""
        inside = np.zeros(self.variable_count, bool)
        inside[variables] = True
        count = np.bincount(self.edge_factor[inside[self.edge_variable]], None, self.factor_count)
        return np.flatnonzero((count == self.arities) & (count > 0))

    def inputs_of(self, message: int) -> tuple[Ints, int]:
        """The messages that a message is computed from, and the one that it leaves out.

        Message `edge` goes to the edge's factor, and `edge_count + edge` to its variable.
        """
        back, edge = divmod(message, self.edge_count)
        if back:
            edges = np.r_[self.edges_of_factor(self.edge_factor[edge])]
            return edges[edges != edge], edge
        edges = self.edges_of_variable(self.edge_variable[edge])
        return edges[edges != edge] + self.edge_count, edge + self.edge_count

    def states_of(self, variable: int) -> slice:
        return _row(self.state_start, variable)

    def message_of(self, edge: int) -> slice:
        return _row(self.message_start, edge)


def _row(starts: Ints, row: int) -> slice:
    return slice(int(starts[row]), int(starts[row + 1]))
