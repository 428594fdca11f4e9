"""Decimation: run BP, fix the most biased variables and all that they force, and repeat."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

import numpy as np

from bethelab.analysis.configurations import likeliest, log_weight
from bethelab.arrays import Floats, Ints, read_only
from bethelab.bp.solve import solve
from bethelab.errors import InputError
from bethelab.exact.pruning import prune
from bethelab.model import UNOBSERVED, FactorGraph, FlatGraph, RunSettings
from bethelab.progress import Progress, silent
from bethelab.run.verdict import Phase

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot

SHARE = 0.005
BP_SETTINGS = RunSettings(damping=0.2, tol=1e-3, max_sweeps=200)
_AT_REST = (Phase.EXACT, Phase.CONVERGED, Phase.DRIFTING)


class Cause(StrEnum):
    """What fixed the variables of a round."""

    UNIT_CLAUSES = "unit propagation"
    BELIEFS = "beliefs"
    SURVEYS = "surveys"
    LOCAL_SEARCH = "local search"
    FREE_CHOICE = "free choice"

    @property
    def is_guided(self) -> bool:
        """Whether messages made the choice."""
        return self in (Cause.BELIEFS, Cause.SURVEYS)


class Ending(StrEnum):
    """How a decimation ends."""

    SOLVED = "solved"
    UNSATISFIABLE = "unsatisfiable"  # proven, before any choice was made
    CONTRADICTION = "contradiction"  # of the choices made; the model may still have solutions
    GAVE_UP = "gave up"


@dataclass(frozen=True, eq=False)
class Round:
    """One round: the variables fixed, with those that they forced, and the constraints left open.

    `estimate` is what the messages said before the round: ln of the number of solutions left for
    beliefs, and of clusters for surveys. It is None where they did not converge.
    """

    cause: Cause
    variables: Ints
    states: Ints
    open_clauses: int
    estimate: float | None = None


@dataclass(frozen=True, eq=False)
class Decimation:
    """The outcome. `values` has each variable's state, or −1 where a failure left it free.

    The ending is `SOLVED` only if the model itself gives the values some weight. After a formula's
    contradiction, `clause` is the one that they violate. `note` says it all in words.
    """

    ending: Ending
    note: str
    values: Ints
    rounds: tuple[Round, ...]
    clause: int | None = None

    @property
    def solved(self) -> bool:
        return self.ending is Ending.SOLVED

    @property
    def order(self) -> Ints:
        """The variables that it fixed, as it fixed them."""
        return np.concatenate([np.empty(0, np.int64), *(each.variables for each in self.rounds)])

    def values_after(self, count: int) -> Ints:
        """The values when it had fixed so many variables, beside the model's own observations."""
        values = self.values.copy()
        values[self.order[count:]] = UNOBSERVED
        return values


class Propagation(Protocol):
    """A partial assignment that always holds all that its choices force."""

    values: Ints
    noun: str  # for one constraint
    conflict: int | None  # the clause that is violated, where that is known

    @property
    def order(self) -> Ints:
        """The variables fixed beyond the model's observations, as they were fixed."""

    @property
    def constraints(self) -> int:
        """How many there are."""

    @property
    def open_clauses(self) -> int:
        """How many constraints a choice could still break."""

    @property
    def fault(self) -> str:
        """What the values do wrong, as in "violate the clause f0"; empty while they do nothing."""

    def choose(self, variables: Ints, states: Ints) -> None:
        """Fix the first of these, and as many of the others as it leaves a choice."""


def decimate(
    graph: FactorGraph,
    *,
    share: float = SHARE,
    settings: RunSettings = BP_SETTINGS,
    on_round: Callable[[Round], object] = lambda _: None,
    progress: Progress = silent,
) -> Decimation:
    """Look for a configuration that no factor forbids, led by BP with these `settings`.

    A round chooses this `share` of all variables, and at least one. Where BP does not converge its
    last beliefs serve. No choice is ever taken back.

    >>> from bethelab import families
    >>> decimate(families.ring(5, model="colouring")).note
    'solved: the assignment was checked, and satisfies all 5 factors'
    """
    return Decimator(graph, Pruning, share, on_round, progress).follow_beliefs(settings)


def ln_count(snapshot: "Snapshot") -> float | None:
    """ln Z_Bethe = −F where BP has come to rest, and None elsewhere.

    Solutions of hard constraints have no energy, so this is the Bethe entropy, and Z counts them.
    """
    if snapshot.verdict.phase not in _AT_REST or snapshot.free_energy is None:
        return None
    return 0.0 - snapshot.free_energy


class Decimator:
    """A decimation under way: the assignment so far, its rounds, and how it ends."""

    def __init__(
        self,
        graph: FactorGraph,
        propagation: Callable[[FactorGraph], Propagation],
        share: float,
        on_round: Callable[[Round], object],
        progress: Progress,
    ) -> None:
        if not 0 <= share <= 1:
            raise InputError(f"share must be a number from 0 to 1, not {share!r}")
        self._graph, self._on_round, self._progress = graph, on_round, progress
        self._at_a_time = max(1, int(share * graph.variable_count))
        progress(0)
        self.trail = propagation(graph)
        self._is_refuted = bool(self.trail.fault)
        self._rounds: list[Round] = []
        self._recorded = 0
        self._record(Cause.UNIT_CLAUSES, None)
        self.tick(0)

    @property
    def is_open(self) -> bool:
        return not self.trail.fault and self.trail.open_clauses > 0

    @property
    def free_variables(self) -> Ints:
        return np.flatnonzero(self.trail.values == UNOBSERVED)

    @property
    def share_done(self) -> float:
        return self._recorded / max(self._graph.variable_count, 1)

    def tick(self, _: float) -> None:
        self._progress(self.share_done)

    def follow_beliefs(self, settings: RunSettings) -> Decimation:
        """To the end. Each round runs BP on from its last messages."""
        snapshot = None
        while self.is_open:
            flat = _observing(self._graph.freeze(), self.trail.values)
            snapshot = solve(flat, settings, warm_start=snapshot, progress=self.tick)
            states, beliefs = likeliest(flat.structure, snapshot.beliefs)
            self.fix_most_biased(Cause.BELIEFS, states, beliefs, ln_count(snapshot))
        return self.finished()

    def fix_most_biased(
        self, cause: Cause, states: Ints, biases: Floats, estimate: float | None
    ) -> None:
        """Each variable leans to one of the `states`, the more so the greater its bias."""
        free = self.free_variables
        most_biased = free[np.argsort(-biases[free], kind="stable")[: self._at_a_time]]
        self.fix(cause, most_biased, states[most_biased], estimate)

    def fix(self, cause: Cause, variables: Ints, states: Ints, estimate: float | None) -> None:
        self.trail.choose(variables, states)
        self._record(cause, estimate)
        self.tick(0)

    def finished(self) -> Decimation:
        trail = self.trail
        if self._is_refuted:
            return self.ended(Ending.UNSATISFIABLE, f"no solution: the forced values {trail.fault}")
        if trail.fault:
            note = f"failed: the choices {trail.fault}. There may still be a solution"
            return self.ended(Ending.CONTRADICTION, note)
        if len(free := self.free_variables):
            self.fix(Cause.FREE_CHOICE, free, np.zeros_like(free), None)
        if log_weight(self._graph, trail.values) == -np.inf:
            return self.ended(Ending.GAVE_UP, "failed: the assignment did not pass its check")
        count = trail.constraints
        what = f"its one {trail.noun}" if count == 1 else f"all {count:,} {trail.noun}s"
        return self.ended(
            Ending.SOLVED, f"solved: the assignment was checked, and satisfies {what}"
        )

    def ended(self, ending: Ending, note: str) -> Decimation:
        return Decimation(ending, note, self.trail.values, tuple(self._rounds), self.trail.conflict)

    def _record(self, cause: Cause, estimate: float | None) -> None:
        trail = self.trail
        if len(variables := trail.order[self._recorded :]):
            self._recorded = len(trail.order)
            states = trail.values[variables]
            self._rounds.append(Round(cause, variables, states, trail.open_clauses, estimate))
            self._on_round(self._rounds[-1])


class Pruning:
    """`Propagation` for any model: a state goes when some factor is zero wherever it occurs."""

    noun = "factor"
    conflict: int | None = None

    def __init__(self, graph: FactorGraph) -> None:
        self._flat, self.constraints = graph.freeze(), graph.factor_count
        self.values, self.order = self._flat.observed.copy(), np.empty(0, np.int64)
        self.fault = ""
        self.choose(self.order, self.order)

    @property
    def open_clauses(self) -> int:
        free = np.flatnonzero(self.values == UNOBSERVED)
        return len(self._flat.structure.factors_at(free)[0])

    def choose(self, variables: Ints, states: Ints) -> None:
        """Choices that contradict one another are halved, down to the first alone."""
        values = self.values.copy()
        values[variables] = states
        pruned = prune(_observing(self._flat, values))
        if pruned is None and (half := len(variables) // 2):
            self.choose(variables[:half], states[:half])
            return
        forced = np.empty(0, np.int64)
        if pruned is None:
            self.fault = "leave some variable no state that its factors allow"
        else:
            forced = np.flatnonzero(~pruned.free & (values == UNOBSERVED))
            any_left = np.zeros(pruned.structure.variable_count, np.int64)
            values[forced] = pruned.original_states(any_left)[forced]
        self.values, self.order = values, np.concatenate([self.order, variables, forced])


def _observing(flat: FlatGraph, values: Ints) -> FlatGraph:
    return replace(flat, observed=read_only(values.copy()))
