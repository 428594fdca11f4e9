"""The tables of the standard factors. Each takes one parameter, or an array of them."""

import numpy as np
from numpy.typing import ArrayLike

from bethelab.arrays import Floats
from bethelab.errors import InputError

SPINS = np.array([-1.0, 1.0])
"""State 0 is spin −1 and state 1 is spin +1."""

SPIN_STATES = ("−1", "+1")
LARGEST_ENERGY = 700.0


def boltzmann(energies: ArrayLike) -> Floats:
    """The weights e^−E. An energy of +∞ is a hard zero."""
    values = np.asarray(energies, np.float64)
    if not ((np.abs(values) <= LARGEST_ENERGY) | (values == np.inf)).all():
        raise InputError(
            f"a coupling, field, energy or log weight must be a number within"
            f" ±{LARGEST_ENERGY:.0f}; raise beta for a colder model"
        )
    return np.asarray(np.exp(-values))


def energies(weights: Floats) -> Floats:
    """E = −ln f."""
    with np.errstate(divide="ignore"):
        return np.asarray(0.0 - np.log(weights))


def coupling(strength: ArrayLike) -> Floats:
    """exp(J sᵢsⱼ)."""
    return boltzmann(-np.multiply.outer(strength, np.outer(SPINS, SPINS)))


def field(strength: ArrayLike) -> Floats:
    """exp(h s)."""
    return boltzmann(-np.multiply.outer(strength, SPINS))


def potts(strength: ArrayLike, states: int) -> Floats:
    """exp(J δ(xᵢ, xⱼ))."""
    return boltzmann(-np.multiply.outer(strength, np.eye(states)))
