"""LDPC ensembles: the random codes with given degree distributions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral

from bethelab.errors import InputError
from bethelab.families.constraints import irregular_ldpc, read_shares, regular_ldpc
from bethelab.model import FactorGraph

Degrees = int | str | Mapping[int, float]
"""One degree, or degree → share: a mapping, or text such as "2:0.5, 3:0.5"."""

Shares = tuple[tuple[int, float], ...]
"""Pairs of degree and share, by rising degree. The shares add up to 1."""

_MOST_BIT_DEGREE, _MOST_CHECK_DEGREE = 1000, 10_000


@dataclass(frozen=True)
class Ensemble:
    """A pair of degree distributions, L and R: the share of the nodes that have each degree.

    >>> Ensemble.of(3, 6).rate, round(Ensemble.of({2: 0.5, 3: 0.5}, 6).rate, 4)
    (0.5, 0.5833)
    """

    bits: Shares
    checks: Shares

    @classmethod
    def of(cls, bit_degrees: Degrees, check_degrees: Degrees) -> "Ensemble":
        return cls(
            _shares("bit", bit_degrees, 1, _MOST_BIT_DEGREE),
            _shares("check", check_degrees, 2, _MOST_CHECK_DEGREE),
        )

    @classmethod
    def of_edges(cls, bit_degrees: Degrees, check_degrees: Degrees) -> "Ensemble":
        """From shares of the edges, λ and ρ, as papers give them. λ(x) = x² is {3: 1}."""
        given = cls.of(bit_degrees, check_degrees)
        return cls(_weighted(given.bits, -1), _weighted(given.checks, -1))

    @property
    def bit_edges(self) -> Shares:
        """λ: the share of the edges that end at a bit of each degree."""
        return _weighted(self.bits, 1)

    @property
    def check_edges(self) -> Shares:
        """ρ."""
        return _weighted(self.checks, 1)

    @property
    def rate(self) -> float:
        """The design rate: 1 − checks / bits."""
        return 1 - mean_degree(self.bits) / mean_degree(self.checks)

    @property
    def is_regular(self) -> bool:
        return len(self.bits) == len(self.checks) == 1

    def require_information(self) -> None:
        if self.rate < 1e-9:
            raise InputError(
                "these degrees give at least as many checks as bits, so the code carries no"
                " information: the checks' degree must be above the bits'"
            )

    def length_near(self, length: int) -> int:
        """The next length at which the edges divide into whole checks."""
        if not self.is_regular:
            return length
        step = self.checks[0][0] // math.gcd(self.bits[0][0], self.checks[0][0])
        return -(-length // step) * step

    def code(self, length: int, seed: int = 0) -> FactorGraph:
        """A random code of the ensemble."""
        if self.is_regular:
            return regular_ldpc(length, self.bits[0][0], self.checks[0][0], seed=seed)
        return irregular_ldpc(length, _written(self.bits), _written(self.checks), seed=seed)


def mean_degree(shares: Shares) -> float:
    return sum(degree * share for degree, share in shares)


def _weighted(shares: Shares, power: int) -> Shares:
    total = sum(share * degree**power for degree, share in shares)
    return tuple((degree, share * degree**power / total) for degree, share in shares)


def _written(shares: Shares) -> str:
    return ", ".join(f"{degree}:{share}" for degree, share in shares)


def _shares(node: str, degrees: Degrees, least: int, most: int) -> Shares:
    if isinstance(degrees, Mapping):
        degrees = _written(tuple(degrees.items()))
    if isinstance(degrees, Integral) or (isinstance(degrees, str) and degrees.strip().isdecimal()):
        degrees = f"{degrees}:1"
    if ":" not in str(degrees):
        raise InputError(
            f"the {node} degree must be a whole number, or shares like 2:0.5,3:0.5, not {degrees!r}"
        )
    found: dict[int, float] = {}
    listed, shares = read_shares(f"{node} degrees", str(degrees))
    for degree, share in zip(listed.tolist(), shares.tolist(), strict=True):
        if not least <= degree <= most:
            raise InputError(f"a {node}'s degree must be from {least} to {most:,}, not {degree}")
        if share:
            found[degree] = found.get(degree, 0) + share
    return tuple(sorted(found.items()))
