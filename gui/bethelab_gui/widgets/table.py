"""A table that asks for each cell as it comes into view, so that its length costs nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QBrush, QColor, QIcon, QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from bethelab.arrays import Floats
from bethelab_gui.base import text
from bethelab_gui.base.theme import appearance, faded, theme
from bethelab_gui.widgets.fitting import PRECISE_DECIMALS, fitted, roundings

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_MOST_PIECES = 64
_LEAST_SHARED_WIDTH = 84
_MARGINS = 8
_ANY_HEIGHT = 2**24 - 1


@dataclass(frozen=True)
class Bar:
    """Shares of a whole, in the states' colours from `first_state` on, with ticks after `marks`."""

    shares: Floats
    marks: Floats | None = None
    first_state: int = 0


@dataclass(frozen=True)
class Cell:
    """What one cell shows. With `editable` text, it can be edited, starting from that."""

    words: str = ""
    numeric: bool = False
    bar: Bar | None = None
    icon: QIcon | None = None
    tip: str = ""
    bold: bool = False
    background: QColor | None = None
    editable: str | None = None


def numeric(words: str) -> Cell:
    return Cell(words, numeric=True)


def value_cell(value: float | None) -> Cell:
    """To four decimals. Pointing at it gives more."""
    return Cell(text.number(value), numeric=True, tip=text.number(value, PRECISE_DECIMALS))


class _Model(QAbstractTableModel):
    """Qt's view of the rows, which asks for a cell only when it is shown."""

    edited = Signal(int, int, str)

    def __init__(self, table: QTableView) -> None:
        super().__init__(table)
        self.rows, self.columns, self.is_striped = 0, 0, False
        self.cell: Callable[[int, int], Cell | str] = lambda *_: ""
        self.column_title: Callable[[int], str] = str
        self.row_title: Callable[[int], str] | None = None
        self.cache: dict[tuple[int, int], Cell] = {}

    def at(self, index: Index) -> Cell:
        """Qt asks for each cell once for every role."""
        place = index.row(), index.column()
        if place not in self.cache:
            if len(self.cache) > 5_000:
                self.cache.clear()
            cell = self.cell(*place)
            self.cache[place] = Cell(cell) if isinstance(cell, str) else cell
        return self.cache[place]

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return self.columns

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        read = _ROLES.get(role)
        return read(self.at(index)) if read and index.isValid() else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        title = self.column_title if orientation == Qt.Orientation.Horizontal else self.row_title
        count = self.columns if orientation == Qt.Orientation.Horizontal else self.rows
        if role == _Role.TextAlignmentRole and orientation == Qt.Orientation.Horizontal:
            is_numeric = self.rows and section < count and self.at(self.index(0, section)).numeric
            return _RIGHT if is_numeric else _LEFT
        return title(section) if title and role == _Role.DisplayRole and section < count else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        editable = index.isValid() and self.at(index).editable is not None
        return _EDITABLE if editable else _READ_ONLY

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        if value != self.at(index).editable:
            self.edited.emit(index.row(), index.column(), value)
        return True


_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ROLES: dict[int, Callable[[Cell], object]] = {
    _Role.DisplayRole: lambda cell: cell.words,
    _Role.EditRole: lambda cell: cell.editable,
    _Role.DecorationRole: lambda cell: cell.icon,
    _Role.BackgroundRole: lambda cell: cell.background,
    _Role.ToolTipRole: lambda cell: text.tooltip(tip) if (tip := cell.tip or cell.words) else None,
    _Role.FontRole: lambda cell: theme().font(bold=True) if cell.bold else None,
    _Role.TextAlignmentRole: lambda cell: _RIGHT if cell.numeric else None,
}


class _Delegate(QStyledItemDelegate):
    """Draws a cell, with its number rounded to fit."""

    def __init__(self, model: _Model) -> None:
        super().__init__(model)
        self._model = model

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        cell = self._model.at(index)
        if self._model.is_striped and index.row() % 2 and cell.background is None:
            option.backgroundBrush = QBrush(faded(theme().muted, 0.06))
        if cell.icon:
            option.decorationSize += QSize(theme().px(6), 0)
            option.decorationAlignment = _RIGHT
        if not cell.words:
            return
        # A space on the outer side lines the cell up with its title, and parts it from the next.
        if cell.numeric:
            forms = [f"{form} " for form in roundings(cell.words)]
            option.text, option.font = fitted(forms, option.font, option.rect.width() - _MARGINS)
        else:
            option.text = f" {option.text}"

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if bar := self._model.at(index).bar:
            inset = option.rect.height() * 0.27
            _draw_bar(painter, QRectF(option.rect).adjusted(6, inset, -6, -inset), bar)

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if not editor.property("modified"):  # new numbers must not overwrite what is being typed
            super().setEditorData(editor, index)


def _draw_bar(painter: QPainter, box: QRectF, bar: Bar) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillRect(box, QColor(theme().border))
    lefts = box.left() + (np.cumsum(bar.shares) - bar.shares) * box.width()
    for state in np.argsort(-bar.shares)[:_MOST_PIECES].tolist():
        piece = QRectF(lefts[state], box.top(), bar.shares[state] * box.width(), box.height())
        painter.fillRect(piece, theme().state(bar.first_state + state))
    painter.setPen(QPen(QColor(theme().text), 2))
    if bar.marks is not None and len(bar.marks) <= _MOST_PIECES:
        for x in (box.left() + np.cumsum(bar.marks) * box.width()).tolist():
            painter.drawLine(QPointF(x, box.top() - 2), QPointF(x, box.bottom() + 2))
    painter.restore()


class Table(QTableView):
    """A table filled by a function. `widths` are in pixels; columns of width 0 share the rest.

    While they do not fit, the `spare` columns are hidden, in that order.
    """

    pointed = Signal(int)  # the row under the pointer, or −1
    chosen = Signal(int, int)  # by a click, or by Enter
    moved = Signal(int)  # the current row, or −1
    edited = Signal(int, int, str)

    def __init__(
        self,
        name: str,
        titles: Sequence[str] = (),
        widths: Sequence[int] = (),
        spare: Sequence[int] = (),
    ) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self._model, self._widths, self._spare = _Model(self), widths, spare
        self._titles = list(titles)
        self._model.columns, self._model.column_title = len(titles), self._titles.__getitem__
        self._model.is_striped = bool(widths)
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self._model))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setMinimumSectionSize(16)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().hide()
        self._model.edited.connect(self.edited)
        self.entered.connect(self._entered)
        self.clicked.connect(self._chose)
        self.selectionModel().currentRowChanged.connect(self._moved)
        appearance().changed.connect(self._restyle)
        self._restyle()

    def fill(self, rows: int, cell: Callable[[int, int], Cell | str]) -> None:
        self.fill_grid(rows, self._model.columns, cell, self._model.column_title, None)

    def set_title(self, column: int, title: str) -> None:
        """It shows at the next `fill`."""
        self._titles[column] = title

    def fill_grid(
        self,
        rows: int,
        columns: int,
        cell: Callable[[int, int], Cell | str],
        column_title: Callable[[int], str],
        row_title: Callable[[int], str] | None,
    ) -> None:
        """At the same size, the selection and the scroll position stay."""
        model = self._model
        resized = (rows, columns) != (model.rows, model.columns)
        if resized:
            model.beginResetModel()
        model.rows, model.columns, model.cell = rows, columns, cell
        model.column_title, model.row_title, model.cache = column_title, row_title, {}
        if resized:
            model.endResetModel()
            self._restyle()
        self.verticalHeader().setVisible(row_title is not None)
        for widget in (self, self.horizontalHeader(), self.verticalHeader()):
            widget.viewport().update()

    def cell(self, row: int, column: int) -> Cell:
        return self._model.at(self._model.index(row, column))

    def fit_height(self, most_rows: int) -> None:
        rows = min(self._model.rows, most_rows) * self.verticalHeader().defaultSectionSize()
        wide = self.horizontalHeader().length() > self.viewport().width() and not self._widths
        self.setFixedHeight(rows + self.horizontalHeader().sizeHint().height() + 3 + 10 * wide)

    def free_height(self) -> None:
        self.setMinimumHeight(0)
        self.setMaximumHeight(_ANY_HEIGHT)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)
        if (
            enter
            and self.state() != QTableView.State.EditingState
            and self.currentIndex().isValid()
        ):
            self._chose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._hide_spare_columns()
        super().resizeEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(-1)

    def _entered(self, index: QModelIndex) -> None:
        self.pointed.emit(index.row())

    def _moved(self, index: QModelIndex) -> None:
        self.moved.emit(index.row())

    def _chose(self, index: QModelIndex) -> None:
        self.chosen.emit(index.row(), index.column())

    def _restyle(self) -> None:
        self._model.cache = {}
        self.verticalHeader().setDefaultSectionSize(theme().px(24))
        self.setIconSize(QSize(theme().px(16), theme().px(16)))
        header, mode = self.horizontalHeader(), QHeaderView.ResizeMode
        for section, width in enumerate(self._widths):
            header.setSectionResizeMode(section, mode.Fixed if width else mode.Stretch)
            if width:
                header.resizeSection(section, theme().px(width))
        self._hide_spare_columns()

    def _hide_spare_columns(self) -> None:
        widths = [theme().px(width or _LEAST_SHARED_WIDTH) for width in self._widths]
        excess = sum(widths) - (self.width() - self.verticalScrollBar().sizeHint().width() - 2)
        for section in self._spare:
            self.setColumnHidden(section, excess > 0)
            excess -= widths[section]
        shared = (section for section, width in enumerate(self._widths) if not width)
        if self._spare:
            self.horizontalHeader().setStretchLastSection(all(map(self.isColumnHidden, shared)))
