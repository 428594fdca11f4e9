"""`bethelab-cli precompile`: fill numba's cache, so that no later first use has to wait.

A kernel is compiled for the types that it is called with, so the way to compile it is to use it.
The window runs `in_background` in a process of its own when it finds the cache cold.
"""

import argparse
import ctypes
import gc
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import Any

import numpy as np

import bethelab
from bethelab import FactorGraph, RunSettings, codes, compiling, families
from bethelab.analysis.fixed_points.search import find_fixed_points
from bethelab.analysis.fixed_points.slices import Slice
from bethelab.analysis.loops.loop_lengths import loop_lengths
from bethelab.analysis.loops.loop_series import loop_series
from bethelab.analysis.loops.terms import belief_terms
from bethelab.bp.run import Run
from bethelab.bp.working import working
from bethelab.cli.output import progress_bar
from bethelab.exact.max_product import most_probable
from bethelab.families.examples import example
from bethelab.layout.annealing import annealed
from bethelab.model import SCHEDULES
from bethelab.progress import Progress, silent
from bethelab.run.methods import METHODS
from bethelab.sat.decimation import bp_decimation, sp_decimation
from bethelab.sat.population import bethe_entropy, complexity

_IDLE_PRIORITY = 0x40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def main(options: argparse.Namespace) -> int:
    with progress_bar("Compiling") as progress:
        _do((*_FOR_LARGE_MODELS, *_THE_REST), progress)
    return 0


def in_background() -> None:
    """Compile what large models need, and first each kernel that standard input asks for.

    It asks by pickled entries of `compiling.wanted`. Other kernels can wait until then, since
    small models run uncompiled meanwhile.
    """
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), _IDLE_PRIORITY)
    else:
        os.nice(19)
    asked: SimpleQueue[tuple[str, str, tuple[object, ...]]] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError), open(0, "rb", closefd=False) as requests:
            while True:
                asked.put(pickle.load(requests))

    def compile_asked(_: float = 0) -> None:
        while not asked.empty():
            module, name, kinds = asked.get()
            getattr(import_module(module), name).compile(kinds)

    import_module("bethelab.compiled")
    threading.Thread(target=listen, daemon=True).start()
    _do(_FOR_LARGE_MODELS, compile_asked)


def _do(chores: Sequence[Callable[[], Iterator[object]]], progress: Progress) -> None:
    compiling.allowance.seconds_in_all = 0
    gc.set_threshold(200_000)  # collecting at the usual rate takes a seventh of the time
    for done, chore in enumerate(chores):
        progress(done / len(chores))
        for _ in chore():
            progress(done / len(chores))


def _models() -> Iterator[FactorGraph]:
    """One for each way in which messages are held."""
    yield example("tree")
    yield example("sprinkler")
    yield families.grid(5, 5, J=0.5, h=0.1)
    yield families.grid(5, 5, J=0.5, h=0.1, model="potts")
    yield codes.send(families.regular_ldpc(48), "bsc", 0.1, seed=0)
    yield codes.send(families.regular_ldpc(48), "bec", 0.4, seed=0)
    yield families.ksat(30, 3.0)
    observed = families.grid(3, 3, J=0.5, h=0.1)
    observed.observe(0, 1)
    yield observed


def _step(graph: FactorGraph, **settings: Any) -> object:
    run = Run(graph.freeze(), RunSettings(max_sweeps=20, **settings))
    for position in 1, run.sweep_length // 2, run.sweep_length:
        run.seek(position)
        working(run.snapshot(), 0, run.settings)
    while not run.is_explored:
        run.explore(1)
    run.finish()
    last = run.snapshot()
    return last.configuration, last.to_factor, last.residual


# Each chore yields between its steps, at which a kernel that is wanted now can go first.


def _messages() -> Iterator[object]:
    for graph in _models():
        yield _step(graph)
        yield _step(graph, damping=0.5)


def _gibbs() -> Iterator[object]:
    yield bethelab.gibbs(families.grid(3, 3), sweeps=10)
    yield bethelab.estimate(families.grid(20, 20), 0.05)


def _true_lines() -> Iterator[object]:
    for graph in example("sprinkler"), families.grid(5, 5), families.grid(14, 14, h=0.1):
        yield bethelab.exact(graph)
    yield bethelab.belief_propagation(families.grid(4, 4, J=1.0))  # It has two phases.
    yield loop_series(example("loop"))
    yield bethelab.bounds(families.grid(30, 30, h=0.1))


def _codes_and_formulas() -> Iterator[object]:
    ensemble = codes.Ensemble.of(3, 6)
    yield codes.error_rates(ensemble, "bec", lengths=[48], noises=[0.5], words=2, workers=1)
    yield bethe_entropy(3.0)
    yield complexity(4.2)


def _schedules() -> Iterator[object]:
    tree = example("tree")
    for schedule in SCHEDULES:
        yield _step(tree, schedule=schedule)
    yield _step(tree, max_product=True)


def _methods() -> Iterator[object]:
    for method in METHODS.values():
        for graph in _models():
            yield method.solve(graph, **({"seconds": 0.05, "sweeps": 10} if method.samples else {}))


def _analyses() -> Iterator[object]:
    graph = example("loop")
    yield annealed(np.ones((2, 2)), np.array([0]), np.array([1]), silent)
    yield loop_lengths(graph.structure)
    point = find_fixed_points(graph.freeze(), starts=2)[0].snapshot
    yield belief_terms(point)
    yield Slice(point, variable=0).at(0.1)
    yield most_probable(graph)
    yield bethelab.sample(graph, 2)


def _harder_problems() -> Iterator[object]:
    for graph in families.ksat(40, 3.5), families.regular_ldpc(2000), example("picture"):
        yield bethelab.exact(graph)
    yield _step(example("sudoku"))
    yield bethelab.mean_field(families.ksat(300, 3.5))
    yield codes.decode(codes.send(families.regular_ldpc(2000), "bsc", 0.05, seed=0))
    yield bp_decimation(formula := families.ksat(200, 3.5))
    yield sp_decimation(formula)


# In the order in which they are likely to be needed.
_FOR_LARGE_MODELS = _gibbs, _messages, _true_lines, _codes_and_formulas
_THE_REST = _schedules, _methods, _analyses, _harder_problems

if __name__ == "__main__":
    in_background()
