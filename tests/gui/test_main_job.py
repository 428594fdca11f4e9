import math
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QPoint

import bethelab
from bethelab import FactorGraph, families
from bethelab.families.examples import EXAMPLES
from oracle import enumerate_graph


def gap(lab):
    return lab.workspace.frame.free_energy + enumerate_graph(lab.graph).ln_z


def test_draw_a_tree_play_it_close_a_loop_and_undo(lab):
    for x, y in [(200, 300), (330, 180), (500, 200), (540, 400), (330, 450)]:
        lab.double_click(QPoint(x, y))
    for first in range(1, 5):
        lab.drag(lab.variable(f"x{first}"), lab.variable(f"x{first + 1}"))
    assert [lab.graph.factor(a).scope for a in range(4)] == [(0, 1), (1, 2), (2, 3), (3, 4)]
    assert lab.window.toolbar.badge.text() == "tree"

    # Fields at both ends make the messages move.
    for name in ("x1", "x5"):
        lab.click(lab.variable(name))
        lab.keys("H")
    lab.keys("Home")
    assert abs(gap(lab)) > 1e-3
    lab.player.set_speed(100)
    lab.keys("Space")
    lab.wait(lambda: not lab.player.playing)
    assert abs(gap(lab)) < 1e-9
    assert lab.readout.gap.text() == "0.0000"

    lab.keys("Ctrl+Z", "Ctrl+Z")
    lab.drag(lab.variable("x5"), lab.variable("x1"))
    assert lab.window.toolbar.badge.text() == "1 loop"
    assert gap(lab) == pytest.approx(math.log(1 + math.tanh(0.5) ** 5), abs=1e-9)
    assert (lab.readout.bethe.text(), lab.readout.exact.text()) == ("−4.0663", "−4.0872")
    assert lab.readout.gap.text() == "+0.0209"
    assert lab.player.ghost.message_form[-1] == pytest.approx(
        -math.log(2 * (2 * math.cosh(0.5)) ** 4)
    )

    lab.keys("Ctrl+Z")
    assert lab.window.toolbar.badge.text() == "tree"
    assert abs(gap(lab)) < 1e-9


@pytest.mark.parametrize("name", ["tree", "loop", "triangle", "grid"])
def test_an_example_has_a_hint_and_messages_that_move(lab, name):
    lab.example(name)
    assert lab.notice == next(each.hint for each in EXAMPLES if each.name == name)
    start = lab.workspace.frame
    lab.keys("End")
    assert start.position == 0
    assert abs(lab.workspace.beliefs - start.beliefs).max() > 0.02


def test_steps_scrubbing_and_the_engine_agree(lab):
    lab.example("grid")
    lab.player.set_speed(200)
    edges = lab.graph.structure.edge_count
    lab.keys("Right", "Shift+Right", "Shift+Right", "1", "Right", "Right", "Left")
    assert lab.player.position == 4 * edges + 1
    lab.keys("Shift+Left", "2")
    expected = bethelab.belief_propagation(lab.graph, schedule="parallel", tol=0, max_sweeps=2)
    assert lab.workspace.beliefs == pytest.approx(expected.marginals.array, abs=1e-12)

    timeline = lab.window.transport.timeline
    lab.drag(QPoint(20, 5), QPoint(timeline.width(), 5), on=timeline)
    assert lab.player.at_end
    assert lab.readout.exact.text() == "−15.0310"


def test_beliefs_change_only_when_the_messages_land(lab, monkeypatch):
    lab.example("tree")
    lab.player.set_speed(200)
    lab.keys("Right")
    before = lab.workspace.beliefs
    clock = SimpleNamespace(monotonic=lambda: 0.0)  # a flight that is overdue would be skipped
    monkeypatch.setattr("bethelab_gui.playback.player.time", clock)
    lab.player.step()
    lab.wait(lambda: lab.player.flight)
    assert len(lab.player.flight.frame.sent) == lab.graph.structure.edge_count
    assert lab.workspace.beliefs is before
    clock.monotonic = lambda: 1.0
    lab.settle()
    assert abs(lab.workspace.beliefs - before).max() > 0.1


def test_an_oscillation_is_named_and_one_click_cures_it(lab):
    lab.example("oscillation")
    lab.keys("End")
    assert lab.readout.verdict.text() == "Oscillating with period 2: try damping"
    lab.click(QPoint(5, 5), on=lab.readout.cure)
    assert lab.readout.verdict.text() == "Converged to a fixed point"
    assert lab.window.transport.damping.value == 0.5


def test_an_unstable_point_is_named_and_a_nudge_leaves_it(lab):
    lab.show(families.complete(4, J=1.0, h=0.0))
    lab.keys("End")
    assert "unstable: nudge it" in lab.readout.verdict.text()
    lab.keys("N", "End")
    assert lab.readout.bethe.text() == "−6.0126"


def test_a_contradiction_is_said_in_words(lab):
    graph = FactorGraph()
    graph.add_variable("a")
    graph.add_factor(["a"], [1, 0])
    graph.add_factor(["a"], [0, 1])
    lab.show(graph)
    lab.keys("End")
    assert lab.readout.verdict.text().startswith("Contradiction")
    assert [each.text() for each in (lab.readout.bethe, lab.readout.exact, lab.readout.gap)] == [
        "Z = 0",
        "Z = 0",
        "–",
    ]


def test_too_large_is_said_with_its_cost(lab):
    lab.show(families.grid(45, 45, J=0.2, h=0.1))
    assert lab.readout.exact.text() == "too large"
    assert "needs" in lab.readout.note.text()


def test_two_passes_on_a_loop_are_refused_with_a_way_out(lab):
    lab.example("loop")
    lab.do("schedule tree")
    assert lab.workspace.frame is None
    assert lab.readout.bethe.text() == "–"
    lab.click(QPoint(5, 5), on=lab.readout.cure)
    assert lab.player.at_end


def test_a_clicked_message_shows_its_formula_with_numbers(lab):
    graph = FactorGraph()
    graph.add_variable("rain", position=(0, 0))
    graph.add_variable("wet", position=(1.5, 0))
    graph.add_factor(["rain", "wet"], [[0.9, 0.1], [0.2, 0.8]])
    graph.add_factor(["rain"], [0.75, 0.25])
    graph.look = "factors"
    lab.show(graph)
    lab.keys("End")
    lab.click(lab.message(3 + 1))
    rule, numbers = lab.page.latex
    assert r"\sum_{\text{rain}}" in rule
    assert r"0.9 & 0.2\\0.1 & 0.8" in numbers
    assert r"0.725\\0.275" in numbers
    listed = [[lab.page.inputs.cell(line, field).words for field in (0, 1)] for line in range(3)]
    assert listed == [["this", "f₀ → wet"], ["uses", "rain → f₀"], ["left out", "wet → f₀"]]


def test_a_late_answer_for_an_old_graph_is_never_shown(lab):
    seen = []
    lab.workspace.answers_changed.connect(
        lambda: seen.append(
            lab.workspace.frame is None or lab.workspace.frame.flat is lab.graph.freeze()
        )
    )
    for size in (20, 3, 19, 2):
        lab.window.files.show_model(
            families.grid(size, 3 if size < 4 else size, J=0.4, h=0.1), "Grid"
        )
        lab.qtbot.wait(3)
    lab.settle()
    assert seen
    assert all(seen)
    assert lab.workspace.exact.ln_z == pytest.approx(enumerate_graph(lab.graph).ln_z)
