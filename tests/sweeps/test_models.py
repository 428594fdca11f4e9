import math

import numpy as np
import pytest

import bethelab
from bethelab import InputError, families
from oracle import enumerate_graph


def test_a_family_is_swept_over_its_parameters_seeds_and_beta():
    rows = bethelab.sweep(
        "ring", J=[0.5, -1], n=4, model="spin-glass", seed=range(2), beta=np.array([0.5, 2.0])
    )
    assert len(rows) == 16 and list(rows[0])[:4] == ["beta", "method", "status", "ln_z"]
    for row in rows:
        graph = families.ring(4, J=row["J"], model="spin-glass", seed=row["seed"])
        if row["method"] == "exact":
            assert row["ln_z"] == pytest.approx(enumerate_graph(graph, row["beta"]).ln_z)
        else:
            couplings = row["beta"] * graph.freeze().log_weights[::4]
            assert row["ln_z"] == pytest.approx(np.log(2 * np.cosh(couplings)).sum())


def test_a_graph_keeps_its_own_beta_observations_and_clusters():
    graph = families.grid(3, 3, h=0.1)
    graph.beta, graph.settings = 0.7, bethelab.RunSettings(clusters=(tuple(graph.names),))
    graph.observe("x1", 0)
    kikuchi, bounds = bethelab.sweep(graph, methods=["kikuchi", "bounds"])
    ln_z = enumerate_graph(graph).ln_z
    assert (kikuchi["status"], kikuchi["ln_z"]) == ("exact", pytest.approx(ln_z, abs=1e-12))
    assert bounds["ln_z_lower"] == bounds["ln_z_upper"] == pytest.approx(ln_z, abs=1e-9)


def test_a_file_resumes_only_for_the_same_model_and_options(tmp_path):
    out, graph = tmp_path / "out.csv", families.ring(5)
    rows = bethelab.sweep(graph, beta=[0, 1], out=out)
    graph.rename("x1", "renamed")
    assert bethelab.sweep(graph, beta=[0, 1], out=out) == rows
    observed = graph.copy()
    observed.observe(0, 1)
    for other, options in (
        (families.ring(5, J=0.6), {}),
        (observed, {}),
        (graph, {"max_sweeps": 9}),
    ):
        with pytest.raises(InputError, match="another model, or of other options"):
            bethelab.sweep(other, beta=[0, 1], out=out, **options)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("ring", {"size": 3}, "ring has no parameter 'size'"),
        ("ring", {"n": [3, 0]}, "n must be a whole number"),
        ("ring", {"beta": []}, "beta has no values"),
        ("ring", {"beta": math.nan}, "beta must be a number"),
        ("ring", {"methods": "bethe"}, "method must be one of"),
        ("rign", {}, "no family 'rign'"),
        (3, {}, "a graph or a family's name"),
        (families.ring(), {"J": 1}, "built already has no parameter 'J'"),
    ],
)
def test_bad_arguments_are_refused_before_a_file_is_made(tmp_path, source, options, cause):
    with pytest.raises(InputError, match=cause):
        bethelab.sweep(source, out=tmp_path / "out.csv", **options)
    assert not any(tmp_path.iterdir())
