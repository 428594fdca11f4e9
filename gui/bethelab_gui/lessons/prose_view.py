"""A scene's text on screen. It is built piece by piece, so nothing in it is ever read as markup."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QFrame, QSizePolicy, QTextEdit

from bethelab.quantities.catalogue import Source
from bethelab_gui.base import text
from bethelab_gui.base.theme import theme
from bethelab_gui.lessons.formulas import SET_AT, Piece, TypesetFormula
from bethelab_gui.lessons.lesson import Values
from bethelab_gui.lessons.prose import Number, Paragraph, Words

PENDING, HIDDEN = "…", "?"
_FORMULA_SCALE = 1.16  # the formulas' type looks smaller than the text's
_NO_BREAK, _MAY_BREAK = "\xa0", "\u200b"


@dataclass(frozen=True)
class Block:
    """A paragraph, after a few words of `lead` in this colour. It may cling to the one before."""

    paragraph: Paragraph
    lead: str = ""
    colour: str = ""
    clings: bool = False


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
    """It scrolls, and `turn` moves by whole paragraphs, so that a clicker can page through it."""

    width_changed = Signal()
    block_clicked = Signal(int)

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
        self._starts: dict[int, int] = {}  # of each block that does not cling: Qt's block number
        self._owners: list[int] = []  # for each of Qt's blocks, the one of ours that it lies in
        self.formulas: list[Placed] = []

    @property
    def text_height(self) -> int:
        return math.ceil(self._line_spans(self.document().blockCount() - 1)[-1][1])

    @property
    def has_more(self) -> bool:
        bar = self.verticalScrollBar()
        bottom = bar.value() + self.viewport().height()
        return bar.value() < bar.maximum() and self.text_height > bottom + 1

    def write(self, blocks: Sequence[Block], values: Values, *, exact_hidden: bool) -> None:
        scrolled = self.verticalScrollBar().value()
        self._starts, self._owners, self.formulas = {}, [], []
        self.document().clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for place, block in enumerate(blocks):
            for index, line in enumerate(_lines(block)):
                self._begin_block(cursor, line, gap=0.1 if block.clings else 0.4)
                self._owners.append(place)
                if index == 0:
                    self._starts |= {} if block.clings else {place: cursor.blockNumber()}
                    cursor.insertText(
                        block.lead and f"{block.lead} ", self._style(block.colour, True)
                    )
                for span in line:
                    if isinstance(span, Words):
                        cursor.insertText(span.text, self._style(italic=span.stressed))
                    elif isinstance(span, Number):
                        words, tip = shown(span, values, exact_hidden=exact_hidden)
                        cursor.insertText(words, self._style(theme().accent, True, tip=tip))
                    else:
                        self._insert_formula(cursor, span)
        cursor.endEditBlock()
        self._leave_room_below()
        self.verticalScrollBar().setValue(scrolled)

    def turn(self, *, forward: bool) -> bool:
        """False if there was no further to go."""
        bar, height = self.verticalScrollBar(), self.viewport().height()
        top = bar.value()
        if forward and not self.has_more:
            return False
        if forward:
            start = next((high for high, low in self._rows() if low > top + height + 1), math.inf)
            bar.setValue(int(min(start if start > top + 1 else top + height, bar.maximum())))
        else:
            start = next((high for high, _ in self._rows() if high >= top - height), 0)
            bar.setValue(int(start if start < top - 1 else top - height))
        return bar.value() != top

    def show_block(self, index: int) -> None:
        if self.has_more:
            self.verticalScrollBar().setValue(int(self._top_of(index)))

    def has_reached(self, index: int) -> bool:
        """Whether this block has begun to show, or has been scrolled past."""
        bottom = self.verticalScrollBar().value() + self.viewport().height()
        return index in self._starts and any(
            high >= self._top_of(index) and low <= bottom + 1 for high, low in self._rows()
        )

    def _top_of(self, index: int) -> float:
        return self._line_spans(self._starts[index])[0][0]

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position() + QPointF(0, self.verticalScrollBar().value())
        position = self.document().documentLayout().hitTest(point, Qt.HitTestAccuracy.ExactHit)
        if position >= 0 and self._owners and not self.textCursor().hasSelection():
            self.block_clicked.emit(self._owners[self.document().findBlock(position).blockNumber()])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._leave_room_below()
        if event.size().width() != event.oldSize().width():
            self.width_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        """On a projector, what an edge would cut in two is left out."""
        super().paintEvent(event)
        top, (width, height) = self.verticalScrollBar().value(), self.viewport().size().toTuple()
        with QPainter(self.viewport()) as painter:
            painter.translate(0, -top)
            for each in self.formulas:
                if (box := self.box_of(each)).intersects(QRectF(0, top, width, height)):
                    each.renderer.render(painter, box)
            for high, low in self._rows() if theme().presenting else ():
                is_cut = high < top - 1 or low > top + height + 1
                if is_cut and low - high < height:
                    painter.fillRect(QRectF(0, high, width, low - high), theme().raised)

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

    def _rows(self) -> Iterator[tuple[float, float]]:
        """The top and bottom of each paragraph, or of the pieces of one that overfills the page."""
        for start, stop in pairwise([*self._starts.values(), self.document().blockCount()]):
            pieces = [self._line_spans(number) for number in range(start, stop)]
            yield from self._joined([span for lines in pieces for span in self._joined(lines)])

    def _joined(self, spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
        whole = spans[0][0], spans[-1][1]
        return [whole] if whole[1] - whole[0] <= self.viewport().height() else spans

    def _line_spans(self, number: int) -> list[tuple[float, float]]:
        block = self.document().findBlockByNumber(number)
        top = self.document().documentLayout().blockBoundingRect(block).top()
        pitch, count = block.blockFormat().lineHeight(), max(block.layout().lineCount(), 1)
        return list(pairwise(top + index * pitch for index in range(count + 1)))

    def _leave_room_below(self) -> None:
        """On a projector even the last page begins at the top."""
        frame, height = self.document().rootFrame(), self.viewport().height()
        style, is_paged = frame.frameFormat(), theme().presenting and self.text_height > height
        high, low = self._line_spans(self.document().blockCount() - 1)[-1]
        style.setBottomMargin(max(height - (low - high), 0) + 2 if is_paged else 0)
        frame.setFrameFormat(style)
        self.document().size()  # lays it out, so that there is somewhere to scroll to

    def _hide_idle_handle(self) -> None:
        bar = self.verticalScrollBar()
        bar.setStyleSheet("" if bar.maximum() else "QScrollBar::handle { background: none; }")

    def _begin_block(self, cursor: QTextCursor, line: Paragraph, gap: float) -> None:
        size, style = self._text_size(), QTextBlockFormat()
        if line and _is_displayed(line[0]):
            style.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        heights = [_extent(self._fitted(x)).height() for x in line if isinstance(x, TypesetFormula)]
        pitch = max([size * (1.3 if theme().presenting else 1.42), *heights])
        style.setLineHeight(round(pitch), QTextBlockFormat.LineHeightTypes.FixedHeight.value)
        if self._starts:
            style.setTopMargin(round(size * gap))
            cursor.insertBlock(style, self._style())
        else:
            cursor.setBlockFormat(style)

    def _fitted(self, formula: TypesetFormula) -> list[Piece]:
        """In pixels. One that is too wide is broken, and shrinks only if a piece is still so."""
        room = max(self.viewport().width() - self._text_size() // 2, 50)
        scale = _FORMULA_SCALE * self._text_size() / SET_AT
        pieces = formula.pieces if formula.whole.box.width() * scale > room else (formula.whole,)
        scale = min(scale, room / max(1, *(each.box.width() for each in pieces)))
        return [
            Piece(each.svg, QRectF(each.box.topLeft() * scale, each.box.size() * scale))
            for each in pieces
        ]

    def _insert_formula(self, cursor: QTextCursor, formula: TypesetFormula) -> None:
        pieces, style = self._fitted(formula), self._style(tip=formula.latex)
        rise = -_extent(pieces).top() if formula.displayed else None
        spacing = -QFontMetricsF(style.font()).horizontalAdvance(_NO_BREAK)
        style.setFontLetterSpacingType(QFont.SpacingType.AbsoluteSpacing)
        for index, piece in enumerate(pieces):
            cursor.insertText(_MAY_BREAK if index else "", self._style())
            renderer = QSvgRenderer(piece.coloured(theme().text))
            self.formulas.append(Placed(cursor.position(), renderer, piece.box, rise))
            style.setFontLetterSpacing(piece.box.width() + spacing)
            cursor.insertText(_NO_BREAK, style)

    def _text_size(self) -> int:
        """It grows with the window, or its lines would be too long to read."""
        if theme().presenting:
            return theme().font().pixelSize()
        return min(max(self.window().width() // 110, 14), 18)

    def _style(
        self, colour: str = "", bold: bool = False, *, italic: bool = False, tip: str = ""
    ) -> QTextCharFormat:
        style, font = QTextCharFormat(), theme().font(bold=bold)
        font.setPixelSize(self._text_size())
        font.setItalic(italic)
        style.setFont(font)
        style.setForeground(QColor(colour or theme().text))
        style.setToolTip(tip and text.tooltip(tip))
        return style


def _extent(pieces: list[Piece]) -> QRectF:
    return reduce(QRectF.united, (each.box for each in pieces))


def _is_displayed(span: object) -> bool:
    return isinstance(span, TypesetFormula) and span.displayed


def _lines(block: Block) -> Iterator[Paragraph]:
    """The paragraph, cut before and after each displayed formula."""
    line: Paragraph = ()
    has_lead = bool(block.lead)
    for span in block.paragraph:
        if _is_displayed(span):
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
