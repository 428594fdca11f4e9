"""Exact samples: independent draws from p(x), by walking the steps of elimination back."""

from numbers import Integral

import numpy as np

from bethelab.arrays import Ints
from bethelab.errors import InputError, TooLargeError
from bethelab.exact.answer import MEMORY, NO_WEIGHT, SECONDS, Budget, TooLarge, bytes_in_words
from bethelab.exact.barren import Barren, barren
from bethelab.exact.elimination.draws import Draws
from bethelab.exact.elimination.solver import drawn_configurations
from bethelab.exact.pruning import Pruned, prune
from bethelab.exact.separation import separated
from bethelab.exact.special import rank
from bethelab.model import FactorGraph, RunSettings
from bethelab.progress import Meter, Progress, silent

_COPIES = 4  # of the samples, while they are made


def sample(
    graph: FactorGraph,
    count: int,
    seed: int = 0,
    *,
    beta: float | None = None,
    progress: Progress = silent,
    memory: float = MEMORY,
    seconds: float = SECONDS,
) -> Ints:
    """`count` independent configurations from the model: a row of state indices for each.

    Raises `InputError` if Z = 0, or if the model is too large for this budget.

    >>> from bethelab.families import ring
    >>> sample(ring(5, J=0.5), 1000).shape
    (1000, 5)
    """
    if not isinstance(count, Integral) or isinstance(count, bool) or count < 0:
        raise InputError(f"count must be a whole number, 0 or more, not {count!r}")
    budget, meter, flat = Budget(memory, seconds), Meter(progress), graph.freeze(beta)
    random = np.random.default_rng(RunSettings(seed=seed).seed)
    if (size := 8.0 * _COPIES * count * (flat.structure.variable_count + 1)) > memory:
        raise TooLargeError(f"{count:,} samples need {bytes_in_words(size)}")
    model = prune(flat, progress)
    try:
        states = None if model is None else _drawn(model, int(count), random, budget, meter)
    except TooLarge as cost:
        raise TooLargeError(f"exact sampling needs {cost}") from None
    if model is None or states is None:
        raise InputError(f"there is nothing to sample, as {NO_WEIGHT}")
    return model.original_states(states.T)


def _drawn(
    model: Pruned, count: int, random: np.random.Generator, budget: Budget, meter: Meter
) -> Ints | None:
    """A row for each variable. None if Z = 0."""
    model = separated(model)
    if checks := rank.parity_checks(model):
        if (solutions := checks.solutions(budget, meter)) is None:
            return None
        return solutions.samples(count, random, meter.report).astype(np.int64)
    dropped = barren(model)
    rest, variables = dropped.rest()
    if (found := drawn_configurations(rest, count, random, budget, meter)) is None:
        return None
    draws = Draws(model.structure.variable_count, count, random, meter)
    draws.states[variables] = found
    _draw_barren(dropped, draws)
    return draws.states


def _draw_barren(dropped: Barren, draws: Draws) -> None:
    """Ancestral sampling: each from its own table, after its parents."""
    structure, starts = dropped.model.structure, dropped.table_start
    for variable, factor in zip(dropped.variables[::-1], dropped.factors[::-1], strict=True):
        scope = structure.edge_variable[structure.edges_of_factor(factor)]
        logs = dropped.model.logs[starts[factor] : starts[factor + 1]]
        draws.from_table(logs, scope, structure.cardinalities[scope], variable)
