"""The keyboard, the menus and the dialogs of the main window."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bethelab import FactorGraph, families, save
from bethelab.run.methods import METHODS
from bethelab_gui.analyses import ANALYSES
from bethelab_gui.base.jobs import Job
from bethelab_gui.canvas import lettering
from bethelab_gui.dialogs.family import FamilyDialog
from bethelab_gui.document import commands, document


def test_tab_goes_from_the_canvas_through_an_open_view_to_the_transport(lab):
    lab.example("loop")
    view, window, visited = lab.analyse("temperature"), lab.window, []
    lab.canvas.setFocus()
    regions = {"view": view, "transport": window.transport, "toolbar": window.toolbar}
    for _ in range(60):
        lab.keys("Tab")
        if lab.canvas.hasFocus():
            break
        focus = QApplication.focusWidget()
        visited += [name for name, region in regions.items() if region.isAncestorOf(focus)]
    assert list(dict.fromkeys(visited)) == list(regions)


def test_when_work_ends_the_focus_goes_from_its_cancel_button_to_the_next_stop(lab):
    lab.example("loop")
    lab.analyse("errors")
    ended, cancel = threading.Event(), lab.window.activity.cancel
    Job(lab.workspace.jobs, "Working").start(lambda _: ended.wait(), lambda _: None)
    lab.wait(cancel.isVisible)
    cancel.setFocus()
    ended.set()
    lab.settle()
    assert QApplication.focusWidget() is lab.window.side.tabBar()


def test_a_control_of_a_view_keeps_the_focus_through_slow_work(lab):
    lab.example("loop")
    view, ended = lab.analyse("stationarity"), threading.Event()
    view.dial.slider.setFocus()
    view.compute(lambda _: ended.wait(), lambda _: None)
    lab.wait(view.message.isVisible)
    ended.set()
    lab.settle()
    assert QApplication.focusWidget() is view.dial.slider


def test_the_tabs_stay_put_while_any_view_is_open(lab):
    lab.example("loop")
    side, narrow = lab.window.side, lab.window.side.width()
    lab.analyse("temperature")
    wide = side.width()
    lab.do("back to the run")
    assert side.width() == wide > narrow
    side.close_analysis("temperature")
    assert side.width() == narrow


@pytest.mark.parametrize("typed", ["0.25", "0,25", "1/4"])
def test_a_familys_number_takes_either_decimal_mark(lab, typed):
    dialog = FamilyDialog(lab.window, lab.window.files)
    dialog.fields["J"].selectAll()
    QTest.keyClicks(dialog.fields["J"], typed)
    dialog.create_button.click()
    lab.settle()
    assert np.log(lab.graph.factor(0).table()[0, 0]) == pytest.approx(0.25)


def test_a_symmetric_drawing_says_what_would_break_the_symmetry(lab):
    lab.keys("V", "V", "Ctrl+A", "F")
    assert "press H" in lab.canvas.advice
    lab.select(variables=0)
    lab.keys("H")
    assert lab.canvas.advice == ""


def test_the_overview_gives_each_likeliest_state_and_its_probability(lab):
    graph = FactorGraph()
    graph.add_variable("rain", ["no", "yes"])
    graph.add_factor(["rain"], [1, 3])
    lab.show(graph)
    assert lab.page.table.cell(0, 2).words == "a tie"
    lab.keys("End")
    assert [lab.page.table.cell(0, column).words for column in (2, 3)] == ["yes", "0.750"]


def test_long_names_get_letters_in_a_formula_and_do_not_widen_the_inspector(lab):
    graph = FactorGraph()
    graph.add_variables(["W" * 200, "X"])
    graph.add_factor([0, 1], [[1, 2], [3, 4]], name="P(a | b)")
    lab.show(graph)
    lab.select(messages=2)
    assert lab.page.latex[0].startswith(r"m_{φ\to Y}(Y) \propto \sum_{X} φ(Y,X)")
    assert "φ is P(a | b)" in lab.page.key.text().replace("\xa0", " ")
    assert lab.window.side.inspector.horizontalScrollBar().maximum() == 0


def test_a_long_runs_first_sweeps_keep_room_on_the_timeline(lab):
    lab.example("loop")
    lab.workspace.edit(commands.set_run(tol=0, max_sweeps=5000))
    lab.keys("End")
    timeline = lab.window.transport.timeline
    for notch in (timeline.maximum() // 10, timeline.maximum() // 2, timeline.maximum()):
        timeline.setValue(notch)
        lab.settle()
        assert timeline.value() == notch
        assert lab.player.at_end == (notch == timeline.maximum())
        assert (lab.workspace.frame.sweeps < 100) == (notch < timeline.maximum() // 5)


@pytest.mark.parametrize(
    ("method", "words"),
    [("bp", "by message"), ("mean-field", "by variable"), ("kikuchi", "by sweep")],
)
def test_the_smallest_step_is_named_as_the_method_takes_it(lab, method, words):
    lab.example("grid")
    lab.keys("1")
    lab.do(f"method {method}")
    assert lab.window.transport.unit.currentText() == words


def test_zooming_by_key_keeps_the_selection_where_it_is(lab):
    lab.example("tree")
    lab.select(variables=0)
    before = lab.variable("x1")
    lab.keys("+", "+")
    assert (lab.variable("x1") - before).manhattanLength() <= 2


def test_the_history_forgets_its_oldest_steps_but_not_that_there_is_work(lab, monkeypatch):
    monkeypatch.setattr(document, "HISTORY_BYTES", 0)
    lab.keys(*"V" * 8)
    while lab.document.last_command:
        lab.workspace.undo()
    assert (lab.graph.variable_count, lab.document.modified) == (3, True)


def test_a_bracket_typed_with_altgr_stays_in_the_field(lab):
    lab.keys("V", "I")
    event = QKeyEvent(
        QEvent.Type.ShortcutOverride, Qt.Key.Key_BracketLeft, Qt.KeyboardModifier.AltModifier, "["
    )
    event.ignore()
    QApplication.sendEvent(QApplication.focusWidget(), event)
    assert event.isAccepted()


def test_a_file_opens_on_its_answers(lab, tmp_path):
    save(families.ring(4, h=0.3), tmp_path / "ring.bethe")
    lab.window.files.open(tmp_path / "ring.bethe")
    lab.settle()
    assert lab.player.at_end


def test_the_oldest_views_make_way_so_that_every_tab_stays_in_sight(lab):
    side = lab.window.side
    for name in list(ANALYSES)[:8]:
        side.open_analysis(name)
    assert side.front_analysis == name
    assert side.tabBar().sizeHint().width() <= side.width()
    lab.do("close all views")
    assert side.count() == 1


def test_the_limit_on_sweeps_follows_the_method_unless_it_was_chosen(lab):
    lab.do("method kikuchi")
    assert lab.graph.settings.max_sweeps == METHODS["kikuchi"].max_sweeps
    lab.do("max_sweeps 100")
    lab.do("method bp")
    assert lab.graph.settings.max_sweeps == 100


@pytest.mark.parametrize("dragged", [False, True])
def test_a_graph_that_was_wholly_in_view_stays_so_when_a_view_opens(lab, dragged):
    lab.example("tree")
    start = lab.variable("x3")
    lab.drag(start, start + QPoint(0, 40 * dragged))
    lab.analyse("errors")
    assert all(lab.canvas.rect().contains(lab.variable(name)) for name in lab.graph.names)


def test_a_crowded_observed_variable_still_says_its_state(lab, monkeypatch):
    graph = FactorGraph()
    for x, name in enumerate(["pressure", "shuntway", "volumina", *"abcdefghijkl"]):
        graph.add_variable(name, ["lowest", "highest"], position=(x, 0))
    graph.observe("shuntway", 1)
    lab.show(graph)
    drawn = []
    monkeypatch.setattr(lettering, "draw_text", lambda _, __, words, *___: drawn.append(words))
    lab.canvas.fit()
    lab.canvas.grab()
    assert "shuntway = highest" in " ".join(drawn)


def test_a_table_shows_all_its_rows_when_presenting_begins(lab):
    lab.example("tree")
    lab.select(factors=0)
    lab.keys("F5", "T")
    grid = lab.page.editor.grid
    assert grid.viewport().height() >= 2 * grid.rowHeight(0)


def test_a_wide_window_goes_back_to_half_a_screen_in_one_step(lab):
    lab.window.resize(960, 700)
    lab.settle()
    assert lab.window.width() == 960
