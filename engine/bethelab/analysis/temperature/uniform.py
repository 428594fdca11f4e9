"""The uniform part of a model's field or coupling: reading it, and setting it.

A table is exp(value × pattern) times whatever else it holds, with the patterns of the presets:
s or ∏ s for spins, and for more states the first state, or all states equal. Setting the average
shifts every value by one amount, so a uniform model gets the new value and a disordered one keeps
its disorder. Tables that hold a zero, parity checks and clauses stay as they are.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Bools, Floats, Ints
from bethelab.errors import InputError
from bethelab.model import FactorGraph, FlatGraph, presets, tables

_DECIMALS = 14  # so that a field set to 0 is 0, whatever it was before


class FactorGroup(NamedTuple):
    """Factors of one shape, with a row of ln f for each."""

    factors: Ints
    shape: tuple[int, ...]
    logs: Floats
    pattern: Floats

    @property
    def values(self) -> Floats:
        """The J or h of each: its ln f, projected on the pattern."""
        centred = self.pattern - self.pattern.mean()
        return np.asarray((self.logs * centred).sum(axis=1) / (centred @ centred))


def field_terms(flat: FlatGraph) -> list[FactorGroup]:
    return list(_terms(flat, flat.structure.arities == 1))


def coupling_terms(flat: FlatGraph) -> list[FactorGroup]:
    return list(_terms(flat, flat.structure.arities > 1))


def average_field(graph: FactorGraph) -> float:
    """The field h on a variable, on average."""
    total = sum(float(each.values.sum()) for each in field_terms(graph.freeze()))
    return round(total / max(1, int((graph.structure.cardinalities > 1).sum())), _DECIMALS)


def average_coupling(graph: FactorGraph) -> float:
    values = [each.values for each in coupling_terms(graph.freeze())]
    if not values:
        raise InputError("this model has no coupling: no table of positive weights joins variables")
    return round(float(np.concatenate(values).mean()), _DECIMALS)


def set_average_field(graph: FactorGraph, field: float) -> None:
    """A variable that has no field of its own is given one.

    >>> from bethelab.families import chain
    >>> graph = chain(3)
    >>> set_average_field(graph, 0.25)
    >>> graph.factor_count, average_field(graph)
    (5, 0.25)
    """
    shift, structure = field - average_field(graph), graph.structure
    bare = structure.cardinalities > 1
    for terms in field_terms(graph.freeze()):
        variables, first = np.unique(structure.scopes(terms.factors), return_index=True)
        _shift(graph, terms._replace(factors=terms.factors[first], logs=terms.logs[first]), shift)
        bare[variables] = False
    for states in np.unique(structure.cardinalities[bare]).tolist():
        variables = np.flatnonzero(bare & (structure.cardinalities == states))
        graph.add_factors(variables[:, None], presets.FIELD.table((states,), shift))


def set_average_coupling(graph: FactorGraph, coupling: float) -> None:
    shift = coupling - average_coupling(graph)
    for terms in coupling_terms(graph.freeze()):
        _shift(graph, terms, shift)


def _terms(flat: FlatGraph, chosen: Bools) -> Iterator[FactorGroup]:
    factors = np.flatnonzero(chosen & (flat.table_sizes > 1))
    for shape, rows in flat.structure.by_shape(factors).items():
        preset = next(p for p in (presets.FIELD, presets.COUPLING, presets.POTTS) if p.fits(shape))
        assert preset.pattern is not None
        pattern = preset.pattern(shape).ravel()
        weights = flat.tables.entries[flat.tables.first[rows, None] + np.arange(len(pattern))]
        positive = weights.all(axis=1)
        if positive.any():
            yield FactorGroup(rows[positive], shape, np.log(weights[positive]), pattern)


def _shift(graph: FactorGraph, terms: FactorGroup, shift: float) -> None:
    if shift:
        logs = np.round(terms.logs + shift * terms.pattern, _DECIMALS - 1)
        graph.set_tables(terms.factors, tables.boltzmann(-logs).reshape(-1, *terms.shape))
