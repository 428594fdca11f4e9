"""Labels, buttons and boxes, the same in every view."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from bethelab_gui.base import text
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.widgets.icons import icon

STRETCH = None
"""In `row` and `column`, a gap that takes up the spare room."""


def label(words: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Always plain text, so that a user's name is never read as markup."""
    made = QLabel(words, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Note(QLabel):
    """A label for a few sentences. It hides while it has none, or only an aside when presenting."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.hide()

    def tell(self, *sentences: str, role: str = "muted") -> None:
        self.setText(" ".join(dict.fromkeys(filter(None, sentences))))
        self.setVisible(bool(self.text()) and not (role == "muted" and theme().presenting))
        set_role(self, role)


def button(words: str, clicked: Callable[[], object], tip: str = "") -> QPushButton:
    """A click leaves the keyboard with the canvas, so that Space still plays."""
    made = QPushButton(text.caption(words), autoDefault=False)
    made.setToolTip(tip and text.tooltip(tip))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: clicked())
    return made


def switch(words: str, clicked: Callable[[], object], tip: str = "") -> QPushButton:
    """A button that stays down."""
    made = button(words, clicked, tip)
    made.setCheckable(True)
    return made


def entry(name: str, words: str = "", entered: Callable[[], object] | None = None) -> QLineEdit:
    """`entered` is called when changed text is confirmed or left."""
    box = QLineEdit(words)
    box.setAccessibleName(name)
    box.setToolTip(text.tooltip(name))
    box.setMinimumWidth(36)

    def finished() -> None:
        if entered and box.isModified():
            box.setModified(False)
            entered()

    box.editingFinished.connect(finished)
    box.returnPressed.connect(box.clearFocus)
    return box


class IconButton(QToolButton):
    """A button with an icon in the theme's colours. Its tip is its accessible name."""

    def __init__(
        self, icon_name: str, tip: str, clicked: Callable[[], object] | None = None, size: int = 20
    ) -> None:
        super().__init__()
        self._size = size
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.show_icon(icon_name, tip)
        if clicked:
            self.clicked.connect(lambda: clicked())
        appearance().changed.connect(self._restyle)

    def show_icon(self, icon_name: str, tip: str) -> None:
        self._icon_name = icon_name
        self.setToolTip(text.tooltip(tip))
        self.setAccessibleName(tip)
        self._restyle()

    def _restyle(self) -> None:
        self.setIcon(
            icon(self._icon_name, theme().on_accent if self.objectName() == "play" else "")
        )
        self.setIconSize(QSize(theme().px(self._size), theme().px(self._size)))


def choice(name: str, captions: Iterable[str], chosen: Callable[[int], object]) -> QComboBox:
    """`chosen` hears only what the user picks."""
    made = QComboBox()
    made.setAccessibleName(name)
    made.setToolTip(name)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    made.addItems(list(captions))
    made.activated.connect(chosen)
    return made


def row(*items: QWidget | QLayout | None, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, items, spacing, margin)
    return layout


def column(*items: QWidget | QLayout | None, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, items, spacing, margin)
    return layout


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def _fill(
    layout: QBoxLayout, items: Iterable[QWidget | QLayout | None], spacing: int, margin: int
) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
