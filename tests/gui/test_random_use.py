"""Seeded random use of the real window. BETHELAB_ACTIONS sets how many actions each seed takes."""

import os
import random

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QSlider, QWidget
from shiboken6 import isValid

import bethelab
from bethelab.formats import to_text
from bethelab.run.methods import method_of
from bethelab_gui.files import prompts
from bethelab_gui.lessons.authoring.editor import LessonEditor
from bethelab_gui.lessons.lesson import shipped_lessons
from bethelab_gui.lessons.panel import LessonPanel
from bethelab_gui.widgets.table import Table

ACTIONS = int(os.environ.get("BETHELAB_ACTIONS", "150"))
SEEDS = [int(seed) for seed in os.environ.get("BETHELAB_SEEDS", "1 2 3").split()]
LEFT_OUT = "new window", "close window", "quit", "new from", "example lattice", "max_sweeps"
FOR_TEACHING = "export", "lesson", "scene", "handout", "gallery", "present", "dark"
LINES = (
    *("beat:", "beat: 1 s", "beta: 2", "at: end", "at: sweep 2", "look: edges", "## More", "```"),
    *("model: ring n=3", "view: terms", "view: proofs step=2", "observe: x1=+1", "Z is {z}.", "$"),
)
LONG_WORK = ".gif", ".mp4", ".html", ".pdf", "Sending words", "Scanning α"
ANSWERS = "2.6/4", "ln(2)^2", "0", "1", "", "1/0", "9^9^9", "<b>half"


class Monkey:
    """Edits and runs a model."""

    def __init__(self, lab, seed, folder):
        self.lab, self.random, self.file = lab, random.Random(seed), folder / "monkey.bethe"
        names = [
            name
            for name in lab.window.commands.names
            if not any(word in name for word in LEFT_OUT + FOR_TEACHING)
        ]
        self.rare = [
            name for name in names if name.startswith(("example", "analyse", "new", "layout"))
        ]
        self.common = [name for name in names if name not in self.rare]

    def moves(self):
        return {
            self.command: 10,
            self.click: 4,
            self.drag: 4,
            self.control: 4,
            self.double_click: 2,
            self.rare_command: 0.6,
            self.reopen: 0.1,
            self.cancel: 0.2,
        }

    def act(self):
        moves = self.moves()
        self.random.choices(list(moves), list(moves.values()))[0]()
        # Mostly the next action comes in the middle of the work that this one set off.
        QTest.qWait(self.random.choice([0, 0, 1, 5]))
        for popup in QApplication.topLevelWidgets():
            # Closing one may delete another.
            if popup is not self.lab.window and isValid(popup) and popup.isVisible():
                popup.close()

    def spot(self):
        geometry, canvas = self.lab.canvas.scene.geometry, self.lab.canvas
        places = [
            geometry.variables,
            geometry.factors,
            (geometry.edge_low + geometry.edge_high) / 2,
        ]
        points = self.random.choice([*places, []])
        if len(points):
            return self.lab.pixel(self.random.choice(points)) + QPoint(
                self.random.choice([0, 0, 20]), 0
            )
        return QPoint(
            self.random.randrange(1, canvas.width()), self.random.randrange(1, canvas.height())
        )

    def command(self, names=None):
        self.lab.window.commands.refresh()
        self.lab.window.commands[self.random.choice(names or self.common)].trigger()

    def rare_command(self):
        self.command(self.rare)

    def click(self):
        modifier = self.random.choice(
            [Qt.KeyboardModifier.NoModifier] * 3 + [Qt.KeyboardModifier.ShiftModifier]
        )
        QTest.mouseClick(self.lab.canvas, Qt.MouseButton.LeftButton, modifier, self.spot())

    def double_click(self):
        spot = self.spot()
        QTest.mouseDClick(self.lab.canvas, Qt.MouseButton.LeftButton, pos=spot)
        QTest.mouseRelease(self.lab.canvas, Qt.MouseButton.LeftButton, pos=spot)
        if self.lab.window.interaction.name_box.isVisible():
            QTest.keyClicks(
                self.lab.window.interaction.name_box, self.random.choice(["x1", "<i>", "a b", "q"])
            )
            QTest.keyClick(self.lab.window.interaction.name_box, Qt.Key.Key_Return)

    def drag(self, widget=None, spots=None):
        widget, spots = widget or self.lab.canvas, spots or [self.spot() for _ in range(3)]
        QTest.mousePress(widget, Qt.MouseButton.LeftButton, pos=spots[0])
        for spot in spots[1:]:
            if isValid(widget):
                QTest.mouseMove(widget, spot)
            if self.random.random() < 0.1:
                self.command()
        if isValid(widget):
            QTest.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=spots[-1])

    def control(self):
        """A slider, a button or a table of the run, the inspector or the toolbar."""
        window = self.lab.window
        homes = window.side.run_page, window.transport, window.toolbar.beta
        widgets = [
            w
            for home in homes
            for kind in (QSlider, QAbstractButton, Table)
            for w in home.findChildren(kind)
        ]
        if not (visible := [each for each in widgets if each.isVisible()]):
            assert not window.side.front_view.follows_model  # and so has the window to itself
            return
        self.use(self.random.choice(visible))

    def use(self, widget):
        widget = widget.viewport() if isinstance(widget, Table) else widget
        sides = max(widget.width(), 1), max(widget.height(), 1)
        spots = [QPoint(*(self.random.randint(1, side) for side in sides)) for _ in range(3)]
        if isinstance(widget, QComboBox):
            QTest.keyClick(widget, self.random.choice([Qt.Key.Key_Up, Qt.Key.Key_Down]))
        elif not isinstance(widget, QAbstractButton):
            self.drag(widget, spots[: self.random.choice([1, 3, 3])])
        elif not (hasattr(widget, "menu") and widget.menu()):
            QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=spots[0])

    def reopen(self):
        self.lab.window.files.open(self.file)

    def cancel(self):
        for job in list(self.lab.workspace.jobs.active):
            if job.title:
                job.cancel()


class Lecturer(Monkey):
    """Also plays, presents and writes lessons, works the views, and exports."""

    def moves(self):
        return {
            self.command: 3,
            self.click: 1,
            self.drag: 1,
            self.anything: 4,
            self.view_control: 6,
            self.clicker: 4,
            self.write: 2,
            self.answer: 1,
            self.jump: 0.7,
            self.cancel: 0.2,
            self.any_of("analyse"): 1,
            self.any_of("example"): 0.4,
            self.any_of("look"): 0.7,
            self.any_of("export"): 0.5,
            self.any_of("present", "pen", "pointer", "erase", "controls"): 1.2,
            self.any_of("reset scene", "close the lesson", "reload", "edit the", "add this"): 0.6,
            self.any_of("gallery", "dark", "handout"): 0.1,
        }

    def any_of(self, *starts):
        names = [name for name in self.lab.window.commands.names if name.startswith(starts)]
        return lambda: self.command([name for name in names if name not in LEFT_OUT])

    def where_to_save(self, parent, title, stem, kinds, folder=None):
        return self.file.with_suffix(self.random.choice(list(kinds)))

    def jump(self):
        self.lab.window.lesson.open(self.random.choice(shipped_lessons()), self.random.randrange(9))

    def clicker(self):
        window = self.lab.window
        key = self.random.choice([Qt.Key.Key_PageDown] * 4 + [Qt.Key.Key_PageUp])
        window.activateWindow()
        QTest.keyClick(window.focusWidget() or window, key)

    def answer(self):
        panel = self.lab.window.findChild(LessonPanel)
        if panel.box.isVisible():
            panel.box.setText(self.random.choice(ANSWERS))
            QTest.keyClick(panel.box, Qt.Key.Key_Return)
        else:
            self.anything(panel)

    def anything(self, home=None):
        widgets = (home or self.lab.window.centralWidget()).findChildren(QWidget)
        ends = [each for each in widgets if each.isVisible() and not each.findChildren(QLabel)]
        if ends := [each for each in ends if not isinstance(each, QLabel)]:
            self.use(self.random.choice(ends))

    def view_control(self):
        self.anything(self.lab.window.side.front_view)

    def write(self):
        editor = self.lab.window.findChild(LessonEditor)
        if not (editor and editor.isVisible()):
            return
        if self.random.random() < 0.5:
            self.random.choice(list(editor.panel.buttons.values())).click()
            return
        editor.source.go_to(self.random.randrange(editor.source.blockCount()))
        if self.random.random() < 0.4:
            editor.source.insertPlainText(f"\n{self.random.choice(LINES)}")

    def stop_long_work(self):
        """Films, handouts, scans and large models take long, and have tests of their own."""
        if self.lab.graph.variable_count > 100:
            self.lab.window.commands["example loop"].trigger()
        for job in list(self.lab.workspace.jobs.active):
            if job.title.endswith(LONG_WORK):
                job.cancel()


def shows(label, value):
    """To the four decimals on screen, or the five digits of a large number."""
    shown = float(label.text().replace("−", "-").replace("∞", "inf"))
    return shown == pytest.approx(value, abs=5.1e-5, rel=5.1e-5 if abs(value) >= 1e4 else 0)


def check_the_screen(lab):
    """Each number is what a fresh call of the engine gives for the graph as it is now."""
    lab.player.pause()
    if getattr(view := lab.window.side.front_view, "is_playing", False):
        view.toggle()  # a sampler, which would never rest
    lab.player.set_speed(30)
    lab.settle()
    workspace, graph, frame = lab.workspace, lab.graph, lab.workspace.frame
    assert not any(
        word in each.text().split()
        for each in lab.window.findChildren(QLabel)
        for word in ("nan", "NaN")
    )
    assert "went wrong" not in lab.notice
    if not (graph.variable_count or graph.factor_count):
        assert lab.readout.bethe.text() == lab.readout.exact.text() == "–"
        return
    if workspace.exact and workspace.exact.ln_z is not None:
        assert shows(lab.readout.exact, workspace.exact.free_energy)
        assert workspace.exact.ln_z == pytest.approx(bethelab.exact(graph).ln_z, abs=1e-9)
    if frame is None:
        return
    assert frame.flat is graph.freeze()
    assert lab.canvas.scene.frame is frame
    if frame.free_energy is not None and (error := frame.snapshot.ln_z_error):
        shown = float(lab.readout.bethe.text().replace("−", "-"))  # to its error's first digits
        assert shown == pytest.approx(frame.free_energy, abs=max(error / 2, 5.1e-5))
    elif frame.free_energy is not None:
        assert shows(lab.readout.bethe, frame.free_energy)
    if (
        frame.snapshot
        and frame.beliefs is not None
        and not lab.player.interventions
        and lab.player.start is None
    ):
        run = method_of(graph.settings).begin(graph)
        run.seek(frame.position)
        assert np.allclose(run.snapshot().beliefs, frame.beliefs, atol=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_use_breaks_nothing_and_undoes_completely(lab, seed, tmp_path, monkeypatch):
    monkey = Monkey(lab, seed, tmp_path)
    monkeypatch.setattr(prompts, "ask_to_save", lambda *_: False)
    monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: monkey.file)
    for question in ("ask_for_model", "ask_for_evidence"):
        monkeypatch.setattr(prompts, question, lambda *_: monkey.file)
    first = []
    lab.document.replaced.connect(lambda: first.append(to_text(lab.graph)))
    lab.example("loop")
    for done in range(1, ACTIONS + 1):
        if lab.graph.variable_count > 40:
            lab.example("tree")
        monkey.act()
        if done % 25 == 0:
            check_the_screen(lab)
    lab.settle()
    while lab.document.last_command:
        lab.workspace.undo()
    assert to_text(lab.graph) == first[-1]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_teaching_breaks_nothing(lab, seed, tmp_path, monkeypatch):
    lecturer = Lecturer(lab, seed, tmp_path)
    monkeypatch.setattr(prompts, "ask_where_to_save", lecturer.where_to_save)
    for question in ("ask_to_save", "ask_to_keep_both"):
        monkeypatch.setattr(prompts, question, lambda *_: False)
    monkeypatch.setattr(prompts, "_ask_to_open", lambda *_: lecturer.file)
    lab.example("loop")
    for done in range(1, ACTIONS + 1):
        lecturer.act()
        if done % 50 == 0:
            lecturer.stop_long_work()
            check_the_screen(lab)
