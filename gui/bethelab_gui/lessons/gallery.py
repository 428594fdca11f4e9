"""The gallery: lessons, examples and recent files, each with a picture."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractButton, QDialog, QGridLayout, QScrollArea, QWidget

from bethelab import FactorGraph, InputError
from bethelab.families.examples import EXAMPLES, Example
from bethelab.run.frames import Frame, frame_of
from bethelab.run.methods import method_of
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.base.theme import appearance, mixed, theme
from bethelab_gui.canvas.geometry import Geometry
from bethelab_gui.canvas.looks import geometry_of
from bethelab_gui.canvas.thumbnail import thumbnail
from bethelab_gui.files.file_actions import FileActions, read_model, recent_files
from bethelab_gui.lessons.lesson import SUFFIX, shipped_lessons
from bethelab_gui.lessons.models import scene_model
from bethelab_gui.lessons.outline import Section, outline
from bethelab_gui.widgets.basics import column, holder, label
from bethelab_gui.widgets.icons import icon

_CARD, _PICTURE, _GAP = QSize(286, 98), 88, 8
_SWEEPS = 12
_MOST_BYTES, _MOST_EDGES = 200_000, 50_000  # a larger recent file goes without its picture


@dataclass(frozen=True)
class GalleryItem:
    """Something to open. `build` makes the model to picture, in a job."""

    title: str
    about: str
    open: Callable[[], object]
    build: Callable[[Task], FactorGraph]


class Card(QAbstractButton):
    """The button of one item: its picture, title and description."""

    def __init__(self, item: GalleryItem) -> None:
        super().__init__()
        self.item = item
        self.picture: QImage | None = None
        self.setAccessibleName(item.title)
        self.setAccessibleDescription(item.about)
        self.setToolTip(text.tooltip(f"{item.title}\n{item.about}"))
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedHeight(theme().px(_CARD.height()))

    def show_model(self, graph: FactorGraph, geometry: Geometry, frame: Frame) -> None:
        side = theme().px(_PICTURE)
        self.picture = thumbnail(graph, geometry, side, side, self.devicePixelRatioF(), frame)
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, lit = theme(), self.underMouse() or self.hasFocus()
        side, edge = colours.px(_PICTURE), (self.height() - colours.px(_PICTURE)) // 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours.accent if lit else colours.border), 2 if lit else 1))
            painter.setBrush(mixed(colours.raised, colours.accent, 0.07 if lit else 0))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 8, 8)
            self._paint_words(painter, self.rect().adjusted(side + edge + 8, edge + 1, -6, -edge))
            frame, box = QPainterPath(), QRect(edge, edge, side, side)
            frame.addRoundedRect(box, 5, 5)
            painter.setClipPath(frame)
            painter.fillRect(box, colours.canvas)
            if self.picture:
                painter.drawImage(box, self.picture)
            else:
                inset = side // 3
                icon("file-outline", colours.edge).paint(
                    painter, box.adjusted(inset, inset, -inset, -inset)
                )

    def _paint_words(self, painter: QPainter, room: QRect) -> None:
        """As many whole lines as fit."""
        for words, font, colour in (
            (self.item.title, theme().font(12, bold=True), theme().text),
            (self.item.about, theme().font(11), theme().muted),
        ):
            painter.setFont(font)
            painter.setPen(colour)
            room.setHeight(room.height() - room.height() % painter.fontMetrics().lineSpacing())
            used = painter.drawText(room, Qt.TextFlag.TextWordWrap, words)
            room.setTop(min(used.bottom() + 3, room.bottom()))
            room.setBottom(self.height() - 4)


class Gallery(QDialog):
    """A dialog of cards, not modal. It lists what there is when it opens, and is then discarded."""

    def __init__(self, window: QWidget, files: FileActions) -> None:
        super().__init__(window)
        self.setWindowTitle("Welcome to Bethe Lab")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.cards: dict[str, list[Card]] = {}
        self._grids: dict[str, QGridLayout] = {}
        self._job = Job(files.jobs)
        page = column(spacing=_GAP, margin=14)
        for heading, items in _items(files).items():
            self.cards[heading] = [Card(each) for each in items]
            self._grids[heading] = QGridLayout()
            self._grids[heading].setSpacing(_GAP)
            if items:
                page.addWidget(label(heading, "title"))
                page.addLayout(self._grids[heading])
        page.addStretch(1)
        for card in self._all_cards():
            card.clicked.connect(partial(self._choose, card.item))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(holder(page))
        self.setLayout(column(scroll))
        room = window.size() * 0.96
        self.resize(min(4 * (theme().px(_CARD.width()) + _GAP) + 36, room.width()), room.height())
        self._arrange()
        self.resize(self.width(), min(page.sizeHint().height() + _GAP, room.height()))
        self.finished.connect(self._stop_drawing)
        appearance().changed.connect(self._draw_pictures)
        self._draw_pictures()

    def _all_cards(self) -> list[Card]:
        return [card for cards in self.cards.values() for card in cards]

    def _choose(self, item: GalleryItem) -> None:
        self.accept()
        item.open()

    def _stop_drawing(self) -> None:
        appearance().changed.disconnect(self._draw_pictures)
        self._job.drop()

    def _draw_pictures(self) -> None:
        cards = self._all_cards()

        def work(task: Task) -> None:
            for card in cards:
                task.check()
                with suppress(InputError, OSError):  # opening it will say what is wrong
                    graph = card.item.build(task)
                    task.publish(
                        card.show_model, graph, geometry_of(graph), _early_frame(graph, task)
                    )

        self._job.start(work, lambda _: None)

    def _arrange(self) -> None:
        columns = max(1, (self.width() - 30) // theme().px(_CARD.width()))
        for heading, grid in self._grids.items():
            for index, card in enumerate(self.cards[heading]):
                grid.addWidget(card, *divmod(index, columns))
            for index in range(max(columns, grid.columnCount())):
                grid.setColumnStretch(index, int(index < columns))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()


def _items(files: FileActions) -> dict[str, list[GalleryItem]]:
    def lesson(number: int, path: Path) -> GalleryItem:
        found = outline(path)
        opening = partial(files.open, path)
        return GalleryItem(
            f"{number}. {found.title}", found.summary, opening, partial(_cover, path)
        )

    def example(each: Example) -> GalleryItem:
        opening = partial(files.open_example, each.name)
        return GalleryItem(each.title, each.hint, opening, lambda _: each.build())

    def recent(path: Path) -> GalleryItem:
        folder = f"in {path.parent.name or path.parent}"
        return GalleryItem(path.name, folder, partial(files.open, path), partial(_cover, path))

    return {
        "Lessons": [lesson(*each) for each in enumerate(shipped_lessons(), 1)],
        "Examples": [example(each) for each in EXAMPLES],
        "Recent files": [recent(path) for path in recent_files()],
    }


def _early_frame(graph: FactorGraph, task: Task) -> Frame:
    """A few sweeps, to give the picture its colours."""
    run = method_of(graph.settings).begin(graph, memory=0, progress=task)
    run.seek(_SWEEPS * run.sweep_length, task)
    return frame_of(run)


def _cover(path: Path, task: Task) -> FactorGraph:
    if path.stat().st_size > _MOST_BYTES:
        raise InputError("too large for a picture", path)
    if path.suffix.lower() != SUFFIX:
        return read_model(path, task)

    def admit(graph: FactorGraph) -> None:
        if graph.structure.edge_count > _MOST_EDGES and path not in shipped_lessons():
            raise InputError("too large for a picture", path)

    openings = [scene.beats()[0] for scene in outline(path).scenes]
    first = next(filter(_has_own_run, openings), openings[0])
    return scene_model(first, None, path.parent, task, admit).graph


def _has_own_run(beat: Section) -> bool:
    """A sampler's lattice would be pictured by its beliefs, which are blank."""
    is_sampled = any("sampler=" in view.value for view in beat.having("view"))
    return bool(beat.having("model")) and not is_sampled
