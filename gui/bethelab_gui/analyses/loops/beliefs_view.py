"""The base class of the views that take one state of BP apart."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from bethelab import Result
from bethelab.arrays import Ints
from bethelab.model import Structure
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.analyses.view import COMPUTING
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.selection import Selection
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.widgets.basics import choice
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot


def along(structure: Structure, edges: Ints) -> Selection:
    """These edges, with the nodes at their ends."""
    return Selection.of(structure.edge_variable[edges], structure.edge_factor[edges], edges)


class BeliefsView(BpView):
    """A view of one state of BP: the fixed point that the run reaches, or the present sweep.

    A subclass finds it with `locator`, and keeps the one that it has drawn in `subject`.
    """

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.subject: Snapshot | None = None
        self._given: Snapshot | None = None
        self._truth: Result | None = None
        self.moment = choice(
            "Which beliefs",
            ["At the fixed point", "At the present sweep"],
            lambda _: self.refresh(),
        )
        workspace.answers_changed.connect(self._follow)

    def locator(self) -> Callable[[Task], "Snapshot"] | None:
        """None while the present sweep is wanted but not yet known."""
        graph, given = self.workspace.graph, self._on_canvas()
        self._given, self.subject = given, None
        if given is None and self.moment.currentIndex():
            self.show_message(self.workspace.player.problem or COMPUTING)
            return None

        def locate(task: Task) -> "Snapshot":
            from bethelab.analysis.settling import settle

            import_module("bethelab.analysis.fixed_points.search")  # which `rests_elsewhere` needs
            return given or settle(graph.freeze(), graph.settings, task)

        return locate

    def caveat(self, snapshot: "Snapshot") -> str:
        if snapshot.verdict.phase.is_fixed_point:
            return ""
        return f"At sweep {text.short(snapshot.sweeps)}: {snapshot.verdict.text}."

    def _on_canvas(self) -> "Snapshot | None":
        shown = self.shown
        if shown and (self.moment.currentIndex() or shown.verdict.phase.is_fixed_point):
            return shown
        return None

    def _follow(self) -> None:
        wanted, is_new_truth = self._on_canvas(), self.workspace.exact is not self._truth
        self._truth = self.workspace.exact
        if not self.isVisible() or self.unavailable_reason:
            return
        is_new = wanted is not None and wanted is not self._given
        subject = None if self.moment.currentIndex() else self.subject
        if is_new and (subject is None or self.rests_elsewhere(subject)):
            self.refresh()
        elif is_new_truth:
            self.redraw()
