"""Messages sent by hand, against the textbook's updates and enumeration."""

import numpy as np
import pytest

import bethelab
from bethelab import InputError, RunSettings, Status, families
from bethelab.bp.logs.schedules import tree_order
from bethelab.bp.working import working
from bethelab.run.interventions import Intervention, in_force
from oracle import enumerate_graph, random_graph


@pytest.mark.parametrize("seed", range(12))
def test_a_tree_worked_inwards_and_outwards_ends_exact(seed):
    graph = random_graph(seed, tree=True)
    run, truth = bethelab.begin(graph), enumerate_graph(graph)
    for message in tree_order(graph.structure):
        run.send(message)
    result = run.result(graph)
    if truth.marginals:
        assert result.status is Status.EXACT
        assert result.ln_z == pytest.approx(truth.ln_z)
        np.testing.assert_allclose(result.marginals.array, np.concatenate(truth.marginals))
    else:
        assert result.status is Status.CONTRADICTION


def test_a_tree_is_not_called_exact_while_a_message_is_missing():
    graph = families.chain(4, J=0.5, h=0.3)
    run = bethelab.begin(graph)
    for message in tree_order(graph.structure)[:-1]:
        run.send(message)
    assert run.result(graph).status is Status.NOT_CONVERGED
    assert run.unsent().tolist() == [tree_order(graph.structure)[-1]]


@pytest.mark.parametrize("schedule", ["parallel", "sequential", "residual", "auto"])
@pytest.mark.parametrize("seed", range(4))
def test_any_history_replays_alike_and_still_converges(schedule, seed):
    graph, random = families.grid(2, 3, J=0.4, h=0.2), np.random.default_rng(seed)
    settings, edges = RunSettings(schedule, damping=0.25), graph.structure.edge_count
    run, history, seen = bethelab.begin(graph, settings), [], {}
    for _ in range(25):
        run.explore(0)
        run.seek(run.position + random.choice([0, 0, 0, -3, 7, 4 * edges]))
        at, message = run.position, int(random.integers(2 * edges))
        seen = {position: logs for position, logs in seen.items() if position < at}
        if random.random() < 0.2:
            history.append(Intervention(at))
            run.nudge()
            continue
        history.append(Intervention(at, message))
        expected = working(run.snapshot(), message, settings).damped
        run.send(message)
        now = run.snapshot()
        sent = now.to_factor if message < edges else now.to_variable
        np.testing.assert_allclose(sent[graph.structure.message_of(message % edges)], expected)
        assert (run.position, run.sent_between(at, at + 1).tolist()) == (at + 1, [message])
        seen[at + 1] = now.log_to_variable
    again = bethelab.begin(graph, settings)
    again.repeat(in_force(history))
    for each in (run, again):
        for position in random.permutation(list(seen)):
            each.seek(position)
            assert np.array_equal(each.snapshot().log_to_variable, seen[position])
        each.finish()
        assert each.result(graph).ln_z == pytest.approx(bethelab.belief_propagation(graph).ln_z)


def test_a_method_without_messages_refuses():
    with pytest.raises(InputError, match="no messages"):
        bethelab.begin(families.ring(4), RunSettings(method="mean-field")).send(0)
