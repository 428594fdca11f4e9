"""The canvas widget: it keeps a camera and a scene, and paints them."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QMargins, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from bethelab import FactorGraph
from bethelab_gui.base.jobs import Job
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.canvas import marks
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import Detail, Geometry, Visible, box_around
from bethelab_gui.canvas.gestures import Gesture
from bethelab_gui.canvas.layers import Layers
from bethelab_gui.canvas.messages import Flock
from bethelab_gui.canvas.nodes import shows_names
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.controls.focus import in_focus
from bethelab_gui.document.document import UNTITLED
from bethelab_gui.workspace import Workspace

_MOST_EDGES_PLACED_AT_ONCE = 30_000
_QUICKEST_FLIGHT = 0.06
_EMPTY = """Double-click to add a variable.
Drag out from its ring to grow a neighbour.
Drag one variable onto another to join them."""
_SYMMETRIC = """Nothing favours any state yet, so every belief is uniform.
Select a variable, then click a state to observe it, or press H for a field."""


class Canvas(QWidget):
    painted = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.gesture: Gesture | None = None
        self.fitting = True  # until the user moves the camera or the graph
        graph = FactorGraph()
        self.scene = Scene(graph, Visible(Geometry(graph), Camera(800, 600)), theme())
        self._layers = Layers()
        self._flock: Flock | None = None
        self._pointing: tuple[object, object] = (None, None)
        self._placing = Job(workspace.jobs)
        self._again = QTimer(self, singleShot=True, interval=0)
        self._again.timeout.connect(self.update)
        self.setAccessibleName("Factor graph")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(300, 240)
        workspace.document.replaced.connect(self._start_afresh)
        workspace.document.graph_changed.connect(self._follow_graph)
        workspace.document.selection_changed.connect(self._redraw)
        workspace.answers_changed.connect(self._follow_answers)
        workspace.display_changed.connect(self._follow_answers)
        workspace.pointing_changed.connect(self._follow_pointing)
        workspace.player.controls_changed.connect(self._redraw)
        workspace.player.flew.connect(self._follow_flight)
        workspace.reveal_asked.connect(self.reveal)
        appearance().changed.connect(self._follow_answers)

    @property
    def camera(self) -> Camera:
        return self.scene.camera

    @property
    def is_current(self) -> bool:
        """False while a very large graph's new shape is still being placed."""
        return self.scene.geometry.structure is self.workspace.graph.structure

    @property
    def advice(self) -> str:
        """For a drawing that has nothing to show yet."""
        graph, beliefs = self.scene.graph, self.scene.beliefs
        if graph.variable_count + graph.factor_count == 0:
            return _EMPTY
        is_drawing = self.workspace.document.title == UNTITLED and not theme().presenting
        if not (is_drawing and self.workspace.player.at_end and 0 < graph.factor_count < 100):
            return ""
        states = graph.structure.cardinalities
        uniform = beliefs is not None and np.allclose(beliefs, 1 / np.repeat(states, states))
        return _SYMMETRIC if uniform else ""

    # The camera

    def look(self, camera: Camera, *, fitting: bool = False) -> None:
        self.fitting = fitting
        self._show(replace(self.scene, visible=Visible(self.scene.geometry, camera)))

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        """About this point, or else the selection if that is in view, or else the middle."""
        whole, selection = QRectF(self.rect()), self.workspace.document.selection
        if about is None and selection and self.is_current:
            points = self.scene.geometry.points(selection)
            middle = QPointF(*self.camera.to_screen(points.mean(axis=0)))
            about = middle if whole.contains(middle) else None
        self.look(self.camera.zoomed(factor, whole.center() if about is None else about))

    def pan(self, pixels: QPointF) -> None:
        self.look(self.camera.panned(pixels))

    def fit(self) -> None:
        self.look(fitted_camera(self.scene.geometry, self.width(), self.height()), fitting=True)

    def reveal(self, parts: Selection) -> None:
        """Move the camera if these are out of sight, or too small to make out."""
        if not (parts and self.is_current):
            return
        points = self.scene.geometry.points(parts)
        in_view = self.camera.sees(points, points, -0.25).all()
        if not in_view or (self.scene.visible.detail < Detail.NODES and len(points) < 20):
            largest = max(self.camera.scale, 110)
            self.look(self.camera.fitted(*box_around(points), QMargins(20, 50, 20, 30), largest))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A graph that was wholly in view stays so."""
        resized = replace(self.camera, width=self.width(), height=self.height())
        corners = np.array(self.scene.geometry.box)
        was_whole, is_whole = (c.sees(corners, corners, 0.2).all() for c in (self.camera, resized))
        if self.fitting or (was_whole and not is_whole):
            self.fit()
        else:
            self.look(resized)

    # Following the workspace

    def _start_afresh(self) -> None:
        self.fitting, self.gesture = True, None
        self._placing.drop()

    def _follow_graph(self) -> None:
        graph, shown = self.workspace.graph, self.scene.graph
        if _same_places(graph, shown):
            self._adopt(graph, self.scene.geometry)
        elif graph.structure.edge_count <= _MOST_EDGES_PLACED_AT_ONCE:
            self._placing.drop()
            self._adopt(graph, Geometry(graph))
        elif self._placing.task is None:
            if not self.is_current:
                self._show(Scene(shown, self.scene.visible, theme()))
            self._placing.start(lambda _: (graph, Geometry(graph)), self._placed)

    def _placed(self, placed: tuple[FactorGraph, Geometry]) -> None:
        self._adopt(*placed)
        if placed[0] is not self.workspace.graph:
            self._follow_graph()

    def _adopt(self, graph: FactorGraph, geometry: Geometry) -> None:
        old = self.scene
        same_signs = graph.structure is old.graph.structure and np.array_equal(
            graph.freeze().edge_negated, old.graph.freeze().edge_negated
        )
        visible = old.visible
        if geometry is not old.geometry or not same_signs:
            fitted = fitted_camera(geometry, self.width(), self.height())
            visible = Visible(geometry, fitted if self.fitting else old.camera)
        if geometry.structure is old.geometry.structure:
            self._show(replace(old, graph=graph, visible=visible))
        else:
            self._show(Scene(graph, visible, theme(), None, None, old.colouring, old.notation))
        if self.workspace.settled:
            self._follow_answers()

    def _follow_answers(self) -> None:
        if self.is_current:
            scene = Scene.of(self.workspace, self.scene.visible, theme())
            self._show(replace(scene, graph=self.scene.graph))

    def _follow_pointing(self) -> None:
        pointing = self.workspace.lit, self.workspace.underlays
        if pointing != self._pointing:
            self._pointing = pointing
            self._layers.invalidate()
        self.update()

    def _follow_flight(self) -> None:
        if self.scene.visible.detail is not Detail.HEAT_MAP:
            self.update()

    def _show(self, scene: Scene) -> None:
        self.scene = scene
        self.workspace.player.want_messages(scene.visible.detail is not Detail.HEAT_MAP)
        self._redraw()

    def _redraw(self) -> None:
        self._layers.invalidate()
        self.update()

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        scene, workspace = self.scene, self.workspace
        selection, lit = (
            (in_focus(workspace), workspace.lit) if self.is_current else (Selection.of(),) * 2
        )
        underlays = list(workspace.underlays.values()) if self.is_current else []
        picture = self._layers.picture(scene, self.devicePixelRatioF(), selection, lit, underlays)
        with QPainter(self) as painter:
            painter.drawImage(0, 0, picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.is_current:
                self._paint_live(painter, selection)
        if self._layers.unfinished:
            self._again.start()
        self.painted.emit()

    def _paint_live(self, painter: QPainter, selection: Selection) -> None:
        scene, player = self.scene, self.workspace.player
        if advice := self.advice:
            middle = advice is _EMPTY
            painter.setPen(QColor(scene.theme.muted))
            painter.setFont(scene.theme.font(16 if middle else 13))
            down = Qt.AlignmentFlag.AlignVCenter if middle else Qt.AlignmentFlag.AlignBottom
            flags = down | Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(10, 40, -10, -40), flags, advice)
        if (flight := player.flight) and player.animated and flight.duration > _QUICKEST_FLIGHT:
            flock = self._flock
            if flock is None or flock.frame is not flight.frame or flock.scene is not scene:
                flock = self._flock = Flock(scene, flight.frame)
            flock.draw(painter, flight.share)
        if self.gesture:
            self.gesture.paint(painter, scene)
            return
        marks.draw_pointer(painter, scene, self.workspace.hovered, scene.theme.accent)
        if selection.variable is not None:
            marks.draw_state_pills(painter, scene, selection.variable)


def fitted_camera(geometry: Geometry, width: int, height: int) -> Camera:
    """With room for the hint above and the legend below; a small graph leaves space to draw."""
    top = 12 if theme().presenting else min(50, height // 10)
    margins = QMargins(16, top, 16, theme().px(30) + height // 80)
    fewest_units = 1.6 if theme().presenting else 2.7
    largest = (
        max(min(width, height) / fewest_units, 150) if geometry.structure.variable_count else 150
    )
    camera = Camera(width, height).fitted(*geometry.box, margins, largest)
    if shows_names(camera, geometry.structure.variable_count):
        # Seen from afar, the lowest caption needs more than the box's own margin.
        margins.setBottom(margins.bottom() + max(round(theme().px(22) - 0.2 * camera.scale), 0))
        camera = camera.fitted(*geometry.box, margins, largest)
    return camera


def _same_places(one: FactorGraph, other: FactorGraph) -> bool:
    """Graphs share the arrays that an edit left alone."""
    pairs = (one.positions, other.positions), (one.factor_positions, other.factor_positions)
    return one.structure is other.structure and all(
        len(first) == 0 or np.may_share_memory(first, second) for first, second in pairs
    )
