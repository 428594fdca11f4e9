"""Parity checks alone: Z = 2^(n − rank), and every bit is either forced or a fair coin."""

import math
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Bools, Ints, place_in_row, starts_of
from bethelab.exact import gf2
from bethelab.exact.answer import Answer, Budget, contradiction
from bethelab.exact.pruning import Pruned
from bethelab.model import Kind
from bethelab.progress import Meter
from bethelab.result import Status

NAME = "parity rank"
_BY_FORCED = np.array([[1, 0], [0, 1], [0.5, 0.5]])


class ParityChecks(NamedTuple):
    """The equations H x = s as `gf2` takes them, and ln of the weight that every solution has."""

    equations: Ints
    bits: Ints
    odd: Bools
    bit_count: int
    log_weight: float

    def solutions(self, budget: Budget, meter: Meter) -> gf2.Solutions | None:
        system = self.equations, self.bits, self.odd, self.bit_count
        return gf2.solve_equations(*system, meter.report, budget=budget)


def solve(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    if (checks := parity_checks(model)) is None:
        return None
    if (solutions := checks.solutions(budget, meter)) is None:
        return contradiction(NAME)
    note = "by the rank of the parity checks over GF(2)"
    ln_z = checks.log_weight + solutions.dimension * math.log(2)
    found = _BY_FORCED.take(solutions.forced(meter.report), 0).ravel() if marginals else None
    return Answer(Status.EXACT, NAME, note, ln_z, found)


def parity_checks(model: Pruned) -> ParityChecks | None:
    """None unless every table is constant, or a parity check written out."""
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
    return ParityChecks(equations, bits, odd[is_check], count, float(tops.sum()))
