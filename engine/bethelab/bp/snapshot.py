"""A run at one position."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from bethelab.arrays import Floats, Ints, read_only
from bethelab.bp import verdict as verdicts
from bethelab.bp.decoding import decode
from bethelab.bp.free_energy import BetheFreeEnergy
from bethelab.bp.messages import LogMessages, Messages, Method
from bethelab.bp.node_terms import NodeTerms, node_terms, normalised
from bethelab.bp.verdict import Phase, Verdict
from bethelab.caching import cached_property
from bethelab.errors import InputError
from bethelab.model import FactorGraph, FlatGraph
from bethelab.result import Marginals, Result, Status

_STATUSES = {
    Phase.RUNNING: Status.NOT_CONVERGED,
    Phase.EXACT: Status.EXACT,
    Phase.CONVERGED: Status.CONVERGED,
    Phase.UNSTABLE: Status.CONVERGED,
    Phase.DRIFTING: Status.CONVERGED,
    Phase.OSCILLATING: Status.NOT_CONVERGED,
    Phase.EXHAUSTED: Status.NOT_CONVERGED,
    Phase.CONTRADICTION: Status.CONTRADICTION,
}
_UNSTABLE_NOTE = (
    "this fixed point is unstable, and only the symmetric start holds the run on it:"
    " the schedule auto, or a random start, leaves it"
)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """It never changes, so threads can share it. Each part is worked out when first asked for.

    Beliefs are laid out by `Structure.state_start` and messages by `Structure.message_start`.
    Each sums to 1, except that it is all zeros where a contradiction has left no state. `method`
    is the schedule and damping of the next update, if the snapshot comes from a run.
    `other_free_energies` are those of the other stable fixed points, if it comes from a search.

    Factor beliefs, the free energy and the residual depend on the factor→variable messages alone:
    they use the replies that these imply, whether or not the schedule has sent them yet.
    """

    messages: Messages
    position: int = 0
    verdict: Verdict = verdicts.RUNNING
    method: Method | None = None
    other_free_energies: tuple[float, ...] = ()

    @classmethod
    def from_messages(
        cls, flat: FlatGraph, log_to_variable: ArrayLike, *, max_product: bool = False
    ) -> "Snapshot":
        """With these factor→variable messages, at any scale, and the replies that they imply."""
        logs, size = np.array(log_to_variable, float), flat.structure.message_start[-1]
        if logs.shape != (size,) or not (logs < np.inf).all():
            raise InputError(f"the messages must be {size} logarithms, none of them NaN or +∞")
        return cls(LogMessages(flat, max_product, logs, logs).answered())

    @property
    def flat(self) -> FlatGraph:
        return self.messages.flat

    @property
    def max_product(self) -> bool:
        return self.messages.max_product

    @property
    def sweeps(self) -> float:
        return self.position / max(1, 2 * self.flat.structure.edge_count)

    @cached_property
    def beliefs(self) -> Floats:
        """bᵢ ∝ ∏_{a∈∂i} m(a→i). Under max-product these are max-marginals."""
        return read_only(self.messages.beliefs())

    def factor_belief(self, factor: int) -> Floats:
        """bₐ ∝ fₐ ∏_{i∈∂a} m(i→a), shaped like the factor's table."""
        return np.asarray(np.exp(self.log_factor_belief(factor)))

    def log_factor_belief(self, factor: int) -> Floats:
        structure, logs = self.flat.structure, log_table(self.flat, factor)
        for axis, edge in enumerate(range(*structure.edge_start[factor : factor + 2])):
            incoming = self._replies[structure.message_of(edge)]
            logs = logs + incoming.reshape([-1] + [1] * (logs.ndim - axis - 1))
        return normalised(np.ravel(logs), np.array([0, logs.size])).reshape(logs.shape)

    @cached_property
    def _logs(self) -> LogMessages:
        return self.messages.logs()

    @cached_property
    def _replies(self) -> Floats:
        return self._logs.answered().to_factor

    @cached_property
    def log_to_factor(self) -> Floats:
        return read_only(normalised(self._logs.to_factor, self.flat.structure.message_start))

    @cached_property
    def log_to_variable(self) -> Floats:
        return read_only(normalised(self._logs.to_variable, self.flat.structure.message_start))

    @cached_property
    def to_factor(self) -> Floats:
        return read_only(np.exp(self.log_to_factor))

    @cached_property
    def to_variable(self) -> Floats:
        return read_only(np.exp(self.log_to_variable))

    @cached_property
    def variable_residuals(self) -> Floats:
        """The most that one undamped parallel sweep would change a log message to each variable."""
        return read_only(self.messages.variable_residuals())

    @cached_property
    def residual(self) -> float:
        """How far from a fixed point this is, whatever the schedule; ∞ if a zero is on its way."""
        return float(self.variable_residuals.max(initial=0))

    @cached_property
    def free_energy(self) -> BetheFreeEnergy | None:
        """None if the messages prove that Z = 0, and under max-product, which has no ln Z."""
        if self.max_product or self.verdict.phase is Phase.CONTRADICTION:
            return None
        if (forms := self.messages.forms()) is None:
            return None
        at_fixed_point = self.verdict.phase.is_fixed_point
        return BetheFreeEnergy(forms, at_fixed_point, partial(_terms_of, self.messages))

    @cached_property
    def configuration(self) -> Ints:
        """A state for each variable: the best one, given those chosen before it.

        After max-product on a forest this is a most probable configuration, even with ties.
        """
        return read_only(decode(self._logs))

    def warm_numbers(self) -> Floats:
        """What `solve.begin` takes as a warm start in place of this snapshot."""
        return self.log_to_variable

    def result(self, graph: FactorGraph) -> Result:
        """In the form that all methods share. `graph` gives the names."""
        method = "max-product" if self.max_product else "bp"
        outcome, free_energy, sweeps = self.verdict, self.free_energy, math.ceil(self.sweeps)
        if outcome.phase is Phase.CONTRADICTION or (free_energy is None and not self.max_product):
            proof = outcome if outcome.phase is Phase.CONTRADICTION else verdicts.contradiction()
            return Result(method, Status.CONTRADICTION, sweeps=sweeps, note=proof.naming(graph))
        note = _UNSTABLE_NOTE if outcome.phase is Phase.UNSTABLE else outcome.text
        if self.other_free_energies:
            count = 1 + len(self.other_free_energies)
            note += f"; of {count} stable fixed points found, none has a lower F"
        return Result(
            method,
            _STATUSES[outcome.phase],
            None if free_energy is None else 0.0 - free_energy.reported,
            Marginals(graph, self.beliefs),
            sweeps,
            note,
            other_free_energies=self.other_free_energies,
        )


def log_table(flat: FlatGraph, factor: int) -> Floats:
    """β ln fₐ, written out for a parity check or clause."""
    table = flat.factor(factor).table()
    if flat.table_sizes[factor]:
        start = flat.table_start[factor]
        return flat.log_weights[start : start + table.size].reshape(table.shape)
    return np.where(table > 0, 0.0, -np.inf)


def _terms_of(messages: Messages) -> NodeTerms:
    logs, starts = messages.logs().answered(), messages.flat.structure.message_start
    both_ways = normalised(logs.to_factor, starts), normalised(logs.to_variable, starts)
    return node_terms(messages.flat, *both_ways)
