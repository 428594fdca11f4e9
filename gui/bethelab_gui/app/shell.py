"""The parts of a window that its menus act on."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QMainWindow, QMenu, QVBoxLayout

from bethelab_gui.app.side_panel import SidePanel
from bethelab_gui.canvas.interaction import Interaction
from bethelab_gui.canvas.view import Canvas
from bethelab_gui.controls.actions import Actions
from bethelab_gui.controls.presenting import Presenting
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.workspace import Workspace


@dataclass(frozen=True)
class Shell:
    """A window's parts, as its menus receive them."""

    window: QMainWindow
    workspace: Workspace
    actions: Actions
    files: FileActions
    canvas: Canvas
    interaction: Interaction
    canvas_column: QVBoxLayout  # holds the canvas, with room above it
    side: SidePanel
    presenting: Presenting
    new_window: Callable[[], object]

    def menu(self, title: str) -> QMenu:
        menu = QMenu(title, self.window)
        self.window.menuBar().addMenu(menu)
        menu.aboutToShow.connect(self.actions.refresh)
        return menu


def submenu(parent: QMenu, title: str, fill: Callable[[QMenu], None] | None = None) -> QMenu:
    """With `fill`, it is made afresh each time that it opens."""
    menu = QMenu(title, parent, toolTipsVisible=True)
    parent.addMenu(menu)

    def refill() -> None:
        if fill:
            menu.clear()
            fill(menu)
            if menu.isEmpty():
                menu.addAction("None").setEnabled(False)

    menu.aboutToShow.connect(refill)
    return menu
