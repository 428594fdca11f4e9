"""The control that goes through the steps of a demonstration."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from bethelab_gui.widgets.basics import IconButton, row
from bethelab_gui.widgets.dial import Slider

_LONGEST_PLAY_MS, _SHORTEST_STEP_MS = 12_000, 40


class Stepper(QWidget):
    """Back, play, forward and a slider, over the steps from 0 to `last`.

    The clicker calls `advance`, which goes one step, or plays to the next of the `stops` if any.
    """

    changed = Signal(int)
    playing_changed = Signal()

    def __init__(self, noun: str, step_ms: int) -> None:
        super().__init__()
        self.stops: Sequence[int] = ()
        self._step_ms, self._goal, self.is_playing = step_ms, 0, False
        self.slider = Slider(f"{noun} so far")
        self.back = IconButton("chevron-left", "One step back", lambda: self.go_to(self.value - 1))
        self.play = IconButton("play", "Play the steps", self.toggle)
        self.forward = IconButton(
            "chevron-right", "One step on", lambda: self.go_to(self.value + 1)
        )
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._tick)
        self.slider.valueChanged.connect(self._moved)
        self.slider.sliderPressed.connect(self.pause)
        self.setLayout(row(self.back, self.play, self.forward, self.slider, spacing=2))
        self.show_steps(0, 0)

    @property
    def value(self) -> int:
        return self.slider.value()

    @property
    def last(self) -> int:
        return self.slider.maximum()

    def show_steps(self, value: float, last: int) -> None:
        """Without a signal. A value past the last step stands for it."""
        self.slider.show_value(round(min(max(value, 0), last)), last)
        self._enable()

    def go_to(self, step: int) -> None:
        self.pause()
        self.slider.setValue(step)

    def advance(self) -> None:
        """While it plays, it skips to where it is going."""
        if self._timer.isActive():
            self.go_to(self._goal)
        else:
            self.play_to(min((s for s in self.stops if s > self.value), default=self.value + 1))

    def retreat(self) -> None:
        self.go_to(max((s for s in self.stops if s < self.value), default=self.value - 1))

    def play_to(self, step: int) -> None:
        self._goal = min(step, self.last)
        self._set_playing(True)
        self._tick()

    def pause(self) -> None:
        self._timer.stop()
        self._set_playing(False)

    def _set_playing(self, is_playing: bool) -> None:
        if is_playing != self.is_playing:
            self.is_playing = is_playing
            self.play.show_icon(*("pause", "Pause") if is_playing else ("play", "Play the steps"))
            self.playing_changed.emit()

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()

    def toggle(self) -> None:
        if self._timer.isActive():
            self.pause()
        elif self.value < self.last:
            self.play_to(self.last)
        else:
            self.go_to(0)
            self._goal = self.last
            self._set_playing(True)
            self._timer.start(self._step_ms)

    def _tick(self) -> None:
        self.slider.setValue(self.value + 1)
        if self.value >= min(self._goal, self.last):
            self.pause()
        else:
            pace = min(self._step_ms, _LONGEST_PLAY_MS // self.last)
            self._timer.start(max(pace, _SHORTEST_STEP_MS))

    def _moved(self, value: int) -> None:
        self._enable()
        self.changed.emit(value)

    def _enable(self) -> None:
        self.back.setEnabled(self.value > 0)
        self.forward.setEnabled(self.value < self.last)
        self.play.setEnabled(self.last > 0)
