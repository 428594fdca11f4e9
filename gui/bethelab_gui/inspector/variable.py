"""One variable: its states, its belief, and what is observed."""

from PySide6.QtWidgets import QAbstractItemDelegate, QTableView, QWidget

from bethelab_gui.base import text
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import theme
from bethelab_gui.document import commands
from bethelab_gui.inspector.fields import NameField, StatesField
from bethelab_gui.inspector.message_table import Arrivals
from bethelab_gui.inspector.page import Page
from bethelab_gui.widgets.basics import STRETCH, button, column, holder, label, row
from bethelab_gui.widgets.icons import icon
from bethelab_gui.widgets.table import Bar, Cell, Table, numeric
from bethelab_gui.workspace import Workspace

_STATE, _BAR, _BELIEF, _EXACT, _RENAME, _REMOVE = range(6)


class _States(Table):
    """The table of a variable's states."""

    def __init__(self) -> None:
        super().__init__(
            "States",
            ["state", "", "belief", "exact", "", ""],
            [0, 0, 66, 66, 26, 30],
            (_REMOVE, _RENAME, _BAR),
        )
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setEditTriggers(QTableView.EditTrigger.EditKeyPressed)

    def rename(self, state: int) -> None:
        if (index := self.model().index(state, _STATE)).isValid():
            self.setCurrentIndex(index)
            self.edit(index)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Tab goes from one state's name to the next, and never onto the cell that removes it."""
        hints = QAbstractItemDelegate.EndEditHint
        super().closeEditor(editor, hints.NoHint)
        if step := {hints.EditNextItem: 1, hints.EditPreviousItem: -1}.get(hint):
            self.rename(self.currentIndex().row() + step)


class VariablePage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._name = NameField(workspace)
        self._about = label(role="muted", wrap=True)
        self.names, self.states = StatesField(workspace), _States()
        self._naming = holder(row(label("states"), self.names))
        self.arrivals = Arrivals(workspace)
        buttons = row(
            button("Add state", lambda: workspace.edit(commands.add_state(self._variable))),
            button(
                "Add field", lambda: workspace.edit(commands.add_fields(self.selection.variables))
            ),
            STRETCH,
        )
        heading = row(label("Variable", "title"), self._name, self._naming, spacing=10)
        heading.setStretch(1, 2)
        heading.setStretch(2, 4)
        self.setLayout(column(heading, self._about, self.states, buttons, self.arrivals, STRETCH))
        self.states.chosen.connect(self._choose)
        self.states.edited.connect(self._rename)

    def suits(self, selection: Selection) -> bool:
        return selection.variable is not None

    @property
    def _variable(self) -> int:
        return int(self.selection.variables[0])

    def refresh(self) -> None:
        workspace, graph, variable = self.workspace, self.workspace.graph, self._variable
        states, observed = graph.structure.states_of(variable), graph.freeze().observed[variable]
        belief = None if workspace.beliefs is None else workspace.beliefs[states]
        exact = None if workspace.true_marginals is None else workspace.true_marginals[states]
        self.states.set_title(_EXACT, workspace.truth_title)
        self._name.show_nodes(self.selection)
        self.names.show_nodes(self.selection)
        self._naming.setVisible(self.names.suits(self.selection) and not theme().presenting)
        self.arrivals.show_node(self.selection)
        about = [
            graph.labels[variable],
            "Click a state to observe it"
            if observed < 0
            else "Observed: click the state again to free it",
        ]
        if (
            workspace.frame
            and workspace.frame.bp
            and workspace.frame.messages
            and belief is not None
        ):
            number = workspace.notation.of_belief(workspace.frame.bp, variable)
            about.append(
                number is not None and f"{workspace.notation.symbol} = {text.number(number)}"
            )
        self._about.setText("  ·  ".join(filter(None, about)))

        def cell(state: int, field: int) -> Cell:
            if field == _STATE:
                name, seen = graph.state_name(variable, state), bool(state == observed)
                mark = icon(
                    "radiobox-marked" if seen else "radiobox-blank", theme().state(state).name()
                )
                return Cell(name, icon=mark, bold=seen, editable=name)
            if field == _BAR:
                one = slice(state, state + 1)
                return Cell(
                    bar=None
                    if belief is None
                    else Bar(belief[one], None if exact is None else exact[one], state)
                )
            if field == _EXACT and exact is not None and workspace.sampled is not None:
                return numeric(f"≈ {exact[state]:.2f}")
            if field in (_BELIEF, _EXACT):
                values = belief if field == _BELIEF else exact
                return numeric(text.number(None if values is None else values[state]))
            symbol, tip = ("pencil-outline", "Rename") if field == _RENAME else ("close", "Remove")
            return Cell(icon=icon(symbol, theme().muted), tip=f"{tip} this state")

        self.states.fill(graph.cardinality(variable), cell)
        self.states.fit_height(10)

    def release(self) -> None:
        self.arrivals.table.empty()

    def _choose(self, state: int, field: int) -> None:
        if field == _RENAME:
            self.states.rename(state)
        elif field == _REMOVE:
            self.workspace.edit(commands.remove_state(self._variable, state))
        else:
            self.workspace.edit(commands.toggle_observation(self._variable, state))

    def _rename(self, state: int, _: int, name: str) -> None:
        if self.suits(self.selection):
            self.workspace.edit(commands.rename_state(self._variable, state, name.strip()))
