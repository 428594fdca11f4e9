"""The analysis views, which open as tabs beside the run, by the question that each answers.

To add one, write its module, list it here, and sketch it in `thumbnails.py`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bethelab_gui.analyses.view import AnalysisView

Options = Mapping[str, str | float]
"""What a view's controls are set to, by the keys that a lesson gives after the view's name."""

UNSET = math.inf
"""The default of a slider that the view sets to suit the model, unless a scene gives a number."""


class Several(str):
    """An option that lists any of these words, with commas between. By default it lists all."""

    __slots__ = ()

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self.split(","))


@dataclass(frozen=True)
class Analysis:
    """A view's entry. `module`, in this package, has a class `View` and is imported on demand.

    Each of the `options` is the words to choose from with the default first, or a default: an
    `int` for a count, a `float` for a slider that a lesson can move, or a `str` for any text.
    """

    module: str
    title: str
    options: Mapping[str, tuple[str, ...] | str | float] = field(
        default_factory=dict, compare=False
    )

    @property
    def defaults(self) -> Options:
        return {key: v[0] if isinstance(v, tuple) else v for key, v in self.options.items()}

    @property
    def name(self) -> str:
        """What lessons and `--view` call it."""
        return self.module.rpartition(".")[2]

    def view(self) -> "type[AnalysisView]":
        view: type[AnalysisView] = import_module(f"{__name__}.{self.module}").View
        return view


QUESTIONS = {
    "What do loops do to BP?": (
        Analysis("loops.tree_and_loops", "Tree ↔ loops"),
        Analysis("loops.computation_tree", "Computation tree"),
        Analysis("loops.loop_series", "Loop series"),
        Analysis(
            "loops.proofs",
            "Proofs on the graph",
            {
                "proof": ("sum", "tiles"),
                "root": "",
                "step": 0.0,
                "order": "",
                "panel": ("both", "formula", "numbers"),
                "moment": ("fixed_point", "present"),
            },
        ),
    ),
    "How is the free energy estimated?": (
        Analysis("loops.terms", "Terms of F"),
        Analysis(
            "variational.ladder",
            "Free energy ladder",
            {"compare": ("rungs", "all", "weights", "two"), "slider": 0.0},
        ),
        Analysis("variational.regions", "Kikuchi regions"),
    ),
    "Where does BP settle, if at all?": (
        Analysis("dynamics.stationarity", "Stationary points"),
        Analysis("dynamics.landscape", "Bethe landscape"),
        Analysis("dynamics.convergence", "Convergence"),
    ),
    "What happens as it cools?": (
        Analysis("thermodynamics.temperature", "Temperature"),
        Analysis("thermodynamics.density_of_states", "Density of states"),
        Analysis("thermodynamics.curie_weiss", "Curie-Weiss"),
    ),
    "What explains the data best?": (
        Analysis("thermodynamics.evidence", "Evidence"),
        Analysis("dynamics.most_probable", "Most probable"),
    ),
    "Can the word be decoded?": (
        Analysis("codes.decoding", "Decoding"),
        Analysis("codes.thresholds", "Code thresholds"),
        Analysis("codes.error_rates", "Error rates"),
    ),
    "Has the formula a solution?": (
        Analysis("sat.formula", "K-SAT formula"),
        Analysis("sat.sat_entropy", "K-SAT against α", {"plots": ("all", "entropy", "clustering")}),
    ),
}
"""The Analyse menu."""

ANALYSES = {analysis.name: analysis for group in QUESTIONS.values() for analysis in group}
"""By every name that a lesson or `--view` may give."""
ANALYSES["fixed_points"] = ANALYSES["landscape"]
ANALYSES["factorisation"] = replace(
    ANALYSES["proofs"],
    options={**ANALYSES["proofs"].options, "proof": ("tiles", "sum"), "step": 9999.0},
)
ANALYSES["errors"] = Analysis("errors", "Marginal errors")  # in the window, the beliefs' own plot


def analysis_of(view: "type[AnalysisView]") -> Analysis:
    return ANALYSES[view.__module__.rpartition(".")[2]]
