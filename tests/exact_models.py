"""Models for the tests of the exact solvers, built from arrays."""

import math

import numpy as np
import pytest

from bethelab import FactorGraph, exact
from bethelab.exact import enumeration
from bethelab.exact.answer import Budget
from bethelab.exact.elimination import solver as elimination
from bethelab.exact.pruning import prune
from bethelab.model import Kind, tables
from bethelab.progress import Meter, silent
from oracle import enumerate_graph


def variables(count, states=2):
    graph = FactorGraph()
    for index in range(count):
        graph.add_variable(str(index), states)
    return graph


def lattice_pairs(height, width, *, periodic=False):
    spins = np.arange(height * width).reshape(height, width)
    if periodic:
        ends = [(spins, np.roll(spins, 1, axis)) for axis in (0, 1)]
    else:
        ends = [(spins[:-1], spins[1:]), (spins[:, :-1], spins[:, 1:])]
    return np.concatenate([np.column_stack([a.ravel(), b.ravel()]) for a, b in ends])


def shuffled(pairs, seed=0):
    random = np.random.default_rng(seed)
    return random.permutation(random.permutation(np.max(pairs) + 1)[pairs])


def ising(pairs, coupling, field=0.0):
    graph = variables(np.max(pairs) + 1)
    graph.add_factors(pairs, tables.coupling(coupling))
    if np.any(field):
        graph.add_factors(np.arange(graph.variable_count)[:, None], tables.field(field))
    return graph


def random_tables(pairs, states=2, scale=1.0, seed=0):
    graph, random = variables(np.max(pairs) + 1, states), np.random.default_rng(seed)
    graph.add_factors(pairs, np.exp(scale * random.uniform(-1, 1, (len(pairs), states, states))))
    return graph


def random_constraints(kind, count, constraints, arity, seed=0):
    graph, random = variables(count), np.random.default_rng(seed)
    scopes = np.array([random.choice(count, arity, replace=False) for _ in range(constraints)])
    graph.add_packed(Kind(kind), [arity] * constraints, scopes, random.random(scopes.shape) < 0.5)
    return graph


def by_solver(solver, graph, marginals=True):
    """One solver's answer, on a model that pruning leaves whole."""
    return solver.solve(prune(graph.freeze()), marginals, Budget(), Meter(silent))


def by_elimination(graph):
    return by_solver(elimination, graph)


def not_by_enumeration(graph, **options):
    """What `exact` would do if the model were not tiny."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(enumeration, "is_quickest", lambda flat: False)
        return exact(graph, **options)


def assert_equals_enumeration(result, graph, beta=None):
    expected = enumerate_graph(graph, beta)
    if expected.ln_z == -math.inf:
        assert (result.status, result.ln_z, len(result.marginals)) == ("contradiction", None, 0)
        return
    assert result.status == "exact"
    assert result.ln_z == pytest.approx(expected.ln_z, rel=1e-13, abs=1e-11)
    np.testing.assert_allclose(
        result.marginals.array, np.concatenate(expected.marginals), rtol=1e-9, atol=1e-305
    )


def layered_network(width, depth, row_sums=(1, 1)):
    """A Bayesian network in which each variable has four parents in the layer before.

    Factor i is the table of variable i. Each row's sum is drawn from the range `row_sums`.
    """
    random, graph = np.random.default_rng(0), FactorGraph()
    for index in range(width * depth):
        graph.add_variable(f"x{index}", 2)
        before = index // width * width - width
        parents = (before + random.choice(width, 4, False)).tolist() if before >= 0 else []
        rows = random.dirichlet([1, 1], [2] * len(parents))
        graph.add_factor([*parents, index], rows * random.uniform(*row_sums, (*rows.shape[:-1], 1)))
    return graph
