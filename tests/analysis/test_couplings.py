import math

import numpy as np
import pytest

from bethelab import FactorGraph, families
from bethelab.analysis.couplings import couplings, fields, relative_weights

ONLY = np.array([0])


def of_table(table, beta=1.0):
    graph = FactorGraph()
    graph.add_factor([graph.add_variable(f"x{i}", n) for i, n in enumerate(np.shape(table))], table)
    return graph.freeze(beta)


@pytest.mark.parametrize("beta", [1.0, 0.3, -2.0])
def test_fields_within_a_table_do_not_change_its_coupling(beta):
    table = np.random.default_rng(0).random((2, 2))
    J = beta * math.log(table[0, 0] * table[1, 1] / (table[0, 1] * table[1, 0])) / 4
    strengths, signs = couplings(of_table(table, beta), ONLY)
    assert strengths * signs == pytest.approx([J])


@pytest.mark.parametrize(
    ("table", "strength", "sign"),
    [
        (np.exp(0.8 * np.eye(5)), 0.4, 1),
        (np.exp(-0.8 * np.eye(3)), 0.4, -1),
        (1 - np.eye(3), math.inf, -1),
        (np.eye(2), math.inf, 1),
        ([[1, 2], [3, 0]], math.inf, -1),
        (np.outer([1, 2, 3], [4, 5, 6]), 0, 0),
        ([[0, 0], [1, 3]], 0, 0),
        (np.zeros((2, 2)), 0, 0),
        (np.exp([[1, 0, -1], [-1, 0, 1]]), 1, 0),
        (np.exp([[1, 0, 0], [0, 0, 1], [0, 1, 0]]), 0.5, 0),
    ],
)
def test_the_strength_and_sign_of_a_table(table, strength, sign):
    strengths, signs = couplings(of_table(table), ONLY)
    assert (strengths[0], signs[0]) == (pytest.approx(strength), sign)


@pytest.mark.parametrize(("measure", "arity"), [(couplings, 2), (fields, 1)])
def test_checks_and_clauses_count_as_their_tables(measure, arity):
    graph = FactorGraph()
    scope = graph.add_variables(arity, 2)
    for flag in (False, True):
        graph.add_parity(scope, odd=flag)
        graph.add_clause(scope, [flag, False][:arity])
    plain, factors = graph.copy(), np.arange(4)
    for factor in range(4):
        plain.set_table(factor, graph.factor(factor).table())
    assert np.array_equal(measure(graph.freeze(), factors), measure(plain.freeze(), factors))


def test_a_field_favours_its_heaviest_state_unless_beta_is_negative():
    table = np.exp([0.5, 2.5, 1.0])
    assert np.ravel(fields(of_table(table), ONLY)) == pytest.approx([1, 1])
    assert np.ravel(fields(of_table(table, -2), ONLY)) == pytest.approx([2, 0])
    assert np.ravel(fields(of_table([0, 0]), ONLY)).tolist() == [0, 0]
    assert fields(families.chain(2).freeze(), ONLY[:0])[0].size == 0


def test_a_large_table_is_sampled():
    [(_, tables)] = relative_weights(of_table(np.ones((2,) * 9 + (40,))), ONLY, 12)
    assert max(tables.shape) <= 12 and (tables == 1).all()
