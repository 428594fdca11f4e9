"""Pairs of like models, of which the second must not cost far more; and how soon work stops."""

import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import bethelab
from benchmarks.timing import heading, race, row, use_one_core
from bethelab import FactorGraph, families
from bethelab.exact.answer import SECONDS
from bethelab.model import Kind, tables

SWEEPS = partial(bethelab.belief_propagation, schedule="parallel", tol=0, max_sweeps=100)
COMMAND = [sys.executable, "-c", "import sys, bethelab.cli.main as m; sys.exit(m.main())"]


def bits(count):
    graph = FactorGraph()
    graph.add_variables(count, 2)
    fields = np.random.default_rng(0).normal(size=count)
    graph.add_factors(np.arange(count)[:, None], tables.field(fields))
    return graph


def table(arity):
    graph = bits(arity)
    graph.add_factor(range(arity), 0.1 + np.random.default_rng(0).random((2,) * arity))
    return graph


def clause(width):
    graph = bits(width)
    graph.add_clause(range(width))
    return graph


def implied_clause(width):
    """Implications make its literals false, one after another."""
    graph, earlier = clause(width), np.arange(width - 2)[::-1]
    scopes = np.column_stack([earlier, earlier + 1]).ravel()
    graph.add_packed(Kind.CLAUSE, [2] * len(earlier), scopes, [False, True] * len(earlier))
    graph.observe(0, 0)
    return graph


def observed(graph, state):
    graph = graph.copy()
    graph.observe(graph.variable_count // 2, state)
    return graph


def code():
    graph = families.regular_ldpc(10_000)
    fields = np.random.default_rng(0).normal(-1.5, 1, graph.variable_count)
    graph.add_factors(np.arange(graph.variable_count)[:, None], tables.field(fields))
    return graph


def pairs():
    """The work, the two models in words and as graphs, and the most that their ratio may be."""
    grid, word = families.grid(100, 100, J=0.3, h=0.1), code()
    yield "100 sweeps", SWEEPS, "Ising 100×100; one spin observed", grid, observed(grid, 1), 1.5
    yield "100 sweeps", SWEEPS, "a table on 20 bits; on 21", table(20), table(21), 4
    yield "100 sweeps", SWEEPS, "a decoded word; one bit observed", word, observed(word, 0), 1.5
    chain, star = families.chain(30_000, h=0.1), families.star(30_000, h=0.1)
    yield "100 sweeps", SWEEPS, "a chain of 30,000 spins; a star", chain, star, 10
    cold = families.grid(100, 100, J=100, h=0.1)
    yield "100 sweeps", SWEEPS, "Ising 100×100; at J = 100", grid, cold, 10
    for work in (bethelab.mean_field, bethelab.bounds):
        words = "a clause of 20,000 literals; of 200,000"
        yield work.__name__, work, words, clause(20_000), clause(200_000), 15
    yield "mean_field", bethelab.mean_field, "a table on 17 bits; on 20", table(17), table(20), 15
    words = "20,000 literals falsified in turn; 200,000"
    yield "exact", bethelab.exact, words, implied_clause(20_000), implied_clause(200_000), 15


def at_most(value, most, unit):
    return f"{value:.2g}{unit} (at most {most:g}{unit}{'' if value <= most else ', missed'})"


def seconds_to_stop(arguments, delay):
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL) as command:
        time.sleep(delay)
        start = time.perf_counter()
        command.send_signal(signal.SIGINT)
    assert command.returncode == 130, "the command had ended before it was interrupted"
    return time.perf_counter() - start


def commands(folder):
    heading("Budgets and Ctrl+C, by the clock", "command", "time")
    for side in (24, 26):
        bethelab.save(families.grid(side, side, h=0.1), path := folder / "grid.bethe")
        start = time.perf_counter()
        subprocess.run([*COMMAND, "thermo", path], stdout=subprocess.DEVNULL, check=True)
        row(f"`thermo` on {side}×{side}", at_most(time.perf_counter() - start, SECONDS, " s"))
    if sys.platform != "win32":  # It has no way to send Ctrl+C to one process.
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        bethelab.save(families.grid(220, 220, J=0.3), path := folder / "planar.bethe")
        slowest = max(seconds_to_stop(["thermo", path], delay) for delay in (2, 4, 6, 8, 10))
        row("slowest of five Ctrl+C in the planar solver, 220×220", at_most(slowest, 1, " s"))


def main():
    use_one_core()
    heading("Cliffs", "work", "first model; second", "first, ms", "second, ms", "ratio")
    for name, work, words, first, second, most in pairs():
        one, other = race(partial(work, first), partial(work, second), repeats=3)
        row(name, words, 1000 * one, 1000 * other, at_most(other / one, most, "×"))
    with TemporaryDirectory() as folder:
        commands(Path(folder))


if __name__ == "__main__":
    main()
