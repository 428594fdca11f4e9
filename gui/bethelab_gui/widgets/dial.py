"""Sliders, and the dial: a number that can be dragged or typed."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QStyle, QWidget

from bethelab import InputError
from bethelab_gui.base import text
from bethelab_gui.base.spreadsheet import read_number
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.widgets.basics import entry, label, row


class Slider(QSlider):
    """A slider on which a click goes straight to the spot, and starts a drag from there."""

    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            knob = theme().px(7)
            along, length = round(event.position().x()) - knob, self.width() - 2 * knob
            self.setValue(
                QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), along, length)
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a panel must not edit the model

    def show_value(self, value: int, maximum: int | None = None) -> None:
        self.blockSignals(True)
        if maximum is not None:
            self.setMaximum(maximum)
        if not self.isSliderDown():
            self.setValue(value)
        self.blockSignals(False)


class Dial(QWidget):
    """A slider with a field for its number, which may be typed outside the slider's range.

    `changed` comes for every new value, and `finished` when the drag or the typing is over.
    """

    changed = Signal(float)
    finished = Signal()

    def __init__(self, name: str, low: float, high: float, step: float, tip: str = "") -> None:
        super().__init__()
        self.setToolTip(tip and text.tooltip(tip))
        self.value, self._step = low, step
        self._slider_width = 0
        self.caption = label(name)
        self.slider = Slider(tip or name)
        self.box = entry(tip or name, entered=self._typed)
        self.box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.set_range(low, high)
        self.setLayout(row(self.caption, self.slider, self.box))
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderReleased.connect(self.finished)
        appearance().changed.connect(self._restyle)
        self._restyle()

    def fix_slider_width(self, pixels: int) -> None:
        self._slider_width = pixels
        self._restyle()

    def set_range(self, low: float, high: float) -> None:
        self.slider.blockSignals(True)
        self.slider.setRange(round(low / self._step), round(high / self._step))
        self.slider.setSingleStep(max((self.slider.maximum() - self.slider.minimum()) // 100, 1))
        self.slider.blockSignals(False)

    @property
    def range(self) -> tuple[float, float]:
        return self.slider.minimum() * self._step, self.slider.maximum() * self._step

    def show_value(self, value: float | None) -> None:
        """None for several values at once."""
        self.value = math.nan if value is None else value
        self.box.setText("" if value is None else text.short(value))
        self.box.setCursorPosition(0)
        if value is not None:
            self.slider.show_value(round(min(max(value / self._step, -1e9), 1e9)))

    def _slid(self, steps: int) -> None:
        self._choose(round(steps * self._step, 10))
        if not self.slider.isSliderDown():
            self.finished.emit()

    def _typed(self) -> None:
        try:
            value = read_number(self.box.text())
        except InputError:
            self.show_value(None if math.isnan(self.value) else self.value)
            return
        self._choose(value)
        self.finished.emit()

    def _choose(self, value: float) -> None:
        self.show_value(value)
        self.changed.emit(value)

    def _restyle(self) -> None:
        self.box.setFixedWidth(theme().px(58))
        self.slider.setMinimumWidth(theme().px(36))
        if self._slider_width:
            self.slider.setFixedWidth(self._slider_width)
