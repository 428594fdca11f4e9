"""The text field that renames a node where it stands."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit

from bethelab_gui.base import naming
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas.view import Canvas
from bethelab_gui.document import commands


class NameBox(QLineEdit):
    """The text field that opens over a node to rename it."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas, self._node = canvas, NO_SELECTION
        self.setAccessibleName("Name")
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hide()
        self.editingFinished.connect(self._accept)
        canvas.workspace.document.structure_changed.connect(self._close)

    def open(self, node: Selection) -> None:
        self._canvas.reveal(node)
        self._node = node
        self.setText(naming.node_name(self._canvas.workspace.graph, node))
        self.resize(theme().px(130), self.sizeHint().height())
        x, y = self._canvas.camera.to_screen(self._canvas.scene.geometry.points(node))[0]
        self.move(round(x - self.width() / 2), round(y - self.height() / 2))
        self.show()
        self.selectAll()
        self.setFocus()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        else:
            super().keyPressEvent(event)

    def _accept(self) -> None:
        node, name, workspace = self._node, self.text().strip(), self._canvas.workspace
        self._close()
        if node and name != naming.node_name(workspace.graph, node):
            workspace.edit(commands.rename_node(node, name))

    def _close(self) -> None:
        self._node = NO_SELECTION
        if self.hasFocus():
            self._canvas.setFocus()
        self.hide()
