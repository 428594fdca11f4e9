"""The variational principle: the free energy F[q] = βU − S of a trial distribution q.

For a true distribution F[q] = −ln Z + KL(q‖p), so it is never below −ln Z. Bethe's beliefs need
only agree with their neighbours, and their entropy is an estimate, so their F can be.

A trial is a vector of probabilities, which its family lays out.
"""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.special import entr, logsumexp

from bethelab.analysis.settling import settle
from bethelab.arrays import Floats, Ints, starts_of
from bethelab.bp.snapshot import log_table
from bethelab.errors import InputError
from bethelab.exact.enumeration import configuration_count, enumerate_configurations
from bethelab.model import UNOBSERVED, FactorGraph, limits
from bethelab.progress import Progress, silent
from bethelab.variational.bethe_minimum import bethe_minimum
from bethelab.variational.mean_field import mean_field

_MOST_VARIABLES, _MOST_FACTORS, _MOST_ENTRIES = 64, 200, 2**14
_EDGE = 1e-4  # A marginal is dragged no nearer to 0, where its factors' beliefs would be forgotten.
_ROUNDING, _FITTED = 1e-11, 1e-12


@dataclass(frozen=True)
class Score:
    """A trial's `energy` βU and `entropy` S, beside the `exact` free energy −ln Z."""

    energy: float
    entropy: float
    exact: float

    @property
    def free_energy(self) -> float:
        return self.energy - self.entropy

    @property
    def gap(self) -> float:
        """F + ln Z. For a true distribution it is KL(q‖p)."""
        gap = self.free_energy - self.exact
        return gap if abs(gap) > _ROUNDING * max(1, abs(self.exact)) else 0.0


class Family:
    """A set of trials for one small model, with three of note.

    `uniform` has the most entropy, `best` the lowest F that was found, and `frozen` is a single
    configuration of least energy. `true` is p, by configuration.
    """

    most_configurations = 2**16
    uniform: Floats
    best: Floats
    frozen: Floats

    def __init__(self, graph: FactorGraph, progress: Progress = silent) -> None:
        self.flat = flat = graph.freeze()
        self.structure = structure = flat.structure
        limits.within(self.most_configurations, configuration_count(flat), "configurations")
        limits.within(_MOST_VARIABLES, structure.variable_count, "variables in a trial")
        limits.within(_MOST_FACTORS, structure.factor_count, "factors in a trial")
        self.configurations = enumerate_configurations(flat, progress)
        self.ln_z = float(logsumexp(self.configurations.log_weights))
        if self.ln_z == -math.inf:
            raise InputError("there is no true distribution: no configuration has any weight")
        self.true: Floats = np.exp(self.configurations.log_weights - self.ln_z)

    def score(self, trial: Floats) -> Score:
        raise NotImplementedError

    def joint(self, trial: Floats) -> Floats | None:
        """The probability of each configuration, if the trial is a distribution."""
        raise NotImplementedError

    def _from_numbers(self, numbers: Floats) -> Floats:
        raise NotImplementedError

    def read(self, words: str) -> Floats:
        """A trial from weights that commas part. With none it is the uniform one."""
        if not words:
            return self.uniform
        try:
            numbers = np.array(words.split(","), float)
        except ValueError:
            raise InputError("a trial is a list of numbers, parted by commas") from None
        if not ((numbers >= 0) & (numbers < 1e300)).all():
            raise InputError("a trial's numbers must be finite, and not negative")
        return self._from_numbers(numbers)

    def write(self, trial: Floats) -> str:
        return ",".join(f"{each:.6g}" for each in trial.tolist())

    def along(self, place: float, start: Floats | None = None) -> Floats:
        """Straight from the `start` at 0 to the best trial at 1, and on to the frozen one at 2."""
        end = self.frozen if place > 1 else self.uniform if start is None else start
        share = min(abs(place - 1), 1)
        return share * end + (1 - share) * self.best

    def path(self, start: Floats | None = None) -> list[Score]:
        """At evenly spaced places from 0 to 2."""
        return [self.score(self.along(place, start)) for place in np.linspace(0, 2, 61).tolist()]

    def _scored(self, probabilities: Floats, logs: Floats, entropy: float) -> Score:
        held = probabilities > 0
        return Score(0.0 - float(probabilities[held] @ logs[held]), entropy, 0.0 - self.ln_z)


class AnyTrial(Family):
    """Any distribution: a probability for each configuration, the last variable fastest.

    >>> from bethelab.families import chain
    >>> family = AnyTrial(chain(2, J=1.0))
    >>> [round(family.score(family.along(place)).gap, 4) for place in (0, 1, 2)]
    [0.4338, 0.0, 0.8201]
    """

    most_configurations = 2**12

    def __init__(self, graph: FactorGraph, progress: Progress = silent) -> None:
        super().__init__(graph, progress)
        allowed = self.configurations.log_weights > -np.inf
        self.uniform, self.best = allowed / allowed.sum(), self.true
        self.frozen = (np.arange(len(allowed)) == self.true.argmax()).astype(float)

    def score(self, trial: Floats) -> Score:
        return self._scored(trial, self.configurations.log_weights, float(entr(trial).sum()))

    def joint(self, trial: Floats) -> Floats:
        return trial

    def with_probability(self, trial: Floats, configuration: int, probability: float) -> Floats:
        """The others share the rest in their present proportions."""
        probability, others = min(max(probability, 0), 1), np.arange(len(trial)) != configuration
        if not (rest := trial * others).any() and not (rest := self.uniform * others).any():
            return trial
        return np.where(others, (1 - probability) * rest / rest.sum(), probability)

    def _from_numbers(self, numbers: Floats) -> Floats:
        if len(numbers) != len(self.true):
            raise InputError(f"a trial needs {len(self.true)} numbers, one for each configuration")
        return _normalised(numbers)


class ProductTrial(Family):
    """A product of one distribution for each variable, laid out by `Structure.state_start`."""

    def __init__(self, graph: FactorGraph, progress: Progress = silent) -> None:
        super().__init__(graph, progress)
        flat, structure = self.flat, self.structure
        self.scopes = [flat.factor(a).scope for a in range(structure.factor_count)]
        self._shapes = [structure.cardinalities[list(scope)].tolist() for scope in self.scopes]
        sizes = [math.prod(shape) for shape in self._shapes]
        limits.within(_MOST_ENTRIES, sum(sizes), "table entries in a trial")
        self._table_start = starts_of(np.array(sizes, np.int64))
        self._logs = _joined([log_table(flat, a) for a in range(structure.factor_count)])
        self._owner = np.repeat(np.arange(structure.variable_count), structure.cardinalities)
        self._state = np.arange(len(self._owner)) - structure.state_start[self._owner]
        seen = flat.observed[self._owner]
        self._possible = (seen == UNOBSERVED) | (seen == self._state)
        self.uniform = self._independent(self._each_normalised(self._possible.astype(float)))
        self.best = self._find_best(graph, progress)
        logs = self.configurations.log_weights
        nearness = np.where(logs >= logs.max() - _ROUNDING, self._product(self.best), -1)
        states = self.configurations.configuration(int(nearness.argmax()))
        self.frozen = self._independent((states[self._owner] == self._state).astype(float))

    def score(self, trial: Floats) -> Score:
        return self._scored(self._outer_products(trial), self._logs, float(entr(trial).sum()))

    def marginal(self, trial: Floats, variable: int) -> Floats:
        return trial[self.structure.states_of(variable)]

    def joint(self, trial: Floats) -> Floats | None:
        return self._product(trial)

    def with_tail(self, trial: Floats, variable: int, state: int, probability: float) -> Floats:
        """Give the states from this one on that probability, at the cost of the one before it."""
        moved = trial.copy()
        if self.flat.observed[variable] == UNOBSERVED:
            marginal = self.marginal(moved, variable)
            both, wanted = marginal[state - 1 : state + 1].sum(), probability
            share = np.clip(wanted - marginal[state + 1 :].sum(), _EDGE * both, (1 - _EDGE) * both)
            marginal[state - 1 : state + 1] = both - share, share
        return moved

    def _find_best(self, graph: FactorGraph, progress: Progress) -> Floats:
        found = mean_field(graph, progress=progress)
        if found.free_energy is None:
            raise InputError("no product was found that avoids the hard zeros")
        return np.array(found.marginals.array)

    def _independent(self, marginals: Floats) -> Floats:
        return marginals

    def _from_numbers(self, numbers: Floats) -> Floats:
        counts = self.structure.cardinalities
        if len(numbers) == len(counts) and (counts == 2).all() and numbers.max() <= 1:
            numbers = np.column_stack([1 - numbers, numbers]).ravel()
        if len(numbers) != len(self._owner):
            raise InputError(
                f"a trial needs {len(self._owner)} numbers, one for each state of each variable,"
                " or for spins one probability each"
            )
        free = self.flat.observed[self._owner] == UNOBSERVED
        return self._independent(self._each_normalised(np.where(free, numbers, self._possible)))

    def _each_normalised(self, weights: Floats) -> Floats:
        parts = np.split(weights, self.structure.state_start[1:-1])
        return _joined([_normalised(each) for each in parts])

    def _product(self, trial: Floats) -> Floats:
        free = np.flatnonzero(self.configurations.choices > 1).tolist()
        return _outer([self.marginal(trial, variable) for variable in free]).ravel()

    def _outer_products(self, trial: Floats) -> Floats:
        return _joined([_outer([self.marginal(trial, i) for i in scope]) for scope in self.scopes])


class BetheTrial(ProductTrial):
    """Locally consistent beliefs: those of the variables, and then each factor's table.

    The best is BP's fixed point if `is_from_bp`, and else the Bethe minimum.

    >>> from bethelab.families import complete
    >>> family = BetheTrial(complete(3, J=-1.0))
    >>> round(family.score(family.best).gap, 4)
    -0.5829
    """

    is_from_bp = True

    def score(self, trial: Floats) -> Score:
        marginals, tables = np.split(trial, [len(self._owner)])
        counting_numbers = 1 - self.structure.degrees[self._owner]
        entropy = entr(tables).sum() + counting_numbers @ entr(marginals)
        return self._scored(tables, self._logs, float(entropy))

    def joint(self, trial: Floats) -> None:
        return None

    def table(self, trial: Floats, factor: int) -> Floats:
        start, stop = len(self._owner) + self._table_start[factor : factor + 2]
        return trial[start:stop].reshape(self._shapes[factor])

    @property
    def bonds(self) -> list[int]:
        """The factors on two variables of two states."""
        return [factor for factor, shape in enumerate(self._shapes) if shape == [2, 2]]

    def agreement(self, trial: Floats, bond: int) -> tuple[float, float, float]:
        """The probability that its two ends agree, between the least and most that they allow."""
        one, other = (float(self.marginal(trial, i)[1]) for i in self.scopes[bond])
        return abs(one + other - 1), float(self.table(trial, bond).trace()), 1 - abs(one - other)

    def with_agreement(self, trial: Floats, bond: int, probability: float) -> Floats:
        least, present, most = self.agreement(trial, bond)
        table = self.table(moved := trial.copy(), bond)
        table += (min(max(probability, least), most) - present) * (np.eye(2) - 0.5)
        return np.maximum(moved, 0)

    def with_tail(self, trial: Floats, variable: int, state: int, probability: float) -> Floats:
        """Its factors' beliefs follow, and keep their odds ratios as far as they can."""
        moved = super().with_tail(trial, variable, state, probability)
        return self._consistent(moved, [a for a, on in enumerate(self.scopes) if variable in on])

    def _consistent(self, trial: Floats, factors: list[int] | None = None) -> Floats:
        for factor in range(len(self.scopes)) if factors is None else factors:
            table = self.table(trial, factor)
            table[...] = _fitted(table, [self.marginal(trial, i) for i in self.scopes[factor]])
        return trial

    def _find_best(self, graph: FactorGraph, progress: Progress) -> Floats:
        snapshot = settle(self.flat, progress=progress)
        self.is_from_bp = snapshot.verdict.phase.is_fixed_point
        found = snapshot.result(graph) if self.is_from_bp else bethe_minimum(graph)
        if found.free_energy is None or found.factor_beliefs is None:
            raise InputError("no minimum of the Bethe free energy was found")
        tables = [found.factor_beliefs[factor] for factor in range(len(self.scopes))]
        return self._consistent(_joined([found.marginals.array, *tables]))

    def _independent(self, marginals: Floats) -> Floats:
        return np.concatenate([marginals, self._outer_products(marginals)])

    def _from_numbers(self, numbers: Floats) -> Floats:
        states = len(self._owner)
        if len(numbers) != states + len(self._logs):
            return super()._from_numbers(numbers)
        marginals = super()._from_numbers(numbers[:states])[:states]
        return self._consistent(np.concatenate([marginals, numbers[states:]]))


FAMILIES: dict[str, type[Family]] = {"any": AnyTrial, "product": ProductTrial, "bethe": BetheTrial}


def _normalised(weights: Floats) -> Floats:
    if not weights.any():
        raise InputError("a trial's weights cannot all be zero")
    return weights / float(weights.sum())


def _joined(tables: list[Floats]) -> Floats:
    return np.concatenate([np.empty(0), *map(np.ravel, tables)])


def _outer(marginals: list[Floats]) -> Floats:
    return np.asarray(reduce(np.multiply.outer, marginals, np.ones(())))


def _fitted(table: Floats, marginals: list[Floats]) -> Floats:
    """The nearest table in KL with these marginals, or if its zeros allow none, their product.

    It is the table times a weight for each state of each variable, found by Newton's method.
    """
    product = _outer(marginals)
    entries: Ints = np.argwhere((table > 0) & (product > 0))
    if table.ndim < 2 or not len(entries):
        return product
    states = np.hstack([np.eye(len(each))[entries[:, k]] for k, each in enumerate(marginals)])
    logs, wanted = np.log(table[tuple(entries.T)]), np.concatenate(marginals)
    for _ in range(60):
        weights = np.exp(logs - logs.max())
        weights /= weights.sum()
        if np.abs(error := wanted - weights @ states).max() < _FITTED:
            fitted = np.zeros(table.shape)
            fitted[tuple(entries.T)] = weights
            return fitted
        centred = states - weights @ states
        step = states @ np.linalg.lstsq(centred.T * weights @ centred, error, rcond=1e-14)[0]
        logs += step / max(1, np.ptp(step) / 2)
    return product
