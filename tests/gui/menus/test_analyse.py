"""The Analyse menu's gallery, and the names by which lessons and `--view` open a view."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from bethelab_gui.analyses import ANALYSES
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.menus.analyse import ViewGallery

# Every name that version 0.2.0 took, with the figure that it must lead to.
FIGURES = {
    "tree_and_loops": "Free energy by strength",
    "errors": "Beliefs against exact marginals",
    "loop_series": "Waterfall of the loop series",
    "computation_tree": "Computation tree",
    "factorisation": "Product of beliefs and truth",
    "terms": "The parts of the free energy",
    "stationarity": "A slice of the free energy",
    "landscape": "The Bethe landscape",
    "fixed_points": "The Bethe landscape",
    "convergence": "The race of schedules",
    "most_probable": "The configuration's weight by sweep",
    "ladder": "Free energy of each method",
    "regions": "Kikuchi's sum",
    "temperature": "The chosen quantity along the sweep",
    "configurations": "The stack of all weights",
    "density_of_states": "Microcanonical entropy",
    "fixed_point_map": "Cobweb",
    "curie_weiss": "Distribution of the magnetisation",
    "evidence": "Evidence as the data come in",
    "decoding": "Errors at each sweep",
    "thresholds": "EXIT curve",
    "error_rates": "Error rate against noise",
    "formula": "Clauses",
    "applications": "The application's errors by sweep",
    "sat_entropy": "Bethe entropy against α",
}
AXES = ("beta", "temperature", "field", "coupling")
PLOTTED = ("free_energy", "helmholtz", "energy", "entropy", "heat_capacity", "magnetisation")


@pytest.fixture
def gallery(lab):
    if lab.window.menuBar().isNativeMenuBar():
        pytest.skip("the system draws the menus")
    gallery = lab.window.findChild(ViewGallery)
    gallery.parentWidget().popup(QPoint())
    yield gallery
    gallery.parentWidget().close()


def test_each_view_has_a_thumbnail_of_its_own(gallery):
    buttons = [button for row in gallery.rows for button in row]
    pictures = [button.grab(button.rect().adjusted(0, 0, 0, -22)).toImage() for button in buttons]
    assert {button.analysis for button in buttons} == set(ANALYSES.values()) - {ANALYSES["errors"]}
    assert len({bytes(picture.constBits()) for picture in pictures}) == len(buttons)


def test_the_arrows_and_return_open_a_view(lab, gallery):
    gallery.setFocus()
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Right, Qt.Key.Key_Return):
        QTest.keyClick(QApplication.focusWidget(), key)
    assert lab.window.side.front_analysis == "terms" and not gallery.isVisible()


def open_lesson(lab, folder, views):
    scenes = (f"## {view}\nmodel: ring n=3 J=0.5 h=0.1\nview: {view}\n\nText.\n" for view in views)
    (folder / "old.lesson").write_text("\n".join(["# Old\n", *scenes]), "utf-8")
    lab.window.findChild(LessonPlayer).open(folder / "old.lesson")
    lab.wait(lambda: lab.window.side.front_view)


def test_every_name_of_a_stored_lesson_leads_to_its_figure(lab, tmp_path):
    assert FIGURES.keys() <= ANALYSES.keys()
    open_lesson(lab, tmp_path, FIGURES)
    for figure in FIGURES.values():
        parts = lab.window.side.front_view.findChildren(QWidget)
        assert figure in [part.accessibleName() for part in parts]
        assert lab.window.side.count() == 2
        lab.window.commands["next scene"].trigger()


def test_the_options_of_a_stored_temperature_scene_are_kept(lab, tmp_path):
    options = list(zip(AXES * 2, PLOTTED, strict=False))
    open_lesson(lab, tmp_path, [f"temperature {axis} {plotted}" for axis, plotted in options])
    for option in options:
        view = lab.window.side.front_view
        assert (view.axis.name.lower(), view.quantity.attribute) == option
        lab.window.commands["next scene"].trigger()


def test_the_hint_about_a_model_goes_while_a_view_takes_its_place(lab):
    lab.example("tree")
    hint = lab.notice
    lab.analyse("curie_weiss")
    assert hint and not lab.notice
    lab.keys("Ctrl+R")
    assert lab.notice == hint
