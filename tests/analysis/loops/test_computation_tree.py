import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bethelab import families
from bethelab.analysis.loops.computation_tree import computation_tree
from bethelab.model.topology import is_forest
from oracle import enumerate_graph, graphs


@given(graphs(), st.integers(0, 4), st.sampled_from([1.0, 0.6]))
def test_the_exact_root_marginal_is_the_belief_of_parallel_bp(graph, sweeps, beta):
    graph.beta = beta
    tree = computation_tree(graph, graph.variable_count - 1, sweeps, 3000)
    assert is_forest(tree.unrolled().structure)
    if (belief := tree.parallel_belief()) is None:
        assert enumerate_graph(graph).ln_z == -np.inf
    else:
        assert tree.root_marginal() == pytest.approx(belief, abs=1e-9)


@pytest.mark.parametrize("sweeps", range(6))
def test_by_enumeration_on_a_frustrated_triangle(sweeps):
    tree = computation_tree(families.complete(3, J=-1.0, h=0.3), "x2", sweeps)
    assert tree.unrolled().variable_count == 1 + 2 * sweeps
    assert enumerate_graph(tree.unrolled()).marginals[0] == pytest.approx(tree.parallel_belief())


def test_it_stops_at_the_last_whole_sweep_that_fits():
    tree = computation_tree(families.complete(4), 0, 50, most_nodes=60)
    assert tree.depth == 3 and np.bincount(tree.level).tolist() == [1, 3, 3, 6, 6, 12, 12]
    assert len(tree.copies([0], [])) == 1 + 6


def test_a_tree_unrolls_to_itself():
    graph = families.random_tree(9, h=0.2)
    tree = computation_tree(graph, 3, 10**6)
    assert tree.depth == 10**6 and len(tree) == graph.variable_count + graph.factor_count
    assert tree.root_marginal() == pytest.approx(enumerate_graph(graph).marginals[3])


def test_no_two_nodes_of_a_level_share_a_column():
    tree = computation_tree(families.grid(3, 3, h=0.1), 4, 3)
    columns = tree.columns()
    assert columns[0] == 0.5
    assert all((np.diff(columns[tree.level == level]) > 0).all() for level in range(7))
