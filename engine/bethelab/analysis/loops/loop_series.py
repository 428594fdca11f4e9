"""The loop series of Chertkov and Chernyak (arXiv:cond-mat/0601487).

At a fixed point of BP on binary variables,

    Z = Z_Bethe (1 + Σ_C r(C)),      r(C) = ∏_{i∈C} ⟨φᵢ^qᵢ⟩_bᵢ ∏_{a∈C} ⟨∏_{(i,a)∈C} φᵢ⟩_bₐ,

over the generalised loops C. Here φᵢ = (xᵢ − ⟨xᵢ⟩)/σᵢ, and qᵢ is the degree of i in C.
"""

import decimal
import math
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import accumulate

import numpy as np

from bethelab.analysis.fixed_points.roots import root_near, uniform
from bethelab.analysis.loops.generalised_loops import (
    MOST_LOOPS,
    GeneralisedLoops,
    generalised_loops,
)
from bethelab.analysis.loops.loop_moments import Moments, logarithm
from bethelab.analysis.settling import AUTO, settle
from bethelab.arrays import Bools, Floats, Ints, row_of_each
from bethelab.bp.logs.node_terms import log_beliefs
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.solve import solve
from bethelab.errors import InputError
from bethelab.exact.solve import solve as solve_exactly
from bethelab.model import UNOBSERVED, FactorGraph, FlatGraph, RunSettings, Structure, limits
from bethelab.progress import Progress, silent, stage
from bethelab.result import Status
from bethelab.run.verdict import Phase

MOST_EDGES = 100_000
MOST_ENTRIES, MOST_ENTRIES_OF_A_TABLE = 2**20, 2**16
_TIGHT = replace(AUTO, tol=1e-13)
_WANTED = math.log(2e-10)
_FIRST_DIGITS, _MOST_DIGITS = 38, 4_000
_MOST_DIGITS_OUT_OF_REACH = 300  # Refining such a point any further can take minutes.
_LOOPS_AT_A_TIME = 200
_MOST_EXTRA_WORK = 400_000  # sweeps × edges
_CREEPING = 10_000  # sweeps: a run this slow may have come to rest on a plateau
_CANCELS = "the terms cancel in more digits than can be computed"


@dataclass(frozen=True, eq=False)
class LoopSeries:
    """The `loops` and their `weights` r(C), largest first. A weight past 10³⁰⁸ is infinite.

    `partial_ln_z[k]` is ln Z_Bethe + ln(1 + the first k weights), or −∞ where that sum is not
    positive. `note` says what is amiss, if anything.
    """

    fixed_point: Snapshot
    loops: GeneralisedLoops
    weights: Floats
    partial_ln_z: Floats
    note: str = ""

    @property
    def complete(self) -> bool:
        return self.loops.complete

    @property
    def bethe_ln_z(self) -> float:
        return float(self.partial_ln_z[0])

    @property
    def corrected_ln_z(self) -> float | None:
        """With all the listed loops: the exact ln Z if they are `complete`."""
        return float(self.partial_ln_z[-1]) if self.partial_ln_z[-1] > -np.inf else None


def loop_series(
    graph: FactorGraph,
    *,
    beta: float | None = None,
    settings: RunSettings = AUTO,
    fixed_point: Snapshot | None = None,
    most: int = MOST_LOOPS,
    progress: Progress = silent,
) -> LoopSeries:
    """The series at the `fixed_point`, or the one that `settings` reach, over at `most` loops.

    An observed variable is a constant: it may have any number of states, and no loop passes it.

    >>> from bethelab.families import ring
    >>> series = loop_series(ring(5, J=0.5))
    >>> round(series.bethe_ln_z, 10), round(series.corrected_ln_z, 10)
    (4.0663084376, 4.0871640932)
    """
    flat = graph.freeze(beta)
    structure = flat.structure
    require_suitable(graph)
    snapshot = fixed_point or settle(flat, settings, stage(progress, 0, 0.1))
    if snapshot.max_product or not _is_same_model(snapshot.flat, flat):
        raise InputError("the fixed point must come from sum-product BP on this very model")
    most_sweeps = _MOST_EXTRA_WORK // max(structure.edge_count, 50)
    if snapshot.verdict.phase in (Phase.EXHAUSTED, Phase.RUNNING) and snapshot.sweeps < most_sweeps:
        # On a cold loop a message can need thousands of sweeps to grow to its final size.
        longer = replace(AUTO, max_sweeps=most_sweeps)
        snapshot = solve(flat, longer, warm_start=snapshot, progress=stage(progress, 0.1, 0.2))
    is_out_of_reach = snapshot.sweeps > _CREEPING
    if snapshot.verdict.phase in (Phase.EXHAUSTED, Phase.OSCILLATING):
        # The series holds at any fixed point, also at one that repels BP.
        is_out_of_reach, waiting = True, stage(progress, 0.2, 0.2)
        snapshot = root_near(uniform(flat), waiting) or root_near(snapshot, waiting) or snapshot
    snapshot = _tightened(snapshot, progress)
    possible = log_beliefs(flat, snapshot.log_to_variable) > -np.inf
    free = np.bincount(row_of_each(structure.state_start), possible, graph.variable_count) == 2
    loops = generalised_loops(
        structure, free[structure.edge_variable], most, stage(progress, 0.3, 0.6)
    )
    with decimal.localcontext(prec=_FIRST_DIGITS, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN):
        digits = _MOST_DIGITS_OUT_OF_REACH if is_out_of_reach else _MOST_DIGITS
        series = _summed(snapshot, free, loops, digits, stage(progress, 0.6, 1))
    if is_out_of_reach and series.note == _CANCELS:
        raise InputError(f"BP reaches no fixed point, or only creeps to one, and {_CANCELS}")
    return series


def require_suitable(graph: FactorGraph) -> None:
    """Refuse, before any work, a model that is too large or has more than two states."""
    limits.within(MOST_EDGES, graph.structure.edge_count, "edges for a loop series")
    sizes = graph.freeze().table_sizes
    limits.within(MOST_ENTRIES, sizes.sum(), "table entries for a loop series")
    limits.within(MOST_ENTRIES_OF_A_TABLE, sizes.max(initial=0), "entries of a loop series' table")
    states = graph.structure.cardinalities
    for variable in np.flatnonzero((states > 2) & (graph.freeze().observed == UNOBSERVED))[:1]:
        raise InputError(
            f"the loop series needs variables with two states, and {graph.names[variable]!r} has"
            f" {states[variable]}. With two, a belief can be wrong in only one direction, so each"
            " loop has a single weight. With more, loops still cause the gap, but each edge of a"
            " loop carries several directions"
        )


def _is_same_model(one: FlatGraph, other: FlatGraph) -> bool:
    return one.structure is other.structure and all(
        np.array_equal(getattr(one, part), getattr(other, part))
        for part in ("beta", "observed", "weights", "kinds", "edge_negated")
    )


def _tightened(snapshot: Snapshot, progress: Progress) -> Snapshot:
    """Converge further: the weights are wrong to first order in the residual."""
    phase = snapshot.verdict.phase
    if phase is Phase.CONTRADICTION:
        raise InputError("there is no loop series: no configuration has any weight, so Z = 0")
    if phase is Phase.DRIFTING:
        raise InputError(
            "the loop series needs an interior fixed point, and BP finds none: its messages run"
            " off towards certainty, ruling out states that no table rules out"
        )
    if not phase.is_fixed_point:
        raise InputError(
            "the loop series holds only at a fixed point, and none was found here."
            " There may be one at a lower β"
        )
    if phase is Phase.UNSTABLE or snapshot.residual <= _TIGHT.tol:
        return snapshot
    closer = solve(snapshot.flat, _TIGHT, warm_start=snapshot, progress=stage(progress, 0.2, 0.3))
    is_better = closer.verdict.phase.is_fixed_point and closer.residual < snapshot.residual
    return closer if is_better else snapshot


def _summed(
    snapshot: Snapshot, free: Bools, loops: GeneralisedLoops, most_digits: int, progress: Progress
) -> LoopSeries:
    """Add up the series, again with more digits for as long as rounding could show in the sum."""
    assert snapshot.free_energy is not None
    moments, context = Moments(snapshot, free), decimal.getcontext()
    terms = _LoopWeights(snapshot.flat.structure, loops)
    rounding = 1e-15 * (1 + np.abs(np.nan_to_num(snapshot.log_to_variable, neginf=0)).sum())
    ln_residual, refined, note = math.log(snapshot.residual + rounding), False, ""
    while True:
        weights, ln_size = terms.weights(moments, progress)
        total = sum(weights, Decimal(1))
        ln_error = ln_residual + ln_size - logarithm(total)
        if not loops.complete or not len(loops) or ln_error < _WANTED:
            break
        if not refined and ln_error > 0 and _has_no_weight(snapshot, progress):
            note = "the loops cancel the Bethe term: Z = 0, though BP has a fixed point"
            total = Decimal(0)
            break
        if not moments.jacobians_left or context.prec > most_digits:
            if ln_error > math.log(1e-3):
                note, total = _CANCELS, Decimal(0)
            elif ln_error > math.log(1e-9):
                note = f"rounding may put the sum out by {math.exp(ln_error):.0e}"
            break
        context.prec *= 2 if refined else 1
        ln_residual, refined = logarithm(moments.refine(progress)), True

    order = np.argsort([-logarithm(abs(weight)) for weight in weights], kind="stable")
    ordered = [weights[loop] for loop in order.tolist()]
    sums = [*accumulate(ordered, initial=Decimal(1))][:-1]
    partial = np.array([*map(logarithm, sums), logarithm(total)])
    if not loops.complete:
        note = _partial_note(loops, total > 0)
    bethe_ln_z = -snapshot.free_energy.message_form
    return LoopSeries(
        snapshot, loops.taken(order), np.array(ordered, float), bethe_ln_z + partial, note
    )


def _has_no_weight(snapshot: Snapshot, progress: Progress) -> bool:
    answer = solve_exactly(snapshot.flat, marginals=False, progress=progress)
    return answer.status is Status.CONTRADICTION


def _partial_note(loops: GeneralisedLoops, is_positive: bool) -> str:
    if not len(loops):
        return f"the sum is partial: no loop has {loops.full_up_to} edges or fewer"
    longest = np.diff(loops.start).max()
    which = "every loop" if longest <= loops.full_up_to else "only some of the loops"
    ending = "" if is_positive else ". It is not positive, so it gives no ln Z"
    return f"the sum is partial: it takes {which} of up to {longest} edges{ending}"


class _LoopWeights:
    """Computes each r(C). GeneralisedLoops that pass a node in the same way share its factor."""

    def __init__(self, structure: Structure, loops: GeneralisedLoops) -> None:
        self._structure, self._loops = structure, loops
        loop, count = row_of_each(loops.start), max(structure.variable_count, 1)
        visits, degrees = np.unique(
            loop * count + structure.edge_variable[loops.edges], return_counts=True
        )
        ways, at_variables = np.unique(degrees * count + visits % count, return_inverse=True)
        self._variable_ways = np.column_stack([ways % count, ways // count]).tolist()

        # A set of a factor's edges is known by the sum of their random 64-bit tags.
        tags = np.random.default_rng(0).integers(2**64, size=structure.edge_count, dtype=np.uint64)
        visit = loop * structure.factor_count + structure.edge_factor[loops.edges]
        firsts = np.flatnonzero(np.diff(visit, prepend=-1))
        sets = np.add.reduceat(tags[loops.edges], firsts)
        _, examples, at_factors = np.unique(sets, return_index=True, return_inverse=True)
        by_factor = np.argsort(loops.edges[firsts[examples]])
        examples, at_factors = examples[by_factor], np.argsort(by_factor)[at_factors]
        self._factor_ways = np.column_stack([firsts, np.append(firsts, len(loop))[1:]])[examples]

        owners = np.concatenate([visits // count, loop[firsts]])
        order = np.argsort(owners, kind="stable")
        self._ways: Ints = np.concatenate([at_variables, len(ways) + at_factors])[order]
        self._start = np.searchsorted(owners[order], np.arange(len(loops) + 1))

    def weights(self, moments: Moments, progress: Progress) -> tuple[list[Decimal], float]:
        """Each r(C), and ln of what 1 + Σ r(C) would be if nothing in it cancelled."""
        pairs = []
        for variable, degree in self._variable_ways:
            progress(0.0)
            pairs.append(moments.of_variable(variable, degree))
        for first, stop in self._factor_ways.tolist():
            progress(0.7 * len(pairs) / (len(self._variable_ways) + len(self._factor_ways)))
            edges = self._loops.edges[first:stop].tolist()
            pairs.append(moments.of_factor(self._structure.edge_factor[edges[0]], set(edges)))
        values = np.array([+value for value, _ in pairs], object)
        ln_sizes = np.array([logarithm(size) for _, size in pairs])
        weights: list[Decimal] = []
        for first in range(0, len(self._loops), _LOOPS_AT_A_TIME):
            progress(0.7 + 0.3 * first / len(self._loops))
            start = self._start[first : first + _LOOPS_AT_A_TIME + 1]
            factors = values[self._ways[start[0] : start[-1]]]
            weights += np.multiply.reduceat(factors, start[:-1] - start[0]).tolist()
        sizes = np.add.reduceat(ln_sizes[self._ways], self._start[:-1])
        return weights, float(np.logaddexp.reduce(sizes, initial=0.0))
