"""The key in the canvas's corner."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from bethelab.run.methods import is_max_product
from bethelab_gui.base import text
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.workspace import Colouring

_TICK = "tick"


def draw_legend(painter: QPainter, scene: Scene) -> None:
    theme = scene.theme
    items = _items(scene)
    if not items:
        return
    font = theme.font(12)
    metrics = QFontMetricsF(font)
    line = metrics.height()
    widths = [metrics.horizontalAdvance(w) + line * (1.7 if m else 0.6) for m, w in items]
    while len(items) > 1 and sum(widths) > scene.camera.width - 16:
        # The heading goes first, and then the last entries.
        gone = 0 if items[0][0] is None else -1
        del items[gone], widths[gone]
    box = QRectF(8, scene.camera.height - line - 16, sum(widths) + 4, line + 8)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(theme.canvas, 0.88))
    painter.drawRoundedRect(box, 6, 6)
    painter.setFont(font)
    x, y = box.left() + 6, box.center().y()
    for (mark, words), width in zip(items, widths, strict=True):
        if isinstance(mark, QColor):
            painter.setPen(pen(theme.border, 1))
            painter.setBrush(mark)
            painter.drawRoundedRect(QRectF(x, y - 0.36 * line, 0.72 * line, 0.72 * line), 3, 3)
        elif mark:
            painter.setPen(pen(theme.text, 2.2))
            painter.drawLine(
                QPointF(x + line / 2, y - 0.36 * line), QPointF(x + line / 2, y + 0.36 * line)
            )
        painter.setPen(QColor(theme.muted))
        painter.drawText(QPointF(x + line * bool(mark), y - line / 2 + metrics.ascent()), words)
        x += width


def _items(scene: Scene) -> list[tuple[QColor | str | None, str]]:
    graph = scene.graph
    if graph.variable_count == 0:
        return []
    if scene.colouring is not Colouring.BELIEF:
        shades = scene.variable_shades
        if shades.largest is None:
            waits = scene.colouring is Colouring.ERROR and scene.beliefs is not None
            return [(None, "Errors need the exact marginals")] if waits else []
        ends = [(shades.colours[0], "0"), (shades.colours[-1], text.short(shades.largest, 2))]
        return [(None, scene.colouring.value), *ends]
    sample = range(0, graph.variable_count, graph.variable_count // 50 + 1)
    most = min(max(map(graph.cardinality, sample)), len(scene.theme.states))
    named = {
        tuple(graph.state_name(i, s) for s in range(min(graph.cardinality(i), most)))
        for i in sample
    }
    names = (
        named.pop() if len(named) == 1 else ("1st", "2nd", "3rd", "4th", "5th", "6th", "7th", "8th")
    )
    maxima = is_max_product(graph.settings)
    heading = "Max-marginal of state" if maxima else "Belief in state"
    items: list[tuple[QColor | str | None, str]] = [(None, heading)]
    items += [(scene.theme.state(s), text.clipped(names[s], 10)) for s in range(most)]
    if scene.exact is not None and scene.visible.detail >= Detail.NODES:
        items.append((_TICK, "exact"))
    return items
