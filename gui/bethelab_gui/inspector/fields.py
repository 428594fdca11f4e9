"""Lines in which a name, or a list of states, is typed."""

import csv
import re

from PySide6.QtWidgets import QLineEdit

from bethelab_gui.base import naming
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.document import commands
from bethelab_gui.document.document import Command
from bethelab_gui.workspace import Workspace

_MOST_STATES, _MOST_VARIABLES = 64, 200


class _Field(QLineEdit):
    """A text field for some nodes. It remembers which, as the selection may move on first."""

    def __init__(self, workspace: Workspace, name: str, tip: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self._workspace, self._nodes = workspace, NO_SELECTION
        self.editingFinished.connect(self._accept)
        self.returnPressed.connect(self.clearFocus)
        workspace.document.structure_changed.connect(self._forget)

    def show_nodes(self, nodes: Selection) -> None:
        """New answers disturb neither what is being typed nor the cursor."""
        if nodes == self._nodes and self.isModified():
            return
        self._nodes, words = nodes, self._words(nodes)
        self.setModified(False)
        if words != self.text():
            self.setText(words)
            self.setCursorPosition(0)

    def _words(self, nodes: Selection) -> str:
        raise NotImplementedError

    def _command(self, nodes: Selection, typed: str) -> Command:
        raise NotImplementedError

    def _forget(self) -> None:
        self._nodes = NO_SELECTION

    def _accept(self) -> None:
        nodes, typed = self._nodes, self.text().strip()
        if self.isModified() and nodes:
            self.setModified(False)
            if not self._workspace.edit(self._command(nodes, typed)):
                self.show_nodes(nodes)


class NameField(_Field):
    """The text field for a node's name."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Name", "Name")

    def _words(self, nodes: Selection) -> str:
        return naming.node_name(self._workspace.graph, nodes)

    def _command(self, nodes: Selection, typed: str) -> Command:
        return commands.rename_node(nodes, typed)


class StatesField(_Field):
    """The text field for all states of some variables, as in: low, normal, "high, very"."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "State names", "The states, with commas between them")
        self.setPlaceholderText("low, normal, high")

    def suits(self, nodes: Selection) -> bool:
        counts = self._workspace.graph.structure.cardinalities[nodes.variables]
        return 0 < len(counts) <= _MOST_VARIABLES and bool(counts.max() <= _MOST_STATES)

    def _words(self, nodes: Selection) -> str:
        if not self.suits(nodes):
            return ""
        first, *others = set(map(self._workspace.graph.states, nodes.variables.tolist()))
        return "" if others else ", ".join(map(_quoted, first))

    def _command(self, nodes: Selection, typed: str) -> Command:
        (cells,) = csv.reader([" ".join(typed.splitlines())], skipinitialspace=True)
        names = [cell.strip() for cell in cells if cell.strip()]
        return commands.name_states(nodes.variables.tolist(), names)


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""')) if re.search('[,"]', name) else name
