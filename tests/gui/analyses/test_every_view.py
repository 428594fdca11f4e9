"""What holds for all the analyses alike, on awkward models and in awkward moments."""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QSlider,
    QWidget,
)

from bethelab import FactorGraph, codes, families
from bethelab.analysis.notation import Notation
from bethelab.analysis.temperature.scan import Curve
from bethelab.layout import ensure_positions
from bethelab_gui.analyses import ANALYSES, UNSET, Several
from bethelab_gui.analyses.thermodynamics import temperature
from bethelab_gui.analyses.view import COMPUTING
from bethelab_gui.base.jobs import busy_threads
from bethelab_gui.base.layers import DEFAULT_LAYERS
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import PRESENTING_SCALE, appearance
from bethelab_gui.document import commands, recipes
from bethelab_gui.files import prompts
from bethelab_gui.plots.caption import Caption
from bethelab_gui.plots.plot import Plot
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.table import Table
from bethelab_gui.widgets.ticks import Ticks
from bethelab_gui.widgets.tile import Tile

GESTURES = int(os.environ.get("BETHELAB_ACTIONS", "150")) // 10
ENSEMBLE_VIEWS = ("fixed_point_map", "thresholds", "error_rates", "sat_entropy")
VIEWS = [name for name, analysis in ANALYSES.items() if analysis.name == name]
MODEL_VIEWS = [name for name in VIEWS if name not in ENSEMBLE_VIEWS]


def odd_models():
    lonely, apart, impossible = FactorGraph(), FactorGraph(), families.ring(3)
    lonely.add_variable("<b>alone", 1)
    for name in "abc":
        apart.add_variable(name, 2)
    impossible.add_factor([0], [0, 0])
    wide, chance = FactorGraph(), np.random.default_rng(0)
    for name in "abc":
        wide.add_variable(name, 12)
    for pair in ("ab", "bc", "ca"):
        wide.add_factor(list(pair), chance.random((12, 12)).round())
    wide.observe(0, 1)
    frozen = families.ring(3, J=-500)
    frozen.add_factor([], 2.0)
    restless = families.complete(4, J=-1.0, h=0.3)
    return FactorGraph(), lonely, apart, impossible, wide, frozen, restless, families.hamming()


def suitable(name):
    if name == "decoding":
        return codes.send(families.regular_ldpc(12), "bsc", 0.1)
    if name == "applications":
        return families.tracking(6, positions=5)
    if name == "formula":
        return families.ksat(8, 2.0)
    graph = families.grid(2, 3, J=0.6, h=0.2)
    graph.observe(0, 1)
    return graph


def visible(view, kind):
    return [each for each in view.findChildren(kind) if each.isVisible()]


def shown(view):
    """The tiles' numbers and the tables' first rows, but for timings."""
    cells = [
        table.cell(row, column).words
        for table in visible(view, Table)
        for row in range(min(table.model().rowCount(), 4))
        for column in range(table.model().columnCount())
    ]
    words = [tile.number.text() for tile in visible(view, Tile)] + cells
    return [each for each in words if not each.endswith((" ms", " s"))]


def check_sound(lab, view):
    lab.settle()
    view.grab()
    labels = [each.text() for each in visible(view, QLabel)]
    assert COMPUTING not in labels and "…" not in labels
    assert not {"nan", "None"} & {word for words in labels + shown(view) for word in words.split()}
    assert not lab.notice


@pytest.mark.parametrize("name", MODEL_VIEWS)
def test_odd_models_and_settings_get_a_picture_or_a_sentence(lab, name):
    lab.show(FactorGraph())
    view = lab.analyse(name)
    for graph in (*odd_models(), suitable(name)):
        lab.show(graph)
        lab.player.run_to_end()
        check_sound(lab, view)
    assert view.has_answer
    for run in ({"method": "mean-field"}, {"method": "kikuchi"}, {"max_product": True}):
        lab.workspace.edit(commands.set_run(**run))
        lab.player.run_to_end()
        check_sound(lab, view)
        lab.workspace.undo()
    for notation in Notation:
        lab.workspace.set_notation(notation)
        lab.workspace.hide_exact(not lab.workspace.exact_hidden)
        check_sound(lab, view)
    lab.workspace.hide_exact(False)
    check_sound(lab, view)
    assert view.has_answer


@pytest.mark.parametrize("name", MODEL_VIEWS)
def test_edits_in_mid_computation_leave_what_a_fresh_window_shows(lab, new_window, name):
    lab.show(suitable(name))
    view = lab.analyse(name)
    for beta, pause in ((2.0, 0), (0.3, 3), (1.5, 10), (0.7, 0)):
        lab.workspace.edit(commands.set_beta(beta))
        QTest.qWait(pause)
    lab.player.run_to_end()
    lab.settle()
    shown(view)  # so that its tables hold their cells
    for variable in range(lab.graph.variable_count):
        lab.workspace.edit(commands.rename_node(Selection.of(variable), f"y{variable}"))
    lab.settle()
    fresh = new_window()
    fresh.show(lab.graph.copy())
    fresh.player.run_to_end()
    assert shown(view) == shown(fresh.analyse(name))


def test_a_window_closes_while_the_views_work_on_a_large_lattice(lab, monkeypatch):
    monkeypatch.setattr(prompts, "ask_to_save", lambda *_: False)
    lab.window.files.show_model(ensure_positions(families.grid(60, 60, J=0.4, h=0.01)), "Large")
    for name in (*VIEWS, "temperature"):
        lab.window.side.open_analysis(name)
        QTest.qWait(30)
    assert lab.workspace.jobs.active
    lab.window.close()
    lab.wait(lambda: not busy_threads())
    assert not lab.workspace.jobs.active


def opened(lab, name):
    """Its first answer is enough: some views go on for seconds."""
    lab.show(suitable(name))
    view = lab.window.side.open_analysis(name)
    lab.wait(lambda: view.has_answer)
    return view


def gesture(lab, view, chance):
    """One careless use of one of the view's controls, or an edit behind its back."""
    kinds = QAbstractButton, QComboBox, QLineEdit, QSlider, Table, Plot
    widget = chance.choice([each for kind in kinds for each in visible(view, kind)] + [None] * 2)
    if widget is None:
        graph = chance.choice([*odd_models(), families.ring(4, J=-2.0)])
        chance.choice(
            [
                lab.workspace.undo,
                lab.player.run_to_end,
                lambda: lab.workspace.edit(commands.set_beta(chance.choice([0, 0.5, 40]))),
                lambda: lab.workspace.hide_exact(not lab.workspace.exact_hidden),
                lambda: lab.window.files.show_model(ensure_positions(graph), "Odd"),
                lambda: [job.cancel() for job in list(lab.workspace.jobs.active) if job.title],
            ]
        )()
    elif isinstance(widget, QComboBox):
        widget.setCurrentIndex(chance.randrange(widget.count()))
        widget.activated.emit(widget.currentIndex())
    elif isinstance(widget, QLineEdit):
        if widget is not getattr(view, "scheduler", None):  # which would go to the network
            widget.selectAll()
            QTest.keyClicks(widget, chance.choice(["0", "1", "4", "-3", "0.2", "1e99", "x"]))
            QTest.keyClick(widget, Qt.Key.Key_Return)
    else:
        inner = widget.view if isinstance(widget, Plot) else widget
        inner = inner.viewport() if hasattr(inner, "viewport") else inner
        start, stop = (
            QPoint(chance.randint(1, inner.width()), chance.randint(1, inner.height()))
            for _ in range(2)
        )
        QTest.mouseMove(inner, start)
        QTest.mousePress(inner, Qt.MouseButton.LeftButton, pos=start)
        QTest.mouseMove(inner, stop)
        QTest.mouseRelease(inner, Qt.MouseButton.LeftButton, pos=stop)


@pytest.mark.parametrize("name", VIEWS)
def test_careless_use_breaks_nothing(lab, name, monkeypatch):
    monkeypatch.setattr(prompts, "ask_for_model", lambda *_: None)
    view, chance = opened(lab, name), random.Random(name)
    for done in range(1, GESTURES + 1):
        gesture(lab, view, chance)
        QTest.qWait(chance.choice([0, 1, 15]))
        assert "went wrong" not in lab.notice
        if done % 20 == 0:
            lab.window.files.show_model(ensure_positions(suitable(name)), "Again")


def has_name(widget):
    caption = widget.text() if isinstance(widget, QAbstractButton) else ""
    return bool(widget.accessibleName() or caption)


@pytest.mark.parametrize("name", VIEWS)
def test_controls_are_named_and_everything_fits_a_small_projector(lab, name):
    view = opened(lab, name)
    for widget in visible(view, QWidget):
        is_part = isinstance(widget, QHeaderView) or (
            isinstance(widget, QLineEdit) and widget.parent().inherits("QAbstractSpinBox")
        )
        is_control = widget.focusPolicy() != Qt.FocusPolicy.NoFocus or isinstance(widget, Plot)
        assert has_name(widget) or is_part or not is_control, widget

    view.setFixedSize(480, 560)  # the narrowest at which nothing is hidden
    QTest.qWait(20)
    assert not view.is_narrow and view.layout().minimumSize().width() <= view.width()

    appearance().set_scale(PRESENTING_SCALE)
    try:
        view.setFixedSize(593, 644)  # its share of 1024×768
        QTest.qWait(20)
        assert view.layout().minimumSize().width() <= view.width()
        assert view.layout().totalMinimumHeightForWidth(view.width()) <= view.height()
        for label in visible(view, Fitted):
            assert label.shown()[1].pixelSize() >= 24, label.text()
        for control in visible(view, QAbstractButton) + visible(view, QComboBox):
            assert control.inherits("QToolButton") or control.width() >= control.sizeHint().width()
        assert all(not table.horizontalScrollBar().maximum() for table in visible(view, Table))
    finally:
        appearance().set_scale(1)


@pytest.mark.parametrize("name", MODEL_VIEWS)
def test_an_empty_canvas_gets_one_button_that_leads_to_a_picture(lab, name):
    lab.show(FactorGraph())
    view = lab.window.side.open_analysis(name)
    assert view.builds_models or visible(view, QAbstractButton) == [view.offer]
    view.offer.click()
    lab.wait(lambda: view.has_answer)


@pytest.mark.parametrize("name", ["regions", "terms", "loop_series", "tree_and_loops"])
def test_a_view_dresses_the_canvas_only_while_it_is_in_front(lab, name):
    lab.example("grid")
    lab.analyse(name)
    assert not lab.canvas.scene.layers.messages and lab.canvas.scene.layers.legend
    lab.do("back to the run")
    assert lab.canvas.scene.layers == DEFAULT_LAYERS
    assert not (lab.workspace.underlays or lab.workspace.overlays or lab.workspace.lit)


def test_regions_are_drawn_on_a_graph_even_where_the_model_opens_as_cards(lab):
    lab.example("sprinkler")
    graph = lab.graph
    assert lab.canvas.scene.look.name == "cards"
    lab.analyse("regions")
    assert lab.canvas.scene.look.name == "factors"
    lab.do("back to the run")
    assert lab.canvas.scene.look.name == "cards" and lab.graph is graph


# Options: a scene sets every control, so what the user did earlier cannot change it.

MANUAL = Path(__file__).parents[3] / "docs" / "lesson-views.md"
SLOW = ("error_rates", "sat_entropy")  # whose controls do not wait for the answer


@pytest.fixture
def short_sweeps(monkeypatch):
    monkeypatch.setattr(temperature, "scan_values", lambda low, high, *_: [low, high])


def scene(lab, graph, name, **options):
    """As a lesson shows one."""
    lab.window.files.show_model(graph, "Scene")
    view = lab.window.side.open_analysis(name)
    view.set_options({**ANALYSES[name].defaults, **options})
    lab.wait(lambda: view.has_answer)
    if name not in SLOW:
        lab.settle()
    return view


def controls(view):
    """All but the address of a cluster, which is the user's alone and changes no number."""
    kinds = QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QSlider, Table
    return [
        widget
        for widget in view.findChildren(QWidget)
        if isinstance(widget, kinds) and not isinstance(widget.parent(), QAbstractSpinBox | Table)
        if widget is not getattr(view, "scheduler", None)
    ]


def value(widget):
    match widget:
        case Ticks():
            return widget.ticked
        case QAbstractButton():
            return widget.isChecked()
        case QComboBox():
            return widget.currentText()
        case QLineEdit():
            return widget.text()
        case Table():
            return [row.row() for row in widget.selectionModel().selectedRows()]
    return widget.value()


def disturb(widget):
    match widget:
        case Ticks():
            widget.findChildren(QAction)[-1].trigger()
        case QAbstractButton() if widget.isCheckable():
            widget.click()
        case QComboBox() if widget.count():
            widget.setCurrentIndex((widget.currentIndex() + 1) % widget.count())
            widget.activated.emit(widget.currentIndex())
        case QLineEdit():
            widget.selectAll()
            widget.insert("4")
            widget.editingFinished.emit()
        case QAbstractSpinBox():
            widget.stepUp()
        case QSlider():
            wanted = (widget.minimum() + 2 * widget.maximum()) // 3
            widget.setValue(widget.minimum() if widget.value() == wanted else wanted)
        case Table():
            widget.selectRow(1)


@pytest.mark.parametrize("name", VIEWS)
def test_the_default_options_undo_whatever_the_user_did(lab, name, short_sweeps):
    graph = ensure_positions(suitable(name))
    view = scene(lab, graph, name)
    assert view.options().keys() == ANALYSES[name].options.keys()
    widgets, options = controls(view), view.options()
    before = {widget: value(widget) for widget in widgets if widget.isVisible()}
    for order in (widgets, widgets[::-1]):
        for widget in order:
            disturb(widget)
        scene(lab, graph, name)
        changed = [w.accessibleName() or w.text() for w in before if value(w) != before[w]]
        assert not changed and view.options() == options


def written(option):
    if isinstance(option, Several):
        return f"any of {', '.join(f'`{word}`' for word in option.words)}"
    if isinstance(option, tuple):
        return ", ".join(f"`{word}`" for word in option)
    return "a number" if option == UNSET else f"`{option}`" if option != "" else "text"


def test_the_manual_lists_every_view_with_its_options():
    listed, name = {}, None
    for cells in re.findall(r"^\| *(`\w+`)? *\| *(`\w+`)? *\|(.*?)\|", MANUAL.read_text(), re.M):
        name, key, values = cells[0].strip("`") or name, cells[1].strip("`"), cells[2].strip()
        listed.setdefault(name, {}).update({key: values} if key else {})
    assert listed == {
        name: {key: written(option) for key, option in ANALYSES[name].options.items()}
        for name in VIEWS
    }


def test_a_scene_shows_only_the_methods_that_it_names(lab, short_sweeps):
    torus = ensure_positions(families.torus(3, 3))
    view = scene(lab, torus, "temperature", methods="exact,bp", to=3.0, plot="energy")
    assert set(view.plot.lines) == {Curve("exact"), Curve("bp")} and view.scan.values[-1] == 3
    words = " ".join(
        each.toPlainText()
        for each in view.plot.item.scene().items()
        if isinstance(each, Caption) and each.isVisible()
    )
    assert "Bethe" in words and "Onsager" not in words and "Kikuchi" not in words
    view.methods.items["kikuchi"].trigger()
    lab.settle()
    assert Curve("kikuchi") in view.plot.lines
    view = scene(lab, torus, "ladder", methods="mean-field")
    assert [level.method for level in view.plot.levels] == ["mean-field", "exact"]
    assert "reweighted" not in view.note.text()


def test_options_that_act_wait_for_the_answer_and_act_again_after_a_reset(lab):
    graph = ensure_positions(families.ring(4, J=0.9, h=0.1))
    for _ in range(2):
        view = scene(lab, graph, "tree_and_loops", strength=0.0)
        assert lab.graph.factor_count == graph.factor_count - 1 and not view.options_to_keep()
    view = scene(lab, graph, "stationarity", shift=0.5)
    assert view.dial.value == 0.5 and view.slope.meaning.text() == "sloping"
    view = scene(lab, graph, "landscape", across="opposed", x=0.4)
    assert view.across.currentText() == "neighbours opposed"
    assert view.path.places[0] == pytest.approx([0.4, 0], abs=0.01)
    assert scene(lab, graph, "thresholds", noise=0.45).outcome.text() == "Only MAP decodes"


def test_the_seed_follows_the_formula(lab):
    view = scene(lab, ensure_positions(recipes.make("ksat", seed=7)), "formula", decimate="bp")
    assert view.random.seed.value() == 7 and view.decimator.has_begun
    scene(lab, ensure_positions(recipes.make("ksat")), "formula")
    assert view.random.seed.value() == 0 and not view.decimator.has_begun


@pytest.mark.parametrize(
    ("model", "view"),
    [("ring n=3", "variational panel=marginals"), ("map_colouring", "applications")],
)
def test_leaving_a_scene_does_not_draw_its_answer_on_the_next_model(lab, tmp_path, model, view):
    (path := tmp_path / "one.lesson").write_text(
        f"# One\n## Scene\nmodel: {model}\nview: {view}\nexact: hidden\n"
    )
    lab.window.lesson.open(path)
    lab.settle()
    front, drawn = lab.window.side.front_view, []
    front.present(lambda _: drawn.append(lab.graph.structure), None)
    lab.example("tree")
    assert drawn and lab.graph.structure not in drawn
