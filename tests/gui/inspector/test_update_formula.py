import math
import re
from dataclasses import replace

import numpy as np
import pytest

from bethelab import FactorGraph, RunSettings
from bethelab.analysis.notation import Notation
from bethelab.bp.run import Run
from bethelab.bp.working import working
from bethelab.model import tables
from bethelab_gui.base.theme import LIGHT
from bethelab_gui.inspector.update_formula import UpdateFormula
from bethelab_gui.widgets.formula import typeset


def mixed_model():
    graph = FactorGraph()
    graph.add_variables(["x1", "rain", "a}\\b$", "7"])
    graph.add_factors([[0], [1], [2], [3]], tables.field([0.9, -0.6, 0.5, 0.7]))
    graph.add_factor([0, 1], tables.coupling(-0.8))
    graph.add_factor([0, 2, 3], np.exp(0.7 * np.multiply.outer(np.outer(*[[-1, 1]] * 2), [-1, 1])))
    graph.add_parity([1, 2, 3])
    graph.add_parity([0, 1, 2, 3], odd=True)
    graph.add_clause([0, 3], [True, False])
    graph.beta = 1.3
    return graph


def lines(graph, message, notation, **settings):
    settings = replace(RunSettings(), **settings)
    run = Run(graph.freeze(), settings)
    run.step()
    run.step()
    work = working(run.snapshot(), message, settings)
    return UpdateFormula(graph, run.snapshot(), work).lines(notation)


def evaluate(latex):
    for pattern, python in [
        (r"\{\\times\}10\^\{(-?\d+)\}", r"e\1"),
        (r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"(\1/\2)"),
        (r"\\left|\\right|\\mathrm|\\,|[\\{}]", ""),
        (r"cdot", "*"),
        (r"([\d)])(a?tanh|ln)", r"\1*\2"),
    ]:
        latex = re.sub(pattern, python, latex)
    return eval(latex, {"tanh": math.tanh, "atanh": math.atanh, "ln": math.log})


@pytest.mark.parametrize("notation", [Notation.FIELD, Notation.LOG_RATIO])
def test_the_filled_in_rule_really_gives_the_number_beside_it(notation):
    graph = mixed_model()
    for message in range(2 * graph.structure.edge_count):
        *steps, result = lines(graph, message, notation)[1].split("=")[1:]
        for step in steps:
            if "cdots" not in step:
                assert evaluate(step) == pytest.approx(evaluate(result), rel=0.02, abs=0.01), step


@pytest.mark.parametrize("settings", [{"damping": 0.5}, {"max_product": True}])
def test_every_kind_of_formula_typesets_whatever_the_names(settings):
    graph = mixed_model()
    graph.observe(3, 1)
    edges = graph.structure.edge_count
    for message in (0, 3, 7, edges, edges + 4, edges + 6, edges + 9, 2 * edges - 1):
        for line in lines(graph, message, Notation.PROBABILITY, **settings):
            assert "$" not in line
            assert typeset(line, LIGHT).startswith(b"<svg")
