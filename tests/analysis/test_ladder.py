import math
from dataclasses import replace

import numpy as np
import pytest

import bethelab
from bethelab import Result, Status, families
from bethelab.analysis.ladder import gap, ladder, worst_error
from oracle import enumerate_graph

CLASSIC = "mean-field", "bp", "kikuchi"


def test_the_rungs_are_the_methods_own_answers():
    graph = families.grid(3, 3, J=0.5, h=0.1)
    exact, truth = bethelab.exact(graph), np.concatenate(enumerate_graph(graph).marginals)
    values = -7.5920802038, -7.9617759117, -8.0902557408
    methods = bethelab.mean_field, bethelab.belief_propagation, bethelab.kikuchi
    for rung, value, method in zip(ladder(graph, methods=CLASSIC), values, methods, strict=True):
        assert rung.result.ln_z == pytest.approx(method(graph).ln_z, abs=1e-12)
        assert gap(rung.result, exact) == pytest.approx(value + 8.0906794664, abs=1e-8)
        error = np.abs(rung.result.marginals.array - truth).max()
        assert worst_error(rung.result, exact) == pytest.approx(error)
        assert rung.curve[-1] == pytest.approx([rung.result.sweeps, value])
        assert rung.seconds > 0


def test_the_models_clusters_are_used():
    graph = families.grid(3, 3, J=0.5, h=0.1)
    graph.settings = replace(
        graph.settings, clusters=(list(graph.names[:6]), list(graph.names[3:]))
    )
    *_, top = ladder(graph, methods=CLASSIC)
    assert top.result.status is Status.EXACT


def test_a_method_that_is_too_large_leaves_the_others():
    graph = families.grid(6, 6, h=0.1)
    graph.settings = replace(graph.settings, clusters=(tuple(graph.names),))
    statuses = [rung.result.status for rung in ladder(graph, methods=CLASSIC)]
    assert statuses == [Status.CONVERGED, Status.CONVERGED, Status.TOO_LARGE]


def test_the_samplers_have_rungs():
    graph = families.grid(3, 3, J=0.5, h=0.1)
    exact, (gibbs, sampled) = bethelab.exact(graph), ladder(graph, methods=("gibbs", "estimate"))
    assert gap(gibbs.result, exact) is None
    assert worst_error(gibbs.result, exact) < 0.02
    assert abs(gap(sampled.result, exact)) < 3 * sampled.result.ln_z_error
    assert sampled.curve[-1, 1] == sampled.result.free_energy


def test_gaps_without_a_number():
    exact, too_large = Result("exact", Status.EXACT, 1.0), Result("exact", Status.TOO_LARGE)
    assert gap(Result("mean-field", Status.NOT_CONVERGED), exact) == math.inf
    assert gap(Result("bp", Status.CONVERGED, 2.0), too_large) is None
    assert worst_error(Result("bp", Status.CONVERGED, 2.0), exact) is None
