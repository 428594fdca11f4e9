"""Remakes the pictures of the README and the tutorial, in `assets`: `make pictures`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ["QT_QPA_PLATFORM"] = "offscreen"

from PySide6.QtCore import QSettings
from PySide6.QtTest import QTest

from bethelab.families.examples import example
from bethelab_gui.app.application import application
from bethelab_gui.base.selection import Selection
from bethelab_gui.window import MainWindow

ASSETS = Path(__file__).parent.parent / "assets"
EXPORTS = {
    "bethe-lab.gif": "--example tree --theme dark",
    "tree.png": "--example tree",
    "loop.png": "--example loop",
    "oscillation.png": "--example oscillation --sweeps 16",
    "network.png": "--example sprinkler --what canvas",
    "ladder.png": "--example grid --view ladder",
}


def export(name: str, options: str) -> None:
    command = Path(sys.executable).with_name("bethelab")
    subprocess.run([command, *options.split(), "--export", ASSETS / name], check=True)


def screenshot(name: str) -> None:
    """The whole window on the model with one loop, with a message selected."""
    window, graph = MainWindow(), example("loop")
    window.resize(1280, 720)
    window.show()
    workspace = window.workspace
    window.files.show_model(graph, "The tree with one loop")
    workspace.player.run_to_end()
    bond = int(graph.structure.arities.argmax())
    message = graph.structure.edge_count + graph.structure.edge_start[bond]
    workspace.document.select(Selection.of(messages=[message]))
    while workspace.jobs.active or not workspace.player.at_end:
        QTest.qWait(50)
    QTest.qWait(1000)  # for the camera and the formula to come to rest
    window.grab().save(str(ASSETS / name))
    window.close()


if __name__ == "__main__":
    for name, options in EXPORTS.items():
        export(name, options)
    with tempfile.TemporaryDirectory() as folder:  # so that the user's settings play no part
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        application()
        screenshot("window.png")
