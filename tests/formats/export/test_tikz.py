import re
import shutil
import subprocess

import pytest

import bethelab
from bethelab import FactorGraph, InputError, families
from bethelab.formats.export.tikz import escaped

NAMES = ["x12", "a}\n\n\\end{tikzpicture}", "50% of $x_1$ & #2 ^^5c ~", 'β "naïve" <b>|`']


@pytest.fixture
def drawing(tmp_path):
    graph = FactorGraph()
    for number, name in enumerate(NAMES):
        graph.add_variable(name, ["no", "{yes"], position=(number * 1.5, number % 2))
    graph.add_factor(NAMES[:2], [[1, 2], [3, 4]], name="\\relax")
    graph.add_clause(NAMES[1:], [True, False, False])
    graph.observe(NAMES[0], "{yes")
    bethelab.save(graph, tmp_path / "graph.tex")
    return (tmp_path / "graph.tex").read_text("utf-8")


def test_every_node_and_edge_is_drawn_where_it_lies(drawing):
    assert "\\node[observed] (v0) at (0.000, 0.000) {$x_{12}$};" in drawing
    assert "(v3) at (4.500, 1.000)" in drawing
    edges = re.findall(r"\\draw(\[negated\])? \(f(\d)\) -- \(v(\d)\)", drawing)
    assert [(bool(sign), a + i) for sign, a, i in edges] == [
        (False, "00"),
        (False, "01"),
        (True, "11"),
        (False, "12"),
        (False, "13"),
    ]


def test_names_become_no_commands(drawing):
    assert drawing.count("\\end{tikzpicture}") == 1
    assert "\\relax" not in drawing
    assert escaped("a}\n%") == "a\\} \\%"


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="no TeX")
def test_latex_sets_the_names_as_they_were_typed(drawing, tmp_path):
    page = r"\documentclass{article}\usepackage{tikz}\begin{document}\input{graph}\end{document}"
    (tmp_path / "page.tex").write_text(page)
    run = {"cwd": tmp_path, "check": True, "capture_output": True}
    subprocess.run(["pdflatex", "-no-shell-escape", "-halt-on-error", "page"], input=b"", **run)
    words = subprocess.run(["pdftotext", "page.pdf", "-"], text=True, **run).stdout
    assert all(piece in words for piece in ("\\end{tikzpicture}", "50% of", "\\relax", "{yes"))


def test_an_empty_graph_is_an_empty_picture(tmp_path):
    bethelab.save(FactorGraph(), tmp_path / "empty.tikz")
    assert "\\node" not in (tmp_path / "empty.tikz").read_text()


def test_a_graph_that_tex_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="TeX can draw"):
        bethelab.save(families.grid(60, 60), tmp_path / "large.tex")
    assert list(tmp_path.iterdir()) == []
