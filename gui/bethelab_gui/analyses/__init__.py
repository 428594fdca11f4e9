"""Views that open as tabs beside the run. To add one, write its module and list it here."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bethelab_gui.analyses.view import AnalysisView


@dataclass(frozen=True)
class Analysis:
    """A view's entry. `module`, in this package, has a class `View` and is imported on demand."""

    module: str
    title: str

    @property
    def name(self) -> str:
        """What lessons and `--view` call it."""
        return self.module.rpartition(".")[2]

    def view(self) -> "type[AnalysisView]":
        view: type[AnalysisView] = import_module(f"{__name__}.{self.module}").View
        return view


# In the order of the Analyse menu, with a line between the groups.
GROUPS = (
    (
        Analysis("loops.tree_and_loops", "Tree ↔ loops"),
        Analysis("loops.errors", "Marginal errors"),
        Analysis("loops.loop_series", "Loop series"),
        Analysis("loops.computation_tree", "Computation tree"),
        Analysis("loops.factorisation", "Tree factorisation"),
        Analysis("loops.terms", "Terms of F"),
    ),
    (
        Analysis("dynamics.stationarity", "Stationary points"),
        Analysis("dynamics.landscape", "Bethe landscape"),
        Analysis("dynamics.fixed_points", "Fixed points"),
        Analysis("dynamics.convergence", "Convergence"),
        Analysis("dynamics.most_probable", "Most probable"),
    ),
    (
        Analysis("variational.ladder", "Free energy ladder"),
        Analysis("variational.regions", "Kikuchi regions"),
        Analysis("thermodynamics.temperature", "Temperature"),
        Analysis("thermodynamics.density_of_states", "Density of states"),
        Analysis("thermodynamics.curie_weiss", "Curie-Weiss"),
        Analysis("thermodynamics.evidence", "Evidence"),
    ),
    (
        Analysis("codes.decoding", "Decoding"),
        Analysis("codes.thresholds", "Code thresholds"),
        Analysis("codes.error_rates", "Error rates"),
    ),
    (
        Analysis("sat.formula", "K-SAT formula"),
        Analysis("sat.sat_entropy", "K-SAT against α"),
    ),
)

ANALYSES = {analysis.name: analysis for group in GROUPS for analysis in group}


def analysis_of(view: "type[AnalysisView]") -> Analysis:
    return ANALYSES[view.__module__.rpartition(".")[2]]
