"""The run and the snapshot that the methods which minimise F directly have in common."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from bethelab.arrays import Floats, Ints, read_only
from bethelab.model import FlatGraph
from bethelab.result import FactorBeliefs
from bethelab.run import verdict as verdicts
from bethelab.run.snapshot import RunSnapshot, WarmStart, warm_numbers
from bethelab.run.state import RunState
from bethelab.run.timeline import Timeline
from bethelab.run.verdict import Verdict

NUDGE = 0.2
_Notes = TypeVar("_Notes")


@dataclass(frozen=True, eq=False)
class VariationalSnapshot(RunSnapshot):
    """A variational method at one position. F and U are +∞ where q cannot avoid the hard zeros."""

    method: str
    flat: FlatGraph
    position: int
    sweeps: float
    verdict: Verdict
    beliefs: Floats
    variable_residuals: Floats
    free_energy: float | None
    energy: float | None
    entropy: float | None
    messages: Floats  # those that a warm start needs beside the beliefs
    layout: object  # a warm start counts only in a run that has this very layout
    joint_beliefs: Callable[[Ints], Floats] | None = None  # bₐ of factors of one shape, stacked

    def factor_beliefs(self) -> FactorBeliefs:
        if self.joint_beliefs is None:
            return super().factor_beliefs()
        return FactorBeliefs(self.flat, self.joint_beliefs)

    def warm_numbers(self) -> Floats:
        return np.concatenate([self.beliefs, self.messages])


class VariationalRun(Timeline[RunState[Floats, _Notes], VariationalSnapshot]):
    """A run whose state is one array, and that stops when a sweep changes it by less than `tol`."""

    method: str
    _layout: object

    def _after_sweep(
        self, state: RunState[Floats, _Notes], at_rest: Verdict
    ) -> RunState[Floats, _Notes]:
        """With the verdict `at_rest` if it has converged, or another if its sweeps have run out."""
        sweeps, tol = state.position // self.sweep_length, self.settings.tol
        if tol and state.residual <= tol:
            return state.ended(at_rest)
        if sweeps < state.limit:
            return state
        return state.ended(verdicts.exhausted(sweeps) if tol else verdicts.ran_as_asked(sweeps))

    def _can_be_nudged(self) -> bool:
        return super()._can_be_nudged() and self.snapshot().free_energy not in (None, math.inf)

    def _random(self, *occasion: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, *occasion])

    def _noise(self, position: int, count: int, size: int) -> Floats:
        """For the `count`th nudge at a position."""
        return NUDGE * self._random(position, count - 1, 1).standard_normal(size)

    def _warm_parts(
        self, start: WarmStart | None, message_count: int
    ) -> tuple[Floats, Floats] | None:
        """The beliefs and the messages of a warm start, if it suits the run."""
        is_ours = isinstance(start, VariationalSnapshot) and start.layout is self._layout
        if start is None or (
            isinstance(start, RunSnapshot) and not (is_ours and start.method == self.method)
        ):
            return None
        numbers, count = warm_numbers(start).copy(), self.flat.structure.state_start[-1]
        if numbers.shape != (count + message_count,) or not (numbers < math.inf).all():
            return None
        return (numbers[:count], numbers[count:]) if (numbers[:count] >= 0).all() else None

    def _shown(
        self,
        state: RunState[Floats, _Notes],
        beliefs: Floats | None = None,
        residuals: Floats | None = None,
        terms: tuple[float, float, float] | None = None,
        messages: Floats | None = None,
        joint_beliefs: Callable[[Ints], Floats] | None = None,
    ) -> VariationalSnapshot:
        """`terms` are F, U and S. The defaults are those of a contradiction."""
        structure = self.flat.structure
        free_energy, energy, entropy = terms or (None, None, None)
        return VariationalSnapshot(
            self.method,
            self.flat,
            state.position,
            state.position / max(1, self.sweep_length),
            state.verdict,
            read_only(np.zeros(structure.state_start[-1]) if beliefs is None else beliefs),
            read_only(np.zeros(structure.variable_count) if residuals is None else residuals),
            free_energy,
            energy,
            entropy,
            np.empty(0) if messages is None else messages,
            self._layout,
            joint_beliefs,
        )
