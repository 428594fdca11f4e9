"""A factor graph read as a matrix of constraints, as codes and formulas are written."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of, place_in_row, starts_of
from bethelab.caching import cached_property
from bethelab.model.factor import Kind
from bethelab.model.flat import FlatGraph
from bethelab.model.strides import table_strides

UNDECIDED = -1
_TIE = 1e-9


class Satisfaction(IntEnum):
    """Whether a constraint holds, given some of its variables."""

    OPEN = 0  # it depends on a variable that is undecided
    SATISFIED = 1
    VIOLATED = 2


@dataclass(frozen=True, eq=False)
class ConstraintMatrix:
    """A column for each variable, and a row for each factor that is not a prior.

    A prior is a variable's first table of its own: what a channel says of a bit, or a literal's
    weight. A table on two-state variables that forbids one configuration counts as a clause.

    >>> from bethelab.families import hamming
    >>> matrix = ConstraintMatrix(hamming(3).freeze())
    >>> word = np.array([0, 0, 0, 0, 1, 0, 0])
    >>> (matrix.satisfaction(word) == Satisfaction.VIOLATED).tolist()
    [True, False, True]
    """

    flat: FlatGraph

    @cached_property
    def priors(self) -> Ints:
        """Each variable's prior, or −1."""
        structure = self.flat.structure
        tables = np.flatnonzero((structure.arities == 1) & (self.flat.kinds == Kind.TABLE))[::-1]
        priors = np.full(structure.variable_count, -1)
        priors[structure.edge_variable[structure.edge_start[tables]]] = tables
        return priors

    @cached_property
    def rows(self) -> Ints:
        """The factor of each row."""
        is_row = np.ones(self.flat.structure.factor_count, bool)
        is_row[self.priors[self.priors >= 0]] = False
        return np.flatnonzero(is_row)

    @cached_property
    def row_of_factor(self) -> Ints:
        """−1 for a prior."""
        rows = np.full(self.flat.structure.factor_count, -1)
        rows[self.rows] = np.arange(len(self.rows))
        return rows

    @cached_property
    def wanted(self) -> Ints:
        """For each edge of a clause, the state that makes its literal true. For others, −1."""
        flat, structure = self.flat, self.flat.structure
        is_literal = flat.kinds[structure.edge_factor] == Kind.CLAUSE
        wanted = np.where(is_literal, 1 - flat.edge_negated, -1)
        tables = self.rows[
            (flat.kinds[self.rows] == Kind.TABLE) & (structure.arities[self.rows] > 0)
        ]
        store = flat.tables
        zeros = np.flatnonzero(store.entries == 0)
        if len(tables) == 0 or len(zeros) == 0:
            return wanted
        not_binary = structure.cardinalities[structure.edge_variable] != 2
        tables = np.setdiff1d(tables, structure.edge_factor[not_binary], assume_unique=True)
        first = zeros.searchsorted(store.first[tables])
        end = zeros.searchsorted(store.first[tables] + store.sizes[tables])
        tables, zero = tables[end - first == 1], zeros[first[end - first == 1]]
        arities = structure.arities[tables]
        if len(tables):
            owners, which = store.distinct(tables)
            weights, sizes = store.end_to_end(owners), store.sizes[owners]
            starts = starts_of(sizes)[:-1]
            largest = np.repeat(np.maximum.reduceat(weights, starts), sizes)
            is_clause = (np.add.reduceat(weights == largest, starts, dtype=int) == sizes - 1)[which]
            digits = np.repeat(arities - 1, arities) - place_in_row(starts_of(arities))
            forbidden = np.repeat(zero - store.first[tables], arities) >> digits & 1
            edges = elements_of(structure.edge_start, tables)
            wanted[edges] = np.where(np.repeat(is_clause, arities), 1 - forbidden, -1)
        return wanted

    @cached_property
    def kinds(self) -> Ints:
        """The `Kind` of each factor, with tables that count as clauses among those."""
        kinds = self.flat.kinds.astype(np.int64)
        kinds[self.flat.structure.edge_factor[self.wanted >= 0]] = Kind.CLAUSE
        return kinds

    @cached_property
    def _strides(self) -> Ints:
        return table_strides(self.flat)

    @property
    def is_code_or_formula(self) -> bool:
        """Whether all factors that join variables are checks or clauses, and there is one."""
        kinds = self.kinds[self.flat.structure.arities > 1]
        return len(kinds) > 0 and bool((kinds != Kind.TABLE).all())

    @cached_property
    def row_kind(self) -> Kind:
        """The kind that most rows are of."""
        return Kind(int(np.bincount(self.kinds[self.rows], minlength=1).argmax()))

    def prior_distributions(self, variables: Ints) -> tuple[Floats, Ints]:
        """The priors of these variables as probabilities, end to end, and where each starts."""
        tables = self.priors[variables]
        sizes = self.flat.table_sizes[tables]
        weights, starts = self.flat.tables.end_to_end(tables), starts_of(sizes)
        largest = np.repeat(np.maximum.reduceat(weights, starts[:-1]), sizes)
        weights = np.divide(weights, largest, out=np.ones(len(weights)), where=largest > 0)
        return weights / np.repeat(np.add.reduceat(weights, starts[:-1]), sizes), starts

    def decisions(self, beliefs: Floats) -> Ints:
        """Each variable's likeliest state, or `UNDECIDED` in a tie."""
        starts = self.flat.structure.state_start
        if len(beliefs) == 0:
            return np.empty(0, np.int64)
        largest = np.repeat(np.maximum.reduceat(beliefs, starts[:-1]), np.diff(starts))
        is_best = beliefs >= largest - _TIE
        states = np.add.reduceat(is_best * place_in_row(starts), starts[:-1])
        return np.where(np.add.reduceat(is_best, starts[:-1], dtype=int) == 1, states, UNDECIDED)

    def satisfaction(self, decisions: Ints) -> Ints:
        """The `Satisfaction` of each factor. A table is violated where its weight is zero."""
        flat, structure = self.flat, self.flat.structure
        states = decisions[structure.edge_variable]

        def per_factor(values: Ints) -> Ints:
            return np.bincount(structure.edge_factor, values, structure.factor_count).astype(int)

        holds = per_factor(states ^ flat.edge_negated) % 2 == 0
        tables = np.flatnonzero(flat.kinds == Kind.TABLE)
        entries = per_factor(states.clip(0) * self._strides)[tables]
        holds[tables] = flat.tables.entries[flat.tables.first[tables] + entries] > 0
        is_clause = self.kinds == Kind.CLAUSE
        has_true_literal = per_factor((states == self.wanted) & (states != UNDECIDED)) > 0
        holds[is_clause] = has_true_literal[is_clause]
        is_open = (per_factor(states == UNDECIDED) > 0) & ~has_true_literal
        closed = np.where(holds, Satisfaction.SATISFIED, Satisfaction.VIOLATED)
        return np.where(is_open, Satisfaction.OPEN, closed)
