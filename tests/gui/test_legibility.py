"""What is on screen can be read: by eye, from the back of a room, and by a screen reader."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QAccessible, QFontMetricsF
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QListWidget,
    QPushButton,
    QSlider,
    QTableView,
    QWidget,
)

from bethelab import FactorGraph, families
from bethelab.analysis.notation import Notation
from bethelab.layout import ensure_positions
from bethelab_gui.analyses import ANALYSES
from bethelab_gui.base import naming
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas import lettering, marks
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS
from bethelab_gui.dialogs.family import FamilyDialog
from bethelab_gui.document import commands
from bethelab_gui.files import clipboard
from bethelab_gui.plots.free_energy import FreeEnergyPlot

TYPED_INTO = (QAbstractSpinBox, QComboBox, QLineEdit, QListWidget, QSlider, QTableView)


def nameless(root):
    def is_inner(widget):
        return isinstance(widget.parent(), QAbstractSpinBox | QComboBox | QTableView)

    def name(widget):
        if isinstance(widget, QAbstractButton):
            return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
        return widget.accessibleName()

    controls = [
        each
        for each in root.findChildren(QWidget)
        if isinstance(each, (QAbstractButton, *TYPED_INTO))
        and not (is_inner(each) or each.objectName().startswith("qt_"))
    ]
    # A button for an offer gets its words when it is shown.
    controls = [each for each in controls if each.isVisible() or type(each) is not QPushButton]
    assert controls or not root.isWindow()  # a view may be all plots
    return [f"{each} in {each.parent()}" for each in controls if not name(each)]


def test_every_control_of_the_window_and_its_views_has_an_accessible_name(lab):
    lab.show(families.chain(2))
    for name in ANALYSES:
        assert nameless(lab.window.side.open_analysis(name)) == []
        lab.window.side.close_analysis(name)
    for command in ("lesson 3", "new from family", "search commands"):
        lab.do(command)
    dialog = lab.window.findChild(FamilyDialog)
    for row in range(dialog.families.count()):
        dialog.families.setCurrentRow(row)
        assert nameless(dialog) == []
    assert nameless(lab.window) == []
    QApplication.activePopupWidget().close()
    dialog.reject()


def test_stepping_by_message_shows_the_formula_of_the_one_just_sent(lab):
    lab.example("tree")
    lab.keys("1", "Right", "Right")
    (sent,) = lab.workspace.frame.sent
    assert lab.page.inputs.cell(0, 1).words == naming.message(lab.graph, sent)
    assert lab.page.latex and not lab.document.selection
    lab.keys("3")
    assert lab.page.table.accessibleName() == "Beliefs"


@pytest.mark.parametrize("example", ["tree", "oscillation", "grid"])
def test_the_plots_captions_cross_no_curve_and_no_other_caption(lab, example):
    lab.example(example)
    lab.workspace.edit(commands.set_beta(1.2))
    lab.keys("End")
    plot = lab.window.findChild(FreeEnergyPlot)
    lab.window.grab()
    plot.redraw()
    box = plot.energy.item.vb
    captions = [
        item.textItem.sceneBoundingRect().adjusted(6, 6, -6, -6)
        for item in plot.energy.item.items
        if hasattr(item, "textItem") and item.isVisible() and "gap" not in item.toPlainText()
    ]
    assert len(captions) >= 3
    assert not any(one.intersects(other) for one, other in combinations(captions, 2))
    for name in ("ahead", "exact", "ghost"):
        xs, ys = plot.curves[name].getData()
        for x in np.linspace(xs[0], xs[-1], 300):
            point = box.mapViewToScene(QPointF(x, np.interp(x, xs, ys)))
            assert not any(caption.contains(point) for caption in captions)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (commands.set_run(max_product=True), "max-marginals"),
        (commands.set_run(start="random", seed=4), "random messages (seed 4)"),
        (commands.set_beta(0), "β = 0"),
        (commands.set_beta(-1), "Below β = 0"),
    ],
)
def test_the_readout_names_a_setting_that_changes_what_it_means(lab, command, words):
    lab.example("tree")
    assert lab.readout.note.isHidden()
    lab.workspace.edit(command)
    lab.settle()
    assert words in lab.readout.note.text()


def test_rounding_is_not_shown_as_a_free_energy(lab):
    graph = FactorGraph()
    graph.add_variable("a", 2)
    graph.add_factor(["a"], [0.5, 0.5 + 4e-15])
    lab.show(graph)
    assert lab.workspace.exact.free_energy != 0
    assert lab.readout.exact.text() == "0.0000"


def test_observed_variables_keep_their_colour_after_a_contradiction(lab):
    graph = FactorGraph()
    graph.add_variable("a", 2)
    graph.add_factor(["a"], [1, 0])
    graph.observe("a", 1)
    lab.show(graph)
    lab.keys("End")
    assert lab.workspace.beliefs is None
    on_ring = lab.pixel(lab.graph.positions[0] + [0.87 * VARIABLE_RADIUS, 0])
    assert lab.canvas.grab().toImage().pixelColor(on_ring) == theme().state(1)


def test_the_states_of_a_variable_in_a_corner_stay_in_view(lab):
    lab.show(families.chain(1))
    camera, (x, y) = lab.canvas.camera, lab.graph.positions[0]
    right, up = (np.array([camera.width, camera.height]) / 2 - 30) / camera.scale
    lab.canvas.set_camera(replace(camera, x=x + right, y=y - up))
    pills = marks.state_pills(lab.canvas.scene, 0)
    assert [QRectF(lab.canvas.rect()).contains(pill) for pill in pills] == [True, True]


def test_the_search_lists_a_command_that_needs_a_selection_but_does_not_run_it(lab):
    lab.example("tree")
    before = lab.graph
    lab.do("search commands")
    box = QApplication.activePopupWidget()
    box.field.setText("align")
    assert box.findChild(QTableView).cell(0, 1).words == "not available now"
    box.field.returnPressed.emit()
    lab.settle()
    assert lab.graph is before and not lab.notice.startswith("Something")


def test_the_search_finds_a_sign_by_the_letter_that_is_typed_for_it(lab):
    lab.do("search commands")
    box = QApplication.activePopupWidget()
    box.field.setText("4x4 Ising")
    box.field.returnPressed.emit()
    lab.settle()
    assert lab.document.title == "A 4×4 Ising grid"


def test_an_examples_hint_outlasts_new_numbers_but_not_a_new_graph(lab):
    lab.example("tree")
    lab.click(lab.variable("x1"))
    lab.keys("O")
    assert "close a loop" in lab.notice
    lab.drag(lab.variable("x5"), lab.variable("x6"))
    assert lab.window.notice.isHidden()


def test_a_new_window_fits_the_screen_with_its_title_bar(new_window):
    window = type(new_window().window)()
    assert window.height() <= window.screen().availableSize().height() - 30


def test_news_passes_by_itself(lab, monkeypatch):
    monkeypatch.setattr("bethelab_gui.panels.banners._GLANCE_MS", 1)
    lab.workspace.notices.tell("Saved")
    assert lab.notice == "Saved"
    lab.wait(lambda: not lab.notice)


def test_an_examples_hint_shows_under_the_offer_to_bring_work_back(lab):
    lab.keys("V")
    lab.example("grid")
    assert "unsaved" in lab.notice.lower()
    assert lab.window.notice.hint.isVisible()
    assert "β" in lab.window.notice.hint.text()


def test_a_large_selection_is_copied_and_pasted_in_the_background(lab, monkeypatch):
    monkeypatch.setattr(clipboard, "_MOST_NODES_AT_ONCE", 3)
    monkeypatch.setattr(clipboard, "_MOST_LETTERS_AT_ONCE", 3)
    lab.show(ensure_positions(families.chain(4)))
    lab.keys("Ctrl+A")
    clipboard.copy(lab.workspace)
    assert [job.title for job in lab.workspace.jobs.active] == ["Copying"]
    lab.settle()
    lab.keys("Ctrl+V")
    assert (lab.graph.variable_count, lab.graph.factor_count) == (8, 6)


def test_the_numbers_of_messages_never_print_over_each_other(lab, monkeypatch):
    lab.show(families.complete(5, J=0.5, h=0.1))
    lab.keys("End")
    lab.workspace.set_notation(Notation.FIELD)
    lab.keys("W")
    boxes = {}

    def note(painter, centre, words, font, *colours):
        boxes[centre.toTuple()] = box = QFontMetricsF(font).tightBoundingRect(words)
        box.moveCenter(centre)

    monkeypatch.setattr(lettering, "draw_text", note)
    lab.canvas.set_camera(replace(lab.canvas.camera, scale=150))
    lab.canvas.grab()
    assert len(boxes) > 20
    assert not any(one.intersects(other) for one, other in combinations(boxes.values(), 2))
