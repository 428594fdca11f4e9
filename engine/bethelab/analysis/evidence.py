"""Z as the probability of the data, and the Bayes factor between two models.

    P(data) = Z with the observations / Z without them

A Bayesian network is normalised: its Z without observations is 1, exactly and for Bethe too.
A Bethe Z counts one phase, so where several phases have weight the ratio of two says nothing.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bethelab.errors import InputError
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.model.variables import Observations
from bethelab.progress import Progress, silent, stage
from bethelab.result import Result, Status
from bethelab.run.methods import AUTO, ESTIMATE, EXACT, METHODS

_METHODS = (AUTO, "exact", "bp", "estimate")
_ALL_SAMPLING, _LEAST_SAMPLING = 10.0, 0.5  # seconds for all the Z together, and for each
_NAMES_SHOWN = 6
_PUBLISHED_ROUNDING = 1e-4
_NEGLIGIBLE_PHASE = math.log(1000)  # how far its F must lie above the lowest
_MOST_EXCESS = 0.05  # of a Bethe ln P over 0 that passes for "almost certain"
_COMPETING = "phases compete, and a Bethe Z counts only one of them"
_ABOVE_ONE = "the Bethe estimates would make this probability greater than 1"
# Kass and Raftery, J. Am. Stat. Assoc. 90, 773 (1995).
_STRENGTHS = ((150, "very strong"), (20, "strong"), (3, "positive"), (1, "slight"))


@dataclass(frozen=True)
class Evidence:
    """The probability of the data, by one method.

    `ln_probability` is −∞ for data that cannot occur. It is None if the method cannot tell, and
    `note` then says why. `error` is its standard error, if the status is `estimated`.
    """

    method: str
    status: Status
    ln_probability: float | None
    note: str = ""
    error: float | None = None

    @property
    def probability(self) -> float | None:
        """It is 0 below 1e-308, where `ln_probability` still holds."""
        return None if self.ln_probability is None else math.exp(min(self.ln_probability, 0))


@dataclass(frozen=True)
class BayesFactor:
    """K = P(data | first) / P(data | second). Above 1 the data favour the first model."""

    first: Evidence
    second: Evidence

    @property
    def ln_factor(self) -> float | None:
        """None if either probability is unknown, or both models rule the data out."""
        first, second = self.first.ln_probability, self.second.ln_probability
        if first is None or second is None or first == second == -math.inf:
            return None
        return first - second

    @property
    def error(self) -> float | None:
        """The standard error of `ln_factor`, if either side was sampled."""
        errors = [side.error for side in (self.first, self.second) if side.error is not None]
        return math.hypot(*errors) if errors and self.ln_factor is not None else None

    @property
    def strength(self) -> str:
        """How strong the evidence for the favoured model is, in a word. Empty if there is none."""
        if Status.NOT_CONVERGED in (self.first.status, self.second.status):
            return ""
        size = abs(self.ln_factor or 0.0) - 2 * (self.error or 0.0)
        return next((words for least, words in _STRENGTHS if size > math.log(least) + 1e-9), "")


def evidence(
    graph: FactorGraph,
    observations: Observations | None = None,
    *,
    method: str = AUTO,
    progress: Progress = silent,
) -> Evidence:
    """The probability of these observations, or else the graph's own.

    The method is `exact`, `bp` or `estimate`. By default it is exact unless that is too large.

    >>> graph = FactorGraph()
    >>> _ = graph.add_factor([graph.add_variable("coin", ["tails", "heads"])], [1.0, 3.0])
    >>> graph.observe("coin", "heads")
    >>> round(evidence(graph).probability, 12)
    0.75
    """
    if observations is not None:
        graph = graph.copy()
        graph.observations = observations
    [found] = running_evidence(graph, [graph.observations], method=method, progress=progress)
    return found


def bayes_factor(
    first: FactorGraph, second: FactorGraph, *, method: str = AUTO, progress: Progress = silent
) -> BayesFactor:
    """Both models on the observations of the first, matched by variable and state names."""
    second = with_observations(second, first.observations)
    return BayesFactor(
        evidence(first, method=method, progress=stage(progress, 0, 0.5)),
        evidence(second, method=method, progress=stage(progress, 0.5, 1)),
    )


def running_evidence(
    graph: FactorGraph,
    data: list[dict[str, str]],
    *,
    method: str = AUTO,
    progress: Progress = silent,
) -> Iterator[Evidence]:
    """The probability of each set of observations in turn, in place of the graph's own."""
    if method not in _METHODS:
        raise InputError(f"the method must be one of {', '.join(_METHODS)}, not {method!r}")
    first = EXACT if method == AUTO else METHODS[method]
    seconds = max(_LEAST_SAMPLING, _ALL_SAMPLING / max(2, len(data) + 1))

    def solved(observations: Mapping[str, str], turn: int) -> Result:
        model = with_observations(graph, observations)
        watch = stage(progress, turn / (len(data) + 1), (turn + 1) / (len(data) + 1))
        if first.has_messages:
            return _bethe(model, watch)
        if first is EXACT:
            found = EXACT.solve(model, marginals=False, progress=watch)
            if method != AUTO or found.status is not Status.TOO_LARGE:
                return found
        # Each Z has a seed of its own, so that their errors are independent.
        return ESTIMATE.solve(model, seconds=seconds, seed=turn, progress=watch)

    is_normalised = is_bayesian_network(graph.freeze())
    prior = Result(first.name, Status.EXACT, 0.0) if is_normalised else solved({}, 0)
    if prior.status is Status.CONTRADICTION:
        raise InputError("even without observations Z = 0, so this model gives no probabilities")
    for turn, observations in enumerate(data, 1):
        found = solved(observations, turn) if prior.ln_z is not None else prior
        yield _ratio(found, prior)


def _ratio(found: Result, prior: Result) -> Evidence:
    """From Z with the observations and Z without them."""
    method = ESTIMATE.name if prior.method == ESTIMATE.name else found.method
    if found.ln_z is None or prior.ln_z is None:
        ruled_out = found.status is Status.CONTRADICTION
        return Evidence(method, found.status, -math.inf if ruled_out else None, found.note)
    excess, worse = (
        found.ln_z - prior.ln_z,
        prior if prior.status is Status.NOT_CONVERGED else found,
    )
    if method == ESTIMATE.name:
        if worse.status is Status.NOT_CONVERGED:
            return Evidence(method, worse.status, None, worse.note)
        error = math.hypot(found.ln_z_error or 0.0, prior.ln_z_error or 0.0)
        note = (found if found.method == method else prior).note
        return Evidence(method, Status.ESTIMATED, min(excess, 0.0), note, error)
    if _has_competing_phases(prior) or _has_competing_phases(found):
        return Evidence(method, Status.NOT_CONVERGED, None, _COMPETING)
    if excess > _MOST_EXCESS and found.status is not Status.EXACT:
        return Evidence(method, Status.NOT_CONVERGED, None, _ABOVE_ONE)
    return Evidence(method, worse.status, min(excess, 0.0), worse.note)


def _bethe(graph: FactorGraph, progress: Progress) -> Result:
    from bethelab.bp.run import Run

    run = Run(graph.freeze(), RunSettings("auto"), memory=0, ends_cycles=False, extends_limit=True)
    return run.best(progress, thorough=True).result(graph)


def _has_competing_phases(result: Result) -> bool:
    lowest, others = result.free_energy, result.other_free_energies
    return lowest is not None and any(other - lowest < _NEGLIGIBLE_PHASE for other in others)


def with_observations(graph: FactorGraph, observations: Mapping[str, str]) -> FactorGraph:
    """A copy with these observations and no others."""
    if missing := [name for name in observations if name not in graph]:
        cause = f"the second model has no variable named {_listed(missing)}"
        raise InputError(cause + ": the data are matched by name")
    model = graph.copy()
    for name in graph.observations:
        model.observe(name, None)
    for name, state in observations.items():
        if state not in (states := graph.states(name)):
            cause = f"in the second model {name!r} has no state {state!r}"
            raise InputError(f"{cause}; its states are {_listed(states)}")
        model.observe(name, states.index(state))
    return model


def is_bayesian_network(flat: FlatGraph, *, as_published: bool = False) -> bool:
    """Whether each variable has one table that sums to 1 over it, as its last, with no cycle.

    `as_published` allows for tables rounded to a few digits, if Z is sure to be 1 within 10⁻⁴.
    """
    structure, count = flat.structure, flat.structure.variable_count
    if not count or flat.beta != 1 or flat.kinds.any() or not structure.arities.all():
        return False
    children = structure.edge_variable[structure.edge_start[1:] - 1]
    if not np.array_equal(np.sort(children), np.arange(count)):
        return False
    states = structure.cardinalities[children]
    lengths = np.repeat(states, flat.table_sizes // states)
    with np.errstate(over="ignore"):
        sums = np.add.reduceat(flat.weights, np.cumsum(lengths) - lengths)
    allowed = _PUBLISHED_ROUNDING / count if as_published else 0
    if not np.allclose(sums, 1, rtol=0, atol=max(allowed, 1e-12)):
        return False
    from scipy.sparse import csgraph, csr_array

    arrows = structure.edge_variable, children[structure.edge_factor]
    matrix = csr_array((np.ones(structure.edge_count), arrows), shape=(count, count))
    return bool(csgraph.connected_components(matrix, connection="strong")[0] == count)


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + more
