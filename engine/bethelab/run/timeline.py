"""The run of an iterative method: stepping both ways, intervening, and looking ahead."""

import copy
import math
import time
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any, Generic, Self, TypeVar

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.errors import InputError
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.progress import Meter, Progress, Tick, silent, unwatched
from bethelab.result import Result
from bethelab.run import verdict
from bethelab.run.checkpoints import Checkpoints
from bethelab.run.interventions import Intervention, in_force
from bethelab.run.snapshot import RunSnapshot
from bethelab.run.state import AnyState
from bethelab.run.trace import SMALL_GRAPH, Point, Trace, point_of

FOR_EVER = 2**62
"""A position past the end of any run."""

_State = TypeVar("_State", bound=AnyState)
_Snapshot = TypeVar("_Snapshot", bound=RunSnapshot, covariant=True)


class Timeline(ABC, Generic[_State, _Snapshot]):
    """The base of every method's run. A position is a number of updates.

    A method gives `_advanced`, `_perturbed` and `_snapshot`, each a pure function of a `RunState`,
    and calls `_begin`. Any position is then reached by replay from an earlier one, so it shows the
    same numbers however it was reached. `memory` is the budget for checkpoints. `frontier` is the
    furthest position computed so far, and `end` the last one, once that is known.

    Use a run from one thread at a time.
    """

    def __init__(
        self, flat: FlatGraph, settings: RunSettings, sweep_length: int, memory: int
    ) -> None:
        self.flat, self.settings, self.sweep_length = flat, settings, sweep_length
        self._memory = memory

    def _begin(self, start: _State, ahead: _State | None = None) -> None:
        """`ahead` is the state at the end of some later sweep, if that is known already."""
        if not start.is_over and not self.settings.max_sweeps:
            start = _ended(start, verdict.exhausted(0))
        self._start = self._now = self._explorer = self._explorer_base = start
        self._ahead = ahead or start
        # Where the last few moves began and ended, so that playing on never replays far.
        self._recent: deque[_State] = deque(maxlen=3 if self._memory else 1)
        self._checkpoints: Checkpoints[_State] | None = (
            Checkpoints(self._memory, max(1, self.sweep_length)) if self._memory else None
        )
        self._history: list[Intervention] = []
        self._nudges: dict[int, int] = {}  # how many, by position
        self._sends: dict[int, int] = {}  # the message sent by hand, by position
        self._breaks: list[int] = []  # the positions that no stretch of updates may cross
        self._points: list[Point] = []
        self._trace: Trace | None = None
        self.frontier = 0
        self.end: int | None = None
        self._reached(start)

    # What a method provides

    @abstractmethod
    def _advanced(self, state: _State, stop: int, tick: Tick) -> _State:
        """Some way towards the position `stop`, and at most that far."""

    @abstractmethod
    def _perturbed(self, state: _State, count: int) -> _State:
        """After the `count`th nudge at this position."""

    @abstractmethod
    def _snapshot(self, state: _State) -> _Snapshot: ...

    def _judged(self, state: _State, tick: Tick) -> _State:
        """With its verdict, for a method that must look ahead to give one.

        It is apart from `_advanced` so that the earlier state can be freed first.
        """
        return state

    def _after_sending(self, state: _State, message: int, tick: Tick) -> _State:
        """One position on, with this message in place of the schedule's choice."""
        raise InputError("this method has no messages to send")

    def _next_point(self, position: int) -> int:
        """Where the trace's next point is due. A point costs a few sweeps, so they thin out."""
        sweeps = position // self.sweep_length
        thinning = 200 if self.flat.structure.edge_count <= SMALL_GRAPH else 8
        return (sweeps + max(1, sweeps // thinning)) * self.sweep_length

    def _share_done(self, state: _State, target: int) -> float:
        """By the sweeps that are left, or by how far the residual has fallen towards `tol`."""
        share = state.position / max(1, min(target, self._likely_limit(state) * self.sweep_length))
        if 0 < self.settings.tol < state.residual < 1:
            share = max(share, math.log(state.residual) / math.log(self.settings.tol))
        return share

    def _likely_limit(self, state: _State) -> int:
        return state.limit

    def sent_between(self, start: int, stop: int) -> Ints:
        """The ids of the messages updated between two positions, if the method has messages."""
        return np.empty(0, np.int64)

    def unsent(self) -> Ints:
        """The ids of the messages that still have the values of a cold start."""
        return np.empty(0, np.int64)

    def best(self, progress: Progress = silent) -> Self:
        """The finished run that has the method's answer: this one, unless it tries other starts."""
        self.finish(progress)
        return self

    # Moving

    @property
    def position(self) -> int:
        return self._now.position

    def snapshot(self) -> _Snapshot:
        return self._snapshot(self._now)

    def result(self, graph: FactorGraph) -> Result:
        """The snapshot in the form that all methods share. `graph` gives the names."""
        result = self.snapshot().result(graph)
        vars(result)["run"] = self  # Nobody has seen it yet, so it need not be copied.
        return result

    def seek(self, position: int, progress: Progress = silent) -> None:
        """Go to a position, or as near as the run reaches. If cancelled, it stays where it was."""
        target = max(0, min(int(position), FOR_EVER if self.end is None else self.end))
        if target != self.position:
            meter = Meter(progress)
            base = self._base_for(target, meter)
            self._now = self._finish_at(base, target, meter.tick)
            if not any(base is state for state in self._recent):
                self._recent.append(base)

    def finish(self, progress: Progress = silent) -> None:
        if self._memory or self.frontier or self._history or progress is not silent:
            return self.seek(FOR_EVER, progress)
        # With nothing to keep or report, a small model would spend a fifth of its time in `seek`.
        state = self._ahead
        while not state.is_over:
            state = self._advanced(state, FOR_EVER, unwatched)
            state = self._judged(state, unwatched)
        self._now = state
        return self._reached(state)

    def nudge(self) -> None:
        """Perturb the run here, and forget what lay beyond. A contradiction stays one."""
        self._history.append(Intervention(self.position))
        if self._can_be_nudged():
            self._branch(self._nudged(self._now, self._nudges.get(self.position, 0) + 1))

    def send(self, message: int) -> None:
        """Make this message the next update, and forget what lay beyond. Then the schedule resumes.

        Message `edge` goes to the edge's factor, and `edge_count + edge` to its variable.
        """
        if not 0 <= message < 2 * self.flat.structure.edge_count:
            raise InputError(f"there is no message {message}")
        after = self._after_sending(self._reopened(self._now), message, unwatched)
        self._history.append(Intervention(self.position, int(message)))
        if self._can_be_nudged():
            self._branch(self._reopened(self._now))
            self._now = self._ahead = self._kept(after, unwatched)

    def repeat(self, history: Sequence[Intervention], progress: Progress = silent) -> None:
        """Repeat a history of interventions, from the first that this run has not had yet."""
        for position, message in history[len(self._history) :]:
            self.seek(position, progress)
            if message is None:
                self.nudge()
            else:
                self.send(message)

    def _branch(self, state: _State) -> None:
        """Go on from this state, at the present position, under the interventions in force."""
        position, kept = state.position, in_force(self._history)
        self._nudges = Counter(at for at, message in kept if message is None)
        self._sends = {at: message for at, message in kept if message is not None}
        self._breaks = sorted({*self._nudges, *self._sends, *(at + 1 for at in self._sends)})
        self._now = self._ahead = state
        self.frontier, self.end = position, position if state.is_over else None
        self._recent.clear()
        self._recent.append(state)
        if self._checkpoints:
            self._checkpoints.drop_from(position)
        if self._explorer.position >= position:
            self._explorer = self._explorer_base = state
            self._points = [point for point in self._points if point.position < position]
            self._record()

    def _can_be_nudged(self) -> bool:
        return (
            bool(self.sweep_length) and self._now.verdict.phase is not verdict.Phase.CONTRADICTION
        )

    def _reopened(self, state: _State) -> _State:
        """An intervention brings a fresh allowance of sweeps."""
        limit = -(-state.position // self.sweep_length) + self.settings.max_sweeps
        return state._replace(
            limit=limit, residual=math.inf, verdict=verdict.RUNNING, is_over=False
        )

    def _nudged(self, state: _State, count: int) -> _State:
        nudged = self._perturbed(self._reopened(state), count)
        return nudged if self.settings.max_sweeps else _ended(nudged, verdict.exhausted(0))

    # Looking ahead

    @property
    def trace(self) -> Trace:
        """The curves, as far as `explore` has got."""
        if self._trace is None:
            self._trace = Trace.through(self._points)
        return self._trace

    @property
    def is_explored(self) -> bool:
        """Whether the trace has reached the end."""
        return bool(self._points) and self._explorer.is_over

    @property
    def share_explored(self) -> float:
        return min(self.frontier / max(1, self.sweep_length * self.settings.max_sweeps), 1.0)

    def explore(self, seconds: float) -> None:
        """Extend the trace for about this long, without moving."""
        deadline = time.perf_counter() + seconds
        if not self._points:
            self._record()
        while not self._explorer.is_over:
            if self._explore_further() or self._explorer.is_over:
                self._record()
            if time.perf_counter() >= deadline:
                return

    def restarted(self) -> Self:
        """A copy of this run at its start, with no history and no interventions."""
        again = copy.copy(self)
        again._begin(self._start)
        return again

    def free_energy_by_sweep(self) -> Floats | None:
        """F at the start and after each sweep, by replay. None if the method has no F."""
        if (last := self.snapshot()).forms is None:
            return None
        again, values = self.restarted(), []
        form = 0 if last.free_energy == last.forms[0] else 1
        for sweep in range(math.ceil(last.sweeps)):
            again.seek(sweep * self.sweep_length)
            values.append((again.snapshot().forms or (math.inf, math.inf))[form])
        return np.array([*values, last.free_energy])

    def _explore_further(self) -> bool:
        """Move the explorer some way. Returns whether a point of the trace is due there."""
        due = self._next_point(self._points[-1].position)
        target = min(due, self._next_break(self._explorer.position))
        base = self._explorer_base
        if base.position < self._last_base(target):
            reached = self._moved_on(
                base, self._next_stop(base, self._last_base(target)), unwatched
            )
            self._explorer = self._explorer_base = self._kept(reached, unwatched)
        else:
            self._explorer = self._finish_at(base, target, unwatched)
        return self._explorer.position == target

    def _record(self) -> None:
        self._points.append(point_of(self._snapshot(self._explorer)))
        self._trace = None

    # Replay. A base is the state at a sweep's end or at an intervention. Other states are only for
    # show: nothing is computed from them.

    def _last_base(self, position: int) -> int:
        opening = position - position % self.sweep_length
        earlier = bisect_right(self._breaks, position)
        return max(opening, self._breaks[earlier - 1]) if earlier else opening

    def _next_break(self, position: int) -> int:
        earlier = bisect_right(self._breaks, position)
        return self._breaks[earlier] if earlier < len(self._breaks) else FOR_EVER

    def _moved_on(self, base: _State, stop: int, tick: Tick) -> _State:
        if base.position in self._sends:
            return self._after_sending(base, self._sends[base.position], tick)
        return self._advanced(base, stop, tick)

    def _next_stop(self, base: _State, target: int) -> int:
        stop = min(target, self._next_break(base.position))
        if self._checkpoints:
            spacing = self._checkpoints.spacing
            stop = min(stop, (base.position // spacing + 1) * spacing)
        return stop

    def _base_for(self, position: int, meter: Meter) -> _State:
        known = [*self._recent, self._explorer_base, self._ahead]
        if self._checkpoints and (checkpoint := self._checkpoints.latest_by(position)):
            known.append(checkpoint)
        earlier = [state for state in known if state.position <= position]
        state = (
            max(earlier, key=lambda each: each.position) if earlier else self._arrive(self._start)
        )
        target = self._last_base(position)
        while state.position < target and not state.is_over:
            if meter.is_watched:
                meter.report(self._share_done(state, position))
            state = self._moved_on(state, self._next_stop(state, target), meter.tick)
            state = self._kept(state, meter.tick)
        self._reached(state)
        return state

    def _kept(self, state: _State, tick: Tick) -> _State:
        base = self._arrive(self._judged(state, tick))
        if self._checkpoints:
            self._checkpoints.offer(base)
        return base

    def _finish_at(self, base: _State, position: int, tick: Tick) -> _State:
        if base.is_over or base.position == position:
            return base
        return self._arrive(self._advanced(base, position, tick))

    def _arrive(self, state: _State) -> _State:
        for count in range(self._nudges.get(state.position, 0)):
            state = self._nudged(state, count + 1)
        if state.position in self._sends:
            state = self._reopened(state)
        self._reached(state)
        return state

    def _reached(self, state: _State) -> None:
        self.frontier = max(self.frontier, state.position)
        if state.is_over:
            self.end = state.position


AnyRun = Timeline[Any, RunSnapshot]


def _ended(state: _State, outcome: verdict.Verdict) -> _State:
    return state._replace(verdict=outcome, is_over=True)
