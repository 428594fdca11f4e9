"""The exact joint marginal p(xₐ) of each factor's variables."""

from dataclasses import replace
from functools import reduce

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of, read_only, starts_of
from bethelab.errors import TooLargeError
from bethelab.exact.answer import Budget, TooLarge
from bethelab.exact.elimination.solver import table_marginals
from bethelab.exact.pruning import prune
from bethelab.exact.solve import solve
from bethelab.model import FlatGraph, Kind, TableStore
from bethelab.model.stacked import along_axes, stacked_tables
from bethelab.progress import Meter, silent
from bethelab.result import Status


def factor_marginals(flat: FlatGraph, budget: Budget, ln_z: float, factors: Ints) -> Floats | None:
    """Of factors with one shape, stacked. None if they can only be had one at a time."""
    stacked = _by_elimination(flat, budget, factors)
    if stacked is None and len(factors) == 1:
        return _by_conditioning(flat, budget, int(factors[0]), ln_z)[None]
    return stacked


def _by_elimination(flat: FlatGraph, budget: Budget, factors: Ints) -> Floats | None:
    """All from one pass. None if that would pass the budget."""
    structure, flat = flat.structure, _written_out(flat, factors)
    model = prune(flat)
    assert model is not None
    try:
        starts, found = table_marginals(model, budget, Meter(silent))
    except TooLarge:
        return None
    # The pruned model has the same tables in the same order, less their impossible entries.
    tables = np.cumsum(flat.kinds == Kind.TABLE)[factors] - 1
    parts = along_axes(structure, factors, model.possible.astype(float))
    is_possible = np.asarray(reduce(np.multiply, parts) > 0 if parts else factors >= 0)
    stacked = np.zeros(is_possible.shape)
    stacked[is_possible] = found[elements_of(starts, tables)]
    return stacked


def _by_conditioning(flat: FlatGraph, budget: Budget, factor: int, ln_z: float) -> Floats:
    """p(xₐ) = Z(xₐ)/Z, with one solution for each xₐ. It needs no particular solver."""
    scope, table = list(flat.factor(factor).scope), flat.factor(factor).table()
    marginal, seen = np.zeros(table.shape), flat.observed[scope]
    for states in np.argwhere(table > 0):
        if ((seen >= 0) & (seen != states)).any():
            continue
        observed = flat.observed.copy()
        observed[scope] = states
        given = replace(flat, observed=read_only(observed))
        answer = solve(given, marginals=False, memory=budget.memory, seconds=budget.seconds)
        if answer.status is Status.TOO_LARGE:
            raise TooLargeError(f"for the belief of factor {factor}, {answer.note}")
        marginal[tuple(states)] = 0 if answer.ln_z is None else np.exp(answer.ln_z - ln_z)
    return marginal


def _written_out(flat: FlatGraph, factors: Ints) -> FlatGraph:
    """The same model, with tables in place of the parity checks and clauses among these."""
    if not len(factors := factors[flat.kinds[factors] != Kind.TABLE]):
        return flat
    tables, kinds, sizes = stacked_tables(flat, factors), flat.kinds.copy(), flat.table_sizes.copy()
    kinds[factors], sizes[factors] = Kind.TABLE, tables[0].size
    weights, is_new = np.empty(sizes.sum()), np.zeros(sizes.sum(), bool)
    is_new[elements_of(starts_of(sizes), factors)] = True
    weights[is_new], weights[~is_new] = tables.ravel(), flat.weights
    return replace(flat, kinds=read_only(kinds), tables=TableStore.unshared(sizes, weights))
