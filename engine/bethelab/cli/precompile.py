"""`bethelab-cli precompile`: fill numba's cache, so that no later first use has to wait.

A kernel is compiled for the types that it is called with, so the way to compile it is to use it.
The window runs this module in a process of its own when it finds the cache cold.
"""

import argparse
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

import bethelab
from bethelab import FactorGraph, RunSettings, codes, families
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
from bethelab.progress import silent
from bethelab.run.methods import METHODS
from bethelab.sat.decimation import bp_decimation, sp_decimation
from bethelab.sat.population import bethe_entropy, complexity


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def main(options: argparse.Namespace) -> int:
    with progress_bar("Compiling") as progress:
        for done, chore in enumerate(_CHORES, 1):
            chore()
            progress(done / len(_CHORES))
    return 0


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


def _step(graph: FactorGraph, **settings: Any) -> None:
    run = Run(graph.freeze(), RunSettings(max_sweeps=20, **settings))
    for position in 1, run.sweep_length // 2, run.sweep_length:
        run.seek(position)
        working(run.snapshot(), 0, run.settings)
    while not run.is_explored:
        run.explore(1)
    run.finish()
    _ = run.snapshot().configuration, run.snapshot().to_factor, run.snapshot().residual


def _messages() -> None:
    for graph in _models():
        _step(graph)
        _step(graph, damping=0.5)


def _schedules() -> None:
    tree = example("tree")
    for schedule in SCHEDULES:
        _step(tree, schedule=schedule)
    _step(tree, max_product=True)


def _methods() -> None:
    for method in METHODS.values():
        for graph in _models():
            method.solve(graph, **({"seconds": 0.05, "sweeps": 10} if method.samples else {}))


def _layouts() -> None:
    annealed(np.ones((2, 2)), np.array([0]), np.array([1]), silent)


def _analyses() -> None:
    graph = example("loop")
    loop_lengths(graph.structure)
    loop_series(graph)
    point = find_fixed_points(graph.freeze(), starts=2)[0].snapshot
    belief_terms(point)
    Slice(point, variable=0).at(0.1)
    most_probable(graph)
    bethelab.sample(graph, 2)
    bethelab.belief_propagation(families.grid(4, 4, J=1.0))  # It has two phases.


def _larger_exact_answers() -> None:
    for graph in families.grid(16, 16, h=0.1), families.ksat(40, 3.5), families.regular_ldpc(2000):
        bethelab.exact(graph)
    bethelab.bounds(families.grid(30, 30, h=0.1))
    bethelab.estimate(families.grid(20, 20), 0.05)
    bethelab.mean_field(families.ksat(300, 3.5))


def _codes_and_formulas() -> None:
    codes.decode(codes.send(families.regular_ldpc(2000), "bsc", 0.05, seed=0))
    ensemble = codes.Ensemble.of(3, 6)
    codes.error_rates(ensemble, "bec", lengths=[48], noises=[0.5], words=2, workers=1)
    formula = families.ksat(200, 3.5)
    bp_decimation(formula)
    sp_decimation(formula)
    bethe_entropy(3.0)
    complexity(4.2)


# In the order in which they are likely to be needed.
_CHORES = (
    _messages,
    _schedules,
    _methods,
    _layouts,
    _analyses,
    _larger_exact_answers,
    _codes_and_formulas,
)

if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(19)
    main(argparse.Namespace())
