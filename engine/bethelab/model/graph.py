"""The named, editable factor graph."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bethelab.arrays import Floats, Ints, Objects
from bethelab.errors import InputError
from bethelab.model import limits
from bethelab.model.column import Column
from bethelab.model.factor import Factor, Kind
from bethelab.model.flat import FlatGraph
from bethelab.model.notebook import graph_table
from bethelab.model.packed import (
    PackedFactors,
    as_indices,
    as_weights,
    checked_factor,
    checked_factors,
)
from bethelab.model.settings import RunSettings
from bethelab.model.structure import Structure
from bethelab.model.variables import Variable, Variables, is_listing

Position = tuple[float, float]

LOOK_NAMES = ("factors", "edges", "cards", "matrix", "pixels", "board")
"""The ways in which the window can draw a graph."""


class FactorGraph(Variables):
    """A model p(x) = (1/Z) ∏ₐ fₐ(xₐ)^β over discrete variables.

    A variable is given by its name or its index, a factor by its index. A call that raises
    `InputError` leaves the graph as it was.

    >>> graph = FactorGraph()
    >>> graph.add_variable("rain", ["no", "yes"])
    0
    >>> graph.add_variable("wet", 2)
    1
    >>> graph.add_factor(["rain", "wet"], [[0.9, 0.1], [0.2, 0.8]])
    0
    >>> graph.observe("rain", "yes")
    >>> graph.observations
    {'rain': 'yes'}
    """

    def __init__(self) -> None:
        super().__init__()
        self.settings = RunSettings()
        # What the model stands for, such as a picture and its noise. Replace it, never edit it.
        self.application: Mapping[str, str | float] = {}
        self._beta = 1.0
        self._look: str | None = None
        self._factors = _columns_of(PackedFactors.of([]))
        self._factor_names = Column.empty(object)
        self._factor_positions = Column.empty(float, 2)
        self._structure: Structure | None = None
        self._flat: FlatGraph | None = None

    def __repr__(self) -> str:
        return f"<FactorGraph: {self.variable_count} variables, {self.factor_count} factors>"

    def _repr_html_(self) -> str:
        return graph_table(self)

    def copy(self) -> "FactorGraph":
        """An independent graph, in O(1): the two share each array until one of them edits it."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self) | _shared(vars(self)))
        twin._factors = _shared(self._factors)
        twin._shares_index = self._shares_index = True
        return twin

    __copy__ = copy

    def adopt(self, other: "FactorGraph") -> None:
        """Become a copy of another graph."""
        vars(self).update(vars(other.copy()))

    @property
    def look(self) -> str | None:
        """How the window draws the graph: one of `LOOK_NAMES`, or None for what suits it."""
        return self._look

    @look.setter
    def look(self, name: str | None) -> None:
        if name is not None and name not in LOOK_NAMES:
            raise InputError(f"there is no look {name!r}; the looks are {', '.join(LOOK_NAMES)}")
        self._look = name

    # The frozen form

    @property
    def beta(self) -> float:
        """The inverse temperature that methods use unless they are given another."""
        return self._beta

    @beta.setter
    def beta(self, beta: float) -> None:
        self._beta, self._flat = _checked_beta(beta), None

    @property
    def structure(self) -> Structure:
        if self._structure is None:
            columns = self._cardinalities, self._factors["arities"], self._factors["variables"]
            self._structure = Structure(*(column.view() for column in columns))
        return self._structure

    def freeze(self, beta: float | None = None) -> FlatGraph:
        """The model as it is now. It is the same object until an edit changes the maths."""
        if self._flat is None:
            self._flat = self._packed().flat(self.structure, self._observed.view(), self._beta)
        if beta is None or _checked_beta(beta) == self._beta:
            return self._flat
        return replace(self._flat, beta=float(beta))

    def _packed(self) -> PackedFactors:
        return PackedFactors(**{name: column.view() for name, column in self._factors.items()})

    def _changed(self, *, structure: bool) -> None:
        self._flat = None
        if structure:
            self._structure = None

    # Reading factors

    @property
    def factor_count(self) -> int:
        return len(self._factor_names)

    def factor(self, index: int) -> Factor:
        return self.freeze().factor(self._factor_index(index))

    @property
    def factor_names(self) -> Objects:
        """The names that factors were given; None for the others."""
        return self._factor_names.view()

    def factor_name(self, index: int) -> str:
        """The name given to a factor, or else f0, f1, …"""
        return self._factor_names[self._factor_index(index)] or f"f{index}"

    @property
    def factor_positions(self) -> Floats:
        """One row of x, y for each factor; NaN for a factor that follows its variables."""
        return self._factor_positions.view()

    def _factor_index(self, index: int) -> int:
        if not (isinstance(index, Integral) and 0 <= index < self.factor_count):
            raise InputError(f"there is no factor {index!r}")
        return index

    # Adding factors

    def add_factor(
        self,
        scope: Sequence[Variable],
        table: ArrayLike,
        *,
        log: bool = False,
        name: str | None = None,
        position: Position | None = None,
    ) -> int:
        """Add a table of weights, its axes in scope order, and return the factor's index.

        With `log`, the table holds the weights' logarithms, and −∞ for a weight of zero.
        """
        factor = Factor(Kind.TABLE, self._scope(scope), as_weights(table, log))
        return self.add(factor, name=name, position=position)

    def add_parity(self, scope: Sequence[Variable], *, odd: bool = False) -> int:
        """Require that an even (or odd) number of these variables be in state 1."""
        indices = self._scope(scope)
        if not indices:
            return self.add_factor((), float(not odd))
        return self.add(Factor(Kind.PARITY, indices, None, (odd,) + (False,) * (len(indices) - 1)))

    def add_clause(self, scope: Sequence[Variable], negated: Sequence[bool] | None = None) -> int:
        """Require that one of these variables be in state 1, or in state 0 where `negated`."""
        signs = (False,) * len(scope) if negated is None else tuple(map(bool, negated))
        return self.add(Factor(Kind.CLAUSE, self._scope(scope), None, signs))

    def add(
        self, factor: Factor, *, name: str | None = None, position: Position | None = None
    ) -> int:
        """Add a factor of any kind."""
        packed = PackedFactors.of([self._checked(factor)])
        place = self._checked_positions(position, 1)
        return self._append(packed, self._checked_text(name), place)[0]

    def add_factors(self, scopes: ArrayLike, tables: ArrayLike, *, log: bool = False) -> range:
        """Add many tables of one shape. `scopes` holds variable indices, one row for each factor.

        `tables` is one table for each row, or a single table for them all, which is then
        stored once. `log` is as in `add_factor`.
        """
        return self._append(self._checked_tables(scopes, as_weights(tables, log)), None, math.nan)

    def add_packed(
        self,
        kind: Kind,
        arities: ArrayLike,
        variables: ArrayLike,
        data: ArrayLike,
        which: ArrayLike | None = None,
    ) -> range:
        """Add many factors of one kind and any shapes, their scopes end to end in `variables`.

        `data` holds the tables end to end (last variable fastest), or for parity checks and
        clauses whether each literal is negated. If factors share tables, `which` has the number of
        each factor's table, and `data` has each table once, in the order of their first use.
        """
        packed = checked_factors(
            self._cardinalities.view(),
            kind,
            as_indices(arities, "arities").ravel(),
            as_indices(variables, "variable indices").ravel(),
            (as_weights(data) if kind is Kind.TABLE else np.asarray(data, bool)).ravel(),
            None if which is None else as_indices(which, "table numbers").ravel(),
        )
        return self._append(packed, None, math.nan)

    def _scope(self, scope: Sequence[Variable]) -> tuple[int, ...]:
        if not is_listing(scope):
            raise InputError(f"a scope is a list of variables in order, not {scope!r}")
        return tuple(map(self.index, scope))

    def _checked(self, factor: Factor) -> Factor:
        return checked_factor(factor, tuple(map(self.cardinality, factor.scope)))

    def _checked_tables(self, scopes: ArrayLike, tables: ArrayLike) -> PackedFactors:
        rows, weights = as_indices(scopes, "scopes"), as_weights(tables)
        if rows.ndim != 2:
            raise InputError("scopes must have one row for each factor")
        count, arity = rows.shape
        is_one = weights.ndim == arity
        shape = weights.shape if is_one else weights.shape[1:]
        shapes = self._cardinalities[self._variable_indices(rows)]
        if not (is_one or (weights.ndim == arity + 1 and len(weights) == count)) or (
            (shapes != shape).any()
        ):
            raise InputError(f"tables of shape {weights.shape} do not fit the scopes")
        # An array from `np.broadcast_to` is one table too.
        if count > 1 and not is_one and not weights.strides[0]:
            weights, is_one = weights[0], True
        which = np.zeros(count, np.int64) if is_one else None
        data, arities = weights.ravel()[: None if count else 0], np.full(count, arity)
        cardinalities = self._cardinalities.view()
        return checked_factors(cardinalities, Kind.TABLE, arities, rows.ravel(), data, which)

    def _append(self, packed: PackedFactors, names: Any, positions: ArrayLike) -> range:
        first, count = self.factor_count, len(packed.kinds)
        for limit, field, what in (
            (limits.FACTORS, "kinds", "factors"),
            (limits.EDGES, "variables", "edges"),
            (limits.ALL_TABLE_ENTRIES, "entries", "table entries"),
        ):
            limits.within(limit, len(self._factors[field]) + len(getattr(packed, field)), what)
        if count > 1 and packed.back.any():
            scopes = self._factors["variables"].view(), packed.variables
            entries = sum(self._cardinalities[each].sum() for each in scopes)
            limits.within(limits.MESSAGE_ENTRIES, entries, "entries of messages")
        for field, column in self._factors.items():
            values = getattr(packed, field)
            column.append(len(values), values)
        self._factor_names.append(count, names)
        self._factor_positions.append(count, positions)
        self._changed(structure=True)
        return range(first, first + count)

    # Editing

    def set_table(self, factor: int, table: ArrayLike) -> None:
        """Give a factor new weights on the same scope."""
        scope = self.factor(factor).scope
        self.replace_factors({factor: Factor(Kind.TABLE, scope, as_weights(table))})

    def set_tables(self, factors: ArrayLike, tables: ArrayLike) -> None:
        """Give many factors of one shape new weights: a table each, or one that they share."""
        rows = self._factor_indices(factors)
        if not len(rows):
            return
        try:
            new = self._checked_tables(self.structure.scopes(rows), tables)
        except InputError as error:
            if error.factor is None:
                raise
            index = int(rows[error.factor])  # The check counts within these rows.
            place = f"factor {self.factor_name(index)}"
            raise InputError(error.cause, place=place, factor=index) from None
        self._replace(rows, new)

    def replace_factors(self, replacements: Mapping[int, Factor]) -> None:
        """Put other factors in the places of these. Names and positions stay."""
        rows = np.array([self._factor_index(index) for index in replacements], np.int64)
        self._replace(rows, PackedFactors.of([self._checked(f) for f in replacements.values()]))

    def _replace(self, rows: Ints, new: PackedFactors) -> None:
        if not len(rows):
            return
        old = self._packed()
        result = old.replacing(rows, new)
        limits.within(limits.ALL_TABLE_ENTRIES, len(result.entries), "table entries")
        changed = {
            name: column
            for name, column in _columns_of(result).items()
            if not np.array_equal(getattr(result, name), getattr(old, name))
        }
        self._factors.update(changed)
        self._changed(structure="arities" in changed or "variables" in changed)

    def set_states(
        self,
        variable: Variable,
        states: int | Sequence[str],
        factors: Mapping[int, Factor] | None = None,
    ) -> None:
        """Rename a variable's states, or change their number.

        A new number of states needs `factors`: a replacement for each factor at the variable.
        """
        index, edited = self.index(variable), self.copy()
        edited._set_states(index, states)
        if factors or edited.cardinality(index) != self.cardinality(index):
            touching = self.structure.factors_at(np.array([index]))[0].tolist()
            edited.replace_factors({a: self.factor(a) for a in touching} | dict(factors or {}))
        vars(self).update(vars(edited))

    def rename(self, variable: Variable, name: str) -> None:
        old = self._names[self.index(variable)]
        super().rename(variable, name)
        self.settings = self.settings.renaming(lambda each: name if each == old else each)

    def rename_factor(self, factor: int, name: str | None) -> None:
        self.rename_factors([factor], name)

    def rename_factors(self, factors: ArrayLike, name: str | None) -> None:
        self._factor_names[self._factor_indices(factors)] = self._checked_text(name) or None

    def move_factors(self, factors: ArrayLike, positions: ArrayLike) -> None:
        rows = self._factor_indices(factors)
        self._factor_positions[rows] = self._checked_positions(positions, len(rows))

    def subgraph(self, variables: ArrayLike, factors: ArrayLike) -> "FactorGraph":
        """A new graph of these variables and factors (by index). The scopes must lie within."""
        kept, rows = self._variable_indices(variables), self._factor_indices(factors)
        renumbered = np.full(self.variable_count, -1)
        renumbered[kept] = np.arange(len(kept))
        if np.count_nonzero(renumbered >= 0) < len(kept):
            raise InputError("a subgraph cannot hold a variable twice")
        packed = self._packed().take(rows)
        packed = replace(packed, variables=renumbered[packed.variables])
        if (packed.variables < 0).any():
            raise InputError("a factor of the subgraph has a variable outside it")
        part = FactorGraph()
        part._take_variables(self, kept)
        part.settings = self.settings.renaming(lambda name: name if name in part else None)
        part.beta, part.look = self.beta, self.look
        part._factors, part._factor_names = _columns_of(packed), self._factor_names.take(rows)
        part._factor_positions = self._factor_positions.take(rows)
        return part

    def remove(self, variables: Iterable[Variable] = (), factors: Iterable[int] = ()) -> None:
        """Remove these, and every factor at a removed variable. Later indices move down."""
        gone = np.zeros(self.variable_count, bool)
        gone[[self.index(variable) for variable in variables]] = True
        keep = np.ones(self.factor_count, bool)
        keep[self._factor_indices(list(factors))] = False
        keep[self.structure.factors_at(np.flatnonzero(gone))[0]] = False
        vars(self).update(vars(self.subgraph(np.flatnonzero(~gone), np.flatnonzero(keep))))

    def extend(self, other: "FactorGraph", names: Sequence[str] | None = None) -> None:
        """Add all of another graph beside this one, under new variable names if given."""
        edited, packed = self.copy(), other._packed()
        edited._append_variables_of(other, list(other.names if names is None else names))
        packed = replace(packed, variables=packed.variables + self.variable_count)
        edited._append(packed, other.factor_names, other.factor_positions)
        vars(self).update(vars(edited))

    def adopt_factors(self, other: "FactorGraph") -> None:
        """Replace all factors by those of another graph over the same variables."""
        if not np.array_equal(self.structure.cardinalities, other.structure.cardinalities):
            raise InputError("the two graphs must have the same variables")
        twin = other.copy()
        self._factors, self._factor_names = twin._factors, twin._factor_names
        self._factor_positions = twin._factor_positions
        self._structure, self._flat = other.structure, None

    def _factor_indices(self, factors: ArrayLike) -> Ints:
        return self._indices(factors, self.factor_count, "factor")


def _columns_of(packed: PackedFactors) -> dict[str, Column]:
    return {field.name: Column(getattr(packed, field.name)) for field in fields(packed)}


def _shared(named: Mapping[str, object]) -> dict[str, Column]:
    return {name: Column(c.view()) for name, c in named.items() if isinstance(c, Column)}


def _checked_beta(beta: float) -> float:
    if not (isinstance(beta, Real) and abs(beta) <= limits.BETA):
        raise InputError(f"beta must be a number within ±{limits.BETA:,.0f}, not {beta!r}")
    return float(beta)
