"""Points in simple shapes: a lattice, a circle, a tree, and the two sides of a Tanner graph."""

import math

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.model import Structure

WIDE = 1.6
"""Width over height, for shapes that are free to choose."""

SCREEN = 1.45
"""Width over height of the room for a drawing in the window, as it first opens."""

LONGEST_ROW = 128
_LONGEST_UNFOLDED = 10
_FACTOR_PITCH = 0.35


def lattice_points(count: int, columns: int) -> Floats:
    """Row by row, 1 apart.

    >>> lattice_points(3, 2).tolist()
    [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]
    """
    row, column = np.divmod(np.arange(count), max(columns, 1))
    return np.column_stack([column, row]).astype(float)


def circle_points(count: int, spacing: float = 1.0, least_radius: float = 0.0) -> Floats:
    """A regular polygon with sides of `spacing`, clockwise from the top, on a level base."""
    if count < 2:
        return np.tile([0.0, -least_radius], (count, 1))
    radius = max(spacing / (2 * math.sin(math.pi / count)), least_radius)
    angles = 2 * math.pi * (np.arange(count) - (0.0 if count % 2 else 0.5)) / count
    return np.column_stack([radius * np.sin(angles), -radius * np.cos(angles)])


def tree_points(parents: Ints) -> Floats:
    """Roots (with a negative parent) on top, leaves 1 apart, each node centred over its leaves.

    >>> tree_points(np.array([-1, 0, 0])).tolist()
    [[1.0, 0.0], [0.5, 1.0], [1.5, 1.0]]
    """
    count, jumps = len(parents), _jumps(parents)
    leaves = (np.bincount(jumps[0], minlength=count + 1) == 0).astype(float)
    for jump in jumps:
        leaves += np.bincount(jump, leaves, count + 1)

    order = np.argsort(jumps[0][:count], kind="stable")
    families, before = jumps[0][order], np.cumsum(leaves[order]) - leaves[order]
    left = np.zeros(count + 1)
    left[order] = before - before[np.searchsorted(families, families)]
    for jump in jumps:
        left += left[jump]
    return np.column_stack([(left + leaves / 2)[:count], depths(parents)])


def depths(parents: Ints) -> Ints:
    """How far each node lies below its root."""
    depth = np.append(parents >= 0, 0)
    for jump in _jumps(parents):
        depth += depth[jump]
    return depth[:-1]


def _jumps(parents: Ints) -> list[Ints]:
    """Each node's ancestors 1, 2, 4, … levels up, ending at one more node above the roots.

    With these a sum over subtrees or paths takes log(depth) passes, so a chain is quick too.
    """
    top = len(parents)
    jumps = [np.append(np.where(parents < 0, top, parents), top)]
    while (jumps[-1] != top).any():
        jumps.append(jumps[-1][jumps[-1]])
    return jumps


def heightened(points: Floats, widest: float = 3.0) -> Floats:
    """Stretch a flat drawing downwards until it is at most `widest` times as wide as tall."""
    width, height = np.ptp(points, axis=0) if len(points) else (0.0, 0.0)
    return np.asarray(points * [1.0, max(1.0, width / widest / height) if height else 1.0])


def widened(points: Floats) -> Floats:
    """Stretch a tall drawing sideways, towards the shape of a screen but at most twofold."""
    width, height = np.ptp(points, axis=0)
    return np.asarray(points * [np.clip(1.3 * height / width, 1, 2) if width else 1.0, 1.0])


def tanner_points(structure: Structure, *, fold: bool = True) -> tuple[Floats, Floats]:
    """Variables in a row over factors in a row. Factors of fewer than two variables get NaN.

    With `fold`, a row too long to read is cut in two, with the factors between the halves.
    Very long rows always become blocks.
    """
    count, joining = structure.variable_count, np.flatnonzero(structure.arities > 1)
    columns, factor_columns = count, len(joining)
    halved = fold and _LONGEST_UNFOLDED < count <= LONGEST_ROW
    if halved:
        columns = math.ceil(count / 2)
        factor_rows = math.ceil(_FACTOR_PITCH * len(joining) / columns)
        factor_columns = math.ceil(len(joining) / max(factor_rows, 1))
    elif count > LONGEST_ROW:
        columns = math.ceil(math.sqrt(2.4 * count))
        factor_columns = min(factor_columns, 2 * columns)
    variables, middle = lattice_points(count, columns), lattice_points(len(joining), factor_columns)
    width = max(columns, _FACTOR_PITCH * factor_columns)
    variables[:, 0] = (variables[:, 0] + 0.5) * width / max(columns, 1)
    middle[:, 0] = (middle[:, 0] + 0.5) * width / max(factor_columns, 1)
    gap = max(2.0, width * (1 / 6 if count > LONGEST_ROW else 0.3 if halved else 0.45))
    middle[:, 1] = middle[:, 1] / 2 + gap + (0 if halved else variables[:, 1].max(initial=0))
    if halved:
        variables[:, 1] *= middle[:, 1].max(initial=gap) + gap

    # Factors take their turns by the mean of their variables, for fewer crossings.
    factors = np.full((structure.factor_count, 2), np.nan)
    x, y = (
        np.bincount(structure.edge_factor, ends, structure.factor_count)[joining]
        / structure.arities[joining]
        for ends in variables[structure.edge_variable].T
    )
    row = np.argsort(np.argsort(y, kind="stable")) // max(factor_columns, 1)
    factors[joining[np.lexsort((x, row))]] = middle
    return variables, factors


def onto_lattice(points: Floats) -> Floats:
    """The sites of a full, wide lattice, given out so that each point keeps its rough place."""
    count = len(points)
    columns = math.ceil(math.sqrt(WIDE * count))
    row = np.empty(count, np.int64)
    row[np.argsort(points[:, 1])] = np.arange(count) // max(columns, 1)
    across = np.argsort(points[:, 0])
    sites = np.empty((count, 2))
    sites[across[np.argsort(row[across], kind="stable")]] = lattice_points(count, columns)
    return sites
