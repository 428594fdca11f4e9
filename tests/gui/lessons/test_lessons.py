"""Playing, editing and capturing lessons, and the gallery."""

from math import cosh
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

import bethelab
from bethelab import families
from bethelab.analysis.notation import Notation
from bethelab_gui.base.layers import Layers
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import appearance
from bethelab_gui.document import commands, recovery
from bethelab_gui.files import prompts
from bethelab_gui.files.file_actions import recent_files
from bethelab_gui.lessons import reading
from bethelab_gui.lessons.gallery import Gallery
from bethelab_gui.lessons.panel import LessonPanel
from driver import LEFT

LESSON = """# Mine
## A pair
model: chain n=2 J=0.5
exact: hidden
<b>Z</b> is {z}, Bethe has {bethe_z}, and x1 has {belief x1 +1}.
question: What is $Z$?
answer: {z} within 0.01
working: Add the four weights.
## A ring
model: ring n=4
view: terms
at: end
Done.
"""


@pytest.fixture
def panel(lab):
    return lab.window.findChild(LessonPanel)


@pytest.fixture
def mine(lab, tmp_path):
    (path := tmp_path / "mine.lesson").write_text(LESSON, "utf-8")
    return path


def open_file(lab, path):
    lab.window.files.open(path)
    lab.settle()


def words(panel):
    return panel.page.toPlainText()


def test_page_down_reveals_and_then_moves_on(lab, panel, mine):
    assert panel.isHidden()
    open_file(lab, mine)
    assert words(panel).startswith("<b>Z</b> is ?, Bethe has 4.5105")
    lab.keys("PgDown")
    assert "is 4.5105" in words(panel) and "Add the four weights" in words(panel)
    lab.keys("PgDown")
    assert (words(panel), lab.window.side.front_analysis) == ("Done.", "terms")
    assert lab.player.at_end
    lab.keys("PgDown", "PgUp")
    assert (panel.title.text(), lab.window.side.count()) == ("A pair", 1)
    assert lab.workspace.exact_hidden and recent_files() == [mine]
    lab.do("close the lesson")
    assert panel.isHidden() and not lab.workspace.exact_hidden


def test_the_shipped_lessons_follow_one_another(lab, panel):
    lab.do("lesson 5")
    lab.keys("PgUp")
    assert (panel.player.lesson.title, panel.counter.text()) == ("Why a tree is exact", "6/6  ●○")
    lab.keys("PgDown", "PgDown", "PgDown")
    lab.settle()  # The keys do not wait while a beat plays its run.
    assert (panel.player.lesson.title, panel.counter.text()) == ("Closing a loop", "1/6  ●○○○")


def test_numbers_and_answers_follow_an_edit(lab, panel, mine):
    open_file(lab, mine)
    lab.workspace.edit(commands.set_beta(2))
    assert panel.player.numbers.values == {}
    lab.settle()
    assert f"Bethe has {4 * cosh(1):.4f}" in words(panel) and panel.edited.isVisible()
    for typed, verdict in (("4.51", "✗"), ("six", "Type a number"), ("6.17", "✓")):
        panel.box.setFocus()
        panel.box.clear()
        lab.type(typed)
        assert panel.verdict.text().startswith(verdict)
    lab.click(QPoint(), on=panel.edited)
    assert "Bethe has 4.5105" in words(panel) and "four weights" not in words(panel)
    assert not panel.edited.isVisible()


def test_a_number_that_has_lost_its_variable_is_a_dash(lab, panel, mine):
    open_file(lab, mine)
    lab.workspace.edit(commands.rename_node(Selection.of(variables=[0]), "y"))
    lab.settle()
    assert "x1 has –." in words(panel) and not lab.notice


def test_unsaved_work_is_kept_and_fiddling_raises_no_notice(lab, panel, mine):
    lab.show(families.star(5))
    lab.workspace.edit(commands.add_variable((3, 3)))
    open_file(lab, mine)
    assert "is kept" in lab.notice
    lab.workspace.edit(commands.add_variable((3, 3)))
    lab.keys("PgDown", "PgDown")
    assert not lab.notice
    assert sorted(bethelab.load(each.file).variable_count for each in recovery.drafts()) == [3, 7]
    lab.keys("PgUp")
    assert lab.graph.variable_count == 2
    lab.workspace.notices.latest.offers["Bring it back"]()
    assert lab.graph.variable_count == 3 and "Bethe has" in words(panel)


def test_a_lesson_waits_while_another_model_is_open(lab, panel, mine):
    open_file(lab, mine)
    height = panel.height()
    lab.example("tree")
    assert words(panel) == "" and not panel.box.isVisible() and panel.height() < height / 2
    assert not lab.workspace.exact_hidden
    lab.click(QPoint(), on=panel.edited)
    assert "Bethe has 4.5105" in words(panel) and panel.height() == height
    lab.example("tree")
    lab.keys("PgDown")
    assert words(panel) == "Done."


def test_a_broken_lesson_leaves_the_window_as_it_was(lab, panel, mine):
    open_file(lab, mine)
    graph = lab.graph
    mine.write_text(LESSON + "$\\oops$", "utf-8")
    lab.do("reload the lesson")
    assert "mine.lesson, line 14: formulas have no command \\oops" in lab.notice
    assert lab.graph is graph and panel.title.text() == "A pair"


def test_a_captured_scene_comes_back_as_it_was(lab, panel, tmp_path, monkeypatch):
    path = tmp_path / "new.lesson"
    monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: path)
    graph = families.ring(4, h=0.2)
    graph.rename("x1", "it's ``` #1")
    lab.show(graph)
    lab.workspace.edit(commands.set_run(damping=0.25))
    lab.player.go_to(17)
    lab.workspace.set_notation(Notation.FIELD)
    lab.select(messages=[0])
    lab.keys("X", "1")
    lab.analyse("terms")
    before, selection = bethelab.formats.to_text(lab.graph), lab.document.selection
    lab.do("add this as a scene")
    assert panel.isVisible() and not panel.edited.isVisible()
    assert panel.counter.height() >= panel.counter.sizeHint().height(), "with no text yet"
    first = path.read_text("utf-8").rstrip("\n")  # without the room for words
    lab.example("tree")
    lab.do("add this as a scene")
    assert path.read_text("utf-8").startswith(first) and panel.counter.text() == "2/2"
    lab.keys("X", "2")
    open_file(lab, path)
    assert bethelab.formats.to_text(lab.graph) == before
    assert (lab.player.position, lab.player.unit.value) == (17, "message")
    assert (lab.document.selection, lab.window.side.front_analysis) == (selection, "terms")
    assert lab.workspace.exact_hidden and lab.workspace.notation is Notation.FIELD


@pytest.fixture
def capture(lab, tmp_path, monkeypatch):
    def capture_and_open():
        monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: tmp_path / "new.lesson")
        lab.do("add this as a scene")
        lab.example("tree")
        open_file(lab, tmp_path / "new.lesson")

    return capture_and_open


@pytest.mark.parametrize("method", ["bp", "mean-field", "kikuchi"])
def test_a_captured_scene_keeps_its_start_and_its_nudges(lab, capture, method):
    lab.show(families.grid(3, 3, J=0.9, h=0.01))
    lab.workspace.edit(commands.set_run(method=method))
    lab.player.go_to_sweep(3)
    lab.settle()
    lab.player.start_from(lab.workspace.frame.snapshot)
    lab.settle()
    lab.player.nudge()
    lab.player.go_to_sweep(2)
    lab.settle()
    seen = lab.workspace.frame
    for _ in range(2):  # the second time, it is a replayed scene that is captured
        capture()
        assert lab.workspace.frame.position == seen.position
        assert lab.workspace.frame.beliefs == pytest.approx(seen.beliefs, abs=1e-12)


def test_a_captured_scene_keeps_the_messages_sent_by_hand(lab, capture):
    lab.show(families.ring(3, J=0.9, h=0.2))
    lab.player.go_to(0)
    lab.settle()
    for message in (17, 0, 10):
        lab.player.send(message)
    lab.wait(lambda: lab.player.position == 3)
    seen, done = lab.workspace.frame, lab.player.interventions
    capture()
    assert lab.player.interventions == done
    assert lab.workspace.frame.beliefs == pytest.approx(seen.beliefs, abs=1e-12)


def test_a_name_from_a_garbled_file_does_not_spoil_the_lesson(lab, capture):
    graph = families.chain(2)
    graph.rename("x1", "M\ufffdzard")
    lab.show(graph)
    capture()
    assert lab.graph.names[0] == "M\ufffdzard"


def test_a_scene_that_would_keep_the_lesson_from_opening_is_not_added(lab, mine, monkeypatch):
    open_file(lab, mine)
    monkeypatch.setattr(reading, "MOST_EDGES", 11)
    lab.do("add this as a scene")
    assert "edges at most" in lab.notice and mine.read_text("utf-8") == LESSON


def test_a_lesson_captured_by_the_first_release_still_opens(lab, panel):
    open_file(lab, Path(__file__).with_name("captured_0.1.lesson"))
    assert (lab.graph.names[0], lab.graph.settings.damping) == ("it's β 1", 0.25)
    assert (lab.player.position, lab.player.unit.value) == (23, "message")
    assert lab.workspace.frame.free_energy == pytest.approx(-2.86078022568687)
    assert lab.workspace.exact_hidden and lab.workspace.notation is Notation.FIELD
    assert (lab.document.selection.message, lab.window.side.front_analysis) == (0, "terms")
    panel.player.go_to(1)
    view = lab.window.side.views["temperature"]
    assert (view.axis.name, view.quantity.attribute) == ("TEMPERATURE", "heat_capacity")
    assert lab.document.selection == Selection.of(variables=[1], factors=[0])
    lab.wait(lambda: lab.player.at_end)
    assert lab.workspace.frame.free_energy == pytest.approx(-1.693325731122565)
    panel.player.go_to(2)
    assert lab.graph.observations == {"t1": "heads"}
    assert lab.window.side.views["evidence"].second[0].variable_count == 6


def test_a_scene_chooses_its_look_and_layers_and_one_with_no_look_shows_all(lab, panel, mine):
    mine.write_text(
        "# T\n## Old\nmodel: grid rows=4 columns=4\n## Calm\nlook: auto\n"
        "## Still calm\nmodel: ring\n## Chosen\nlook: factors\n"
        "show: frustration\nfade: beliefs names"
    )
    open_file(lab, mine)
    for look, layers in (
        ("factors", Layers(every_message=True, every_name=True)),
        (None, Layers()),
        (None, Layers()),
        ("factors", Layers(beliefs=False, names=False, frustration=True)),
    ):
        assert (lab.graph.look, lab.canvas.scene.layers) == (look, layers)
        lab.keys("PgDown")
    lab.do("close the lesson")
    assert lab.canvas.scene.layers == Layers()


def test_a_choice_is_made_by_a_click_on_its_words(lab, panel, mine):
    mine.write_text(
        "# T\n## S\nmodel: ring n=4\nquestion: Is the gap\n$$F - G$$ positive?\n"
        "choice: No | {gap} < 0\nchoice: Yes | {gap} > 0"
    )
    open_file(lab, mine)
    for clicked, verdict in (("posi", ""), ("No", "✗ Not A"), ("Yes", "✓ Right")):
        point = panel.page.cursorRect(panel.page.document().find(clicked)).center()
        lab.click(point - QPoint(4, 0), on=panel.page.viewport())
        assert panel.verdict.text() == verdict


def test_a_wide_formula_is_broken_over_lines_and_keeps_its_size(lab, panel, mine):
    heights = []
    for count in (2, 24):
        mine.write_text(f"# T\n## S\nmodel: ring\n$$F = {' + '.join(['E_a E_b'] * count)}$$")
        open_file(lab, mine)
        boxes = [panel.page.box_of(each) for each in panel.page.formulas]
        assert all(0 <= box.left() < box.right() <= panel.page.viewport().width() for box in boxes)
        heights.append(max(box.height() for box in boxes))
    assert (
        heights[1] == pytest.approx(heights[0], abs=1) and boxes[-1].top() >= boxes[0].bottom() - 2
    )


def test_no_line_begins_with_the_stop_after_a_formula_or_parts_a_number_from_its_name(
    lab, panel, mine
):
    mine.write_text(
        "# T\n## S\nmodel: ring\n" + "".join(f"{'i' * n} $Z$ = {{z}} $x_1$. " for n in range(1, 40))
    )
    open_file(lab, mine)
    block = panel.page.document().begin()
    starts = [block.layout().lineAt(n).textStart() for n in range(block.layout().lineCount())]
    assert len(starts) > 5 and {block.text()[start] for start in starts} == {"i", "\xa0"}


def test_the_gallery_opens_only_when_asked_and_leads_everywhere(lab, panel, mine):
    assert lab.window.findChild(Gallery) is None
    open_file(lab, mine)
    for heading, index, title in (
        ("Lessons", 2, "Push the sums inside"),
        ("Examples", 2, "A frustrated triangle"),
        ("Recent files", 0, "A pair"),
    ):
        lab.do("gallery")
        [gallery] = [each for each in lab.window.findChildren(Gallery) if each.isVisible()]
        assert not gallery.isModal()
        assert all(card.picture for cards in gallery.cards.values() for card in cards)
        QTest.mouseClick(gallery.cards[heading][index], LEFT)
        lab.settle()
        assert lab.document.title == title


def test_a_closed_gallery_draws_no_more_pictures(lab):
    lab.window.commands["gallery"].trigger()
    lab.window.findChild(Gallery).close()
    before = list(lab.workspace.jobs.active)
    appearance().changed.emit()
    assert lab.workspace.jobs.active == before
