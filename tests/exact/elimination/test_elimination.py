import itertools
import json
import math
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bethelab
from bethelab import Cancelled, FactorGraph, InputError, exact
from bethelab.exact.elimination import plan
from bethelab.model import Kind, tables
from exact_models import (
    assert_equals_enumeration,
    by_elimination,
    ising,
    lattice_pairs,
    not_by_enumeration,
    random_constraints,
    random_tables,
    shuffled,
    variables,
)
from oracle import graphs


@given(graphs(), st.sampled_from([None, 0.0, 0.3, -2.0, 40.0]))
def test_random_graphs_equal_enumeration(graph, beta):
    assert_equals_enumeration(exact(graph, beta=beta), graph, beta)
    assert_equals_enumeration(not_by_enumeration(graph, beta=beta), graph, beta)


@given(graphs(max_variables=8), st.sampled_from([1, 20, 1e9]))
def test_large_steps_and_checkpoints_equal_enumeration_on_small_graphs(graph, held):
    original = plan._there_and_back
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "SMALL_STEP", 2)
        patch.setattr(
            plan, "_there_and_back", lambda tree, steps, *_: original(tree, steps, held, 0.6)
        )
        assert_equals_enumeration(not_by_enumeration(graph), graph)


@pytest.mark.parametrize("scale", [1, 60, 690])
@pytest.mark.parametrize(("count", "states"), [(15, 2), (9, 3), (6, 5)])
def test_large_tables_equal_enumeration_at_any_range(count, states, scale):
    graph = random_tables(list(itertools.combinations(range(count), 2)), states, scale)
    graph.add_factor([0, 3], 1 - np.eye(states))
    assert_equals_enumeration(exact(graph), graph)


@pytest.mark.parametrize("seed", range(3))
def test_large_tables_with_rows_of_zeros_equal_enumeration(seed):
    graph = random_tables(np.array(list(itertools.combinations(range(16), 2))), seed=seed)
    random = np.random.default_rng(seed)
    for _ in range(12):
        graph.add_clause(random.choice(16, 2, replace=False).tolist(), [False, True])
    assert_equals_enumeration(exact(graph), graph)


def test_a_contradiction_is_found_in_large_tables():
    graph = variables(7, 6)
    graph.add_factors(list(itertools.combinations(range(7), 2)), 1 - np.eye(6))
    assert exact(graph).status == "contradiction"


@pytest.mark.parametrize("seed", range(6))
def test_long_checks_and_clauses_equal_enumeration(seed):
    graph = random_constraints(Kind.CLAUSE, 11, 9, 8 + seed % 3, seed)
    graph.add_parity(range(1, 10), odd=bool(seed % 2))
    graph.add_factors(np.arange(11)[:, None], tables.field(np.linspace(-2, 2, 11)))
    graph.observe(seed, seed // 3)
    assert_equals_enumeration(exact(graph), graph)


def test_a_clause_and_a_check_of_a_thousand_literals():
    for add, share in (("add_clause", 1 - 0.999**1000), ("add_parity", (1 + 0.998**1000) / 2)):
        graph = variables(1000)
        graph.add_factors(np.arange(1000)[:, None], [0.999, 0.001])
        getattr(graph, add)(range(1000))
        assert exact(graph).ln_z == pytest.approx(math.log(share), abs=1e-11)


def test_an_empty_graph_has_one_configuration():
    result = exact(FactorGraph())
    assert (result.method, result.status, result.ln_z) == ("exact", "exact", 0)


def test_a_long_chain_loses_no_digits():
    count = 100_000
    ln_z = exact(ising(lattice_pairs(1, count), 0.7), marginals=False).ln_z
    assert ln_z == pytest.approx(math.log(2) + (count - 1) * math.log(2 * math.cosh(0.7)), abs=1e-9)


def test_a_hub_between_strong_opposing_fields_stays_undecided():
    leaves = np.arange(1, 10_001)
    fields = np.concatenate([[0], np.where(leaves <= 5000, 30.0, -30.0)])
    result = exact(ising(np.column_stack([0 * leaves, leaves]), 7.0, fields))
    assert result.marginals["0"] == pytest.approx([0.5, 0.5], abs=1e-9)
    assert result.ln_z == pytest.approx(math.log(2) + 300_000, abs=1e-7)


def test_marginals_stay_within_a_small_memory_budget():
    graph = random_tables(shuffled(lattice_pairs(17, 30)))
    roomy = exact(graph)
    tracemalloc.start()
    tight = exact(graph, memory=2e7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e7
    np.testing.assert_allclose(tight.marginals.array, roomy.marginals.array, rtol=1e-10)
    graph.observe(5, 1)
    observed = exact(graph, marginals=False)
    assert len(observed.marginals) == 0
    assert math.exp(observed.ln_z - roomy.ln_z) == pytest.approx(roomy.marginals["5"][1])


def test_ln_z_is_given_alone_when_the_marginals_do_not_fit():
    result = exact(random_tables(lattice_pairs(18, 18)), memory=9e6)
    assert (result.status, len(result.marginals)) == ("exact", 0)
    assert "no marginals" in result.note


def test_a_grid_of_24_by_24_is_in_reach():
    graph = ising(shuffled(lattice_pairs(24, 24)), 0.4)
    by_determinant = exact(graph)
    graph.add_factor([0], [1.0, 3.0])
    result = exact(graph, marginals=False)
    assert "determinant" in by_determinant.note
    assert "elimination" in result.note
    assert result.ln_z == pytest.approx(by_determinant.ln_z + math.log(2), abs=1e-9)


@pytest.mark.parametrize(
    ("side", "budget", "cost"),
    [(32, {}, "GB"), (90, {}, "2⁹⁰ entries"), (20, {"seconds": 1e-3}, "seconds")],
)
def test_too_large_tells_the_cost(side, budget, cost):
    result = exact(ising(lattice_pairs(side, side), 0.3, 0.1), **budget)
    assert (result.status, result.ln_z, len(result.marginals)) == ("too-large", None, 0)
    assert result.note.startswith("exact needs")
    assert cost in result.note


def test_a_huge_graph_is_refused_on_the_evidence_of_a_part():
    random_pairs = np.random.default_rng(0).integers(30_000, size=(60_000, 2))
    for pairs in (shuffled(lattice_pairs(150, 150)), random_pairs):
        result = exact(ising(pairs, 0.3, 0.1))
        assert result.status == "too-large"
        assert "4,096 of the variables alone" in result.note


def test_a_long_strip_is_not_refused_for_its_size():
    """Mirror images have equal marginals, wherever the elimination starts."""
    result = exact(ising(lattice_pairs(5, 8000), 0.3, 0.1))
    up = result.marginals.array[1::2]
    np.testing.assert_allclose(up, up[::-1], rtol=1e-10)


def test_a_range_that_needs_logarithms_is_held_to_the_budget_too():
    graph = random_tables(lattice_pairs(20, 20))
    assert exact(graph, marginals=False, seconds=0.2).status == "exact"
    assert exact(graph, marginals=False, seconds=0.2, beta=1000).status == "too-large"


def test_observations_bring_a_large_model_in_reach():
    graph = ising(lattice_pairs(40, 40), 0.3, 0.1)
    for spin in range(1600):
        if spin % 5 == 0:
            graph.observe(spin, 1)
    assert exact(graph).status == "exact"


def test_the_plan_is_kept_while_only_weights_change(monkeypatch):
    searches, search = [], plan.quickest_tree
    monkeypatch.setattr(plan, "quickest_tree", lambda *given: searches.append(1) or search(*given))
    graph = ising(lattice_pairs(3, 3), 0.5, 0.1)
    assert by_elimination(graph).ln_z == pytest.approx(8.0906794664)
    graph.set_table(0, [[1, 2], [3, 4]])
    assert_equals_enumeration(not_by_enumeration(graph, beta=2), graph, 2)
    assert len(searches) == 1
    graph.set_table(0, [[1, 2], [0, 0]])
    assert_equals_enumeration(not_by_enumeration(graph), graph)
    assert len(searches) == 2


def test_progress_can_cancel_in_the_middle():
    def cancel(share):
        if 0 < share < 1:
            raise Cancelled

    with pytest.raises(Cancelled):
        exact(random_tables(lattice_pairs(23, 23)), progress=cancel)


@pytest.mark.parametrize("memory", [0, -1, math.nan, "much"])
def test_a_bad_budget_is_refused(memory):
    with pytest.raises(InputError, match="memory"):
        exact(FactorGraph(), memory=memory)


def test_importing_the_package_imports_no_solver():
    code = "import sys, bethelab; sys.exit('numba' in sys.modules or 'scipy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("solve", [exact, not_by_enumeration])
def test_the_numerical_traps(reference_data, solve):
    for case in json.loads((reference_data / "numerics/expected.json").read_text("utf-8")):
        result = solve(bethelab.load(reference_data / "numerics" / case["file"]))
        if case["ln_z"] == "-inf":
            assert result.status == "contradiction"
            continue
        assert result.ln_z == pytest.approx(case["ln_z"], abs=1e-11)
        np.testing.assert_allclose(
            result.marginals.array, np.concatenate(case["exact_marginals"]), rtol=1e-9
        )


def test_the_public_uai_and_alist_files(reference_data):
    folder = reference_data / "corpus"
    for case in json.loads((folder / "expected.json").read_text("utf-8")):
        if case["file"].startswith(("uai", "alist")):
            evidence = folder / case["evidence"] if "evidence" in case else None
            graph = bethelab.load(folder / case["file"], evidence=evidence)
            result = exact(graph, marginals="published_marginals" in case)
            assert result.ln_z == pytest.approx(case["ln_z"], abs=case.get("tolerance", 1e-9))
            if "published_marginals" in case:
                numbers = np.array((folder / case["published_marginals"]).read_text().split()[2:])
                published = numbers.astype(float).reshape(-1, 3)[:, 1:]
                np.testing.assert_allclose(result.marginals.array, published.ravel(), atol=1e-6)
