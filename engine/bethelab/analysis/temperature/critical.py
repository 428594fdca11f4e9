"""Where each method puts the transition of the Ising model on the infinite square lattice."""

import math

import numpy as np

from bethelab.analysis.temperature.uniform import coupling_terms
from bethelab.arrays import Floats
from bethelab.model import FactorGraph
from bethelab.progress import Progress, silent

CRITICAL_COUPLINGS = {
    "mean-field": 1 / 4,  # 4 βJ = 1
    "bp": math.atanh(1 / 3),  # 3 tanh βJ = 1
    "kikuchi": math.log((5 + math.sqrt(17)) / 4) / 2,  # with plaquettes
    "exact": math.asinh(1) / 2,  # Onsager: sinh 2βJ = 1
}
"""β|J| at the transition, in zero field. The critical temperature is |J| over this."""


def onsager_heat_capacity(couplings: Floats) -> Floats:
    """Of one spin of the infinite lattice in zero field, at each β|J| above 0."""
    from scipy.special import ellipe, ellipkm1

    tanh = np.tanh(2 * couplings)
    complement = 2 * tanh**2 - 1  # of the elliptic modulus. It is 0 at the transition.
    first, second = ellipkm1(complement**2), ellipe(1 - complement**2)
    bracket = first * (1 - (1 - tanh**2) * complement) - second - (1 - tanh**2) * np.pi / 2
    return np.asarray(4 / np.pi * (couplings / tanh) ** 2 * bracket)


def onsager_magnetisation(couplings: Floats) -> Floats:
    """Of the infinite lattice as the field goes to 0, at each βJ above 0 (Yang, 1952)."""
    squared = np.tanh(2 * couplings) ** 2
    return np.asarray(np.maximum(2 * squared - 1, 0) ** (1 / 8) / np.maximum(squared, 0.5) ** 0.25)


def square_lattice_coupling(graph: FactorGraph, progress: Progress = silent) -> float | None:
    """J, if the model is a grid, cylinder or torus of spins with one J on every bond; else None.

    Fields, the numbering and the drawing do not matter. A ladder is no lattice.

    >>> from bethelab.families import grid, ladder
    >>> square_lattice_coupling(grid(3, 4, J=0.5, h=0.1)), square_lattice_coupling(ladder())
    (0.5, None)
    """
    from bethelab.layout.lattices import find_lattice
    from bethelab.layout.skeleton import Skeleton

    structure, terms = graph.structure, coupling_terms(graph.freeze())
    if [each.shape for each in terms] != [(2, 2)]:
        return None
    bonds = terms[0].values
    if len(bonds) != (structure.arities > 1).sum() or np.ptp(bonds) > 1e-5 * abs(bonds[0]):
        return None
    skeleton = Skeleton.of(structure)
    if len(skeleton.links[0]) != len(bonds) or len(next(skeleton.parts())[0]) != skeleton.count:
        return None
    sites = find_lattice(skeleton, progress)
    if sites is None or np.ptp(sites, axis=0).min() < 2:
        return None
    return round(float(bonds.mean()), 12)
