"""The textbook's BP against enumeration, and every form of the messages against the textbook's."""

import numpy as np
import pytest
from hypothesis import assume, given

from bethelab import RunSettings, codes, families
from bethelab.bp import textbook
from bethelab.bp.fast.likelihood_ratios import LlrMessages
from bethelab.bp.fast.ratios import RatioMessages
from bethelab.bp.fast.weights import WeightMessages
from bethelab.bp.messages import LogMessages
from bethelab.bp.run import Run
from bethelab.bp.snapshot import Snapshot
from oracle import enumerate_graph, graphs


def after(model, sweeps):
    messages = textbook.uniform_messages(model)
    for _ in range(sweeps):
        messages = textbook.sweep(model, messages)
    return messages


def assert_is_the_textbooks(snapshot, model, to_variable):
    close = {"rel": 1e-9, "abs": 1e-11}
    beliefs = [textbook.variable_belief(model, to_variable, i) for i in range(len(model.allowed))]
    assert snapshot.beliefs == pytest.approx(np.concatenate(beliefs), **close)
    assert snapshot.to_variable == pytest.approx(
        np.concatenate([[], *to_variable.values()]), **close
    )
    forms = textbook.message_form(model, to_variable), textbook.belief_form(model, to_variable)
    assert snapshot.forms == pytest.approx(forms, **close)
    to_factor = textbook.replies(model, to_variable)
    for a in range(len(model.tables)):
        expected = textbook.factor_belief(model, to_factor, a)
        assert snapshot.factor_belief(a) == pytest.approx(expected, **close)


@given(graphs(tree=True, extreme=False))
def test_the_textbook_is_exact_on_a_tree(graph):
    truth, model = enumerate_graph(graph), textbook.Model.of(graph)
    assume(truth.marginals)
    messages = after(model, graph.variable_count + 1)
    assert -textbook.belief_form(model, messages) == pytest.approx(truth.ln_z, abs=1e-10)
    assert -textbook.message_form(model, messages) == pytest.approx(truth.ln_z, abs=1e-10)
    for i, marginal in enumerate(truth.marginals):
        assert textbook.variable_belief(model, messages, i) == pytest.approx(marginal, abs=1e-12)


@given(graphs(extreme=False))
def test_a_run_on_any_graph_sends_the_textbooks_messages(graph):
    assume(enumerate_graph(graph).marginals)
    graph.beta = 0.8
    run, model = Run(graph.freeze(), RunSettings(tol=0, max_sweeps=3)), textbook.Model.of(graph)
    run.finish()
    assert_is_the_textbooks(run.snapshot(), model, after(model, 3))


GLASS = families.torus(3, 4, J=0.7, h=0.2, model="spin-glass")
POTTS = families.grid(3, 3, J=0.8, h=0.3, model="potts", states=4)
CODE = codes.send(families.regular_ldpc(24), "awgn", 1.0, seed=0)


@pytest.mark.parametrize(
    ("form", "graph"),
    [
        (RatioMessages, GLASS),
        (WeightMessages, GLASS),
        (WeightMessages, POTTS),
        (WeightMessages, CODE),
        (WeightMessages, families.ksat(12, 3.0)),
        (LlrMessages, CODE),
    ],
)
@pytest.mark.parametrize("sweeps", [1, 5])
def test_each_fast_form_sends_the_textbooks_messages_on_loops(form, graph, sweeps):
    start = form.of(Run(graph.freeze(), RunSettings()).snapshot().messages)
    (end, residuals), model = start.swept(sweeps, 0.0, -1.0), textbook.Model.of(graph)
    assert (type(end), len(residuals)) == (form, sweeps)
    assert_is_the_textbooks(Snapshot(end), model, after(model, sweeps))


@pytest.mark.parametrize("graph", [GLASS, POTTS, CODE])
@pytest.mark.parametrize("schedule", ["sequential", "residual"])
def test_logarithms_reach_a_fixed_point_of_the_textbooks_sweep(graph, schedule):
    run = Run(graph.freeze(0.4), RunSettings(schedule, tol=1e-13))
    end, weak = run.best().snapshot(), graph.copy()
    weak.beta = 0.4
    assert isinstance(end.messages, LogMessages)
    model = textbook.Model.of(weak)
    assert_is_the_textbooks(end, model, after(model, 120))
