"""What a run of any method shows at one position."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bethelab.arrays import Floats
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.result import FactorBeliefs, Marginals, Result, Status
from bethelab.run.verdict import Phase, Verdict

_STATUSES = {
    Phase.EXACT: Status.EXACT,
    Phase.CONVERGED: Status.CONVERGED,
    Phase.ESTIMATED: Status.ESTIMATED,
    Phase.UNSTABLE: Status.CONVERGED,
    Phase.DRIFTING: Status.CONVERGED,
    Phase.CONTRADICTION: Status.CONTRADICTION,
}


class RunSnapshot(ABC):
    """A run at one position. It never changes, so threads can share it.

    F = βU − S. The `energy` U = ⟨−Σₐ ln fₐ⟩ never includes β, here or anywhere in the engine.
    All three are None where the method has no free energy, as after a contradiction.
    """

    has_messages: ClassVar[bool] = False
    method: str
    position: int
    verdict: Verdict
    beliefs: Floats  # laid out by `Structure.state_start`
    variable_residuals: Floats  # how far the logarithms at each variable are from a fixed point
    other_free_energies: tuple[float, ...] = ()  # of other stable fixed points that were found
    ln_z_error: float | None = None  # one standard error, if F is sampled and that can be trusted

    if TYPE_CHECKING:  # A subclass has these as fields, or works them out when asked.

        @property
        def flat(self) -> FlatGraph: ...
        @property
        def sweeps(self) -> float: ...
        @property
        def free_energy(self) -> float | None: ...
        @property
        def energy(self) -> float | None: ...
        @property
        def entropy(self) -> float | None: ...

    @abstractmethod
    def warm_numbers(self) -> Floats:
        """Plain numbers that serve as a warm start just as this snapshot does."""

    @property
    def residual(self) -> float:
        return float(self.variable_residuals.max(initial=0))

    @property
    def forms(self) -> tuple[float, float] | None:
        """F in its message form and its belief form. Only methods with messages tell them apart."""
        return None if self.free_energy is None else (self.free_energy, self.free_energy)

    @property
    def message_values(self) -> tuple[Floats, Floats] | None:
        """The messages to factors and to variables, laid out by `Structure.message_start`."""
        return None

    def factor_beliefs(self) -> FactorBeliefs:
        """Empty if the method has no joint beliefs."""
        return FactorBeliefs()

    @property
    def status(self) -> Status:
        return _STATUSES.get(self.verdict.phase, Status.NOT_CONVERGED)

    def continuing(self, settings: RunSettings) -> RunSettings:
        """The settings for a run that starts here and is to stay at this fixed point."""
        return settings

    def note(self, graph: FactorGraph) -> str:
        return self.verdict.naming(graph)

    def result(self, graph: FactorGraph) -> Result:
        """In the form that all methods share. `graph` gives the names."""
        status, free_energy, sweeps = self.status, self.free_energy, math.ceil(self.sweeps)
        if status is Status.CONTRADICTION or free_energy == math.inf:
            return Result(self.method, status, sweeps=sweeps, note=self.note(graph))
        ln_z = None if free_energy is None else 0.0 - free_energy
        marginals = Marginals(graph, self.beliefs)
        others = self.other_free_energies
        return Result(
            self.method,
            status,
            ln_z,
            marginals,
            sweeps,
            self.note(graph),
            other_free_energies=others,
            factor_beliefs=self.factor_beliefs(),
            ln_z_error=self.ln_z_error if status is Status.ESTIMATED else None,
        )


WarmStart = RunSnapshot | Floats | list[float]
"""A snapshot or its `warm_numbers`. A run ignores a snapshot of another method or structure."""


def warm_numbers(start: WarmStart) -> Floats:
    return start.warm_numbers() if isinstance(start, RunSnapshot) else np.asarray(start, float)
