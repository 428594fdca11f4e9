"""How many configurations a small model has at each energy, and how much they weigh.

Z = Σ_E g(E) e^(−βE)        p(E) = g(E) e^(−βE) / Z        S(E) = ln g(E)
"""

import math
from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.errors import InputError
from bethelab.exact.enumeration import (
    MOST_CONFIGURATIONS,
    configuration_count,
    enumerate_configurations,
)
from bethelab.model import FactorGraph
from bethelab.progress import Progress, silent

MOST_LEVELS = 400
_BINS = 80
_SAME_ENERGY = 1e-11  # as a share of the largest, so that rounding splits no level


@dataclass(frozen=True, eq=False)
class Boltzmann:
    """The distribution of energy at one β: p(E) as `weights`, E's mean and its deviation."""

    beta: float
    ln_z: float
    weights: Floats
    energy: float
    spread: float

    @property
    def entropy(self) -> float:
        """The canonical entropy, ln Z + βU."""
        return max(0.0, self.ln_z + self.beta * self.energy)

    @property
    def heat(self) -> float:
        """TS, for a β other than 0."""
        return self.entropy / self.beta

    @property
    def helmholtz(self) -> float:
        """U − TS = −T ln Z, for a β other than 0."""
        return -self.ln_z / self.beta

    @property
    def heat_capacity(self) -> float:
        return (self.beta * self.spread) ** 2


@dataclass(frozen=True, eq=False)
class DensityOfStates:
    """The density of states: `counts` are g(E) at the `energies`, lowest first.

    If `bin_width` is not 0 there were too many levels, and each entry gathers those of one bin.
    The weights are exact all the same.
    """

    energies: Floats
    counts: Ints
    bin_width: float
    _levels: Floats
    _level_counts: Ints
    _starts: Ints

    @property
    def entropies(self) -> Floats:
        """The microcanonical entropy, S(E) = ln g(E)."""
        return np.asarray(np.log(self.counts))

    def free_energies(self, at: Boltzmann) -> Floats:
        """E − T S(E) of each level, for a β other than 0."""
        return self.energies - self.entropies / at.beta

    def boltzmann(self, beta: float) -> Boltzmann:
        favoured = self._levels[0 if beta >= 0 else -1]
        above = self._levels - favoured
        weights = self._level_counts * np.exp(-beta * above)
        total = weights.sum()
        weights /= total
        mean = weights @ above
        return Boltzmann(
            beta,
            float(math.log(total) - beta * favoured),
            np.add.reduceat(weights, self._starts),
            float(favoured + mean),
            math.sqrt(weights @ (above - mean) ** 2),
        )


def density_of_states(
    graph: FactorGraph, *, most_levels: int = MOST_LEVELS, progress: Progress = silent
) -> DensityOfStates:
    """By enumeration, of the configurations that agree with the observations and have weight.

    >>> from bethelab.families import ring
    >>> found = density_of_states(ring(4, J=1.0))
    >>> found.energies.tolist(), found.counts.tolist()
    ([-4.0, 0.0, 4.0], [2, 12, 2])
    """
    flat = graph.freeze(1.0)
    if configuration_count(flat) > MOST_CONFIGURATIONS:
        raise InputError(
            "the density of states visits every configuration, and this model has more than"
            f" {MOST_CONFIGURATIONS:,}, which is {MOST_CONFIGURATIONS.bit_length() - 1} spins"
        )
    logs = enumerate_configurations(flat, progress).log_weights
    energies = np.sort(0.0 - logs[logs > -np.inf])
    if not len(energies):
        raise InputError("no configuration has any weight: Z = 0")
    tolerance = _SAME_ENERGY * max(np.abs(energies[[0, -1]]).max(), 1e-3)
    firsts = np.flatnonzero(np.diff(energies, prepend=-np.inf) > tolerance)
    levels, counts = energies[firsts], np.diff(firsts, append=len(energies))
    if len(levels) <= most_levels:
        return DensityOfStates(levels, counts, 0.0, levels, counts, np.arange(len(levels)))
    width = float(np.ptp(levels)) / _BINS
    bins = np.minimum((levels - levels[0]) // width, _BINS - 1)
    starts = np.flatnonzero(np.diff(bins, prepend=-1))
    middles = levels[0] + (bins[starts] + 0.5) * width
    return DensityOfStates(middles, np.add.reduceat(counts, starts), width, levels, counts, starts)
