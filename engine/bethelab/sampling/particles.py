"""Sequential Monte Carlo, guided by mini-buckets.

At each step every particle takes every state of the next variable. Those with the same future are
merged, as in elimination. If too many remain, one of weight w is kept with the chance min(1, w/c)
and then weighs max(w, c) (Fearnhead and Clifford, J. R. Stat. Soc. B 65, 887, 2003). So the total
weight stays an unbiased estimate of Z, no two particles are alike, and a hard zero costs nothing.
"""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Floats, Ints
from bethelab.compiled import bare_kernel, kernel
from bethelab.progress import Meter, Tick
from bethelab.sampling.batch import Batch, moments, shares_of
from bethelab.sampling.lanes import mixed
from bethelab.sampling.model import LookupModel
from bethelab.sampling.proposal import (
    FIRST_AXIS,
    FIRST_VALUE,
    MASK,
    OWN_STRIDE,
    SHIFT,
    SIGN,
    STRIDE,
    WORD,
    Problem,
    Proposal,
    ProposalOptions,
    Steps,
    Words,
    random_proposal,
)

_Parentage = tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]
"""The ways into a step's particles, as linked lists: each particle's first way; each way's next,
and its parent × states + state; and each way's share of the particle's weight.
"""

OPTIONS = (
    ProposalOptions(1.0, False),
    ProposalOptions(0.5, True),
    ProposalOptions(0.5, False),
    ProposalOptions(2.0, True),
)

_MOST_WAYS = 2**23
_ENTRIES_A_PARTICLE = 24  # With these, making the proposal takes about as long as following it.
_THRESHOLD_PASSES = 12


@dataclass(frozen=True, eq=False)
class ParticleBatch(Batch):
    """A batch of the particle sampler. `unit_seconds` is the time that each particle added."""

    unit_seconds: float


class ParticleSampler:
    """The `Sampler` whose effort is the number of particles.

    Each estimate has a proposal of its own. One proposal can lead all particles astray every time,
    so only the spread between proposals shows the true error.
    """

    title = "sequential Monte Carlo from mini-buckets"
    batch_size, wanted, fewest = 3, 30, 18
    least_effort, enough_spread = 64, -1.0  # More particles always serve better.
    most_discord = 0.12  # Two phases that share no state give 0.25.

    def __init__(self, model: LookupModel, problem: Problem, options: ProposalOptions) -> None:
        self.model, self._problem, self._options = model, problem, options
        self._states = int(problem.network.structure.state_start[-1])
        self.most_effort = max(self.least_effort, _MOST_WAYS // self._states)
        self._fixed_seconds = self.least_seconds(model) / self.batch_size

    @classmethod
    def least_seconds(cls, model: LookupModel) -> float:
        """The part of a batch's time that does not grow with effort."""
        structure = model.structure
        microseconds = 1500 + 15 * structure.variable_count + 0.4 * structure.edge_count
        return cls.batch_size * 1e-6 * (microseconds + 0.03 * len(model.logs))

    def seconds(self, effort: int, earlier: Batch | None) -> float:
        unit = earlier.unit_seconds if isinstance(earlier, ParticleBatch) else 6e-8 * self._states
        return self.batch_size * (self._fixed_seconds + effort * unit)

    def draw(
        self, effort: int, earlier: Batch | None, random: np.random.Generator, tick: Tick
    ) -> ParticleBatch:
        batch = reduce(
            Batch.joined, [self._estimate(effort, random, tick) for _ in range(self.batch_size)]
        )
        unit = (batch.seconds / self.batch_size - self._fixed_seconds) / effort
        return ParticleBatch(**vars(batch), unit_seconds=unit)

    def _seconds_of(self, proposal: Proposal, particle_counts: list[int], samples: int) -> float:
        """The nominal time of one estimate, from the work that it turned out to take."""
        steps = proposal.steps
        terms, axes = np.diff(steps.term_start), np.diff(steps.terms[steps.term_start, FIRST_AXIS])
        reading = 0.5 * axes + 1.5 * terms * steps.cardinalities
        searching = reading + 24 * steps.cardinalities + 4 * proposal.kept.shape[1]
        finishing = (reading + 12 * steps.cardinalities)[proposal.searched :].sum() + 25 * len(
            terms
        )
        nanoseconds = searching[: len(particle_counts)] @ particle_counts + samples * finishing
        nanoseconds += (25 + 6 * min(terms.mean(), 8)) * len(steps.values)
        return (
            self._fixed_seconds + 1e-9 * float(nanoseconds) + samples * self.model.reading_seconds
        )

    def _estimate(self, particles: int, random: np.random.Generator, tick: Tick) -> Batch:
        model, limit = self.model, _ENTRIES_A_PARTICLE * particles
        proposal = random_proposal(
            self._problem, self._options, limit, random, Meter(lambda _: tick())
        )
        keys = np.zeros((proposal.kept.shape[1], 1), np.uint64)
        logs, history, is_exhaustive = np.array([proposal.ln_look_ahead]), [], True
        logs = logs[logs > -math.inf]
        for step, chance in enumerate(random.random(proposal.searched).tolist()):
            if not len(logs):
                break
            keys, logs, ways, is_whole = _step(
                proposal.steps, step, proposal.kept[step], keys, logs, particles, chance
            )
            history.append(ways)
            is_exhaustive &= is_whole
            tick()
        unseen = 0.0 if is_exhaustive else 1 / particles
        samples, count = particles // 4 + 16, model.structure.variable_count
        seconds = self._seconds_of(proposal, [len(ways[0]) for ways in history], samples)
        if not len(logs):
            nothing = np.zeros(model.structure.state_start[-1])
            return Batch(
                np.array([-math.inf]), nothing, 0, 0, np.zeros(count, int), unseen, seconds
            )

        # Nothing is read after the last step, so one particle is left. Samples are ways into it.
        states, at = (
            np.zeros((len(proposal.variables), samples), np.uint64),
            np.zeros(samples, np.int64),
        )
        for step in reversed(range(proposal.searched)):
            own, cardinality = states[proposal.variables[step]], proposal.steps.cardinalities[step]
            _step_back(history[step], cardinality, at, own, random.random(samples))
        extra = np.zeros(samples)
        for first in range(proposal.searched, len(states), 256):
            chances = random.random((min(256, len(states) - first), samples))
            _finish(proposal.steps, first, states, chances, extra)
            tick()
        drawn, shares = states[:count].astype(np.int32), shares_of(extra)
        energies = model.energies(drawn)
        return Batch(
            logs + np.logaddexp.reduce(extra) - math.log(samples),
            model.frequencies(drawn, shares),
            *moments(energies, shares),
            drawn[:, (np.sign(model.beta or 1) * energies).argmin()].copy(),
            unseen,
            seconds,
        )


@kernel
def _gains(steps: Steps, step: int, keys: Words) -> Floats:
    """The logarithm of what each state of a step's variable multiplies each particle by."""
    count = keys.shape[1]
    gains, places = np.zeros((steps.cardinalities[step], count)), np.empty(count, np.uint32)
    for term in range(steps.term_start[step], steps.term_start[step + 1]):
        for particle in range(count):
            places[particle] = 0
        for axis in range(steps.terms[term, FIRST_AXIS], steps.terms[term + 1, FIRST_AXIS]):
            words, shift = keys[steps.axes[axis, WORD]], np.uint64(steps.axes[axis, SHIFT])
            mask, stride = np.uint32(steps.axes[axis, MASK]), np.uint32(steps.axes[axis, STRIDE])
            for particle in range(count):
                places[particle] += (np.uint32(words[particle] >> shift) & mask) * stride
        sign = float(steps.terms[term, SIGN])
        for state in range(len(gains)):
            first = steps.terms[term, FIRST_VALUE] + state * steps.terms[term, OWN_STRIDE]
            values, gain = steps.values[first:], gains[state]
            for particle in range(count):
                gain[particle] += sign * values[places[particle]]
    return gains


@kernel
def _twins(keys: Words, kept: Words) -> Ints:
    """For each particle, the first that has the same kept bits, as a 64-bit hash tells."""
    count, size = keys.shape[1], 4
    hashes, twins = np.zeros(count, np.uint64), np.empty(count, np.int64)
    for word in range(len(keys)):
        for particle in range(count):
            hashes[particle] = mixed(hashes[particle] + (keys[word, particle] & kept[word]))
    while size < 4 * count:
        size *= 2
    table, mask = np.zeros(size, np.int32), np.uint64(size - 1)
    for particle in range(count):
        place = hashes[particle] & mask
        while table[place] and hashes[table[place] - 1] != hashes[particle]:
            place = (place + np.uint64(1)) & mask
        if not table[place]:
            table[place] = particle + 1
        twins[particle] = table[place] - 1
    return twins


@kernel
def _thin(logs: Floats, most: int, chance: float) -> bool:
    """Leave about `most` weights, each with its expectation unchanged. True if all stay."""
    top, alive = -math.inf, 0
    for value in logs:
        top, alive = max(top, value), alive + (value > -math.inf)
    if alive <= most:
        return True
    weights, threshold, large = np.empty(len(logs)), math.inf, -1
    for child in range(len(logs)):
        weights[child] = math.exp(logs[child] - top) if logs[child] - top > -700 else 0.0
    for _ in range(_THRESHOLD_PASSES):
        before, large, rest = large, 0, 0.0
        for weight in weights:
            large, rest = large + int(weight >= threshold), rest + weight * (weight < threshold)
        threshold = max(rest / max(1, most - large), 1e-305)
        if before >= 0 and large - before <= most // 50:
            break
    raised, inverse = top + math.log(threshold), 1 / threshold
    for child in range(len(logs)):
        if weights[child] < threshold:
            chance += weights[child] * inverse
            is_kept = chance >= 1
            logs[child], chance = raised if is_kept else -math.inf, chance - is_kept
    return False


@kernel
def _step(
    steps: Steps, step: int, kept: Words, keys: Words, logs: Floats, most: int, chance: float
) -> tuple[Words, Floats, _Parentage, bool]:
    """The next particles, their log weights and parentage, and whether none was dropped."""
    gains, twins = _gains(steps, step, keys), _twins(keys, kept)
    states, count = gains.shape
    width = states if steps.slots[step, MASK] else 1  # children of one parent that differ
    is_apart, tops, sums = width > 1, np.empty(count * width), np.zeros(count * width)
    for child in range(len(tops)):
        tops[child] = -math.inf
    for state in range(states):
        for parent in range(count):
            child = twins[parent] * width + state * is_apart
            gains[state, parent] += logs[parent]
            tops[child] = max(tops[child], gains[state, parent])
    for state in range(states):
        for parent in range(count):
            child, value = twins[parent] * width + state * is_apart, gains[state, parent]
            share = 1.0 if value == tops[child] else math.exp(value - tops[child])
            gains[state, parent] = share
            sums[child] += share
    for child in range(len(tops)):
        if sums[child] > 1:
            tops[child] += math.log(sums[child])
    is_whole = _thin(tops, most, chance)

    numbers, survivors = np.empty(len(tops), np.int32), 0
    for child in range(len(tops)):
        numbers[child] = survivors if tops[child] > -math.inf else -1
        survivors += tops[child] > -math.inf
    new_keys, new_logs = np.empty((len(keys), survivors), np.uint64), np.empty(survivors)
    firsts, links = np.empty(survivors, np.int32), np.empty((states * count, 2), np.int32)
    shares, way, shift = (
        np.empty(states * count, np.float32),
        0,
        np.uint64(steps.slots[step, SHIFT]),
    )
    for particle in range(survivors):
        firsts[particle] = -1
    for parent in range(count):
        for state in range(states):
            child = twins[parent] * width + state * is_apart
            particle = numbers[child]
            if particle < 0 or gains[state, parent] == 0:
                continue
            if firsts[particle] < 0:
                new_logs[particle] = tops[child]
                for word in range(len(keys)):
                    new_keys[word, particle] = keys[word, parent] & kept[word]
                new_keys[steps.slots[step, WORD], particle] |= np.uint64(state * is_apart) << shift
            links[way, 0], links[way, 1] = firsts[particle], parent * states + state
            shares[way], firsts[particle] = gains[state, parent] / sums[child], way
            way += 1
    return new_keys, new_logs, (firsts, links, shares), is_whole


@bare_kernel
def _step_back(ways: _Parentage, states: int, at: Ints, own: Words, chances: Floats) -> None:
    """Move each sample from the particle that it is `at` to a parent, and note the state taken."""
    firsts, links, shares = ways
    for sample in range(len(at)):
        way, left = firsts[at[sample]], chances[sample]
        while left >= shares[way] and links[way, 0] >= 0:
            way, left = links[way, 0], left - shares[way]
        at[sample], own[sample] = links[way, 1] // states, links[way, 1] % states


@kernel
def _finish(steps: Steps, first: int, states: Words, chances: Floats, extra: Floats) -> None:
    """Draw a variable for each row of chances. `extra` gains what its look-ahead was out by."""
    for step in range(first, first + len(chances)):
        gains, own = _gains(steps, step, states), states[steps.slots[step, WORD]]
        for sample in range(len(own)):
            top, total = -math.inf, 0.0
            for state in range(len(gains)):
                top = max(top, gains[state, sample])
            for state in range(len(gains)):
                total += math.exp(gains[state, sample] - top)
                gains[state, sample] = total
            mark = chances[step - first, sample] * total
            for state in range(len(gains) - 1):
                own[sample] += np.uint64(gains[state, sample] <= mark)
            extra[sample] += top + math.log(total)
