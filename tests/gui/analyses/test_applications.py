"""The applications in the window: their boards, their view, and their scenes."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, QRectF, Qt, QUrl
from PySide6.QtGui import QColor, QDropEvent

import bethelab
from bethelab import families
from bethelab.families.applications import Picture, application_of
from bethelab_gui.base.theme import theme
from bethelab_gui.files import prompts
from view_driver import enter, pick, press


def opened(lab, graph):
    lab.show(graph)
    lab.keys("End")
    return lab.analyse("applications")


def drop(lab, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    lab.window.dropEvent(QDropEvent(QPointF(), *how))
    lab.settle()


def colour_at(lab, point):
    image = lab.canvas.grab().toImage()
    return image.pixelColor(lab.pixel(np.asarray(point)) * image.devicePixelRatio())


def test_a_dropped_image_is_cleaned_on_the_canvas_and_a_huge_one_refused(lab, tmp_path):
    image = Image.new("L", (30, 8), 255)
    image.paste(0, (0, 0, 15, 8))
    image.save(tmp_path / "half.png")
    drop(lab, tmp_path / "half.png")
    picture, view = application_of(lab.graph), lab.window.side.front_view
    assert view.before.meaning.text() == f"{picture.errors_before} pixels"
    row, column = np.argwhere(picture.noisy[3:, 2:12])[0] + [3, 2]
    hit = 30 * row + column
    assert colour_at(lab, lab.graph.positions[hit]).lightness() < 100
    lab.keys("Home")
    assert colour_at(lab, lab.graph.positions[hit]) == QColor("white")
    assert view.after.number.text() == "–"
    Image.new("1", (8000, 7000)).save(tmp_path / "huge.png")
    drop(lab, tmp_path / "huge.png")
    assert "50,000,000 pixels at most" in lab.notice and application_of(lab.graph) == picture


def test_a_stroke_of_the_brush_is_one_step_of_the_history(lab):
    view = opened(lab, families.picture(10))
    press(lab, view.dials.blank)
    box = view.original.box(QRectF(view.original.rect())).toRect()
    left, right = (QPoint(x, box.top() + box.height() // 4) for x in (box.left() + 2, box.right()))
    lab.drag(left, right, on=view.original)
    painted = application_of(lab.graph).original
    assert not painted[2].any() and painted[4:].all() and lab.document.modified
    lab.keys("Ctrl+Z")
    assert application_of(lab.graph).original.all()


def test_after_a_drag_the_picture_owes_nothing_to_the_values_on_the_way(lab):
    stripes = Picture.from_array(np.indices((4, 300))[1] // 9 % 2, noise=0.02, smoothness=3)
    view = opened(lab, stripes.build())
    slider = view.dials.dials["noise"].slider
    lab.drag(QPoint(9, 5), QPoint(round(0.7 * slider.width()), 5), on=slider)
    fresh = application_of(lab.graph).build()
    run = bethelab.begin(fresh, fresh.settings)
    run.seek(10**12)
    assert application_of(lab.graph).noise > 0.3
    assert lab.workspace.beliefs == pytest.approx(run.snapshot().beliefs)
    enter(lab, view.dials.dials["noise"].box, "7")
    assert "Noise must be" in lab.notice and view.dials.dials["noise"].value < 1
    pick(lab, view.dials.greys, "3 greys")
    assert lab.graph.cardinality(0) == 3 and lab.canvas.scene.look.name == "pixels"


def test_the_dog_brings_loops(lab):
    lab.example("tracking")
    lab.keys("End")
    view = lab.window.side.front_view
    assert lab.window.toolbar.badge.text() == "tree" and lab.canvas.scene.look.name == "board"
    assert view.history[-1, 1] == pytest.approx(float(view.after.number.text()), abs=0.005)
    press(lab, view.dials.dog)
    assert lab.window.toolbar.badge.text() == "59 loops"
    lab.click(lab.variable("y7"))
    assert lab.document.selection.variable == 66
    press(lab, view.dials.dog)
    press(lab, view.dials.viterbi)
    assert lab.graph.settings.max_product and lab.window.toolbar.badge.text() == "tree"


def test_a_map_is_coloured_by_a_click_and_finished_by_decimation(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(prompts, "ask_to_save", lambda *_: False)
    view = opened(lab, families.map_colouring(12, given=""))
    lab.click(lab.variable("x5"))
    assert application_of(lab.graph).given.strip(".") == "1" and lab.graph.observations
    view.decimation.go_to(view.decimation.last)
    lab.settle()
    assert view.verdict.text().startswith("Solved") and view.before.number.text() == "12 of 12"
    colours = lab.graph.freeze().observed
    assert colour_at(lab, lab.graph.positions[8]) == theme().state(colours[8])
    bethelab.save(lab.graph, tmp_path / "map.bethe")
    lab.keys("Ctrl+Z")
    assert view.decimation.value == 0 and view.before.number.text() == "1 of 12"
    lab.do("close all views")
    lab.window.files.open(tmp_path / "map.bethe")
    lab.settle()
    assert view.isVisible() and view.verdict.text().startswith("Solved")


def test_too_few_colours_end_in_a_stated_failure(lab):
    view = opened(lab, families.map_colouring(20))
    pick(lab, view.dials.colours, "3 colours")
    press(lab, view.decimate)
    lab.wait(lambda: view.verdict.property("role") == "bad")
    assert view.verdict.text().startswith(("No solution", "Failed"))


def test_a_sudoku_takes_clues_by_a_click_or_as_text(lab):
    view = opened(lab, families.sudoku(70))
    given = application_of(lab.graph).given
    cell = given.index(".")
    wrong = int(given[9 * (cell // 9) :].replace(".", "")[0])
    lab.click(lab.variable(f"r{cell // 9 + 1}c{cell % 9 + 1}d{wrong}"))
    assert view.dials.clues.text()[cell] == str(wrong)
    assert view.verdict.text().startswith("No solution")
    enter(lab, view.dials.clues, "123")
    assert "81 cells" in lab.notice
    enter(lab, view.dials.clues, given)
    assert application_of(lab.graph).given == given


def test_beats_move_the_dials_and_the_decimation(lab, tmp_path):
    scenes = (
        "## A\nmodel: picture size=8\nview: applications panel=noisy noise=0.1\nat: end\n\nA.",
        "## B\nview: applications smoothness=2\nat: end\n\nB.",
        "## C\nmodel: map_colouring countries=9\nview: applications step=99\n\nC.",
    )
    (tmp_path / "a.lesson").write_text("\n\n".join(["# Uses", *scenes]), "utf-8")
    lab.window.files.open(tmp_path / "a.lesson")
    lab.settle()
    view = lab.window.side.front_view
    assert view.figures() == [view.noisy] and application_of(lab.graph).noise == 0.1
    lab.do("next scene")
    assert (application_of(lab.graph).noise, application_of(lab.graph).smoothness) == (0.2, 2)
    lab.do("next scene")
    assert view.verdict.text().startswith("Solved") and not lab.window.lesson.is_edited


def test_the_exact_answer_waits_while_a_picture_is_in_front(lab):
    opened(lab, families.picture(size=8))
    lab.window.side.front_view.editing.change(smoothness=0.5)
    lab.settle()
    assert lab.workspace.exact is None and lab.workspace.beliefs is not None
    lab.window.side.setCurrentIndex(0)
    lab.settle()
    assert lab.workspace.exact.ln_z == pytest.approx(bethelab.exact(lab.graph).ln_z)


def test_the_view_says_when_max_product_swings_on_the_ladder(lab):
    lab.example("tracking")
    view = lab.window.side.front_view
    press(lab, view.dials.viterbi)
    assert view.note.isHidden()
    press(lab, view.dials.dog)
    lab.keys("End")
    assert list(view.warnings()) == ["Oscillating with period 2: try damping."]
    assert view.note.isVisible()


def test_a_sudoku_shows_no_empty_plot_while_it_is_decimated(lab):
    view = opened(lab, families.sudoku())
    height = view.before.height()
    view.decimate.click()
    lab.wait(view.plot.isHidden)
    view.figures()  # lays it out
    assert view.before.height() == height
    assert view.decimation.value < view.decimation.last
    view.decimation.go_to(1)
    lab.wait(lambda: view.history is not None)
    assert view.plot.isVisible() and len(view.history)
