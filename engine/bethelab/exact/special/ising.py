"""Recognising an Ising model in a model's tables."""

import math
from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.exact.pruning import Pruned

_FEWEST_SPINS = 12
"""Elimination is done with fewer than these before a structure could be recognised."""


@dataclass(frozen=True, eq=False)
class Ising:
    """ln weight = constant + Σ Jᵢⱼ sᵢsⱼ + Σ hᵢ sᵢ. Each row of `pairs` is another i < j."""

    pairs: Ints
    couplings: Floats
    fields: Floats
    constant: float

    @property
    def spin_count(self) -> int:
        return len(self.fields)

    @property
    def has_no_field(self) -> bool:
        """None beyond rounding: all fields together could move a marginal by 10⁻¹² at most."""
        return bool(np.abs(self.fields).sum() <= 1e-12)

    def fair_marginals(self) -> Floats:
        """Without a field, flipping all spins changes no weight."""
        return np.full(2 * self.spin_count, 0.5)


def ising_of(model: Pruned) -> Ising | None:
    """None unless all factors are positive tables on at most two variables of two states."""
    count = model.structure.variable_count
    if count < _FEWEST_SPINS or not model.is_binary or model.kinds.any():
        return None
    if model.structure.arities.max(initial=0) != 2 or model.logs.min() == -math.inf:
        return None
    fields, constant = np.zeros(count), 0.0
    for _, scopes, logs in model.binary_tables():
        constant += float(logs.sum()) / logs.shape[1]
        if scopes.shape[1] == 1:
            fields += np.bincount(scopes[:, 0], (logs[:, 1] - logs[:, 0]) / 2, count)
        elif scopes.shape[1] == 2:
            (one, other), (down_down, down_up, up_down, up_up) = scopes.T, logs.T
            both, apart = (up_up - down_down) / 4, (up_down - down_up) / 4
            fields += np.bincount(one, both + apart, count) + np.bincount(
                other, both - apart, count
            )
            codes = np.minimum(one, other) * count + np.maximum(one, other)
            codes, which = np.unique(codes, return_inverse=True)
            couplings = np.bincount(which, (down_down - down_up + (up_up - up_down)) / 4)
    return Ising(
        np.column_stack(np.divmod(codes, count)), couplings.astype(float), fields, constant
    )


def common_value(values: Floats) -> float | None:
    """The one value that these all have, but for rounding."""
    mean = float(values.mean())
    return mean if np.ptp(values) <= 1e-14 * (1 + abs(mean)) else None
