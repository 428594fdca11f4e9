import numpy as np
import pytest

from bethelab import FactorGraph, families
from bethelab.analysis.messages import message_changes, ready_messages
from bethelab.run.frames import MessageValues


def test_a_change_is_the_total_variation():
    graph = FactorGraph()
    graph.add_factor([graph.add_variable("a", 2), graph.add_variable("b", 3)], np.ones((2, 3)))
    old = np.array([0.5, 0.5, 0.2, 0.3, 0.5])
    after = MessageValues(np.array([0.9, 0.1, 0.2, 0.3, 0.5]), np.array([0.5, 0.5, 1, 0, 0]))
    changes = message_changes(
        graph.structure, MessageValues(old, old), after, np.array([3, 0, 1, 2])
    )
    assert changes == pytest.approx([0.8, 0.4, 0, 0])


def test_a_message_is_ready_once_all_its_inputs_are_sent():
    structure = families.random_tree(9, h=0.1).structure
    unsent = np.flatnonzero(np.random.default_rng(0).random(2 * structure.edge_count) < 0.6)
    expected = [m for m in unsent if not np.isin(structure.inputs_of(m)[0], unsent).any()]
    assert 0 < len(expected) < len(unsent)
    assert ready_messages(structure, unsent).tolist() == expected
