"""The open graph and its undo history."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec

from PySide6.QtCore import QObject, Signal

from bethelab import FactorGraph
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.document.origin import Origin
from bethelab_gui.document.recipes import Recipe, recipe_of

UNTITLED = "Untitled"
HISTORY_BYTES = 2**30
_FEWEST_STEPS = 5
_Arguments = ParamSpec("_Arguments")
_Edit = Callable[Concatenate[FactorGraph, _Arguments], Selection | None]


@dataclass(frozen=True)
class Command:
    """An undoable edit. `change` edits the graph that it is given, and may return a selection.

    A `minor` command only turns a dial of the run: on an untitled example that is not work.
    """

    text: str
    change: Callable[[FactorGraph], Selection | None]
    minor: bool = False


def command(
    text: str, *, minor: bool = False
) -> Callable[[_Edit[_Arguments]], Callable[_Arguments, Command]]:
    """Turn `edit(graph, …)` into a function of the other arguments that gives the `Command`."""

    def decorate(edit: _Edit[_Arguments]) -> Callable[_Arguments, Command]:
        @wraps(edit)
        def make(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Command:
            return Command(text, lambda graph: edit(graph, *args, **kwargs), minor)

        return make

    return decorate


@dataclass(frozen=True, eq=False)
class _HistoryStep:
    """One state of the undo history. Graphs share unchanged arrays, so it is cheap."""

    graph: FactorGraph
    selection: Selection = NO_SELECTION
    command: Command | None = None
    selection_before: Selection = NO_SELECTION
    is_work: bool = False  # whether any command that led here was more than minor
    bytes_so_far: int = 0


class Document(QObject):
    """The open graph, its selection and undo history. `graph` is replaced, never edited."""

    # An edit emits those that apply, in this order.
    replaced = Signal()  # by another document
    answers_expired = Signal()  # as `model_changed`, but before any view can ask for them
    structure_changed = Signal()  # indices have a new meaning
    model_changed = Signal()  # the maths or the run settings
    graph_changed = Signal()  # anything, names and positions too
    selection_changed = Signal()
    history_changed = Signal()  # what undo would do, the title, or whether it is saved

    def __init__(self) -> None:
        super().__init__()
        self.graph = FactorGraph()
        self.selection = NO_SELECTION
        self.origin: Origin | None = None  # where Save writes
        self.recipe: Recipe | None = None  # of the model as it was opened
        self.title = UNTITLED
        self._history = [_HistoryStep(self.graph)]
        self._index = 0
        self._saved: FactorGraph | None = self.graph
        self._previewed: Command | None = None

    @property
    def path(self) -> Path | None:
        return self.origin.path if self.origin else None

    def replace(
        self, graph: FactorGraph, title: str, origin: Origin | None = None, *, unsaved: bool = False
    ) -> None:
        """Start a new history."""
        self.title, self.origin, self.recipe = title, origin, recipe_of(graph)
        self._history, self._index, self._previewed = [_HistoryStep(graph)], 0, None
        self._saved = None if unsaved else graph
        self._show(graph, NO_SELECTION, replaced=True)

    def select(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    # Editing

    def apply(self, command: Command) -> None:
        """One undo step. If the command raises, nothing has changed."""
        before = self.selection
        graph, selection = self._outcome(command)
        self._record(graph, selection, command, before)
        self._show(graph, selection)

    def preview(self, command: Command) -> None:
        """Show a drag in progress, in place of the last preview. `commit` makes it one step."""
        graph, selection = self._outcome(command)
        self._previewed = command
        self._show(graph, selection)

    @property
    def previewing(self) -> bool:
        return self._previewed is not None

    def commit(self) -> None:
        if self._previewed is not None:
            self._record(self.graph, self.selection, self._previewed, self.selection)
            self.history_changed.emit()

    def abandon(self) -> None:
        if self._previewed is not None:
            self._previewed = None
            self._show(self._history[self._index].graph, self.selection)

    def _outcome(self, command: Command) -> tuple[FactorGraph, Selection]:
        base = self._history[self._index].graph
        graph = base.copy()
        selection = command.change(graph)
        if selection is None:
            same_edges = graph.structure is base.structure
            selection = self.selection if same_edges else self.selection.nodes
        return graph, selection

    def _record(
        self, graph: FactorGraph, selection: Selection, command: Command, before: Selection
    ) -> None:
        """Add an undo step, and forget the oldest where they would fill the memory."""
        history, last = self._history, self._history[self._index]
        is_work = last.is_work or not command.minor
        size = last.bytes_so_far + _bytes_not_shared(graph, last.graph)
        history[self._index + 1 :] = [
            _HistoryStep(graph, selection, command, before, is_work, size)
        ]
        while len(history) > _FEWEST_STEPS + 1 and size - history[0].bytes_so_far > HISTORY_BYTES:
            del history[0]
        self._index, self._previewed = len(history) - 1, None

    # History

    @property
    def last_command(self) -> Command | None:
        """What undo would take back."""
        return self._previewed or (self._history[self._index].command if self._index else None)

    @property
    def next_command(self) -> Command | None:
        """What redo would bring back."""
        later = self._history[self._index + 1 : self._index + 2]
        return later[0].command if later else None

    def undo(self) -> None:
        if self._index > 0:
            selection = self._history[self._index].selection_before
            self._index -= 1
            self._show(self._history[self._index].graph, selection)

    def redo(self) -> None:
        if self._index + 1 < len(self._history):
            self._index += 1
            self._show(self._history[self._index].graph, self._history[self._index].selection)

    @property
    def modified(self) -> bool:
        """Whether closing now would lose work."""
        if self.path is None and self._saved is not None:
            return self._history[self._index].is_work
        return self._history[self._index].graph is not self._saved

    def mark_saved(self, graph: FactorGraph, origin: Origin) -> None:
        self._saved, self.origin, self.title = graph, origin, origin.path.name
        self.history_changed.emit()

    def _show(self, graph: FactorGraph, selection: Selection, *, replaced: bool = False) -> None:
        old, reselected = self.graph, selection != self.selection
        self.graph, self.selection = graph, selection
        new_model = graph.freeze() is not old.freeze() or graph.settings != old.settings
        if replaced:
            self.replaced.emit()
        if replaced or new_model:
            self.answers_expired.emit()
        if replaced or graph.structure is not old.structure:
            self.structure_changed.emit()
        if replaced or new_model:
            self.model_changed.emit()
        self.graph_changed.emit()
        if reselected:
            self.selection_changed.emit()
        self.history_changed.emit()


def _bytes_not_shared(graph: FactorGraph, before: FactorGraph) -> int:
    """Roughly, with what the engine caches against a graph's structure and its tables."""
    flat, structure = graph.freeze(), graph.structure
    nodes = 16 * (structure.variable_count + structure.factor_count)
    tables = 0 if flat is before.freeze() else 2 * flat.tables.entries.nbytes + 24 * len(flat.kinds)
    return nodes + tables + (0 if structure is before.structure else 140 * structure.edge_count)
