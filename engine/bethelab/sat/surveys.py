"""Survey propagation (Braunstein, Mézard and Zecchina, arXiv:cs/0212002).

The survey η(a→i) is the share of the clusters of solutions in which clause a needs variable i:

    η(a→i) = ∏_{j∈∂a∖i} r(j→a),      r(j→a) = S (1 − O) / (S + O − S O).

S is ∏ (1 − η(b→j)) over the other clauses b where j has the same sign as in a, and O is the same
product over those where it has the opposite sign. So r is the chance that j is forced against a,
given that it is not forced both ways. The kernels keep 1 − η, which stays accurate as η nears 1.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.compiled import inlined, kernel
from bethelab.model import FactorGraph, RunSettings
from bethelab.model.flat import UNOBSERVED
from bethelab.progress import Progress, silent
from bethelab.result import Status
from bethelab.sat.formula import Clauses, Formula
from bethelab.sat.propagation import Trail

TOL, MAX_SWEEPS = 1e-3, 1000
_TRIVIAL = 0.01
_UPDATES_AT_A_TIME = 1_000_000


@dataclass(frozen=True, eq=False)
class Surveys:
    """The outcome of survey propagation: only `status` and `sweeps`, unless it converged.

    `complexity` is Σ, the logarithm of the number of clusters. `forced` has a row for each
    variable: the shares of the clusters in which it is frozen to false, and to true. Surveys that
    are `trivial` have all fallen to 0: they see one cluster, with nothing frozen.
    """

    status: Status
    sweeps: int
    complexity: float | None = None
    forced: Floats | None = None
    trivial: bool | None = None


def survey_propagation(
    graph: FactorGraph,
    *,
    seed: int = 0,
    tol: float = TOL,
    max_sweeps: int = MAX_SWEEPS,
    progress: Progress = silent,
) -> Surveys:
    """Update random surveys, clause by clause, until none changes by `tol` in a sweep.

    The observations, and all that they force by unit propagation, are fixed first.
    """
    settings = RunSettings(seed=seed, tol=tol, max_sweeps=max_sweeps)
    formula = Formula.of(graph)
    trail = Trail(formula.clauses, formula.flat.observed)
    if trail.conflict is not None:
        return Surveys(Status.CONTRADICTION, 0)
    clauses, _ = formula.clauses.simplified(trail.values)
    found = iterate(clauses, random_complements(clauses, seed), settings, progress)
    if found.forced is not None:
        fixed = np.flatnonzero(trail.values != UNOBSERVED)
        found.forced[fixed, trail.values[fixed]] = 1
    return found


def random_complements(clauses: Clauses, seed: int) -> Floats:
    """A start for 1 − η, one for each literal of each clause."""
    return 1 - np.random.default_rng(seed).random(len(clauses.literals))


def iterate(
    clauses: Clauses, complements: Floats, settings: RunSettings, progress: Progress
) -> Surveys:
    """Update the 1 − η, `complements`, in place. Every clause must have two literals or more."""
    start, literals = clauses.start, clauses.literals
    products = np.empty(2 * clauses.variable_count)
    scratch = np.empty((5, np.diff(start).max(initial=0)))
    batches = np.unique(
        np.append(np.searchsorted(start, range(0, start[-1], _UPDATES_AT_A_TIME)), len(clauses))
    ).tolist()
    sweeps, change = 0, math.inf if len(clauses) else 0.0
    while sweeps < settings.max_sweeps and change >= settings.tol and len(clauses):
        _multiply(literals, complements, products)
        sweeps, change = sweeps + 1, 0.0
        for first, last in pairwise(batches):
            progress(sweeps / settings.max_sweeps)
            batch = start[first : last + 1]
            change = max(change, _update(batch, literals, complements, products, scratch))
        if change == math.inf:
            break
    if change >= settings.tol and len(clauses):
        return Surveys(Status.NOT_CONVERGED, sweeps)
    _multiply(literals, complements, products)
    return _read(clauses, complements, products, sweeps)


def _read(clauses: Clauses, complements: Floats, products: Floats, sweeps: int) -> Surveys:
    """Σ = Σᵢ ln Zᵢ + Σₐ (1 − |∂a|) ln Zₐ, with Zᵢ = S + O − S O and Zₐ = 1 − ∏ r(i→a).

    In Zᵢ the products S and O run over all the clauses of i.
    """
    plain, negated = products[0::2], products[1::2]
    sites = plain + negated - plain * negated
    with np.errstate(all="ignore"):
        shares = np.column_stack([(1 - negated) * plain, (1 - plain) * negated]) / sites[:, None]
        complexity = float(np.log(sites).sum())
    complexity += _clause_terms(clauses.start, clauses.literals, complements, products)
    if not math.isfinite(complexity):
        return Surveys(Status.NOT_CONVERGED, sweeps)
    trivial = bool(complements.min(initial=1) > 1 - _TRIVIAL)
    return Surveys(Status.CONVERGED, sweeps, 0.0 if trivial else complexity, shares, trivial)


@kernel
def _multiply(literals: Ints, complements: Floats, products: Floats) -> None:
    for literal in range(len(products)):
        products[literal] = 1.0
    for entry in range(len(literals)):
        products[literals[entry]] *= complements[entry]


@inlined
def _against(same: float, opposite: float) -> tuple[float, float]:
    """r and 1 − r."""
    scale = 1 / (same + opposite - same * opposite)
    return same * (1 - opposite) * scale, opposite * scale


@kernel
def _update(
    start: Ints, literals: Ints, complements: Floats, products: Floats, scratch: Floats
) -> float:
    """The largest change, or ∞ if the surveys have polarised beyond the range of a double."""
    cavity, against, not_against, before, not_before = 0, 1, 2, 3, 4
    change = 0.0
    for clause in range(len(start) - 1):
        first, length = start[clause], start[clause + 1] - start[clause]
        product, rest = 1.0, 0.0
        for place in range(length):
            literal = literals[first + place]
            same = products[literal] / complements[first + place]
            r, not_r = _against(same, products[literal ^ 1])
            scratch[cavity, place] = same
            scratch[against, place], scratch[not_against, place] = r, not_r
            scratch[before, place], scratch[not_before, place] = product, rest
            product, rest = product * r, rest + product * not_r
        rest = 0.0
        for place in range(length - 1, -1, -1):
            complement = scratch[not_before, place] + scratch[before, place] * rest
            if not complement > 0:
                return math.inf
            change = max(change, abs(complement - complements[first + place]))
            complements[first + place] = complement
            products[literals[first + place]] = scratch[cavity, place] * complement
            rest = scratch[not_against, place] + scratch[against, place] * rest
    return change


@kernel
def _clause_terms(start: Ints, literals: Ints, complements: Floats, products: Floats) -> float:
    total = 0.0
    for clause in range(len(start) - 1):
        rest = 0.0
        for entry in range(start[clause], start[clause + 1]):
            literal = literals[entry]
            r, not_r = _against(products[literal] / complements[entry], products[literal ^ 1])
            rest = not_r + r * rest
        total += (1 - (start[clause + 1] - start[clause])) * np.log(rest)
    return total
