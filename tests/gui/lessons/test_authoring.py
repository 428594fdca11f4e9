"""Writing lessons in the window: the editor, and scenes that store only what changed."""

import re
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bethelab import InputError, codes, families, formats
from bethelab.layout import ensure_positions
from bethelab.model import editing, tables
from bethelab.progress import silent
from bethelab_gui.document import commands, recipes
from bethelab_gui.files import prompts
from bethelab_gui.lessons.authoring import changes, editor_panel
from bethelab_gui.lessons.authoring.capture import Capture
from bethelab_gui.lessons.authoring.changes import lines_of, model_entries
from bethelab_gui.lessons.authoring.editor import LessonEditor
from bethelab_gui.lessons.authoring.rewriting import Rewriter
from bethelab_gui.lessons.lesson import shipped_lessons
from bethelab_gui.lessons.models import SceneModel
from bethelab_gui.lessons.reading import read_lesson
from bethelab_gui.workspace import Colouring

MANUAL = Path(__file__).parents[3] / "docs" / "authoring.md"
LESSON = """\
# Mine

// About the ring.
## Ring
model: ring n=4 J=0.6
Z is {z}.\u00a0So.

## Chord
The chord:
coupling: x1 x3 -2
at: end

// Keep it short.
look: edges

beat:
beta: 2
Colder.

## Seen
observe: x2=+1
Last words.
"""


def contents(graph):
    """All that would be saved, with the positions to two decimals."""
    graph = graph.copy()
    graph.move_variables(range(graph.variable_count), graph.positions.round(2) + 0.0)
    graph.move_factors(range(graph.factor_count), graph.factor_positions.round(2) + 0.0)
    return formats.to_text(graph)


def scenes_of(path, text):
    beats = (beat for scene in read_lesson(path, text=text).scenes for beat in scene.beats)
    return sorted(
        (
            (b.title, contents(b.graph), b.rival and contents(b.rival[0]), b.setup.layers)
            for b in beats
        ),
        key=lambda each: each[0],
    )


# What changed


def grown(graph):
    graph.add_variable("it's new", ["no", "yes", "may be"], position=(5, 0.25))
    graph.add_factor(["x1", "it's new"], [[1, 0, 2], [0.5, 3, 1]], name="link")


def run_anew(graph):
    graph.settings = replace(graph.settings, max_product=True, tol=1e-5, clusters=(("x1", "x2"),))


@pytest.mark.parametrize(
    ("edit", "lines"),
    [
        (lambda g: None, []),
        (lambda g: setattr(g, "beta", 0.1 + 0.2), ["beta: 0.30000000000000004"]),
        (lambda g: g.observe("x2", "+1"), ["observe: x2=+1"]),
        (lambda g: g.add_factor(["x1"], tables.field(-0.3)), ["field: x1=-0.3"]),
        (lambda g: g.add_factor(["x1", "x3"], tables.coupling(2)), ["coupling: x1 x3 2"]),
        (lambda g: g.set_tables([0, 2], tables.coupling(0.85)), ["table: f0 f2 J=0.85"]),
        (lambda g: g.set_table(1, [[1, 0], [2, 0.5]]), ["table: f1 = 1 0 2 0.5"]),
        (lambda g: g.move_variables([0], (1 / 3, -7)), ["move: x1=0.333,-7"]),
        (lambda g: g.remove(factors=[1]), ["remove: f1"]),
        (lambda g: g.remove(["x2"]), ["remove: x2"]),
        (lambda g: g.rename("x3", "rain"), ["rename: x3=rain"]),
        (run_anew, ["run: tol=1e-05 max_product=true", "cluster: x1 x2"]),
        (grown, ["variable", "factor", "rename", "move"]),
        (lambda g: editing.add_state(g, 0), ["model"]),
        (lambda g: g.add_parity(["x1", "x2"]), ["model"]),
        (lambda g: g.rename("x3", "a=b"), None),
    ],
)
def test_a_scene_stores_only_what_changed(qapp, tmp_path, edit, lines):
    opening, path = (
        "# T\n## One\nlook: auto\nmodel: ring n=6 J=0.6\n## Two\n",
        tmp_path / "a.lesson",
    )
    before = read_lesson(path, text=opening).scenes[0].graph
    edit(after := before.copy())
    entries = model_entries(SceneModel(after), SceneModel(before), [], tmp_path, silent)
    written = [line for entry in entries for line in lines_of(entry)]
    assert lines in (written, [entry.key for entry in entries], None)
    found = read_lesson(path, text=opening + "\n".join(written)).scenes[1].graph
    assert contents(found) == contents(after)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("table: f0 = 1 2 3", "needs 4 weights, not 3"),
        ("table: f9 J=1", "no variable or factor 'f9'"),
        ("factor: x1 x2", "write the weights"),
        ("factor: x1 = -1 2", "not negative"),
        ("factor: x1 J=1", "shape"),
        ("move: x1=3", "x and y"),
        ("variable: x1", "x1"),
        ("variable:", "write a name"),
        ("remove: y", "'y'"),
    ],
)
def test_a_bad_edit_names_its_line(qapp, tmp_path, line, cause):
    with pytest.raises(InputError, match=f"line 4: .*{cause}"):
        read_lesson(tmp_path / "a.lesson", text=f"# T\n## One\nmodel: ring\n{line}")


def test_the_new_keys_are_text_within_a_paragraph(qapp, tmp_path):
    text = "# T\n## One\nmodel: ring\nLook at this\nfactor: it is flat.\n\nMove: x1."
    assert len(read_lesson(tmp_path / "a.lesson", text=text).scenes[0].text) == 2


def test_the_manuals_example_opens(qapp, tmp_path):
    text = re.search("~~~lesson\n(.*?)~~~", MANUAL.read_text("utf-8"), re.DOTALL)[1]
    first, second = read_lesson(tmp_path / "a.lesson", text=text).scenes
    assert second.graph.factor_count == first.graph.factor_count + 1


# Moving and deleting


def written_by_hand(text):
    return sorted(line for line in text.split("\n") if line[:1] in "#/TZCL" and line)


@pytest.mark.parametrize(("index", "to"), list(permutations(range(3), 2)))
def test_a_move_changes_no_scene_and_loses_no_words(qapp, tmp_path, index, to):
    path = tmp_path / "a.lesson"
    (rewriter := Rewriter(path, LESSON, silent)).move(index, to)
    assert (
        read_lesson(path, text=rewriter.text).scenes[to].title == ["Ring", "Chord", "Seen"][index]
    )
    assert scenes_of(path, rewriter.text) == scenes_of(path, LESSON)
    assert written_by_hand(rewriter.text) == written_by_hand(LESSON)
    assert "// About the ring.\n## Ring" in rewriter.text and "```" not in rewriter.text


@pytest.mark.parametrize(
    "path",
    [*shipped_lessons()[::4], Path(__file__).with_name("captured_0.1.lesson")],
    ids=lambda p: p.stem,
)
def test_deleting_the_first_scene_changes_no_other(qapp, path):
    text = path.read_text("utf-8")
    (rewriter := Rewriter(path, text, silent)).delete(0)
    kept, all_of_them = scenes_of(path, rewriter.text), scenes_of(path, text)
    assert len(kept) == len(all_of_them) - len(read_lesson(path).scenes[0].beats)
    assert all(each in all_of_them for each in kept)


# The editor


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: tmp_path / "mine.lesson")
    return tmp_path / "mine.lesson"


def editing_of(lab, path):
    lab.window.files.open(path)
    lab.settle()
    lab.do("edit the lesson")
    return lab.window.findChild(LessonEditor)


@pytest.fixture
def editor(lab, path):
    path.write_text(LESSON, "utf-8")
    return editing_of(lab, path)


def press(lab, editor, name):
    lab.click(QPoint(), on=editor.panel.buttons[name])


def type_at(lab, editor, line, words):
    editor.source.go_to(editor.source.text.split("\n").index(line))
    QTest.keyClicks(editor.source, words)
    lab.settle()


def come_back(lab):
    QApplication.sendEvent(lab.window, QEvent(QEvent.Type.WindowActivate))
    lab.settle()


def test_the_window_shows_the_beat_at_the_cursor_as_it_is_typed(lab, editor, path):
    player = lab.window.lesson
    type_at(lab, editor, "beta: 2", "5")
    assert (player.index, player.beat, lab.graph.beta) == (1, 1, 25)
    lab.player.go_to(3)
    graph = lab.graph
    type_at(lab, editor, "Colder.", " x is 1")  # which are keys of the window too
    assert "Colder. x is 1" in str(player.scene.text) and editor.source.hasFocus()
    assert lab.graph is graph and lab.player.position == 3 and not player.is_edited
    lab.keys("PgDown")
    assert editor.panel.scenes.currentRow() == 2 and editor.source.hasFocus()
    assert path.read_text("utf-8") == LESSON
    lab.keys("Ctrl+S")
    assert path.read_text("utf-8") == LESSON.replace("2\nColder.", "25\nColder. x is 1")


def test_a_fault_shows_with_its_line_and_leaves_the_preview(lab, editor):
    type_at(lab, editor, "Last words.", " {oops}")
    assert editor.panel.status.text().startswith("Line 22: ") and editor.source.fault_line == 21
    assert lab.window.lesson.scene.title == "Seen" and not lab.notice
    assert not editor.panel.buttons["up"].isEnabled()
    lab.keys("Ctrl+Z")
    assert editor.source.fault_line is None and "no faults. Saved" in editor.panel.status.text()


def test_no_scene_is_added_below_a_fence_that_is_never_closed(editor, path):
    with pytest.raises(InputError, match="line 2: this ``` is never closed"):
        Rewriter(path, "# Mine\n```\n## One\n", silent).add_scene(0, Capture.of(editor._shell))


def test_scenes_are_titled_moved_and_deleted_and_all_is_undone(lab, editor):
    scenes = editor.panel.scenes
    spot = scenes.visualItemRect(scenes.item(2)).center()
    lab.click(spot, on=scenes.viewport())
    scenes.itemActivated.emit(scenes.item(2))
    QTest.keyClicks(editor.source, "Observed")
    lab.settle()
    for name in ("up", "up", "down"):
        press(lab, editor, name)
    assert [scene.title for scene in lab.window.lesson.lesson.scenes] == [
        "Ring",
        "Observed",
        "Chord",
    ]
    assert (lab.graph.observations, lab.graph.beta) == ({"x2": "+1"}, 2)
    press(lab, editor, "delete")
    assert scenes.count() == 2 and lab.window.lesson.scene.title == "Chord"
    while editor.panel.buttons["undo"].isEnabled():
        press(lab, editor, "undo")
    assert editor.source.text == LESSON and not editor.is_modified


def test_three_captured_scenes_are_a_few_lines(lab, path):
    lab.show(recipes.make("grid", rows=3, J=0.7))
    lab.do("add this as a scene")
    lab.workspace.edit(commands.set_beta(2))
    lab.workspace.set_colouring(list(Colouring)[1])
    lab.analyse("ladder").page_choice.setCurrentIndex(1)
    lab.do("add this as a scene")
    lab.example("sprinkler")
    lab.do("back to the run")
    lab.canvas.zoom(2)
    lab.do("add this as a scene")
    lines = path.read_text("utf-8").split("\n")
    assert {"model: grid rows=3 J=0.7", "beta: 2", "view: ladder compare=all"} < set(lines)
    assert "model: example sprinkler" in lines and len(list(filter(None, lines))) < 15
    scale = lab.canvas.camera.scale
    lab.window.lesson.go_to(0)
    lab.window.lesson.go_to(2)
    lab.settle()
    assert lab.workspace.colouring is list(Colouring)[1]
    assert lab.canvas.camera.scale == pytest.approx(scale, rel=0.3)


def test_a_word_sent_is_one_line(lab, path):
    lab.show(codes.send(recipes.make("hamming"), "bsc", 0.1, seed=4))
    lab.document.recipe = recipes.Recipe("hamming", {})
    lab.do("add this as a scene")
    assert "model: hamming\nsend: bsc 0.1 seed=4\n" in path.read_text("utf-8")


def test_an_update_and_a_beat_keep_the_words_and_the_later_scenes(lab, editor, path):
    later = [each for each in scenes_of(path, LESSON) if each[0] != "Ring"]
    lab.workspace.edit(commands.set_beta(3))
    lab.analyse("terms").split.setCurrentIndex(1)
    press(lab, editor, "update")
    lab.window.side.front_view.split.setCurrentIndex(0)
    lab.workspace.hide_exact(True)
    press(lab, editor, "beat")
    text = editor.source.text
    assert "beat:\nview: terms form=beliefs\nexact: hidden\n" in text
    assert written_by_hand(text) == written_by_hand(LESSON)
    assert [each for each in scenes_of(path, text) if each[0] != "Ring"] == later
    first = read_lesson(path, text=text).scenes[0]
    assert (first.graph.beta, first.setup.view_options["form"]) == (3, "messages")


@pytest.mark.parametrize("pattern", editor_panel._PATTERNS.values())
def test_every_pattern_can_be_inserted(qapp, path, pattern):
    assert read_lesson(path, text=LESSON + pattern).scenes


def test_closing_asks_about_unsaved_text(lab, editor, path, monkeypatch):
    type_at(lab, editor, "Last words.", "!")
    monkeypatch.setattr(prompts, "ask_to_save", lambda *_: None)
    press(lab, editor, "close")
    assert not lab.window.close() and editor.isVisible()
    monkeypatch.setattr(prompts, "ask_to_save", lambda *_: False)
    press(lab, editor, "close")
    assert editor.isHidden() and "!" not in str(lab.window.lesson.scene.text)
    lab.do("edit the lesson")
    assert editor.source.text == LESSON
    type_at(lab, editor, "Last words.", "?")
    monkeypatch.setattr(prompts, "ask_to_save", lambda *_: True)
    lab.window.close()
    lab.wait(lambda: lab.workspace.jobs.closed)
    assert path.read_text("utf-8").endswith("words.?\n")


def test_unsaved_text_outlives_its_window(lab, editor, path, new_window):
    type_at(lab, editor, "Last words.", " {half typed")
    other = editing_of(new_window(), path)
    assert other.source.text == editor.source.text and other.is_modified
    other.source.undo()
    assert other.source.text == LESSON


def test_a_change_on_disk_is_taken_in_and_never_overwritten_unasked(lab, editor, path, monkeypatch):
    path.write_text(theirs := LESSON.replace("Ring", "Circle"), "utf-8", newline="\r\n")
    come_back(lab)
    assert lab.window.lesson.scene.title == "Circle" and not editor.is_modified
    type_at(lab, editor, "Last words.", "!")
    lab.keys("Ctrl+S")
    assert path.read_bytes().endswith(b"words.!\r\n")
    type_at(lab, editor, "Colder.", "!")
    mine = editor.source.text
    path.write_text(theirs, "utf-8")
    come_back(lab)
    assert editor.source.text == mine and "has changed the file" in editor.panel.status.text()
    monkeypatch.setattr(prompts, "ask_to_keep_both", lambda *_: True)
    monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: path.with_name("both.lesson"))
    press(lab, editor, "save")
    assert path.read_text("utf-8") == theirs
    assert path.with_name("both.lesson").read_text("utf-8") == mine and not editor.is_modified


def test_a_lesson_that_does_not_open_can_be_mended(lab, path):
    path.write_text(LESSON.replace("n=4", "n=4x"), "utf-8")
    lab.window.files.open(path)
    lab.settle()
    lab.accept("Edit the lesson")
    assert lab.window.findChild(LessonEditor).source.line == 4
    lab.keys(*["Left"] * 6, "Backspace")
    assert lab.window.lesson.scene.title == "Ring"


def test_a_large_model_is_folded_and_saved_whole(lab, path):
    lab.show(graph := ensure_positions(families.grid(20, 20, model="spin-glass")))
    lab.do("add this as a scene")
    editor = lab.window.findChild(LessonEditor)
    assert len(editor.source.text) < 200
    QTest.keyClicks(editor.source, "{oops}")
    lab.settle()
    assert editor.source.fault_line == editor.source.line
    lab.keys("Ctrl+Z", "Z", "Ctrl+S")
    assert np.array_equal(
        read_lesson(path).scenes[0].graph.freeze().weights, graph.freeze().weights
    )


def test_a_shipped_lesson_is_edited_as_a_copy(lab, path):
    lab.do("lesson 2")
    lab.window.lesson.go_to(1)
    lab.do("edit the lesson")
    assert scenes_of(path, None) == scenes_of(shipped_lessons()[1], None)
    assert (lab.window.lesson.lesson.path, lab.window.lesson.index) == (path, 1)


def test_a_beat_glides_an_option_that_edits_the_model(lab, path):
    path.write_text(
        "# T\n## Cut\nmodel: ring n=4\nview: tree_and_loops strength=0\n"
        "beat: 0.2 s\nview: tree_and_loops strength=0.5\n"
        "## Sweep\nview: temperature field magnetisation exact\nbeat:\nview: temperature to=2"
    )
    lab.window.files.open(path)
    lab.settle()
    player, view = lab.window.lesson, lab.window.side.front_view
    assert lab.graph.factor_count == 3 and not player.is_edited
    opened = []
    lab.document.replaced.connect(lambda: opened.append(True))
    player.turn(1)
    lab.wait(lambda: not player.is_gliding)
    lab.settle()
    assert view.strength == 0.5 and not player.is_edited
    assert opened == [], "the model was opened anew"
    player.go_to(1)
    player.turn(1)
    wanted = {"sweep": "field", "plot": "magnetisation", "both_ways": "yes", "methods": "exact"}
    assert lab.window.side.front_view.options_to_keep() == wanted | {"to": 2}


def test_changes_too_many_for_a_line_are_not_listed_to_the_end():
    with pytest.raises(InputError, match="too many"):
        changes._factor_changes(families.chain(4000, J=0.5), families.chain(4000, J=0.6))


def test_a_new_lesson_fits_a_small_projector_and_shows_no_hint(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: tmp_path / "new.lesson")
    lab.example("tree")
    lab.keys("Ctrl+Shift+L")
    lab.window.resize(1024, 700)
    lab.settle()
    assert lab.window.findChild(LessonEditor).isVisible() and lab.window.notice.isHidden()
    assert lab.window.width() == 1024 >= lab.window.minimumSizeHint().width()
    buttons = lab.window.findChild(LessonEditor).panel.buttons.values()
    assert all(each.width() >= each.sizeHint().width() for each in buttons)
