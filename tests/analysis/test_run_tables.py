import csv
import math

import numpy as np
import pytest

from bethelab import Cancelled, FactorGraph, RunSettings, exact
from bethelab.analysis.run_tables import write_marginals, write_trace
from bethelab.bp.run import Run
from bethelab.result import Marginals, Result, Status
from bethelab.variational.mean_field import MeanFieldRun


@pytest.fixture
def pair():
    graph = FactorGraph()
    graph.add_variable("=1+1", ["@a", 'b,"c"\nd'])
    graph.add_variable("7", 2)
    graph.add_factor([0, 1], [[1, 2], [3, 4]])
    return graph


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_trace_of_a_tree_ends_on_minus_ln_z(pair, tmp_path):
    write_trace(Run(pair.freeze(), RunSettings()), tmp_path / "t.csv", exact=exact(pair))
    rows = rows_of(tmp_path / "t.csv")
    assert [row["sweeps"] for row in rows[:3]] == ["0.0", "0.5", "1.0"]
    for column in ("message_form", "belief_form", "exact"):
        assert float(rows[-1][column]) == pytest.approx(-math.log(10), abs=1e-14)
    assert (rows[0]["phase"], rows[-1]["phase"]) == ("running", "exact")


def test_a_trace_stops_where_it_is_told(pair, tmp_path):
    write_trace(Run(pair.freeze(), RunSettings()), tmp_path / "t.csv", stop=3)
    assert [row["sweeps"] for row in rows_of(tmp_path / "t.csv")] == ["0.0", "0.5", "0.75"]


def test_mean_field_stays_above_minus_ln_z(pair, tmp_path):
    write_trace(MeanFieldRun(pair.freeze(), RunSettings()), tmp_path / "t.csv")
    assert 0 < float(rows_of(tmp_path / "t.csv")[-1]["free_energy"]) + math.log(10) < 0.01


def test_a_contradiction_leaves_empty_cells(pair, tmp_path):
    pair.add_factor([0], [1, 0])
    pair.observe(0, 1)
    write_trace(Run(pair.freeze(), RunSettings()), tmp_path / "t.csv", exact=exact(pair))
    last = rows_of(tmp_path / "t.csv")[-1]
    assert (last["message_form"], last["exact"], last["phase"]) == ("", "", "contradiction")
    assert "nan" not in (tmp_path / "t.csv").read_text()


def test_marginals_keep_every_digit_and_names_are_no_formulas(pair, tmp_path):
    values = np.array([1 / 3, 2 / 3, 1e-300, 1.0])
    write_marginals(
        pair, Result("bp", Status.EXACT, 0, Marginals(pair, values)), tmp_path / "m.csv"
    )
    rows = rows_of(tmp_path / "m.csv")
    assert [float(row["belief"]) for row in rows] == values.tolist()
    assert [(row["variable"], row["state"]) for row in rows] == [
        ("'=1+1", "'@a"),
        ("'=1+1", 'b,"c" d'),
        ("7", "0"),
        ("7", "1"),
    ]


def test_cancelling_keeps_the_old_file(pair, tmp_path):
    def cancel(share):
        if share > 0.5:
            raise Cancelled

    (tmp_path / "t.csv").write_text("old")
    with pytest.raises(Cancelled):
        write_trace(Run(pair.freeze(), RunSettings()), tmp_path / "t.csv", progress=cancel)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
