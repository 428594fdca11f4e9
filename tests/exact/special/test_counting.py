import subprocess

import numpy as np
import pytest

from bethelab import Cancelled, FactorGraph, exact
from bethelab.exact.special import counting
from bethelab.model import Kind
from exact_models import by_elimination, by_solver, random_constraints


def test_without_the_counter_the_note_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(counting, "find_spec", lambda name: None)
    result = exact(random_constraints(Kind.CLAUSE, 100, 400, 3))
    assert result.status == "too-large"
    assert 'pip install ".[sat]"' in result.note


class TestWithTheCounter:
    @pytest.fixture(autouse=True)
    def _needs_the_counter(self):
        pytest.importorskip("pyganak")

    @pytest.mark.parametrize("weighted", [False, True])
    def test_counts_and_marginals_equal_elimination(self, weighted):
        graph = random_constraints(Kind.CLAUSE, 9, 14, 3)
        graph.add_variable("in no clause", 2)
        graph.add_factor([4, 1, 2], [[[2, 0], [2, 2]], [[2, 2], [0, 2]]])
        if weighted:
            weights = np.exp(np.random.default_rng(0).normal(0, 20, (10, 2)))
            graph.add_factors(np.arange(10)[:, None], weights)
        counted, expected = by_solver(counting, graph), by_elimination(graph)
        assert counted.ln_z == pytest.approx(expected.ln_z, abs=1e-11)
        np.testing.assert_allclose(counted.marginals, expected.marginals, rtol=1e-10)

    def test_it_takes_over_where_elimination_is_too_large(self):
        graph = random_constraints(Kind.CLAUSE, 70, 250, 3)
        whole = exact(graph, seconds=20)
        assert "model counter" in whole.note
        assert (len(whole.marginals) == 0) == ("no marginals" in whole.note)
        halves = []
        for state in (0, 1):
            graph.observe(0, state)
            halves.append(exact(graph, marginals=False).ln_z)
        assert np.logaddexp(*halves) == pytest.approx(whole.ln_z, abs=1e-12)

    def test_a_count_past_the_largest_double_is_right(self):
        graph = FactorGraph()
        bits = [graph.add_variable(f"x{i}", 2) for i in range(1500)]
        for first in range(0, 1500, 3):
            graph.add_clause(bits[first : first + 3], [False] * 3)
        assert by_solver(counting, graph, marginals=False).ln_z == pytest.approx(500 * np.log(7))

    def test_a_formula_without_solutions_is_a_contradiction(self):
        assert exact(random_constraints(Kind.CLAUSE, 70, 600, 3)).status == "contradiction"

    def test_it_stops_at_its_budget(self):
        result = exact(random_constraints(Kind.CLAUSE, 120, 360, 3), seconds=0.3)
        assert result.status == "too-large"
        assert "model counter's budget" in result.note
        hurried = exact(random_constraints(Kind.CLAUSE, 400, 1200, 3), counter_seconds=0.3)
        assert (hurried.status, hurried.solver) == ("too-large", "model counting")

    def test_cancelling_ends_its_process(self, monkeypatch):
        started, start = [], subprocess.Popen

        def record(*arguments, **options):
            started.append(start(*arguments, **options))
            return started[-1]

        def cancel(share):
            if started:
                raise Cancelled

        monkeypatch.setattr(subprocess, "Popen", record)
        with pytest.raises(Cancelled):
            exact(random_constraints(Kind.CLAUSE, 120, 360, 3), progress=cancel)
        assert started[0].returncode not in (None, 0)
