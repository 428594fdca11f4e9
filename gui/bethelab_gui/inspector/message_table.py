"""A list of messages with their values. Pointing at one lights it, and a click opens it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QWidget

from bethelab.arrays import Ints
from bethelab_gui.base import naming, text
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.widgets.basics import column, label
from bethelab_gui.widgets.table import Bar, Cell, Table, numeric
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot

_ROLE, _NAME, _BAR, _VALUE = range(4)
_MOST_VALUES = 4
_MOST_LETTERS = 12  # in "a → b"; past that, only the far end is named


class MessageTable(Table):
    """A table of messages with their present values."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Messages", ["", "message", "", "value now"], [92, 0, 44, 0], [_BAR])
        self._workspace = workspace
        self._listed: Ints = np.arange(0)
        self.pointed.connect(lambda line: workspace.hover(self._message_at(line)))
        self.chosen.connect(self._follow)

    def show_messages(
        self, snapshot: "Snapshot", listed: Ints, role: Callable[[int], Cell] | None = None
    ) -> None:
        """`role` fills a first column, by the line. Without it, all are to one node."""
        graph, notation = self._workspace.graph, self._workspace.notation
        is_brief = len(naming.message(graph, int(listed[0]))) <= _MOST_LETTERS

        def cell(line: int, field: int) -> Cell:
            message = int(listed[line])
            if field == _ROLE:
                return role(line) if role else Cell()
            if field == _NAME:
                sender, receiver = naming.ends(graph, message)
                if role and is_brief:
                    return Cell(naming.message(graph, message))
                return Cell(f"to {receiver}" if role and line == 0 else f"from {sender}")
            back, edge = divmod(message, graph.structure.edge_count)
            sent = snapshot.to_variable if back else snapshot.to_factor
            values = sent[graph.structure.message_of(edge)]
            if field == _BAR:
                return Cell(bar=Bar(values))
            if (number := notation.of_message(snapshot, message)) is not None:
                return numeric(f"{notation.symbol} = {text.number(number)}")
            shown = [text.short(value, 3) for value in values[:_MOST_VALUES].tolist()]
            tip = naming.by_state(graph, graph.structure.edge_variable[edge], values)
            more = ["…"] if len(values) > _MOST_VALUES else []
            return Cell(", ".join(shown + more), numeric=True, tip="\n".join(tip))

        self._listed = listed
        self.fill(len(listed), cell)
        self.setColumnHidden(_ROLE, role is None)
        self.fit_height(8)

    def empty(self) -> None:
        self._listed = np.arange(0)
        self.fill(0, lambda *_: "")

    def _message_at(self, line: int) -> Selection:
        return (
            Selection.of(messages=self._listed[line])
            if 0 <= line < len(self._listed)
            else NO_SELECTION
        )

    def _follow(self, line: int) -> None:
        self.clearSelection()
        self._workspace.document.select(self._message_at(line))


class Arrivals(QWidget):
    """The messages that reach a node, of which its belief is made."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.table = MessageTable(workspace)
        self.setLayout(column(label("The messages that reach it", "muted"), self.table, spacing=4))
        self.setContentsMargins(0, 6, 0, 0)

    def show_node(self, node: Selection) -> None:
        frame, structure = self._workspace.frame, self._workspace.graph.structure
        listed: Ints = np.arange(0)
        if node.variable is not None:
            listed = structure.edges_of_variable(node.variable) + structure.edge_count
        elif node.factor is not None:
            listed = np.r_[structure.edges_of_factor(node.factor)]
        if frame and frame.bp and frame.messages and len(listed):
            self.table.show_messages(frame.bp, listed)
            self.show()
        else:
            self.table.empty()
            self.hide()
