"""The analysis views, which open as tabs beside the run, by the question that each answers.

To add one, write its module, list it here, and sketch it in `thumbnails.py`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING

from bethelab.run.methods import STEPPED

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
    docs/lesson-views.md lists them.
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

    def with_defaults(self, **defaults: str | float) -> "Analysis":
        """The same view, for a name that leads to one part of it."""
        options = dict(self.options)
        for key, value in defaults.items():
            known = options[key]
            options[key] = (
                tuple(sorted(known, key=lambda word: word != value))
                if isinstance(known, tuple)
                else value
            )
        return Analysis(self.module, self.title, options)

    def view(self) -> "type[AnalysisView]":
        view: type[AnalysisView] = import_module(f"{__name__}.{self.module}").View
        return view


_SWITCH = "no", "yes"
_DIRECTIONS = "auto", "together", "opposed", "halves", "third_state", "between", "chosen"
_PLOTTED = "heat_capacity", "free_energy", "helmholtz", "energy", "entropy", "magnetisation"
_ENSEMBLE: dict[str, tuple[str, ...] | str] = {
    "channel": ("bec", "bsc", "awgn"),
    "bits": "3",
    "checks": "6",
}

QUESTIONS = {
    "What do loops do to BP?": (
        Analysis("loops.tree_and_loops", "Tree ↔ loops", {"strength": 1.0}),
        Analysis("loops.computation_tree", "Computation tree"),
        Analysis("loops.loop_series", "Loop series", {"loop": 1}),
        Analysis(
            "loops.long_loops",
            "Long loops",
            {
                "page": ("size", "covers"),
                "panel": ("both", "gap", "loops"),
                "graphs": Several("lattice,random"),
                "coupling": 0.3,
                "field": 0.0,
                "copies": 1,
            },
        ),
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
        Analysis(
            "variational.variational",
            "Variational principle",
            {
                "family": ("any", "product", "bethe"),
                "panel": ("both", "trial", "score", "path", "marginals", "trial+marginals"),
                "slider": 0.0,
                "start": "",
                "turn": 0.0,
            },
        ),
        Analysis(
            "loops.terms",
            "Terms of F",
            {"form": ("beliefs", "messages"), "moment": ("fixed_point", "sweep"), "term": 0},
        ),
        Analysis(
            "variational.ladder",
            "Free energy ladder",
            {
                "compare": ("rungs", "all", "weights", "two"),
                "slider": 0.0,
                "methods": Several(",".join(STEPPED)),
            },
        ),
        Analysis("variational.regions", "Kikuchi regions", {"region": 0}),
    ),
    "Where does BP settle, if at all?": (
        Analysis("dynamics.stationarity", "Stationary points", {"shift": 0.0}),
        Analysis(
            "dynamics.landscape",
            "Bethe landscape",
            {
                "across": _DIRECTIONS,
                "up": _DIRECTIONS,
                "starts": ("24", "100", "400"),
                "x": UNSET,
                "y": UNSET,
            },
        ),
        Analysis("dynamics.convergence", "Convergence"),
    ),
    "What happens as it cools?": (
        Analysis(
            "microstates.configurations",
            "Configurations",
            {
                "panel": (
                    *("auto", "weights", "stack", "levels", "counts", "entropy", "free_energy"),
                    *("averages", "trace", "numbers", "max_product"),
                ),
                "configuration": "random",
                "seed": 0,
                "sampler": ("paused", "playing"),
                "sweeps": 0.0,
                "pace": ("auto", "1", "10", "100"),
                "bp": ("hidden", "shown"),
            },
        ),
        Analysis(
            "thermodynamics.temperature",
            "Temperature",
            {
                "sweep": ("beta", "temperature", "field", "coupling"),
                "plot": _PLOTTED,
                "from": UNSET,
                "to": UNSET,
                "both_ways": _SWITCH,
                "methods": Several("exact,mean-field,bp,kikuchi,onsager"),
            },
        ),
        Analysis(
            "maps.fixed_point_map",
            "Fixed-point map",
            {
                "map": ("cavity", "mean_field", "curie_weiss", "density_evolution", "canvas"),
                "panel": (
                    "all",
                    "cobweb",
                    "potential",
                    "branches",
                    "steps",
                    "disturbance",
                    "sizes",
                ),
                "slider": UNSET,
                "field": 0.0,
                "degree": UNSET,
                "checks": 6,
                "damping": 0.0,
                "start": UNSET,
                "steps": 30.0,
                "zoom": _SWITCH,
                "spins": 20.0,
            },
        ),
    ),
    "What explains the data best?": (Analysis("thermodynamics.evidence", "Evidence"),),
    "Can the word be decoded?": (
        Analysis("codes.decoding", "Decoding"),
        Analysis("codes.thresholds", "Code thresholds", {**_ENSEMBLE, "noise": UNSET}),
        Analysis(
            "codes.error_rates",
            "Error rates",
            {
                **_ENSEMBLE,
                "decoder": ("bp", "map"),
                "lengths": "100, 400, 1600",
                "words": ("1000", "200", "10000"),
                "rate": ("word", "bit"),
            },
        ),
    ),
    "Has the formula a solution?": (
        Analysis("sat.formula", "K-SAT formula", {"decimate": ("no", "bp", "surveys")}),
        Analysis(
            "sat.sat_entropy",
            "K-SAT against α",
            {
                "plots": ("all", "entropy", "convergence", "clustering"),
                "k": ("3", "4", "5"),
                "n": ("1000", "100", "300", "3000"),
            },
        ),
    ),
    "What is it good for?": (
        Analysis(
            "applications.applications",
            "Applications",
            {
                "panel": ("all", "pictures", "noisy", "plot", "numbers"),
                "noise": UNSET,
                "smoothness": UNSET,
                "coupling": UNSET,
                "step": 0.0,
            },
        ),
    ),
}
"""The Analyse menu."""

ANALYSES = {analysis.name: analysis for group in QUESTIONS.values() for analysis in group}
"""By every name that a lesson or `--view` may give."""
ANALYSES["fixed_points"] = ANALYSES["landscape"]
ANALYSES["factorisation"] = ANALYSES["proofs"].with_defaults(proof="tiles", step=9999.0)
ANALYSES["density_of_states"] = ANALYSES["configurations"].with_defaults(panel="entropy")
ANALYSES["most_probable"] = ANALYSES["configurations"].with_defaults(panel="max_product")
ANALYSES["curie_weiss"] = ANALYSES["fixed_point_map"].with_defaults(
    map="curie_weiss", panel="sizes", field=0.1
)
ANALYSES["errors"] = Analysis("errors", "Marginal errors")  # in the window, the beliefs' own plot


def analysis_of(view: "type[AnalysisView]") -> Analysis:
    return ANALYSES[view.__module__.rpartition(".")[2]]
