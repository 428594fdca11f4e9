"""The list of methods, and what each one has.

The command line, sweeps, thermodynamics, the ladder and the window all read it. A method's module
is imported only when it is used, since it needs numba.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from typing import TYPE_CHECKING, Any, Literal

from bethelab.errors import InputError
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.progress import Progress, silent
from bethelab.result import Result
from bethelab.run.checkpoints import MEMORY
from bethelab.run.snapshot import WarmStart

if TYPE_CHECKING:
    from bethelab.run.timeline import AnyRun


@dataclass(frozen=True)
class Method:
    """A way to find ln Z or the marginals.

    `title` stands in a menu, and `label` beside a curve or a number. `module`, within this package,
    holds the public `function`, and if the method `steps`, also `begin`, which makes a run.
    `own_settings` are the fields of `RunSettings` that it reads, beyond those that all runs share.
    """

    name: str
    title: str
    label: str
    module: str
    function: str
    steps: bool = False
    max_sweeps: int = 1000  # unless the user sets another limit
    own_settings: tuple[str, ...] = ()
    has_messages: bool = False
    bound: Literal["upper", "lower"] | None = None  # that its F is on −ln Z
    samples: bool = False  # so that its answer is random, and it has no fixed point
    has_error_bar: bool = False

    @property
    def has_schedules(self) -> bool:
        return "schedule" in self.own_settings

    @property
    def options(self) -> Collection[str]:
        """The keywords that the public function takes."""
        return signature(self._member(self.function)).parameters

    def solve(self, graph: FactorGraph, **options: object) -> Result:
        """Call the public function, with those of the options that it takes."""
        taken = {name: value for name, value in options.items() if name in self.options}
        result: Result = self._member(self.function)(graph, **taken)
        return result

    def begin(
        self,
        graph: FactorGraph,
        flat: FlatGraph | None = None,
        settings: RunSettings | None = None,
        *,
        warm_start: WarmStart | None = None,
        memory: int = MEMORY,
        progress: Progress = silent,
    ) -> "AnyRun":
        """A run to step, by default of the graph as it is. It may raise `TooLargeError`."""
        given = graph, flat or graph.freeze(), settings or graph.settings
        run: AnyRun = self._member("begin")(
            *given, warm_start=warm_start, memory=memory, progress=progress
        )
        return run

    def _member(self, name: str) -> Callable[..., Any]:
        member: Callable[..., Any] = getattr(import_module(f"bethelab.{self.module}"), name)
        return member


BP = Method(
    "bp",
    "Belief propagation",
    "Bethe",
    "bp.solve",
    "belief_propagation",
    steps=True,
    own_settings=("schedule", "damping", "start", "max_product"),
    has_messages=True,
)
MEAN_FIELD = Method(
    "mean-field",
    "Mean field",
    "mean field",
    "variational.mean_field",
    "mean_field",
    steps=True,
    bound="upper",
)
KIKUCHI = Method(
    "kikuchi",
    "Kikuchi",
    "Kikuchi",
    "variational.kikuchi",
    "kikuchi",
    steps=True,
    max_sweeps=5000,
    own_settings=("clusters",),
)
BETHE_MINIMUM = Method(
    "bethe-minimum",
    "Bethe minimum",
    "Bethe minimum",
    "variational.bethe_minimum",
    "bethe_minimum",
    steps=True,
    max_sweeps=10_000,
)
TRW = Method(
    "trw",
    "Tree-reweighted BP",
    "tree-reweighted",
    "variational.tree_reweighted",
    "tree_reweighted",
    steps=True,
    max_sweeps=5000,
    bound="lower",
)
GIBBS = Method(
    "gibbs", "Gibbs sampling", "Gibbs", "sampling.gibbs", "gibbs", steps=True, samples=True
)
ESTIMATE = Method(
    "estimate",
    "Sampled ln Z",
    "sampled",
    "sampling.estimate",
    "estimate",
    steps=True,
    samples=True,
    has_error_bar=True,
)
EXACT = Method("exact", "Exact", "exact", "exact", "exact")
BOUNDS = Method("bounds", "Bounds", "bounds", "variational.bounds", "bounds")

METHODS = {
    method.name: method
    for method in (MEAN_FIELD, TRW, BP, BETHE_MINIMUM, KIKUCHI, GIBBS, ESTIMATE, EXACT, BOUNDS)
}
"""From the crudest up, as on the ladder."""

AUTO = "auto"
"""In place of a method's name, where an analysis takes it: exact, or if too large, `estimate`."""

STEPPED = tuple(name for name, method in METHODS.items() if method.steps)
"""The iterative methods, which the window can step."""


def method_named(name: str, among: Collection[str] = METHODS) -> Method:
    if name not in among:
        raise InputError(f"the method must be one of {', '.join(among)}, not {name!r}")
    return METHODS[name]


def method_of(settings: RunSettings) -> Method:
    """The method that these settings step."""
    return method_named(settings.method, STEPPED)


def begin(
    graph: FactorGraph, settings: RunSettings | None = None, *, warm_start: WarmStart | None = None
) -> "AnyRun":
    """A run to step, of the method that the settings name. They default to `graph.settings`.

    >>> from bethelab.families import ring
    >>> run = begin(ring(5, J=0.5, h=0.1))
    >>> run.seek(2 * run.sweep_length)
    >>> run.snapshot().verdict.text
    'not a fixed point yet'
    """
    settings = settings or graph.settings
    return method_of(settings).begin(graph, settings=settings, warm_start=warm_start)


def is_max_product(settings: RunSettings) -> bool:
    """Whether the run's beliefs are max-marginals. Other methods ignore the setting."""
    return settings.max_product and "max_product" in method_of(settings).own_settings
