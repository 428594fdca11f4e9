"""Presenting: a large picture that holds still, a short caption, the clicker, and the pen."""

import re

import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QScrollBar

from bethelab import families
from bethelab_gui.base.theme import theme
from bethelab_gui.lessons.blocks import answer_blocks, scene_blocks
from bethelab_gui.lessons.prose_view import ProseView
from bethelab_gui.stage.ink import RED

LESSON = """# Mine
## A pair
model: chain n=2 J=0.5 h=0.2
then: step 2
exact: hidden
First words.

Second words.
question: Is the gap positive?
choice: Yes | {gap} > 0
choice: No | {gap} = 0
working: It is a tree.
## A ring
model: ring n=4
at: end
Done.
"""


def present(lab, width=1280, height=720):
    lab.keys("F5")
    lab.window.showNormal()
    lab.window.resize(width, height)
    lab.settle()
    return lab.window.stage_switch.stage


def open_lesson(lab, folder, source=LESSON):
    (folder / "mine.lesson").write_text(source, "utf-8")
    lab.window.files.open(folder / "mine.lesson")
    lab.settle()


def squeezed(words):
    return re.sub(r"[\s\u200b]", "", words)


def picture_of(lab, stage):
    """Where the canvas and what stands beside it lie, and what the canvas sees."""
    parts = [each for each in (lab.canvas, lab.window.side, stage.column) if each.isVisible()]
    return [each.geometry() for each in parts], lab.canvas.camera


@pytest.mark.parametrize("number", range(1, 15))
def test_the_clicker_shows_every_word_of_a_lesson_under_a_large_still_picture(lab, number):
    stage, lesson, whole = present(lab), lab.window.lesson, ProseView()
    lab.player.animated = False
    lab.open_lesson(number)
    scenes = enumerate(lesson.lesson.scenes)
    for place in [(index, beat) for index, scene in scenes for beat in range(len(scene.beats))]:
        stage.clicker.forward() if any(place) else None
        lab.player.set_speed(256)
        lab.wait(lambda: set(lesson.scene.requests) <= set(lesson.numbers.values))
        lab.workspace.hide_exact(False)  # so that the numbers on the pages stay the same
        lab.wait(lambda: lab.workspace.frame and lab.workspace.settled)
        boxes, _ = first = picture_of(lab, stage)
        assert sum(box.width() * box.height() for box in boxes) >= 0.6 * 1280 * 720
        assert all(QRect(0, 0, 1280, 720).contains(box) for box in boxes)
        stage.caption.refresh()
        seen, values = {}, dict(lesson.numbers.values)
        while True:
            seen.setdefault(stage.caption.place, stage.caption.toPlainText())
            assert stage.caption.text_height <= stage.caption.viewport().height()
            assert picture_of(lab, stage) == first
            if not (stage.caption.has_more or lesson.holds_back or stage.clicker.next_move):
                break
            stage.clicker.forward()
            lab.wait(lambda: not lab.player.flight)
        assert (lesson.index, lesson.beat) == place
        blocks = scene_blocks(lesson) + (
            answer_blocks(lesson.question, values) if lesson.question else []
        )
        whole.resize(10_000, 100)
        whole.write(blocks, values, exact_hidden=False)
        assert squeezed("".join(seen.values())) == squeezed(whole.toPlainText())
        assert max(map(len, seen.values())) < 300


@pytest.mark.parametrize("keys", [("PgDown", "PgUp"), ("Right", "Left"), ("Down", "Up")])
def test_a_clicker_goes_through_words_answer_and_steps_and_back(lab, tmp_path, keys):
    open_lesson(lab, tmp_path)
    stage, seen = present(lab), []
    for key in [keys[0]] * 6:
        seen.append((stage.caption.toPlainText()[:6], lab.player.position))
        lab.keys(key)
    pages = [("First ", 0), ("Second", 0), ("Questi", 0), ("Answer", 0)]
    assert seen == [*pages, ("Answer", 4), ("Answer", 8)]
    assert stage.heading.title == "A ring"
    lab.keys(keys[1], *[keys[0]] * 5)
    for before in reversed(seen[:-1]):
        lab.keys(keys[1])
        assert (stage.caption.toPlainText()[:6], lab.player.position) == before


def test_with_no_lesson_the_clicker_steps_the_run_and_the_keys_come_back(lab):
    lab.example("loop")
    stage, edges = present(lab), lab.graph.structure.edge_count
    first = picture_of(lab, stage)
    lab.keys("PgDown", "Right", "Down", "PgUp")
    assert lab.player.position == 2 * edges and stage.footer.status.text() == "Sweep 1"
    lab.keys("End")
    lab.select(factors=0)
    assert picture_of(lab, stage) == first
    assert stage.caption.toPlainText() == "Converged to a fixed point."
    assert [number for _, number in stage.column.numbers] == ["−8.097", "−8.344", "+0.247"]
    speed = lab.player.speed
    lab.keys("Esc", "Home", "Right", "Up")
    assert (lab.player.position, lab.player.speed) == (edges, 2 * speed)
    assert lab.canvas.isVisible() and lab.readout.isVisible() and not theme().presenting


def test_a_scene_plays_by_default_or_nudges_and_a_click_back_undoes_it(lab, tmp_path):
    source = "# T\n## A\nmodel: example loop\n## B\nmodel: example unstable\nat: end\nthen: nudge"
    open_lesson(lab, tmp_path, source)
    present(lab)
    lab.keys("PgDown")
    assert lab.player.playing
    lab.keys("PgDown")
    rest = lab.player.position
    lab.keys("PgDown")
    assert [each.position for each in lab.player.interventions] == [rest]
    lab.keys("PgUp")
    assert (lab.window.lesson.index, lab.player.interventions, lab.player.position) == (1, (), rest)


def test_an_answer_repeats_its_choice(lab, tmp_path):
    open_lesson(lab, tmp_path)
    stage = present(lab)
    lab.keys(*["PgDown"] * 3)
    assert "B (No). It is a tree." in stage.caption.toPlainText()


def test_editing_panels_and_a_views_controls_come_only_when_asked_for(lab):
    lab.example("grid")
    lab.select(factors=0)
    stage, side = present(lab), lab.window.side

    def controls():
        kinds = QAbstractButton, QLineEdit
        return [c for kind in kinds for c in side.findChildren(kind) if c.isVisible()]

    assert not controls() and stage.column.factor == 0
    camera = lab.canvas.camera
    lab.keys("T")
    assert lab.page.editor.isVisible() and lab.canvas.camera == camera
    lab.keys("Esc")
    lab.analyse("regions")
    assert not controls() and lab.window.presenting.is_on
    lab.keys("T")
    assert controls()


def test_a_view_of_no_model_takes_the_whole_picture(lab):
    lab.example("tree")
    stage = present(lab)
    lab.analyse("thresholds")
    assert lab.window.side.geometry() == stage.picture and not lab.canvas.isVisible()
    assert not any(bar.isVisible() for bar in stage.findChildren(QScrollBar))
    lab.keys("Esc")
    lab.window.side.close_analyses()
    assert lab.canvas.isVisible() and lab.window.transport.isVisible()


def test_a_scene_can_give_the_graph_the_whole_picture(lab, tmp_path):
    open_lesson(lab, tmp_path, "# T\n## A\nmodel: example loop\nview: graph\n## B\nat: end")
    stage = present(lab)
    assert lab.canvas.geometry() == stage.picture and not stage.column.isVisible()
    lab.keys("T")
    assert lab.page.isVisible()
    lab.window.lesson.move(1)
    assert stage.column.isVisible()


def test_a_level_f_with_no_gap_is_not_plotted(lab):
    lab.example("sprinkler")
    stage = present(lab)
    assert stage.column.plot.isVisible()
    lab.keys("Shift+O", "End")
    assert not stage.column.plot.isVisible() and stage.column.numbers[0] == ("Bethe F", "0.000")


def test_stepping_by_message_shows_its_working_in_the_place_of_the_plot(lab):
    lab.do("lesson 3")
    lab.window.lesson.go_to(1)
    stage = present(lab)
    lab.window.lesson.turn(1)
    lab.settle()
    assert stage.column.formula.title == "Message D → x₃" and not stage.column.plot.isVisible()
    lab.window.lesson.go_to(3)
    lab.settle()
    assert stage.column.formula.latex[0].endswith(r"0.342\\0.658\end{pmatrix}")


def test_the_stage_tells_of_a_run_in_sight_and_gives_no_answer_away(lab):
    lab.show(families.chain(3, h=0.2))
    lab.do("run to the end")
    stage = present(lab)
    status = stage.footer.status
    assert "Exact" in stage.caption.toPlainText() and status.text() == "Sweep 4"
    lab.workspace.hide_exact(True)
    assert "Converged" in stage.caption.toPlainText()
    lab.workspace.choose_layers(beliefs=False, messages=False)
    assert status.text() == ""


def test_a_choice_is_made_by_a_click_on_the_caption(lab, tmp_path):
    open_lesson(lab, tmp_path)
    stage = present(lab)
    lab.keys("PgDown", "PgDown")
    for clicked, verdict in (("Yes", "✗ Not A"), ("No", "✓ B is right")):
        point = stage.caption.cursorRect(stage.caption.document().find(clicked)).center()
        lab.click(point - QPoint(8, 0), on=stage.caption.viewport())
        assert stage.heading.lesson == verdict


def test_a_sentence_or_a_formula_too_large_for_the_caption_loses_nothing(lab, tmp_path):
    sentence = " ".join(f"word{number}" for number in range(120)) + " " + "m" * 400
    tall = r"$$\begin{pmatrix}" + r"\\".join("123456789") + r"\end{pmatrix}$$"
    open_lesson(lab, tmp_path, f"# T\n## S\nmodel: ring\nat: end\n{sentence} {tall}")
    caption, seen = present(lab, 1024, 768).caption, ""
    while True:
        seen += caption.toPlainText()
        assert caption.text_height <= caption.viewport().height()
        if not caption.turn(forward=True):
            break
    assert squeezed(seen) == squeezed(sentence) and len(caption.formulas) == 1


def test_the_pen_draws_over_the_graph_and_edits_nothing(lab, tmp_path):
    open_lesson(lab, tmp_path)
    stage, graph = present(lab), lab.graph
    start = lab.canvas.mapTo(stage, lab.variable("x1"))
    middle = start + QPoint(50, 0)
    lab.keys("Ctrl+P")
    assert stage.childAt(start) is stage.ink and stage.footer.tools["pen"].isChecked()
    lab.drag(start, start + QPoint(100, 0), on=stage.ink)
    lab.drag(start, start + QPoint(0, 100), on=stage.ink)
    lab.click(start, button=Qt.MouseButton.RightButton, on=stage.ink)
    lab.keys("Ctrl+P", "PgDown")
    assert stage.childAt(start) is lab.canvas and lab.graph is graph
    assert stage.grab().toImage().pixelColor(middle) == QColor(RED) and len(stage.ink.strokes) == 1
    lab.window.lesson.move(1)
    assert stage.grab().toImage().pixelColor(middle) != QColor(RED)


def test_the_pointer_is_put_away_by_escape_and_by_leaving(lab):
    present(lab)
    lab.keys("Ctrl+Shift+P")
    assert QGuiApplication.overrideCursor().pixmap().width() > 40
    lab.keys("Esc")
    assert QGuiApplication.overrideCursor() is None and lab.window.presenting.is_on
    lab.keys("Ctrl+Shift+P", "F5")
    assert QGuiApplication.overrideCursor() is None and not lab.window.presenting.is_on


def test_a_narrow_window_comes_back_from_presenting_as_it_was(lab, monkeypatch):
    """The screen of the tests is too small to restore it on, so its least size is checked."""
    least = []
    monkeypatch.setattr(
        lab.window, "restoreGeometry", lambda _: least.append(lab.window.minimumWidth())
    )
    lab.do("lesson 4")
    present(lab)
    lab.do("present")
    assert least[0] <= 1000


def test_progress_keeps_off_the_picture_and_a_long_verdict_keeps_its_size(lab):
    graph = families.sudoku()
    graph.observe_all([1, 1, *[-1] * 727])
    lab.show(graph)
    stage = present(lab)
    lab.keys("End")
    stage.footer.has_verdict = True
    stage.footer.refresh()
    words, font = stage.footer.status.shown()
    assert words.endswith("Contradiction") and font.pixelSize() >= 24
    assert lab.window.activity.parent() is stage.heading
    lab.keys("Esc")
    assert lab.window.activity.parent() is lab.canvas
