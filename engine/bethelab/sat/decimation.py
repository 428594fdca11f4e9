"""Decimation: fix the most biased variables, simplify the formula, and repeat."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from bethelab.arrays import Floats, Ints, read_only
from bethelab.bp.solve import solve
from bethelab.errors import InputError
from bethelab.model import FactorGraph, RunSettings
from bethelab.progress import Progress, silent, stage
from bethelab.sat import surveys
from bethelab.sat.checking import check
from bethelab.sat.counting import ln_count
from bethelab.sat.formula import Formula
from bethelab.sat.local_search import local_search
from bethelab.sat.propagation import Trail

SHARE = 0.005
_BP = RunSettings(damping=0.2, tol=1e-3, max_sweeps=200)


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
    CONTRADICTION = "contradiction"  # of the choices made; the formula may still have solutions
    GAVE_UP = "gave up"


@dataclass(frozen=True, eq=False)
class Round:
    """One round: the variables fixed, with those that they forced, and the clauses left open.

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
    """The outcome. `values` has 0 or 1 for each variable, or −1 where a failure left it free.

    The ending is `SOLVED` only if `checking.check` has passed the values. After a contradiction,
    `clause` is the one of `Formula.clauses` that they violate. `note` says it all in words.
    """

    ending: Ending
    note: str
    values: Ints
    rounds: tuple[Round, ...]
    clause: int | None = None

    @property
    def solved(self) -> bool:
        return self.ending is Ending.SOLVED


def bp_decimation(
    graph: FactorGraph,
    *,
    share: float = SHARE,
    on_round: Callable[[Round], object] = lambda _: None,
    progress: Progress = silent,
) -> Decimation:
    """Each round runs BP on from its last messages, and fixes the most biased variables.

    A round chooses this `share` of all variables, and at least one. Where BP does not converge its
    last beliefs serve. No choice is ever taken back.

    >>> from bethelab import families
    >>> bp_decimation(families.ksat(30, 3.0)).note
    'solved: the assignment was checked, and satisfies all 90 clauses'
    """
    decimator = _Decimator(graph, share, on_round, progress)
    trail, snapshot = decimator.trail, None
    while decimator.is_open:
        flat = replace(graph.freeze(), observed=read_only(trail.values.copy()))
        snapshot = solve(flat, _BP, warm_start=snapshot, progress=decimator.tick)
        false, true = snapshot.beliefs.reshape(-1, 2).T
        decimator.fix_most_biased(Cause.BELIEFS, true - false, ln_count(snapshot))
    return decimator.finished()


def sp_decimation(
    graph: FactorGraph,
    *,
    share: float = SHARE,
    seed: int = 0,
    max_flips: int | None = None,
    on_round: Callable[[Round], object] = lambda _: None,
    progress: Progress = silent,
) -> Decimation:
    """As `bp_decimation`, but led by surveys for as long as they converge and are not trivial.

    Local search then takes on the clauses that are left.
    """
    settings = RunSettings(seed=seed, tol=surveys.TOL, max_sweeps=surveys.MAX_SWEEPS)
    decimator = _Decimator(graph, share, on_round, progress)
    trail, clauses = decimator.trail, decimator.formula.clauses
    complements = surveys.random_complements(clauses, seed)
    while decimator.is_open:
        clauses, kept = clauses.simplified(trail.values)
        complements = complements[kept]
        found = surveys.iterate(clauses, complements, settings, decimator.tick)
        if found.forced is not None and not found.trivial:
            false, true = found.forced.T
            decimator.fix_most_biased(Cause.SURVEYS, true - false, found.complexity)
            continue
        rest = stage(progress, decimator.share_done, 1)
        search = local_search(clauses, seed=seed, max_flips=max_flips, progress=rest)
        if search.violated:
            why = "became trivial" if found.trivial else "did not converge"
            return decimator.ended(
                Ending.GAVE_UP,
                f"failed: the surveys {why}, and {search.flips:,} flips of local search did not"
                f" satisfy the {len(clauses):,} clauses left. There may still be a solution",
            )
        free = trail.free_variables
        decimator.fix(Cause.LOCAL_SEARCH, free, search.states[free], found.complexity)
    return decimator.finished()


class _Decimator:
    """The bookkeeping of a decimation: the assignment so far, its rounds, and how it ends."""

    def __init__(
        self,
        graph: FactorGraph,
        share: float,
        on_round: Callable[[Round], object],
        progress: Progress,
    ) -> None:
        if not 0 <= share <= 1:
            raise InputError(f"share must be a number from 0 to 1, not {share!r}")
        self._graph, self._on_round, self._progress = graph, on_round, progress
        self._at_a_time = max(1, int(share * graph.variable_count))
        self.formula = Formula.of(graph)
        progress(0)
        self.trail = Trail(self.formula.clauses, self.formula.flat.observed)
        self._is_refuted = self.trail.conflict is not None
        self._rounds: list[Round] = []
        self._recorded = 0
        self._record(Cause.UNIT_CLAUSES, None)
        self.tick(0)

    @property
    def is_open(self) -> bool:
        return self.trail.conflict is None and self.trail.open_clauses > 0

    @property
    def share_done(self) -> float:
        return self._recorded / self._graph.variable_count

    def tick(self, _: float) -> None:
        self._progress(self.share_done)

    def fix_most_biased(self, cause: Cause, biases: Floats, estimate: float | None) -> None:
        free = self.trail.free_variables
        most_biased = free[np.argsort(-np.abs(biases[free]), kind="stable")[: self._at_a_time]]
        self.fix(cause, most_biased, (biases[most_biased] > 0).astype(np.int64), estimate)

    def fix(self, cause: Cause, variables: Ints, states: Ints, estimate: float | None) -> None:
        self.trail.choose(variables, states)
        self._record(cause, estimate)
        self.tick(0)

    def finished(self) -> Decimation:
        if (clause := self.trail.conflict) is not None:
            return self._contradicted(clause)
        free = self.trail.free_variables
        self.fix(Cause.FREE_CHOICE, free, np.zeros_like(free), None)
        if not check(self._graph, self.trail.values).holds:
            return self.ended(Ending.GAVE_UP, "failed: the assignment did not pass its check")
        count = len(self.formula.clauses)
        clauses = "its one clause" if count == 1 else f"all {count:,} clauses"
        return self.ended(
            Ending.SOLVED, f"solved: the assignment was checked, and satisfies {clauses}"
        )

    def ended(self, ending: Ending, note: str) -> Decimation:
        return Decimation(ending, note, self.trail.values, tuple(self._rounds), self.trail.conflict)

    def _contradicted(self, clause: int) -> Decimation:
        graph = self._graph
        literals = self.formula.clauses.clause(clause).in_words(lambda i: graph.names[i])
        named = f"{graph.factor_name(int(self.formula.factors[clause]))} = {literals}"
        if self._is_refuted:
            note = f"no solution: the forced values violate the clause {named}"
            return self.ended(Ending.UNSATISFIABLE, note)
        note = f"failed: the choices violate the clause {named}. There may still be a solution"
        return self.ended(Ending.CONTRADICTION, note)

    def _record(self, cause: Cause, estimate: float | None) -> None:
        trail = self.trail
        if len(variables := trail.order[self._recorded :]):
            self._recorded = len(trail.order)
            states = trail.values[variables]
            self._rounds.append(Round(cause, variables, states, trail.open_clauses, estimate))
            self._on_round(self._rounds[-1])
