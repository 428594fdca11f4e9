"""Energy, entropy, heat capacity and magnetisation, by any method.

    U = −∂ln Z/∂β        S = ln Z + βU        C = β² var E = β² ∂²ln Z/∂β²

The exact ln Z is differentiated numerically, so every exact solver serves. An approximate free
energy is stationary in its beliefs, so U is their average energy, and C = −β² dU/dβ is taken along
the branch of fixed points that the method is on. A sampler takes both from its samples' energies.
"""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from bethelab.analysis.temperature.derivatives import two_derivatives
from bethelab.arrays import Floats
from bethelab.errors import InputError, TooLargeError
from bethelab.exact.answer import SECONDS, Budget
from bethelab.model import FactorGraph, FlatGraph, RunSettings, Structure
from bethelab.progress import Progress, silent, stage
from bethelab.result import Status
from bethelab.run.methods import (
    AUTO,
    BP,
    ESTIMATE,
    KIKUCHI,
    MEAN_FIELD,
    STEPPED,
    method_named,
    method_of,
)
from bethelab.run.snapshot import RunSnapshot

if TYPE_CHECKING:
    from bethelab.run.timeline import AnyRun

METHODS = ("exact", MEAN_FIELD.name, BP.name, KIKUCHI.name)  # that a scan follows
ALL_METHODS = ("exact", *STEPPED)
QUANTITIES = ("ln_z", "free_energy", "energy", "entropy", "heat_capacity", "magnetisation")
MAX_SWEEPS = 10_000  # 1% from a critical temperature, a run takes thousands

_EXACT_STEP, _BRANCH_STEP = 0.02, 2e-5  # as shares of the scale of β
_WORST_ROUNDING = 1e-4
_EXACT_PASSES = 11  # in units of one ln Z: three for the marginals, and eight values beside β
_FIRST_SHARE = 0.25  # of the progress, for the exact ln Z at β itself
_WAY_BACK = 1 / 8  # what that leaves elimination for the marginals, as a share of the budget
_FINE_TOL = 1e-12  # for a run that starts beside its fixed point, and is to find just that one


@dataclass(frozen=True, eq=False)
class Thermodynamics:
    """Totals for the whole model, except `magnetisation`. What a method cannot give is None.

    `state` lets an approximate method go on from here: see `warm_start`.
    """

    method: str
    status: Status
    beta: float
    ln_z: float | None = None
    energy: float | None = None
    entropy: float | None = None
    heat_capacity: float | None = None
    magnetisation: float | None = None
    note: str = ""
    state: RunSnapshot | None = field(default=None, repr=False)
    ln_z_error: float | None = None  # one standard error, if the status is `estimated`

    @property
    def free_energy(self) -> float | None:
        """F = −ln Z."""
        return None if self.ln_z is None else 0.0 - self.ln_z

    @property
    def helmholtz(self) -> float | None:
        """The free energy of thermodynamics, −T ln Z = U − TS."""
        if self.ln_z is None or abs(self.beta) < 1e-100:
            return None
        return 0.0 - self.ln_z / self.beta

    def quantities(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in QUANTITIES}


def thermodynamics(
    graph: FactorGraph,
    *,
    beta: float | None = None,
    method: str = AUTO,
    schedule: str = "auto",
    damping: float = 0.0,
    seed: int = 0,
    max_sweeps: int = MAX_SWEEPS,
    warm_start: Thermodynamics | None = None,
    seconds: float | None = None,
    progress: Progress = silent,
) -> Thermodynamics:
    """ln Z and what follows from it, for the energy E = −Σₐ ln fₐ.

    By default the method is exact, or `estimate` where that is too large.

    With a `warm_start`, an earlier answer of the same method for the same variables and scopes,
    an approximate method stays on that branch for as long as it is stable. `seconds` is the budget
    for the whole call: 30 for the exact method and 5 for `estimate`, unless given. If only the
    exact ln Z fits it, the note gives the cost of the rest. `schedule` and `damping` are BP's.

    >>> from bethelab.families import grid
    >>> found = thermodynamics(grid(4, 4, J=0.5, h=0.1))
    >>> round(found.energy, 6), round(found.entropy, 6), round(found.heat_capacity, 6)
    (-9.24367, 5.787327, 11.701541)
    """
    flat = graph.freeze(beta)
    is_sampled = method == AUTO or method_named(method, ALL_METHODS).samples
    settings = RunSettings(schedule, damping, seed=seed, max_sweeps=max_sweeps)
    if method in (AUTO, "exact"):
        budget = SECONDS if seconds is None else seconds
        found = exact_thermodynamics(flat, budget, budget, progress)
        if method != AUTO or found.status is not Status.TOO_LARGE:
            return found
        # With no limit on its time, exact can still lack the memory.
        method, seconds = ESTIMATE.name, None if seconds == math.inf else seconds
        progress = stage(progress, _FIRST_SHARE, 1)
    if is_sampled:
        return _sampled(graph, flat, replace(settings, method=method), seconds, progress)
    if warm_start is not None and warm_start.method != method:
        raise InputError(f"{method} cannot start from an answer of {warm_start.method}")
    state = None if warm_start is None else warm_start.state
    if state is not None:
        earlier = state.flat.structure
        if not earlier.same_as(flat.structure):
            raise InputError("a warm start needs a model with the same variables and scopes")
        flat = replace(flat, structure=earlier)
    settings = replace(settings, method=method, clusters=graph.settings.clusters)
    return _approximate(graph, flat, settings, state, progress)


def magnetisation(structure: Structure, marginals: Floats) -> float | None:
    """The mean spin m = p(+1) − p(−1), averaged over the variables.

    Variables of q > 2 states count with the Potts order parameter (q p − 1)/(q − 1), where p is
    the share of their most common state.
    """
    total, count = 0.0, 0
    for states in np.unique(structure.cardinalities[structure.cardinalities > 1]).tolist():
        starts = structure.state_start[:-1][structure.cardinalities == states]
        shares = marginals[starts[:, None] + np.arange(states)].mean(axis=0)
        order = shares[1] - shares[0] if states == 2 else (states * shares.max() - 1) / (states - 1)
        total, count = total + float(order) * len(starts), count + len(starts)
    return total / count if count else None


def differs_only_in_beta(flat: FlatGraph, other: FlatGraph) -> bool:
    """Whether two models have the same energy function."""
    return flat.structure.same_as(other.structure) and all(
        np.array_equal(getattr(flat, part), getattr(other, part))
        for part in ("weights", "observed", "kinds", "edge_negated")
    )


def table_ranges(flat: FlatGraph) -> tuple[Floats, Floats]:
    """The least and greatest ln f among each factor's positive weights; 0 if it has none."""
    with np.errstate(divide="ignore"):
        logs = np.where(flat.weights > 0, np.log(flat.weights), np.nan)
    ranges = np.zeros((2, flat.structure.factor_count))
    tables = np.flatnonzero(flat.table_sizes)
    for ends, extreme in zip(ranges, (np.fmin, np.fmax), strict=True):
        ends[tables] = np.nan_to_num(extreme.reduceat(logs, flat.table_start[tables]))
    return ranges[0], ranges[1]


def _scale_of_beta(flat: FlatGraph, spreads: Floats) -> float:
    """A change of β that matters: β itself, or when hot, 1 over the most that a flip can cost."""
    structure = flat.structure
    flips = np.bincount(structure.edge_variable, spreads[structure.edge_factor])
    return max(abs(flat.beta), 1 / (float(flips.max(initial=0)) or 1))


class _NoNeighbour(Exception):
    """The exact solver that applies at this β does not apply beside it."""


def exact_thermodynamics(
    flat: FlatGraph, seconds: float, in_all: float, progress: Progress
) -> Thermodynamics:
    """Within `seconds` for one ln Z, and `in_all` for everything."""
    from bethelab.exact.solve import solve

    beta = flat.beta
    way_back = _WAY_BACK * in_all / Budget(seconds=seconds).seconds
    answer = solve(
        flat, seconds=seconds, way_back=way_back, progress=stage(progress, 0, _FIRST_SHARE)
    )
    found = Thermodynamics("exact", answer.status, beta, answer.ln_z, note=answer.note)
    if answer.ln_z is None:
        return found
    if answer.marginals is not None:
        found = replace(found, magnetisation=magnetisation(flat.structure, answer.marginals))
    least, greatest = table_ranges(flat)
    if (least == greatest).all():  # Every configuration that has a weight has the same energy.
        energy = 0.0 - float(greatest.sum())
        entropy = max(0.0, answer.ln_z + beta * energy)
        return replace(found, energy=energy, entropy=entropy, heat_capacity=0.0)
    if (needed := _EXACT_PASSES * answer.seconds) > in_all:
        cost = f"a budget of {math.ceil(needed)} s, not {in_all:g} s"
        return replace(found, note=f"ln Z alone: energy, entropy and heat capacity need {cost}")
    share = _FIRST_SHARE

    def ln_z(near: float) -> float:
        nonlocal share
        start, share = share, share + (1 - share) / 4
        watch = stage(progress, start, share)
        beside = solve(replace(flat, beta=near), marginals=False, seconds=seconds, progress=watch)
        if beside.ln_z is None:
            raise _NoNeighbour(beside.note)
        return beside.ln_z

    step = _EXACT_STEP * _scale_of_beta(flat, greatest - least)
    size = (abs(beta) + step) * np.maximum(-least, greatest).sum()
    size += np.log(flat.structure.cardinalities).sum()
    try:
        slope, variance = two_derivatives(ln_z, beta, answer.ln_z, step, float(size))
    except _NoNeighbour as cost:
        return replace(found, note=f"ln Z is known at this β alone; beside it, {cost}")
    # Rounding must not make either of these negative.
    entropy, heat_capacity = max(0.0, answer.ln_z - beta * slope), max(0.0, beta**2 * variance)
    return replace(found, energy=0.0 - slope, entropy=entropy, heat_capacity=heat_capacity)


def _sampled(
    graph: FactorGraph,
    flat: FlatGraph,
    settings: RunSettings,
    seconds: float | None,
    progress: Progress,
) -> Thermodynamics:
    from bethelab.sampling import estimate
    from bethelab.sampling.run import SampledSnapshot

    beta, method, watch = flat.beta, method_of(settings), stage(progress, 0, 0)
    run: AnyRun
    try:
        if method is ESTIMATE:
            seconds = estimate.SECONDS if seconds is None else seconds
            run = estimate.EstimateRun(flat, settings, seconds, 0, watch)
        else:
            run = method.begin(graph, flat, settings, memory=0, progress=watch)
    except TooLargeError as error:
        return Thermodynamics(method.name, Status.TOO_LARGE, beta, note=error.cause)
    end = run.best(progress).snapshot()
    assert isinstance(end, SampledSnapshot)
    found = Thermodynamics(method.name, end.status, beta, note=end.note(graph))
    if end.energy is None or end.energy_variance is None:
        return found
    return replace(
        found,
        ln_z=None if end.free_energy is None else 0.0 - end.free_energy,
        ln_z_error=end.ln_z_error,
        energy=end.energy,
        entropy=end.entropy,
        heat_capacity=beta**2 * end.energy_variance,
        magnetisation=magnetisation(flat.structure, end.beliefs),
    )


def _approximate(
    graph: FactorGraph,
    flat: FlatGraph,
    settings: RunSettings,
    start: RunSnapshot | None,
    progress: Progress,
) -> Thermodynamics:
    def end_of(
        near: float, settings: RunSettings, start: RunSnapshot | None, quarter: int
    ) -> RunSnapshot:
        watch = stage(progress, quarter / 4, (quarter + 1) / 4)
        model = flat if near == flat.beta else replace(flat, beta=near)
        run = method_of(settings).begin(
            graph, model, settings, warm_start=start, memory=0, progress=stage(watch, 0, 0)
        )
        return run.best(watch).snapshot()

    def refined(near: float, start: RunSnapshot, quarter: int) -> RunSnapshot:
        return end_of(near, start.continuing(replace(settings, tol=_FINE_TOL)), start, quarter)

    beta, method = flat.beta, settings.method
    try:
        end = end_of(beta, settings, start, 0)
    except TooLargeError as error:
        return Thermodynamics(method, Status.TOO_LARGE, beta, note=error.cause)
    status, note = end.status, end.note(graph)
    if status is Status.CONVERGED and (finer := refined(beta, end, 1)).status is Status.CONVERGED:
        end = finer
    if end.free_energy is None or end.energy is None or end.free_energy == math.inf:
        return Thermodynamics(method, status, beta, note=note)
    ln_z, energy = 0.0 - end.free_energy, end.energy + 0.0

    # A log belief is rounded at the size of β ln f, and the energy inherits that.
    least, greatest = table_ranges(flat)
    sizes = np.maximum(-least, greatest)
    rounding = np.finfo(float).eps * sizes.sum() * (1 + abs(beta) * sizes.max(initial=0))
    heat_capacity = None
    if beta == 0:
        heat_capacity = 0.0
    elif status is not Status.NOT_CONVERGED:
        step, slopes = _BRANCH_STEP * _scale_of_beta(flat, greatest - least), []
        for quarter, offset in enumerate((-step, step), 2):
            beside = refined(beta + offset, end, quarter)
            if beside.status in (Status.CONVERGED, Status.EXACT) and beside.energy is not None:
                slopes.append((beside.energy - energy) / offset)
        heat_capacity = 0.0 - beta**2 * _slope_on_branch(slopes) if slopes else None
        if heat_capacity is not None and _is_lost(heat_capacity, beta**2 * rounding / step):
            heat_capacity, note = None, f"{note}; this cold, rounding swamps the heat capacity"
    order = magnetisation(flat.structure, end.beliefs)
    sum_of_both = ln_z + beta * energy
    entropy = None if _is_lost(sum_of_both, abs(beta) * rounding) else sum_of_both
    return Thermodynamics(
        method, status, beta, ln_z, energy, entropy, heat_capacity, order, note, end
    )


def _is_lost(value: float, rounding: float) -> bool:
    return bool(rounding > _WORST_ROUNDING * max(abs(value) - 100 * rounding, 1))


def _slope_on_branch(slopes: list[float]) -> float:
    """The central difference, unless one side has left the branch, which makes it far steeper."""
    gentle, steep = min(slopes, key=abs), max(slopes, key=abs)
    return gentle if abs(steep) > 2 * abs(gentle) else (gentle + steep) / 2
