"""The bar along the bottom: play, step and scrub, and how BP runs."""

import math

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent, QStandardItemModel
from PySide6.QtWidgets import QFrame

from bethelab.bp.steps import Step
from bethelab.model import SCHEDULES
from bethelab.run.methods import method_of
from bethelab_gui.base import text
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.controls.binding import bind
from bethelab_gui.document import commands
from bethelab_gui.playback.player import FASTEST, SLOWEST
from bethelab_gui.widgets.basics import IconButton, choice, holder, label, row
from bethelab_gui.widgets.dial import Dial, Slider
from bethelab_gui.workspace import Workspace

SCHEDULE_TITLES = {name: "two-pass" if name == "tree" else name for name in SCHEDULES}

_SPEED_NOTCHES = 10  # to double it
_WIDTH_FOR_SPEED, _WIDTH_FOR_UNIT = 1100, 860
_EVEN_SWEEPS = 100  # past this many, the timeline is logarithmic
_MOST_EVEN_NOTCHES = 2**20


class Transport(QFrame):
    """The playback controls: play and step buttons, the timeline, the schedule and damping."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("transport")
        self._workspace, player = workspace, workspace.player
        self.play = IconButton("play", "Play (Space)", player.toggle, 24)
        self.play.setObjectName("play")
        self.timeline = Slider("Timeline")
        self.clock = label()
        self.unit = choice(
            "What one step sends",
            [f"by {step.value}" for step in Step],
            lambda index: player.set_unit(list(Step)[index]),
        )
        self.schedule = choice(
            "Schedule: the order in which messages are sent",
            SCHEDULE_TITLES.values(),
            lambda index: workspace.edit(commands.set_run(schedule=SCHEDULES[index])),
        )
        self.damping = Dial("damping", 0, 0.95, 0.05, "Damping: the share kept of the old message")
        bind(self.damping, workspace, lambda d: commands.set_run(damping=d), self._show_settings)
        self.damping.fix_slider_width(70)
        self.speed = Slider("Speed")
        self.speed.setRange(_notch_of(SLOWEST), _notch_of(FASTEST))
        buttons = row(
            IconButton("skip-previous", "Back to the start (Home)", player.reset),
            IconButton("chevron-left", "Step back (←)", player.step_back),
            self.play,
            IconButton("chevron-right", "Step forward (→)", player.step),
            IconButton("skip-next", "Run to the end (End)", player.run_to_end),
            spacing=1,
        )
        self._speed_control = holder(row(label("speed"), self.speed))
        self.options = holder(
            row(self.unit, self.schedule, self.damping, self._speed_control, spacing=12)
        )
        layout = row(buttons, self.timeline, self.clock, self.options, spacing=10)
        layout.setContentsMargins(8, 5, 12, 5)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.timeline.valueChanged.connect(self._scrub)
        self.speed.valueChanged.connect(
            lambda notch: player.set_speed(2 ** (notch / _SPEED_NOTCHES))
        )
        workspace.document.model_changed.connect(self._show_settings)
        workspace.answers_changed.connect(self._show_position)
        player.extent_changed.connect(self._show_position)
        player.controls_changed.connect(self._show_controls)
        appearance().changed.connect(self._restyle)
        self._restyle()
        self._show_settings()
        self._show_controls()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow window the timeline needs the room, and the Run menu has what gives way."""
        self._speed_control.setVisible(self.width() >= _WIDTH_FOR_SPEED)
        self.unit.setVisible(self.width() >= _WIDTH_FOR_UNIT)

    def minimumSizeHint(self) -> QSize:
        extras = self._speed_control, self.unit
        spare = sum(each.minimumSizeHint().width() for each in extras if each.isVisibleTo(self))
        return super().minimumSizeHint() - QSize(spare, 0)

    def _restyle(self) -> None:
        self.play.setFixedSize(2 * theme().px(17) + 2, 2 * theme().px(17) + 2)
        self.speed.setFixedWidth(theme().px(80))
        self.clock.setMinimumWidth(theme().px(132))

    def _scale(self) -> tuple[int, float]:
        """The message updates in one notch of the timeline, and the notch where that ends."""
        player = self._workspace.player
        size, even = player.step_length(), _EVEN_SWEEPS * max(player.sweep_length, 1)
        size *= even // size // _MOST_EVEN_NOTCHES + 1
        return size, even / size

    def _notch_of(self, position: int) -> int:
        size, knee = self._scale()
        steps = math.ceil(position / size)
        return steps if steps <= knee else round(knee * (1 + math.log(steps / knee)))

    def _scrub(self, notch: int) -> None:
        size, knee = self._scale()
        steps = notch if notch <= knee else round(knee * math.exp(notch / knee - 1))
        at_last = notch == self.timeline.maximum()
        self._workspace.player.go_to(self._last_position if at_last else steps * size)

    @property
    def _last_position(self) -> int:
        player = self._workspace.player
        end = player.extent.end
        return max(player.extent.frontier if end is None else end, player.position)

    def _show_unit(self) -> None:
        """Mean field updates a variable or a sweep at a time, and Kikuchi only a sweep."""
        player = self._workspace.player
        has_messages = method_of(self._workspace.graph.settings).has_messages
        has_choice = has_messages or player.sweep_length > 1
        whole = not has_choice or (not has_messages and player.unit is Step.HALF_SWEEP)
        steps, model = list(Step), self.unit.model()
        assert isinstance(model, QStandardItemModel)
        model.item(steps.index(Step.MESSAGE)).setText(
            "by message" if has_messages else "by variable"
        )
        model.item(steps.index(Step.HALF_SWEEP)).setEnabled(has_messages)
        self.unit.setCurrentIndex(steps.index(Step.SWEEP if whole else player.unit))
        self.unit.setEnabled(has_choice)

    def _show_settings(self) -> None:
        settings = self._workspace.graph.settings
        self.schedule.setCurrentIndex(SCHEDULES.index(settings.schedule))
        self.damping.show_value(settings.damping)
        for control in (self.schedule, self.damping):
            control.setEnabled(method_of(settings).has_schedules)

    def _show_controls(self) -> None:
        player = self._workspace.player
        is_playing = player.stand_in.is_playing if player.stand_in else player.playing
        self.play.show_icon(*("pause", "Pause (Space)") if is_playing else ("play", "Play (Space)"))
        self.speed.show_value(_notch_of(player.speed))
        self._show_position()

    def _show_position(self) -> None:
        if not self._workspace.settled:
            return
        player, end = self._workspace.player, self._workspace.player.extent.end
        self._show_unit()
        self.speed.setToolTip(f"{text.short(player.pace, 2)} steps a second")
        self.timeline.show_value(*map(self._notch_of, (player.position, self._last_position)))
        length = max(player.sweep_length, 1)
        sweep, messages = divmod(player.position, length)
        if 2 * messages % length:
            self.clock.setText(f"sweep {sweep} + {messages:,}/{length:,}")
        else:
            total = "" if end is None else f" of {text.short(end / length, 7)}"
            unit = "round" if method_of(self._workspace.graph.settings).has_error_bar else "sweep"
            self.clock.setText(f"{unit} {text.short(player.position / length, 7)}{total}")


def _notch_of(speed: float) -> int:
    return round(math.log2(speed) * _SPEED_NOTCHES)
