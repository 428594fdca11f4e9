"""The box in which a lesson's text is typed, with line numbers, colours and its fault."""

import re

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QSyntaxHighlighter,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from bethelab_gui.base.theme import appearance, faded, theme
from bethelab_gui.lessons.outline import FENCE, HEADING, KEYS

_KEY = re.compile(rf"\s*({'|'.join(KEYS)})[ \t]*:")
_SPANS = re.compile(r"(?<!\\)(?:(\$\$?[^$]+\$\$?)|\{[^{}]*\})")
_GAP = 6


class SourceEdit(QPlainTextEdit):
    """Its lines count from 0."""

    save_asked = Signal()

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self.setAccessibleName("The text of the lesson")
        self.setFrameShape(self.Shape.NoFrame)
        self.fault_line: int | None = None
        self._gutter, self._colours = _Gutter(self), _Colours(self.document())
        self.blockCountChanged.connect(self._fit_gutter)
        self.updateRequest.connect(lambda: self._gutter.update())
        appearance().changed.connect(self._restyle)
        self._restyle()

    @property
    def text(self) -> str:
        """Unlike `toPlainText`, it keeps no-break spaces."""
        return self.document().toRawText().replace("\u2029", "\n")

    @property
    def line(self) -> int:
        return self.textCursor().blockNumber()

    def put(self, text: str) -> None:
        """As one step to undo. The lines that are the same at either end are not touched."""
        old, new = self.text.split("\n"), text.split("\n")
        if old == new:
            return
        most = min(len(old), len(new)) - 1
        head = next((at for at in range(most) if old[at] != new[at]), most)
        tail = next((at for at in range(most - head) if old[~at] != new[~at]), most - head)
        cursor = QTextCursor(self.document().findBlockByNumber(head))
        last = self.document().findBlockByNumber(len(old) - 1 - tail)
        cursor.setPosition(last.position() + last.length() - 1, QTextCursor.MoveMode.KeepAnchor)
        cursor.beginEditBlock()
        cursor.insertText("\n".join(new[head : len(new) - tail]))
        cursor.endEditBlock()

    def go_to(self, line: int, top: int | None = None) -> None:
        """To the end of this line, with the line `top` at the top if there is room for both."""
        block = self.document().findBlockByNumber(min(line, self.blockCount() - 1))
        cursor = QTextCursor(block)
        cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock)
        self.setTextCursor(cursor)
        if top is not None:
            self.verticalScrollBar().setValue(
                self.document().findBlockByNumber(top).firstLineNumber()
            )
        self.ensureCursorVisible()

    def mark_fault(self, line: int | None) -> None:
        self.fault_line, marks = line, []
        if line is not None:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.document().findBlockByNumber(line))
            mark.cursor.movePosition(
                QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor
            )
            mark.format.setBackground(faded(theme().bad, 0.16))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
        self.setExtraSelections(marks)
        self._gutter.update()

    def paint_numbers(self, painter: QPainter) -> None:
        block, width = self.firstVisibleBlock(), self._gutter.width() - _GAP
        while block.isValid():
            top = round(self.blockBoundingGeometry(block).translated(self.contentOffset()).top())
            if top > self.height():
                break
            is_faulty = block.blockNumber() == self.fault_line
            painter.setPen(QColor(theme().bad if is_faulty else theme().muted))
            box = QRect(0, top, width, self.fontMetrics().height())
            painter.drawText(box, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))
            block = block.next()

    def event(self, event: QEvent) -> bool:
        """Keeps from the window's shortcuts the keys that typing needs."""
        is_key = event.type() == QEvent.Type.ShortcutOverride
        if is_key and isinstance(event, QKeyEvent) and _is_needed(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Save):
            self.save_asked.emit()
        elif event.matches(QKeySequence.StandardKey.InsertLineSeparator):
            self.insertPlainText("\n")
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_gutter()

    def _fit_gutter(self) -> None:
        digits = "0" * max(len(str(self.blockCount())), 2)
        width = self.fontMetrics().horizontalAdvance(digits) + 2 * _GAP
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(0, 0, width, self.height())

    def _restyle(self) -> None:
        self._colours.rehighlight()
        self.mark_fault(self.fault_line)
        self._fit_gutter()


def _is_needed(event: QKeyEvent) -> bool:
    """Save is the lesson's here. On many keyboards { and [ are typed with AltGr or Option."""
    is_typed = event.text() in tuple("[]{}\\|")
    return is_typed or event.matches(QKeySequence.StandardKey.Save)


class _Gutter(QWidget):
    """The margin with the line numbers."""

    def __init__(self, box: SourceEdit) -> None:
        super().__init__(box)
        self._box = box

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().panel))
            self._box.paint_numbers(painter)


class _Colours(QSyntaxHighlighter):
    """Colours headings, keys, formulas and live numbers. A line's state is 1 within a fence."""

    def highlightBlock(self, line: str) -> None:
        look, words, was_fenced = theme(), line.strip(), self.previousBlockState() == 1
        is_fence = words == FENCE if was_fenced else words.startswith(FENCE)
        self.setCurrentBlockState(int(was_fenced != is_fence))
        if was_fenced or is_fence or words.startswith("//"):
            self._colour(line, 0, len(line), look.muted)
        elif HEADING.fullmatch(words):
            self._colour(line, 0, len(line), look.text, bold=True)
        else:
            if key := _KEY.match(line):
                self._colour(line, *key.span(), look.accent, bold=key[1] == "beat")
            for span in _SPANS.finditer(line):
                self._colour(line, *span.span(), look.magenta if span[1] else look.good)

    def _colour(self, line: str, start: int, stop: int, colour: str, *, bold: bool = False) -> None:
        style = QTextCharFormat()
        style.setForeground(QColor(colour))
        style.setFontWeight(QFont.Weight.Bold if bold else QFont.Weight.Normal)
        first, last = (len(line[:end].encode("utf-16-le", "replace")) // 2 for end in (start, stop))
        self.setFormat(first, last - first, style)
