"""A factor's table: the last variable runs across, and all the others down."""

import math

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView, QWidget

from bethelab import InputError
from bethelab.arrays import Floats, Ints
from bethelab.model import Kind, tables
from bethelab_gui.base import naming, spreadsheet, text
from bethelab_gui.base.theme import mixed, theme
from bethelab_gui.document import commands
from bethelab_gui.widgets.basics import STRETCH, IconButton, choice, column, label, row
from bethelab_gui.widgets.table import Cell, Table
from bethelab_gui.workspace import Workspace

_WEIGHTS, _ENERGIES, _BELIEF = range(3)
_MOST_WRITTEN_OUT = 12  # variables of a parity check or a clause
_MOST_ENTRIES = 2**22
_MOST_LETTERS_IN_HEADINGS = 14


class _Grid(Table):
    """The cells of a `TableEditor`."""

    def __init__(self, editor: "TableEditor") -> None:
        super().__init__("Table")
        self._keys = {
            QKeySequence.StandardKey.Copy: editor.copy,
            QKeySequence.StandardKey.Paste: editor.paste,
        }
        self.setShowGrid(True)
        self.setTabKeyNavigation(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.horizontalHeader().setMinimumSectionSize(64)
        self.verticalHeader().setMaximumWidth(theme().px(230))
        self.verticalHeader().setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideLeft)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if action := next((do for keys, do in self._keys.items() if event.matches(keys)), None):
            action()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.hasFocus():
            self.edit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def block(self) -> tuple[slice, slice] | None:
        ranges = self.selectionModel().selection()
        if ranges.isEmpty():
            return None
        first = ranges.first()
        return slice(first.top(), first.bottom() + 1), slice(first.left(), first.right() + 1)


class TableEditor(QWidget):
    """An editor of factors' tables, as weights or as energies."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._factors: Ints = np.arange(0)
        self._shapes: list[tuple[int, ...]] = []
        self._values = np.empty((0, 0))
        self.mode = choice(
            "What the table shows",
            ["weights f", "energies −ln f", "belief b"],
            lambda _: self.refresh(),
        )
        self.grid = _Grid(self)
        self._note = label(role="muted", wrap=True)
        copy = IconButton("content-copy", "Copy for a spreadsheet", self.copy, 16)
        paste = IconButton("content-paste", "Paste from a spreadsheet", self.paste, 16)
        self.axes = label(role="muted", wrap=True)
        self._tools = (self.mode, copy, paste, self.grid)
        self.setLayout(
            column(
                self.axes, self.grid, row(self.mode, STRETCH, copy, paste), self._note, spacing=4
            )
        )
        self.grid.edited.connect(self._type)

    def show_factors(self, factors: Ints, shapes: list[tuple[int, ...]]) -> None:
        if not np.array_equal(factors, self._factors):
            self.grid.reset()
        self._factors, self._shapes = factors, shapes
        self.refresh()

    def _obstacle(self) -> str:
        if len(self._shapes) != 1:
            return "Their tables have different shapes."
        (shape,) = self._shapes
        special = (self._workspace.graph.freeze().kinds[self._factors] != Kind.TABLE).any()
        if special and len(shape) > _MOST_WRITTEN_OUT:
            return "This kind of factor needs no table."
        if math.prod(shape) * len(self._factors) > _MOST_ENTRIES:
            return "There are too many entries to edit by hand."
        return ""

    def refresh(self) -> None:
        obstacle = self._obstacle()
        for widget in self._tools:
            widget.setVisible(not obstacle)
        note = obstacle
        if obstacle:
            self.axes.hide()
            self.grid.fill(0, lambda *_: "")
        else:
            note = self._fill()
        self._note.setText(note)
        self._note.setVisible(bool(note))

    def _fill(self) -> str:
        graph, first, mode = self._workspace.graph, int(self._factors[0]), self.mode.currentIndex()
        factor, frame, (shape,) = graph.factor(first), self._workspace.frame, self._shapes
        columns = shape[-1] if shape else 1
        weights = values = factor.table().reshape(-1, columns)
        if mode == _ENERGIES:
            values = tables.energies(weights)
        elif mode == _BELIEF:
            snapshot = frame.bp if frame and frame.beliefs is not None else None
            belief = snapshot.factor_belief(first) if snapshot else np.nan
            weights = values = np.broadcast_to(belief, shape).reshape(-1, columns)
        self._values, largest = values, float(np.nan_to_num(weights).max()) or 1.0

        def cell(line: int, field: int) -> Cell:
            value, share = (
                float(values[line, field]),
                float(np.nan_to_num(weights[line, field])) / largest,
            )
            shade = mixed(theme().raised, theme().lit, 0.3 * share)
            typed = None if mode == _BELIEF else repr(value)
            return Cell(text.short(value, 5), numeric=True, background=shade, editable=typed)

        # Symbols fit in every heading. Words do not, and are said once above the table.
        names = {v: naming.variable(graph, v) for v in factor.scope}
        letters = sum(len(names[v]) + len(graph.state_name(v, 0)) for v in names)
        spelt_out = letters <= _MOST_LETTERS_IN_HEADINGS or not names
        *down, across = names.values() or [""]
        axes = f"Down: {', '.join(down)}  ·  Across: {across}" if down else f"Across: {across}"
        self.axes.setText("" if spelt_out else axes)
        self.axes.setHidden(spelt_out)

        def setting(variables: tuple[int, ...], states: tuple[int, ...]) -> str:
            pairs = zip(variables, states, strict=True)
            named = [(names[v], graph.state_name(v, s)) for v, s in pairs]
            return ", ".join(f"{name}={state}" if spelt_out else state for name, state in named)

        def row_title(line: int) -> str:
            return setting(factor.scope[:-1], tuple(map(int, np.unravel_index(line, shape[:-1]))))

        def column_title(field: int) -> str:
            return setting(factor.scope[-1:], (field,)) if shape else "constant"

        self.grid.fill_grid(
            len(values), columns, cell, column_title, row_title if len(shape) > 1 else None
        )
        stretch = (
            QHeaderView.ResizeMode.Stretch if columns <= 16 else QHeaderView.ResizeMode.Interactive
        )
        self.grid.horizontalHeader().setSectionResizeMode(stretch)
        self.grid.verticalHeader().headerDataChanged(Qt.Orientation.Vertical, 0, 0)
        self.grid.fit_height(9)
        is_several = len(self._factors) > 1
        return f"These are the numbers of {naming.factor(graph, first)}." if is_several else ""

    def copy(self) -> None:
        """The selected cells, or else all."""
        block = self.grid.block() or (slice(None), slice(None))
        if not np.isnan(self._values).any():
            QApplication.clipboard().setText(spreadsheet.write_grid(self._values[block]))

    def paste(self) -> None:
        """A whole table in any arrangement of rows, one number into the selection, or a block."""
        rows, columns = self._values.shape
        block = self.grid.block() or (slice(0, rows), slice(0, columns))
        try:
            pasted = spreadsheet.read_grid(QApplication.clipboard().text(), (rows, columns))
            if pasted.shape == (rows, columns) or (
                pasted.size == rows * columns and 1 in pasted.shape
            ):
                block, pasted = (slice(None), slice(None)), pasted.reshape(rows, columns)
            elif pasted.size > 1:
                top, left = block[0].start, block[1].start
                block = slice(top, top + pasted.shape[0]), slice(left, left + pasted.shape[1])
                if self._values[block].shape != pasted.shape:
                    sizes = "{} × {} numbers do not fit there in a table of {} × {}"
                    raise InputError(sizes.format(*pasted.shape, rows, columns), "the clipboard")
            self._write(block, pasted)
        except InputError as error:
            self._workspace.notices.report(error)

    def _type(self, line: int, field: int, typed: str) -> None:
        try:
            number = np.array(spreadsheet.read_number(typed))
            self._write((slice(line, line + 1), slice(field, field + 1)), number)
        except InputError as error:
            self._workspace.notices.report(error)

    def _write(self, block: tuple[slice, slice], values: Floats) -> None:
        if self.mode.currentIndex() == _BELIEF:
            raise InputError("a belief is computed by BP: edit the weights or the energies")
        weights = tables.boltzmann(values) if self.mode.currentIndex() == _ENERGIES else values
        shape = self._values.shape

        def write(stacked: Floats) -> None:
            stacked.reshape(-1, *shape)[(slice(None), *block)] = weights

        self._workspace.edit(commands.edit_tables(self._factors, write))
