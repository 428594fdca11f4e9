import numpy as np
import pytest
from scipy.stats import chisquare

import bethelab
from bethelab import Cancelled, FactorGraph, InputError, RunSettings, families
from bethelab.sampling.gibbs import GibbsRun
from oracle import enumerate_graph


def mixed_model():
    """Every kind of factor. One change at a time still reaches all that is allowed."""
    graph, random = FactorGraph(), np.random.default_rng(1)
    graph.add_variables(["a", "b", "c", "d", "e"], 2)
    graph.add_variable("f", 3)
    graph.add_factor(["a", "f", "b"], random.uniform(0.3, 2, (2, 3, 2)))
    graph.add_factor(["f", "c"], [[1, 0], [2, 1], [1, 3]])
    graph.add_factor(["f"], [1, 2, 1])
    graph.add_clause(["a", "b", "c", "d"], negated=[False, True, False, True])
    graph.add_parity(["d", "e"])
    graph.observe("e", 1)
    return graph


def glass():
    return families.grid(3, 4, J=0.3, h=0.1, model="spin-glass")


@pytest.mark.parametrize("graph", [mixed_model(), glass()], ids=["tables", "spins"])
def test_the_chains_have_the_joint_distribution(graph):
    run = GibbsRun(graph.freeze(), RunSettings(max_sweeps=25), 100_000, 0, lambda _: None)
    run.finish()
    truth, free = enumerate_graph(graph), run._model.pruned.free
    shape = graph.structure.cardinalities[free]
    cells = np.ravel_multi_index(truth.configurations[:, free].T, shape)
    expected = np.bincount(cells, np.exp(truth.log_weights - truth.ln_z), shape.prod()) * 100_000
    seen = np.bincount(np.ravel_multi_index(run._now.messages.states, shape), None, shape.prod())
    assert not seen[expected == 0].any()
    assert chisquare(seen[expected > 0], expected[expected > 0]).pvalue > 1e-3


@pytest.mark.parametrize("beta", [1.0, 0.0, -0.7])
@pytest.mark.parametrize("graph", [mixed_model(), glass()], ids=["tables", "spins"])
def test_the_marginals_are_those_of_enumeration(graph, beta):
    found = bethelab.gibbs(graph, beta=beta)
    assert (found.status, found.ln_z, found.ln_z_error) == ("converged", None, None)
    assert found.sweeps == 1000
    truth = np.concatenate(enumerate_graph(graph, beta).marginals)
    assert found.marginals.array == pytest.approx(truth, abs=0.012)


def test_parity_checks_that_freeze_the_chains_are_named():
    found = bethelab.gibbs(families.hamming(3))
    assert found.status == "not-converged"
    assert "hard constraints" in found.note


def test_chains_caught_in_two_phases_are_not_converged():
    found = bethelab.gibbs(families.torus(6, 6, J=1.5, h=0.02))
    assert (found.status, "phases" in found.note) == ("not-converged", True)


def test_a_phase_that_random_starts_never_reach_is_noticed():
    graph = families.complete(60, J=0.085, model="potts", states=10)
    assert bethelab.gibbs(graph, sweeps=100).status == "not-converged"


def test_observations_that_cannot_be_are_a_contradiction():
    graph = mixed_model()
    graph.observe("d", 0)
    assert bethelab.gibbs(graph).status == "contradiction"


def test_with_no_allowed_start_there_are_no_marginals():
    graph = FactorGraph()
    graph.add_variables(["a", "b", "c"], 2)
    for pair in ("a", "b"), ("b", "c"), ("a", "c"):
        graph.add_parity(pair, odd=True)
    found = bethelab.gibbs(graph)
    assert (found.status, len(found.marginals)) == ("not-converged", 0)


@pytest.mark.parametrize("graph", [mixed_model(), glass()], ids=["tables", "spins"])
def test_stepping_gives_the_numbers_of_the_function(graph):
    run = bethelab.begin(graph, RunSettings(method="gibbs", seed=3, max_sweeps=30))
    for position in 1, 7, 2 * run.sweep_length + 1, 5, 10**6:
        run.seek(position)
        assert run.snapshot().beliefs.sum() == pytest.approx(graph.variable_count)
    same, other = (bethelab.gibbs(graph, 30, seed=seed).marginals.array for seed in (3, 4))
    assert run.snapshot().beliefs.tolist() == same.tolist() != other.tolist()


def test_too_many_chains_are_refused_and_long_work_can_be_cancelled():
    assert bethelab.gibbs(glass(), chains=10**9).status == "too-large"

    def cancel(share):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        bethelab.gibbs(glass(), sweeps=10**9, progress=cancel)


@pytest.mark.parametrize("bad", [{"sweeps": 0}, {"chains": 0}, {"chains": 1.5}, {"seed": -1}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(InputError, match=f"{next(iter(bad))} must be"):
        bethelab.gibbs(glass(), **bad)
