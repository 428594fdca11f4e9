"""Iterations that come down to one number, x ← f(x), each with the potential that it descends.

Couplings and fields have β taken into them.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import entr

from bethelab.arrays import Floats
from bethelab.errors import InputError

Numbers = Any
"""One number, or an array of them."""

_STRONGEST, _MOST_NEIGHBOURS = 20, 100


@dataclass(frozen=True)
class Map(ABC):
    """A map with one `parameter` to vary. A damped step keeps the share `damping` of the old x."""

    parameter: float
    damping: float = 0.0
    symbol: ClassVar[str]
    domain: ClassVar[tuple[float, float]]

    def __post_init__(self) -> None:
        if not 0 <= self.damping < 1:
            raise InputError(f"the damping must be from 0 to below 1, not {self.damping:g}")

    @abstractmethod
    def image(self, x: Numbers, parameter: Numbers) -> Numbers:
        """f(x), undamped."""

    @abstractmethod
    def derivative(self, x: Numbers, parameter: Numbers) -> Numbers:
        """f′(x), undamped."""

    @abstractmethod
    def parameter_at(self, x: Floats) -> Floats:
        """The parameter that makes each x a fixed point. It is not finite if there is none."""

    @abstractmethod
    def potential(self, x: Numbers) -> Numbers:
        """It is level at the fixed points, and falls in the direction of f(x) − x."""

    def order(self, x: Numbers) -> Numbers:
        """What the potential is drawn against. It rises with x."""
        return x

    @property
    def extent(self) -> Floats:
        """Values of x that span all of `order`."""
        return np.linspace(*self.limits, 301)

    @property
    @abstractmethod
    def limits(self) -> tuple[float, float]:
        """Of x. They hold every fixed point."""

    @property
    @abstractmethod
    def parameters(self) -> tuple[float, float]:
        """A range that shows the transitions."""

    def check_start(self, x: float) -> None:
        low, high = self.domain
        if not low <= x <= high:
            raise InputError(f"the start must be from {low:g} to {high:g}, not {x:g}")

    def step(self, x: Numbers, parameter: Numbers = None) -> Numbers:
        fresh = self.image(x, self.parameter if parameter is None else parameter)
        return self.damping * x + (1 - self.damping) * fresh

    def slope(self, x: Numbers, parameter: Numbers = None) -> Numbers:
        """Of a step. At a fixed point, each step multiplies a small disturbance by it."""
        fresh = self.derivative(x, self.parameter if parameter is None else parameter)
        return self.damping + (1 - self.damping) * fresh


@dataclass(frozen=True)
class _SpinMap(Map):
    """Spins that each have `degree` neighbours, with the coupling as the parameter."""

    field: float = 0.0
    degree: int = 4
    fewest_neighbours: ClassVar[int] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (abs(self.parameter) <= _STRONGEST and abs(self.field) <= _STRONGEST):
            raise InputError(f"J and h must lie within ±{_STRONGEST}")
        _check_degree(self.degree, self.fewest_neighbours)

    @property
    @abstractmethod
    def critical(self) -> float:
        """The coupling past which x = 0 is unstable, in zero field."""

    @property
    def parameters(self) -> tuple[float, float]:
        reach = min(2.5 * self.critical, 2.5)
        return -reach, reach


@dataclass(frozen=True)
class CavityMap(_SpinMap):
    """BP on a regular graph, with every message one field: tanh u′ = tanh J tanh(h + (d − 1) u).

    The potential is the Bethe free energy per spin, at the beliefs on the bonds that u gives.

    >>> round(CavityMap(0.5, degree=3).slope(0.0).item(), 4), round(CavityMap(0.5).critical, 4)
    (0.9242, 0.3466)
    """

    symbol, domain, fewest_neighbours = "u", (-_STRONGEST, _STRONGEST), 2

    def _cavity(self, u: Numbers) -> Numbers:
        return self.field + (self.degree - 1) * u

    def image(self, x: Numbers, parameter: Numbers) -> Numbers:
        return _passed_on(self._cavity(x), parameter)

    def derivative(self, x: Numbers, parameter: Numbers) -> Numbers:
        cavity = self._cavity(x)
        return (self.degree - 1) * (np.tanh(cavity + parameter) - np.tanh(cavity - parameter)) / 2

    def parameter_at(self, x: Floats) -> Floats:
        return np.asarray(np.arctanh(np.tanh(x) / np.tanh(self._cavity(x))))

    def order(self, x: Numbers) -> Numbers:
        """The magnetisation."""
        return np.tanh(self._cavity(x) + self.image(x, self.parameter))

    def potential(self, x: Numbers) -> Numbers:
        cavity, m, coupling = self._cavity(x), self.order(x), self.parameter
        ln_bond = np.logaddexp(coupling + _ln_2cosh(2 * cavity), math.log(2) - coupling)
        bonds = self.degree * (cavity * m - ln_bond / 2)
        return bonds + (self.degree - 1) * _entropy(m) - self.field * m

    @property
    def extent(self) -> Floats:
        cavities = (4 + abs(self.parameter)) * np.sinh(np.linspace(-3, 3, 301)) / math.sinh(3)
        return (cavities - self.field) / (self.degree - 1)

    @property
    def critical(self) -> float:
        return math.atanh(1 / (self.degree - 1)) if self.degree > 2 else math.inf

    @property
    def limits(self) -> tuple[float, float]:
        reach = max(1.15 * abs(self.parameter), min(1.5 * self.critical, 1))
        return -reach, reach


@dataclass(frozen=True)
class MeanFieldMap(_SpinMap):
    """Mean field, m′ = tanh(d J m + h), and its free energy per spin. With d = 1, Curie-Weiss."""

    symbol, domain = "m", (-1, 1)

    def image(self, x: Numbers, parameter: Numbers) -> Numbers:
        return np.tanh(self.degree * parameter * x + self.field)

    def derivative(self, x: Numbers, parameter: Numbers) -> Numbers:
        return self.degree * parameter * (1 - self.image(x, parameter) ** 2)

    def parameter_at(self, x: Floats) -> Floats:
        return np.asarray((np.arctanh(x) - self.field) / (self.degree * x))

    def potential(self, x: Numbers) -> Numbers:
        return -self.degree * self.parameter * x**2 / 2 - self.field * x - _entropy(x)

    @property
    def critical(self) -> float:
        return 1 / self.degree

    @property
    def limits(self) -> tuple[float, float]:
        return -1.0, 1.0


@dataclass(frozen=True)
class ErasureMap(Map):
    """Density evolution of a regular code under erasures: x′ = ε (1 − (1 − x)^(r − 1))^(l − 1).

    x is the share of messages from bits that are erased. BP fails once there is a fixed point
    above 0, and the best decoder once the potential there is below 0.
    """

    bit_degree: int = 3
    check_degree: int = 6
    symbol, domain = "x", (0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.parameter <= 1:
            raise InputError(f"ε must be from 0 to 1, not {self.parameter:g}")
        _check_degree(self.bit_degree, 2)
        _check_degree(self.check_degree, 2)

    def _from_checks(self, x: Numbers) -> Numbers:
        return 1 - (1 - x) ** (self.check_degree - 1)

    def image(self, x: Numbers, parameter: Numbers) -> Numbers:
        return parameter * self._from_checks(x) ** (self.bit_degree - 1)

    def derivative(self, x: Numbers, parameter: Numbers) -> Numbers:
        bits, checks = self.bit_degree - 1, self.check_degree - 1
        inner = checks * (1 - x) ** (checks - 1)
        return parameter * bits * self._from_checks(x) ** (bits - 1) * inner

    def parameter_at(self, x: Floats) -> Floats:
        return np.asarray(x / self.image(x, 1.0))

    def potential(self, x: Numbers) -> Numbers:
        erased, checks = self._from_checks(x), self.check_degree
        at_checks = x * (erased - 1) + (1 - (1 - x) ** checks) / checks
        return at_checks - self.parameter * erased**self.bit_degree / self.bit_degree

    @property
    def limits(self) -> tuple[float, float]:
        return 0.0, max(self.parameters[1], self.parameter)

    @property
    def parameters(self) -> tuple[float, float]:
        return 0.0, min(1.3 * self.bit_degree / self.check_degree, 1.0)


def _check_degree(degree: int, fewest: int) -> None:
    if not fewest <= degree <= _MOST_NEIGHBOURS:
        raise InputError(f"a degree must be from {fewest} to {_MOST_NEIGHBOURS}, not {degree}")


def _ln_2cosh(x: Numbers) -> Numbers:
    return np.logaddexp(x, -x)


def _passed_on(cavity: Numbers, coupling: Numbers) -> Numbers:
    """atanh(tanh J tanh h), also where both tanh round to 1."""
    product = np.tanh(coupling) * np.tanh(cavity)
    strong = (_ln_2cosh(cavity + coupling) - _ln_2cosh(cavity - coupling)) / 2
    return np.where(np.abs(product) < 0.5, np.arctanh(np.clip(product, -0.5, 0.5)), strong)


def _entropy(m: Numbers) -> Numbers:
    return entr((1 + m) / 2) + entr((1 - m) / 2)
