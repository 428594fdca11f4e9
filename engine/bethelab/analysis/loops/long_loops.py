"""When loops stop mattering: Bethe's F beside the true one as graphs grow, and on covers."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bethelab import families
from bethelab.analysis.loops.loop_lengths import LoopLengths, loop_lengths
from bethelab.analysis.settling import settle
from bethelab.arrays import elements_of
from bethelab.bp.snapshot import Snapshot
from bethelab.errors import InputError
from bethelab.exact import exact
from bethelab.families.covers import cover, covered_edges
from bethelab.layout import arrange
from bethelab.model import FactorGraph, FlatGraph, limits
from bethelab.model.topology import loop_count
from bethelab.progress import Progress, silent, stage
from bethelab.result import Status
from bethelab.sampling.estimate import estimate

KINDS = ("lattice", "random")
COPIES = (1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32)
MOST_EDGES = 20_000
"""Of a cover."""
_MOST_TRIES, _MOST_EDGES_TO_UNWIND = 32, 40
_EXACT_SECONDS, _EXACT_MEMORY, _SAMPLING_SECONDS = 0.5, 2**28, 0.7


class Comparison(NamedTuple):
    """Bethe's F and the true F, each divided by `size`: the variables, or the copies.

    `error` is the standard error of a sampled `true`, and None for an exact one. `bethe` is None
    where BP reaches no fixed point, and `true` where no sample can be trusted.
    """

    size: int
    bethe: float | None
    true: float | None
    error: float | None
    loops: LoopLengths | None

    @property
    def gap(self) -> float | None:
        return None if self.bethe is None or self.true is None else self.bethe - self.true


def recipe(kind: str, side: int, J: float, h: float, seed: int = 0) -> tuple[str, dict[str, float]]:
    """The family and the parameters of an Ising model of side² spins, each with four bonds."""
    if kind == "lattice":
        return "torus", {"rows": side, "columns": side, "J": J, "h": h}
    return "random_regular", {"n": side**2, "degree": 4, "J": J, "h": h, "seed": seed}


def gaps_by_size(
    sides: Iterable[int], J: float = 0.3, h: float = 0.0, seed: int = 0, progress: Progress = silent
) -> Iterator[tuple[str, Comparison]]:
    """For side² spins, each side in turn: each of the `KINDS`, and its F per variable.

    >>> kind, first = next(gaps_by_size([4], J=0.3))
    >>> kind, first.size, round(first.gap, 4), first.loops.mean
    ('lattice', 16, 0.0173, 4.0)
    """
    cases = [(kind, side) for side in sides for kind in KINDS]
    for done, (kind, side) in enumerate(cases):
        part = stage(progress, done / len(cases), (done + 1) / len(cases))
        name, parameters = recipe(kind, side, J, h, seed)
        graph = families.make(name, **parameters)
        yield kind, _compared(graph, settle(graph, progress=stage(part, 0, 0.1)), side**2, part)


class Covers:
    """A model's covers, by their number of copies: those of `COPIES` within `MOST_EDGES`.

    Each is the one with the longest loops among a few random covers. That of one copy is the model.
    Those of a small model with one loop are drawn unwound, since they need no crossings.

    >>> covers = Covers(families.ring(3, J=1.0))
    >>> [(round(each.true, 4), round(each.bethe, 4)) for each in covers.compared(1.0)][:3]
    [(-3.7466, -3.3808), (-3.4699, -3.3808), (-3.4083, -3.3808)]
    """

    def __init__(self, graph: FactorGraph, progress: Progress = silent) -> None:
        edges = graph.structure.edge_count
        limits.within(MOST_EDGES // 2, edges, "edges to lift to a cover")
        self.graphs, self.loops = {1: graph}, {1: loop_lengths(graph.structure)}
        if self.loops[1] is None:
            raise InputError("this model has no loops, so Bethe is exact on it and on every cover")
        is_one_loop = edges <= _MOST_EDGES_TO_UNWIND and loop_count(graph.structure) == 1
        edges = max(edges, graph.variable_count)
        for done, copies in enumerate(COPIES[1:]):
            tries = []
            for seed in range(min(_MOST_TRIES, MOST_EDGES // (copies * edges))):
                progress(done / len(COPIES))
                lifted = cover(graph, copies, seed)
                if loops := loop_lengths(lifted.structure):
                    tries.append((loops, lifted))
            if tries:
                self.loops[copies], self.graphs[copies] = max(tries, key=lambda each: each[0][:2])
                if is_one_loop:
                    self.graphs[copies] = arrange(self.graphs[copies])

    def copies_in(self, graph: FactorGraph) -> int | None:
        """Which of these covers it is, if any. Its β, names and positions do not matter."""
        for copies, known in self.graphs.items():
            if known.structure is graph.structure:
                pairs = zip(_numbers(known.freeze()), _numbers(graph.freeze()), strict=True)
                return copies if all(np.array_equal(*pair) for pair in pairs) else None
        return None

    def compared(self, beta: float, progress: Progress = silent) -> Iterator[Comparison]:
        """F per copy on each cover. Bethe's is that of the model's messages, sent by every copy."""
        point = settle(self.graphs[1].freeze(beta), progress=stage(progress, 0, 0))
        for done, (copies, graph) in enumerate(self.graphs.items()):
            part = stage(progress, done / len(self.graphs), (done + 1) / len(self.graphs))
            graph = graph.copy()
            graph.beta = beta
            there = lifted_messages(point, graph.freeze()) if copies > 1 else point
            yield _compared(graph, there, copies, part)


def _numbers(flat: FlatGraph) -> tuple[ArrayLike, ...]:
    return flat.kinds, flat.edge_negated, flat.tables.entries, flat.tables.back, flat.observed


def lifted_messages(point: Snapshot, lifted: FlatGraph) -> Snapshot:
    """On a cover, each edge with the message of the edge below it. A fixed point stays one."""
    structure = point.flat.structure
    edges = covered_edges(point.flat, lifted.structure.edge_count // structure.edge_count)
    logs = point.log_to_variable[elements_of(structure.message_start, edges)]
    return Snapshot(Snapshot.from_messages(lifted, logs).messages, verdict=point.verdict)


def _compared(graph: FactorGraph, point: Snapshot, size: int, progress: Progress) -> Comparison:
    budget = {"seconds": _EXACT_SECONDS, "memory": _EXACT_MEMORY}
    truth = exact(graph, marginals=False, progress=stage(progress, 0.1, 0.3), **budget)
    if truth.status is Status.TOO_LARGE:
        truth = estimate(graph, _SAMPLING_SECONDS, progress=stage(progress, 0.3, 1))
    bethe = point.free_energy if point.verdict.phase.is_fixed_point else None
    true = truth.free_energy if truth.status in (Status.EXACT, Status.ESTIMATED) else None
    shares = (
        float(each) / size if each is not None and np.isfinite(each) else None
        for each in (bethe, true, truth.ln_z_error)
    )
    return Comparison(size, next(shares), next(shares), next(shares), loop_lengths(graph.structure))
