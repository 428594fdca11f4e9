"""Copy and paste. The clipboard holds `.bethe` text, so it works between windows and programs."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from PySide6.QtWidgets import QApplication

from bethelab import FactorGraph, InputError, formats
from bethelab.arrays import Floats
from bethelab.layout import ensure_positions
from bethelab.model import editing
from bethelab_gui.base.jobs import Job
from bethelab_gui.document import commands
from bethelab_gui.document.document import Command
from bethelab_gui.workspace import Workspace

_STEP = np.array([0.5, 0.5])
_MOST_NODES_AT_ONCE, _MOST_LETTERS_AT_ONCE = 10_000, 1_000_000
_Made = TypeVar("_Made")


def copy(workspace: Workspace) -> None:
    graph, selection = workspace.graph, workspace.document.selection

    def write() -> str:
        return formats.to_text(editing.excerpt(graph, selection.variables, selection.factors))

    is_large = len(selection) > _MOST_NODES_AT_ONCE
    _work(workspace, "Copying", is_large, write, QApplication.clipboard().setText)


def cut(workspace: Workspace, deletion: Command) -> None:
    copy(workspace)
    workspace.edit(deletion)


def paste(workspace: Workspace, pointer: Floats | None) -> None:
    """Around the pointer if it is on the canvas; else beside the original."""
    held = QApplication.clipboard().text()

    def read() -> FactorGraph:
        try:
            return ensure_positions(formats.from_text(held))
        except InputError as error:
            why = f" ({error.cause})" if held.lstrip().startswith("{") else ""
            raise InputError(f"the clipboard holds no graph{why}") from None

    def insert(excerpt: FactorGraph) -> None:
        shift = np.zeros(2)
        if pointer is not None and excerpt.variable_count:
            shift = pointer - (excerpt.positions.min(axis=0) + excerpt.positions.max(axis=0)) / 2
        _insert(workspace, excerpt, shift, "Paste")

    _work(workspace, "Pasting", len(held) > _MOST_LETTERS_AT_ONCE, read, insert)


def duplicate(workspace: Workspace) -> None:
    selection = workspace.document.selection
    excerpt = editing.excerpt(workspace.graph, selection.variables, selection.factors)
    extent = np.ptp(excerpt.positions, axis=0) if excerpt.variable_count else np.zeros(2)
    beside = np.eye(2)[extent.argmin()] * (extent.min() + 1)
    _insert(workspace, excerpt, beside, "Duplicate")


def _work(
    workspace: Workspace,
    title: str,
    is_large: bool,
    make: Callable[[], _Made],
    use: Callable[[_Made], object],
) -> None:
    """Large work goes to a thread. Small work is done at once, so a paste can follow a copy."""
    if is_large:
        Job(workspace.jobs, title).start(lambda _: make(), use)
    else:
        workspace.notices.attempt(lambda: use(make()))


def _insert(workspace: Workspace, excerpt: FactorGraph, shift: Floats, verb: str) -> None:
    """Paste a graph, moved aside if it would lie exactly on top of what is there."""
    taken = workspace.graph.positions
    for _ in range(20):
        if not any(
            (np.abs(taken - spot - shift).max(axis=1) < 0.35).any()
            for spot in excerpt.positions[:8]
        ):
            break
        shift = shift + _STEP
    if workspace.edit(commands.paste_graph(excerpt, shift, verb)):
        workspace.reveal_asked.emit(workspace.document.selection)
