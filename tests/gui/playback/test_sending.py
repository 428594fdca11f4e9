import pytest

import bethelab
from bethelab import families
from bethelab.bp.logs.schedules import tree_order
from bethelab.run.verdict import Phase


def test_messages_sent_in_quick_succession_work_a_tree_and_can_be_taken_back(lab):
    lab.show(families.chain(3, J=0.5, h=0.3))
    lab.player.reset()
    lab.settle()
    order = tree_order(lab.graph.structure).tolist()
    for message in order:
        lab.player.send(message)
    lab.wait(lambda: lab.player.position == len(order))
    assert lab.player.frame.verdict.phase is Phase.EXACT
    assert lab.player.frame.free_energy == pytest.approx(bethelab.exact(lab.graph).free_energy)

    lab.player.go_to(1)
    lab.settle()
    lab.player.send(order[-1])
    lab.wait(lambda: lab.player.position == 2)
    assert lab.player.frame.sent.tolist() == [order[-1]]
    assert not lab.player.at_end
