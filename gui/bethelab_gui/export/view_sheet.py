"""The pictures of what stands beside the graph: an analysis view, a working or a table."""

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize
from PySide6.QtGui import QPainter

from bethelab import InputError
from bethelab.bp.steps import Step
from bethelab_gui.analyses.view import AnalysisView
from bethelab_gui.base.theme import theme
from bethelab_gui.export.drawing import Drawing
from bethelab_gui.export.sheet import MARGIN, Sheet, write_line
from bethelab_gui.export.subject import Subject, paper
from bethelab_gui.inspector.worked_formula import WorkedFormula
from bethelab_gui.stage.run_column import has_small_table, paint_table
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.tile import Tile

_TITLE_HEIGHT, _TILE_HEIGHT, _LINE_HEIGHT, _LEAST_WIDTH = 46, 76, 22, 280
_TABLE_ROW = 32


def analysis_sheet(subject: Subject) -> Sheet:
    """The view's heading and numbers, its figures as they lie in it, and its warnings."""
    view, px = subject.view, theme().px
    if view is None:
        raise InputError("no analysis is in front")
    title = view.analysis.title
    boxes = {each: QRect(each.mapTo(view, QPoint()), each.size()) for each in view.figures()}
    if not has_picture(view):
        why = f" ({view.message.text()})" if view.message.isVisibleTo(view) else ""
        raise InputError(f"the view “{title}” shows no plot{why}")
    tiles = sorted(_tiles(view), key=lambda tile: tile.mapTo(view, QPoint()).toTuple()[::-1])
    top = px(_TITLE_HEIGHT + _TILE_HEIGHT if tiles else _TITLE_HEIGHT)
    whole = _pack(list(boxes.values()), QPoint(px(MARGIN), top))
    if not boxes:
        whole = QRect(px(MARGIN), top, view.width(), 1)
    warnings = list(view.warnings())
    lines = (each for each in view.findChildren(Fitted) if each.property("role") == "title")
    heading = next((each.text() for each in lines if each.isVisibleTo(view)), "")

    def paint(painter: QPainter) -> None:
        write_line(painter, title, QPointF(px(MARGIN), px(32)), whole.width(), 17, theme().text)
        used = painter.fontMetrics().horizontalAdvance(title) + px(MARGIN)
        start = QPointF(px(MARGIN) + used, px(32))
        write_line(painter, heading, start, whole.width() - used, 14, theme().muted)
        for index, tile in enumerate(tiles):
            width = whole.width() // len(tiles)
            _paint_tile(painter, tile, whole.left() + index * width, width)
        for figure, box in boxes.items():
            figure.paint(painter, QRectF(box))
        for line, words in enumerate(warnings, 1):
            start = QPointF(px(MARGIN), whole.bottom() + line * px(_LINE_HEIGHT))
            write_line(painter, words, start, whole.width(), 13, theme().warning)

    bottom = whole.bottom() + len(warnings) * px(_LINE_HEIGHT)
    return Sheet(QSize(whole.right() + px(MARGIN), bottom + px(MARGIN)), paper(), Drawing(paint))


def has_picture(view: AnalysisView) -> bool:
    return bool(view.figures() or _tiles(view))


def _tiles(view: AnalysisView) -> list[Tile]:
    return [each for each in view.findChildren(Tile) if each.isVisibleTo(view)]


def _pack(boxes: list[QRect], corner: QPoint) -> QRect:
    """Move the boxes to this corner, with no gap between their rows. Returns their extent."""
    left, reached, skipped = min((box.left() for box in boxes), default=0), 0, 0
    whole = QRect()
    for box in sorted(boxes, key=QRect.top):
        skipped += max(box.top() - reached, 0)
        reached = max(reached, box.bottom() + theme().px(8))
        box.translate(corner.x() - left, corner.y() - skipped)
        whole |= box
    return whole


def _paint_tile(painter: QPainter, tile: Tile, left: int, width: int) -> None:
    look = theme()
    for words, baseline, size, colour in (
        (tile.accessibleName(), 14, 13, look.muted),
        (tile.number.text(), 40, 22, look.text),
        (tile.meaning.text(), 60, 13, look.muted),
    ):
        start = QPointF(left, look.px(_TITLE_HEIGHT + baseline))
        write_line(painter, words, start, width, size, colour)


def selection_sheets(subject: Subject) -> list[Sheet]:
    """As on the stage: the selected factor's table, or while stepping by message a belief."""
    scene, snapshot, px = subject.scene, subject.frame.bp, theme().px
    graph, factor, variable = scene.graph, scene.selection.factor, scene.selection.variable
    if subject.view:
        return []
    if factor is not None and has_small_table(graph, scene.selection):
        rows = graph.cardinality(graph.factor(factor).scope[0]) + 2
        size = QSize(px(_LEAST_WIDTH + 2 * MARGIN), px(_TABLE_ROW * rows + MARGIN))
        room = QRectF(px(MARGIN), 0, px(_LEAST_WIDTH), size.height())
        return [Sheet(size, paper(), Drawing(lambda on: paint_table(on, graph, factor, room)))]
    if snapshot and variable is not None and subject.unit is Step.MESSAGE:
        return [formula_sheet(WorkedFormula.of_belief(graph, snapshot, variable, theme()))]
    return []


def worked_formula(subject: Subject) -> WorkedFormula:
    """Of the message in focus."""
    scene, snapshot = subject.scene, subject.frame.bp
    if snapshot is None:
        raise InputError("only BP sends messages, so this run has no worked formula")
    if (message := scene.selection.message) is None:
        raise InputError("select a message first, to export its worked formula")
    return WorkedFormula.of_message(scene.graph, snapshot, message, scene.notation, theme())


def formula_sheet(formula: WorkedFormula) -> Sheet:
    px = theme().px
    lines = QRectF(QPointF(px(MARGIN), px(_TITLE_HEIGHT)), formula.size())
    width = max(round(lines.width()), px(_LEAST_WIDTH))
    bottom = round(lines.bottom()) + (px(_LINE_HEIGHT) if formula.key else 0)

    def paint(painter: QPainter) -> None:
        write_line(painter, formula.title, QPointF(lines.left(), px(32)), width, 17, theme().text)
        formula.paint(painter, lines)
        write_line(painter, formula.key, QPointF(lines.left(), bottom), width, 13, theme().muted)

    return Sheet(QSize(width + 2 * px(MARGIN), bottom + px(MARGIN)), paper(), Drawing(paint))
