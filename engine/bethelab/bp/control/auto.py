"""The schedule `auto` on a graph with loops: cheap sweeps first, surer ones if those stall.

It starts with parallel sweeps, and damps them if they oscillate. On frustrated models the residual
schedule converges far more often, but a sweep of it costs up to a thousand parallel ones, so it
comes last and gets one turn. `benchmarks/bench_auto.py` measures what each rule is worth.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from bethelab.bp.control import diagnosis
from bethelab.bp.messages import Messages, SweepRule
from bethelab.bp.sweeping import affordable
from bethelab.caching import cached_property, once_for_each
from bethelab.model import FlatGraph
from bethelab.model.topology import loop_count
from bethelab.progress import Tick

LONGEST_STRETCH = 128
"""The most sweeps from one review of a run to the next."""

MORE_DAMPING = {0.0: 0.5, 0.5: 0.8}
_TURN_SECONDS = 1.5
_SHORTEST_TURN, _AMPLE_TURN = 16, 100  # sweeps
_FIRST_LONG_LOOK = 400  # sweeps; the next ones come each time that has doubled
_SMALL_MEAN_RESIDUAL, _HUGE_RESIDUAL = 0.1, 1e6
_VARIABLES_PER_LOOP = 100


class AutoStage(NamedTuple):
    """The sweeps that `auto` is making, and whether the residual schedule has had its turn."""

    schedule: str = "parallel"
    damping: float = 0.0
    is_after_residual: bool = False

    def rule(self, least_damping: float) -> SweepRule:
        return SweepRule(self.schedule, max(self.damping, least_damping))


@dataclass
class Stall:
    """A run whose residual falls too slowly, `age` sweeps into a stage and `sweeps` in all."""

    messages: Messages
    rule: SweepRule
    residual: float
    age: int
    sweeps: int
    tick: Tick

    def next_stage(self, stage: AutoStage, seeks_fixed_point: bool) -> AutoStage:
        turn = affordable(self.messages, SweepRule("residual"), _TURN_SECONDS)
        if stage.schedule == "residual":
            return stage if self.age < turn else AutoStage("parallel", stage.damping, True)
        # Damping would only slow a run that is creeping towards its fixed point.
        if stage.damping in MORE_DAMPING and (self.oscillates or self.diverges()):
            return stage._replace(damping=MORE_DAMPING[stage.damping])
        if stage.is_after_residual or not seeks_fixed_point or turn < _SHORTEST_TURN:
            return stage
        if not self.oscillates and is_rigid_chain(self.messages.flat):
            return AutoStage("residual")
        if turn < _AMPLE_TURN and self.is_widespread():  # A short turn can calm only a few places.
            return stage
        if stage.damping > 0.5 or self.oscillates or self.oscillates_slowly():
            return AutoStage("residual", 0.5)
        return stage

    @cached_property
    def oscillates(self) -> bool:
        return diagnosis.oscillates(self.messages, self.rule, self.tick)

    def oscillates_slowly(self) -> bool:
        """Telling that from slow convergence takes a long look ahead, so it is seldom tested."""
        periods, since = divmod(self.sweeps, _FIRST_LONG_LOOK)
        if periods.bit_count() != 1 or since >= LONGEST_STRETCH:
            return False
        return not diagnosis.is_converging(self.messages, self.rule, self.sweeps, self.tick)

    def diverges(self) -> bool:
        """Whether log messages swing without bound, unseen behind beliefs of 0 and 1."""
        return has_zeros(self.messages.flat) and _HUGE_RESIDUAL < self.residual < math.inf

    def needs_restart(self) -> bool:
        """Whether the log messages swing with no table to bound them, too far to be damped back."""
        return has_zeros(self.messages.flat) and self.oscillates

    def is_widespread(self) -> bool:
        return bool(self.messages.variable_residuals().mean() > _SMALL_MEAN_RESIDUAL)


@once_for_each
def is_rigid_chain(flat: FlatGraph) -> bool:
    """Whether a model has hard zeros and few loops, so that one message can matter far away.

    A parallel sweep carries it one factor further, and the residual schedule all the way.
    """
    variables = flat.structure.variable_count
    return has_zeros(flat) and variables > _VARIABLES_PER_LOOP * loop_count(flat.structure)


@once_for_each
def has_zeros(flat: FlatGraph) -> bool:
    """Whether any table has a zero. Without one, the log messages stay bounded."""
    return bool(flat.kinds.any() or flat.tables.entries.min(initial=1) == 0)
