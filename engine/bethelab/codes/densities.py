"""Message densities: the distribution of a message over a long code, and how nodes combine them.

A message is as good as the bit seen through a channel that flips with a known probability. A
density holds the share of messages at each of some fixed flip probabilities. What falls between
two of them is split so that the entropy stays the same, which makes the error second order in
their spacing. Erasures need only 0 and ½, and have no such error.
"""

import itertools
from functools import cache

import numpy as np
from scipy import sparse

from bethelab.arguments import require_whole
from bethelab.arrays import Floats, Ints
from bethelab.codes.channels import ERASURES, Channel, binary_entropy, chance_of_one
from bethelab.codes.ensemble import Shares

LEVELS = 128
_PLAIN_STEPS = 12  # fewer steps than this are quicker than one more square
_LARGEST_RATIO = 30.0
_EVEN_UP_TO = 1.5  # beyond this |L| the levels thin out geometrically


class Densities:
    """The algebra of densities on the levels `flips`, from 0 (`certain`) to ½ (`blank`)."""

    def __init__(self, flips: Floats) -> None:
        self.flips, self.entropies = flips, binary_entropy(flips)
        self.certain, self.blank = np.eye(len(flips))[[0, -1]]
        p, q = (each.ravel() for each in np.meshgrid(flips, flips))
        differ = p * (1 - q) + q * (1 - p)
        at_check = self._table(differ, np.ones_like(differ))
        at_bit = self._table(p * q / (1 - differ), 1 - differ) + self._table(
            np.minimum(p * (1 - q), q * (1 - p)) / np.where(differ > 0, differ, 1), differ
        )
        self._bit_table, self._check_table = (
            table.reshape(-1, len(flips)).tocsr() for table in (at_bit, at_check)
        )
        self.joint_entropies: Floats = (self.entropies @ at_bit).reshape(len(flips), -1)
        """H(a ⊛ b) = a · joint_entropies · b."""

    def of_channel(self, channel: Channel, noise: float) -> Floats:
        return np.asarray(self._table(*channel.mixture(noise)).sum(axis=1))

    def entropy(self, density: Floats) -> float:
        return float(self.entropies @ density)

    def with_entropy(self, density: Floats, entropy: float) -> Floats:
        """Mixed with certain or with blank messages."""
        now = self.entropy(density)
        if entropy == now:
            return density
        if entropy < now:
            return np.asarray(self.certain + (density - self.certain) * (entropy / now))
        return np.asarray(density + (self.blank - density) * ((entropy - now) / (1 - now)))

    def at_bit(self, one: Floats, other: Floats) -> Floats:
        """a ⊛ b: the density of L₁ + L₂."""
        return _combined(_matrix(self._bit_table, one), other)

    def at_check(self, one: Floats, other: Floats) -> Floats:
        """a ⊠ b: the density of what two messages say of their bits' parity."""
        return _combined(_matrix(self._check_table, one), other)

    def through_bits(self, density: Floats, degrees: Shares) -> Floats:
        """Σ share · a^⊛(degree − 1)."""
        return _polynomial(self._bit_table, self.blank, density, degrees)

    def through_checks(self, density: Floats, degrees: Shares) -> Floats:
        """Σ share · a^⊠(degree − 1)."""
        return _polynomial(self._check_table, self.certain, density, degrees)

    def at_whole_bits(self, density: Floats, degrees: Shares) -> Floats:
        """Σ share · a^⊛degree: what all its checks together say of a bit."""
        return self.at_bit(density, self.through_bits(density, degrees))

    def _table(self, flips: Floats, shares: Floats) -> sparse.csr_array:
        """Column k puts `shares[k]` on the levels around `flips[k]`."""
        below, part = between(self.entropies, binary_entropy(flips))
        places = np.append(below, below + 1), np.tile(np.arange(len(flips)), 2)
        values = np.append(shares * (1 - part), shares * part)
        return sparse.csr_array((values, places), (len(self.flips), len(flips)))


def densities_for(channel: Channel, levels: int = LEVELS) -> Densities:
    require_whole("levels", levels, 16, 512)
    return _densities(2 if channel is ERASURES else levels)


def between(rising: Floats, values: Floats | float) -> tuple[Ints, Floats]:
    """The entry below each value, and how far the value lies towards the next, from 0 to 1."""
    place = np.interp(values, rising, np.arange(len(rising)))
    below = np.minimum(np.floor(place), len(rising) - 2)
    return below.astype(np.int64), place - below


@cache
def _densities(levels: int) -> Densities:
    steps = np.linspace(0, np.arcsinh(_LARGEST_RATIO / _EVEN_UP_TO), levels - 1)
    return Densities(np.append(0, chance_of_one(_EVEN_UP_TO * np.sinh(steps[::-1]))))


def _matrix(table: sparse.csr_array, density: Floats) -> Floats:
    """Combining with this density, as a linear map. It costs far more to make than to use."""
    return np.asarray(table @ density).reshape(len(density), -1)


def _combined(matrix: Floats, density: Floats) -> Floats:
    result = np.einsum("ij,j", matrix, density)
    # Shares far below any that matter would become subnormal, which is slow.
    return np.asarray(np.where(result > 1e-100, result, 0) / result.sum())


def _polynomial(table: sparse.csr_array, one: Floats, density: Floats, degrees: Shares) -> Floats:
    """Each power comes from the last, and from the density's repeated squares."""
    squares, square = [_matrix(table, density)], density
    power, reached, total = one, 1, np.zeros_like(density)
    for degree, share in degrees:
        gap, reached = degree - reached, degree
        for digit in itertools.count():
            if digit == len(squares):
                square = _combined(squares[-1], square)
                squares.append(_matrix(table, square))
            is_last = gap < _PLAIN_STEPS
            for _ in range(gap if is_last else gap % 2):
                power = _combined(squares[digit], power)
            if is_last:
                break
            gap //= 2
        total += share * power
    return total
