"""The legend in the canvas's corner."""

from PySide6.QtCore import QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QPolygonF

from bethelab.run.methods import is_max_product
from bethelab_gui.base import text
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.lettering import draw_text
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.workspace import Colouring

_SYMBOL_WIDTHS = {
    Symbol.NONE: 0.0,
    Symbol.TICK: 0.6,
    Symbol.LINE: 1.6,
    Symbol.DASHES: 1.6,
    Symbol.ARROW: 1.6,
}
_MOST_NAMED, _MOST_SWATCHES = 6, 16
_GAP = 0.8  # Both are in heights of a line.


def draw_legend(painter: QPainter, scene: Scene) -> None:
    """One line. Where it is too long, the heading goes first, and then the last entries."""
    theme, entries = scene.theme, [*scene.layers.legend, *scene.look.legend(scene)]
    if not entries:
        return
    font = theme.font(12)
    metrics = QFontMetricsF(font)
    line, left = metrics.height(), theme.px(16) - 6

    def indent(entry: LegendEntry) -> float:
        return line * _SYMBOL_WIDTHS.get(entry.symbol, 1.0)

    widths = [
        indent(each) + metrics.horizontalAdvance(each.words) + (_GAP * line if each.words else 0)
        for each in entries
    ]
    while len(entries) > 1 and sum(widths) - _GAP * line > scene.camera.width - left - 10:
        gone = next((i for i, each in enumerate(entries) if each.symbol is Symbol.NONE), -1)
        del entries[gone], widths[gone]
    box = QRectF(left, scene.camera.height - line - 16, sum(widths), line + 8)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(theme.canvas, 0.88))
    painter.drawRoundedRect(box, 6, 6)
    painter.setFont(font)
    x, y = box.left() + 6, box.center().y()
    for entry, width in zip(entries, widths, strict=True):
        place = QRectF(x, y - 0.36 * line, indent(entry) - 0.28 * line, 0.72 * line)
        _draw_symbol(painter, scene, entry, place)
        painter.setPen(QColor(theme.muted))
        painter.drawText(QPointF(x + indent(entry), y - line / 2 + metrics.ascent()), entry.words)
        x += width


def draw_remark(painter: QPainter, scene: Scene, words: str) -> None:
    """A few passing words in the opposite corner, over the legend if they need its room."""
    theme, camera = scene.theme, scene.camera
    size = (
        QFontMetricsF(theme.font(12))
        .size(0, words)
        .grownBy(QMarginsF(theme.px(12), 4, theme.px(12), 4))
    )
    box = QRectF(QPointF(camera.width - size.width(), camera.height - size.height() - 8), size)
    painter.fillRect(box, QColor(theme.canvas))
    draw_text(painter, box.center(), words, theme.font(12), theme.text)


def _draw_symbol(painter: QPainter, scene: Scene, entry: LegendEntry, box: QRectF) -> None:
    colour, middle = QColor(getattr(scene.theme, entry.colour, entry.colour)), box.center()
    line = QPen(colour, box.height() / 4, c=Qt.PenCapStyle.FlatCap)
    painter.setPen(pen(scene.theme.border, 1))
    painter.setBrush(colour)
    match entry.symbol:
        case Symbol.SQUARE:
            painter.drawRoundedRect(box, 3, 3)
        case Symbol.DOT:
            painter.drawEllipse(box)
        case Symbol.RING:
            painter.setPen(line)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(box)
        case Symbol.TICK:
            painter.setPen(pen(colour, 2.2))
            painter.drawLine(QPointF(middle.x(), box.top()), QPointF(middle.x(), box.bottom()))
        case Symbol.ARROWHEAD:
            top = QPointF(middle.x(), box.top())
            painter.drawPolygon(QPolygonF([top, box.bottomRight(), box.bottomLeft()]))
        case Symbol.ARROW:
            body = box.adjusted(0, box.height() / 5, -box.height() / 2, -box.height() / 5)
            tip = QPointF(box.right(), middle.y())
            painter.setPen(pen(colour, 1.5))
            painter.setBrush(QColor(scene.theme.raised))
            painter.drawPolygon(
                QPolygonF(
                    [body.topLeft(), body.topRight(), tip, body.bottomRight(), body.bottomLeft()]
                )
            )
        case Symbol.LINE | Symbol.DASHES:
            if entry.symbol is Symbol.DASHES:
                line.setDashPattern([1.8, 1])
            painter.setPen(line)
            painter.drawLine(QPointF(box.left(), middle.y()), QPointF(box.right(), middle.y()))


def belief_entries(scene: Scene, *, ticks: bool = True) -> list[LegendEntry]:
    """What the colours of variables mean."""
    graph = scene.graph
    shown = scene.configuration
    if graph.variable_count == 0 or not (scene.layers.beliefs or shown):
        return []
    if scene.colouring is not Colouring.BELIEF and not shown:
        shades = scene.variable_shades
        if shades.largest is None:
            waits = scene.colouring is Colouring.ERROR and scene.beliefs is not None
            return [LegendEntry("Errors need the exact marginals")] if waits else []
        is_noisy = scene.colouring is Colouring.ERROR and scene.exact_title != "exact"
        return [
            LegendEntry("Error against samples" if is_noisy else scene.colouring.value),
            LegendEntry("0", Symbol.SQUARE, shades.colours[0].name()),
            LegendEntry(text.short(shades.largest, 2), Symbol.SQUARE, shades.colours[-1].name()),
        ]
    sample = slice(None, None, graph.variable_count // 50 + 1)
    counts = graph.structure.cardinalities[sample].tolist()
    namings = {
        tuple(names[state] if names else str(state) for state in range(min(count, _MOST_SWATCHES)))
        for names, count in set(zip(graph.state_names[sample], counts, strict=True))
    }
    most = max(counts)
    longest = max(namings, key=len)
    heading = "Max-marginal" if is_max_product(graph.settings) else "Belief"
    heading = "Colour" if shown else heading
    names = [text.clipped(name, 10) for name in longest]
    if any(each != longest[: len(each)] for each in namings):
        heading, names = (
            f"{heading} {'of' if shown else 'in'} each state, in order",
            [""] * (len(names) - 1) + [" "],
        )
    elif most > _MOST_NAMED:
        last = f"{names[0]} to {names[-1]}" if most == len(names) else f"{names[0]} onwards"
        names = [""] * (len(names) - 1) + [last]
    entries = [] if heading == "Colour" else [LegendEntry(heading)]
    for state, name in enumerate(names):
        entries.append(LegendEntry(name, Symbol.SQUARE, scene.theme.state(state).name()))
    if shown:
        if ticks and shown.averages is not None and scene.visible.detail >= Detail.NODES:
            entries.append(LegendEntry("average", Symbol.RING, "muted"))
            entries += [LegendEntry(scene.exact_title, Symbol.TICK)] * (scene.exact is not None)
            entries += [LegendEntry("BP", Symbol.ARROWHEAD, "accent")] * (shown.bp is not None)
        return entries
    if scene.visible.detail is Detail.HEAT_MAP:
        entries.append(LegendEntry("undecided", Symbol.SQUARE, "undecided"))
    if ticks and scene.exact is not None and scene.visible.detail >= Detail.NODES:
        entries.append(LegendEntry(scene.exact_title, Symbol.TICK))
    return entries
