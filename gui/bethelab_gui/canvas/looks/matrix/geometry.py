"""Where the cells of the matrix lie, and the heads of its columns and rows."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF

from bethelab import FactorGraph
from bethelab.arrays import Floats, Ints
from bethelab.model.constraints import ConstraintMatrix, Satisfaction
from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas.geometry import Geometry
from bethelab_gui.document.arranging import GRID

if TYPE_CHECKING:
    from bethelab_gui.canvas.looks.look import Look
    from bethelab_gui.canvas.looks.matrix.tree import TreeGeometry

CELL = GRID
"""The side of a cell. Snapping a point to the grid leaves it in its cell."""

_FEWEST_TO_STRETCH = 60
_FLATTEST, _TALLEST = 6, 2.5


class MatrixGeometry(Geometry):
    """The places in a matrix: a variable heads a column, a factor a row, and an edge is a cell.

    The first cell's centre is the origin, and the next ones are a `pitch` across and down.
    A prior stands over its variable. `tree` is the last one drawn, and stays while it can.
    """

    def __init__(self, graph: FactorGraph, look: "Look") -> None:
        self.matrix = matrix = ConstraintMatrix(graph.freeze())
        self.tree: TreeGeometry | None = None
        self.rooms: tuple[object, tuple[QRectF, QRectF]] | None = None  # for the last canvas size
        self._judged: tuple[Floats, Ints, Ints] | None = None
        structure, self._positions = graph.structure, graph.positions
        self.shape = np.array([structure.variable_count, len(matrix.rows)])
        columns, rows = self.shape.clip(1).tolist()
        self.pitch = np.full(2, CELL)
        if max(columns, rows) > _FEWEST_TO_STRETCH:
            self.pitch *= np.ceil([rows / columns / _TALLEST, columns / rows / _FLATTEST])
        self.low = -self.pitch / 2
        self.high = self.low + self.pitch * [columns, rows]

        self._run_up = max(1.4 * CELL, float((self.high - self.low).max()) / 30)
        head = self.low - max(0.7 * CELL, float((self.high - self.low).max()) / 40)
        variables = np.full((structure.variable_count, 2), head[1])
        variables[:, 0] = np.arange(structure.variable_count) * self.pitch[0]
        factors = np.column_stack(
            [np.full(structure.factor_count, head[0]), matrix.row_of_factor * self.pitch[1]]
        )
        self.has_prior = matrix.priors >= 0
        factors[matrix.priors[self.has_prior]] = variables[self.has_prior] * [1, 1.6]
        super().__init__(graph, look, variables, factors)
        self.edge_row = matrix.row_of_factor[structure.edge_factor]
        self.edge_cells = np.column_stack([self.edge_variables[:, 0], self.edge_factors[:, 1]])
        self.edge_low = self.edge_high = self.edge_cells
        self.box = 1.8 * head, self.high

    def position_at(self, point: Floats) -> Floats:
        """The matrix says nothing of positions, so a new variable stands beside the last."""
        if len(self._positions) == 0:
            return np.zeros(2)
        last = np.nan_to_num(self._positions)
        return np.array([last[:, 0].max() + 1, last[-1, 1]])

    def points(self, parts: Selection) -> Floats:
        nodes = self.variables[parts.variables], self.factors[parts.factors]
        return np.concatenate([*nodes, self.edge_cells[self.edges_of(parts)]])

    def edges_of(self, parts: Selection) -> Ints:
        return np.append(parts.edges, parts.messages % max(self.structure.edge_count, 1))

    def routes(self, messages: Ints) -> tuple[Floats, Floats]:
        """A short way into its cell: down from a variable, or along the row from a factor."""
        back, edges = np.divmod(messages, max(self.structure.edge_count, 1))
        cells = self.edge_cells[edges]
        starts = np.where(back[:, None] == [1, 0], cells - self._run_up, cells)
        return np.where(self.edge_row[edges, None] < 0, cells, starts), cells

    def clearances(self, messages: Ints) -> tuple[Floats, Floats]:
        return np.zeros(len(messages)), np.zeros(len(messages))

    def rests(self, messages: Ints) -> tuple[Floats, Floats, Floats]:
        """In its cell: along the bottom towards the factor, or up the right side."""
        back, edges = np.divmod(messages, max(self.structure.edge_count, 1))
        ways = -np.eye(2)[back]
        places = self.edge_cells[edges] + self.pitch * (0.17 * ways - 0.27 * ways[:, ::-1])
        return places, ways, np.full(len(edges), 0.62 * CELL)

    def within(self, low: Floats, high: Floats) -> Selection:
        """The columns, or the rows, whose heads a box reaches."""
        caught = [
            (points[:, axis] >= low[axis])
            & (points[:, axis] <= high[axis])
            & (low[1 - axis] < self.low[1 - axis])
            & (high[1 - axis] > self.box[0][1 - axis])
            for axis, points in enumerate([self.variables, self.factors[self.matrix.rows]])
        ]
        return Selection.of(np.flatnonzero(caught[0]), self.matrix.rows[caught[1]])

    def cell_at(self, point: Floats) -> tuple[int, int]:
        """The column and the row, which may lie outside the matrix."""
        column, row = np.floor((point - self.low) / self.pitch).tolist()
        return int(column), int(row)

    def decisions(self, beliefs: Floats) -> Ints:
        return self._judge(beliefs)[1]

    def satisfaction(self, beliefs: Floats | None) -> Ints:
        """Of each factor, by the likeliest state of each variable."""
        if beliefs is None:
            return np.full(self.structure.factor_count, Satisfaction.OPEN)
        return self._judge(beliefs)[2]

    def _judge(self, beliefs: Floats) -> tuple[Floats, Ints, Ints]:
        """The last answer is kept, as each layer of a picture asks for it."""
        judged = self._judged
        if judged is None or judged[0] is not beliefs:
            decisions = self.matrix.decisions(beliefs)
            judged = self._judged = beliefs, decisions, self.matrix.satisfaction(decisions)
        return judged
