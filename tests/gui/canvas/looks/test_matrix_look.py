import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF

from bethelab import FactorGraph, families
from bethelab.families.examples import example
from bethelab.model import Kind
from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas.looks import with_look
from bethelab_gui.canvas.looks.matrix.frame import MatrixFrame


def cell(lab, row, column):
    return lab.pixel(lab.canvas.scene.geometry.pitch * [column, row])


def column_head(lab, column):
    return QPoint(
        cell(lab, 0, column).x(), round(MatrixFrame(lab.canvas.scene).beliefs.center().y())
    )


def row_head(lab, row):
    return QPoint(round(MatrixFrame(lab.canvas.scene).checks.center().x()), cell(lab, row, 0).y())


def tree(lab):
    lab.canvas.repaint()
    return lab.canvas.scene.geometry.tree


def legend(lab):
    scene = lab.canvas.scene
    return [entry.words for entry in scene.look.legend(scene)]


def test_the_cells_are_the_literals_in_the_colours_of_their_states(lab):
    lab.show(families.ksat())
    picture, theme = lab.canvas.grab().toImage(), lab.canvas.scene.theme
    signs = {theme.state(0).rgb(): True, theme.state(1).rgb(): False}
    for index in range(lab.graph.factor_count):
        colours = [picture.pixel(cell(lab, index, column) - QPoint(5, 5)) for column in range(12)]
        drawn = {column: signs[rgb] for column, rgb in enumerate(colours) if rgb in signs}
        clause = lab.graph.factor(index)
        assert drawn == dict(zip(clause.scope, clause.negated, strict=True))


def test_violated_checks_are_counted(lab):
    code = families.hamming()
    code.add_factors(np.arange(7)[:, None], [[0.9, 0.1]] * 4 + [[1e-9, 1]] + [[0.9, 0.1]] * 2)
    lab.show(code)
    lab.keys("Home")
    assert not any("checks" in words for words in legend(lab))
    lab.keys("Right", "Right")
    assert "best guess violates 2 of 3 checks" in legend(lab)


def test_the_tree_grows_from_the_chosen_variable_and_stays_while_it_is_explored(lab):
    lab.show(families.hamming())
    lab.click(column_head(lab, 2))
    assert lab.document.selection.variable == tree(lab).root == 2
    lab.click(row_head(lab, 1))
    assert (lab.document.selection.factor, tree(lab).root) == (1, 2)

    shown = tree(lab)
    message = int(shown.edges[0]) + lab.graph.structure.edge_count
    place = shown.camera.to_screen(shown.rests(np.array([message]))[0][0])
    lab.click(QPointF(*place).toPoint())
    assert (lab.document.selection.message, tree(lab).root) == (message, 2)
    lab.click(QPointF(*shown.pixels[-1]).toPoint())
    assert lab.document.selection.variable == tree(lab).root == shown.tree.originals[-1]


def test_a_cell_holds_two_messages(lab):
    lab.show(families.hamming())
    for message in 5, 5 + 12:
        lab.click(lab.message(message))
        assert lab.document.selection.message == message
        assert type(lab.page).__name__ == "MessagePage"


def test_a_double_click_changes_a_cell(lab):
    lab.show(families.ksat())
    column = next(c for c in range(12) if c not in lab.graph.factor(3).scope)
    signs = []
    for _ in range(3):
        lab.double_click(cell(lab, 3, column))
        clause = lab.graph.factor(3)
        signs.append(dict(zip(clause.scope, clause.negated, strict=True)).get(column))
    assert signs == [False, True, None]


def test_drags_between_heads_keep_a_code_a_code(lab):
    lab.show(families.hamming())
    lab.drag(column_head(lab, 0), row_head(lab, 2))
    assert 0 in lab.graph.factor(2).scope
    lab.drag(column_head(lab, 0), column_head(lab, 3))
    assert (lab.graph.factor(3).kind, lab.graph.factor(3).scope) == (Kind.PARITY, (0, 3))


def test_the_heads_stay_in_view_when_a_large_matrix_is_zoomed(lab):
    lab.show(families.regular_ldpc(600))
    lab.canvas.zoom(25, QPointF(cell(lab, 150, 300)))
    lab.click(column_head(lab, 303))
    assert lab.document.selection.variable == 303
    lab.click(row_head(lab, 152))
    assert lab.document.selection.factor == 152


def _odd_model():
    graph = FactorGraph()
    (
        graph.add_variable("one state", 1),
        graph.add_variable("many", 30),
        graph.add_variable("lone", 2),
    )
    graph.add_factor([], 2.0), graph.add_factor([0, 1], np.ones((1, 30)))
    graph.add_factor([1], np.arange(30)), graph.add_factor([1], np.ones(30))
    return graph


@pytest.mark.parametrize("look", ["cards", "matrix"])
def test_any_model_can_be_shown_and_pointed_at(lab, look):
    for graph in FactorGraph(), _odd_model(), example("grid"), example("sprinkler"):
        lab.show(with_look(graph, look))
        count = 2 * graph.structure.edge_count
        for parts in [
            Selection.of(range(graph.variable_count), range(graph.factor_count)),
            *(Selection.of(variables=i) for i in range(min(graph.variable_count, 3))),
            *(Selection.of(factors=a) for a in range(min(graph.factor_count, 4))),
            *(Selection.of(messages=m) for m in range(0, count, count // 8 + 1)),
        ]:
            lab.document.select(parts)
            lab.workspace.hover(parts)
            lab.canvas.repaint()
        assert lab.canvas.scene.look.name == look
