import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bethelab
from bethelab.formats import FORMATS, losses
from oracle import enumerate_graph, graphs


@pytest.mark.parametrize("suffix", [".uai", ".fg"])
@given(graph=graphs(extreme=False), beta=st.sampled_from([1, 0, 0.3, -2]))
def test_every_configuration_keeps_its_weight(tmp_path_factory, suffix, graph, beta):
    graph.beta = beta
    path = tmp_path_factory.getbasetemp() / f"export{suffix}"
    bethelab.save(graph, path)
    after, before = enumerate_graph(bethelab.load(path)), enumerate_graph(graph)
    assert after.log_weights == pytest.approx(before.log_weights, abs=1e-12)


@pytest.mark.parametrize("suffix", [".uai", ".fg"])
def test_floats_are_exact(tmp_path, suffix):
    graph = bethelab.FactorGraph()
    weights = [0.1, 1 / 3, 5e-324, 1.7976931348623157e308, 100, 1e16, 0, 1.05]
    graph.add_factor([graph.add_variable("0", len(weights))], weights)
    bethelab.save(graph, tmp_path / f"a{suffix}")
    assert bethelab.load(tmp_path / f"a{suffix}").factor(0).weights.tolist() == weights
    assert losses(graph, f"a{suffix}") == []


@pytest.mark.parametrize("suffix", [".uai", ".fg"])
def test_empty_model(tmp_path, suffix):
    bethelab.save(bethelab.FactorGraph(), tmp_path / f"a{suffix}")
    assert bethelab.load(tmp_path / f"a{suffix}").variable_count == 0


@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_beta_that_floats_cannot_hold_is_refused(tmp_path, weight):
    graph = bethelab.FactorGraph()
    graph.add_factor([graph.add_variable("a")], [1, weight], name="steep")
    graph.beta = 2
    with pytest.raises(bethelab.InputError, match="'steep' is beyond the range"):
        bethelab.save(graph, tmp_path / "a.uai")
    assert list(tmp_path.iterdir()) == []


def test_check_too_wide_for_a_table_is_refused(tmp_path):
    graph = bethelab.FactorGraph()
    graph.add_parity(graph.add_variables(40))
    with pytest.raises(bethelab.InputError, match=r"only full tables.*'f0'"):
        bethelab.save(graph, tmp_path / "a.fg")


@pytest.fixture
def drawn():
    graph = bethelab.FactorGraph()
    graph.add_variable('say "\\N"', ["no", "<b>&"], position=(2, 1))
    graph.add_variable("b")
    graph.add_factor([0, 1], np.eye(2), name="same")
    graph.add_clause([1], [True])
    graph.observe(0, 1)
    return graph


def test_losses_are_said(drawn):
    assert losses(drawn, "a.bethe") == []
    assert losses(drawn, "a.uai") == [
        *("names", "state names", "factor names", "positions"),
        "observations (they become factors)",
        "parity checks and clauses (they become tables)",
    ]
    assert losses(drawn, "a.dot")[0].startswith("tables")
    assert [each.suffixes for each in FORMATS if each.keeps_everything] == [(".bethe",)]


def test_dot_keeps_text_as_text(drawn, tmp_path):
    bethelab.save(drawn, tmp_path / "a.dot")
    lines = [line.strip() for line in (tmp_path / "a.dot").read_text("utf-8").splitlines()]
    assert r'v0 [label="say \"\\N\" = <b>&amp;", style=filled, pos="3,-1.5!"];' in lines
    edges = [line for line in lines if " -- " in line]
    assert edges == ["f0 -- v0;", "f0 -- v1;", "f1 -- v1 [style=dashed];"]
