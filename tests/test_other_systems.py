"""What the engine does on Windows and macOS, brought about on any system."""

import codecs
import math
import sys
import time

import pytest

import bethelab
from bethelab import families
from bethelab.analysis import ladder
from bethelab.analysis.run_tables import write_marginals
from bethelab.exact.special import counting
from bethelab.formats.export import csv_cells
from bethelab.model import Kind
from bethelab.sweeps.table import Table
from exact_models import random_constraints


def test_a_quick_method_takes_some_time_on_a_coarse_clock(monkeypatch):
    tick, fine = 100.0, time.thread_time
    monkeypatch.setattr(ladder, "_TICK_SECONDS", tick)
    monkeypatch.setattr(time, "thread_time", lambda: math.floor(fine() / tick) * tick)
    [rung] = ladder.ladder(families.grid(2, 2), methods=["bp"])
    assert rung.seconds > 0


@pytest.mark.parametrize(("state", "marked"), [("−1", True), ("down", False)])
def test_excel_is_told_of_marginals_that_are_not_ascii(monkeypatch, tmp_path, state, marked):
    monkeypatch.setattr(csv_cells, "_HAS_EXCEL", True)
    graph = bethelab.FactorGraph()
    graph.add_variable("s", [state, "up"])
    write_marginals(graph, bethelab.belief_propagation(graph), path := tmp_path / "m.csv")
    assert path.read_bytes().startswith(codecs.BOM_UTF8 * marked + b"variable,")
    assert state in path.read_text("utf-8-sig")


def test_a_sweep_resumes_from_a_file_with_a_byte_order_mark(monkeypatch, tmp_path):
    monkeypatch.setattr(csv_cells, "_HAS_EXCEL", True)
    table, row = Table(tmp_path / "s.csv", ["n", "note"], "a"), {"n": 1, "note": "β is large"}
    with table.opened([{"n": 1}]):
        table.add(row)
    assert table.path.read_bytes().startswith(codecs.BOM_UTF8)
    with table.opened([{"n": 1}]) as found:
        assert found == {0: row}


@pytest.mark.skipif(sys.platform == "win32", reason="the counter is not built for Windows")
def test_a_counter_that_is_seen_to_take_too_much_memory_is_ended(monkeypatch):
    pytest.importorskip("pyganak")
    sizes, measure = [], counting._resident_bytes

    def inflated(process):
        sizes.append(measure(process))
        return 10**6 * sizes[-1]

    monkeypatch.setattr(counting, "_WATCHES_MEMORY", True)
    monkeypatch.setattr(counting, "_resident_bytes", inflated)
    result = bethelab.exact(random_constraints(Kind.CLAUSE, 300, 900, 3))
    assert (result.status, len(sizes)) == ("too-large", 1)
