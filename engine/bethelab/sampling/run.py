"""The run and the snapshot that the sampling methods have in common."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from bethelab.arrays import Floats, read_only
from bethelab.exact.pruning import prune
from bethelab.model import FlatGraph
from bethelab.progress import Progress
from bethelab.run.snapshot import RunSnapshot
from bethelab.run.state import AnyState
from bethelab.run.timeline import Timeline
from bethelab.run.verdict import Verdict
from bethelab.sampling.model import LookupModel

_State = TypeVar("_State", bound=AnyState)


@dataclass(frozen=True, eq=False)
class SampledSnapshot(RunSnapshot):
    """A sampler at one position. In place of a residual it has the `noise` of its answer."""

    method: str
    flat: FlatGraph
    position: int
    sweeps: float
    verdict: Verdict
    beliefs: Floats
    variable_residuals: Floats
    noise: float
    free_energy: float | None = None
    ln_z_error: float | None = None
    energy: float | None = None
    energy_variance: float | None = None

    @property
    def entropy(self) -> float | None:
        if self.free_energy is None or self.energy is None:
            return None
        return self.flat.beta * self.energy - self.free_energy

    @property
    def residual(self) -> float:
        return self.noise

    def warm_numbers(self) -> Floats:
        """None: an honest sample starts afresh."""
        return np.empty(0)


def lookup_model(flat: FlatGraph, progress: Progress) -> LookupModel | None:
    """None if the observations and the zeros prove that Z = 0."""
    progress(0.0)
    pruned = prune(replace(flat, beta=1.0), progress)
    progress(0.0)
    return None if pruned is None else LookupModel(pruned, flat.beta)


class SampledRun(Timeline[_State, SampledSnapshot]):
    """A run of random draws. It has no fixed point, so a nudge does nothing."""

    method: str
    _model: LookupModel | None

    def _can_be_nudged(self) -> bool:
        return False

    def _perturbed(self, state: _State, count: int) -> _State:
        return state

    def _random(self, *occasion: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, *occasion])

    def _shown(self, state: _State, marginals: Floats | None = None) -> SampledSnapshot:
        """`marginals` are those of the free variables. Without them, the beliefs are uniform."""
        structure, model = self.flat.structure, self._model
        beliefs = np.zeros(structure.state_start[-1])
        if model is not None:
            counts = model.structure.cardinalities
            shares = 1 / np.repeat(counts, counts) if marginals is None else marginals
            beliefs = model.pruned.original_marginals(shares)
        return SampledSnapshot(
            self.method,
            self.flat,
            state.position,
            state.position / max(1, self.sweep_length),
            state.verdict,
            read_only(beliefs),
            read_only(np.zeros(structure.variable_count)),
            np.inf,
        )
