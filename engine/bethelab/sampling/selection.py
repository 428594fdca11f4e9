"""Sampler selection: which sampler gets the next round, and whether its error can be trusted.

Each has a short trial. After that the one that promises the least error for its time gets more
effort, until the rest of the budget just pays for enough estimates. All estimates are unbiased, so
none can be far too high, and a sampler that comes out lower than another has missed something.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from bethelab.progress import Meter, Tick
from bethelab.sampling.annealing import Annealer
from bethelab.sampling.batch import Batch, Sampler
from bethelab.sampling.model import LookupModel
from bethelab.sampling.particles import OPTIONS, ParticleSampler
from bethelab.sampling.phases import Phases, find_phases, reach_of
from bethelab.sampling.proposal import Problem

# Shares of the budget.
_ROUND, _TRIAL, _PHASES = 1 / 48, 0.025, 0.01
_ALL_TRIALS, _FEW_TRIALS = 0.25, 0.1  # the second if annealing is on course

_GROWTH = 6  # of the effort, from one round to the next
_GOOD_ENOUGH = 0.01**2  # a variance in one second: if annealing promises it, it is chosen
# Of lognormal weights within these limits, about 1 sample in 100 is three errors out.
_SPREAD_BY_LN_COUNT, _MOST_ERROR = 0.4, 0.45
_UNLIKELY = 5.0  # An unbiased estimate is e⁵ times too high less than once in e⁵.
_LEAST_PHASE = 0.1  # of Z, that one sampler must find where another finds none
_HOPELESS = 15.0  # nats below their mean, past which estimates count as equally bad


class Candidate(NamedTuple):
    """A sampler's pooled estimates at its latest effort."""

    sampler: Sampler
    effort: int
    batch: Batch

    @property
    def is_exact(self) -> bool:
        return self.batch.least_variance == 0

    @property
    def wants_more_effort(self) -> bool:
        return self.batch.spread > self.sampler.enough_spread

    @property
    def is_steady(self) -> bool:
        """Whether its own estimates agree well enough for their error to be known."""
        batch = self.batch
        return batch.spread <= _most_spread(batch.count) and batch.error <= _MOST_ERROR

    @property
    def surely_below(self) -> float:
        """A number that ln Z is all but sure to lie above."""
        batch = self.batch
        if batch.ln_z == -math.inf:
            return -math.inf
        margin = 4 * batch.error * (1 + 6 / batch.count) if self.is_steady else math.inf
        typical = float(np.median(batch.ln_weights)) - _UNLIKELY / 2
        return max(batch.ln_z - min(margin, _UNLIKELY), typical)

    def has_missed_a_phase(self, candidates: Iterable["Candidate"]) -> bool:
        """Whether the marginals show that it has, though its estimates of Z agree.

        Either each estimate has seen a different phase, or it all but lacks a state on which
        another sampler has found much weight: Z times a marginal is unbiased too.
        """
        own = self.batch
        if self.is_exact or not self.is_steady:
            return False
        if own.discord > max(self.sampler.most_discord, own.spread):
            return True
        most = math.exp(_UNLIKELY) * own.marginals + max(_LEAST_PHASE, 3 * own.error)
        return any(
            (other.marginals * math.exp(min(other.ln_z - own.ln_z, _UNLIKELY)) > most).any()
            for _, _, other in candidates
        )

    def promised_variance(self, floor: float, seconds: float) -> float:
        """Of ln Z after this much more time, if ln Z is known to lie above `floor`.

        On average a log weight falls short of ln Z by half its variance, and that falls in step
        with the effort. But a sampler that falls far shorter than its spread explains is given up.
        """
        batch = self.batch
        missed = max(0.0, floor - batch.ln_z)
        unexplained = max(0.0, missed - min(batch.spread, _HOPELESS) / 2)
        if unexplained > _UNLIKELY / 2:
            return math.inf
        spread = 2 * (missed - batch.deviations(_HOPELESS).mean()) + batch.least_variance
        spread *= 1 + 3 / batch.count  # A few estimates can agree by luck.
        count = batch.count * (1 + seconds / batch.seconds)
        growth = max(1.0, count / self.sampler.wanted)
        spread, count = spread / growth, count / growth
        return float(spread * (1 + spread) / count + (unexplained / growth) ** 2)


@dataclass(frozen=True, eq=False)
class Ranking:
    """The candidates after some rounds, and which is `chosen`. `spent` is in nominal seconds."""

    candidates: tuple[Candidate, ...] = ()
    chosen: int = 0
    phases: Phases | None = None
    spent: float = 0.0
    is_over: bool = False

    @property
    def nbytes(self) -> int:
        return sum(candidate.batch.marginals.nbytes for candidate in self.candidates)

    def with_candidate(self, index: int, candidate: Candidate, seconds: float) -> Self:
        candidates = *self.candidates[:index], candidate, *self.candidates[index + 1 :]
        return replace(self, candidates=candidates, spent=self.spent + seconds)


class SamplerSelection:
    """The rounds of sampling that `budget` nominal seconds pay for."""

    def __init__(self, model: LookupModel, annealer: Annealer, budget: float, meter: Meter) -> None:
        self._model, self._annealer, self.budget = model, annealer, budget
        self._samplers: list[Sampler] = [annealer]
        if ParticleSampler.least_seconds(model) < max(0.2, _ALL_TRIALS * budget):
            problem = Problem.of(model, meter)
            self._samplers += [ParticleSampler(model, problem, options) for options in OPTIONS]

    def next_round(self, now: Ranking, random: np.random.Generator, tick: Tick) -> Ranking:
        if now.phases is None:
            now = self._trial_round(now, random, tick)
        else:
            now = self._main_round(now, random, tick)
        now = replace(now, chosen=self._choice(now))
        sampler, effort, batch = candidate = now.candidates[now.chosen]
        is_spent = now.spent + sampler.seconds(effort, batch) / 2 > self.budget
        # Overtime is for a sampler that lacks only a few more estimates.
        is_short = (
            candidate.is_steady and batch.count < sampler.fewest and now.spent < self._overtime
        )
        is_zero = candidate.is_exact and batch.ln_z == -math.inf
        return replace(
            now, is_over=is_zero or (now.phases is not None and is_spent and not is_short)
        )

    @property
    def _overtime(self) -> float:
        return 1.25 * self.budget + 0.1

    def _trial_round(self, now: Ranking, random: np.random.Generator, tick: Tick) -> Ranking:
        """Annealing works its way up to its trial, to learn its schedule. The phases come last."""
        count, share = len(now.candidates), _TRIAL * self.budget
        if count == 1 and (first := now.candidates[0]).wants_more_effort:
            effort = min(_GROWTH * first.effort, _affordable(self._annealer, None, share))
            if effort >= 2 * first.effort:
                return self._drawn(now, 0, effort, random, tick)
        if count < len(self._samplers) and (count < 2 or self._has_time_for_trials(now)):
            sampler = self._samplers[count]
            effort = _affordable(sampler, None, share if count else share / _GROWTH**2)
            return self._drawn(now, count, effort, random, tick)
        sweep = self._annealer.batch_size * self._annealer.strict.seconds
        sweeps = min(max(16, int(_PHASES * self.budget / sweep)), 2000)
        starts = [candidate.batch.likeliest for candidate in now.candidates]
        phases = find_phases(self._annealer, starts, sweeps, random, tick)
        return replace(now, phases=phases, spent=now.spent + sweeps * sweep)

    def _has_time_for_trials(self, now: Ranking) -> bool:
        annealed, latest = now.candidates[0].batch, now.candidates[-1].batch
        growth = self.budget / annealed.seconds * annealed.count / self._annealer.wanted
        is_on_course = annealed.spread < math.inf and (
            annealed.deviations(4 * _HOPELESS).var() < growth * _most_spread(self._annealer.wanted)
        )
        share = _FEW_TRIALS if is_on_course and annealed.ln_z > latest.ln_z - 1 else _ALL_TRIALS
        return now.spent + latest.seconds / 2 < share * self.budget

    def _main_round(self, now: Ranking, random: np.random.Generator, tick: Tick) -> Ranking:
        sampler, effort, batch = candidate = now.candidates[now.chosen]
        share = (self.budget - now.spent) * sampler.batch_size / sampler.wanted
        most = _affordable(sampler, batch, share)
        if candidate.wants_more_effort and most >= 1.5 * effort:
            effort = most if most <= 1.5 * _GROWTH * effort else min(_GROWTH * effort, most // 3)
        until = min(now.spent + _ROUND * self.budget, self.budget)
        now = self._drawn(now, now.chosen, effort, random, tick)
        while now.spent < until:
            now = self._drawn(now, now.chosen, effort, random, tick)
        return now

    def _drawn(
        self, now: Ranking, index: int, effort: int, random: np.random.Generator, tick: Tick
    ) -> Ranking:
        """With one more batch. It replaces those of less effort."""
        sampler, earlier = (
            self._samplers[index],
            now.candidates[index] if now.candidates[index:] else None,
        )
        batch = sampler.draw(effort, earlier.batch if earlier else None, random, tick)
        pooled = earlier.batch.joined(batch) if earlier and earlier.effort == effort else batch
        return now.with_candidate(index, Candidate(sampler, effort, pooled), batch.seconds)

    def _choice(self, now: Ranking) -> int:
        """The sampler that promises the least error in the time that is left."""
        candidates = now.candidates
        if max(candidate.batch.ln_z for candidate in candidates) == -math.inf:
            # Take turns, until one finds an allowed configuration or proves that there is none.
            return int(
                np.argmin([0 if each.is_exact else each.batch.seconds for each in candidates])
            )
        floor, left = (
            max(each.surely_below for each in candidates),
            max(self.budget - now.spent, 0.0),
        )
        variances = [
            math.inf
            if candidate.has_missed_a_phase(candidates)
            else candidate.promised_variance(floor, left)
            for candidate in candidates
        ]
        return 0 if variances[0] < _GOOD_ENOUGH / self.budget else int(np.argmin(variances))


def _most_spread(count: int) -> float:
    return _SPREAD_BY_LN_COUNT * math.log(count)


def _affordable(sampler: Sampler, earlier: Batch | None, seconds: float) -> int:
    """The most effort for a batch of this nominal time, but at least the least."""
    low, high = sampler.least_effort, sampler.most_effort
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (
            (middle, high) if sampler.seconds(middle, earlier) <= seconds else (low, middle - 1)
        )
    return low


def objection(now: Ranking, beta: float) -> str:
    """Why the chosen sampler's error cannot be trusted, in words. Empty if it can."""
    sampler, _, batch = best = now.candidates[now.chosen]
    if batch.ln_z == -math.inf:
        return "no sample has met all the hard constraints"
    if best.is_exact:
        return ""
    if not best.is_steady:
        return "a few samples carry nearly all the weight"
    if batch.count < sampler.fewest or now.phases is None:
        return "there are too few samples"
    others = [candidate for candidate in now.candidates if candidate is not best]
    if any(other.surely_below > batch.ln_z + 2 * batch.error for other in others):
        return "two samplers disagree"
    missed = [now.phases.heaviest_missed(batch, beta)]
    for other in others:
        if abs(beta * (other.batch.energy - batch.energy)) > reach_of(batch, beta):
            missed.append(other.batch.ln_z)
    if max(missed) > batch.ln_z + math.log(batch.error) or best.has_missed_a_phase(others):
        return "there is another phase, which the samples have missed"
    return ""
