"""Models on which parallel BP is a map of one number: every spin, bond and field is alike."""

import numpy as np

from bethelab.analysis.fixed_points.maps import CavityMap
from bethelab.arrays import Bools, Floats
from bethelab.errors import InputError
from bethelab.model import UNOBSERVED, FlatGraph

_ROUNDING = 1e-9


def cavity_map(flat: FlatGraph, damping: float = 0.0) -> CavityMap:
    """The map that BP's sweeps follow from `equal_messages`. Any other model is refused.

    >>> from bethelab.families import torus
    >>> found = cavity_map(torus(3, 3, J=0.25).freeze(2.0))
    >>> round(found.parameter, 9), found.degree
    (0.5, 4)
    """
    structure, arities = flat.structure, flat.structure.arities
    is_ising = (structure.cardinalities == 2).all() and not flat.kinds.any()
    if not (is_ising and arities.max(initial=0) == 2 and flat.weights.all()):
        raise InputError("the messages are one number only for spins with bonds and fields")
    bonds, fields = (_logs(flat, arity) for arity in (2, 1))
    couplings = (bonds[:, 0] - bonds[:, 1]) / 2
    count, owners = structure.variable_count, structure.edge_variable[_on_arity(flat, 1)]
    totals = np.bincount(owners, (fields[:, 1] - fields[:, 0]) / 2, count)
    degrees = np.bincount(structure.edge_variable[_on_arity(flat, 2)], minlength=count)
    for is_unlike, cause in (
        (np.ptp(degrees) or degrees[0] < 2, "the same number of neighbours, two or more"),
        (np.abs(bonds - bonds[:, ::-1]).max() > _ROUNDING, "bonds that favour neither state"),
        (np.ptp(couplings) > _ROUNDING, "the same coupling on every bond"),
        (np.ptp(totals) > _ROUNDING, "the same field"),
        ((flat.observed != UNOBSERVED).any(), "no observation"),
    ):
        if is_unlike:
            raise InputError(f"the messages are one number only if all spins have {cause}")
    coupling, field = round(float(couplings[0]), 13), round(float(totals[0]), 13)
    return CavityMap(coupling, damping, field, int(degrees[0]))


def equal_messages(flat: FlatGraph, field: float) -> Floats:
    """A warm start: every bond sends this field, and every factor of one spin its own table."""
    logs = np.tile([-float(field), field], (flat.structure.edge_count, 1))
    logs[_on_arity(flat, 1)] = _logs(flat, 1)
    return logs.ravel()


def mean_message(flat: FlatGraph, log_to_variable: Floats) -> float:
    """The field that the bonds send, on average."""
    return float(np.diff(log_to_variable.reshape(-1, 2))[_on_arity(flat, 2)].mean() / 2)


def _on_arity(flat: FlatGraph, arity: int) -> Bools:
    """The edges of the factors of this many variables."""
    return np.asarray(flat.structure.arities[flat.structure.edge_factor] == arity)


def _logs(flat: FlatGraph, arity: int) -> Floats:
    starts = flat.table_start[:-1][flat.structure.arities == arity]
    return np.asarray(flat.log_weights[starts[:, None] + np.arange(2**arity)])
