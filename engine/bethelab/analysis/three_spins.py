"""The correlations ⟨x₁x₂⟩, ⟨x₂x₃⟩ and ⟨x₁x₃⟩ of three spins on a triangle, as a point in space.

Those of locally consistent beliefs fill the cube [−1, 1]³. Those of true distributions are
averages over configurations, and so fill only the tetrahedron that has these as its corners.
"""

from typing import NamedTuple

import numpy as np

from bethelab.analysis.trials import BetheTrial, Family
from bethelab.arrays import Floats, Ints
from bethelab.bp.snapshot import log_table
from bethelab.errors import InputError
from bethelab.model import UNOBSERVED, FactorGraph
from bethelab.progress import Progress, silent

PAIRS = (0, 1), (1, 2), (0, 2)
CONFIGURATIONS = np.array([[1, 1, 1], [0, 1, 1], [1, 0, 1], [1, 1, 0]])
"""The states at each corner. Their mirror images have the same correlations."""


def _of_states(states: Ints) -> Floats:
    return np.column_stack([np.where(states[:, i] == states[:, j], 1.0, -1.0) for i, j in PAIRS])


CORNERS = _of_states(CONFIGURATIONS)
_OF_EACH_CONFIGURATION = _of_states(np.array(list(np.ndindex(2, 2, 2))))


class Face(NamedTuple):
    """The face opposite a `corner`. In any distribution, corner · correlations is at least −1."""

    corner: int
    total: float

    @property
    def is_crossed(self) -> bool:
        return self.total < -1 - 1e-9


def nearest_face(correlations: Floats) -> Face:
    """The one that the point is nearest to, or lies beyond.

    >>> nearest_face(np.array([-0.5, -0.5, -0.5]))
    Face(corner=0, total=-1.5)
    """
    totals = CORNERS @ correlations
    return Face(int(totals.argmin()), float(totals.min()))


def bonds_of(graph: FactorGraph) -> list[int]:
    """The factor on each of the `PAIRS`."""
    flat = graph.freeze()
    if flat.structure.cardinalities.tolist() == [2, 2, 2] and (flat.observed == UNOBSERVED).all():
        scopes = [tuple(sorted(flat.factor(a).scope)) for a in range(graph.factor_count)]
        if sorted(scope for scope in scopes if len(scope) > 1) == sorted(PAIRS):
            return [scopes.index(pair) for pair in PAIRS]
    raise InputError("this picture needs three unobserved spins, with one factor on each pair")


def _couplings(graph: FactorGraph) -> Floats:
    flat = graph.freeze(1.0)
    tables = np.nan_to_num([log_table(flat, bond) for bond in bonds_of(graph)], neginf=-1e3)
    return np.asarray((tables * (np.eye(2) - 0.5)).sum(axis=(1, 2)) / 2)


def frustrated_face(graph: FactorGraph) -> int:
    """The corner opposite the face towards which the couplings push, whatever β is."""
    return nearest_face(_couplings(graph)).corner


def true_correlations(family: Family) -> Floats:
    return family.true @ _OF_EACH_CONFIGURATION


def correlations(family: Family, trial: Floats, bonds: list[int]) -> Floats:
    if isinstance(family, BetheTrial):
        return np.array([2 * family.agreement(trial, bond)[1] - 1 for bond in bonds])
    return np.asarray(np.asarray(family.joint(trial)) @ _OF_EACH_CONFIGURATION)


def cooling_paths(graph: FactorGraph, progress: Progress = silent) -> tuple[Floats, Floats]:
    """The true correlations and Bethe's, from β = 0 until the weakest bond is all but rigid."""
    bonds, cooled, points = bonds_of(graph), graph.copy(), []
    couplings = np.abs(_couplings(graph))
    strongest = max(couplings.max(), 1e-3)
    coldest = 3 / max(couplings.min(), strongest / 10)
    for share in np.linspace(0, 1, 41).tolist():
        progress(share)
        cooled.beta = coldest * share**2
        family = BetheTrial(cooled)
        points.append([true_correlations(family), correlations(family, family.best, bonds)])
    true, bethe = np.swapaxes(points, 0, 1)
    return true, bethe
