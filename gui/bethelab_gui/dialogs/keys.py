"""The dialog that lists the mouse gestures and keys."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QWidget

from bethelab_gui.base.text import with_own_keys
from bethelab_gui.base.theme import theme
from bethelab_gui.controls.actions import Actions
from bethelab_gui.dialogs.search import command_path, keys_of
from bethelab_gui.widgets.basics import column
from bethelab_gui.widgets.table import Cell, Table

_GESTURES = [
    ("Double-click", "Add a variable, or rename a node"),
    ("Drag a node", "Move it; drop it on another to join them"),
    ("Drag from a ring", "Grow a new variable, joined to this one"),
    ("Point at a node or edge", "See its messages, as arrows"),
    ("Click an arrow", "See that message's formula"),
    ("Double-click an arrow", "Send that message"),
    ("Drag in the open", "Select; with Shift, add"),
    (with_own_keys("Alt+drag"), "Select with a lasso"),
    ("Wheel, or pinch", "Zoom at the pointer"),
    ("Right or middle drag", "Pan; so do two fingers on a touchpad"),
]


class KeysDialog(QDialog):
    def __init__(self, window: QWidget, actions: Actions) -> None:
        super().__init__(window)
        self.setWindowTitle("Keys and gestures")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        groups = {"Mouse": list(_GESTURES), "Run": []}
        for action in filter(keys_of, actions):
            menu, _, words = command_path(action).partition(" ▸ ")
            groups.setdefault(menu, []).append((keys_of(action), words))
        lines: list[tuple[Cell, Cell]] = []
        for title, entries in groups.items():
            shade = QColor(theme().panel)
            lines.append((Cell(title, bold=True, background=shade), Cell(background=shade)))
            lines += [(Cell(keys), Cell(words)) for keys, words in entries]
        table = Table("Keys and gestures", ["", ""], [180, 0])
        table.horizontalHeader().hide()
        table.fill(len(lines), lambda line, field: lines[line][field])
        self.setLayout(column(table, margin=10))
        self.resize(min(theme().px(600), window.width()), int(window.height() * 0.85))
