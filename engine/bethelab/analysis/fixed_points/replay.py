"""Replaying a run of BP, with a snapshot after each sweep."""

from collections.abc import Iterator, Sequence

from bethelab.bp.run import Run
from bethelab.bp.snapshot import Snapshot
from bethelab.model import AnyGraph, FlatGraph, RunSettings
from bethelab.progress import Progress, silent, stage
from bethelab.run.interventions import Intervention
from bethelab.run.trace import SMALL_GRAPH

_MOST_SWEEPS = 1000


def replay(
    graph: AnyGraph,
    settings: RunSettings,
    start: Snapshot | None = None,
    interventions: Sequence[Intervention] = (),
    progress: Progress = silent,
) -> Iterator[Snapshot]:
    """The start and the end of each sweep, up to 1,000 past the last intervention; fewer if large.

    `start` is a warm start.
    """
    flat = graph.freeze()
    run = Run(flat, settings, warm_start=start)
    run.repeat(interventions, stage(progress, 0, 0))
    last, sweeps = run.snapshot().sweeps + _MOST_SWEEPS, 0
    while sweeps <= last:
        progress(sweeps / last)
        run.seek(sweeps * run.sweep_length, stage(progress, sweeps / last, sweeps / last))
        yield run.snapshot()
        if run.position == run.end:
            return
        sweeps = next_look(flat, sweeps)


def next_look(flat: FlatGraph, sweeps: int) -> int:
    """The sweep of the next snapshot. Large graphs skip an odd number, which hides no period 2."""
    return sweeps + (1 if flat.structure.edge_count <= SMALL_GRAPH else sweeps // 16 | 1)
