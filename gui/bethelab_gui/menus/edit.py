"""The Edit menu: history, the clipboard and the selection."""

from functools import partial

import numpy as np
from PySide6.QtGui import QKeySequence

from bethelab_gui.app.shell import Shell, submenu
from bethelab_gui.base.selection import Selection
from bethelab_gui.dialogs.search import find_node
from bethelab_gui.document.document import Command
from bethelab_gui.files import clipboard
from bethelab_gui.workspace import Workspace

_Key = QKeySequence.StandardKey


def build(shell: Shell) -> None:
    menu, workspace = shell.menu("&Edit"), shell.workspace
    add, document = partial(shell.actions.add, menu), workspace.document

    def nodes() -> Selection:
        return document.selection.nodes

    def idle() -> bool:
        return shell.canvas.gesture is None

    add(
        "&Undo",
        workspace.undo,
        _Key.Undo,
        icon="undo",
        enabled=lambda: document.last_command and idle(),
        caption=lambda: _verb("&Undo", document.last_command),
    )
    add(
        "&Redo",
        workspace.redo,
        ["Ctrl+Shift+Z", "Ctrl+Y", _Key.Redo],
        icon="redo",
        enabled=lambda: document.next_command,
        caption=lambda: _verb("&Redo", document.next_command),
    )
    menu.addSeparator()
    add(
        "Cu&t",
        lambda: clipboard.cut(workspace, shell.canvas.scene.look.delete_command(nodes())),
        _Key.Cut,
        enabled=nodes,
    )
    add("&Copy", lambda: clipboard.copy(workspace), _Key.Copy, enabled=nodes)
    add("&Paste", lambda: clipboard.paste(workspace, shell.interaction.pointer()), _Key.Paste)
    add("Dup&licate", lambda: clipboard.duplicate(workspace), "Ctrl+D", enabled=nodes)
    add(
        "&Delete",
        lambda: workspace.edit(shell.canvas.scene.look.delete_command(document.selection)),
        ["Del", "Backspace"],
        icon="trash-can-outline",
        enabled=lambda: document.selection,
    )
    add(
        "Re&name",
        lambda: shell.interaction.name_box.open(nodes()),
        "F2",
        enabled=lambda: len(nodes()) == 1 and shell.canvas.is_current,
    )
    menu.addSeparator()
    add("&Find by name…", lambda: find_node(shell.window, workspace), _Key.Find)
    add = partial(shell.actions.add, submenu(menu, "&Select"))

    def all_variables() -> Selection:
        return Selection.of(variables=np.arange(workspace.graph.variable_count))

    def all_factors() -> Selection:
        return Selection.of(factors=np.arange(workspace.graph.factor_count))

    add("Select &all", lambda: document.select(all_variables() | all_factors()), _Key.SelectAll)
    add("Select all &variables", lambda: document.select(all_variables()))
    add("Select all &factors", lambda: document.select(all_factors()), "Ctrl+Shift+A")
    add("Select n&othing", partial(_escape, shell), "Esc")
    walk = _Walk(workspace)
    add("&Next node", partial(walk.step, 1, extend=False), "]")
    add("&Previous node", partial(walk.step, -1, extend=False), "[")
    add("Point at the next node", partial(walk.step, 1, extend=True), ".")
    add("Point at the previous node", partial(walk.step, -1, extend=True), ",")
    add("Add the node pointed at", lambda: document.select(nodes() ^ workspace.hovered.nodes), "S")
    add(
        "Next &message",
        walk.next_message,
        "M",
        enabled=lambda: workspace.graph.structure.edge_count,
    )
    add("&Inspect", shell.side.focus_inspector, "I")


def _escape(shell: Shell) -> None:
    """Out of the drag, or else the lasso, or else full screen, or else the selection."""
    if shell.canvas.gesture:
        shell.interaction.escape()
    elif shell.workspace.lassoing:
        shell.workspace.lasso_escaped.emit()
    elif shell.presenting.is_on:
        shell.presenting.escaped.emit()
    else:
        shell.interaction.escape()


def _verb(verb: str, command: Command | None) -> str:
    return f"{verb} {command.text[0].lower()}{command.text[1:]}" if command else verb


class _Walk:
    """Reaches every node and message from the keyboard: variables first, then factors."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._around = np.arange(0)

    def step(self, by: int, *, extend: bool) -> None:
        workspace, graph = self._workspace, self._workspace.graph
        if (count := graph.variable_count + graph.factor_count) == 0:
            return
        start = (extend and workspace.hovered.nodes) or workspace.document.selection
        numbers = [*start.variables[-1:], *(start.factors[-1:] + graph.variable_count)]
        number = (numbers[-1] + by) % count if numbers else min(by, 0) % count
        is_variable = number < graph.variable_count
        node = (
            Selection.of(number)
            if is_variable
            else Selection.of(factors=number - graph.variable_count)
        )
        (workspace.hover if extend else workspace.document.select)(node)
        workspace.reveal_asked.emit(node)

    def next_message(self) -> None:
        """Round the messages that leave the selected node; from a message, on to the next."""
        structure, selection = self._workspace.graph.structure, self._workspace.document.selection
        total = 2 * structure.edge_count
        if selection.variable is not None:
            self._around = structure.edges_of_variable(selection.variable)
        elif selection.factor is not None:
            self._around = np.r_[structure.edges_of_factor(selection.factor)] + structure.edge_count
        elif selection.message not in self._around:
            self._around = np.arange(0)
        current = -1 if selection.message is None else selection.message
        around = self._around[self._around < total]
        later = np.concatenate([around[around > current], around, [(current + 1) % total]])
        self._workspace.document.select(chosen := Selection.of(messages=later[0]))
        self._workspace.reveal_asked.emit(chosen)
