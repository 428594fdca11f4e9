"""K-SAT: counting solutions, finding one, and the ensemble against α."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import TypeVar

import bethelab
from benchmarks.timing import heading, race, row, use_one_core
from bethelab import Status, families
from bethelab.analysis.decimation import Cause
from bethelab.sat.decimation import bp_decimation, sp_decimation
from bethelab.sat.density import against_alpha, zero_of_complexity
from bethelab.sat.formula import Formula
from bethelab.sat.local_search import local_search
from bethelab.sat.surveys import survey_propagation
from bethelab.sat.thresholds import THRESHOLDS

_Answer = TypeVar("_Answer")
SEEDS = range(10)
SEARCH_FLIPS = 20_000_000


def timed(work: Callable[[], _Answer]) -> tuple[_Answer, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def time_counts() -> None:
    heading("K-SAT: counting solutions", "n", "α", "ln Bethe count", "ln true count", "exact, s")
    for n, alpha in ((20, 3.0), (50, 3.5), (100, 3.8)):
        graph, start = families.ksat(n, alpha), time.perf_counter()
        true = bethelab.exact(graph, marginals=False)
        seconds = time.perf_counter() - start  # the model counter has a process of its own
        bethe = bethelab.belief_propagation(graph)
        shown = bethe.ln_z if bethe.status is Status.CONVERGED else bethe.status
        row(n, alpha, shown, true.status if true.ln_z is None else true.ln_z, seconds)


def time_decimation() -> None:
    heading(
        f"K-SAT: solving random 3-SAT, {len(SEEDS)} seeds",
        *("n", "α", "BP converges (parallel, auto)", "method", "solved", "median s", "most s"),
    )
    for decimate in (bp_decimation, sp_decimation):
        decimate(families.ksat(300, 4.1))  # compiles
    for n, alpha, decimate in (
        (1000, 3.5, bp_decimation),
        (5000, 4.1, sp_decimation),
        (5000, 4.2, sp_decimation),
    ):
        graphs = [families.ksat(n, alpha, seed=seed) for seed in SEEDS]
        converged = [
            sum(
                bethelab.belief_propagation(graph, schedule=schedule).status is Status.CONVERGED
                for graph in graphs
            )
            for schedule in ("parallel", "auto")
        ]
        case = n, alpha, "{}, {}".format(*converged)
        found, seconds = zip(*(timed(partial(decimate, graph)) for graph in graphs), strict=True)
        solved = sum(each.solved for each in found)
        row(*case, decimate.__name__, solved, median(seconds), max(seconds))
        if decimate is sp_decimation:
            search = partial(local_search, max_flips=SEARCH_FLIPS)
            alone = [timed(partial(search, Formula.of(graph).clauses)) for graph in graphs]
            solved, times = sum(not each.violated for each, _ in alone), [s for _, s in alone]
            name = f"local search alone, {SEARCH_FLIPS:,} flips"
            row(*case, name, solved, median(times), max(times))


def time_surveys() -> None:
    heading("K-SAT: surveys at α = 4.2", "n", "ms a sweep", "decimation, s", "fixed by surveys")
    for n in (2000, 20_000, 50_000):
        graph = families.ksat(n, 4.2)
        (seconds,) = race(partial(survey_propagation, graph, tol=0, max_sweeps=100), repeats=2)
        found, solving = timed(partial(sp_decimation, graph))
        guided = sum(len(each.variables) for each in found.rounds if each.cause is Cause.SURVEYS)
        row(n, 10 * seconds, f"{solving:.1f} ({found.ending})", f"{guided / n:.0%}")


def time_scan() -> None:
    heading("K-SAT against α, on one core", "K", "published threshold", "Σ = 0 at", "s")
    for K in (3, 4):
        points, seconds = timed(partial(against_alpha, K, workers=1))
        row(K, f"{THRESHOLDS[K]}", f"{zero_of_complexity(points):.3f}", seconds)


if __name__ == "__main__":
    use_one_core()
    time_counts()
    time_decimation()
    time_surveys()
    time_scan()
