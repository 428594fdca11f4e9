from itertools import product

import numpy as np
import pytest
from hypothesis import given

from bethelab import codes, families
from bethelab.families.examples import example
from bethelab.model.constraints import UNDECIDED, ConstraintMatrix, Satisfaction
from oracle import graphs


@given(graph=graphs(extreme=False, max_variables=5))
def test_a_factor_is_violated_where_its_weight_is_zero(graph):
    states = np.random.default_rng(0).integers(graph.structure.cardinalities)
    factors = map(graph.factor, range(graph.factor_count))
    zero = [factor.table()[tuple(states[list(factor.scope)])] == 0 for factor in factors]
    expected = np.where(zero, Satisfaction.VIOLATED, Satisfaction.SATISFIED)
    assert (ConstraintMatrix(graph.freeze()).satisfaction(states) == expected).all()


@pytest.mark.parametrize("graph", [families.hamming(), families.ksat(7, 3.0)])
def test_a_constraint_is_open_if_undecided_variables_could_go_either_way(graph):
    partial = np.array([0, 1, 1, UNDECIDED, 0, UNDECIDED, 1])
    found = ConstraintMatrix(graph.freeze()).satisfaction(partial)
    for index, satisfaction in enumerate(found):
        factor = graph.factor(index)
        choices = [[0, 1] if state == UNDECIDED else [state] for state in partial[[*factor.scope]]]
        weights = frozenset(factor.table()[states] for states in product(*choices))
        meaning = {(0,): Satisfaction.VIOLATED, (1,): Satisfaction.SATISFIED}
        assert satisfaction == meaning.get(tuple(weights), Satisfaction.OPEN)


def test_clauses_written_as_tables_keep_their_signs():
    formula = families.ksat()
    tables = formula.copy()
    for index in range(formula.factor_count):
        tables.set_table(index, formula.factor(index).table())
    matrix = ConstraintMatrix(tables.freeze())
    assert matrix.is_code_or_formula
    assert (matrix.wanted == 1 - formula.freeze().edge_negated).all()
    tables.set_table(0, formula.factor(0).table() * np.arange(1, 9).reshape(2, 2, 2))
    assert not ConstraintMatrix(tables.freeze()).is_code_or_formula


def test_what_a_channel_says_takes_no_row():
    matrix = ConstraintMatrix(codes.send(families.hamming(), "bsc", 0.1, seed=0).freeze())
    assert matrix.is_code_or_formula
    assert len(matrix.rows) == 3
    assert (matrix.priors >= 0).all()
    assert not ConstraintMatrix(example("grid").freeze()).is_code_or_formula


def test_a_tie_is_no_decision():
    matrix = ConstraintMatrix(families.hamming(2).freeze())
    beliefs = np.array([0.9, 0.1, 0.5, 0.5, 0.49, 0.51])
    assert matrix.decisions(beliefs).tolist() == [0, UNDECIDED, 1]
