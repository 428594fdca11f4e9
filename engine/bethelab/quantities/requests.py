"""Asking for a quantity in words, and measuring it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from bethelab.errors import InputError
from bethelab.formats.parsing.source import quoted
from bethelab.model import FactorGraph
from bethelab.progress import Progress, silent
from bethelab.quantities import naming
from bethelab.quantities.catalogue import QUANTITIES, Quantity
from bethelab.quantities.formulas import known, trial_family
from bethelab.quantities.solved_model import SolvedModel
from bethelab.run.methods import method_named


@dataclass(frozen=True)
class Request:
    """A quantity with its arguments. `beta` replaces the model's; a run stops at `sweep`."""

    quantity: Quantity
    arguments: tuple[str, ...] = ()
    beta: float | None = None
    sweep: int | None = None

    @classmethod
    def of(cls, words: Sequence[str]) -> "Request":
        """A quantity's name, its arguments, and then perhaps beta=B and sweep=N."""
        name, *rest = words or [""]
        if name not in QUANTITIES:
            hint = "".join(f"; try {near}" for near in get_close_matches(name[:40], QUANTITIES, 1))
            raise InputError(f"there is no quantity {quoted(name)}{hint}")
        quantity = QUANTITIES[name]
        count = len(quantity.arguments)
        options = dict(word.partition("=")[::2] for word in rest[count:])
        if len(rest) != count + len(options) or not options.keys() <= {"beta", "sweep"}:
            raise InputError(f"write this quantity as: {' '.join([name, *quantity.arguments])}")
        return cls(
            quantity,
            tuple(rest[:count]),
            naming.number(options["beta"]) if "beta" in options else None,
            naming.whole_number(options["sweep"]) if "sweep" in options else None,
        )

    def check(self, graph: FactorGraph) -> None:
        """Refuse at once an argument that names nothing in this graph."""
        from bethelab.analysis.temperature.critical import CRITICAL_COUPLINGS
        from bethelab.codes.channels import channel_named

        given = dict(zip(self.quantity.arguments, self.arguments, strict=True))
        checks: dict[str, Callable[[str], object]] = {
            "VARIABLE": graph.index,
            "TO": lambda word: naming.message(graph, given["FROM"], word),
            "STATE": lambda word: naming.state(graph, _variable_among(graph, given), word),
            "COUNT": naming.whole_number,
            "NUMBER": naming.number,
            "METHOD": lambda word: method_named(word, among=CRITICAL_COUPLINGS),
            "CHANNEL": channel_named,
            "FAMILY": trial_family,
        }
        for kind, word in zip(self.quantity.arguments, self.arguments, strict=True):
            if kind in checks:
                checks[kind](word)


class Meter:
    """Evaluates requests on one model, solving nothing twice. `rival` is for the Bayes factor.

    >>> from bethelab.families import ring
    >>> round(Meter(ring(5, J=0.5)).measure(Request.of(["z_ratio"])), 6)  # 1 + tanh⁵ J
    1.021075
    """

    def __init__(
        self, graph: FactorGraph, rival: FactorGraph | None = None, progress: Progress = silent
    ) -> None:
        self._graph, self._rival, self._progress = graph, rival, progress
        self._solutions: dict[tuple[float | None, int | None], SolvedModel] = {}

    def measure(self, request: Request) -> float:
        """A count is an int. Where there is no value, an `InputError` says why."""
        request.check(self._graph)
        key = request.beta, request.sweep
        if key not in self._solutions:
            graph = self._graph
            if request.beta is not None:
                graph = graph.copy()
                graph.beta = request.beta
            self._solutions[key] = SolvedModel(graph, self._rival, request.sweep, self._progress)
        value = known(request.quantity.compute(self._solutions[key], *request.arguments))
        return known(None if math.isnan(value) else value)


def _variable_among(graph: FactorGraph, given: dict[str, str]) -> str:
    return given.get("VARIABLE") or given["FROM" if given["FROM"] in graph else "TO"]
