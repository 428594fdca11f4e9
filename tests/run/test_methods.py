"""What every method that seeks a fixed point has, through the one run interface."""

import pickle

import numpy as np
import pytest

import bethelab
from bethelab import InputError, RunSettings, families
from bethelab.run.frames import frame_of
from bethelab.run.methods import METHODS, STEPPED
from oracle import enumerate_graph

DETERMINISTIC = [name for name in STEPPED if not METHODS[name].samples]
every_method = pytest.mark.parametrize(
    "method", [METHODS[name] for name in DETERMINISTIC], ids=DETERMINISTIC
)


@every_method
@pytest.mark.parametrize("beta", [0.0, 0.7])
def test_the_energy_is_without_beta(method, beta):
    graph = bethelab.FactorGraph()
    graph.add_factor([graph.add_variable("x", 3)], [1.0, 2.0, 5.0])
    end = method.begin(graph, graph.freeze(beta)).best().snapshot()
    [marginal] = enumerate_graph(graph, beta).marginals
    assert end.energy == pytest.approx(-marginal @ np.log([1, 2, 5]))
    assert end.free_energy == pytest.approx(beta * end.energy - end.entropy)


@every_method
def test_the_trace_of_a_result_is_f_after_each_sweep(method):
    graph = families.grid(3, 3, J=0.5, h=0.1)
    result = method.solve(graph)
    assert (len(result.trace), result.trace[-1]) == (result.sweeps + 1, result.free_energy)
    run = method.begin(graph)
    run.seek(2 * run.sweep_length)
    assert result.trace[2] == frame_of(run).free_energy != result.free_energy


@every_method
def test_a_result_can_be_sent_to_another_process(method):
    result = method.solve(families.grid(3, 3, J=0.5, h=0.1))
    assert pickle.loads(pickle.dumps(result)).trace.tolist() == result.trace.tolist()


@every_method
def test_a_snapshot_of_another_method_is_no_warm_start(method):
    graph = families.grid(3, 3, J=0.5, h=0.1)
    cold = method.begin(graph).snapshot().beliefs.tolist()
    for name in set(STEPPED) - {method.name}:
        end = METHODS[name].begin(graph).best().snapshot()
        assert method.begin(graph, warm_start=end).snapshot().beliefs.tolist() == cold


def test_a_file_that_names_an_unknown_method_is_refused(tmp_path):
    graph = families.chain(2)
    graph.settings = RunSettings(method="guess")
    bethelab.save(graph, tmp_path / "x.bethe")
    with pytest.raises(InputError, match=r"settings: the method must be one of .*, not 'guess'"):
        bethelab.load(tmp_path / "x.bethe")
