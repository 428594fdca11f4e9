"""The stage's heading and its footer."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bethelab_gui.base import text
from bethelab_gui.base.theme import appearance, faded, theme
from bethelab_gui.controls.actions import Actions
from bethelab_gui.controls.binding import bind
from bethelab_gui.document import commands
from bethelab_gui.panels.readout import verdict_of
from bethelab_gui.stage.run_column import write
from bethelab_gui.widgets.basics import IconButton, row, set_role
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.widgets.fitting import Fitted, fitted
from bethelab_gui.workspace import Workspace

MARGIN = 16
_MOST_DOTS = 12
_TRACK = 3


class Heading(QWidget):
    """The title, and in a lesson its name and a dot for each scene."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.title = self.lesson = ""
        self._scene = self._scenes = 0

    def tell(self, title: str, lesson: str = "", scene: int = 0, scenes: int = 0) -> None:
        self.title, self.lesson, self._scene, self._scenes = title, lesson, scene, scenes
        self.setAccessibleName(title)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look = theme()
        room = QRectF(self.rect()).adjusted(look.px(MARGIN), look.px(3), -look.px(MARGIN), 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            lesson = text.clipped(self.lesson, 40)
            if self._scenes > _MOST_DOTS:
                lesson += f"  {self._scene + 1}/{self._scenes}"
            elif self._scenes:
                room.setRight(self._paint_dots(painter, room))
            font = look.font(17, bold=True)
            title, font = fitted([text.clipped(self.title, 70)], font, int(room.width()))
            painter.setFont(font)
            painter.setPen(QColor(look.text))
            used = painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, title)
            room.setLeft(used.right() + look.px(MARGIN))
            painter.setFont(look.font())
            if painter.fontMetrics().horizontalAdvance(lesson) <= room.width():
                write(painter, lesson, room, 13, look.muted, Qt.AlignmentFlag.AlignRight)

    def _paint_dots(self, painter: QPainter, room: QRectF) -> float:
        """At the right. Returns where they begin."""
        look = theme()
        pitch, radius = look.px(11), 3.4 * look.scale
        left = room.right() - self._scenes * pitch
        painter.setPen(Qt.PenStyle.NoPen)
        for index in range(self._scenes):
            painter.setBrush(QColor(look.accent if index <= self._scene else look.border))
            centre = QPointF(left + (index + 1) * pitch - radius, room.center().y() + look.scale)
            painter.drawEllipse(centre, radius, radius)
        return left - look.px(4)


class Footer(QWidget):
    """How the run stands, β, the lecturer's tools, and a line that fills as the run goes on."""

    def __init__(
        self,
        workspace: Workspace,
        actions: Actions,
        clicks: tuple[Callable[[], object], Callable[[], object]],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.has_verdict = self.has_run = True
        self.status = Fitted(role="muted")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.beta = Dial("β", 0, 4, 0.01, "Inverse temperature")
        self.beta.box.setFrame(False)
        self.beta.box.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.beta.box.setStyleSheet("background: transparent")
        bind(self.beta, workspace, commands.set_beta, self.refresh)
        self.back = IconButton("chevron-left", "Back (PageUp)", clicks[1], 15)
        self.forward = IconButton("chevron-right", "On (PageDown)", clicks[0], 15)
        self.tools = {name: actions.button(name, 14) for name in ("pen", "pointer", "controls")}
        for name, tool in self.tools.items():
            tool.setCheckable(True)
            actions[name].toggled.connect(tool.setChecked)
        leave = IconButton("close", "Leave full screen (Esc)", actions["present"].trigger, 14)
        buttons = row(self.back, self.forward, *self.tools.values(), leave, spacing=0)
        self._layout = row(self.status, self.beta, buttons, spacing=12)
        self._layout.setStretch(0, 1)
        self.setLayout(self._layout)
        workspace.answers_changed.connect(self.refresh)
        workspace.pointing_changed.connect(self.refresh)  # the layers
        workspace.lower.found.connect(self.refresh)
        workspace.document.model_changed.connect(self.refresh)
        workspace.player.extent_changed.connect(self.update)
        appearance().changed.connect(self._restyle)
        self._restyle()

    def refresh(self) -> None:
        workspace = self._workspace
        self.beta.show_value(workspace.graph.beta)
        self.beta.setVisible(self.has_run)
        if not (self.isVisible() and workspace.settled):
            return
        words, role = verdict_of(workspace.view_state())
        parts = [self._moment()] if workspace.frame else []
        parts += [words] if self.has_verdict else []
        is_in_sight = self.has_run and (workspace.layers.beliefs or workspace.layers.messages)
        self.status.setText("  ·  ".join(parts) if is_in_sight else "")
        self.status.brief = self.status.text().partition(":")[0]
        set_role(self.status, role if self.has_verdict and role != "good" else "muted")
        self.update()

    def _moment(self) -> str:
        player = self._workspace.player
        length = max(player.sweep_length, 1)
        sweep, updates = divmod(player.position, length)
        if updates and (player.step_length() == 1 or 2 * updates != length):
            return f"Sweep {sweep + 1}, update {updates:,} of {length:,}"
        return f"Sweep {text.short(player.position / length, 7)}"

    def _restyle(self) -> None:
        px = theme().px
        self.beta.fix_slider_width(px(80))
        self.beta.box.setFixedWidth(px(38))
        self._layout.setContentsMargins(px(MARGIN), 0, px(MARGIN - 6), px(_TRACK))

    def paintEvent(self, event: QPaintEvent) -> None:
        player, look = self._workspace.player, theme()
        if not self.status.text():
            return
        known = player.extent.frontier if player.extent.end is None else player.extent.end
        share = 1 if player.at_end else player.position / max(known, player.position, 1)
        track = QRectF(0, self.height() - look.px(_TRACK), self.width(), look.px(_TRACK))
        with QPainter(self) as painter:
            painter.fillRect(track, faded(look.border, 0.6))
            track.setWidth(share * track.width())
            painter.fillRect(track, QColor(look.accent))
