"""The controller of a run of BP: where it starts, which sweeps it makes, and when it is over.

Everything here is a function of a `RunState`, so that a run can be replayed from any of them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bethelab.arrays import Floats, read_only
from bethelab.bp.control import auto, diagnosis
from bethelab.bp.control.auto import LONGEST_STRETCH, AutoStage, Stall, has_zeros
from bethelab.bp.logs import schedules
from bethelab.bp.logs.decoding import decode
from bethelab.bp.messages import (
    LogMessages,
    Messages,
    Sent,
    SweepRule,
    UniformMessages,
    message_entries,
)
from bethelab.bp.sweeping import NEVER, affordable, half_sweep, sweep
from bethelab.caching import once_for_each
from bethelab.errors import InputError
from bethelab.model import FlatGraph, RunSettings
from bethelab.progress import Tick, unwatched
from bethelab.run import verdict
from bethelab.run.state import RunState
from bethelab.run.trace import SMALL_GRAPH
from bethelab.run.verdict import Phase

EXACT_RESIDUAL = 1e-13
NUDGE = 0.2
MOST_SWEEPS = 100_000
_LONGEST_RUN = 30.0  # seconds
_TIE_BREAKER = 1e-9
_MOST_SWEEPS_TO_GO = 500  # a run that seems to need more has stalled
_FIRST_REVIEW = 8
_PERIODS_SHOWN = 4
_DEEPEST_WARM_START = -40.0


class ResidualWindow(NamedTuple):
    """The largest residuals since the last review and in the stretch before it."""

    since: int
    review_at: int
    peak: float = 0.0
    earlier_peak: float = math.inf

    @classmethod
    def starting(cls, sweeps: int) -> "ResidualWindow":
        return cls(sweeps, sweeps + _FIRST_REVIEW)


class ControlState(NamedTuple):
    """What the controller remembers beside the messages.

    A run that `is_perturbed` has had noise added, and so cannot come to rest on an unstable point.
    """

    window: ResidualWindow
    is_perturbed: bool
    stage: AutoStage = AutoStage()
    is_whole_sweep: bool = False


BpState = RunState[Messages, ControlState]


def _noting(state: BpState, **changes: Any) -> BpState:
    return state._replace(notes=state.notes._replace(**changes))


def _within_sweep(state: BpState, position: int, messages: Messages) -> BpState:
    notes = state.notes._replace(is_whole_sweep=False)
    return state._replace(position=position, messages=messages, residual=math.inf, notes=notes)


class Controller:
    """Drives BP: picks the schedule and damping of each sweep, and decides when to stop.

    `warm` holds log messages to start from. `Run` explains the other arguments.
    """

    def __init__(
        self,
        flat: FlatGraph,
        settings: RunSettings,
        warm: Floats | None,
        ends_cycles: bool,
        extends_limit: bool,
    ) -> None:
        self.flat, self.settings, self._ends_cycles = flat, settings, ends_cycles
        self.extends_limit = extends_limit
        self.sweep_length = 2 * flat.structure.edge_count
        self._is_forest = schedules.is_forest(flat.structure)
        self._rule = self._only_rule()
        self._leaves_saddles = settings.schedule == "auto" or warm is not None
        self.start = self._first_state(warm)

    def rule(self, state: BpState) -> SweepRule:
        return self._rule or state.notes.stage.rule(float(self.settings.damping))

    def advance(self, state: BpState, stop: int, tick: Tick) -> BpState:
        """Go some way towards the position `stop`, and at most that far. Then call `judged`."""
        sweeps, within = divmod(state.position, self.sweep_length)
        rule, age = self.rule(state), sweeps - state.notes.window.since
        is_half = not within and 2 * (stop - state.position) == self.sweep_length
        if is_half and rule.schedule == "parallel":
            return _within_sweep(state, stop, half_sweep(state.messages, age, tick))
        if within or stop - state.position < self.sweep_length:
            return self._after(state, self.sent(state, stop, tick))
        last = min(stop // self.sweep_length, state.limit)
        if self._is_reviewed():
            last = min(last, state.notes.window.review_at)
        swept = sweep(state.messages, rule, age, last - sweeps, self._threshold(state), tick)
        if swept.broken:
            return self._after(state, swept.broken)
        (since, review_at, peak, earlier_peak), is_perturbed, stage, _ = state.notes
        window = ResidualWindow(since, review_at, max(peak, swept.peak), earlier_peak)
        position = state.position + swept.sweeps * self.sweep_length
        notes = ControlState(window, is_perturbed, stage, is_whole_sweep=True)
        return RunState(position, swept.messages, state.limit, notes, swept.residual, state.verdict)

    def sent(self, state: BpState, stop: int, tick: Tick) -> Sent:
        """The updates from this state up to the position `stop` in the same sweep."""
        within = state.position % self.sweep_length
        end = min(self.sweep_length, within + stop - state.position)
        return state.messages.logs().sent(self.rule(state), within, end, tick)

    def after_sending(self, state: BpState, message: int, tick: Tick) -> BpState:
        """After one update of the user's choice. On a forest, the last one needed ends the run."""
        logs, order = state.messages.logs(), read_only(np.array([message]))
        state = self._after(state, logs.sent(self.rule(state), 0, 1, tick, order))
        state = _noting(state, window=ResidualWindow.starting(self.sweeps_begun(state)))
        if state.is_over or not self._is_forest:
            return state
        rest = state.messages.logs().sent(SweepRule("sequential"), 0, self.sweep_length, tick)
        return state.ended(verdict.EXACT) if rest.residual <= EXACT_RESIDUAL else state

    def perturbed_start(self, messages: Messages) -> BpState:
        """A start from messages of this very model, which have had noise added."""
        return _noting(self.start._replace(messages=messages), is_perturbed=True)

    def sweeps_begun(self, state: BpState) -> int:
        return -(-state.position // max(1, self.sweep_length))

    # Starting

    def _only_rule(self) -> SweepRule | None:
        """The rule of every sweep, or None if `auto` is to choose as it goes."""
        schedule = self.settings.schedule
        if schedule in ("auto", "tree") and self._is_forest:
            return SweepRule("tree")
        if schedule == "tree":
            raise InputError("the tree schedule needs a graph with no loops; this one has some")
        return None if schedule == "auto" else SweepRule(schedule, float(self.settings.damping))

    def _first_state(self, warm: Floats | None) -> BpState:
        flat, settings = self.flat, self.settings
        is_random = settings.start == "random"
        messages: Messages
        if warm is not None:
            # A zero, or the near-zero of a drift, was a fact of the earlier model only.
            logs = np.where(warm > -np.inf, np.maximum(warm, _DEEPEST_WARM_START), 0.0)
            messages = LogMessages(flat, settings.max_product, logs, logs)
            # F and the residual of a large model's start take ten times as long in logarithms.
            packs = settings.schedule == "parallel" and flat.structure.edge_count > SMALL_GRAPH
            messages = half_sweep(messages, 0, unwatched) if packs else messages.answered()
        elif is_random:
            both_ways = np.log1p(-self._random().random((2, message_entries(flat.structure))))
            messages = LogMessages(flat, settings.max_product, *both_ways)
        else:
            messages = UniformMessages(flat, settings.max_product)
        is_perturbed = self._is_forest or (is_random and warm is None)
        state: BpState = RunState(
            0, messages, settings.max_sweeps, ControlState(ResidualWindow.starting(0), is_perturbed)
        )
        if (factor := _zero_constant(flat)) is not None:
            return state.ended(verdict.contradiction(factor=factor))
        if not self.sweep_length:
            return state.ended(verdict.EXACT)
        return state

    def _random(self, *occasion: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, *occasion])

    def perturbed(self, state: BpState, count: int, tick: Tick = unwatched) -> BpState:
        """Nudge towards a likely configuration: noise alone would split a magnet into domains."""
        random = self._random(state.position, count)
        untied = state.messages.shaken(random, _TIE_BREAKER, tick).logs()
        likely = decode(untied, tick)
        tick()
        messages = state.messages.nudged(random, NUDGE, likely, tick)
        window = ResidualWindow.starting(self.sweeps_begun(state))
        return RunState(
            state.position, messages, state.limit, ControlState(window, True, state.notes.stage)
        )

    # Going on

    def _after(self, state: BpState, sent: Sent) -> BpState:
        state = _within_sweep(state, state.position + len(sent.ids), sent.messages)
        if not sent.contradiction:
            return state
        structure = self.flat.structure
        edge = sent.ids[-1] - structure.edge_count
        variable, factor = int(structure.edge_variable[edge]), int(structure.edge_factor[edge])
        return state.ended(verdict.contradiction(variable, factor))

    def _is_reviewed(self) -> bool:
        return not self._is_forest and (self.settings.tol > 0 or self._rule is None)

    def _threshold(self, state: BpState) -> float:
        """The residual at which to take a closer look."""
        tol = float(self.settings.tol)
        if tol == 0:
            return (
                EXACT_RESIDUAL if self._leaves_saddles and not state.notes.is_perturbed else NEVER
            )
        # Undamped on a forest, the exact answer is only a few sweeps beyond any tolerance.
        return min(tol, EXACT_RESIDUAL) if self._is_forest and not self.settings.damping else tol

    # Judging

    def judged(self, state: BpState, tick: Tick) -> BpState:
        """The state with its verdict, which can change only at the end of a sweep."""
        if state.is_over or state.position % self.sweep_length:
            return state
        sweeps, tol = self.sweeps_begun(state), self.settings.tol
        if self.extends_limit and sweeps >= state.limit and 0 < tol < state.residual:
            state = self._extended(state, tick)
        is_last = sweeps >= state.limit
        if self._is_exact(state, is_last):
            return state._replace(verdict=verdict.EXACT, is_over=tol > 0 or is_last)
        if state.residual <= self._threshold(state) or (is_last and state.residual < tol):
            state = self._at_fixed_point(state, is_last, tick)
        elif self._is_reviewed() and sweeps >= state.notes.window.review_at:
            state = self._reviewed(state, tick)
        if state.is_over or not is_last:
            return state
        if state.verdict.phase is Phase.OSCILLATING:
            return state.ended(state.verdict)
        return state.ended(verdict.exhausted(sweeps) if tol else verdict.ran_as_asked(sweeps))

    def _extended(self, state: BpState, tick: Tick) -> BpState:
        """With twice the limit on sweeps, if the run is converging and that is not too costly."""
        messages, rule, sweeps = state.messages, self.rule(state), state.limit
        limit = min(2 * sweeps, MOST_SWEEPS, affordable(messages, rule, _LONGEST_RUN))
        if limit <= sweeps or not diagnosis.is_converging(messages, rule, sweeps, tick):
            return state
        return state._replace(limit=limit)

    def _is_exact(self, state: BpState, is_last: bool) -> bool:
        if self.rule(state).schedule == "tree":
            return state.notes.is_whole_sweep
        at_rest = is_last or state.residual <= self._threshold(state)
        return self._is_forest and at_rest and state.residual <= EXACT_RESIDUAL

    def _at_fixed_point(self, state: BpState, is_last: bool, tick: Tick) -> BpState:
        tol = self.settings.tol
        if state.notes.is_perturbed or not diagnosis.is_unstable(
            state.messages, self.rule(state), tol, self._random(state.position), tick
        ):
            return state.ended(verdict.CONVERGED) if tol else _noting(state, is_perturbed=True)
        if not self._leaves_saddles:
            return state.ended(verdict.UNSTABLE)
        return state if is_last else self.perturbed(state, 0, tick)

    def _reviewed(self, state: BpState, tick: Tick) -> BpState:
        """Diagnose a run whose residual falls too slowly: a drift, a stall or a cycle."""
        sweeps, window, tol = self.sweeps_begun(state), state.notes.window, self.settings.tol
        age = sweeps - window.since
        stretch = min(max(_FIRST_REVIEW, age // 2), LONGEST_STRETCH)
        fresh = ResidualWindow(window.since, sweeps + stretch, 0.0, window.peak)
        state = _noting(state._replace(verdict=verdict.RUNNING), window=fresh)
        goal = max(tol, EXACT_RESIDUAL)
        if state.residual <= goal or (window.earlier_peak == math.inf and not self._is_chain(age)):
            return state
        fall = math.log(window.earlier_peak + goal) - math.log(window.peak)
        if fall * _MOST_SWEEPS_TO_GO > stretch * math.log(state.residual / goal):
            return state
        if tol and has_zeros(self.flat) and diagnosis.is_drifting(state.messages, tol, tick):
            return state.ended(verdict.DRIFTING)
        rule = self.rule(state)
        if self._rule is None:
            return self._escalated(state, age, tick)
        if not tol or not (cycle := diagnosis.find_cycle(state.messages, rule, tick)):
            return state
        state = state._replace(verdict=verdict.oscillating(cycle.period, rule.damping))
        if cycle.is_closed and self._ends_cycles:
            return state._replace(limit=min(state.limit, sweeps + _PERIODS_SHOWN * cycle.period))
        return state

    def _is_chain(self, age: int) -> bool:
        """The residual is infinite while zeros spread. That is a stall only along a long chain."""
        return self._rule is None and age > _FIRST_REVIEW and auto.is_rigid_chain(self.flat)

    def _escalated(self, state: BpState, age: int, tick: Tick) -> BpState:
        """With the next stage of `auto`, if the stall calls for one."""
        sweeps = self.sweeps_begun(state)
        stall = Stall(state.messages, self.rule(state), state.residual, age, sweeps, tick)
        stage = stall.next_stage(state.notes.stage, self.settings.tol > 0)
        if stage is state.notes.stage or sweeps >= state.limit:
            return state
        if stall.needs_restart():
            state = state._replace(messages=self.start.messages, notes=self.start.notes)
        return _noting(state, stage=stage, window=ResidualWindow.starting(sweeps))


@once_for_each
def _zero_constant(flat: FlatGraph) -> int | None:
    """A factor with no variables and the weight 0. It sends no message to show that Z = 0."""
    constants = (flat.structure.arities == 0).nonzero()[0].tolist()
    return next((a for a in constants if flat.tables.table(a)[0] == 0), None)
