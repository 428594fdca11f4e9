"""The three channels. What arrives of a bit is a log-likelihood ratio, L = ln p(y|0)/p(y|1)."""

import math
from abc import ABC, abstractmethod
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from bethelab.arrays import Bools, Floats
from bethelab.errors import InputError


def binary_entropy(chance: ArrayLike) -> Floats:
    """h₂(p), in bits.

    >>> binary_entropy([0, 0.5, 1]).tolist()
    [0.0, 1.0, 0.0]
    """
    rarer = np.minimum(chance, np.subtract(1, chance))
    nats = rarer * np.log(np.where(rarer > 0, rarer, 1)) + (1 - rarer) * np.log1p(-rarer)
    return np.asarray(0.0 - nats / math.log(2))


def chance_of_one(ratios: Floats) -> Floats:
    """1 / (1 + e^L)."""
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(ratios)))


class Channel(ABC):
    """A symmetric channel for bits, whose noise may lie from `least` to `most`.

    `useless` is the noise at which nothing gets through. `typical` is a noise that a short code
    of rate ½ usually survives, and `heavy` one that no code of use does.
    """

    name: str
    title: str
    noise_name: str
    symbol: str
    least = 0.0
    typical: float
    heavy: float
    most: float
    useless: float

    def __repr__(self) -> str:
        return f"<channel {self.name}>"

    def checked(self, noise: float) -> float:
        if not (isinstance(noise, Real) and self.least <= noise <= self.most):
            raise InputError(
                f"the {self.noise_name} must be from {self.least:g} to {self.most:g}, not {noise!r}"
            )
        return float(noise)

    def receive(self, word: Bools, noise: float, random: np.random.Generator) -> Floats:
        """L for each bit. With the same random numbers, more noise only adds to the damage."""
        towards_sent = self._receive_zeros(len(word), self.checked(noise), random)
        return np.where(word, -towards_sent, towards_sent)

    def entropy(self, noise: float) -> float:
        """h = H(X|Y) in bits, which is 1 − capacity."""
        flips, shares = self.mixture(noise)
        return float(shares @ binary_entropy(flips))

    def noise_at_entropy(self, entropy: float) -> float:
        from scipy.optimize import brentq

        def excess(bhattacharyya: float) -> float:
            return self.entropy(self.noise_at_bhattacharyya(bhattacharyya)) - entropy

        if not 0 < entropy < 1:
            return 0.0 if entropy <= 0 else self.useless
        return self.noise_at_bhattacharyya(brentq(excess, 0, 1, xtol=1e-15))

    @abstractmethod
    def noise_at_bhattacharyya(self, overlap: float) -> float:
        """The noise at which B = Σ_y √(p(y|0) p(y|1)) has this value."""

    @abstractmethod
    def mixture(self, noise: float) -> tuple[Floats, Floats]:
        """The channel as a mixture of bit-flip channels: flip probabilities, and their shares."""

    @abstractmethod
    def _receive_zeros(self, count: int, noise: float, random: np.random.Generator) -> Floats: ...


class _Erasures(Channel):
    """The binary erasure channel."""

    name, title, noise_name, symbol = "bec", "Erasures", "erasure probability", "ε"
    typical, heavy, most, useless = 0.35, 1.0, 1.0, 1.0

    def noise_at_bhattacharyya(self, overlap: float) -> float:
        return overlap

    def mixture(self, noise: float) -> tuple[Floats, Floats]:
        return np.array([0, 0.5]), np.array([1 - noise, noise])

    def _receive_zeros(self, count: int, noise: float, random: np.random.Generator) -> Floats:
        return np.where(random.random(count) < noise, 0, math.inf)


class _Flips(Channel):
    """The binary symmetric channel."""

    name, title, noise_name, symbol = "bsc", "Bit flips", "flip probability", "p"
    typical, heavy, most, useless = 0.05, 0.3, 0.5, 0.5

    def noise_at_bhattacharyya(self, overlap: float) -> float:
        return overlap**2 / (2 + 2 * math.sqrt(1 - overlap**2))

    def mixture(self, noise: float) -> tuple[Floats, Floats]:
        return np.array([noise]), np.ones(1)

    def _receive_zeros(self, count: int, noise: float, random: np.random.Generator) -> Floats:
        size = math.log1p(-noise) - math.log(noise) if noise else math.inf
        return np.where(random.random(count) < noise, -size, size)


class _Gaussian(Channel):
    """y = ±1 + σz, so L = 2y/σ². Much below σ = 0.1 a likelihood would underflow."""

    name, title, noise_name, symbol = "awgn", "Gaussian noise", "standard deviation", "σ"
    least, typical, heavy, most, useless = 0.1, 0.7, 2.0, 100.0, math.inf

    def noise_at_bhattacharyya(self, overlap: float) -> float:
        if not 0 < overlap < 1:
            return math.inf if overlap else 0.0
        return 1 / math.sqrt(-2 * math.log(overlap))

    def mixture(self, noise: float) -> tuple[Floats, Floats]:
        if not 0 < noise < math.inf:
            return np.array([0.5 if noise else 0.0]), np.ones(1)
        z = np.linspace(-10, 10, 2001)
        weights = np.exp(-(z**2) / 2)
        return chance_of_one(np.abs(2 / noise * (1 / noise + z))), weights / weights.sum()

    def _receive_zeros(self, count: int, noise: float, random: np.random.Generator) -> Floats:
        return 2 / noise * (1 / noise + random.standard_normal(count))


ERASURES, FLIPS, GAUSSIAN = CHANNELS = _Erasures(), _Flips(), _Gaussian()


def channel_named(name: str | Channel) -> Channel:
    """
    >>> channel_named("bsc").title
    'Bit flips'
    """
    for channel in CHANNELS:
        if name is channel or name == channel.name:
            return channel
    raise InputError(f"the channel must be bec, bsc or awgn, not {name!r}")
