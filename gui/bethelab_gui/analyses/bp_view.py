"""The base class of the views that follow a run of BP."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, ClassVar, TypeVar

from bethelab.run.methods import BP, is_max_product, method_of
from bethelab_gui.analyses.view import AnalysisView, FallbackAction
from bethelab_gui.base.jobs import Task
from bethelab_gui.document import commands
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot

_Trace = TypeVar("_Trace")


class BpView(AnalysisView):
    """A view of BP's own behaviour. Its `recompute` is called only while the run has messages."""

    allows_max_product: ClassVar[bool] = False

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self._tracing = self.side_job()
        self._traced: tuple[object, object] | None = None
        workspace.answers_changed.connect(self._answers_changed)

    def follow_run(self) -> None:
        """Called when the canvas shows another moment, and the view has an answer."""

    def refresh(self) -> None:
        self.drop_side_jobs()
        super().refresh()

    def fallback_action(self) -> FallbackAction | None:
        if not self._runs_another_method:
            return super().fallback_action()
        command = commands.set_run(max_product=False, method=BP.name)
        return FallbackAction("Run sum-product BP", partial(self.workspace.edit, command))

    @property
    def unavailable_reason(self) -> str:
        if self._runs_another_method:
            settings = self.workspace.graph.settings
            method = "max-product" if is_max_product(settings) else method_of(settings).label
            wanted = "BP" if self.allows_max_product else "sum-product BP"
            return f"This view follows {wanted}, but the run is set to {method}."
        graph = self.workspace.graph
        if graph.variable_count and not graph.structure.edge_count:
            return "There are no messages yet. Join the variables by factors."
        return super().unavailable_reason

    @property
    def _runs_another_method(self) -> bool:
        settings = self.workspace.graph.settings
        return not method_of(settings).has_messages or (
            settings.max_product and not self.allows_max_product
        )

    def retrace(
        self, trace: "Callable[[Iterator[Snapshot]], _Trace]", done: Callable[[_Trace], object]
    ) -> bool:
        """Replay the run for `trace`, on a thread, unless it is the run last replayed."""
        player, graph = self.workspace.player, self.workspace.graph
        flat, origin = graph.freeze(), (player.start, player.interventions)
        if origin == self._traced or player.frame is None:
            return False

        def work(task: Task) -> _Trace:
            from bethelab.analysis.fixed_points.replay import replay
            from bethelab.bp.snapshot import Snapshot

            start = origin[0] if isinstance(origin[0], Snapshot) else None
            return trace(replay(flat, graph.settings, start, origin[1], task))

        self._traced = origin
        self._tracing.start(work, done)
        return True

    @property
    def shown(self) -> "Snapshot | None":
        """The messages on the canvas."""
        return self.workspace.frame.bp if self.workspace.frame else None

    def rests_elsewhere(self, point: "Snapshot") -> bool:
        """Whether the canvas shows a fixed point other than this one."""
        from bethelab.analysis.fixed_points.roots import is_fixed_point
        from bethelab.analysis.fixed_points.search import is_same_point

        shown = self.shown
        return shown is not None and is_fixed_point(shown) and not is_same_point(shown, point)

    def drop_side_jobs(self) -> None:
        self._traced = None
        super().drop_side_jobs()

    def _answers_changed(self) -> None:
        if self.isVisible() and self.has_answer:
            self.follow_run()
