import networkx as nx
import numpy as np
import pytest

from bethelab import families
from bethelab.families.examples import example
from bethelab.layout.neighbourhoods import neighbourhood


def tanner_graph(structure):
    factors = structure.edge_factor + structure.variable_count
    return nx.Graph(zip(structure.edge_variable.tolist(), factors.tolist(), strict=True))


@pytest.mark.parametrize(
    "graph",
    [families.hamming(), families.regular_ldpc(3000), families.ksat(300, 1.0), example("loop")],
)
@pytest.mark.parametrize("root", [0, 3, 6])
def test_the_loop_is_a_cycle_and_none_closes_sooner(graph, root):
    structure = graph.structure
    tree, plain = neighbourhood(structure, root), tanner_graph(structure)
    radius = next(r for r in range(99) if not nx.is_tree(nx.ego_graph(plain, root, r)))
    assert tree.reach == radius == tree.levels[tree.loop[0]] == tree.levels[tree.loop[-1]]
    nodes = (tree.originals + tree.levels % 2 * structure.variable_count)[tree.loop].tolist()
    assert nodes[0] == nodes[-1]
    assert nx.is_simple_path(plain, nodes[1:])
    edges = tree.loop_edges
    ends = zip(structure.edge_variable[edges], structure.edge_factor[edges], strict=True)
    assert [(v, a + structure.variable_count) for v, a in ends] == [
        tuple(sorted(pair)) for pair in nx.utils.pairwise(nodes)
    ]


def test_a_large_neighbourhood_is_pruned_and_nothing_stands_inside_the_loop():
    tree = neighbourhood(families.regular_ldpc(20_000).structure, 0, most_nodes=60)
    assert np.bincount(tree.levels)[:5].tolist() == [1, 3, 15, 30, 2]
    children = np.bincount(tree.parents[1:], minlength=len(tree.levels))
    assert (children + tree.hidden == np.where(tree.levels % 2, 5, 2))[1:].all()
    leaves = np.flatnonzero(children == 0)
    in_order = leaves[np.argsort(tree.across[leaves])].tolist()
    assert in_order.index(tree.loop[0]) + 1 == in_order.index(tree.loop[-1])


def test_a_tree_has_no_loop_and_a_long_ring_none_within_reach():
    tree = neighbourhood(families.chain(3).structure, 0)
    assert (len(tree.loop), tree.reach, len(tree.levels)) == (0, None, 5)
    ring = neighbourhood(families.ring(100).structure, 0)
    assert (len(ring.loop), ring.reach) == (0, 16)
