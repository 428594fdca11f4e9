"""Mean field's update on an Ising model, where it needs no tables: mᵢ = tanh β(hᵢ + Σⱼ Jᵢⱼ mⱼ)."""

import math
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints, starts_of
from bethelab.compiled import bare_kernel
from bethelab.exact.special.ising import Ising
from bethelab.variational.coordinates import ROUNDING, SLICE


class Spins(NamedTuple):
    """The `neighbours` and `couplings` of spin i run from `start[i]` to `start[i + 1]`."""

    start: Ints
    neighbours: Ints
    couplings: Floats
    fields: Floats

    @classmethod
    def of(cls, ising: Ising) -> "Spins":
        ends = ising.pairs.ravel()
        order, degrees = np.argsort(ends, kind="stable"), np.bincount(ends, None, ising.spin_count)
        return cls(starts_of(degrees), ends[order ^ 1], ising.couplings[order // 2], ising.fields)


@bare_kernel
def update(
    model: Spins, q: Floats, out: Floats, start: int, stop: int, beta: float, changes: Floats
) -> int:
    """As `coordinates.update`."""
    for spin in range(start, stop):
        field = model.fields[spin]
        size = abs(field)
        for at in range(model.start[spin], model.start[spin + 1]):
            down = 2 * model.neighbours[at]
            field += model.couplings[at] * (q[1, down + 1] - q[1, down])
            size += abs(model.couplings[at])
        gap = 2 * abs(beta * field)
        odds = math.exp(-gap)
        likelier = 2 * spin + (beta * field > 0)
        other, top = likelier ^ 1, -math.log(1 + odds)
        change = max(abs(top - q[0, likelier]), abs(top - gap - q[0, other]))
        changes[spin] = max(change - ROUNDING * abs(beta) * size, 0.0)
        out[0, likelier], out[1, likelier] = top, 1 / (1 + odds)
        out[0, other], out[1, other] = top - gap, odds / (1 + odds)
        if model.start[spin + 1] - model.start[start] > SLICE:
            return spin + 1
    return stop
