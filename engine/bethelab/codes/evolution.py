"""Density evolution: BP on an endless code, where the neighbourhood of every bit is a tree.

With c the channel's density, bits send a = c ⊛ λ(b) and checks send b = ρ(a).
"""

import math
from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Floats
from bethelab.codes.channels import ERASURES, Channel, channel_named
from bethelab.codes.densities import LEVELS, between, densities_for
from bethelab.codes.ensemble import Ensemble, mean_degree
from bethelab.progress import Progress, silent

DECODED = 1e-10
_SETTLED = 1e-8
_MOST_ROUNDS = 400
_LEAST_STEP = 1 / 8


@dataclass(frozen=True, eq=False)
class DensityFixedPoint:
    """A fixed point of density evolution. Entropies are in bits.

    `bethe_entropy` is per bit of the code, and `exit` is its slope in the channel entropy. For
    erasures that is the chance that the checks leave a bit open; elsewhere, the generalised EXIT.
    """

    density: Floats
    message_entropy: float
    channel_entropy: float
    exit: float
    bethe_entropy: float


def density_evolution(
    ensemble: Ensemble,
    channel: str | Channel,
    noise: float,
    *,
    rounds: int = 300,
    progress: Progress = silent,
) -> Floats:
    """The share of bits wrong or erased after 0, 1, … rounds, until it vanishes or settles.

    >>> density_evolution(Ensemble.of(3, 6), "bec", 0.4)[:3].round(4).tolist()
    [0.4, 0.3138, 0.2679]
    """
    channel = channel_named(channel)
    space = densities_for(channel)
    weights = space.flips * (2 if channel is ERASURES else 1)
    received = to_checks = space.of_channel(channel, channel.checked(noise))
    errors = [weights @ received]
    while len(errors) <= rounds and errors[-1] > DECODED:
        progress(len(errors) / rounds)
        before = space.entropy(to_checks)
        to_bits = space.through_checks(to_checks, ensemble.check_edges)
        to_checks = space.at_bit(received, space.through_bits(to_bits, ensemble.bit_edges))
        errors.append(weights @ space.at_bit(received, space.at_whole_bits(to_bits, ensemble.bits)))
        if abs(space.entropy(to_checks) - before) <= _SETTLED * before:
            break
    return np.array(errors)


class Evolution:
    """Finds the fixed points of one ensemble on one kind of channel."""

    def __init__(self, ensemble: Ensemble, channel: Channel, levels: int = LEVELS) -> None:
        self.ensemble, self.channel = ensemble, channel
        self.densities = space = densities_for(channel, levels)
        self._lambda, self._rho = ensemble.bit_edges, ensemble.check_edges
        # The channel from perfect to useless, so closely spaced that neighbours can be mixed.
        overlaps = 2 * np.sqrt(space.flips * (1 - space.flips))
        noises = map(channel.noise_at_bhattacharyya, overlaps.tolist())
        self._family = np.array([space.of_channel(channel, noise) for noise in noises])
        self._family_entropies = self._family @ space.entropies
        self._joint_entropies = self._family @ space.joint_entropies

    def fixed_point(
        self, message_entropy: float, start: Floats, progress: Progress
    ) -> DensityFixedPoint:
        """The fixed point whose a has this entropy. Its channel entropy is 1 if there is none.

        Each round picks the channel that keeps H(a) as it is. That finds unstable fixed points
        too, and does not slow down near a threshold (Méasson, Montanari, Richardson and Urbanke,
        "The generalized area theorem and some of its consequences", 2009).
        """
        space, to_checks = self.densities, start
        entropy, change, step = math.nan, math.nan, 1.0
        for _ in range(_MOST_ROUNDS):
            progress(0.0)
            to_checks = space.with_entropy(to_checks, message_entropy)
            to_bits = space.through_checks(to_checks, self._rho)
            others = space.through_bits(to_bits, self._lambda)
            below, part = between(self._joint_entropies @ others, message_entropy)
            received = (1 - part) * self._family[below] + part * self._family[below + 1]
            earlier_change, change = change, space.entropy(received) - entropy
            entropy = space.entropy(received)
            if abs(change) <= _SETTLED * step * entropy:
                break
            if change * earlier_change < -(earlier_change**2) / 2:  # it overshoots
                step = max(step / 2, _LEAST_STEP)
            to_checks = to_checks + step * (space.at_bit(received, others) - to_checks)
        posteriors = self._joint_entropies @ space.at_whole_bits(to_bits, self.ensemble.bits)
        slopes = np.gradient(posteriors, self._family_entropies)
        at_bits, slope = (
            float(np.interp(entropy, self._family_entropies, each)) for each in (posteriors, slopes)
        )
        bethe = at_bits + self._check_and_edge_terms(to_checks, to_bits)
        return DensityFixedPoint(to_checks, message_entropy, entropy, slope, bethe)

    def _check_and_edge_terms(self, to_checks: Floats, to_bits: Floats) -> float:
        """The Bethe entropy is H(c ⊛ L(b)) + L′(1) [H(a ⊠ b) − H(b) − H(R(a)) / R′(1)]."""
        space, checks = self.densities, self.ensemble.checks
        whole_check = space.at_check(to_checks, space.through_checks(to_checks, checks))
        edge = space.entropy(space.at_check(to_checks, to_bits)) - space.entropy(to_bits)
        check = space.entropy(whole_check) / mean_degree(checks)
        return mean_degree(self.ensemble.bits) * (edge - check)
