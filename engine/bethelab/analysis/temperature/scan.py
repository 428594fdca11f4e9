"""Every method's thermodynamics along one axis: β, the temperature, a field or a coupling."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from typing import NamedTuple

import numpy as np

from bethelab.analysis.temperature import critical, uniform
from bethelab.analysis.temperature.critical import CRITICAL_COUPLINGS, square_lattice_coupling
from bethelab.analysis.temperature.thermodynamics import (
    MAX_SWEEPS,
    METHODS,
    Thermodynamics,
    exact_thermodynamics,
    table_ranges,
    thermodynamics,
)
from bethelab.arrays import Floats, elements_of
from bethelab.errors import InputError
from bethelab.exact.answer import SECONDS
from bethelab.model import FactorGraph, RunSettings
from bethelab.progress import Progress, silent, stage
from bethelab.result import Status
from bethelab.run.methods import ESTIMATE, method_named

_CLEARANCE = 0.01
_MOST_CHEAP_EDGES = 60_000
_HURRIED_DAMPING, _SWEEPS_TO_ORDER = 0.2, 100


class Axis(Enum):
    """What a scan varies. The field and the coupling are averages over the model: see `uniform`."""

    BETA = "β"
    TEMPERATURE = "T"
    FIELD = "h"
    COUPLING = "J"

    def value_of(self, graph: FactorGraph) -> float:
        if self is Axis.FIELD:
            return uniform.average_field(graph)
        if self is Axis.COUPLING:
            return uniform.average_coupling(graph)
        return graph.beta if self is Axis.BETA else _reciprocal(graph.beta)

    def set(self, graph: FactorGraph, value: float) -> None:
        if self is Axis.FIELD:
            uniform.set_average_field(graph, value)
        elif self is Axis.COUPLING:
            uniform.set_average_coupling(graph, value)
        elif self is Axis.TEMPERATURE and value == 0:
            raise InputError("the temperature cannot be 0: start a little above it")
        else:
            graph.beta = value if self is Axis.BETA else 1 / value

    def matters_to(self, graph: FactorGraph) -> bool:
        """The temperature does nothing to weights that are all 0 or 1."""
        if self in (Axis.FIELD, Axis.COUPLING):
            return True
        return bool(np.any(table_ranges(graph.freeze())))

    def way_to_melt(self, values: Sequence[float]) -> int:
        """1 or −1: the way through the values that starts where the model is most ordered."""
        is_larger = len(values) > 0 and abs(values[-1]) > abs(values[0])
        return -1 if is_larger != (self is Axis.TEMPERATURE) else 1

    def natural_range(self, graph: FactorGraph) -> tuple[float, float]:
        """Round numbers on either side of where order sets in, as mean field would guess it."""
        strength, beta = _bond_strength(graph), abs(graph.beta) or 1.0
        if self is Axis.BETA:
            return 0.0, _round_up(3 / strength)
        if self is Axis.TEMPERATURE:
            return _round_up(1.5 * strength) / 20, _round_up(1.5 * strength)
        if self is Axis.FIELD:
            return -_round_up(strength / 2), _round_up(strength / 2)
        arities = graph.structure.arities
        end = _round_up(3 * graph.variable_count / max(1, arities[arities > 1].sum()) / beta)
        return (-end, 0.0) if self.value_of(graph) < 0 else (0.0, end)

    def critical_values(self, graph: FactorGraph, progress: Progress = silent) -> dict[str, float]:
        """By method, where the infinite square lattice orders. Empty for any other model."""
        coupling = None if self is Axis.FIELD else square_lattice_coupling(graph, progress)
        if coupling is None or not (graph.beta if self is Axis.COUPLING else coupling):
            return {}
        if self is Axis.COUPLING:
            unit = math.copysign(1 / graph.beta, coupling)
            return {method: at * unit for method, at in CRITICAL_COUPLINGS.items()}
        power = 1 if self is Axis.BETA else -1
        return {method: (at / abs(coupling)) ** power for method, at in CRITICAL_COUPLINGS.items()}

    def onsager_curves(
        self, graph: FactorGraph, low: float, high: float, transition: float
    ) -> dict[str, tuple[Floats, Floats]]:
        """By quantity, the infinite lattice's values and heights, for as many spins as the model's.

        `transition` is the exact one of the `critical_values`. Empty unless this is a ferromagnet
        with no field, swept over positive values.
        """
        has_field = any(each.values.any() for each in uniform.field_terms(graph.freeze()))
        is_ferromagnet = uniform.average_coupling(graph) > 0 and min(low, transition) >= 0
        if has_field or graph.observations or not is_ferromagnet:
            return {}
        near = transition * (1 + np.outer([-1, 1], np.geomspace(1e-9, 0.02, 30)).ravel())
        values = np.union1d(np.linspace(low, high, 201), near[(low < near) & (near < high)])
        values = values[values > 0]
        power = -1 if self is Axis.TEMPERATURE else 1
        couplings = CRITICAL_COUPLINGS["exact"] * (values / transition) ** power
        heat = graph.variable_count * critical.onsager_heat_capacity(couplings)
        return {
            "heat_capacity": (values, heat),
            "magnetisation": (values, critical.onsager_magnetisation(couplings)),
        }


class Curve(NamedTuple):
    """One method's curve. Its `direction` is 1 going up, −1 coming down, 0 from fresh starts."""

    method: str
    direction: int = 0


@dataclass(frozen=True)
class ScanPoint:
    """One curve's thermodynamics at one value of the axis."""

    curve: Curve
    place: int  # among the values
    model: FactorGraph
    found: Thermodynamics


def scan_values(low: float, high: float, count: int, marks: Iterable[float] = ()) -> list[float]:
    """Up to `count` round values, with one on either side of each critical mark and none on it.

    The pair shows the jump of the heat capacity. On the mark itself a run takes for ever.

    >>> scan_values(0, 1, 5, [0.5])
    [0.0, 0.25, 0.495, 0.505, 0.75, 1.0]
    """
    if not (1e-100 < high - low < 1e100):
        raise InputError("the range must run from a lower number to a higher one")
    step = _round_up((high - low) / (count - 1), (1, 2, 2.5, 5, 10))
    values = np.append(step * (np.arange(count) + np.ceil(low / step + 1e-6)), [low, high])
    values = np.minimum(values, high)
    for mark in marks:
        beside = mark * np.array([1 - _CLEARANCE, 1 + _CLEARANCE])
        if low < beside.min() and beside.max() < high:
            values = np.append(values[np.abs(values - mark) > _CLEARANCE * abs(mark)], beside)
    return sorted({float(f"{value:.12g}") for value in values})


def scan(
    graph: FactorGraph,
    axis: Axis,
    values: Sequence[float],
    *,
    methods: Sequence[str] = METHODS,
    both_ways: bool = False,
    hurried: bool = False,
    seconds: float = SECONDS,
    sampling_seconds: float = 0.0,
    progress: Progress = silent,
) -> Iterator[ScanPoint]:
    """The points as they are found. The curves share the time evenly, so none holds up another.

    With `both_ways` each approximate method goes up through the values and also down, starting
    each point from the last, which shows hysteresis. An approximate curve that is too large ends
    at once. The exact one goes on, since a special solver may apply further along.
    `seconds` is its budget for one ln Z; a whole point gets that or 30, whichever is more. With
    `sampling_seconds`, each point that is too large for it is followed by one of `estimate`.
    `hurried` suits large models: costly runs get a tenth of the sweeps, and BP goes on from the
    last point, by damped parallel sweeps, where the schedule `auto` might take seconds. It starts
    cold and ordered: domains melt at once, but take thousands of sweeps to grow.
    """
    base = graph.copy()
    if axis is Axis.FIELD:  # all points must have the same factors, to start from one another
        axis.set(base, axis.value_of(graph))
    base.freeze()  # The copies then share one structure, and all that is cached against it.

    def sampled(place: int, model: FactorGraph) -> ScanPoint:
        found = thermodynamics(
            model,
            method=ESTIMATE.name,
            seed=graph.settings.seed + place,  # Errors that were alike would look like a trend.
            seconds=sampling_seconds,
            progress=stage(progress, done / total, done / total),
        )
        return ScanPoint(Curve(ESTIMATE.name), place, model, found)

    def follow(curve: Curve) -> Iterator[ScanPoint]:
        last, creeps = None, hurried and method_named(curve.method).has_schedules
        is_cheap = creeps and graph.structure.edge_count <= _MOST_CHEAP_EDGES
        direction = curve.direction or (axis.way_to_melt(values) if creeps else 1)
        for place in range(len(values))[::direction]:
            model = base.copy()
            axis.set(model, float(values[place]))
            watch = stage(progress, done / total, (done + 1) / total)
            if curve.method == "exact":
                found = exact_thermodynamics(model.freeze(), seconds, max(seconds, SECONDS), watch)
                yield ScanPoint(curve, place, model, found)
                if found.status is Status.TOO_LARGE and sampling_seconds:
                    yield sampled(place, model)
                continue
            if creeps and not (last or curve.direction):
                last = _ordered_start(model, stage(watch, 0, 0))
            solve = partial(
                thermodynamics,
                model,
                method=curve.method,
                seed=graph.settings.seed,
                schedule="parallel" if creeps and last else "auto",
                damping=_HURRIED_DAMPING if creeps else 0.0,
                max_sweeps=MAX_SWEEPS // 10 if hurried and not is_cheap else MAX_SWEEPS,
                progress=watch,
            )
            found = solve(warm_start=last)
            if creeps and found.state and not curve.direction:
                lower = _lower_phase(found, stage(watch, 1, 1))
                found = found if lower is None else solve(warm_start=lower)
            yield ScanPoint(curve, place, model, found)
            if found.status is Status.TOO_LARGE:
                return
            follows = curve.direction and found.status is not Status.NOT_CONVERGED
            last = found if follows or (creeps and found.state) else None

    curves = {
        (curve := Curve(method, direction)): follow(curve)
        for method in methods
        for direction in ((1, -1) if both_ways and method != "exact" else (0,))
    }
    done, total = 0, len(curves) * len(values)
    spent = dict.fromkeys(curves, 0.0)
    while spent:
        curve, start = min(spent, key=spent.__getitem__), time.perf_counter()
        point = next(curves[curve], None)
        spent[curve] += time.perf_counter() - start
        if point is None:
            del spent[curve]
        else:
            done += point.curve == curve
            yield point


def _lower_phase(found: Thermodynamics, progress: Progress) -> Thermodynamics | None:
    """A start in another phase, if going on from point to point has passed a transition."""
    from bethelab.bp.run import lower_fixed_point
    from bethelab.bp.snapshot import Snapshot

    assert isinstance(found.state, Snapshot)
    lower = lower_fixed_point(found.state, RunSettings(), progress)
    return None if lower is None else replace(found, state=lower)


def _ordered_start(graph: FactorGraph, progress: Progress) -> Thermodynamics | None:
    """BP's messages leaning as mean field's beliefs do. Uniform ones would freeze into domains."""
    from bethelab.bp.snapshot import Snapshot
    from bethelab.variational.mean_field import mean_field

    structure, seed = graph.structure, graph.settings.seed
    found = mean_field(graph, max_sweeps=_SWEEPS_TO_ORDER, seed=seed, progress=progress)
    if not len(found.marginals):
        return None
    beliefs = found.marginals.array[elements_of(structure.state_start, structure.edge_variable)]
    # Taken as logarithms, probabilities give a mild lean that rules no state out.
    state = Snapshot.from_messages(graph.freeze(), beliefs)
    return Thermodynamics(state.method, found.status, graph.beta, state=state)


def _bond_strength(graph: FactorGraph) -> float:
    """Σ |J| at a variable, on average; without couplings, its |h|."""
    least, greatest = table_ranges(graph.freeze())
    arities = graph.structure.arities
    shares = (greatest - least) / 2 * arities / max(1, graph.variable_count)
    return min(max(float(shares[arities > 1].sum() or shares.sum() or 1), 1e-4), 1e3)


def _round_up(value: float, digits: Sequence[float] = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)) -> float:
    """
    >>> _round_up(2.0000000001), _round_up(2.7), _round_up(0.012)
    (2.0, 3.0, 0.015)
    """
    power = 10.0 ** math.floor(math.log10(value))
    steps = np.array(digits) * power
    return float(f"{steps[steps >= value * (1 - 1e-6)][0]:.2g}")


def _reciprocal(value: float) -> float:
    return 1 / value if value else math.inf
