"""A pruned model as small tables alone, which is what elimination works on."""

from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of, starts_of
from bethelab.exact.pruning import Pruned
from bethelab.model import Kind, Structure
from bethelab.progress import Meter

_WRITTEN_OUT = 6
"""Parity checks and clauses of more literals than this become chains."""

_Tables = tuple[Ints, Floats]
"""Scopes of one arity, one in each row, and their tables of logarithms."""


@dataclass(frozen=True, eq=False)
class Network:
    """Z = Σₓ exp Σₐ logsₐ(xₐ).

    The pruned model's variables come first; any others are functions of those. Factor i is a table
    of zeros on variable i alone, so that ∂Z/∂(table i) is that variable's marginal times Z.
    Every variable lies in one more table at least, and the last table is a constant.
    """

    structure: Structure
    logs: Floats


def network_of(model: Pruned, meter: Meter) -> Network:
    structure = model.structure
    cardinalities = structure.cardinalities
    arities, variables = structure.arities, structure.edge_variable
    groups: list[_Tables] = []
    if model.kinds.any():
        is_table = model.kinds == Kind.TABLE
        for arity in np.unique(arities[~is_table & (arities <= _WRITTEN_OUT)]):
            groups.append(_written_out(model, np.flatnonzero(~is_table & (arities == arity))))
        long = np.flatnonzero(~is_table & (arities > _WRITTEN_OUT))
        groups += _chains(model, long)
        cardinalities = np.concatenate([cardinalities, np.full(arities[long].sum(), 2)])
        arities, variables = arities[is_table], variables[is_table[structure.edge_factor]]
    isolated = np.flatnonzero(structure.degrees == 0)
    meter.advance()
    count = len(cardinalities)
    all_arities = [np.ones(count, np.int64), arities]
    all_arities += [np.full(len(scopes), scopes.shape[1]) for scopes, _ in groups]
    all_arities += [np.ones_like(isolated), np.zeros(1, np.int64)]
    all_variables = [np.arange(count), variables, *(s.ravel() for s, _ in groups), isolated]
    all_logs = [np.zeros(cardinalities.sum()), model.logs, *(logs.ravel() for _, logs in groups)]
    all_logs.append(np.zeros(cardinalities[isolated].sum() + 1))
    meter.advance()
    whole = Structure(cardinalities, np.concatenate(all_arities), np.concatenate(all_variables))
    meter.advance()
    return Network(whole, np.concatenate(all_logs))


def _written_out(model: Pruned, factors: Ints) -> _Tables:
    edges = elements_of(model.structure.edge_start, factors).reshape(len(factors), -1)
    arity = edges.shape[1]
    signs = model.edge_negated[edges] @ (1 << np.arange(arity)[::-1])
    true = np.bitwise_count(signs[:, None] ^ np.arange(2**arity))
    holds = np.where(model.kinds[factors, None] == Kind.PARITY, true % 2 == 0, true > 0)
    return model.structure.edge_variable[edges], np.where(holds, 0.0, -np.inf)


def _chains(model: Pruned, factors: Ints) -> list[_Tables]:
    """One new variable for each literal lₖ: y₁ = l₁, and yₖ = yₖ₋₁ ⊕ lₖ or yₖ₋₁ ∨ lₖ."""
    structure = model.structure
    edges = elements_of(structure.edge_start, factors)
    starts = starts_of(structure.arities[factors])
    first, last = starts[:-1], starts[1:] - 1
    later = np.delete(np.arange(len(edges)), first)
    variable, running = (
        structure.edge_variable[edges],
        structure.variable_count + np.arange(len(edges)),
    )
    parity = model.kinds[structure.edge_factor[edges]] == Kind.PARITY

    before, state, after = np.indices((2, 2, 2))
    literal = state ^ model.edge_negated[edges, None, None, None]
    holds = after == np.where(parity[:, None, None, None], before ^ literal, before | literal)
    links = np.where(holds, 0.0, -np.inf)
    return [
        (np.column_stack([variable[first], running[first]]), links[first, 0]),
        (np.column_stack([running[later] - 1, variable[later], running[later]]), links[later]),
        (running[last, None], np.where(parity[last, None] == [True, False], 0.0, -np.inf)),
    ]
