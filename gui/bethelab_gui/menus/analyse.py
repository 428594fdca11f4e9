"""The Analyse menu: a row of thumbnails for each question that the views answer."""

from functools import partial

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QColor, QEnterEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QMenu, QWidget, QWidgetAction

from bethelab_gui.analyses import QUESTIONS, Analysis
from bethelab_gui.analyses.thumbnails import paint_thumbnail
from bethelab_gui.app.shell import Shell
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.widgets.basics import label

_TILE, _TITLE_HEIGHT, _QUESTION_WIDTH = QSize(132, 78), 20, 150
_Key = Qt.Key
_MOVES = {
    _Key.Key_Left: (0, -1),
    _Key.Key_Right: (0, 1),
    _Key.Key_Up: (-1, 0),
    _Key.Key_Down: (1, 0),
}


def build(shell: Shell) -> None:
    menu = shell.menu("&Analyse")
    # A menu bar that the system draws holds no widgets, so there the views are a plain list.
    is_plain = shell.window.menuBar().isNativeMenuBar()
    listing = menu if is_plain else QMenu(menu)
    actions = {}
    for question, group in QUESTIONS.items():
        listing.addSection(question)
        for analysis in group:
            opening = partial(shell.side.open_analysis, analysis.name)
            name = f"analyse {analysis.name}"
            actions[analysis] = shell.actions.add(listing, analysis.title, opening, name=name)
    if not is_plain:
        gallery = QWidgetAction(menu)
        gallery.setDefaultWidget(ViewGallery(menu, actions))
        menu.addAction(gallery)
    menu.addSeparator()
    shell.actions.add(menu, "Back to the run", lambda: shell.side.setCurrentIndex(0), "Ctrl+R")
    shell.actions.add(
        menu, "Close all views", shell.side.close_analyses, enabled=lambda: shell.side.count() > 1
    )


class ViewGallery(QWidget):
    """The grid of thumbnails. The arrow keys move in it, and Return opens a view."""

    def __init__(self, menu: QMenu, actions: dict[Analysis, QAction]) -> None:
        super().__init__()
        self._menu = menu
        self.rows = [[_ViewButton(each) for each in group] for group in QUESTIONS.values()]
        grid = QGridLayout(self)
        grid.setSpacing(0)
        grid.setContentsMargins(14, 6, 8, 2)
        for line, (question, buttons) in enumerate(zip(QUESTIONS, self.rows, strict=True)):
            grid.addWidget(heading := label(question, wrap=True), line, 0)
            heading.setFixedWidth(_QUESTION_WIDTH)
            heading.setContentsMargins(0, 0, 6, _TITLE_HEIGHT)
            heading.setStyleSheet("font-weight: bold")
            for place, button in enumerate(buttons, 1):
                grid.addWidget(button, line, place)
                button.setAccessibleDescription(question)
                button.clicked.connect(partial(self._open, actions[button.analysis]))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFocusProxy(self.rows[0][0])

    def _open(self, action: QAction) -> None:
        self._menu.close()
        action.trigger()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A key that leads out of the grid is the menu's."""
        key, rows = _Key(event.key()), self.rows
        for line, buttons in enumerate(rows):
            for place, button in enumerate(buttons):
                if not button.hasFocus():
                    continue
                if key in (_Key.Key_Return, _Key.Key_Enter):
                    button.click()
                    return
                down, across = _MOVES.get(key, (len(rows), 0))
                if 0 <= line + down < len(rows) and 0 <= place + across < len(buttons):
                    targets = rows[line + down]
                    targets[min(place + across, len(targets) - 1)].setFocus()
                    return
        event.ignore()


class _ViewButton(QAbstractButton):
    """A view's thumbnail over its title."""

    def __init__(self, analysis: Analysis) -> None:
        super().__init__()
        self.analysis = analysis
        self.setText(analysis.title)
        self.setFixedSize(_TILE)

    def paintEvent(self, event: QPaintEvent) -> None:
        look, is_current = theme(), self.hasFocus()
        card = QRectF(self.rect()).adjusted(5.5, 3.5, -5.5, -_TITLE_HEIGHT - 0.5)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(look.accent if is_current else look.border))
            painter.setBrush(faded(look.accent, 0.1) if is_current else QColor(look.canvas))
            painter.drawRoundedRect(card, 6, 6)
            painter.setFont(look.font(12))
            painter.setPen(QColor(look.accent if is_current else look.text))
            title = QRectF(0, card.bottom(), self.width(), _TITLE_HEIGHT - 2)
            painter.drawText(title, Qt.AlignmentFlag.AlignCenter, self.text())
            paint_thumbnail(self.analysis.name, painter, card.adjusted(18, 9, -18, -9))

    def enterEvent(self, event: QEnterEvent) -> None:
        self.setFocus()

    def leaveEvent(self, event: QEvent) -> None:
        self.clearFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == _Key.Key_Space:
            super().keyPressEvent(event)
        else:
            event.ignore()
