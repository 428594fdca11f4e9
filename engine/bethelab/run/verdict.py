"""What can be said of a run at one position, in plain words."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from bethelab.model import FactorGraph


class Phase(Enum):
    """How a run stands: still going, or how it ended."""

    RUNNING = "running"
    EXACT = "exact"
    CONVERGED = "converged"
    ESTIMATED = "estimated"
    UNSTABLE = "unstable"
    OSCILLATING = "oscillating"
    DRIFTING = "drifting"
    CONTRADICTION = "contradiction"
    EXHAUSTED = "exhausted"

    @property
    def is_settled(self) -> bool:
        """Whether a run on a graph with loops has come to rest for good."""
        return self in (Phase.CONVERGED, Phase.DRIFTING)

    @property
    def is_fixed_point(self) -> bool:
        return self in (Phase.EXACT, Phase.CONVERGED, Phase.UNSTABLE)


@dataclass(frozen=True)
class Verdict:
    """`period` is in sweeps. `variable` and `factor` say where a contradiction showed."""

    phase: Phase
    text: str
    period: int | None = None
    variable: int | None = None
    factor: int | None = None

    def naming(self, graph: FactorGraph, spell: Callable[[str], str] = str) -> str:
        """The text, with the factor at which a contradiction showed."""
        if self.factor is None:
            return self.text
        scope = graph.factor(self.factor).in_words(lambda variable: spell(graph.names[variable]))
        return f"{self.text}; it shows at {spell(graph.factor_name(self.factor))} {scope}"


RUNNING = Verdict(Phase.RUNNING, "not a fixed point yet")
EXACT = Verdict(Phase.EXACT, "exact: the graph has no loops")
CONVERGED = Verdict(Phase.CONVERGED, "converged to a fixed point")
UNSTABLE = Verdict(Phase.UNSTABLE, "this fixed point is unstable: nudge it")
DRIFTING = Verdict(Phase.DRIFTING, "the beliefs have settled, but the log messages keep growing")


def oscillating(period: int, damping: float) -> Verdict:
    cure = "more damping" if damping else "damping"
    return Verdict(Phase.OSCILLATING, f"oscillating with period {period}: try {cure}", period)


def contradiction(variable: int | None = None, factor: int | None = None) -> Verdict:
    text = "contradiction: no configuration has any weight, so Z = 0"
    return Verdict(Phase.CONTRADICTION, text, variable=variable, factor=factor)


def exhausted(sweeps: int) -> Verdict:
    return Verdict(Phase.EXHAUSTED, f"no fixed point after {_counted(sweeps)}")


def ran_as_asked(sweeps: int) -> Verdict:
    return Verdict(Phase.EXHAUSTED, f"stopped after {_counted(sweeps)}: tol=0 tests for nothing")


def _counted(sweeps: int) -> str:
    return "1 sweep" if sweeps == 1 else f"{sweeps:,} sweeps"
