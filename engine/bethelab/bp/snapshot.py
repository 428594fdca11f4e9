"""A run of BP at one position: its beliefs, messages and free energy."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bethelab.arrays import Floats, Ints, read_only
from bethelab.bp.free_energy import BetheFreeEnergy
from bethelab.bp.logs.decoding import decode
from bethelab.bp.logs.node_terms import normalised
from bethelab.bp.messages import LogMessages, Messages, SweepRule
from bethelab.caching import cached_property
from bethelab.errors import InputError
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.model.stacked import along_axes, stacked_tables
from bethelab.result import FactorBeliefs, Result, Status
from bethelab.run import verdict as verdicts
from bethelab.run.snapshot import RunSnapshot
from bethelab.run.verdict import Phase, Verdict

_UNSTABLE_NOTE = (
    "this fixed point is unstable, and only the symmetric start holds the run on it:"
    " the schedule auto, or a random start, leaves it"
)


@dataclass(frozen=True, eq=False)
class Snapshot(RunSnapshot):
    """BP's messages at one position, and what follows from them, worked out when first asked for.

    Beliefs are laid out by `Structure.state_start` and messages by `Structure.message_start`.
    Each sums to 1, except that it is all zeros where a contradiction has left no state. `rule`
    is the schedule and damping of the next update, if the snapshot comes from a run.
    `other_free_energies` are those of the other stable fixed points, if it comes from a search.

    Factor beliefs, the free energy and the residual depend on the factor→variable messages alone:
    they use the replies that these imply, whether or not the schedule has sent them yet.
    """

    has_messages: ClassVar[bool] = True
    method = "bp"
    messages: Messages
    position: int = 0
    verdict: Verdict = verdicts.RUNNING
    rule: SweepRule | None = None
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
        return np.asarray(self._log_factor_beliefs(np.array([factor]))[0])

    def factor_beliefs(self) -> FactorBeliefs:
        return FactorBeliefs(self.flat, self._stacked_factor_beliefs)

    def _stacked_factor_beliefs(self, factors: Ints) -> Floats:
        return np.asarray(np.exp(self._log_factor_beliefs(factors)))

    def _log_factor_beliefs(self, factors: Ints) -> Floats:
        logs = stacked_tables(self.flat, factors, as_logs=True)
        for incoming in along_axes(self.flat.structure, factors, self._replies, by_edge=True):
            logs += incoming
        starts = np.arange(len(factors) + 1) * (logs.size // len(factors))
        return normalised(logs.ravel(), starts).reshape(logs.shape)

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
    def free_energy(self) -> BetheFreeEnergy | None:
        """None if the messages prove that Z = 0, and under max-product, which has no ln Z."""
        if self.max_product or self.verdict.phase is Phase.CONTRADICTION:
            return None
        if (forms := self.messages.forms()) is None:
            return None
        return BetheFreeEnergy.of(self.messages, forms, self.verdict.phase.is_fixed_point)

    @property
    def forms(self) -> tuple[float, float] | None:
        bethe = self.free_energy
        return None if bethe is None else (bethe.message_form, bethe.belief_form)

    @property
    def energy(self) -> float | None:
        return None if self.free_energy is None else self.free_energy.energy

    @property
    def entropy(self) -> float | None:
        return None if self.free_energy is None else self.free_energy.entropy

    @cached_property
    def configuration(self) -> Ints:
        """A state for each variable: the best one, given those chosen before it.

        After max-product on a forest this is a most probable configuration, even with ties.
        """
        return read_only(decode(self._logs))

    @property
    def message_values(self) -> tuple[Floats, Floats]:
        return self.to_factor, self.to_variable

    @property
    def status(self) -> Status:
        """The messages can prove that Z = 0 before the run has sent the one that shows it."""
        is_proven = self.free_energy is None and not self.max_product
        return Status.CONTRADICTION if is_proven else super().status

    def warm_numbers(self) -> Floats:
        return self.log_to_variable

    def continuing(self, settings: RunSettings) -> RunSettings:
        """A fixed point that took damping to reach would repel plain sweeps."""
        if self.rule is None:
            return settings
        return replace(settings, schedule=self.rule.schedule, damping=self.rule.damping)

    def result(self, graph: FactorGraph) -> Result:
        found = super().result(graph)
        if not self.max_product:
            return found
        states = zip(graph.names, self.configuration.tolist(), strict=True)
        configuration = None if found.status is Status.CONTRADICTION else dict(states)
        return replace(found, method="max-product", configuration=configuration)

    def note(self, graph: FactorGraph) -> str:
        phase = self.verdict.phase
        if self.status is Status.CONTRADICTION and phase is not Phase.CONTRADICTION:
            return verdicts.contradiction().text
        if self.other_free_energies:
            count = 1 + len(self.other_free_energies)
            return f"{self.verdict.text}; of {count} stable fixed points found, none has a lower F"
        return _UNSTABLE_NOTE if phase is Phase.UNSTABLE else super().note(graph)


def log_table(flat: FlatGraph, factor: int) -> Floats:
    """β ln fₐ, written out for a parity check or clause."""
    return np.asarray(stacked_tables(flat, np.array([factor]), as_logs=True)[0])
