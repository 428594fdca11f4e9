"""A model read as a formula in conjunctive normal form."""

from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Bools, Ints, row_of_each, starts_of
from bethelab.caching import cached_property
from bethelab.errors import InputError
from bethelab.model import Factor, FactorGraph, FlatGraph, Kind, limits
from bethelab.model.flat import UNOBSERVED

LONGEST_PARITY = 12
ClauseArrays = tuple[Ints, Ints, Ints, Ints]


@dataclass(frozen=True, eq=False)
class Clauses:
    """Clauses as arrays: a holds `literals[start[a]:start[a + 1]]`, with xᵢ as 2i, ¬xᵢ as 2i + 1.

    A partial assignment, `values`, has 0 (false), 1 (true) or `UNOBSERVED` for each variable.
    """

    variable_count: int
    start: Ints
    literals: Ints

    def __len__(self) -> int:
        return len(self.start) - 1

    @cached_property
    def owners(self) -> Ints:
        """The clause of each entry of `literals`."""
        return row_of_each(self.start)

    @cached_property
    def arrays(self) -> ClauseArrays:
        """For kernels: `start` and `literals`, then the like for the clauses of each literal."""
        counts = np.bincount(self.literals, minlength=2 * self.variable_count)
        occurrences = self.owners[np.argsort(self.literals, kind="stable")]
        return self.start, self.literals, starts_of(counts), occurrences

    def clause(self, index: int) -> Factor:
        variables, negated = np.divmod(self.literals[self.start[index] : self.start[index + 1]], 2)
        return Factor(Kind.CLAUSE, tuple(variables.tolist()), None, tuple((negated == 1).tolist()))

    def open_variables(self, index: int, values: Ints) -> Ints | None:
        """The free variables that could still satisfy one clause. None if it is satisfied."""
        variables, negated = np.divmod(self.literals[self.start[index] : self.start[index + 1]], 2)
        if (values[variables] == 1 - negated).any():
            return None
        return np.extract(values[variables] == UNOBSERVED, variables)

    def tally(self, values: Ints) -> tuple[Bools, Ints]:
        """Whether each clause has a true literal, and how many of its literals are free."""
        of_literals = values[self.literals >> 1]
        true, free = of_literals == 1 - (self.literals & 1), of_literals == UNOBSERVED
        return (
            np.bincount(self.owners[true], minlength=len(self)) > 0,
            np.bincount(self.owners[free], minlength=len(self)),
        )

    def simplified(self, values: Ints) -> tuple["Clauses", Bools]:
        """Without satisfied clauses and false literals; and which entries of `literals` stay."""
        satisfied, free = self.tally(values)
        kept = ~satisfied[self.owners] & (values[self.literals >> 1] == UNOBSERVED)
        return Clauses(self.variable_count, starts_of(free[~satisfied]), self.literals[kept]), kept


@dataclass(frozen=True, eq=False)
class Formula:
    """The clauses of a model, and the factor that each came from.

    `open_clauses` of them are not satisfied by the observations. With `is_weighted`, Z is the
    total weight of the solutions rather than their number.
    """

    flat: FlatGraph
    clauses: Clauses
    factors: Ints
    open_clauses: int
    is_weighted: bool

    @classmethod
    def of(cls, graph: FactorGraph) -> "Formula":
        """Read a model as clauses: one for each configuration that a table or check forbids.

        The variables must have two states, and only a table on one variable may prefer one
        allowed configuration to another.

        >>> graph = FactorGraph()
        >>> _ = graph.add_variables(["a", "b"]), graph.add_factor(["a", "b"], [[1, 0], [1, 1]])
        >>> Formula.of(graph).clauses.clause(0).in_words(lambda i: graph.names[i])
        '(a ∨ ¬b)'
        """
        flat, structure = graph.freeze(), graph.structure
        if not graph.variable_count:
            raise InputError("this model is not a formula: it has no variables")
        for variable in np.flatnonzero(structure.cardinalities != 2)[:1]:
            name = graph.names[variable]
            raise InputError(f"this model is not a formula: {name!r} does not have two states")
        is_clause = flat.kinds == Kind.CLAUSE
        literals = 2 * structure.edge_variable + flat.edge_negated
        factors, pieces = [np.flatnonzero(is_clause)], [literals[is_clause[structure.edge_factor]]]
        for kind, forbidden in ((Kind.TABLE, _zeros_of_tables), (Kind.PARITY, _odd_states)):
            for shape, rows in structure.by_shape(np.flatnonzero(flat.kinds == kind)).items():
                which, states = forbidden(graph, rows, len(shape))
                factors.append(rows[which])
                pieces.append((2 * structure.scopes(rows)[which] + states).ravel())
        origins = np.concatenate(factors)
        start = starts_of(structure.arities[origins])
        is_weighted = bool(((flat.log_weights != 0) & (flat.weights > 0)).any())
        clauses = Clauses(graph.variable_count, start, np.concatenate(pieces))
        open_clauses = int(np.count_nonzero(~clauses.tally(flat.observed)[0]))
        return cls(flat, clauses, origins, open_clauses, is_weighted)

    @property
    def alpha(self) -> float:
        """Clauses per variable."""
        return len(self.clauses) / self.clauses.variable_count

    @cached_property
    def lengths(self) -> tuple[int, int]:
        """The literals in the shortest clause and in the longest. In K-SAT both are K."""
        lengths = np.diff(self.clauses.start)
        return (int(lengths.min()), int(lengths.max())) if len(lengths) else (0, 0)


def _zeros_of_tables(graph: FactorGraph, factors: Ints, arity: int) -> tuple[Ints, Ints]:
    """For each zero, its table's place among `factors`, and the states that lead to it."""
    flat = graph.freeze()
    tables = flat.weights[flat.table_start[factors, None] + np.arange(2**arity)]
    if arity > 1:
        is_soft = ((tables > 0) & (tables < tables.max(axis=1, keepdims=True))).any(axis=1)
        for factor in factors[is_soft][:1].tolist():
            name = graph.factor_name(factor)
            raise InputError(f"this model is not a formula: {name!r} is a table of unequal weights")
    which, entries = np.nonzero(tables == 0)
    limits.within(limits.EDGES, len(which) * arity, "literals")
    return which, _digits(entries, arity)


def _odd_states(graph: FactorGraph, factors: Ints, arity: int) -> tuple[Ints, Ints]:
    """As `_zeros_of_tables`: a parity check forbids an odd number of true literals."""
    if arity > LONGEST_PARITY:
        raise InputError(
            f"the parity check {graph.factor_name(int(factors[0]))!r} has {arity} variables;"
            f" only those of up to {LONGEST_PARITY} are written out as clauses"
        )
    limits.within(limits.EDGES, len(factors) * arity * 2 ** (arity - 1), "literals")
    edges = graph.structure.edge_start[factors, None] + np.arange(arity)
    negations = graph.freeze().edge_negated[edges].sum(axis=1)
    states = _digits(np.arange(2**arity), arity)
    which, entries = np.nonzero(negations[:, None] % 2 != states.sum(axis=1) % 2)
    return which, states[entries]


def _digits(entries: Ints, arity: int) -> Ints:
    return (entries[:, None] >> np.arange(arity)[::-1]) & 1
