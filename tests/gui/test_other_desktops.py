"""What the window does on Windows and macOS, brought about on any system."""

import subprocess
import sys

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QFileOpenEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from bethelab import FactorGraph, families, save
from bethelab.progress import silent
from bethelab_gui.base import text
from bethelab_gui.lessons.prose import Words, paragraph
from bethelab_gui.widgets import icons
from bethelab_gui.window import open_in_front


def test_two_fingers_pan_without_a_scroll_phase_and_a_wheel_then_zooms(lab):
    def scroll(x, y, milliseconds):
        rest = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(QPointF(9, 9), QPointF(), QPoint(), QPoint(x, y), *rest, False)
        event.setTimestamp(milliseconds)
        QApplication.sendEvent(lab.canvas, event)

    lab.show(families.grid(2, 2))
    spot, scale = lab.variable("x1"), lab.canvas.camera.scale
    scroll(0, 8, 1000)
    scroll(0, 120, 1010)
    scroll(40, 0, 1020)
    assert (lab.variable("x1") - spot, lab.canvas.camera.scale) == (QPoint(20, 64), scale)
    scroll(0, 120, 2000)
    assert lab.canvas.camera.scale > scale


def test_a_lesson_names_the_keys_of_a_mac(monkeypatch):
    monkeypatch.setattr(text, "_KEY_NAMES", {"Ctrl": "Cmd", "Alt": "Option"})
    said = paragraph("Alt is a name. Press Ctrl+Z or Alt+Up.", 1, FactorGraph(), silent)
    assert said == (Words("Alt is a name. Press Cmd+Z or Option+Up."),)


def test_a_file_from_the_finder_opens(lab, qapp, tmp_path):
    save(families.grid(2, 3), tmp_path / "six.bethe")
    qapp.file_asked.connect(open_in_front, Qt.ConnectionType.SingleShotConnection)
    qapp.sendEvent(qapp, QFileOpenEvent(str(tmp_path / "six.bethe")))
    lab.settle()
    assert (lab.document.title, lab.graph.variable_count) == ("six.bethe", 6)


def test_icons_are_drawn_where_the_system_refuses_their_font(qapp, monkeypatch):
    def ink():
        image = icons.icon("play", "#ff0000").pixmap(64, 64).toImage()
        return np.array([[image.pixelColor(x, y).alphaF() for x in range(64)] for y in range(64)])

    usual = ink()
    monkeypatch.setattr(icons, "_font", lambda: None)
    assert np.abs(ink() - usual).sum() < 0.2 * usual.sum()


def test_the_package_runs_as_a_module_and_with_no_standard_streams(tmp_path):
    script = (
        "import runpy, sys; sys.stdout = sys.stderr = None;"
        " runpy.run_module('bethelab_gui', run_name='__main__')"
    )
    subprocess.run([sys.executable, "-c", script, "--export", tmp_path / "a.png"], check=True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
