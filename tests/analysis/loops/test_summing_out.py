import itertools
import math

import numpy as np
import pytest
from scipy.special import logsumexp

from bethelab import InputError, families
from bethelab.analysis.loops.summing_out import SummingOut, central_variable, hang, shares
from bethelab.analysis.settling import settle
from bethelab.families.examples import example
from oracle import enumerate_graph, random_graph


def ln_z_of_what_is_left(left):
    logs = []
    for states in itertools.product(*(range(len(each)) for each in left.weights.values())):
        x = dict(zip(left.weights, states, strict=True))
        tables = (left.tables[a][tuple(x[i] for i in scope)] for a, scope in left.scopes.items())
        logs.append(sum(tables) + sum(left.weights[i][state] for i, state in x.items()))
    assert math.log(len(logs)) == pytest.approx(left.ln_term_count)
    return left.ln_constant + logsumexp(logs)


@pytest.mark.parametrize("tree", [True, False])
@pytest.mark.parametrize("seed", range(25))
def test_no_move_changes_z_from_any_root_in_any_order(seed, tree):
    graph = random_graph(seed, tree=tree, zeros=seed % 2, extreme=seed % 3 == 0, max_variables=6)
    chance, ln_z = np.random.default_rng(seed), enumerate_graph(graph).ln_z
    left = SummingOut(graph, int(chance.integers(graph.variable_count + graph.factor_count)))
    while left.leaves:
        left.sum_out(int(chance.choice(left.leaves)))
        assert ln_z_of_what_is_left(left) == pytest.approx(ln_z)
    assert (left.ln_z is None) == any(left.rooted.closes_loop)
    assert not tree or left.ln_z == pytest.approx(ln_z)


@pytest.mark.parametrize("root", range(7))
def test_the_sums_are_bps_messages_and_leave_the_roots_marginal(root):
    graph = example("tree")
    point, structure = settle(graph), graph.structure
    *sums, last = SummingOut(graph, root).finish()
    for each in sums:
        edge = structure.edge_start[each.factor] + graph.factor(each.factor).scope.index(
            each.receiver
        )
        assert shares(each.result) == pytest.approx(point.to_variable[structure.message_of(edge)])
    assert last.variable == root
    assert shares(last.weights) == pytest.approx(enumerate_graph(graph).marginals[root])


def test_a_factor_that_is_the_root_goes_last():
    last = SummingOut(example("tree"), 7 + 2).finish()[-1]
    assert (last.factor, last.result.shape) == (2, ())


@pytest.mark.parametrize("root", [0, 4, 7])
def test_the_loop_is_what_is_left(root):
    left = SummingOut(example("loop"), root)
    left.finish()
    assert (sorted(left.weights), left.neighbours(3), left.ln_z) == ([3, 4, 5], [4, 5], None)
    with pytest.raises(InputError, match="not a leaf"):
        left.sum_out(3)


def test_a_chain_hangs_from_its_middle():
    rooted = hang(families.chain(3).structure, 1)
    assert rooted.parents.tolist() == [3, -1, 4, 1, 1]
    assert rooted.points[:, 1].tolist() == [2, 0, 2, 1, 1]


def test_a_large_model_is_refused():
    with pytest.raises(InputError, match="limit"):
        SummingOut(families.chain(151))


def test_the_stages_follow_an_order_as_long_as_it_names_leaves():
    chain = families.chain(5, h=0.3)
    stages = SummingOut(chain, central_variable(chain.structure)).stages([4, 3, 1])
    assert [each.variable for each in stages[-1].sums] == [4, 3, 0, 1, 2]
    assert [len(each.weights) for each in stages] == [5, 4, 3, 2, 1, 0]
    ln_z = enumerate_graph(chain).ln_z
    assert [ln_z_of_what_is_left(each) for each in stages] == pytest.approx([ln_z] * 6)
