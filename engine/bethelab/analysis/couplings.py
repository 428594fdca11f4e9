"""What a factor's table does: the sign and strength of a bond, and the push of a field."""

from collections.abc import Iterator

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.model import FlatGraph, Kind

_ROUNDING = 1e-12


def couplings(flat: FlatGraph, factors: Ints) -> tuple[Floats, Ints]:
    """The strength and the sign of each of these factors, which must each join two variables.

    The interaction is β ln f less its row and column means, which are only fields. The strength is
    half its range: β|J| for an Ising coupling, β|J|/2 for a Potts term, and ∞ where a pair of
    states is forbidden. The sign is +1 if it favours every agreement, −1 if it opposes every one,
    and else 0.

    >>> from bethelab.families import chain
    >>> strengths, signs = couplings(chain(2, J=-0.75).freeze(beta=2), np.array([0]))
    >>> strengths.round(12).tolist(), signs.tolist()
    ([1.5], [-1])
    """
    structure, kinds = flat.structure, flat.kinds[factors]
    first = structure.edge_start[factors]
    # A parity check wants its two literals equal, and a clause keeps them from both being false.
    alike = flat.edge_negated[first] == flat.edge_negated[first + 1]
    strengths, signs = (
        np.full(len(factors), np.inf),
        np.where(alike == (kinds == Kind.PARITY), 1, -1),
    )
    rows, columns = (structure.cardinalities[structure.edge_variable[first + i]] for i in (0, 1))
    shapes = np.where(kinds == Kind.TABLE, rows << 32 | columns, 0)
    for shape in np.unique(shapes[shapes > 0]).tolist():
        chosen = np.flatnonzero(shapes == shape)
        owners, which = flat.tables.distinct(factors[chosen])
        tables = _tables(flat, owners).reshape(*divmod(shape, 2**32), -1)
        strengths[chosen], signs[chosen] = (each[which] for each in _of_tables(tables, flat.beta))
    return strengths, signs


def _tables(flat: FlatGraph, factors: Ints) -> Floats:
    """A column for each of these tables of one size: sums over a first axis are the quick ones."""
    return flat.tables.entries[
        np.arange(flat.table_sizes[factors[0]])[:, None] + flat.tables.first[factors]
    ]


def _of_tables(tables: Floats, beta: float) -> tuple[Floats, Ints]:
    """A state that a table rules out altogether is a field's doing, and is left out."""
    allowed = tables > 0
    live = allowed.any(axis=0, keepdims=True) & allowed.any(axis=1, keepdims=True)
    is_hard = (live & ~allowed).any(axis=(0, 1))
    interaction = np.where(is_hard, allowed, beta * np.log(np.where(allowed, tables, 1)))
    for axis in (0, 1):
        count = np.maximum(live.sum(axis=axis, keepdims=True), 1)
        interaction = live * (interaction - interaction.sum(axis=axis, keepdims=True) / count)
    strengths = np.where(is_hard, np.inf, np.ptp(interaction, axis=(0, 1)) / 2)
    strengths[strengths < _ROUNDING] = 0
    if tables.shape[0] != tables.shape[1]:
        return strengths, np.zeros(len(strengths), np.int64)
    agreements = interaction[np.diag_indices(len(tables))]
    favours, opposes = (agreements > _ROUNDING).all(axis=0), (agreements < -_ROUNDING).all(axis=0)
    return strengths, np.where(favours, 1, np.where(opposes, -1, 0))


def fields(flat: FlatGraph, factors: Ints) -> tuple[Floats, Ints]:
    """The strength of each of these factors on one variable, and the state that it favours most.

    The strength is half the range of β ln f, which for a spin is β|h|.

    >>> from bethelab.families import chain
    >>> strengths, states = fields(chain(1, h=-0.25).freeze(), np.array([0]))
    >>> strengths.round(12).tolist(), states.tolist()
    ([0.25], [0])
    """
    kinds, negated = flat.kinds[factors], flat.edge_negated[flat.structure.edge_start[factors]]
    strengths = np.full(len(factors), np.inf)
    states = (negated == (kinds == Kind.PARITY)).astype(np.int64)
    sizes = np.where(kinds == Kind.TABLE, flat.table_sizes[factors], 0)
    for size in np.unique(sizes[sizes > 0]).tolist():
        chosen = np.flatnonzero(sizes == size)
        logs = _log_weights(_tables(flat, factors[chosen]), flat.beta)
        highest, lowest = logs.max(axis=0), logs.min(axis=0)
        spread = np.subtract(highest, lowest, out=np.zeros(len(chosen)), where=highest > lowest)
        strengths[chosen], states[chosen] = spread / 2, logs.argmax(axis=0)
    return strengths, states


def relative_weights(flat: FlatGraph, factors: Ints, most: int) -> Iterator[tuple[Ints, Floats]]:
    """These tables, grouped by shape: f^β over its largest, as (factors, rows, columns).

    A column is a state of the last variable. Rows or columns beyond `most` are sampled.

    >>> from bethelab.families import chain
    >>> [(_, tables)] = relative_weights(chain(2, J=np.log(2)).freeze(), np.array([0]), 8)
    >>> tables.round(12).tolist()
    [[[1.0, 0.25], [0.25, 1.0]]]
    """
    structure = flat.structure
    last = structure.edge_variable[structure.edge_start[factors + 1] - 1]
    shapes = flat.table_sizes[factors] << 32 | structure.cardinalities[last]
    for shape in np.unique(shapes).tolist():
        alike, (size, width) = factors[shapes == shape], divmod(shape, 2**32)
        # An odd stride does not pass over one state of a binary variable.
        rows, columns = (np.arange(0, n, -(-n // most) | 1) for n in (size // width, width))
        places = flat.tables.first[alike, None, None] + rows[:, None] * width + columns
        logs = _log_weights(flat.tables.entries[places], flat.beta)
        largest = logs.max(axis=(1, 2), keepdims=True)
        yield alike, np.exp(logs - np.where(largest > -np.inf, largest, 0))


def _log_weights(weights: Floats, beta: float) -> Floats:
    return np.where(weights > 0, beta * np.log(np.where(weights > 0, weights, 1)), -np.inf)
