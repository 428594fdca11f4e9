"""A spin box for a number that need not be whole."""

from PySide6.QtGui import QValidator
from PySide6.QtWidgets import QDoubleSpinBox

from bethelab import InputError
from bethelab_gui.base import text
from bethelab_gui.base.spreadsheet import read_number


class NumberBox(QDoubleSpinBox):
    """A spin box that takes a decimal point or comma. Qt's drops the one foreign to the locale."""

    def __init__(self, minimum: float, maximum: float) -> None:
        super().__init__(decimals=12, singleStep=0.1)
        self.setRange(minimum, maximum)

    def textFromValue(self, value: float) -> str:
        return text.short(value, 10)

    def valueFromText(self, typed: str) -> float:
        return read_number(typed)

    def validate(self, typed: str, position: int) -> tuple[QValidator.State, str, int]:
        try:
            fits = self.minimum() <= read_number(typed) <= self.maximum()
        except InputError:
            fits = False
        state = QValidator.State.Acceptable if fits else QValidator.State.Intermediate
        return state, typed, position
