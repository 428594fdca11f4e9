from itertools import product

import numpy as np
import pytest

import bethelab
from bethelab import Cancelled, FactorGraph, InputError, Status, families
from bethelab.analysis.decimation import Cause, Ending
from bethelab.sat.decimation import bp_decimation, sp_decimation
from bethelab.sat.formula import Formula
from bethelab.sat.local_search import local_search
from bethelab.sat.propagation import Trail

both = pytest.mark.parametrize("decimate", [bp_decimation, sp_decimation])


def violated(graph, values):
    clauses = map(graph.factor, range(graph.factor_count))
    return [
        a
        for a, clause in enumerate(clauses)
        if all(
            values[i] == negated for i, negated in zip(clause.scope, clause.negated, strict=True)
        )
    ]


def solutions(graph):
    everything = product((0, 1), repeat=graph.variable_count)
    return [states for states in everything if not violated(graph, states)]


@both
@pytest.mark.parametrize("seed", range(20))
def test_it_ends_in_a_solution_or_in_a_failure_that_is_true(decimate, seed):
    graph = families.ksat(15, 3 + seed / 8, seed=seed)
    found = decimate(graph)
    if found.solved:
        assert set(found.values) <= {0, 1}
        assert not violated(graph, found.values)
    elif found.ending is Ending.CONTRADICTION:
        assert found.clause in violated(graph, found.values)
        assert f"the clause f{found.clause} = (" in found.note
    else:
        assert found.ending is Ending.GAVE_UP
        assert "There may still be a solution" in found.note
    replayed = np.full(15, -1)
    for each in found.rounds:
        assert (replayed[each.variables] == -1).all()
        replayed[each.variables] = each.states
    assert replayed.tolist() == found.values.tolist()


def test_beliefs_solve_formulas_below_the_instability():
    for seed in range(3):
        graph = families.ksat(400, 3.5, seed=seed)
        found = bp_decimation(graph)
        assert found.solved
        assert not violated(graph, found.values)


def test_the_first_choice_is_the_most_biased_belief_and_the_estimate_is_the_bethe_count():
    graph = families.ksat(40, 2.5)
    result, first = bethelab.belief_propagation(graph), bp_decimation(graph).rounds[0]
    true = result.marginals.array[1::2]
    surest = np.abs(true - 0.5).argmax()
    assert (first.variables[0], first.states[0]) == (surest, true[surest] > 0.5)
    assert first.estimate == pytest.approx(result.ln_z, abs=1e-4)


def test_surveys_solve_a_large_formula_on_which_bp_does_not_converge():
    graph = families.ksat(5000, 4.1, seed=1)
    result = bethelab.belief_propagation(graph, schedule="parallel")
    assert result.status is Status.NOT_CONVERGED
    found = sp_decimation(graph)
    assert found.solved
    assert not violated(graph, found.values)
    assert sum(len(each.variables) for each in found.rounds if each.cause is Cause.SURVEYS) > 500
    assert found.rounds[-1].cause is Cause.LOCAL_SEARCH


@both
def test_observations_are_kept(decimate):
    graph = families.ksat(30, 2.0)
    graph.observe(3, 1)
    graph.observe(4, 0)
    found = decimate(graph)
    assert found.solved
    assert found.values[3:5].tolist() == [1, 0]
    assert graph.observations == {"x4": "true", "x5": "false"}


@both
def test_a_formula_that_unit_clauses_refute_names_its_clause(decimate):
    graph = FactorGraph()
    graph.add_variables(["a", "b"])
    graph.add_clause(["a"])
    graph.add_clause(["a", "b"], [True, False])
    graph.observe("b", 0)
    found = decimate(graph)
    assert found.ending is Ending.UNSATISFIABLE
    assert found.note == "no solution: the forced values violate the clause f0 = (a)"


@both
def test_formulas_without_clauses_and_with_parity_checks_are_solved(decimate):
    assert decimate(families.ksat(5, 0)).solved
    code = families.hamming(3)
    code.observe(0, 1)
    word = decimate(code).values
    assert [word[list(code.factor(a).scope)].sum() % 2 for a in range(3)] == [0, 0, 0]


@both
def test_a_solver_that_has_lost_clauses_is_caught_by_the_check(decimate, monkeypatch):
    fewer = Formula.of(families.ksat(50, 0))
    monkeypatch.setattr(Formula, "of", lambda _: fewer)
    assert decimate(families.ksat(50, 3.0)).note == "failed: the assignment did not pass its check"


@both
def test_it_can_be_cancelled_between_rounds(decimate):
    rounds = []

    def progress(share):
        if share > 0.02:
            raise Cancelled

    with pytest.raises(Cancelled):
        decimate(families.ksat(2000, 4.1), on_round=rounds.append, progress=progress)
    assert 0 < len(rounds) < 10


@both
def test_an_impossible_share_is_refused(decimate):
    with pytest.raises(InputError, match="share must be"):
        decimate(families.ksat(), share=2)


@pytest.mark.parametrize("seed", range(10))
def test_unit_propagation_fixes_only_what_every_solution_agrees_on(seed):
    graph = families.ksat(8, 1.2, 2, seed=seed)
    clauses = Formula.of(graph).clauses
    trail = Trail(clauses, np.full(8, -1))
    trail.choose(np.array([0]), np.array([1]))
    left = [states for states in solutions(graph) if states[0] == 1]
    if trail.conflict is not None:
        assert not left
        return
    assert all(states[i] == trail.values[i] for states in left for i in trail.order)
    satisfied, free = clauses.tally(trail.values)
    assert (satisfied | (free > 1)).all()
    assert trail.open_clauses == (~satisfied).sum()


@pytest.mark.parametrize(("K", "alpha"), [(2, 3.0), (3, 3.9), (3, 7.0), (5, 15.0)])
def test_local_search_knows_how_many_clauses_it_violates(K, alpha):
    graph = families.ksat(100, alpha, K)
    search = local_search(Formula.of(graph).clauses, max_flips=100_000)
    assert search.violated == len(violated(graph, search.states))
    assert (search.violated == 0) == (alpha in (3.9, 15.0))
    assert (search.flips == 100_000) == (search.violated > 0)
