"""The matrix itself: its cells, the beliefs along its top, and the checks down its side."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from bethelab.arrays import Floats, Ints
from bethelab.model import UNOBSERVED, Kind
from bethelab.model.constraints import UNDECIDED, ConstraintMatrix, Satisfaction
from bethelab_gui.base import naming, text
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import Theme, faded, mixed
from bethelab_gui.canvas import shades
from bethelab_gui.canvas.batches import draw_lines, pen
from bethelab_gui.canvas.boxes import by_state, draw_divided, fill, fill_shaded, rectangles
from bethelab_gui.canvas.lettering import draw_text, sized_font
from bethelab_gui.canvas.looks.matrix.frame import MatrixFrame
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.workspace import Colouring

RULED = 6
"""The pitch in pixels from which cells are ruled apart, and can be pointed at."""

_SIGNED = 11  # the pitch from which a square has room for a sign
_NUMBERED = 24  # and for the 1 of a parity-check matrix
_CELLS_AT_A_TIME = 2_500
_MOST_MARKS = 3_000
_MOST_INK = 0.12
# The strokes of each sign, in a square from −1 to 1.
_MINUS = [(-1, 0, 1, 0)]
_PLUS = [*_MINUS, (0, -1, 0, 1)]
_OR = [(-0.8, -0.8, 0, 0.9), (0.8, -0.8, 0, 0.9)]
_CROSS = [(-0.8, -0.8, 0.8, 0.8), (-0.8, 0.8, 0.8, -0.8)]


def _draw_signs(
    painter: QPainter, centres: Floats, strokes: ArrayLike, side: float, colour: str
) -> None:
    if len(centres):
        lines = (centres[:, None] + 0.25 * side * np.reshape(strokes, (-1, 2))).reshape(-1, 2, 2)
        draw_lines(painter, lines[:, 0], lines[:, 1], pen(colour, max(side / 11, 1.2)))


def _ruling(frame: MatrixFrame) -> int:
    """The width of the lines between cells."""
    return round(min(max(float(frame.pitch.min()) / 14, 1), 3))


def draw_cells(painter: QPainter, scene: Scene, frame: MatrixFrame) -> Iterator[None]:
    """A literal has the colour of the state that makes it true, and its sign."""
    theme, geometry, pitch = scene.theme, frame.geometry, frame.pitch
    is_ruled, edges = pitch.min() >= RULED, scene.visible.edges
    edges = edges[geometry.edge_row[edges] >= 0]
    gap = _ruling(frame) if is_ruled else 0
    for axis in range(2) if is_ruled else ():
        low, high = frame.boxes(axis, frame.in_view(axis)[:-1], frame.body, gap=gap)
        low[:, axis] = high[:, axis]
        high[:, axis] += gap
        fill(painter, low, high, theme.canvas)
    negated = scene.graph.freeze().edge_negated
    # Tiny cells are enlarged, but not so far that a sparse matrix looks dense.
    room = frame.body.width() * frame.body.height() / max(len(edges), 1)
    half = np.maximum(pitch, min(max((_MOST_INK * room) ** 0.5, 0.5), 2.4)) / 2
    for first in range(0, len(edges), _CELLS_AT_A_TIME):
        batch = edges[first : first + _CELLS_AT_A_TIME]
        centres, wanted = scene.camera.to_screen(geometry.edge_cells[batch]), geometry.matrix.wanted
        low, high = centres - half, centres + half
        if is_ruled:
            low, high = np.rint(low + gap / 2), np.rint(high - gap / 2)
        painter.save()
        painter.setClipRect(frame.body)
        for state, colour in ((-1, theme.factor), (0, theme.state(0)), (1, theme.state(1))):
            chosen = wanted[batch] == state
            fill(painter, low[chosen], high[chosen], colour if scene.layers.factors else theme.edge)
        if pitch.min() >= _SIGNED:
            for strokes, chosen in (
                (_PLUS, wanted[batch] == 1),
                (_MINUS, (wanted[batch] == 0) | negated[batch]),
            ):
                _draw_signs(painter, (low + high)[chosen] / 2, strokes, pitch.min(), theme.canvas)
        if pitch.min() >= _NUMBERED:
            font = theme.font()
            font.setPixelSize(round(0.46 * pitch.min()))
            is_check = geometry.matrix.kinds[geometry.structure.edge_factor[batch]] == Kind.PARITY
            for x, y in ((low + high) / 2)[is_check & ~negated[batch]].tolist():
                draw_text(painter, QPointF(x, y), "1", font, theme.canvas)
        painter.restore()
        yield


def draw_ground(painter: QPainter, scene: Scene, frame: MatrixFrame, status: Ints) -> None:
    """What lies under the cells: the matrix's paper, tinted along violated rows."""
    theme = scene.theme
    painter.fillRect(frame.body, mixed(theme.canvas, theme.edge, 0.17))
    violated, _ = _violated_rows(frame, status)
    if frame.pitch[1] >= 2 or len(violated) < frame.body.height() / 12:
        fill(painter, *frame.boxes(1, violated, frame.body), faded(theme.bad, 0.17))


def _violated_rows(frame: MatrixFrame, status: Ints) -> tuple[Ints, Floats]:
    """Of several on one pixel, the first; and the share of that pixel's rows that are violated."""
    rows = np.flatnonzero(status[frame.geometry.matrix.rows] == Satisfaction.VIOLATED)
    _, first, counts = np.unique(np.floor(rows * frame.pitch[1]), True, return_counts=True)
    return rows[first], np.minimum(counts * frame.pitch[1], 1)


def draw_heads(painter: QPainter, scene: Scene, frame: MatrixFrame, status: Ints) -> None:
    columns = frame.in_view(0)
    gap = round(min(frame.pitch[0] / 7, 6)) if frame.pitch[0] >= RULED else 0
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    _draw_priors(painter, scene, frame, columns, gap)
    _draw_beliefs(painter, scene, frame, columns, gap)
    painter.restore()
    _draw_checks(painter, scene, frame, status)


def _draw_beliefs(
    painter: QPainter, scene: Scene, frame: MatrixFrame, columns: Ints, gap: float
) -> None:
    """Each is divided from the top down. A tie is pale, and an observed one has a dark foot."""
    theme, beliefs, starts = scene.theme, scene.beliefs, frame.geometry.structure.state_start
    low, high = frame.boxes(0, columns, frame.beliefs, gap=gap)
    observed = scene.graph.freeze().observed[columns] != UNOBSERVED
    fill(painter, low[observed], high[observed], theme.factor)
    high[observed, 1] -= round(0.3 * frame.beliefs.height())
    if beliefs is None or not scene.layers.beliefs:
        fill(painter, low, high, theme.border)
        return
    if scene.colouring is not Colouring.BELIEF:
        fill_shaded(painter, low, high, scene.variable_shades, columns)
        return
    draw_divided(painter, theme, low, high, beliefs, starts, columns, axis=1)
    is_tie = frame.geometry.decisions(beliefs)[columns] == UNDECIDED
    fill(painter, low[is_tie], high[is_tie], faded(theme.canvas, 0.68))
    if gap and scene.exact is not None:
        low, high, columns = low[~observed], high[~observed], columns[~observed]
        low[:, 1] += np.rint(scene.exact[starts[columns]] * (frame.beliefs.height() - 2))
        high[:, 1] = low[:, 1] + 2
        fill(painter, low, high, theme.text)


def _draw_priors(
    painter: QPainter, scene: Scene, frame: MatrixFrame, columns: Ints, gap: float
) -> None:
    """Each has the colour of the state that it favours, paler the less it does so.

    An observation overrules it, as that is how an erasure channel delivers a bit.
    """
    columns = columns[frame.geometry.has_prior[columns]]
    if len(columns):
        values, starts = frame.geometry.matrix.prior_distributions(columns)
        tints = shades.of_distributions(values, starts, scene.theme)
        low, high = frame.boxes(0, columns, frame.priors, gap=gap)
        fill_shaded(painter, low, high, tints, np.arange(len(columns)))
        observed = scene.graph.freeze().observed[columns]
        seen = np.flatnonzero(observed != UNOBSERVED)
        for colour, chosen in by_state(scene.theme, observed[seen]):
            fill(painter, low[seen[chosen]], high[seen[chosen]], colour)


def _draw_checks(painter: QPainter, scene: Scene, frame: MatrixFrame, status: Ints) -> None:
    theme, rows, factors = scene.theme, frame.in_view(1), frame.geometry.matrix.rows
    if frame.pitch[1] >= _SIGNED:
        side = min(0.8 * frame.pitch[1], frame.checks.width())
        centres = scene.camera.to_screen(frame.geometry.factors[factors[rows]])
        centres[:, 0] = frame.checks.center().x()
        painter.save()
        painter.setClipRect(frame.checks.adjusted(-2, 0, 2, 0), Qt.ClipOperation.IntersectClip)
        kinds = frame.geometry.matrix.kinds[factors[rows]]
        draw_squares(painter, theme, centres, side, kinds, status[factors[rows]])
        painter.restore()
        return
    gap = 1 if frame.pitch[1] >= RULED else 0
    is_open = status[factors[rows]] == Satisfaction.OPEN
    fill(painter, *frame.boxes(1, rows[is_open], frame.checks, gap=gap), theme.border)
    fill(painter, *frame.boxes(1, rows[~is_open], frame.checks, gap=gap), theme.edge)
    # A violated one sticks out, so that colour is not the only cue.
    band, (violated, shares) = frame.checks.adjusted(-4, 0, 0, 0), _violated_rows(frame, status)
    low, high = frame.boxes(1, violated, band, gap=gap)
    low[:, 0] = high[:, 0] - np.maximum(np.rint(band.width() * shares), 3)
    fill(painter, low, high, theme.bad)


def draw_squares(
    painter: QPainter, theme: Theme, centres: Floats, side: float, kinds: Ints, status: Ints
) -> None:
    """Factors: solid when satisfied, hollow while open, and crossed when violated."""
    for state, inside, ink in (
        (Satisfaction.SATISFIED, theme.factor, theme.canvas),
        (Satisfaction.OPEN, theme.raised, theme.factor),
        (Satisfaction.VIOLATED, theme.bad, theme.canvas),
    ):
        if not (chosen := status == state).any():
            continue
        painter.setPen(pen(ink if state is Satisfaction.OPEN else inside, 1.2))
        painter.setBrush(QColor(inside))
        for box in rectangles(centres[chosen] - side / 2, centres[chosen] + side / 2):
            painter.drawRoundedRect(box, side / 7, side / 7)
        if side < 9:
            continue
        if state is Satisfaction.VIOLATED:
            _draw_signs(painter, centres[chosen], _CROSS, side, ink)
        else:
            _draw_signs(painter, centres[chosen & (kinds == Kind.PARITY)], _PLUS, side, ink)
            _draw_signs(painter, centres[chosen & (kinds == Kind.CLAUSE)], _OR, side, ink)


def draw_names(painter: QPainter, scene: Scene, frame: MatrixFrame, root: int | None) -> None:
    """The chosen variable's, and as many of the others as there is room for."""
    theme, columns, pitch = scene.theme, frame.in_view(0), frame.pitch[0]
    if len(columns) == 0:
        return
    pixels = min(max(0.56 * pitch, 10), theme.px(16)) if pitch > 15 else theme.px(11)
    font, bold = sized_font(scene, pixels), sized_font(scene, max(pixels, theme.px(11)), bold=True)
    metrics, y = QFontMetricsF(font), frame.names.center().y()

    def place(column: int) -> tuple[QPointF, str]:
        x = scene.camera.to_screen(frame.geometry.variables[column])[0]
        return QPointF(x, y), naming.variable(scene.graph, column)

    widest = max(
        metrics.horizontalAdvance(place(c)[1]) for c in columns[:: -(len(columns) // 9 + 1)]
    )
    steps = (step * 10**power for power in range(9) for step in (1, 2, 5))
    step = next(s for s in steps if s * pitch >= widest + (0 if s == 1 else 12))
    taken = -np.inf
    if root is not None and columns[0] <= root <= columns[-1]:
        centre, name = place(root)
        draw_text(painter, centre, name, bold, theme.accent)
        taken = centre.x()
    first = 0 if scene.graph.names[0].endswith("0") else 1  # so that round numbers are named
    for column in range(columns[0] + (-columns[0] - first) % step, columns[-1] + 1, step):
        centre, name = place(column)
        is_clear = abs(centre.x() - taken) >= (pitch / 2 if step == 1 else widest + 6)
        if is_clear and frame.names.contains(centre):
            draw_text(painter, centre, name, font, theme.muted)


def draw_band_labels(painter: QPainter, scene: Scene, frame: MatrixFrame) -> None:
    font = sized_font(scene, scene.theme.px(11))
    for band, words in (
        (frame.priors, prior_noun(frame.geometry.matrix)),
        (frame.beliefs, scene.colouring.value.lower()),
    ):
        width = QFontMetricsF(font).horizontalAdvance(words)
        if band.height() and band.width() and band.left() > width + 8:
            centre = QPointF(band.left() - 6 - width / 2, band.center().y())
            draw_text(painter, centre, words, font, scene.theme.muted)


def draw_row_count(painter: QPainter, scene: Scene, frame: MatrixFrame) -> None:
    """Upright beside the heads of the rows, to say what they are."""
    matrix, font = frame.geometry.matrix, sized_font(scene, scene.theme.px(12))
    words, metrics = text.counted(len(matrix.rows), row_noun(matrix)), QFontMetricsF(font)
    x = frame.checks.left() - 6 - metrics.height() / 2
    if x > metrics.height() / 2 and metrics.horizontalAdvance(words) < frame.checks.height():
        painter.save()
        painter.translate(x, frame.checks.center().y())
        painter.rotate(-90)
        draw_text(painter, QPointF(), words, font, scene.theme.muted)
        painter.restore()


def row_noun(matrix: ConstraintMatrix) -> str:
    return {Kind.PARITY: "check", Kind.CLAUSE: "clause"}.get(matrix.row_kind, "factor")


def prior_noun(matrix: ConstraintMatrix) -> str:
    return {Kind.PARITY: "channel", Kind.CLAUSE: "weight"}.get(matrix.row_kind, "field")


def mark_boxes(frame: MatrixFrame, parts: Selection, rim: float) -> tuple[Floats, Floats]:
    """Boxes round the heads of these nodes and the cells of these edges."""
    geometry, structure = frame.geometry, frame.geometry.structure
    edges = geometry.edges_of(parts)[:_MOST_MARKS]
    factors = np.append(
        parts.factors[:_MOST_MARKS], structure.edge_factor[edges[geometry.edge_row[edges] < 0]]
    )
    rows, edges = geometry.matrix.row_of_factor[factors], edges[geometry.edge_row[edges] >= 0]
    cells = frame.boxes(0, structure.edge_variable[edges], frame.body)
    for corner, of_row in zip(
        cells, frame.boxes(1, geometry.edge_row[edges], frame.body), strict=True
    ):
        corner[:, 1] = of_row[:, 1]
    groups = [
        frame.boxes(0, parts.variables[:_MOST_MARKS], frame.beliefs),
        frame.boxes(
            0, structure.edge_variable[structure.edge_start[factors[rows < 0]]], frame.priors
        ),
        frame.boxes(1, rows[rows >= 0], frame.checks),
        cells,
    ]
    low, high = map(np.concatenate, zip(*groups, strict=True))
    seen = (high > low).all(axis=1)
    return low[seen] - rim, high[seen] + rim


def draw_bands(painter: QPainter, frame: MatrixFrame, parts: Selection, colour: QColor) -> None:
    """Along the columns of these variables and the rows of these factors."""
    rows = frame.geometry.matrix.row_of_factor[parts.factors[:_MOST_MARKS]]
    least = 3 if len(parts) < 30 else 1
    fill(painter, *frame.boxes(0, parts.variables[:_MOST_MARKS], frame.body, least), colour)
    fill(painter, *frame.boxes(1, rows[rows >= 0], frame.body, least), colour)


def draw_loop(
    painter: QPainter, scene: Scene, frame: MatrixFrame, edges: Ints, *, is_under: bool
) -> None:
    """A loop turns at each of its cells: a line under the matrix's cells, and frames over them."""
    corners = scene.camera.to_screen(frame.geometry.edge_cells[edges])
    line = pen(scene.theme.lit, min(max(frame.pitch.min() / 8, 1.5), 4))
    painter.save()
    painter.setClipRect(frame.body.adjusted(-3, -3, 3, 3))
    if is_under:
        draw_lines(painter, corners, np.roll(corners, -1, axis=0), line)
    else:
        painter.setPen(line)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        half = np.maximum(frame.pitch / 2, 3)
        painter.drawRects(rectangles(corners - half, corners + half))
    painter.restore()


def clear_cells(painter: QPainter, scene: Scene, frame: MatrixFrame, edges: Ints) -> None:
    """To make room for the messages in them."""
    centres, half = scene.camera.to_screen(frame.geometry.edge_cells[edges]), frame.pitch / 2
    painter.setPen(pen(scene.theme.edge, 1))
    painter.setBrush(QColor(scene.theme.raised))
    half = half - _ruling(frame) / 2
    painter.drawRects(rectangles(np.rint(centres - half), np.rint(centres + half)))


def draw_row_names(painter: QPainter, scene: Scene, frame: MatrixFrame, factors: Ints) -> None:
    """From the top down, those that have room."""
    font = sized_font(scene, scene.theme.px(12))
    metrics, room, taken = QFontMetricsF(font), frame.checks.left() - 8, -np.inf
    factors = factors[frame.geometry.matrix.row_of_factor[factors] >= 0]
    heights = scene.camera.to_screen(frame.geometry.factors[factors])[:, 1]
    for factor, y in zip(factors.tolist(), heights.tolist(), strict=True):
        name = naming.factor(scene.graph, factor)
        width = metrics.horizontalAdvance(name)
        if y >= taken and width <= room and frame.checks.top() < y < frame.checks.bottom():
            draw_text(painter, QPointF(room + 2 - width / 2, y), name, font, scene.theme.muted)
            taken = y + 0.85 * metrics.height()


def part_in_matrix(frame: MatrixFrame, pixel: QPointF) -> Selection:
    """The head of a column or a row, or one of the two messages in a cell.

    Where cells are too small to point at, a column stands for its variable.
    """
    geometry, point = frame.geometry, frame.camera.to_model(pixel)
    (column, row), (columns, rows) = geometry.cell_at(point), geometry.shape
    if frame.checks.adjusted(-4, 0, 2, 0).contains(pixel) and 0 <= row < rows:
        return Selection.of(factors=geometry.matrix.rows[row])
    whole = QRectF(frame.names.topLeft(), frame.body.bottomRight())
    if not (whole.contains(pixel) and 0 <= column < columns):
        return Selection.of()
    if frame.priors.contains(pixel) and geometry.has_prior[column]:
        return Selection.of(factors=geometry.matrix.priors[column])
    if not frame.body.contains(pixel) or frame.pitch.min() < RULED:
        return Selection.of(variables=column)
    edges = geometry.structure.edges_of_variable(column)
    edges = edges[geometry.edge_row[edges] == row]
    across, down = point / geometry.pitch - [column, row]
    return Selection.of(messages=edges + (across > down) * geometry.structure.edge_count)
