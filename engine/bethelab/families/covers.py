"""Covers of a model: copies of it, rewired so that every node sees the same neighbourhood."""

from itertools import pairwise
from numbers import Integral

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of
from bethelab.errors import InputError
from bethelab.families.parameters import check_size
from bethelab.model import FactorGraph, FlatGraph, Kind, RunSettings

MOST_COPIES = 100_000
_MOST_ON_A_CIRCLE, _APART = 8, 0.6


def cover(graph: FactorGraph, copies: int, seed: int = 0) -> FactorGraph:
    """A random cover: each edge joins its factor's copies to its variable's in a random order.

    BP cannot tell a cover from the model, so its Bethe free energy is `copies` times as large,
    while its loops grow longer. Variable `x` becomes `x.1`, `x.2`, …, listed copy by copy.

    >>> from bethelab.families import ring
    >>> cover(ring(3), 2).names.tolist()
    ['x1.1', 'x2.1', 'x3.1', 'x1.2', 'x2.2', 'x3.2']
    """
    if not (isinstance(copies, Integral) and 1 <= copies <= MOST_COPIES):
        raise InputError(f"copies must be a whole number from 1 to {MOST_COPIES:,}, not {copies!r}")
    flat, structure, count = graph.freeze(), graph.structure, graph.variable_count
    sizes = count, graph.factor_count, structure.edge_count
    check_size(*(copies * size for size in sizes), len(flat.tables.entries))
    random = np.random.default_rng(RunSettings(seed=seed).seed)

    lifted = FactorGraph()
    runs = np.flatnonzero(np.diff(_state_kinds(graph), prepend=-1, append=-1)).tolist()
    for copy in range(1, copies + 1):
        for first, stop in pairwise(runs):
            names = [f"{name}.{copy}" for name in graph.names[first:stop]]
            lifted.add_variables(names, graph.state_names[first] or graph.cardinality(first))
    lifted.observe_all(np.tile(flat.observed, copies))
    lifted.beta = graph.beta
    if np.isfinite(graph.positions).all():
        shifts = _cluster(copies)
        points = graph.positions * (1 + 3 * np.hypot(*shifts.T).max()) + shifts[:, None]
        lifted.move_variables(np.arange(copies * count), points.reshape(-1, 2))

    sheets = random.permuted(np.arange(copies)[:, None].repeat(structure.edge_count, 1), axis=0)
    variables = sheets * count + structure.edge_variable
    for kind in Kind:
        factors = np.flatnonzero(flat.kinds == kind)
        edges = elements_of(structure.edge_start, factors)
        arities, scopes = np.tile(structure.arities[factors], copies), variables[:, edges]
        if kind is Kind.TABLE:
            which = np.tile(flat.tables.numbers()[factors], copies)
            lifted.add_packed(kind, arities, scopes, flat.tables.entries, which)
        else:
            lifted.add_packed(kind, arities, scopes, np.tile(flat.edge_negated[edges], copies))
    return lifted


def _cluster(copies: int) -> Floats:
    """Where a variable's copies lie round its place: on a circle, or if many, in a disc."""
    steps = np.arange(copies)
    if copies <= _MOST_ON_A_CIRCLE:
        angles = 2 * np.pi * steps / copies + 2.2
        radii = np.full(copies, _APART / 2 / np.sin(np.pi / copies) if copies > 1 else 0.0)
    else:
        angles, radii = np.pi * (3 - np.sqrt(5)) * steps, 0.62 * _APART * np.sqrt(steps + 0.5)
    return np.asarray(radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]))


def covered_edges(flat: FlatGraph, copies: int) -> Ints:
    """For each edge of a cover of this many copies, the model's edge that it is a copy of."""
    kinds = flat.kinds[flat.structure.edge_factor]
    return np.concatenate([np.tile(np.flatnonzero(kinds == kind), copies) for kind in Kind])


def _state_kinds(graph: FactorGraph) -> list[int]:
    """A number for each variable, the same for those that have the same states."""
    numbers: dict[object, int] = {}
    states = zip(graph.state_names, graph.structure.cardinalities.tolist(), strict=True)
    return [numbers.setdefault(each, len(numbers)) for each in states]
