"""Single configurations: naming one, its energy factor by factor, and its place in the sum Z.

E(x) = −Σₐ ln fₐ(xₐ)        weight = e^(−βE)        Z = Σₓ weight
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from bethelab.analysis.configurations import factor_log_weights
from bethelab.analysis.temperature.density_of_states import DensityOfStates, density_of_states
from bethelab.arrays import Floats, Ints
from bethelab.errors import InputError
from bethelab.exact.enumeration import configuration_count, enumerate_configurations
from bethelab.exact.max_product import most_probable
from bethelab.formats.parsing.source import quoted
from bethelab.model import UNOBSERVED, FactorGraph, FlatGraph, Structure
from bethelab.progress import Progress, silent

MOST_LISTED = 4096
_ROUNDING = 1e-12
_SIGNS = {"-": 0, "−": 0, "+": 1}


@dataclass(frozen=True, eq=False)
class Microstate:
    """One configuration. `excess` is how far each factor's energy lies above its own lowest."""

    states: Ints
    energy: float
    log_weight: float
    excess: Floats

    @property
    def unhappy(self) -> Ints:
        """The factors that would give some other states of their variables more weight."""
        return np.flatnonzero(self.excess > _ROUNDING)

    def probability_log(self, ln_z: float) -> float:
        return min(self.log_weight - ln_z, 0.0)


class EnergyFunction:
    """The energy of a model's configurations.

    >>> from bethelab.families import chain
    >>> found = EnergyFunction(chain(3, J=0.5).freeze(2.0)).at(np.array([1, 1, 0]))
    >>> found.energy, found.unhappy.tolist(), found.excess.tolist()
    (0.0, [1], [0.0, 1.0])
    """

    def __init__(self, flat: FlatGraph) -> None:
        self.flat, self._plain = flat, replace(flat, beta=1.0)
        tables = np.flatnonzero(flat.table_sizes)
        self._tops = np.zeros(flat.structure.factor_count)
        if len(tables):
            tops = np.maximum.reduceat(self._plain.log_weights, flat.table_start[tables])
            self._tops[tables] = np.where(tops > -math.inf, tops, 0)

    def at(self, states: Ints) -> Microstate:
        """`states` must agree with the observations."""
        logs = factor_log_weights(self._plain, states)
        total = float(logs.sum())
        if abs(total) < _ROUNDING * float(np.abs(logs).max(initial=0)):
            total = 0.0
        log_weight = total if total == -math.inf else self.flat.beta * total
        return Microstate(states, 0.0 - total, log_weight, self._tops - logs)


@dataclass(frozen=True, eq=False)
class Stack:
    """The terms of Z, by energy. Up to `MOST_LISTED` are listed, a row of `states` for each."""

    density: DensityOfStates
    states: Ints
    energies: Floats

    def level_of(self, energy: float) -> int:
        return int(np.abs(self.density.energies - energy).argmin())

    def place_of(self, states: Ints) -> int | None:
        """Its row, if it is listed."""
        rows = np.flatnonzero((self.states == states).all(axis=1))
        return int(rows[0]) if len(rows) else None

    def log_weights(self, beta: float) -> Floats:
        return -beta * self.energies

    def probabilities(self, beta: float) -> Floats:
        return np.exp(self.log_weights(beta) - self.density.boltzmann(beta).ln_z)


def stack_of(graph: FactorGraph, progress: Progress = silent) -> Stack:
    """It holds at every β. Configurations of no weight are left out."""
    density, flat = density_of_states(graph, progress=progress), graph.freeze(1.0)
    if configuration_count(flat) > MOST_LISTED or graph.variable_count > 64:
        return Stack(density, np.empty((0, graph.variable_count), np.int64), np.empty(0))
    every = enumerate_configurations(flat)
    order = np.argsort(-every.log_weights.round(11), kind="stable")[: density.counts.sum()]
    states = np.column_stack([every.states_of(each) for each in range(graph.variable_count)])
    return Stack(density, states[order], 0.0 - every.log_weights[order])


def read_configuration(
    graph: FactorGraph, words: str, seed: int = 0, progress: Progress = silent
) -> Ints:
    """`random`, `best`, one state for all, or a state for each. Observed variables keep theirs.

    A state is a sign, a number from 0 or a name. Signs and digits need no commas between them.

    >>> from bethelab.families import chain
    >>> [read_configuration(chain(3), words).tolist() for words in ("+-+", "+", "0,1,1")]
    [[1, 0, 1], [1, 1, 1], [0, 1, 1]]
    """
    count, sizes = graph.variable_count, graph.structure.cardinalities
    if words == "random":
        return agreeing(graph.freeze(), np.random.default_rng([seed, 0]).integers(sizes))
    if words == "best":
        if (best := most_probable(graph, progress=progress)).states is None:
            raise InputError(f"the most probable configuration is not known: {best.note}")
        return best.states
    is_packed = len(words) == count and set(words) <= {*_SIGNS, *"0123456789"}
    parts = list(words) if is_packed else words.split(",")
    if len(parts) not in (1, count) or (
        len(words) > 1 and len(parts) < count and _are_signs(words)
    ):
        raise InputError(f"the configuration {quoted(words)} must give 1 state or {count:,}")
    parts *= count // len(parts)
    states = [_state(graph, variable, part) for variable, part in enumerate(parts)]
    return agreeing(graph.freeze(), np.array(states, np.int64))


def write_configuration(structure: Structure, states: Ints) -> str:
    """As `read_configuration` takes it."""
    return ("" if structure.cardinalities.max(initial=0) <= 10 else ",").join(map(str, states))


def agreeing(flat: FlatGraph, states: Ints) -> Ints:
    """These states, but for the variables that are observed."""
    return np.where(flat.observed == UNOBSERVED, states, flat.observed)


def flipped(structure: Structure, states: Ints, variable: int) -> Ints:
    """With this variable in its next state."""
    changed = states.copy()
    changed[variable] = (states[variable] + 1) % structure.cardinalities[variable]
    return changed


def last_state_share(structure: Structure, marginals: Floats) -> float:
    """The probability of a variable's last state, which for a spin is +1, averaged over them."""
    return float(marginals[structure.state_start[1:] - 1].mean())


def magnetisation(structure: Structure, states: Ints) -> float:
    """The mean spin, or NaN unless every variable has two states."""
    return 2 * float(states.mean()) - 1 if (structure.cardinalities == 2).all() else math.nan


def _are_signs(words: str) -> bool:
    return set(words) <= set(_SIGNS)


def _state(graph: FactorGraph, variable: int, word: str) -> int:
    size = graph.cardinality(variable)
    if word in _SIGNS and size == 2:
        return _SIGNS[word]
    if word.isdecimal() and len(word) < 10 and int(word) < size:
        return int(word)
    if word in (names := graph.states(variable)):
        return names.index(word)
    raise InputError(f"{quoted(str(graph.names[variable]))} has no state {quoted(word)}")
