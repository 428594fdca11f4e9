"""Keyboard focus and Tab order. A one-key shortcut never takes a key that a control needs."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QTabBar,
    QWidget,
)

from bethelab_gui.base.theme import theme

_Key = Qt.Key
_ARROWS = {_Key.Key_Left, _Key.Key_Right, _Key.Key_Up, _Key.Key_Down}
_MOVING = {*_ARROWS, _Key.Key_Home, _Key.Key_End}
_CONTROL_OR_ALT = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
_CLICKER = (_Key.Key_PageUp, _Key.Key_PageDown)
_Standard = QKeySequence.StandardKey
_CLIPBOARD = (_Standard.Copy, _Standard.Cut, _Standard.Paste, _Standard.SelectAll)


class KeyGuard(QObject):
    """Keeps shortcuts from taking the focused control's keys, and sends lost focus `home`."""

    def __init__(self, home: QWidget) -> None:
        super().__init__(home)
        self._home = home

    def follow(self, old: QWidget | None, new: QWidget | None) -> None:
        window = self._home.window()
        lost = new is None and old and window.isActiveWindow() and not window.focusWidget()
        if lost or new is window:
            self._home.setFocus()
        elif new is not None and new.window() is window:
            new.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        is_other_table = isinstance(watched, QAbstractItemView) and watched is not self._home
        if is_other_table and event.key() == _Key.Key_Escape:
            self._home.setFocus()
        elif not self._needs(watched, event):
            return False
        event.accept()
        return True

    def _needs(self, control: QObject, event: QKeyEvent) -> bool:
        key, plain = event.key(), not event.modifiers() & _CONTROL_OR_ALT
        if isinstance(control, QAbstractItemView):
            is_presenter_key = key == _Key.Key_F5 or (key in _CLICKER and theme().presenting)
            return (plain and not is_presenter_key) or any(map(event.matches, _CLIPBOARD))
        if isinstance(control, QLineEdit | QAbstractSpinBox):
            # On many keyboards [ and ] are typed with AltGr or Option.
            is_bracket = event.text() in ("[", "]")
            in_cell = isinstance(_grandparent(control), QAbstractItemView)
            leaves = key == _Key.Key_Escape and (in_cell or control.parent() is self._home)
            return key in _MOVING or is_bracket or leaves
        if key == _Key.Key_Space:
            return plain and isinstance(control, QComboBox | QAbstractButton)
        is_stepped = isinstance(control, QAbstractSlider | QTabBar | QComboBox)
        return plain and key in _MOVING and is_stepped


def finish_typing(window: QWidget) -> None:
    """Enter what stands half typed in a field or a cell, as leaving it would."""
    if isinstance(field := window.focusWidget(), QLineEdit) and field.isModified():
        field.clearFocus()


def tab_stops(region: QWidget) -> list[QWidget]:
    return list(filter(_takes_tab, _focus_chain(region)))


def tab_through(regions: Sequence[QWidget], *, forward: bool) -> bool:
    """Take these regions in turn. Qt's own order is that in which the controls were made.

    Qt also comes here when the control with the focus has just been hidden or disabled.
    """
    window = regions[0].window()
    here = window.focusWidget()
    chain = (widget for region in regions for widget in _focus_chain(region))
    stops = [widget for widget in chain if widget is here or _takes_tab(widget)]
    if here is None or here not in stops or len(stops) == 1:
        return False
    if here.isVisible() and here.isEnabled():
        window.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)  # so that the focus is drawn
    reason = Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason
    stops[(stops.index(here) + (1 if forward else -1)) % len(stops)].setFocus(reason)
    return True


def _focus_chain(region: QWidget) -> Iterator[QWidget]:
    window = region.window()
    widget = window.nextInFocusChain()
    while widget is not None and widget is not window:
        if region.isAncestorOf(widget):
            yield widget
        widget = widget.nextInFocusChain()


def _takes_tab(widget: QWidget) -> bool:
    is_willing = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
    return bool(is_willing) and widget.isVisible() and widget.isEnabled()


def _grandparent(widget: QWidget) -> QWidget | None:
    parent = widget.parentWidget()
    return parent and parent.parentWidget()
