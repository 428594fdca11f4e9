"""The board of a Sudoku: each candidate is as strong, and as large, as the belief in it."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QFont, QPainter

from bethelab.arrays import Floats
from bethelab.families.applications import Sudoku
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.batches import draw_lines, pen
from bethelab_gui.canvas.lettering import draw_text
from bethelab_gui.canvas.looks.board.board import (
    Board,
    corners,
    observations,
    rectangle,
    shown_beliefs,
)
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document.applications import change_application
from bethelab_gui.document.document import Command

_SMALL, _LARGE = 1.0, 2.1  # the sizes of a digit, where a cell is 3 wide
_FAINTEST = 0.004
_SMALLEST_PIXELS = 4


class SudokuBoard(Board):
    """A cell is three units wide, and its nine candidates lie as on a telephone."""

    def __init__(self, sudoku: Sudoku) -> None:
        self._sudoku = sudoku
        row, column, digit = np.unravel_index(np.arange(729), (9, 9, 9))
        self.places = np.column_stack([3 * column + digit % 3, 3 * row + digit // 3]) + 0.5
        self.box = np.full(2, -0.3), np.full(2, 27.3)
        self._centres = self.places[4::9]

    def paint(self, painter: QPainter, scene: Scene) -> None:
        theme, sudoku, observed = scene.theme, self._sudoku, observations(scene)
        cells, given = sudoku.cells(observed), sudoku.cells(sudoku.observed)
        clashing = set((sudoku.clashes(observed) // 9).tolist())
        painter.fillRect(rectangle(scene, (0, 0), (27, 27)), QColor(theme.raised))
        for cell in np.flatnonzero(cells >= 0).tolist():
            (x, y), is_given = self._centres[cell], given[cell] == cells[cell]
            ink = theme.bad if cell in clashing else theme.text if is_given else theme.good
            shade = faded(ink, 0.25 if cell in clashing else 0.08 if is_given else 0.16)
            painter.fillRect(rectangle(scene, (x - 1.5, y - 1.5), (x + 1.5, y + 1.5)), shade)
            _write(painter, scene, self._centres[cell], cells[cell], _LARGE, QColor(ink), bold=True)
        if (beliefs := shown_beliefs(scene)) is not None:
            self._paint_candidates(painter, scene, beliefs[1::2] * np.repeat(cells < 0, 9))
        for step, colour, width in ((3, theme.edge, 0.04), (9, theme.factor, 0.13)):
            marks = np.arange(0, 28, step)
            ends = [np.column_stack([marks, np.full(len(marks), end)]) for end in (0, 27)]
            starts, stops = (scene.camera.to_screen(np.vstack([e, e[:, ::-1]])) for e in ends)
            draw_lines(painter, starts, stops, pen(colour, max(width * scene.camera.scale, 1)))

    def _paint_candidates(self, painter: QPainter, scene: Scene, beliefs: Floats) -> None:
        """One that is far ahead of the others in its cell grows, and moves to the middle."""
        runners_up = np.repeat(np.sort(beliefs.reshape(81, 9))[:, -2], 9)
        growth = ((beliefs - runners_up - 0.7) / 0.28).clip(0, 1) ** 2
        places = self.places + growth[:, None] * (np.repeat(self._centres, 9, axis=0) - self.places)
        for each in np.flatnonzero(beliefs > _FAINTEST).tolist():
            ink = faded(scene.theme.accent, float(beliefs[each]) ** 0.5)
            size = _SMALL + (_LARGE - _SMALL) * growth[each]
            _write(painter, scene, places[each], each % 9, size, ink, bold=scene.theme.presenting)

    def legend(self, scene: Scene) -> list[LegendEntry]:
        entries = [LegendEntry("given", Symbol.SQUARE, "text")]
        if scene.layers.beliefs:
            entries.append(LegendEntry("believed", Symbol.SQUARE, "accent"))
        if (observations(scene) != self._sudoku.observed).any():
            entries.append(LegendEntry("fixed", Symbol.SQUARE, "good"))
        return entries

    def variable_at(self, point: Floats) -> int | None:
        if not ((point >= 0) & (point < 27)).all():
            return None
        (column, across), (row, down) = (divmod(int(each), 3) for each in point)
        return 81 * row + 9 * column + 3 * down + across

    def outline(self, variable: int) -> Floats:
        x, y = self.places[variable]
        return corners((x - 0.5, y - 0.5), (x + 0.5, y + 0.5))

    def click_command(self, scene: Scene, variable: int) -> Command | None:
        """A candidate becomes a clue, and a clue is rubbed out."""
        sudoku, cell = self._sudoku, variable // 9
        if (digit := sudoku.cells(observations(scene))[cell]) >= 0:
            variable = 9 * cell + int(digit)
        return change_application(given=sudoku.toggled(variable))


def _write(
    painter: QPainter,
    scene: Scene,
    place: Floats,
    digit: int,
    size: float,
    ink: QColor,
    *,
    bold: bool,
) -> None:
    centre = QPointF(*scene.camera.to_screen(place))
    if (pixels := round(size * scene.camera.scale)) < _SMALLEST_PIXELS:
        painter.fillRect(rectangle(scene, tuple(place - size / 4), tuple(place + size / 4)), ink)
        return
    font = QFont(painter.font())
    font.setPixelSize(pixels)
    font.setBold(bold)
    draw_text(painter, centre, str(digit + 1), font, ink)
