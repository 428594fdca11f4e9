"""The badge that shows a counting number on the canvas."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from bethelab_gui.analyses import wording
from bethelab_gui.base.theme import Theme
from bethelab_gui.canvas.batches import pen


def badge_box(theme: Theme, centre: QPointF, count: int) -> QRectF:
    metrics = QFontMetricsF(theme.font(12, bold=True))
    width = metrics.horizontalAdvance(wording.signed(count)) + theme.px(7)
    box = QRectF(0, 0, max(width, metrics.height()), metrics.height() + 2)
    box.moveCenter(centre)
    return box


def draw_badge(
    painter: QPainter, theme: Theme, centre: QPointF, count: int, colour: str | QColor
) -> None:
    """Filled for what is added, and hollow for what is taken off."""
    box, is_added = badge_box(theme, centre, count), count > 0
    painter.setPen(pen(colour, 1.3 * theme.scale))
    painter.setBrush(QColor(colour if is_added else theme.raised))
    painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
    painter.setFont(theme.font(12, bold=True))
    painter.setPen(QColor(theme.raised if is_added else colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, wording.signed(count))
