"""One message: its update formula with the real numbers, and what goes into it."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bethelab import FactorGraph
from bethelab.analysis.notation import Notation
from bethelab.run.methods import method_of
from bethelab_gui.base import naming
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import Theme, theme
from bethelab_gui.controls.focus import in_focus
from bethelab_gui.inspector.message_table import MessageTable
from bethelab_gui.inspector.page import Page
from bethelab_gui.inspector.update_formula import UpdateFormula
from bethelab_gui.widgets.basics import STRETCH, button, column, label, row
from bethelab_gui.widgets.formula import Formulas, typeset
from bethelab_gui.widgets.icons import icon
from bethelab_gui.widgets.table import Cell
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot
    from bethelab.bp.working import Working

_Outcome = tuple["Working", "Snapshot", list[str], list[bytes], UpdateFormula]


class MessagePage(Page):
    """The inspector's page for one message: its worked formula, and a button that sends it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.latex: list[str] = []
        self._shown: tuple[object, ...] = ()
        self._job = Job(workspace.jobs)
        self._title, self._state = label(role="title", wrap=True), label(role="muted")
        self._formulas = Formulas()
        self.key = label(role="muted", wrap=True)
        self.inputs = MessageTable(workspace)
        self.send = button("Send", self._send, "Send this message now, out of its turn (Return)")
        heading = row(self._title, self._state, self.send)
        heading.setStretch(0, 1)
        for words in (self._title, self.key):
            words.setMinimumWidth(1)  # a long name is cut off, and does not widen the page
        self.setLayout(column(heading, self._formulas, self.key, self.inputs, STRETCH, spacing=8))

    @property
    def selection(self) -> Selection:
        return in_focus(self.workspace)

    def suits(self, selection: Selection) -> bool:
        return selection.message is not None

    def refresh(self) -> None:
        workspace, message = self.workspace, int(self.selection.messages[0])
        graph, snapshot = workspace.graph, workspace.frame.bp if workspace.frame else None
        self._title.setText(f"Message {naming.message(graph, message)}")
        self.send.setVisible(method_of(graph.settings).has_messages and not theme().presenting)
        wanted = graph, snapshot, message, workspace.notation, theme()
        if wanted == self._shown:
            return
        if snapshot is None or self._shown[:1] + self._shown[2:3] != (graph, message):
            self.release()
        if not method_of(graph.settings).has_messages:
            self._state.setText("only BP sends messages")
        elif not (self.latex or workspace.player.problem):
            self._state.setText("working it out…")
        if snapshot is not None and self._job.task is None:
            self._shown = wanted
            self._job.start(partial(_work_out, graph, snapshot, *wanted[2:]), self._show)

    def _send(self) -> None:
        self.workspace.send(int(self.selection.messages[0]))

    def release(self) -> None:
        self._job.drop()
        self._shown, self.latex = (), []
        self._formulas.show_lines([])
        self._state.clear()
        self.key.hide()
        self.inputs.empty()
        self.inputs.hide()

    def _show(self, outcome: _Outcome) -> None:
        work, snapshot, self.latex, lines, formula = outcome
        message = self.selection.message
        if snapshot.flat is not self.workspace.graph.freeze() or message != self._shown[2]:
            return
        self._formulas.show_lines(lines)
        self.key.setText(formula.key)
        self.key.setVisible(bool(formula.key))
        frame = self.workspace.frame
        if frame and message in frame.unsent:
            self._state.setText("not sent yet")
        else:
            self._state.setText("up to date" if formula.is_up_to_date else "its next value")
        listed = np.array([message, *work.used.tolist(), work.left_out])

        def role(line: int) -> Cell:
            if line == 0:
                return Cell("this", icon=icon("arrow-right-bold", theme().accent))
            if line == len(listed) - 1:
                return Cell("left out", icon=icon("close", theme().muted))
            return Cell("uses", icon=icon("arrow-right-bold", theme().lit))

        self.inputs.show_messages(snapshot, listed, role)
        self.inputs.show()
        self.refresh()


def _work_out(
    graph: FactorGraph,
    snapshot: "Snapshot",
    message: int,
    notation: Notation,
    look: Theme,
    task: Task,
) -> _Outcome:
    from bethelab.bp.working import working

    work = working(snapshot, message, graph.settings)
    formula = UpdateFormula(graph, snapshot, work)
    latex = formula.lines(notation)
    _ = snapshot.to_factor, snapshot.to_variable  # made here, read by the table
    return work, snapshot, latex, [typeset(line, look) for line in latex], formula
