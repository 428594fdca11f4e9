"""Bindings, which tie the options that a lesson gives to the controls of a view."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from bethelab_gui.widgets.dial import Dial, Slider
from bethelab_gui.widgets.stepper import Stepper
from bethelab_gui.widgets.table import Table
from bethelab_gui.widgets.ticks import Ticks


@dataclass(frozen=True)
class Binding:
    """How to read an option, and how to set it.

    One that `waits` is set once the view has its whole answer. One with no `get` is an action on
    the model or the run: it keeps the value last given, until another model is opened.
    """

    get: Callable[[], str | float] | None
    put: Callable[[Any], object]
    waits: bool = False


def binding_of(widget: QWidget, words: Sequence[str]) -> Binding:
    """`words` name a combo box's rows. A switch is “no” or “yes”.

    A table's chosen row is counted from 1, with 0 for none. Only it and a stepper signal.
    """
    match widget:
        case QComboBox():
            return Binding(
                lambda: words[widget.currentIndex()],
                _quietly(widget, lambda word: widget.setCurrentIndex(words.index(word))),
            )
        case Ticks():
            return Binding(
                lambda: ",".join(widget.ticked), lambda some: widget.tick(some.split(","))
            )
        case QAbstractButton():
            return Binding(
                lambda: "yes" if widget.isChecked() else "no",
                _quietly(widget, lambda word: widget.setChecked(word == "yes")),
            )
        case QLineEdit():
            return Binding(widget.text, _quietly(widget, widget.setText))
        case QDoubleSpinBox():
            return Binding(widget.value, _quietly(widget, widget.setValue))
        case QSpinBox() | Slider():
            return Binding(
                widget.value,
                _quietly(
                    widget,
                    lambda x: widget.setValue(
                        round(clamped(x, widget.minimum(), widget.maximum()))
                    ),
                ),
            )
        case Dial():
            return Binding(
                lambda: widget.value, lambda x: widget.show_value(clamped(x, *widget.range))
            )
        case Table():
            return Binding(
                lambda: next((row.row() + 1 for row in widget.selectionModel().selectedRows()), 0),
                lambda row: (
                    widget.selectRow(row - 1)
                    if 0 < row <= widget.model().rowCount()
                    else widget.selectionModel().clear()
                ),
                waits=True,
            )
        case Stepper():
            return Binding(
                lambda: widget.value,
                lambda step: widget.go_to(round(clamped(step, 0, widget.last))),
                waits=True,
            )
    raise TypeError(f"a {type(widget).__name__} needs a Binding of its own")


def clamped(value: float, low: float, high: float) -> float:
    return low if math.isnan(value) else min(max(value, low), high)


def _quietly(widget: QWidget, put: Callable[[Any], object]) -> Callable[[Any], None]:
    def put_quietly(value: Any) -> None:
        with QSignalBlocker(widget):
            put(value)

    return put_quietly
