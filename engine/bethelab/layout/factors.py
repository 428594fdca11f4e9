"""Where factors stand when they follow their variables."""

from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.layout.spatial_hash import SpatialHash
from bethelab.model import FactorGraph, Structure

TUCK = 0.42
"""How far a unary factor stands from its variable."""

LONGEST_INNER_NAME = 4
"""A longer name is written below its variable, so no factor is tucked there."""

_FAN = 0.32
_MOST_TO_MOVE = 20_000  # more than these cannot be told apart on a screen anyway
# Steps (along, across) a factor's own line. Sliding along it keeps its edges straight.
_SLIDES = np.array([(-0.3, 0), (0.3, 0), (-0.55, 0), (0.55, 0), (0, 0.3), (0, -0.3)])
_SIDESTEPS = np.array([(0, 0.36), (0.25, 0.3), (0, -0.36), (-0.25, 0.3), (0, 0.62), (0, -0.62)])

# Directions are counted in sixteenths of a turn, clockwise on the screen from the right.
_SECTORS = 16
_RIGHT, _DOWN, _LEFT, _UP, _UP_RIGHT = 0, 4, 8, 12, 14
_NAME_BELOW = 1 << _SECTORS


def place_factors(graph: FactorGraph) -> Floats:
    """The position of every factor: its own if it has one, or else one beside its variables."""
    structure, own = graph.structure, graph.factor_positions
    follows = np.isnan(own[:, 0])
    if not follows.any():
        return own.copy()
    variables = np.nan_to_num(graph.positions).T.copy()
    factors, scopes = own.T.copy(), _scopes_of(structure)

    joining = np.flatnonzero(follows & (structure.arities > 1))
    if len(joining):
        _centre(structure, scopes, variables, factors, joining)
        _step_aside(structure, variables, factors, joining)
    unary = np.flatnonzero(follows & (structure.arities == 1))
    if len(unary):
        _tuck(graph, scopes, variables, factors, unary)
    constant = np.flatnonzero(follows & (structure.arities == 0))
    if len(constant):
        right, top = (variables[0].max(), variables[1].min()) if variables.size else (0, 0)
        rows = max(4, int(len(constant) ** 0.5))
        column, row = np.divmod(np.arange(len(constant)), rows)
        factors[:, constant] = right + 1 + _FAN * column, top + _FAN * row
    return np.ascontiguousarray(factors.T)


@dataclass(frozen=True)
class _Scopes:
    """The factors that share a scope: for each, how many do, and its rank among them."""

    sharing: Ints
    rank: Ints

    def fan(self, factors: Ints) -> Floats:
        """0 for a factor alone on its scope, ∓½ for two, −1, 0, 1 for three, …"""
        return self.rank[factors] - (self.sharing[factors] - 1) / 2


_KNOWN_SCOPES: WeakKeyDictionary[Structure, _Scopes] = WeakKeyDictionary()


def _scopes_of(structure: Structure) -> _Scopes:
    if structure not in _KNOWN_SCOPES:
        tokens = np.random.default_rng(0).integers(2**63, size=structure.variable_count)
        keys = np.zeros(structure.factor_count, np.int64)
        np.add.at(keys, structure.edge_factor, tokens[structure.edge_variable])
        _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        sharing, rank = sizes[group], np.zeros(len(keys), np.int64)
        shared = np.flatnonzero(sharing > 1)
        shared = shared[np.argsort(group[shared], kind="stable")]
        rank[shared] = np.arange(len(shared)) - np.searchsorted(group[shared], group[shared])
        _KNOWN_SCOPES[structure] = _Scopes(sharing, rank)
    return _KNOWN_SCOPES[structure]


def _lines(structure: Structure, variables: Floats, which: Ints) -> tuple[Floats, Floats, Floats]:
    """Unit vectors along and across the line from first to last variable, and its length.

    Across points down or to the left, away from where unary factors like to be.
    """
    first = structure.edge_variable[structure.edge_start[which]]
    last = structure.edge_variable[structure.edge_start[which + 1] - 1]
    along = variables[:, last] - variables[:, first]
    length = np.hypot(*along)
    along[0, length == 0] = 1
    along /= np.where(length == 0, 1, length) * np.where(along[0] + along[1] < -1e-9, -1, 1)
    return along, np.array([-along[1], along[0]]), length


def _centre(
    structure: Structure, scopes: _Scopes, variables: Floats, factors: Floats, which: Ints
) -> None:
    for coordinate, centres in zip(variables, factors, strict=True):
        ends = coordinate[structure.edge_variable]
        sums = np.bincount(structure.edge_factor, ends, structure.factor_count)
        centres[which] = sums[which] / structure.arities[which]
    shared = which[scopes.sharing[which] > 1]
    if len(shared):
        _, across, _ = _lines(structure, variables, shared)
        factors[:, shared] += across * _FAN * scopes.fan(shared)


def _step_aside(structure: Structure, variables: Floats, factors: Floats, which: Ints) -> None:
    """Move those of these factors that touch another node to a free spot nearby."""
    count = structure.variable_count
    pinned = np.isfinite(factors[0])
    pinned[which] = False
    nodes = np.hstack([variables, factors[:, pinned], factors.take(which, axis=1)])
    first = nodes.shape[1] - len(which)
    x, y = nodes
    one, other = SpatialHash(x, y, count).touching(x[first:], y[first:], np.arange(first, len(x)))
    if not 0 < len(one) <= _MOST_TO_MOVE:
        return

    # Of two on one line the longer gives way, to the side. Two that cross both slide.
    other -= first
    on_fixed, one, other = one[other < 0], one[other >= 0], other[other >= 0]
    one, other = np.append(one, other), np.append(other, one)
    along, _, length = _lines(structure, variables, which[one])
    _, other_across, other_length = _lines(structure, variables, which[other])
    crossing = np.abs((along * other_across).sum(axis=0)) > 0.05
    yields = length > 0.7 * other_length
    sideways = np.append(on_fixed, one[yields & ~crossing])
    movers = np.union1d(sideways, one[yields])
    steps = np.where(np.isin(movers, sideways), _SIDESTEPS[..., None], _SLIDES[..., None])

    x, y = np.delete(nodes, first + movers, axis=1)
    settled = SpatialHash(x, y, count)
    along, across, _ = _lines(structure, variables, which[movers])
    homes = nodes[:, first + movers]
    spots, waiting = homes.copy(), np.arange(len(movers))
    for forward, aside in steps:
        spots[:, waiting] = (homes + forward * along + aside * across)[:, waiting]
        blocked = np.zeros(len(movers), bool)
        x, y = spots
        blocked[settled.touching(x, y)[0]] = True
        one, other = SpatialHash(x, y).touching(x, y, np.arange(len(movers)))
        turn = np.arange(len(movers))
        turn[waiting] += len(movers)
        blocked[np.where(turn[one] > turn[other], one, other)] = True
        waiting = waiting[blocked[waiting]]
        if not len(waiting):
            break
    factors[:, which[movers]] = spots


def _tuck(
    graph: FactorGraph, scopes: _Scopes, variables: Floats, factors: Floats, which: Ints
) -> None:
    structure = graph.structure
    # Factors that have no place yet give NaN, and so no bit.
    right, down = (
        (ends[structure.edge_factor] - starts[structure.edge_variable]).astype(np.float32)
        for starts, ends in zip(variables, factors, strict=True)
    )
    sectors = np.rint(np.arctan2(down, right) * np.float32(_SECTORS / (2 * np.pi)))
    placed = np.isfinite(sectors)
    taken = np.zeros((structure.variable_count, _SECTORS), bool)
    taken[structure.edge_variable[placed], sectors[placed].astype(np.int8)] = True

    hosts = structure.edge_variable[structure.edge_start[which]]
    masks = np.packbits(taken.ravel(), bitorder="little").view("<u2")[hosts].astype(np.int64)
    name_lengths = np.fromiter(map(len, graph.names[hosts]), np.int64, len(hosts))
    masks[name_lengths > LONGEST_INNER_NAME] |= _NAME_BELOW
    kinds, kind = np.unique(masks, return_inverse=True)
    angles = np.array([_emptiest(mask) for mask in kinds.tolist()])[kind] * (2 * np.pi / _SECTORS)

    # Several on one variable stand in arcs of three, one behind the other.
    arc, seat = np.divmod(scopes.rank[which], 3)
    seats = np.minimum(scopes.sharing[which] - 3 * arc, 3)
    radii = TUCK + 0.24 * arc
    angles += (seat - (seats - 1) / 2) * 0.24 / radii
    factors[0, which] = variables[0, hosts] + radii * np.cos(angles)
    factors[1, which] = variables[1, hosts] + radii * np.sin(angles)


@lru_cache(maxsize=4096)
def _emptiest(mask: int) -> float:
    """The direction for a unary factor, when the bits of `mask` tell where edges leave."""
    taken = {sector for sector in range(_SECTORS) if mask >> sector & 1}
    if taken <= {_LEFT, _RIGHT} or taken <= set(range(_RIGHT + 1, _LEFT)):
        return _UP
    if len(taken) > 1 and min(taken) > _LEFT and not mask & _NAME_BELOW:
        return _DOWN
    on_lattice = taken & {_LEFT, _RIGHT} and taken & {_UP, _DOWN}
    if on_lattice and taken.isdisjoint({2, 6, 10, _UP_RIGHT - 1, _UP_RIGHT, _UP_RIGHT + 1}):
        return _UP_RIGHT
    if mask & _NAME_BELOW:
        taken |= {_DOWN - 1, _DOWN + 1}
    starts = sorted(taken)
    gaps = zip(starts, [*starts[1:], starts[0] + _SECTORS], strict=True)

    def merit(gap: tuple[int, int]) -> float:
        return gap[1] - gap[0] + 0.9 * float(np.cos((sum(gap) / 2 - _UP - 1) * np.pi / 8))

    return sum(max(gaps, key=merit)) / 2
