"""The decimation of a puzzle, told as steps on its board."""

from dataclasses import dataclass, replace

import numpy as np

from bethelab.analysis.decimation import Cause, Decimation, decimate
from bethelab.arrays import Ints
from bethelab.families.applications import Puzzle
from bethelab.model import FactorGraph
from bethelab.progress import Progress, silent
from bethelab.run.methods import BP


@dataclass(frozen=True, eq=False)
class PuzzleSteps:
    """A step fills one cell, or ends a round. Step 0 is the `graph` as it was given.

    `counts` has the number of variables fixed after each step.
    """

    graph: FactorGraph
    decimation: Decimation
    counts: Ints

    @property
    def last(self) -> int:
        return len(self.counts) - 1

    def observed(self, step: int) -> Ints:
        return self.decimation.values_after(int(self.counts[step]))

    def choices(self, step: int) -> int:
        """The rounds begun by this step in which the beliefs made a choice."""
        rounds = self.decimation.rounds
        starts = np.cumsum([0, *(len(each.variables) for each in rounds)])
        begun = rounds[: np.searchsorted(starts, self.counts[step])]
        return sum(each.cause is Cause.BELIEFS for each in begun)

    def step_of(self, graph: FactorGraph) -> int | None:
        """The step at which this model stands, unless it has been changed in any other way."""
        own, other = self.graph.freeze(), graph.freeze()
        if own.structure is not other.structure or self.graph.settings != graph.settings:
            return None
        if self.graph.beta != graph.beta or not np.array_equal(own.weights, other.weights):
            return None
        fixed = np.count_nonzero(own.observed != other.observed)
        step = min(int(np.searchsorted(self.counts, fixed)), self.last)
        return step if np.array_equal(self.observed(step), other.observed) else None


def puzzle_steps(puzzle: Puzzle, graph: FactorGraph, progress: Progress = silent) -> PuzzleSteps:
    """Decimate the puzzle's model with its own settings, from its present observations."""
    settings = replace(graph.settings, method=BP.name, clusters=())
    found = decimate(graph, settings=settings, progress=progress)
    values = graph.freeze().observed.copy()
    counts, filled = {0}, puzzle.filled(values)
    for count, variable in enumerate(found.order, 1):
        values[variable], before = found.values[variable], filled
        if (filled := puzzle.filled(values)) > before:
            counts.add(count)
    counts |= set(np.cumsum([len(each.variables) for each in found.rounds]).tolist())
    return PuzzleSteps(graph, found, np.array(sorted(counts)))
