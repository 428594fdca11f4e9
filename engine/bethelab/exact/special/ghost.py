"""Fields as the couplings of one more spin g: Σ hᵢ sᵢ becomes Σ hᵢ sᵢ g, which doubles Z.

The model with g has no field. It is still planar if the fields lie round one face, and g takes
the very place of a single observed spin.
"""

import math

import numpy as np

from bethelab.exact.answer import Answer, Budget
from bethelab.exact.pruning import Pruned
from bethelab.exact.special import planar, torus
from bethelab.exact.special.ising import Ising, ising_of
from bethelab.progress import Meter
from bethelab.result import Status

_ROUNDING = 1e-14
_MOST_FIELDS = 2000


def solve(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    """ln Z alone: each marginal would be a correlation with g, and need a determinant too."""
    if (ising := ising_of(model)) is None or ising.has_no_field:
        return None
    spins = np.flatnonzero(np.abs(ising.fields) > _ROUNDING)
    if len(spins) > _MOST_FIELDS:
        return None
    fields = ising.fields[spins]
    # g → −g changes no Z, and can give its couplings the sign of all the others.
    sign = -1 if fields.sum() * ising.couplings.sum() < 0 else 1
    with_ghost = Ising(
        np.vstack([ising.pairs, np.column_stack([spins, np.full_like(spins, ising.spin_count)])]),
        np.append(ising.couplings, sign * fields),
        np.zeros(ising.spin_count + 1),
        ising.constant - math.log(2),
    )
    found = torus.solve_ising(with_ghost, meter) or planar.solve_ising(
        with_ghost, model.original, budget, meter
    )
    if found is None:
        return None
    note = found.note
    if marginals:
        note += "; no marginals, which it gives only with no field or observation"
    return Answer(Status.EXACT, found.solver, note, found.ln_z, seconds=found.seconds)
