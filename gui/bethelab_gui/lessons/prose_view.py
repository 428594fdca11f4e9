"""A scene's text on screen. It is built piece by piece, so nothing in it is ever read as markup."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
)
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QFrame, QSizePolicy, QTextEdit

from bethelab.quantities.catalogue import Source
from bethelab_gui.base import text
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.lessons.blocks import HIDDEN, Block
from bethelab_gui.lessons.formulas import SET_AT, Piece, TypesetFormula
from bethelab_gui.lessons.lesson import Values
from bethelab_gui.lessons.prose import Number, Paragraph, Words

PENDING = "…"
_BETWEEN_CHOICES = 8 * " "
FORMULA_SCALE = 1.16  # the formulas' type looks smaller than the text's
_NO_BREAK, _MAY_BREAK = "\xa0", "\u200b"


@dataclass(frozen=True)
class Placed:
    """A piece of a formula, painted over a wide space at this position in the text.

    Qt could hold it as a picture, but would neither stand that on the baseline nor keep a comma
    with it. `rise` is how far a displayed formula's baseline lies below the top of its line.
    """

    position: int
    renderer: QSvgRenderer
    box: QRectF
    rise: float | None
    terms: tuple[tuple[QRectF, Selection], ...] = ()  # with boxes from its top left corner
    is_underlined: bool = False


def shown(number: Number, values: Values, *, exact_hidden: bool) -> tuple[str, str]:
    """The number as text, and a tooltip."""
    value = values.get(number.request)
    if exact_hidden and number.request.quantity.source is Source.EXACT:
        return HIDDEN, "Hidden: X reveals the exact answer"
    if value is None:
        return PENDING, "Being computed"
    if isinstance(value, str):
        return text.NOTHING, text.sentence(value)
    tip = " ".join(["Computed live:", number.request.quantity.name, *number.request.arguments])
    if isinstance(value, int):
        return f"{value:,}".replace("-", "−"), tip
    if number.decimals < Number.decimals:  # few decimals were asked for, so no exponent either
        value = round(value, number.decimals)
        if abs(value) < 1e7:
            return f"{value + 0.0:.{number.decimals}f}".replace("-", "−"), tip
    return text.number(value, number.decimals), tip


class ProseView(QTextEdit):
    """Blocks of words, formulas and live numbers. It scrolls, and `turn` moves it by a page."""

    width_changed = Signal()
    choice_clicked = Signal(int)
    term_pointed = Signal(Selection)
    choices_in_a_row = False

    def __init__(self) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        self.setAccessibleName("The scene's text")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Were it to come and go, the text would wrap anew and might no longer need it.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().rangeChanged.connect(self._hide_idle_handle)
        self._hide_idle_handle()
        self.viewport().setAutoFillBackground(False)
        self.document().setDocumentMargin(0)
        self._starts: list[tuple[int, Block]] = []  # each block, after its position in the text
        self.formulas: list[Placed] = []
        self._pointed = self._chosen = self._hovered = NO_SELECTION
        self.viewport().setMouseTracking(True)
        self._renderer = lru_cache(64)(QSvgRenderer)  # parsing is most of the cost of `write`

    @property
    def text_height(self) -> int:
        last = self.document().lastBlock()
        top = self.document().documentLayout().blockBoundingRect(last).top()
        return math.ceil(top + last.blockFormat().lineHeight() * last.layout().lineCount())

    @property
    def has_more(self) -> bool:
        bar = self.verticalScrollBar()
        bottom = bar.value() + self.viewport().height()
        return bar.value() < bar.maximum() and self.text_height > bottom + 1

    def write(self, blocks: Sequence[Block], values: Values, *, exact_hidden: bool) -> None:
        scrolled = self.verticalScrollBar().value()
        self._starts, self.formulas = [], []
        self.document().clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for block in blocks:
            for index, line in enumerate(_lines(block)):
                self._begin_line(cursor, block, line, is_first=index == 0)
                for span in line:
                    if isinstance(span, Words):
                        cursor.insertText(span.text, self._style(italic=span.stressed))
                    elif isinstance(span, Number):
                        words, tip = shown(span, values, exact_hidden=exact_hidden)
                        cursor.insertText(words, self._style(theme().accent, True, tip=tip))
                    else:
                        self._insert_formula(cursor, span)
        cursor.endEditBlock()
        self.document().size()  # lays it out, so that there is somewhere to scroll to
        self.verticalScrollBar().setValue(scrolled)

    def turn(self, *, forward: bool) -> bool:
        """False if there was no further to go."""
        bar = self.verticalScrollBar()
        top, stride = bar.value(), max(self.viewport().height() - round(self.line_pitch()), 1)
        if self.has_more or not forward:
            bar.setValue(top + stride if forward else top - stride)
        return bar.value() != top

    def show_block(self, index: int) -> None:
        if self.has_more:
            block = self.document().findBlock(self._starts[index][0])
            top = self.document().documentLayout().blockBoundingRect(block).top()
            self.verticalScrollBar().setValue(int(top))

    def text_size(self) -> int:
        """In pixels. It grows with the window, or its lines would be too long to read."""
        return min(max(self.window().width() // 110, 14), 18)

    def line_pitch(self) -> float:
        return 1.42 * self.text_size()

    def tallest_formula(self) -> float:
        return math.inf

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position() + QPointF(0, self.verticalScrollBar().value())
        position = self.document().documentLayout().hitTest(point, Qt.HitTestAccuracy.ExactHit)
        begun = [block for start, block in self._starts if start <= position]
        if begun and begun[-1].choice is not None and not self.textCursor().hasSelection():
            self.choice_clicked.emit(begun[-1].choice)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        point = event.position() + QPointF(0, self.verticalScrollBar().value())
        under = (nodes for box, nodes, _ in self.terms() if box.contains(point))
        self._point_at(next(under, NO_SELECTION))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(NO_SELECTION)

    def _point_at(self, nodes: Selection) -> None:
        if nodes != self._pointed:
            self._pointed = nodes
            self.term_pointed.emit(nodes)
            self.viewport().update()

    def light_terms(self, hovered: Selection, chosen: Selection) -> None:
        """Those that name the node which is pointed at, or just the nodes which are selected."""
        if (hovered, chosen) != (self._hovered, self._chosen):
            self._hovered, self._chosen = hovered, chosen
            self.viewport().update()

    def terms(self) -> Iterator[tuple[QRectF, Selection, bool]]:
        """Each term's box in the document, its nodes, and whether it is underlined."""
        for placed in self.formulas:
            for box, nodes in placed.terms:
                within = box.translated(self.box_of(placed).topLeft())
                yield within.adjusted(-2, -3, 2, 3), nodes, placed.is_underlined

    def is_lit(self, nodes: Selection) -> bool:
        is_hovered = bool(self._hovered) and nodes.covers(self._hovered)
        return is_hovered or nodes in (self._pointed, self._chosen)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.width_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        top, (width, height) = self.verticalScrollBar().value(), self.viewport().size().toTuple()
        with QPainter(self.viewport()) as painter:
            painter.translate(0, -top)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for box, nodes, is_underlined in self.terms():
                if self.is_lit(nodes):
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(faded(theme().lit, 0.28))
                    painter.drawRoundedRect(box, 4, 4)
                elif is_underlined:
                    painter.setPen(QPen(QColor(theme().lit), 1.5, Qt.PenStyle.DotLine))
                    painter.drawLine(box.bottomLeft(), box.bottomRight())
            for each in self.formulas:
                if (box := self.box_of(each)).intersects(QRectF(0, top, width, height)):
                    each.renderer.render(painter, box)

    def paint_formulas(self, painter: QPainter) -> None:
        """All of them, where they lie in the document."""
        for each in self.formulas:
            each.renderer.render(painter, self.box_of(each))

    def box_of(self, placed: Placed) -> QRectF:
        block = self.document().findBlock(placed.position)
        corner = self.document().documentLayout().blockBoundingRect(block).topLeft()
        offset = placed.position - block.position()
        line = block.layout().lineForTextPosition(offset)
        left = min(line.cursorToX(offset + side)[0] for side in (0, 1))  # type: ignore[index]
        if placed.rise is None:
            baseline = line.y() + line.ascent()
        else:
            baseline = line.lineNumber() * block.blockFormat().lineHeight() + placed.rise
        return placed.box.translated(corner + QPointF(left - placed.box.left(), baseline))

    def _hide_idle_handle(self) -> None:
        bar = self.verticalScrollBar()
        bar.setStyleSheet("" if bar.maximum() else "QScrollBar::handle { background: none; }")

    def _begin_line(
        self, cursor: QTextCursor, block: Block, line: Paragraph, *, is_first: bool
    ) -> None:
        style, is_shown_apart = QTextBlockFormat(), bool(line) and is_displayed(line[0])
        if is_shown_apart:
            style.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        heights = [_extent(self._fitted(x)).height() for x in line if isinstance(x, TypesetFormula)]
        pitch = round(max([self.line_pitch(), *heights]))
        style.setLineHeight(pitch, QTextBlockFormat.LineHeightTypes.FixedHeight.value)
        if block.is_item:
            style.setLeftMargin(indent := 1.7 * self.text_size())
            style.setTextIndent(-0.8 * indent if is_first and block.lead else 0)
            style.setTabPositions([QTextOption.Tab(indent, QTextOption.TabType.LeftTab)])
        if not self._starts:
            cursor.setBlockFormat(style)
        elif is_first and block.choice and self.choices_in_a_row:
            cursor.insertText(_BETWEEN_CHOICES, self._style())
        else:
            is_new_paragraph = is_first and block.choice is None and not block.is_item
            is_low = is_shown_apart and max(heights) < self.line_pitch()  # as with no tall letter
            style.setTopMargin(
                round(self.text_size() * (0.4 if is_new_paragraph or is_low else 0.2))
            )
            cursor.insertBlock(style, self._style())
        if is_first:
            self._starts.append((cursor.position(), block))
        if is_first and block.lead:
            colour = getattr(theme(), block.colour)
            cursor.insertText(
                block.lead + ("\t" if block.is_item else _NO_BREAK), self._style(colour, True)
            )

    def _fitted(self, formula: TypesetFormula) -> list[Piece]:
        """In pixels. One that is too wide is broken, and shrinks only if a piece is still so."""
        room = max(self.viewport().width() - self.text_size() // 2, 50)
        scale = FORMULA_SCALE * self.text_size() / SET_AT
        pieces = formula.pieces if formula.whole.box.width() * scale > room else (formula.whole,)
        scale = min(scale, room / max(1, *(each.box.width() for each in pieces)))
        scale = min(scale, self.tallest_formula() / max(formula.whole.box.height(), 1))
        return [each.scaled(scale) for each in pieces]

    def _insert_formula(self, cursor: QTextCursor, formula: TypesetFormula) -> None:
        pieces, style = self._fitted(formula), self._style(tip=formula.latex)
        rise = -_extent(pieces).top() if formula.displayed else None
        spacing = -QFontMetricsF(style.font()).horizontalAdvance(_NO_BREAK)
        style.setFontLetterSpacingType(QFont.SpacingType.AbsoluteSpacing)
        for index, piece in enumerate(pieces):
            cursor.insertText(_MAY_BREAK if index else "", self._style())
            renderer = self._renderer(piece.coloured(theme().text))
            boxes = piece.term_boxes if formula.terms else {0: piece.box}
            terms = tuple(
                (boxes[term].translated(-piece.box.topLeft()), nodes)
                for term, nodes in enumerate(formula.nodes)
                if term in boxes and nodes
            )
            place = cursor.position(), renderer, piece.box, rise
            self.formulas.append(Placed(*place, terms, bool(formula.terms)))
            style.setFontLetterSpacing(piece.box.width() + spacing)
            cursor.insertText(_NO_BREAK, style)

    def _style(
        self, colour: str = "", bold: bool = False, *, italic: bool = False, tip: str = ""
    ) -> QTextCharFormat:
        style, font = QTextCharFormat(), theme().font(bold=bold)
        font.setPixelSize(self.text_size())
        font.setItalic(italic)
        style.setFont(font)
        style.setForeground(QColor(colour or theme().text))
        style.setToolTip(tip and text.tooltip(tip))
        return style


def _extent(pieces: list[Piece]) -> QRectF:
    return reduce(QRectF.united, (each.box for each in pieces))


def is_displayed(span: object) -> bool:
    return isinstance(span, TypesetFormula) and span.displayed


def _lines(block: Block) -> Iterator[Paragraph]:
    """The paragraph, cut before and after each displayed formula."""
    line: Paragraph = ()
    has_lead = bool(block.lead)
    for span in block.paragraph:
        if is_displayed(span):
            if line or has_lead:
                yield line
            yield (span,)
            line, has_lead = (), False
        elif line or not isinstance(span, Words):
            line += (span,)
        elif span.text.strip():
            line = (Words(span.text.lstrip(), span.stressed),)
    if line or has_lead:
        yield line
