"""Every configuration of a small model, with its weight."""

import math
from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.exact.answer import Answer, contradiction
from bethelab.model import UNOBSERVED, AnyGraph, FlatGraph, Kind, limits
from bethelab.progress import Meter, Progress, silent
from bethelab.result import Status

NAME = "enumeration"
MOST_CONFIGURATIONS = 2**22
_FEW_CONFIGURATIONS, _FEW_NODES = 512, 24


@dataclass(frozen=True, eq=False)
class Enumeration:
    """The configurations that agree with the observations, the last variable fastest.

    `log_weights` holds β Σₐ ln fₐ for each: −∞ where a factor is zero.
    """

    log_weights: Floats
    choices: Ints
    observed: Ints

    def states_of(self, variable: int) -> Ints:
        """One variable's state in every configuration."""
        stride = int(self.choices[variable + 1 :].prod())
        states = np.arange(len(self.log_weights)) // stride % self.choices[variable]
        return np.asarray(states + max(0, self.observed[variable]))

    def configuration(self, index: int) -> Ints:
        """Every variable's state in one configuration."""
        strides = len(self.log_weights) // np.cumprod(self.choices)
        return np.asarray(index // strides % self.choices + np.maximum(0, self.observed))


def configuration_count(flat: FlatGraph) -> float:
    with np.errstate(over="ignore"):
        return float(_choices(flat).prod(dtype=float))


def enumerate_configurations(graph: AnyGraph, progress: Progress = silent) -> Enumeration:
    """Raises `InputError` at once if there are more than `MOST_CONFIGURATIONS`."""
    flat = graph.freeze()
    limits.within(MOST_CONFIGURATIONS, configuration_count(flat), "configurations")
    return Enumeration(_log_weights(flat, Meter(progress)).ravel(), _choices(flat), flat.observed)


def is_quickest(flat: FlatGraph) -> bool:
    """Whether summing over all configurations is done before elimination has made its plan."""
    structure = flat.structure
    if max(structure.factor_count, structure.variable_count) > _FEW_NODES:
        return False
    return math.prod(_choices(flat).tolist()) <= _FEW_CONFIGURATIONS


def solve(flat: FlatGraph, marginals: bool) -> Answer:
    """Z = Σₓ ∏ₐ fₐ(xₐ)^β, term by term."""
    logs = _log_weights(flat, Meter(silent))
    if (top := float(logs.max())) == -math.inf:
        return contradiction(NAME)
    weights = np.exp(logs - top).ravel()
    total, found = weights.sum(), None
    if marginals:
        choices, starts = _choices(flat), flat.structure.state_start
        states = np.indices(choices.tolist()).reshape(len(choices), len(weights)).T
        states += starts[:-1] + np.maximum(0, flat.observed)
        sums = np.bincount(states.ravel(), weights.repeat(len(choices)), starts[-1]).astype(float)
        found = sums / np.add.reduceat(sums, starts[:-1]).repeat(np.diff(starts))
    note = "by summing over every configuration"
    return Answer(Status.EXACT, NAME, note, top + math.log(total), found)


def state_axes(flat: FlatGraph) -> tuple[list[int], list[Ints | int]]:
    """A shape with one axis for each variable that has a choice, and each variable's state there.

    Indexing a table by its variables' states spreads it over all configurations.
    """
    choices = _choices(flat).tolist()
    shape = [count for count in choices if count > 1]
    axes = iter(np.indices(shape, sparse=True))
    return shape, [
        next(axes) if count > 1 else max(0, observed)
        for count, observed in zip(choices, flat.observed.tolist(), strict=True)
    ]


def _log_weights(flat: FlatGraph, meter: Meter) -> Floats:
    structure, (shape, states) = flat.structure, state_axes(flat)
    counts, variables = structure.cardinalities.tolist(), structure.edge_variable.tolist()
    logs, edge, entry = np.zeros(shape), 0, 0
    meter.expect(structure.factor_count)
    for kind, arity, size in zip(
        flat.kinds.tolist(), structure.arities.tolist(), flat.table_sizes.tolist(), strict=True
    ):
        scope = variables[edge : edge + arity]
        if kind == Kind.TABLE:
            table = flat.log_weights[entry : entry + size].reshape([counts[i] for i in scope])
            logs += table[tuple([states[i] for i in scope])]
        else:
            signs = flat.edge_negated[edge : edge + arity]
            true = sum(states[i] != sign for i, sign in zip(scope, signs, strict=True))
            logs += np.where(true % 2 == 0 if kind == Kind.PARITY else true > 0, 0, -np.inf)
        edge, entry = edge + arity, entry + size
        meter.advance(1)
    return logs


def _choices(flat: FlatGraph) -> Ints:
    return np.where(flat.observed == UNOBSERVED, flat.structure.cardinalities, 1)
