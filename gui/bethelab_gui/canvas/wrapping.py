"""The bonds of a torus or cylinder that wrap round, drawn as a stub at each side."""

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.model import Structure

_FEWEST = 3  # One or two long bonds close a loop, and are better seen whole.
_SLOPE = 0.3
_LEAST_STRAIGHT = 0.75  # of all bonds, for the drawing to be a lattice


def wrapping_bonds(structure: Structure, variables: Floats) -> tuple[Ints, Floats]:
    """These factors, and the ends of their stubs: an array of shape (2, factors, 2).

    A bond wraps if it runs along a row or column, over a shorter bond at each end, and no bond
    leads on outwards from either.
    """
    factors = np.flatnonzero(structure.arities == 2)
    ends = structure.edge_variable[np.add.outer((0, 1), structure.edge_start[factors])]
    steps = np.array([each[ends[1]] - each[ends[0]] for each in variables.T])
    lengths = np.abs(steps)
    axis, length = (lengths[1] > lengths[0]).astype(np.int64), np.maximum(*lengths)
    unit = float(np.median(length[:: len(length) // 999 + 1])) if len(length) else 0.0
    is_straight, is_long = np.minimum(*lengths) < _SLOPE * length, length > 1.6 * unit
    long, short = np.flatnonzero(is_straight & is_long), np.flatnonzero(is_straight & ~is_long)
    if len(long) < _FEWEST or is_straight.mean() < _LEAST_STRAIGHT:
        return factors[:0], np.empty((2, 0, 2))

    # The four directions are numbered so that the opposite of d is d ^ 1.
    onward = 2 * axis + (np.where(axis, steps[1], steps[0]) > 0)
    has_bond = np.zeros((structure.variable_count, 4), bool)
    has_bond[ends[0, short], onward[short]] = has_bond[ends[1, short], onward[short] ^ 1] = True
    inward = np.array([onward[long], onward[long] ^ 1])
    wraps = (has_bond[ends[:, long], inward] & ~has_bond[ends[:, long], inward ^ 1]).all(axis=0)
    long = long[wraps]
    long = long[np.bincount(axis[long], minlength=2)[axis[long]] >= _FEWEST]
    outward = np.eye(2)[axis[long]] * np.where(onward[long] & 1, unit, -unit)[:, None] / 2
    return factors[long], variables[ends[:, long]] + [-outward, outward]
