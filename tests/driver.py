"""Uses a window as a person would: by the mouse, the keyboard and the menus."""

import time
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from bethelab import compiling
from bethelab.layout import ensure_positions
from bethelab_gui.base.selection import Selection

PATIENCE = 180_000  # ms
_MOMENT = 100  # ms
LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


def wait_until(qtbot, condition):
    """Compiling does not count against PATIENCE: on a busy machine it can take any time."""
    since = time.monotonic()

    def holds():
        nonlocal since
        if condition():
            return True
        if compiling.in_progress:
            since = time.monotonic()
        if time.monotonic() - since > PATIENCE / 1000:
            raise TimeoutError(f"waited in vain for {condition}")
        return False

    qtbot.waitUntil(holds, timeout=20 * PATIENCE)


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot
        self.workspace, self.canvas = window.workspace, window.canvas
        self.document, self.player = window.workspace.document, window.workspace.player
        self.activate()

    @property
    def graph(self):
        return self.workspace.graph

    @property
    def page(self):
        return self.window.side.inspector.page

    @property
    def readout(self):
        return self.window.side.readout

    @property
    def notice(self):
        return self.window.notice.words.text() if self.window.notice.isVisible() else ""

    def accept(self, caption):
        """Click this button of the notice."""
        offers = self.window.notice.offers
        buttons = [offers.itemAt(index).widget() for index in range(offers.count())]
        next(button for button in buttons if button.text() == caption).click()
        self.settle()

    def activate(self):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    def wait(self, condition):
        wait_until(self.qtbot, condition)

    def settle(self):
        """Until nothing is being computed or animated, and the widgets have caught up with that."""
        QApplication.processEvents()
        self.wait(self._has_caught_up)

    def _is_idle(self):
        workspace = self.workspace
        return not (workspace.jobs.active or self.player.flight) and workspace.settled

    def _has_caught_up(self):
        """Redraws that were put off for a moment are done now, which is quicker than waiting."""
        if self._is_idle():
            QApplication.processEvents()
        if not (self._is_idle() and isValid(self.window)):
            return self._is_idle()
        timers = self.window.findChildren(QTimer)
        due = [t for t in timers if t.isActive() and t.isSingleShot() and t.interval() <= _MOMENT]
        for timer in due:
            timer.stop()
            timer.timeout.emit()
        return not (due or self.window.activity.isVisible())

    def show(self, graph):
        self.window.files.show_model(ensure_positions(graph), "Model")
        self.settle()

    def example(self, name):
        self.do(f"example {name}")

    def open_lesson(self, number):
        """Without waiting for all to settle, which a sampler that plays never does."""
        self.window.commands[f"lesson {number}"].trigger()
        self.wait(lambda: self.window.lesson.scene)

    def do(self, command):
        """Trigger a menu action by its name."""
        self.window.commands.refresh()
        assert self.window.commands[command].isEnabled()
        self.window.commands[command].trigger()
        self.settle()

    def analyse(self, name):
        """By the menu, or for a name that only lessons and `--view` know, as they do."""
        if f"analyse {name}" in self.window.commands.names:
            self.do(f"analyse {name}")
        else:
            self.window.side.open_analysis(name)
            self.settle()
        return self.window.side.front_view

    def keys(self, *sequences):
        for sequence in sequences:
            combination = QKeySequence(sequence)[0]
            target = QApplication.focusWidget() or self.window
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
            if not self.player.playing:
                self.settle()

    def type(self, words):
        QTest.keyClicks(QApplication.focusWidget(), words)
        self.keys("Return")

    def select(self, **parts):
        self.document.select(Selection.of(**parts))
        self.settle()

    # The mouse

    def pixel(self, point):
        return QPoint(
            *np.rint(self.canvas.camera.to_screen(np.asarray(point))).astype(int).tolist()
        )

    def variable(self, name):
        return self.pixel(self.canvas.scene.geometry.variables[self.graph.index(name)])

    def factor(self, index):
        return self.pixel(self.canvas.scene.geometry.factors[index])

    def message(self, index):
        return self.pixel(self.canvas.scene.geometry.rests(np.array([index]))[0][0])

    def click(self, point, modifiers=PLAIN, button=LEFT, on=None):
        QTest.mouseClick(on or self.canvas, button, modifiers, point)
        self.settle()

    def double_click(self, point):
        QTest.mouseClick(self.canvas, LEFT, PLAIN, point)
        QTest.mouseDClick(self.canvas, LEFT, PLAIN, point)
        QTest.mouseRelease(self.canvas, LEFT, PLAIN, point)
        self.settle()

    def drag(self, *points, on=None, button=LEFT, during=None):
        """Through these points. `during` is called at each stop, with the button still down."""
        widget = on or self.canvas
        QTest.mousePress(widget, button, PLAIN, points[0])
        for start, stop in pairwise(points):
            for share in (0.25, 0.5, 0.75, 1):
                QTest.mouseMove(widget, start + (stop - start) * share)
                if during:
                    self.settle()
                    during()
        QTest.mouseRelease(widget, button, PLAIN, points[-1])
        self.settle()

    def click_cell(self, table, row, column=0):
        self.click(table.visualRect(table.model().index(row, column)).center(), on=table.viewport())
