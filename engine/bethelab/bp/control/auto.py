"""The schedule `auto` on a graph with loops: cheap sweeps first, surer ones if those stall.

On frustrated models the damped residual schedule converges far more often than any other, but a
sweep of it costs a thousand parallel ones, and where it helps it helps soon. So it gets one turn:
the bigger the graph, the later and the shorter.
"""

from dataclasses import dataclass
from typing import NamedTuple

from bethelab.bp.control import diagnosis
from bethelab.bp.messages import Messages, SweepRule, sweep_work
from bethelab.bp.sweeping import affordable
from bethelab.caching import cached_property
from bethelab.progress import Tick

LONGEST_STRETCH = 128
"""The most sweeps from one review of a run to the next."""

_PLAIN, _DAMPED, _HEAVILY_DAMPED = (SweepRule("parallel", damping) for damping in (0.0, 0.5, 0.8))
_RESIDUAL = SweepRule("residual", 0.5)

_TURN_SECONDS = 1.5
_SHORTEST_TURN, _AMPLE_TURN, _CHEAP_TURN = 16, 100, 300  # sweeps
_WORK_PER_SWEEP_OF_WAITING, _LONGEST_WAIT = 4000, 500
_FEW_SWEEPS_LEFT = 1000
_FIRST_LONG_LOOK = 400  # sweeps; the next ones come each time that has doubled
_MILD_SWING = 0.1


class Stage(NamedTuple):
    sweeping: SweepRule = _PLAIN
    is_after_residual: bool = False

    @property
    def is_residual(self) -> bool:
        return self.sweeping == _RESIDUAL

    def rule(self, least_damping: float) -> SweepRule:
        return SweepRule(self.sweeping.schedule, max(self.sweeping.damping, least_damping))


@dataclass
class Stall:
    """A residual that falls too slowly, `age` sweeps into a stage and `sweeps` in all."""

    messages: Messages
    rule: SweepRule
    age: int
    sweeps: int
    sweeps_left: int
    tick: Tick

    @cached_property
    def oscillates(self) -> bool:
        return diagnosis.oscillates(self.messages, self.rule, self.tick)

    def next_stage(self, stage: Stage, seeks_rest: bool) -> Stage:
        """Damping is only for a run that zigzags: it would slow one that creeps to its goal."""
        turn = affordable(self.messages, _RESIDUAL, _TURN_SECONDS) if seeks_rest else 0
        if stage.is_residual:
            return stage if self.age < turn else Stage(_DAMPED, True)
        if stage.sweeping == _PLAIN and self.oscillates:
            return Stage(_DAMPED)
        wait = min(_LONGEST_WAIT, sweep_work(self.messages.flat) // _WORK_PER_SWEEP_OF_WAITING)
        if stage.sweeping == _HEAVILY_DAMPED or self.sweeps < wait:
            return stage
        if not stage.is_after_residual and self._is_worth(turn):
            return Stage(_RESIDUAL)
        return (
            Stage(_HEAVILY_DAMPED, True) if stage.sweeping == _DAMPED and self.oscillates else stage
        )

    def _is_worth(self, turn: int) -> bool:
        """A short turn of the residual schedule can calm a few places, but not a whole graph."""
        if turn >= _CHEAP_TURN and self.sweeps_left < _FEW_SWEEPS_LEFT:
            return True
        if turn < _AMPLE_TURN and (turn < _SHORTEST_TURN or self._mean_residual() > _MILD_SWING):
            return False
        return self._swings()

    def _mean_residual(self) -> float:
        return float(self.messages.variable_residuals().mean())

    def _swings(self) -> bool:
        """Quickly or slowly. Telling a slow swing from a creep takes a long look ahead."""
        periods, since = divmod(self.sweeps, _FIRST_LONG_LOOK)
        is_due = periods.bit_count() == 1 and since < LONGEST_STRETCH
        ahead = self.messages, self.rule, self.sweeps, self.tick
        return self.oscillates or (is_due and not diagnosis.is_converging(*ahead))
