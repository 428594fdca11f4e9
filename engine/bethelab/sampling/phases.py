"""The search for a phase that a sampler has missed, as it will beyond a first-order transition.

All its estimates then agree, and are all too low. So chains are also started in ordered
configurations. One that stays far below the sampled energies is in another phase, whose weight is
at most exp(−β⟨E⟩ + Σᵢ Sᵢ), since the entropy is at most the sum of the variables' own.
"""

import math
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats
from bethelab.model import Structure
from bethelab.progress import Tick
from bethelab.sampling.annealing import Annealer
from bethelab.sampling.batch import Batch
from bethelab.sampling.model import States
from bethelab.sampling.sweepers import Counts

_READINGS = 4
_FAR = 5.0  # standard deviations of the energy


class Phases(NamedTuple):
    """The phases that chains stayed in: each one's highest βE, and the most that its ln Z is."""

    energies: Floats
    ln_weights: Floats

    def heaviest_missed(self, batch: Batch, beta: float) -> float:
        """The most that ln Z can be in a phase below the batch's; −∞ if there is none."""
        is_below = self.energies < beta * batch.energy - reach_of(batch, beta)
        return float(self.ln_weights[is_below].max(initial=-math.inf))


def reach_of(batch: Batch, beta: float) -> float:
    """How far from its mean a βE may lie, and still belong with the batch's samples."""
    return _FAR * abs(beta) * math.sqrt(batch.energy_variance) + 2.0


def ordered_states(annealer: Annealer, chains: int) -> States:
    """The configuration that the one-variable terms favour, and those of one state throughout."""
    structure = annealer.model.structure
    states = annealer.strict.new_states(chains)
    states[:] = np.arange(chains) % structure.cardinalities[:, None]
    base, first = annealer.strict.base, structure.state_start[:-1]
    owners = np.repeat(np.arange(len(first)), structure.cardinalities)
    states[:, -1] = np.lexsort((-base, owners))[first] - first
    return states


def find_phases(
    annealer: Annealer, starts: list[States], sweeps: int, random: np.random.Generator, tick: Tick
) -> Phases:
    """From ordered configurations and from these `starts`, in about this many sweeps."""
    model, half = annealer.model, _READINGS * max(1, sweeps // (2 * _READINGS))
    states = ordered_states(annealer, annealer.batch_size)
    for chain, start in enumerate(starts, 2):
        states[:, -chain] = start
    annealer.strict.sweep(states, np.ones(half), random, tick)
    counts, energies = annealer.measure(states, half, _READINGS, random, tick)
    is_allowed = np.isfinite(energies).all(axis=0)
    energies = model.beta * energies[:, is_allowed]
    entropies = []
    for chain in np.flatnonzero(is_allowed).tolist():
        entropies.append(_most_entropy(model.structure, counts[:, chain], half))
        tick()
    return Phases(energies.max(axis=0), np.array(entropies) - energies.mean(axis=0))


def _most_entropy(structure: Structure, counts: Counts, sweeps: int) -> float:
    """Σᵢ Sᵢ of one chain, by Fano's bound: a few sweeps show only how often a variable strays.

    The term in 1/sweeps makes up for the entropy that a short sample understates.
    """
    strays = 1 - np.maximum.reduceat(counts, structure.state_start[:-1]) / sweeps
    has_strayed = strays > 0
    p, others = strays[has_strayed], structure.cardinalities[has_strayed] - 1
    return float((p * np.log(others / p) - (1 - p) * np.log1p(-p) + 1 / sweeps).sum())
