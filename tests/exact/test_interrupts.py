import subprocess
import sys
import threading

import numpy as np
import pytest

from bethelab import Cancelled, FactorGraph, families, save
from bethelab.exact.pruning import prune
from bethelab.model import Kind
from bethelab.progress import Meter


def test_a_cancel_also_ends_the_librarys_work():
    begun, ended = threading.Event(), threading.Event()

    def endless():
        try:
            begun.set()
            while True:
                sum(range(100))
        finally:
            ended.set()

    def cancel(share):
        if begun.is_set():
            raise Cancelled

    with pytest.raises(Cancelled):
        Meter(cancel).wait_for(endless)
    assert ended.wait(30)


def test_the_librarys_answer_or_error_comes_back():
    meter = Meter(lambda share: None)
    assert meter.wait_for(lambda: 7) == 7
    with pytest.raises(ZeroDivisionError):
        meter.wait_for(lambda: 1 / 0)


def test_the_command_does_not_wait_for_a_library_call_that_ctrl_c_has_left(tmp_path):
    script = """
import signal, sys, time
from bethelab.cli.main import main
from bethelab.exact.special import planar
signal.signal(signal.SIGINT, signal.default_int_handler)
planar._ln_determinant = lambda *_: (signal.raise_signal(signal.SIGINT), time.sleep(600))
sys.exit(main(["run", sys.argv[1], "--method", "exact"]))
"""
    save(families.grid(30, 30), path := tmp_path / "planar.bethe")
    ended = subprocess.run([sys.executable, "-c", script, path], timeout=300, check=False)
    assert ended.returncode == 130


def test_long_propagation_reports_as_it_goes():
    """x < y < z < x loses its states one at a time."""
    graph, calls = FactorGraph(), []
    graph.add_variables(3, 500)
    graph.add_factors([[0, 1], [1, 2], [2, 0]], np.triu(np.ones((500, 500)), 1))
    assert prune(graph.freeze(), calls.append) is None
    assert len(calls) > 10


def test_a_wide_clause_is_not_read_again_for_each_literal_that_is_fixed():
    count, graph, calls = 20_000, FactorGraph(), []
    graph.add_variables(count, 2)
    graph.add_clause(range(count))
    earlier = np.arange(count - 2)[::-1]
    scopes = np.column_stack([earlier, earlier + 1]).ravel()
    graph.add_packed(Kind.CLAUSE, [2] * len(earlier), scopes, [False, True] * len(earlier))
    graph.observe(0, 0)
    left = prune(graph.freeze(), calls.append)
    assert np.flatnonzero(left.possible).tolist() == [*range(0, 2 * count - 2, 2), 2 * count - 1]
    assert len(calls) < 10  # one for each slice of work
