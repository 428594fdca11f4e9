"""A model as the samplers read it: every factor is a row of numbers, looked up by one position."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Floats, Ints, elements_of, place_in_row, row_of_each, starts_of
from bethelab.compiled import bare_kernel
from bethelab.exact.pruning import Pruned
from bethelab.model import Kind, Structure
from bethelab.model.packed import table_sizes

States = NDArray[Any]
"""Configurations side by side: a row for each variable, and a column for each chain or sample."""

Positions = NDArray[np.int32]


class Lookup(NamedTuple):
    """The rule for each factor's position in a configuration.

    Factor a stands at the position `origins[a]` + Σ stride × state, summed over its edges.
    In a table that is the entry. In a parity check or clause it counts the true literals.
    """

    origins: Ints
    edge_factor: Ints
    edge_variable: Ints
    strides: Ints


class LookupModel:
    """A model whose factors are rows of `logs`: ln f for each position. `pruned` is at β = 1."""

    def __init__(self, pruned: Pruned, beta: float) -> None:
        self.pruned, self.beta, self.structure = pruned, beta, pruned.structure
        structure, is_table = self.structure, pruned.kinds == Kind.TABLE
        factor, count = structure.edge_factor, structure.factor_count
        in_table = is_table[factor]
        states = np.where(in_table, structure.cardinalities[structure.edge_variable], 1)
        sizes = np.where(is_table, table_sizes(structure.arities, states), structure.arities + 1)
        self.row_start = starts_of(sizes)
        self.logs = np.empty(self.row_start[-1])
        self.logs[elements_of(self.row_start, np.flatnonzero(is_table))] = pruned.logs
        counted = np.flatnonzero(~is_table)
        starts = starts_of(sizes[counted])
        true, kinds = place_in_row(starts), pruned.kinds[counted][row_of_each(starts)]
        holds = np.where(kinds == Kind.PARITY, true % 2 == 0, true > 0)
        self.logs[elements_of(self.row_start, counted)] = np.where(holds, 0.0, -math.inf)

        is_negated = pruned.edge_negated & ~in_table
        strides = np.where(is_negated, -1, strides_of(structure.edge_start, states))
        origins = self.row_start[:-1] + np.bincount(factor[is_negated], minlength=count)
        self.lookup = Lookup(origins, factor.copy(), structure.edge_variable.copy(), strides)
        self.reading_seconds = reading_seconds(structure)
        self.has_zeros = bool(self.logs.min(initial=0) == -math.inf)

    def tempered(self, logs: Floats) -> Floats:
        """β ln f. A zero stays −∞, whatever β is."""
        return np.multiply(logs, self.beta, out=logs.copy(), where=logs > -math.inf)

    @property
    def at_beta(self) -> Pruned:
        return replace(self.pruned, logs=self.tempered(self.pruned.logs))

    def positions(self, states: States) -> Positions:
        """Where each factor stands, in each configuration."""
        positions = np.empty((self.structure.factor_count, states.shape[1]), np.int32)
        _locate(self.lookup, np.ascontiguousarray(states, np.int32), positions)
        return positions

    def energies(self, states: States) -> Floats:
        """E = −Σₐ ln fₐ of each configuration, without β; +∞ if it breaks a hard constraint."""
        totals = np.zeros(states.shape[1])
        add_entries(self.logs, self.positions(states), totals)
        return 0.0 - totals

    def frequencies(self, states: States, weights: Floats) -> Floats:
        """The weight of the configurations that hold each state, laid out by `state_start`."""
        start = self.structure.state_start
        places = (start[:-1, None] + states).ravel()
        return np.bincount(places, np.tile(weights, len(states)), start[-1]).astype(float)


def reading_seconds(structure: Structure) -> float:
    """The nominal time to work out the energy of one configuration."""
    return 1e-9 * (2 * structure.factor_count + structure.edge_count)


def strides_of(axis_start: Ints, lengths: Ints) -> Ints:
    """The stride of each axis of tables whose last axis is the fastest.

    >>> strides_of(np.array([0, 3, 4]), np.array([2, 3, 5, 7])).tolist()
    [15, 5, 1, 1]
    """
    strides = np.empty(len(lengths), np.int64)
    _fill_strides(axis_start.copy(), lengths.copy(), strides)
    return strides


@bare_kernel
def _fill_strides(axis_start: Ints, lengths: Ints, strides: Ints) -> None:
    for table in range(len(axis_start) - 1):
        stride = 1
        for axis in range(axis_start[table + 1] - 1, axis_start[table] - 1, -1):
            strides[axis] = stride
            stride *= lengths[axis]


@bare_kernel
def _locate(lookup: Lookup, states: States, positions: Positions) -> None:
    for factor in range(len(positions)):
        row, origin = positions[factor], lookup.origins[factor]
        for chain in range(len(row)):
            row[chain] = origin
    for edge in range(len(lookup.strides)):
        row, own = positions[lookup.edge_factor[edge]], states[lookup.edge_variable[edge]]
        stride = np.int32(lookup.strides[edge])
        for chain in range(len(row)):
            row[chain] += stride * own[chain]


@bare_kernel
def add_entries(values: Floats, positions: Positions, totals: Floats) -> None:
    """Add to each configuration's total the values at which its factors stand."""
    for factor in range(len(positions)):
        row = positions[factor]
        for chain in range(len(row)):
            totals[chain] += values[np.uint32(row[chain])]
