"""The beliefs' plot against the exact marginals as a view, for lessons, the stage and export."""

from bethelab.run.methods import is_max_product
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.view import COMPUTING, AnalysisView, FallbackAction
from bethelab_gui.base import text
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.error_plot import ErrorPlot
from bethelab_gui.plots.error_summary import error_summary
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.workspace import Workspace


class View(AnalysisView):
    summary = "Each dot sets a belief against the exact marginal. On the diagonal it is right."
    reveals_exact = True

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.errors, self.plot = Fitted(role="title"), ErrorPlot(workspace)
        self.body.addWidget(self.errors)
        self.body.addWidget(self.plot, 1)
        workspace.answers_changed.connect(self.model_changed)

    @property
    def unavailable_reason(self) -> str:
        if reason := super().unavailable_reason:
            return reason
        if is_max_product(self.workspace.graph.settings):
            return "Max-product's beliefs are no marginals, so there is nothing to compare."
        lacking = wording.why_no_marginals(self.workspace)
        if lacking and lacking[0] != wording.PENDING:
            return f"There are no exact marginals to compare: {', '.join(filter(None, lacking))}."
        return ""

    def fallback_action(self) -> FallbackAction | None:
        reference = self.workspace.reference
        if reference.cancelled and not super().unavailable_reason:
            return FallbackAction("Solve exactly", reference.try_again)
        return super().fallback_action()

    def recompute(self) -> None:
        frame = self.workspace.frame
        if error_summary(self.workspace):
            self.present(self._draw, None)
        elif frame and frame.beliefs is None:
            self.show_message(frame.verdict.text)
        elif self.workspace.settled:
            self.show_message(self.workspace.player.problem or COMPUTING)

    def _draw(self, _: None) -> None:
        if (frame := self.workspace.frame) is None:
            return
        self.errors.setText(error_summary(self.workspace))
        self.plot.draw()
        caveat = f"At sweep {text.short(frame.sweeps)}: {frame.verdict.text}."
        self.note.tell("" if frame.verdict.phase.is_fixed_point else caveat, role="warning")
