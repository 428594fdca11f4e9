"""A lesson as a PDF handout on A4, with the answer key on pages of its own."""

from dataclasses import dataclass, replace
from functools import partial, reduce

from PySide6.QtCore import QPointF, QSizeF, Qt
from PySide6.QtGui import QPageSize, QPainter

from bethelab.progress import Progress, silent
from bethelab_gui.base.theme import theme
from bethelab_gui.export.drawing import Drawing
from bethelab_gui.export.pages.passages import handout_blocks, has_same_picture, passages
from bethelab_gui.export.picture import Paint, pdf_of
from bethelab_gui.export.scene_workspace import SceneWorkspace
from bethelab_gui.export.sheet import Sheet, write_line
from bethelab_gui.export.view_sheet import selection_sheets
from bethelab_gui.export.writing import scene_sheets
from bethelab_gui.lessons.blocks import Block, answer_blocks
from bethelab_gui.lessons.lesson import Lesson, LessonScene, Move, Values
from bethelab_gui.lessons.numbers import values_of
from bethelab_gui.lessons.prose_view import ProseView
from bethelab_gui.playback.runner import END

# In pixels, at 96 to the inch.
_MARGIN, _WIDTH, _HEIGHT, _TALLEST_PICTURE, _GAP = 64, 666, 980, 340, 7


@dataclass(frozen=True)
class _Box:
    """A heading, paragraph or picture. If it `leads` the next one, they try to share a page."""

    height: float
    paint: Paint
    leads: bool = False


def lesson_pdf(lesson: Lesson, progress: Progress) -> bytes:
    boxes, key = [_heading(lesson.title, 26)], []
    for number, scene in enumerate(lesson.scenes, 1):
        heading, parts = _heading(f"{number}  {scene.title}", 18), passages(scene)
        boxes.append(heading)
        key += [heading] if any(part.question for part in parts) else []
        for before, part in zip([None, *parts], parts, strict=False):
            pictures = []
            if before is None or not has_same_picture(before, part):
                with SceneWorkspace(_on_paper(part), "scene", compact=True) as workspace:
                    subject = workspace.subject()
                    sheets, beside = scene_sheets(subject), selection_sheets(subject)
                    # Three in a row would be too small to read.
                    is_full = len(sheets) > 1 or subject.scene.layers.plot
                    rows = [sheets, beside] if is_full else [sheets + beside]
                    pictures = [_picture(reduce(Sheet.beside, row)) for row in rows if row]
                    graph = workspace.graph
            values, told = values_of(part, graph), len(part.text)
            own = [
                _paragraph(each, values, part.setup.exact_hidden) for each in handout_blocks(part)
            ]
            own[told:told] = pictures
            boxes += [replace(each, leads=each is not own[-1]) for each in own]
            if part.question:
                answers = answer_blocks(part.question, values)
                key += [_paragraph(each, values, False) for each in answers]
        progress(number / len(lesson.scenes))
    pages = _paginated(boxes) + (_paginated([_heading("Answer key", 26), *key]) if key else [])
    size = QSizeF(QPageSize(QPageSize.PageSizeId.A4).sizePoints())
    footed = (
        partial(_paint_page, page, f"{lesson.title} · {n}") for n, page in enumerate(pages, 1)
    )
    return pdf_of(size, footed, lesson.title)


def _on_paper(scene: LessonScene) -> LessonScene:
    """Paper cannot play, so a run that waits to be played is shown at its end."""
    setup = scene.setup
    waits = not (setup.position or setup.sweep or setup.exact_hidden) and setup.move is Move.PLAY
    waits = waits and setup.move_count > 0
    return replace(scene, setup=replace(setup, sweep=None, position=END)) if waits else scene


def _heading(words: str, size: int) -> _Box:
    def paint(painter: QPainter) -> None:
        write_line(painter, words, QPointF(0, 1.7 * size), _WIDTH, size, theme().accent)

    return _Box(2 * size, paint, leads=True)


def _paragraph(block: Block, values: Values, exact_hidden: bool) -> _Box:
    view = ProseView()
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.resize(_WIDTH, _HEIGHT)
    view.show()
    view.write([block], values, exact_hidden=exact_hidden)

    def paint(painter: QPainter) -> None:
        view.document().drawContents(painter)
        Drawing(view.paint_formulas).play(painter)

    return _scaled(QSizeF(_WIDTH, view.text_height), paint, _HEIGHT)


def _picture(sheet: Sheet) -> _Box:
    return _scaled(QSizeF(sheet.size), partial(sheet.paint, progress=silent), _TALLEST_PICTURE)


def _scaled(size: QSizeF, paint: Paint, tallest: float) -> _Box:
    scale = min(1, _WIDTH / size.width(), tallest / max(size.height(), 1))

    def paint_centred(painter: QPainter) -> None:
        painter.translate((_WIDTH - scale * size.width()) / 2, 0)
        painter.scale(scale, scale)
        paint(painter)

    return _Box(scale * size.height(), paint_centred)


def _paginated(boxes: list[_Box]) -> list[list[_Box]]:
    pages: list[list[_Box]] = [[]]
    for box in boxes:
        page = pages[-1]
        if page and _height([*page, box]) > _HEIGHT:
            moved = [box]
            while len(page) > 1 and page[-1].leads and _height([page[-1], *moved]) <= _HEIGHT:
                moved.insert(0, page.pop())
            pages.append(moved)
        else:
            page.append(box)
    return pages


def _height(boxes: list[_Box]) -> float:
    return sum(box.height + _GAP for box in boxes) - _GAP


def _paint_page(boxes: list[_Box], footer: str, painter: QPainter) -> None:
    top = float(_MARGIN)
    for box in boxes:
        painter.save()
        painter.translate(_MARGIN, top)
        box.paint(painter)
        painter.restore()
        top += box.height + _GAP
    write_line(painter, footer, QPointF(_MARGIN, _MARGIN + _HEIGHT + 36), _WIDTH, 11, theme().muted)
