"""One chain of Gibbs sampling, from a configuration of the caller's choice, to be watched."""

from dataclasses import dataclass, replace

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.caching import cached_property
from bethelab.errors import InputError
from bethelab.model import UNOBSERVED, FlatGraph
from bethelab.progress import Progress, silent
from bethelab.sampling.run import lookup_model
from bethelab.sampling.sweepers import FORBIDDEN, Counts, Sweeper, sweeper_for

_UPDATES_AT_A_TIME = 1_000_000


class _Sampler:
    """A model's sweeper, which is made at the first sweep and shared by the chains that follow."""

    def __init__(self, flat: FlatGraph) -> None:
        self.flat = flat

    @cached_property
    def sweeper(self) -> Sweeper | Ints:
        """Or the one configuration that has any weight."""
        if (model := lookup_model(self.flat, silent)) is None:
            raise InputError("no configuration has any weight, so there is nothing to sample")
        if model.structure.variable_count:
            return sweeper_for(model, FORBIDDEN)
        return model.pruned.original_states(np.empty(0, np.int64))

    @property
    def is_scalable(self) -> bool:
        """A sweeper can scale its couplings to another β, but not its fields or its zeros."""
        sweeper = vars(self).get("sweeper")
        if not isinstance(sweeper, Sweeper) or sweeper.base.any() or sweeper.model.has_zeros:
            return False
        return 0.1 < abs(self.flat.beta) < 10


@dataclass(frozen=True, eq=False)
class Chain:
    """A chain that stands at `states`, and has counted its visits for so many `sweeps`.

    The same seed and start give the same chain, however its sweeps are divided between calls.

    >>> from bethelab.families import chain
    >>> walk = Chain.begin(chain(2, J=0.5, h=0.4).freeze(), np.array([0, 0])).advanced(20_000)
    >>> walk.averages.round(1).tolist()
    [0.2, 0.8, 0.2, 0.8]
    """

    flat: FlatGraph
    states: Ints
    sweeps: int
    _sampler: _Sampler
    _key: int
    _clock: int  # all sweeps so far, so that no random number is used twice
    _counts: Counts | None

    @classmethod
    def begin(cls, flat: FlatGraph, states: Ints, seed: int = 0) -> "Chain":
        key = int(np.random.default_rng([seed, 1]).integers(2**63))
        return cls(flat, states, 0, _Sampler(flat), key, 0, None)

    def continued(self, flat: FlatGraph, *, only_beta_changed: bool = False) -> "Chain":
        """In a changed model of the same structure. The averages start afresh."""
        sampler = (
            self._sampler if only_beta_changed and self._sampler.is_scalable else _Sampler(flat)
        )
        states = np.where(flat.observed == UNOBSERVED, self.states, flat.observed)
        return Chain(flat, states, 0, sampler, self._key, self._clock, None)

    def advanced(self, sweeps: int, progress: Progress = silent) -> "Chain":
        """A sweep draws each variable in turn afresh, given the others."""
        if sweeps <= 0:
            return self
        later = replace(self, sweeps=self.sweeps + sweeps, _clock=self._clock + sweeps)
        if not isinstance(sweeper := self._sampler.sweeper, Sweeper):
            return replace(later, states=sweeper)
        pruned, states = sweeper.model.pruned, sweeper.new_states(1)
        before: Ints = np.cumsum(pruned.possible) - pruned.possible
        first = pruned.original.state_start[:-1]
        ranks = (before[first + self.states] - before[first])[pruned.free]
        states[:, 0] = np.minimum(ranks, pruned.structure.cardinalities - 1)
        counts = sweeper.new_counts(1) if self._counts is None else self._counts.copy()
        length, batch = len(states), max(1, _UPDATES_AT_A_TIME // len(states))
        scale = self.flat.beta / sweeper.model.beta if sweeper.model.beta else 1.0
        for done in range(0, sweeps, batch):
            progress(done / sweeps)
            start, count = (self._clock + done) * length, min(batch, sweeps - done)
            schedule, unused = np.full(count, scale), np.zeros((count, 1))
            sweeper.update(
                states, start, start + count * length, schedule, self._key, counts, unused
            )
        return replace(later, states=pruned.original_states(states[:, 0]), _counts=counts)

    @cached_property
    def averages(self) -> Floats:
        """Each state's share of the visits, laid out by `state_start`. At first, the start's."""
        if self._counts is None:
            starts = self.flat.structure.state_start
            return np.bincount(starts[:-1] + self.states, minlength=starts[-1]).astype(float)
        sweeper = self._sampler.sweeper
        assert isinstance(sweeper, Sweeper)
        return sweeper.model.pruned.original_marginals(self._counts[:, 0] / self.sweeps)

    @property
    def may_be_stuck(self) -> bool:
        """Whether it has met hard constraints, which changes of one variable may never cross."""
        sweeper = self._sampler.sweeper if self.sweeps else None
        return isinstance(sweeper, Sweeper) and sweeper.model.has_zeros
