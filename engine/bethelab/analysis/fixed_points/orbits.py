"""What a map of one number does: its orbit, its fixed points, and their branches."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq

from bethelab.analysis.fixed_points.maps import Map
from bethelab.arrays import Bools, Floats

_POINTS = 1201
_TRANSIENT = 400


@dataclass(frozen=True, eq=False)
class Branch:
    """A curve in the plane of the parameter and x. NaN parts its pieces."""

    parameters: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class Bifurcations:
    """The fixed points that attract and those that repel, and the two values of each 2-cycle."""

    stable: Branch
    unstable: Branch
    cycles: Branch


def orbit(system: Map, start: float, steps: int) -> Floats:
    """The start, and x after each step."""
    system.check_start(start)
    values = np.full(steps + 1, float(start))
    for step in range(steps):
        values[step + 1] = system.step(values[step])
    return values


def fixed_points(system: Map) -> Floats:
    """In rising order. Two that are about to merge, within a thousandth of the range, are missed.

    >>> from bethelab.analysis.fixed_points.maps import MeanFieldMap
    >>> fixed_points(MeanFieldMap(1.5, degree=1)).round(4).tolist()
    [-0.8586, 0.0, 0.8586]
    """

    def excess(x: float) -> float:
        return float(system.image(x, system.parameter) - x)

    grid = _grid(*system.limits)
    signs = np.sign(system.image(grid, system.parameter) - grid)
    crossings = np.flatnonzero(signs[:-1] * signs[1:] < 0)
    roots = [brentq(excess, grid[at], grid[at + 1], xtol=1e-15) for at in crossings]
    return np.sort(np.append(grid[signs == 0], roots))


def is_stable(system: Map, points: Floats, parameters: Floats | None = None) -> Bools:
    return np.asarray(np.abs(system.slope(points, parameters)) <= 1)


def bifurcations(system: Map) -> Bifurcations:
    """Over the range `system.parameters`."""
    return _bifurcations(replace(system, parameter=system.parameters[1]))


@lru_cache(maxsize=4)
def _bifurcations(system: Map) -> Bifurcations:
    """Each x is a fixed point at one parameter, but for x = 0, which may be at all."""
    (low, high), values = system.parameters, _grid(*system.limits)
    with np.errstate(all="ignore"):
        parameters = system.parameter_at(values)
    parameters[~((2 * low - high <= parameters) & (parameters <= 2 * high - low))] = np.nan
    parameters[1:][np.abs(np.diff(parameters)) > high - low] = np.nan  # across a pole
    along = np.linspace(low, high, _POINTS)
    if not system.image(0.0, high):
        parameters = np.concatenate([parameters, [np.nan], along])
        values = np.concatenate([values, [np.nan], np.zeros(_POINTS)])
    stable = is_stable(system, np.nan_to_num(values), np.nan_to_num(parameters))
    return Bifurcations(
        Branch(parameters, np.where(stable, values, np.nan)),
        Branch(parameters, np.where(stable, np.nan, values)),
        _cycles(system, along[along < 0][::4]),
    )


def _cycles(system: Map, parameters: Floats) -> Branch:
    """Only a map that falls can overshoot."""
    x = np.full(len(parameters), system.limits[1])
    for _ in range(_TRANSIENT if len(x) else 0):
        x = system.step(x, parameters)
    y = system.step(x, parameters)
    swing = np.abs(y - x)
    is_cycle = (swing > 1e-3) & (np.abs(system.step(y, parameters) - x) < 1e-4 * swing)
    upper, lower = (np.where(is_cycle, pick(x, y), np.nan) for pick in (np.maximum, np.minimum))
    return Branch(
        np.concatenate([parameters, [np.nan], parameters]), np.concatenate([upper, [np.nan], lower])
    )


def _grid(low: float, high: float) -> Floats:
    """It holds 0, and is finer near there and near the ends, where fixed points crowd."""
    shares = (1 - np.cos(np.linspace(0, np.pi, _POINTS))) / 2
    return np.asarray(np.unique(np.concatenate([low * shares, high * shares])) + 0.0)
