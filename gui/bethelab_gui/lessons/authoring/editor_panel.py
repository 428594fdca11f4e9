"""The widgets of the lesson editor: a heading, the list of scenes, the text and a status line."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QDropEvent, QTextCursor
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QSizePolicy, QSplitter, QWidget

from bethelab_gui.base import text
from bethelab_gui.base.theme import theme
from bethelab_gui.lessons.authoring.source_edit import SourceEdit
from bethelab_gui.widgets.basics import IconButton, button, column, holder, label, row, set_role

_PATTERNS = {
    "A formula": "$Z = \\sum_x w(x)$",
    "A live number": "{free_energy}",
    "A list": "\n- First\n- Second\n",
    "A thing to try": "\ntry: Drag β, and watch the gap: {gap}.\n",
    "A question with a number": (
        "\nquestion: What is Z?\nanswer: {z} within 0.01\nhint: That is its logarithm. | {ln_z}\n"
        "working: Add up the weights.\n"
    ),
    "A question with choices": (
        "\nquestion: Where is Bethe's F?\nchoice: Too high | {gap} > 0\nchoice: Exact | {gap} = 0\n"
        "choice: Too low | {gap} < 0\nworking: The gap is {gap}.\n"
    ),
    "A beat that runs BP": "\nbeat:\nat: end\n",
    "A beat that moves β": "\nbeat: 3 s\nbeta: 2\n",
}
_ROWS, _NARROWEST = 6, 310


class SceneList(QListWidget):
    """The scenes' titles. A drag only asks for a move, since the list follows the text."""

    dropped = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Scenes")
        self.setDragDropMode(self.DragDropMode.InternalMove)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def sizeHint(self) -> QSize:
        return QSize(340, _ROWS * (self.fontMetrics().height() + 6))

    def show_titles(self, titles: Sequence[str], current: int, faulty: int | None) -> None:
        with QSignalBlocker(self):
            while self.count() > len(titles):
                self.takeItem(self.count() - 1)
            for index, title in enumerate(titles):
                item = self.item(index) or QListWidgetItem(self)
                item.setText(f"{index + 1}   {title or 'Untitled'}")
                item.setSizeHint(QSize(0, self.fontMetrics().height() + 6))
                ink = QColor(theme().bad) if index == faulty else None
                item.setData(Qt.ItemDataRole.ForegroundRole, ink)
            self.setCurrentRow(current)

    def dropEvent(self, event: QDropEvent) -> None:
        y, source = event.position().y(), self.currentRow()
        others = (self.item(index) for index in range(self.count()) if index != source)
        target = sum(self.visualItemRect(item).center().y() < y for item in others)
        event.setDropAction(Qt.DropAction.IgnoreAction)
        event.accept()
        self.setState(self.State.NoState)
        self.viewport().update()
        if target != source:
            self.dropped.emit(source, target)


class EditorPanel(QWidget):
    """`acts` has what each of the `buttons` does, by name."""

    def __init__(self, acts: Mapping[str, Callable[[], object]]) -> None:
        super().__init__()
        self.source, self.scenes = SourceEdit(), SceneList()
        self.name, self.status = label(role="title"), label(wrap=True)
        self.name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._offered: Callable[[], object] = lambda: None
        self.offer = button("", lambda: self._offered())
        icons = {
            "undo": ("undo", text.with_own_keys("Undo in the text (Ctrl+Z)")),
            "redo": ("redo", "Redo in the text"),
            "close": ("close", "Close the editor"),
            "up": ("arrow-up", "Move this scene up"),
            "down": ("arrow-down", "Move this scene down"),
            "delete": ("delete-outline", "Delete this scene"),
        }
        captions = {
            "save": ("Save", text.with_own_keys("Save the lesson (Ctrl+S while typing)")),
            "scene": ("+ Scene", "Add the window, as it is now, as the next scene"),
            "beat": ("+ Beat", "Add the window, as it is now, as this scene's last beat"),
            "update": (
                "Update",
                "Set the scene or beat at the cursor as the window is now. Its words stay",
            ),
        }
        self.buttons = made = {
            **{name: IconButton(*each, acts[name], 16) for name, each in icons.items()},
            **{name: button(words, acts[name], tip) for name, (words, tip) in captions.items()},
        }
        self.insert = button("Insert", self._list_patterns, "Insert a pattern to write over")
        names = "undo", "redo", "save", "close"
        self.heading = holder(top := row(self.name, self.insert, *map(made.get, names), spacing=4))
        top.setContentsMargins(10, 6, 4, 6)
        top.setStretch(0, 1)
        tools = row(
            *map(made.get, ("scene", "beat", "update", "", "up", "down", "delete")), spacing=2
        )
        for each in (self.insert, *(made[name] for name in captions)):
            each.setStyleSheet("QPushButton { padding: 4px 5px; }")  # to fit the narrowest editor
        upper = column(self.scenes, tools)
        upper.setContentsMargins(8, 0, 8, 8)
        parts = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        parts.addWidget(holder(upper))
        parts.addWidget(self.source)
        parts.setStretchFactor(1, 1)
        foot = row(self.status, self.offer, margin=8)
        foot.setStretch(0, 1)
        self.setLayout(whole := column(parts, foot, spacing=0))
        whole.setStretch(0, 1)
        for part in (self, self.heading):  # else the stage's large type would widen the window
            part.setMinimumWidth(_NARROWEST)
        for name, signal in (
            ("undo", self.source.undoAvailable),
            ("redo", self.source.redoAvailable),
        ):
            made[name].setEnabled(False)
            signal.connect(made[name].setEnabled)

    def tell(
        self, words: str, role: str, offer: tuple[str, Callable[[], object]] | None = None
    ) -> None:
        self.status.setText(text.clipped(words, 400))
        set_role(self.status, role)
        self.offer.setVisible(offer is not None)
        if offer:
            self.offer.setText(offer[0])
            self._offered = offer[1]

    def _list_patterns(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for caption, pattern in _PATTERNS.items():
            menu.addAction(caption, partial(self._insert, pattern))
        menu.popup(self.insert.mapToGlobal(self.insert.rect().bottomLeft()))

    def _insert(self, pattern: str) -> None:
        """One of whole lines goes under the cursor's line."""
        if pattern.startswith("\n"):
            self.source.moveCursor(QTextCursor.MoveOperation.EndOfBlock)
            pattern = "\n" * bool(self.source.textCursor().block().text()) + pattern
        self.source.insertPlainText(pattern)
        self.source.setFocus()
