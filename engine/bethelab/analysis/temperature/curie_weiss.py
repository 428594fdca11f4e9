"""The Curie-Weiss model at any size, where mean field becomes exact as N grows.

    E = −(J/N) Σ_{i<j} sᵢsⱼ − h Σ sᵢ,   with β taken into J and h

Mean field gives every spin one magnetisation m = tanh(J′m + h), where J′ = J (N − 1)/N, and
ln Z/N = J′m²/2 + hm + s(m) with the entropy s of one such spin. No graph is built.
"""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy.optimize import brentq
from scipy.special import entr, logsumexp

from bethelab.arrays import Floats
from bethelab.errors import InputError
from bethelab.exact.special.curie_weiss import log_weights
from bethelab.model import limits
from bethelab.model.tables import LARGEST_ENERGY


@dataclass(frozen=True, eq=False)
class CurieWeiss:
    """The solution at one size. `chances` are those of the `magnetisations` M/N, from −1 to 1."""

    count: int
    exact_ln_z: float
    mean_field_ln_z: float
    chances: Floats

    @property
    def magnetisations(self) -> Floats:
        return np.linspace(-1, 1, self.count + 1)

    @property
    def gap(self) -> float:
        """(F of mean field − exact F)/N, which is KL(q‖p)/N."""
        return max(0.0, self.exact_ln_z - self.mean_field_ln_z) / self.count


def curie_weiss(count: int, coupling: float, field: float = 0.0) -> CurieWeiss:
    """
    >>> found = curie_weiss(100, 1.5, 0.1)
    >>> round(found.exact_ln_z / 100, 6), found.mean_field_ln_z < found.exact_ln_z
    (0.89044, True)
    """
    if not (isinstance(count, Integral) and 1 <= count <= limits.VARIABLES):
        raise InputError(f"N must be a whole number from 1 to {limits.VARIABLES:,}, not {count!r}")
    _check(coupling, field)
    logs = log_weights(count, coupling / count, field)
    ln_z = float(logsumexp(logs))
    _, per_spin = mean_field_limit(coupling * (count - 1) / count, field)
    return CurieWeiss(count, ln_z, count * per_spin, np.exp(logs - ln_z))


def mean_field_limit(coupling: float, field: float = 0.0) -> tuple[float, float]:
    """m and ln Z/N as N → ∞. In zero field the positive m is given; −m is as good."""
    _check(coupling, field)

    def excess(m: float) -> float:
        return math.tanh(coupling * m + abs(field)) - m

    least = 1e-9  # past the unstable root m = 0
    m = 0.0 if excess(least) <= 0 else float(brentq(excess, least, 1, xtol=1e-15))
    entropy = float(entr((1 + m) / 2) + entr((1 - m) / 2))
    return -m if field < 0 else m, coupling * m**2 / 2 + abs(field) * m + entropy


def _check(coupling: float, field: float) -> None:
    if not (0 <= coupling <= LARGEST_ENERGY and abs(field) <= LARGEST_ENERGY):
        raise InputError(
            f"J must lie from 0 to {LARGEST_ENERGY:g}, and h within ±{LARGEST_ENERGY:g}"
        )
