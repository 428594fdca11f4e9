"""The mouse on the canvas."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip

from bethelab.arrays import Floats
from bethelab_gui.base import text
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.canvas.describing import describe
from bethelab_gui.canvas.gestures import Gesture, Lasso, Link, Move, RubberBand
from bethelab_gui.canvas.looks.look import Drag
from bethelab_gui.canvas.name_box import NameBox
from bethelab_gui.canvas.view import Canvas
from bethelab_gui.document import arranging
from bethelab_gui.document.document import Command

_LEFT = Qt.MouseButton.LeftButton
_FINEST_WHEEL_STEP, _SWIPE_PAUSE_MS = 15, 250  # A notch is 120.
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class Interaction(QObject):
    """The mouse handler. The left button selects, moves and joins, and the others pan."""

    menu_asked = Signal(QPoint)

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.canvas, self.workspace = canvas, canvas.workspace
        self.snapping = False
        self.name_box = NameBox(canvas)
        self._pointer: QPointF | None = None
        self._pressed: QPointF | None = None  # until the pointer has gone far enough for a drag
        self._pressed_part = NO_SELECTION  # Selecting it may change what lies under the pointer.
        self._panning: QPointF | None = None
        self._swipe_ends = 0
        canvas.setMouseTracking(True)
        canvas.installEventFilter(self)
        self.workspace.document.structure_changed.connect(self._forget_gesture)

    @property
    def grid(self) -> float:
        return arranging.GRID if self.snapping else 0.0

    def toggle_snapping(self) -> None:
        self.snapping = not self.snapping

    def pointer(self) -> Floats | None:
        return None if self._pointer is None else self._point(self._pointer)

    def free_spot(self) -> tuple[float, float]:
        """Where a new node goes: at the pointer or else the centre, clear of the others."""
        scene = self.canvas.scene
        if (spot := self.pointer()) is None:
            spot = np.array([scene.camera.x, scene.camera.y])
        taken = scene.geometry.within(spot - 4, spot + 4)
        nodes = scene.geometry.points(taken)
        steps = np.array([(x, y) for x in range(-6, 7) for y in range(-6, 7)]) / 2
        for step in steps[np.argsort(np.hypot(*(steps - [0.02, 0.01]).T))]:
            candidate = arranging.snapped(spot + step, self.grid)
            if len(nodes) == 0 or np.hypot(*(nodes - candidate).T).min() > (
                0.9 if step.any() else 0.35
            ):
                break
        x, y = scene.geometry.position_at(candidate).tolist()
        return x, y

    def escape(self) -> None:
        if gesture := self.canvas.gesture:
            self._forget_gesture()
            gesture.cancel()
        else:
            self.workspace.document.select(NO_SELECTION)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if isinstance(event, QWheelEvent):
            self._scroll(event)
        elif isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.canvas.zoom(1 + event.value(), event.position())
        elif kind == QEvent.Type.Leave:
            self._pointer = self._pointer if QApplication.activePopupWidget() else None
            self.workspace.hover(NO_SELECTION)
        elif isinstance(event, QContextMenuEvent):
            if event.reason() == QContextMenuEvent.Reason.Keyboard:
                self.menu_asked.emit(event.globalPos())
        elif isinstance(event, QHelpEvent) and self.canvas.is_current:
            words = describe(self.canvas.scene, self._part_at(QPointF(event.pos())))
            QToolTip.showText(event.globalPos(), words and text.tooltip(words), self.canvas)
        elif isinstance(event, QMouseEvent) and self.canvas.is_current:
            self._pointer = event.position()
            {
                QEvent.Type.MouseButtonPress: self._press,
                QEvent.Type.MouseButtonRelease: self._release,
                QEvent.Type.MouseButtonDblClick: self._double_click,
            }.get(kind, self._move)(event)
        else:
            return False
        return True

    def _point(self, pixel: QPointF) -> Floats:
        return self.canvas.camera.to_model(pixel)

    def _part_at(self, pixel: QPointF) -> Selection:
        return self.canvas.scene.look.part_at(self.canvas.scene, self._point(pixel))

    def _command_at(self, pixel: QPointF) -> Command | None:
        return self.canvas.scene.look.click_command(self.canvas.scene, pixel)

    def _drag_from(self, node: Selection, pixel: QPointF) -> Drag:
        scene = self.canvas.scene
        return scene.look.drag_from(scene, node, pixel) if node else Drag.SELECT

    def _press(self, event: QMouseEvent) -> None:
        self.canvas.setFocus()
        if self.canvas.gesture:
            return
        here, document = event.position(), self.workspace.document
        if event.button() != _LEFT:
            self._pressed = self._panning = here
        elif self.workspace.lassoing:
            self._pressed, self._pressed_part = here, self._part_at(here)
        elif command := self._command_at(here):
            self.workspace.edit(command)
        else:
            self._pressed, part = here, self._part_at(here)
            self._pressed_part = part
            if event.modifiers() & _ADDING:
                document.select(document.selection.nodes ^ part.nodes)
            elif not (part and document.selection.covers(part)):
                document.select(part)

    def _move(self, event: QMouseEvent) -> None:
        here = event.position()
        if self._pressed is not None and event.buttons():
            if (here - self._pressed).manhattanLength() < 5:
                return
            if self._panning is None:
                self.canvas.fitting &= not self.canvas.scene.look.has_positions
                self.canvas.gesture = self._gesture_from(self._pressed, event.modifiers())
            self._pressed = None
        if self._panning is not None:
            self.canvas.setCursor(Qt.CursorShape.ClosedHandCursor)
            self.canvas.pan(here - self._panning)
            self._panning = here
        elif self.canvas.gesture:
            self.canvas.gesture.move(self.canvas.scene, self._point(here))
            self.canvas.update()
        else:
            self._hover(here)

    def _hover(self, here: QPointF) -> None:
        on_control = self._command_at(here) is not None
        part = NO_SELECTION if on_control else self._part_at(here)
        self.workspace.hover(part)
        if self.workspace.lassoing or self._drag_from(part.nodes, here) is Drag.LINK:
            self.canvas.setCursor(Qt.CursorShape.CrossCursor)
        elif part.nodes:
            self.canvas.setCursor(Qt.CursorShape.OpenHandCursor)
        elif part or on_control:
            self.canvas.setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            self.canvas.unsetCursor()

    def _gesture_from(self, pixel: QPointF, modifiers: Qt.KeyboardModifier) -> Gesture:
        part, selection = self._part_at(pixel).nodes, self.workspace.document.selection.nodes
        start = self.workspace, self.canvas.scene, self._point(pixel)
        if self.workspace.lassoing:
            return Lasso(*start, NO_SELECTION)
        drag = self._drag_from(part, pixel)
        if drag is Drag.SELECT:
            band = Lasso if modifiers & Qt.KeyboardModifier.AltModifier else RubberBand
            return band(*start, selection if modifiers & _ADDING else NO_SELECTION)
        if drag is Drag.LINK:
            return Link(*start, part, self.grid)
        return Move(*start, selection | part, self.grid)

    def _release(self, event: QMouseEvent) -> None:
        gesture, clicked, here = self.canvas.gesture, self._pressed is not None, event.position()
        if gesture and event.button() != _LEFT:
            return
        if gesture:
            gesture.move(self.canvas.scene, self._point(here))
        self._forget_gesture()
        document = self.workspace.document
        if gesture:
            gesture.finish()
        elif clicked and event.button() == Qt.MouseButton.RightButton:
            part = self._part_at(here)
            if not (part and document.selection.covers(part)):
                document.select(part)
            self.menu_asked.emit(event.globalPosition().toPoint())
        elif clicked and event.button() == _LEFT and not event.modifiers() & _ADDING:
            document.select(part := self._pressed_part)
            if part.variable is not None:
                self.workspace.variable_clicked.emit(part.variable)
            elif part.factor is not None:
                self.workspace.factor_clicked.emit(part.factor)

    def _double_click(self, event: QMouseEvent) -> None:
        here, scene = event.position(), self.canvas.scene
        flips = scene.configuration and self._part_at(here).variable is not None
        if event.button() != _LEFT or flips or self._command_at(here):
            self._press(event)
        elif command := scene.look.double_click_command(scene, here):
            self.workspace.edit(command)
        elif (part := self._part_at(here)).message is not None:
            self.workspace.send(part.message)
        elif part:
            self.name_box.open(part.nodes)
        elif command := scene.look.add_command(
            scene, arranging.snapped(self._point(here), self.grid)
        ):
            self.canvas.fitting &= not scene.look.has_positions
            self.workspace.edit(command)

    def _scroll(self, event: QWheelEvent) -> None:
        """A wheel zooms. Two fingers on a touchpad pan, and zoom with Ctrl."""
        if self._is_touchpad(event) and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.canvas.pan(QPointF(event.pixelDelta() or event.angleDelta() / 2))
        else:
            self.canvas.zoom(1.2 ** (event.angleDelta().y() / 120), event.position())

    def _is_touchpad(self, event: QWheelEvent) -> bool:
        """Windows does not say. But a wheel turns in steps, and only now and then do fingers."""
        if event.phase() != Qt.ScrollPhase.NoScrollPhase:
            return True
        turn = event.angleDelta()
        if turn.x() or turn.y() % _FINEST_WHEEL_STEP or event.timestamp() < self._swipe_ends:
            self._swipe_ends = event.timestamp() + _SWIPE_PAUSE_MS
        return event.timestamp() < self._swipe_ends

    def _forget_gesture(self) -> None:
        self.canvas.gesture = self._pressed = self._panning = None
        self.canvas.unsetCursor()
        self.canvas.update()
