"""The applications, at their usual size and at ten times that."""

from collections.abc import Callable
from functools import partial

import bethelab
from benchmarks.timing import heading, race, row, use_one_core
from bethelab import FactorGraph, families
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.solve import solve
from bethelab.families.applications import Puzzle, application_of, change
from bethelab.run.frames import frame_of

MODELS: dict[str, Callable[[], FactorGraph]] = {
    "picture, 200×200": families.picture,
    "picture, 632×632": partial(families.picture, 632),
    "picture in 4 greys, 200×200": partial(families.picture, greys=4),
    "track, 60 steps": families.tracking,
    "track, 600 steps": partial(families.tracking, 600),
    "two tracks, 60 steps": partial(families.tracking, chains=2),
    "two tracks, 600 steps": partial(families.tracking, 600, chains=2),
    "Sudoku": partial(families.sudoku, seed=20),
    "map, 50 countries": families.map_colouring,
    "map, 500 countries": partial(families.map_colouring, 500),
}


def time_solving() -> None:
    heading("Applications", "model", "building, ms", "BP, ms", "decimation, ms", "ending")
    for name, build in MODELS.items():
        graph = build()
        works = [build, partial(solve, graph.freeze(), graph.settings)]
        if not isinstance(application_of(graph), Puzzle):
            row(name, *(1000 * each for each in race(*works, repeats=1)), "", "")
            continue
        decimate = partial(bethelab.decimate, graph, settings=graph.settings)
        row(name, *(1000 * each for each in race(*works, decimate, repeats=1)), decimate().ending)


def time_sliders() -> None:
    heading("One value of a picture's noise: the edit, a warm sweep and its frame", "model", "ms")
    for name, build in list(MODELS.items())[:3]:
        graph = build()
        last = solve(graph.freeze(), graph.settings)

        def follow(graph: FactorGraph = graph, last: Snapshot = last) -> None:
            change(edited := graph.copy(), noise=0.21)
            run = bethelab.begin(edited, edited.settings, warm_start=last)
            run.explore(0)
            run.seek(run.frontier)
            frame_of(run)

        row(name, 1000 * race(follow, repeats=3)[0])


if __name__ == "__main__":
    use_one_core()
    time_solving()
    time_sliders()
