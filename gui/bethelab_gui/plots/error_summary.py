"""The sentence that goes with the plot of errors. It stands apart, since it needs no pyqtgraph."""

from bethelab.analysis.errors import marginal_errors
from bethelab_gui.base import naming, text
from bethelab_gui.workspace import Workspace


def error_summary(workspace: Workspace) -> str:
    """The largest and the mean error of the beliefs. Empty while either side is unknown."""
    graph, beliefs, exact = workspace.graph, workspace.beliefs, workspace.exact_marginals
    is_current = workspace.frame and workspace.frame.flat is graph.freeze()
    if not is_current or beliefs is None or exact is None:
        return ""
    errors = marginal_errors(graph.structure.state_start, beliefs, exact)
    if errors.max() < 1e-12:
        return "Every belief is exact"
    worst = text.clipped(naming.variable(graph, int(errors.argmax())), 20)
    largest, mean = text.number(errors.max()), text.number(errors.mean())
    return f"Largest error {largest}, at {worst}; mean {mean}"
