"""The inspector's page of beliefs beside the exact marginals, as a table or as a plot."""

from typing import TYPE_CHECKING

import numpy as np

from bethelab.analysis.errors import marginal_errors
from bethelab.arrays import Ints
from bethelab.model import UNOBSERVED
from bethelab_gui.base import naming, text
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import theme
from bethelab_gui.document import commands
from bethelab_gui.inspector.fields import StatesField
from bethelab_gui.inspector.page import Page
from bethelab_gui.plots.error_summary import error_summary
from bethelab_gui.widgets.basics import STRETCH, button, column, holder, label, row, switch
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.table import Bar, Cell, Table, numeric
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab_gui.plots.error_plot import ErrorPlot

_NAME, _BAR, _LIKELIEST, _SHARE, _ERROR = range(5)


class OverviewPage(Page):
    """All the variables while nothing is selected, or else the several that are."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._variables: Ints = np.arange(0)
        self._title, self._size = label(role="title"), label(role="muted")
        self.table = Table(
            "Beliefs",
            ["variable", "belief │ exact", "likeliest", "belief", "error"],
            [104, 0, 76, 56, 68],
            (_SHARE, _LIKELIEST),
        )
        join = button(
            "Join by a factor",
            lambda: workspace.edit(commands.add_factor(self._variables.tolist())),
        )
        fields = button("Add fields", lambda: workspace.edit(commands.add_fields(self._variables)))
        self._factors = button("Their factors", self._select_factors, "Edit the factors among them")
        self._buttons = holder(row(join, fields, self._factors, STRETCH))
        self.names = StatesField(workspace)
        self._naming = holder(row(label("states"), self.names))
        self.errors = Fitted(role="muted")
        self.against_exact = switch("Plot", self.refresh, "Plot the beliefs against exact")
        self.plot: ErrorPlot | None = None
        self._comparison = holder(row(self.errors, STRETCH, self.against_exact))
        heading = row(self._title, STRETCH, self._size)
        self._layout = column(heading, self._naming, self._buttons, self.table, self._comparison)
        self.setLayout(self._layout)
        self.table.pointed.connect(self._point)
        self.table.chosen.connect(self._choose)

    def suits(self, selection: Selection) -> bool:
        return True

    def refresh(self) -> None:
        graph, chosen = self.workspace.graph, self.selection.variables
        structure, observed = graph.structure, graph.freeze().observed
        variables = self._variables = chosen if len(chosen) else np.arange(graph.variable_count)
        beliefs, exact = self.workspace.beliefs, self.workspace.true_marginals
        is_sampled = self.workspace.sampled is not None
        ticks = "" if exact is None else f" │ {self.workspace.truth_title}"
        self.table.set_title(_BAR, f"belief{ticks}")
        self._title.setText(text.counted(len(chosen), "variable") if len(chosen) else "Beliefs")
        sizes = (
            text.counted(graph.variable_count, "variable"),
            text.counted(graph.factor_count, "factor"),
        )
        self._size.setText("selected" if len(chosen) else ", ".join(sizes))
        self._buttons.setVisible(len(chosen) > 0)
        self.names.show_nodes(self.selection)
        self._naming.setVisible(self.names.suits(self.selection))
        self._compare("" if len(chosen) else error_summary(self.workspace))

        def cell(line: int, field: int) -> Cell:
            variable = int(variables[line])
            states = structure.states_of(variable)
            if field == _NAME:
                name, state = naming.variable(graph, variable), observed[variable]
                if (title := graph.labels[variable]) and title != graph.names[variable]:
                    name = f"{name}: {naming.shown(title)}"  # as its card is headed
                seen = state != UNOBSERVED
                return Cell(
                    f"{name} = {graph.state_name(variable, state)}" if seen else name,
                    bold=bool(seen),
                )
            if beliefs is None:
                return Cell()
            belief = beliefs[states]
            if field == _BAR:
                bar = Bar(belief, None if exact is None else exact[states][:-1])
                return Cell(bar=bar, tip="\n".join(naming.by_state(graph, variable, belief)))
            if field == _LIKELIEST:
                first, *tied = np.flatnonzero(belief > belief.max() - 1e-9).tolist()
                return Cell("a tie" if tied else naming.shown(graph.state_name(variable, first)))
            if field == _SHARE:
                return numeric(text.number(belief.max(), 3))
            if exact is None:
                return numeric(text.NOTHING)
            error = marginal_errors(np.array([0, len(belief)]), belief, exact[states])[0]
            if is_sampled:
                return numeric(f"≈ {error:.2f}")
            # Fixed decimals, so that a glance down the column finds the largest.
            return numeric("<0.0001" if 1e-13 < error < 5e-5 else f"{error:.4f}")

        self.table.fill(len(variables), cell)
        names = (self.table.cell(line, _NAME).words for line in range(min(len(variables), 40)))
        widest = max(map(self.fontMetrics().horizontalAdvance, names), default=0) * 1.15 + 16
        least, most = theme().px(76), max(theme().px(104), self.width() // 4)
        self.table.setColumnWidth(_NAME, round(min(max(widest, least), most)))

    def _compare(self, summary: str) -> None:
        """The line of errors under the table, and on request the plot in the table's place."""
        self.errors.setText(summary)
        self._comparison.setVisible(bool(summary))
        is_plotted = bool(summary) and self.against_exact.isChecked()
        if is_plotted and self.plot is None:
            from bethelab_gui.plots.error_plot import ErrorPlot  # pyqtgraph is slow to import

            self.plot = ErrorPlot(self.workspace)
            self.plot.make_card()
            self.plot.resized.connect(self.plot.draw)
            self._layout.insertWidget(self._layout.indexOf(self.table), self.plot)
        self.table.setVisible(not is_plotted)
        if self.plot:
            self.plot.setVisible(is_plotted)
            if is_plotted:
                self.plot.draw()

    def _point(self, line: int) -> None:
        self.workspace.hover(NO_SELECTION if line < 0 else Selection.of(self._variables[line]))

    def _choose(self, line: int) -> None:
        chosen = Selection.of(self._variables[line])
        self.table.clearSelection()
        self.workspace.document.select(chosen)
        self.workspace.reveal_asked.emit(chosen)

    def _select_factors(self) -> None:
        factors = self.workspace.graph.structure.factors_within(self._variables)
        self.workspace.document.select(Selection.of(factors=factors))
