import math

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from bethelab import FactorGraph, families
from bethelab.formats import to_text
from bethelab.model import Kind, presets
from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas import marks
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS
from bethelab_gui.dialogs.family import FamilyDialog
from oracle import enumerate_graph

SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def chain(lab):
    lab.show(families.chain(4, J=0.5, h=0.0))
    return lab


def couplings(graph):
    return [presets.recognise(graph.factor(a))[1] for a in range(graph.factor_count)]


def one_step(lab, gesture):
    """The gesture changes the document; one undo restores it exactly, and one redo repeats it."""
    before = to_text(lab.graph)
    gesture()
    after = to_text(lab.graph)
    assert after != before
    lab.do("undo")
    assert to_text(lab.graph) == before
    lab.do("redo")
    assert to_text(lab.graph) == after


def test_a_drag_into_the_open_moves_and_the_factors_follow(chain):
    home, frame = chain.graph.positions[0].copy(), chain.workspace.frame
    start = chain.variable("x1")
    one_step(chain, lambda: chain.drag(start, start + QPoint(0, 90)))
    assert chain.graph.positions[0] == pytest.approx(
        home + np.array([0, 90 / chain.canvas.camera.scale])
    )
    assert chain.canvas.scene.geometry.factors[0] == pytest.approx(
        chain.graph.positions[:2].mean(0)
    )
    assert chain.workspace.frame is frame


def test_escape_abandons_a_drag(chain):
    before, start = chain.graph, chain.variable("x1")
    chain.drag(start, start + QPoint(0, 90), during=lambda: chain.keys("Esc"))
    assert chain.graph is before
    assert chain.document.last_command is None


def test_a_drag_from_the_ring_grows_a_joined_variable(chain):
    ring = chain.pixel(chain.graph.positions[1] + [0, 0.88 * VARIABLE_RADIUS])
    one_step(chain, lambda: chain.drag(ring, ring + QPoint(0, 150)))
    assert chain.graph.factor(3).scope == (1, 4)


def test_a_variable_dropped_on_a_factor_attaches_and_goes_home(chain):
    positions = chain.graph.positions
    one_step(chain, lambda: chain.drag(chain.variable("x4"), chain.factor(0)))
    assert chain.graph.factor(0).scope == (0, 1, 3)
    assert (chain.graph.positions == positions).all()


def test_a_factor_joins_any_number_of_selected_variables(chain):
    for name in ("x1", "x2", "x4"):
        chain.click(chain.variable(name), SHIFT)
    one_step(chain, lambda: chain.keys("F"))
    assert chain.graph.factor(3).table().shape == (2, 2, 2)


def test_a_rubber_band_selects_and_delete_removes(chain):
    chain.drag(chain.variable("x3") + QPoint(-45, -70), chain.variable("x4") + QPoint(45, 70))
    assert chain.document.selection == Selection.of([2, 3], [2])
    one_step(chain, lambda: chain.keys("Del"))
    assert (list(chain.graph.names), chain.graph.factor_count) == (["x1", "x2"], 1)


def test_a_click_on_a_state_observes_it_on_the_canvas_and_in_the_inspector(chain):
    chain.click(chain.variable("x1"))
    pill = marks.state_pills(chain.canvas.scene, 0)[1].center().toPoint()
    one_step(chain, lambda: chain.click(pill))
    assert chain.graph.observations == {"x1": "+1"}
    assert chain.workspace.beliefs[3] == pytest.approx((1 + math.tanh(0.5)) / 2)
    chain.click_cell(chain.page.states, 0)
    assert chain.graph.observations == {"x1": "−1"}
    chain.click_cell(chain.page.states, 0)
    assert chain.graph.observations == {}


def test_renaming_in_place_keeps_markup_as_text_and_refuses_a_twin(chain):
    chain.double_click(chain.variable("x2"))
    chain.type("<b>a & b</b>")
    assert chain.graph.names[1] == "<b>a & b</b>"
    chain.keys("F2")
    chain.type("x1")
    assert "both be named 'x1'" in chain.notice
    assert chain.window.notice.words.textFormat() == Qt.TextFormat.PlainText
    assert chain.graph.names[1] == "<b>a & b</b>"


def test_a_slider_moves_the_answers_as_it_is_dragged_and_is_one_step(chain):
    chain.do("select all factors")
    slider, seen = chain.page.dial.slider, []

    def look():
        assert chain.workspace.frame.free_energy == pytest.approx(
            -enumerate_graph(chain.graph).ln_z
        )
        seen.append(chain.readout.bethe.text())

    ends = QPoint(slider.width() // 2, 5), QPoint(slider.width(), 5)
    one_step(chain, lambda: chain.drag(*ends, on=slider, during=look))
    assert len(set(seen)) == 4
    assert couplings(chain.graph) == pytest.approx([3, 3, 3])


def test_typing_in_a_cell_edits_the_table_and_sets_off_no_shortcut(chain):
    chain.click(chain.factor(0))
    chain.click_cell(chain.page.editor.grid, 0, 1)
    position = chain.player.position
    chain.keys("Down", "Left", "2")
    chain.type(",5")
    assert chain.graph.factor(0).table()[1, 0] == 2.5
    assert chain.page.presets.currentText() == "Free table"
    assert position == 0
    chain.keys("Del", "-")
    chain.type("1")
    assert "not negative" in chain.notice
    assert chain.graph.factor_count == 3
    assert chain.graph.factor(0).table()[1, 0] == 2.5


def test_a_table_of_many_axes_goes_to_a_spreadsheet_and_back_exactly(lab):
    graph = FactorGraph()
    graph.add_variables(6, 3)
    table = np.random.default_rng(1).random((3,) * 6)
    graph.add_factor(range(6), table)
    graph.add_factor(range(6), np.ones((3,) * 6))
    lab.show(graph)
    lab.select(factors=0)
    lab.page.editor.copy()
    lab.select(factors=1)
    one_step(lab, lab.page.editor.paste)
    assert (lab.graph.factor(1).table() == table).all()


def test_energies_are_pasted_as_energies(chain):
    chain.select(factors=[0, 1])
    chain.page.editor.mode.setCurrentIndex(1)
    QApplication.clipboard().setText("0\t1,5\r\ninf\t0\r\n")
    chain.page.editor.paste()
    for factor in (0, 1):
        assert chain.graph.factor(factor).table() == pytest.approx(
            np.array([[1, math.exp(-1.5)], [0, 1]])
        )


def test_copy_and_paste_work_between_windows(chain, new_window):
    chain.select(variables=[0, 1, 2])
    chain.keys("Ctrl+C")
    other = new_window()
    other.keys("Ctrl+V", "Ctrl+D")
    assert list(other.graph.names) == ["x1", "x2", "x3", "x4", "x5", "x6"]
    assert other.workspace.exact.ln_z == pytest.approx(2 * math.log(8 * math.cosh(0.5) ** 2))
    assert len(np.unique(other.graph.positions, axis=0)) == 6


def test_a_model_is_built_from_the_keyboard_alone(lab):
    lab.keys("V", "V", "V", "Ctrl+A", "F", "Esc", "]", "O", "]", "H")
    assert [lab.graph.factor(a).scope for a in range(2)] == [(0, 1, 2), (1,)]
    assert lab.graph.observations == {"x1": "−1"}
    lab.keys("[", ",", "S", "A")
    assert lab.graph.factor(0).scope == (0, 1)


def test_the_context_menu_turns_a_factor_into_a_clause(chain):
    chain.click(chain.factor(1), button=Qt.MouseButton.RightButton)
    menu = QApplication.activePopupWidget()
    kinds = next(each for each in menu.findChildren(QMenu) if each.title() == "Turn into")
    kinds.aboutToShow.emit()
    menu.close()
    next(action for action in kinds.actions() if action.text() == "Clause").trigger()
    assert chain.graph.factor(1).kind is Kind.CLAUSE


def test_the_wheel_zooms_about_the_pointer(chain):
    spot, scale = chain.variable("x2"), chain.canvas.camera.scale
    buttons = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(QPointF(spot), QPointF(), QPoint(), QPoint(0, 360), *buttons, False)
    QApplication.sendEvent(chain.canvas, event)
    assert chain.canvas.camera.scale > 1.5 * scale
    assert (chain.variable("x2") - spot).manhattanLength() <= 2


def test_finding_by_name_selects_and_brings_into_view(lab):
    lab.show(families.grid(70, 70, J=0.1, h=0.1))
    lab.keys("Ctrl+F")
    QTest.keyClicks(field := QApplication.activePopupWidget().field, "X123")
    QTest.keyClick(field, Qt.Key.Key_Return)
    assert lab.document.selection.variable == 122
    assert (lab.variable("x123") - lab.canvas.rect().center()).manhattanLength() < 40


def test_aligning_and_laying_out_are_one_step_each(lab):
    lab.example("tree")
    one_step(lab, lambda: lab.do("layout circle"))
    lab.select(variables=[0, 1, 2])
    one_step(lab, lambda: lab.keys("R"))
    assert np.ptp(lab.graph.positions[:3, 1]) == 0


def test_the_family_dialog_builds_what_it_previews_and_refuses_the_impossible(lab):
    lab.do("new from family")
    dialog = lab.window.findChild(FamilyDialog)
    names = [family.name for family in families.FAMILIES]
    for line in range(len(names)):
        dialog.families.setCurrentRow(line)
        lab.settle()
        assert "variables" in dialog.status.text()
    dialog.families.setCurrentRow(
        next(i for i, f in enumerate(families.FAMILIES) if "sat" in f.name)
    )
    dialog.fields["K"].setValue(900)
    lab.settle()
    assert not dialog.create_button.isEnabled()
    dialog.families.setCurrentRow(names.index("ring"))
    for name, value in {"n": 5, "J": 0.5, "h": 0}.items():
        dialog.fields[name].setValue(value)
    dialog.create_button.click()
    lab.settle()
    assert lab.readout.exact.text() == "−4.0872"
