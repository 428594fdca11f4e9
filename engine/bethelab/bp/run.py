"""A run of belief propagation that can be stepped both ways."""

import copy
from dataclasses import replace
from typing import Self

import numpy as np

from bethelab.arrays import Ints
from bethelab.bp.control.controller import BpState, Controller
from bethelab.bp.control.phases import PhaseSearch, is_lower, may_have_phases
from bethelab.bp.messages import Messages
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.steps import Step
from bethelab.errors import InputError
from bethelab.model import AnyGraph, RunSettings
from bethelab.progress import Meter, Progress, Tick, silent, stage, unwatched
from bethelab.run.checkpoints import MEMORY
from bethelab.run.snapshot import RunSnapshot, WarmStart
from bethelab.run.timeline import Timeline
from bethelab.run.trace import SMALL_GRAPH


class Run(Timeline[BpState, Snapshot]):
    """A run of BP. A position is a number of message updates.

    With `ends_cycles` the run is over a few periods into a lasting oscillation; without, it goes
    on to `max_sweeps`. With `extends_limit` it goes past `max_sweeps` while it is converging.
    """

    def __init__(
        self,
        graph: AnyGraph,
        settings: RunSettings,
        *,
        warm_start: WarmStart | None = None,
        memory: int = MEMORY,
        ends_cycles: bool = True,
        extends_limit: bool = False,
    ) -> None:
        flat = graph.freeze()
        if warm_start is not None and not isinstance(warm_start, RunSnapshot):
            warm_start = Snapshot.from_messages(flat, warm_start, max_product=settings.max_product)
        warm = None
        if isinstance(warm_start, Snapshot) and warm_start.flat.structure is flat.structure:
            warm = warm_start.log_to_variable
        self._controller = Controller(flat, settings, warm, ends_cycles, extends_limit)
        self._is_warm = warm is not None
        self._other_free_energies: tuple[float, ...] = ()
        super().__init__(flat, settings, 2 * flat.structure.edge_count, memory)
        self._begin(self._controller.start)

    def step(self, unit: Step = Step.SWEEP) -> None:
        length = unit.length(self.flat.structure.edge_count)
        self.seek((self.position // length + 1) * length)

    def step_back(self, unit: Step = Step.SWEEP) -> None:
        length = unit.length(self.flat.structure.edge_count)
        self.seek((self.position - 1) // length * length)

    def sent_between(self, start: int, stop: int) -> Ints:
        """The ids of the messages updated between two positions, in the order of their updates."""
        start, stop = sorted((start, stop))
        if start < 0 or stop > self.frontier:
            raise InputError(f"the run has not been from position {start} to {stop}")
        pieces = [np.empty(0, np.int64)]
        while start < stop:
            base = self._base_for(start, Meter(silent))
            opening = start - start % self.sweep_length
            end = min(stop, opening + self.sweep_length, self._next_break(start))
            order = self._controller.rule(base).fixed_order(self.flat.structure)
            if start in self._sends:
                pieces.append(np.array([self._sends[start]]))
            elif len(order) == self.sweep_length:
                pieces.append(order[start - opening : end - opening])
            else:
                sent = self._controller.sent(base, end, unwatched)
                pieces.append(sent.ids[start - base.position :])
            start = end
        return np.concatenate(pieces)

    def unsent(self) -> Ints:
        """Two sweeps on, the residual schedule has left out only what would not change."""
        by_schedule = self.position - max(self._sends, default=0)
        if self._is_warm or self._now.is_over or by_schedule >= 2 * self.sweep_length:
            return super().unsent()
        is_unsent = np.ones(self.sweep_length, bool)
        is_unsent[self.sent_between(0, self.position)] = False
        return np.flatnonzero(is_unsent)

    # Other phases

    def best(self, progress: Progress = silent, *, thorough: bool = False) -> Self:
        """The finished run. Under `auto` from a cold start, the one that ends at the lowest F."""
        if self.settings.schedule != "auto" or self._is_warm:
            return super().best(progress)
        self.finish(stage(progress, 0, 0.7))
        return self.lowest(self.snapshot(), stage(progress, 0.7, 1), thorough=thorough)

    def lowest(self, end: Snapshot, progress: Progress = silent, *, thorough: bool = False) -> Self:
        """A run that ends at a stable fixed point of lower F than `end`, or else this one."""
        if not (self.settings.tol and may_have_phases(end)):
            return self
        meter, chosen = Meter(progress), self
        search = PhaseSearch(end, self.settings, self._controller.extends_limit, meter)
        for messages in search.lower_points(thorough):
            run = self._continued_from(messages)
            run.finish(lambda _: meter.tick())
            if is_lower(there := run.snapshot(), end):
                chosen, end = run, there
                break
        chosen._other_free_energies = search.free_energies_beside(end)
        return chosen

    def _continued_from(self, messages: Messages) -> Self:
        run = copy.copy(self)
        run.settings = replace(self.settings, schedule="auto", start="uniform")
        run._controller = Controller(
            self.flat, run.settings, None, False, self._controller.extends_limit
        )
        run._begin(run._controller.perturbed_start(messages))
        return run

    # The timeline's needs

    def _advanced(self, state: BpState, stop: int, tick: Tick) -> BpState:
        return self._controller.advance(state, stop, tick)

    def _judged(self, state: BpState, tick: Tick) -> BpState:
        return self._controller.judged(state, tick)

    def _perturbed(self, state: BpState, count: int) -> BpState:
        return self._controller.perturbed(state, count)

    def _after_sending(self, state: BpState, message: int, tick: Tick) -> BpState:
        return self._controller.after_sending(state, message, tick)

    def _snapshot(self, state: BpState) -> Snapshot:
        others = self._other_free_energies if state.is_over else ()
        rule = self._controller.rule(state)
        return Snapshot(state.messages, state.position, state.verdict, rule, others)

    def _likely_limit(self, state: BpState) -> int:
        return 2 * state.limit if self._controller.extends_limit else state.limit

    def _next_point(self, position: int) -> int:
        """A small graph gets a point for each half sweep."""
        edges, sweeps = self.flat.structure.edge_count, position // self.sweep_length
        if edges > SMALL_GRAPH:
            return super()._next_point(position)
        if sweeps < 1000:
            return (position // edges + 1) * edges
        return (sweeps + sweeps // 500) * self.sweep_length


def lower_fixed_point(
    end: Snapshot, settings: RunSettings, progress: Progress = silent
) -> Snapshot | None:
    """A stable fixed point below the end of any run, if a thorough search finds one."""
    run = Run(end.flat, replace(settings, start="uniform"), memory=0, extends_limit=True)
    lowest = run.lowest(end, progress, thorough=True)
    return None if lowest is run else lowest.snapshot()
