"""Parity checks alone: Z = 2^(n − rank), and every bit is either forced or a fair coin."""

import math

import numpy as np

from bethelab.arrays import place_in_row, starts_of
from bethelab.exact import gf2
from bethelab.exact.answer import Answer, Budget, contradiction
from bethelab.exact.pruning import Pruned
from bethelab.model import Kind
from bethelab.progress import Meter
from bethelab.result import Status

NAME = "parity rank"
_BY_FORCED = np.array([[1, 0], [0, 1], [0.5, 0.5]])


def solve(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    """Tables may be constant, or parity checks written out."""
    structure = model.structure
    is_table, is_check = model.kinds == Kind.TABLE.value, model.kinds == Kind.PARITY.value
    if not (model.is_binary and (is_table | is_check).all()):
        return None
    zero = model.logs == -math.inf
    if not (is_check.any() or zero.any()):
        return None
    sizes = 1 << structure.arities[is_table]
    starts = starts_of(sizes)
    tops = np.maximum.reduceat(model.logs, starts[:-1])
    if not (zero | (model.logs == tops.repeat(sizes))).all():
        return None
    odd = np.bincount(structure.edge_factor[model.edge_negated], minlength=len(is_check)) & 1 == 1
    if zero.any():
        is_check[is_table] = np.logical_or.reduceat(zero, starts[:-1])
        odd[is_table] = zero[starts[:-1]]
        wrong = np.bitwise_count(place_in_row(starts)) & 1 != odd[is_table].repeat(sizes)
        if (zero != wrong & is_check[is_table].repeat(sizes)).any():
            return None

    edges = is_check[structure.edge_factor]
    equations = (np.cumsum(is_check) - 1)[structure.edge_factor[edges]]
    bits, count = structure.edge_variable[edges], structure.variable_count
    solutions = gf2.solve_equations(
        equations, bits, odd[is_check], count, meter.report, budget=budget
    )
    if solutions is None:
        return contradiction(NAME)
    note = "by the rank of the parity checks over GF(2)"
    ln_z = float(tops.sum()) + solutions.dimension * math.log(2)
    found = _BY_FORCED.take(solutions.forced(meter.report), 0).ravel() if marginals else None
    return Answer(Status.EXACT, NAME, note, ln_z, found)
