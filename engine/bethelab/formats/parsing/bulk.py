"""Filling a graph with very many variables without keeping the GIL for long."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Ints
from bethelab.formats.parsing.numbers import PARSED
from bethelab.model import FactorGraph
from bethelab.progress import Progress

_BATCH = 2**17


def add_in_batches(
    graph: FactorGraph,
    names: NDArray[np.int64 | np.object_],
    states: Ints | Sequence[str],
    progress: Progress,
) -> None:
    """Add variables named by text or by numbers, with a number of states each or shared names."""
    for start in range(0, len(names), _BATCH):
        progress(PARSED)
        batch = slice(start, start + _BATCH)
        graph.add_variables(
            [f"{name}" for name in names[batch].tolist()],
            states[batch] if isinstance(states, np.ndarray) else states,
        )


def numbered_variables(numbers: Ints, cardinalities: Ints, progress: Progress) -> FactorGraph:
    graph = FactorGraph()
    add_in_batches(graph, numbers, cardinalities, progress)
    return graph
