"""One factor or many: the preset, its parameter, the scope and the table."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QMenu

from bethelab.model import Kind, presets
from bethelab.model.presets import PRESETS, Preset
from bethelab_gui.base import naming, text
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.controls.binding import bind
from bethelab_gui.document import commands
from bethelab_gui.document.document import Command
from bethelab_gui.inspector.fields import NameField
from bethelab_gui.inspector.message_table import Arrivals
from bethelab_gui.inspector.page import Page
from bethelab_gui.inspector.table_editor import TableEditor
from bethelab_gui.widgets.basics import (
    STRETCH,
    IconButton,
    button,
    choice,
    column,
    holder,
    label,
    row,
)
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.workspace import Workspace

_MOST_SAMPLED = 60
_MOST_LISTED = 40


class FactorPage(Page):
    """The inspector's page for one factor, or for several that are edited together."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._preset: Preset | None = None
        # Random and free tables cannot be told from their numbers, so the choice is remembered.
        self._picked: tuple[Selection, object, Preset, float] | None = None
        self._seed = 0
        self._shown: tuple[object, ...] = ()
        self._title, self._name = label(role="title"), NameField(workspace)
        self.presets = choice("Kind of factor", [p.title for p in PRESETS], self._pick)
        self.presets.setPlaceholderText("Several kinds")
        self._formula = label(role="muted", wrap=True)
        self.dial = Dial("J", -3, 3, 0.01, "Strength")
        bind(self.dial, workspace, self._set_value, self.refresh)
        self._again = IconButton("dice-5-outline", "Draw other random numbers", self._draw_again)
        self._scope_menu = QMenu(self)
        self._scope_menu.aboutToShow.connect(self._list_scope)
        self._scope = button("Variables", lambda: None, "Make the table conditional, or detach one")
        self._scope.setMenu(self._scope_menu)
        self._strength = holder(row(self.dial, self._again))
        self.editor = TableEditor(workspace)
        heading = row(self._title, self._name, self.presets, spacing=8)
        heading.setStretch(1, 1)
        about = row(self._formula, self._scope)
        about.setStretch(0, 1)
        self.arrivals = Arrivals(workspace)
        self.setLayout(column(heading, self._strength, about, self.editor, self.arrivals, STRETCH))

    def suits(self, selection: Selection) -> bool:
        return len(selection.factors) > 0 and len(selection.variables) == 0

    def refresh(self) -> None:
        if not self.suits(self.selection):
            return
        wanted = self.workspace.graph, self.selection, self._picked
        if wanted != self._shown or self.selection.factor is not None:
            self._shown = wanted
            self._show_factors()
        else:  # many factors are slow to go through, and only the run has moved on
            self.editor.refresh()
        self.arrivals.show_node(self.selection)

    def _show_factors(self) -> None:
        graph, factors = self.workspace.graph, self.selection.factors
        single = len(factors) == 1
        self._title.setText("Factor" if single else text.counted(len(factors), "factor"))
        self._name.setVisible(single)
        self._scope.setVisible(single)
        if single:
            self._name.show_nodes(self.selection)
        preset, value = self._read_preset()
        self._preset, shapes = preset, list(graph.structure.by_shape(factors))
        model = self.presets.model()
        assert isinstance(model, QStandardItemModel)
        for index, each in enumerate(PRESETS):
            model.item(index).setEnabled(all(map(each.fits, shapes)))
        self.presets.setCurrentIndex(PRESETS.index(preset) if preset else -1)
        self._strength.setVisible(bool(preset and preset.symbol))
        self._again.setVisible(preset is presets.RANDOM)
        if preset and preset.symbol:
            self.dial.caption.setText(preset.symbol)
            self.dial.show_value(value)
        self._formula.setText(self._describe(preset))
        self.editor.show_factors(factors, shapes)

    def _read_preset(self) -> tuple[Preset | None, float | None]:
        """What the selected factors have in common, going by a sample of them."""
        graph, factors = self.workspace.graph, self.selection.factors
        sample = factors[:: len(factors) // _MOST_SAMPLED + 1].tolist()
        kinds, values = zip(*(presets.recognise(graph.factor(a)) for a in sample), strict=True)
        if self._picked and self._picked[0] == self.selection:
            _, command, preset, value = self._picked
            if self.workspace.document.last_command is command:
                return preset, value
        same_value = max(values) - min(values) < 1e-9 and len(sample) == len(factors)
        return kinds[0] if len(set(kinds)) == 1 else None, values[0] if same_value else None

    def _describe(self, preset: Preset | None) -> str:
        graph = self.workspace.graph
        if self.selection.factor is None:
            return "An edit applies to them all."
        factor = graph.factor(self.selection.factor)
        words = factor.in_words(partial(naming.variable, graph), _MOST_LISTED)
        return f"f{words} = {preset.formula}" if preset and factor.kind is Kind.TABLE else words

    def _command(self, preset: Preset, value: float) -> Command:
        command = commands.set_preset(self.selection.factors, preset, value, self._seed)
        self._picked = self.selection, command, preset, value
        return command

    def _set_value(self, value: float) -> Command:
        assert self._preset is not None
        return self._command(self._preset, value)

    def _pick(self, index: int) -> None:
        if PRESETS[index] is not self._preset:
            self.workspace.edit(self._command(PRESETS[index], PRESETS[index].default))
            self.refresh()

    def _draw_again(self) -> None:
        self._seed += 1
        self.workspace.edit(self._set_value(self.dial.value))

    def _list_scope(self) -> None:
        graph, index, edit = (
            self.workspace.graph,
            int(self.selection.factors[0]),
            self.workspace.edit,
        )
        factor, menu = graph.factor(index), self._scope_menu
        menu.clear()
        if factor.kind is Kind.TABLE:
            for child in factor.scope:
                words = text.caption(f"Make it {naming.conditional(graph, factor.scope, child)}")
                menu.addAction(words, partial(edit, commands.make_conditional([index], child)))
            menu.addSeparator()
        verbs: dict[str, Callable[[int], Command]] = {
            "Detach": lambda v: commands.detach_variables(index, [v])
        }
        if factor.kind is not Kind.TABLE:
            verbs["Flip the sign of"] = partial(commands.negate_literal, index)
        for verb, command in verbs.items():
            for variable in factor.scope[:_MOST_LISTED]:
                words = text.caption(f"{verb} {naming.variable(graph, variable)}")
                menu.addAction(words, partial(edit, command(variable)))
            menu.addSeparator()
        menu.addAction("To attach a variable, drag it onto the factor").setEnabled(False)

    def release(self) -> None:
        self._picked, self._shown = None, ()
        self.arrivals.table.empty()
        self.editor.show_factors(NO_SELECTION.factors, [])
