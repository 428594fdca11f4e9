"""The canvas widget: it keeps a camera and a scene, and paints them."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QMargins, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from bethelab import FactorGraph
from bethelab.model import FlatGraph
from bethelab_gui.base.jobs import Job
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.canvas.cache import PictureCache
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.flight import Flock
from bethelab_gui.canvas.framing import Framing, framed
from bethelab_gui.canvas.frustration import loops_of
from bethelab_gui.canvas.geometry import Detail, Geometry, Visible, box_around
from bethelab_gui.canvas.gestures import Gesture
from bethelab_gui.canvas.legend import draw_remark
from bethelab_gui.canvas.looks import automatic_look, geometry_of, look_for, look_of
from bethelab_gui.canvas.looks.look import Look
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.canvas.transition import Transition
from bethelab_gui.controls.focus import in_focus
from bethelab_gui.document.document import UNTITLED
from bethelab_gui.workspace import Workspace

_MOST_EDGES_PLACED_AT_ONCE = 30_000
_MOST_EDGES_SEARCHED_AT_ONCE = 2_000
_QUICKEST_FLIGHT = 0.06
_QUICKEST_REMARK = 0.4
_FRAME_MS = 12
_STILL = "No message changes"
_EMPTY = """Double-click to add a variable.
Drag out from its ring to grow a neighbour.
Drag one variable onto another to join them."""
_SYMMETRIC = """Nothing favours any state yet, so every belief is uniform.
Select a variable, then click a state to observe it, or press H for a field."""


class Canvas(QWidget):
    """The widget that shows the open graph in its look."""

    painted = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.gesture: Gesture | None = None
        self.fitting = True  # until the user moves the camera or the graph
        self.framing: Framing = None  # what is fitted
        graph = FactorGraph()
        self.scene = Scene(graph, Visible(geometry_of(graph), Camera(800, 600)), theme())
        self._cache = PictureCache()
        self._automatic: Look | None = None  # chosen when the document opens
        self._transition: Transition | None = None
        self._flock: Flock | None = None
        self._pointing: tuple[object, ...] = ()
        self._placing = Job(workspace.jobs)
        self._searching = Job(workspace.jobs)
        self._searched: FlatGraph | None = None  # a large model whose frustrated loops are known
        self._again = QTimer(self, singleShot=True, interval=0)
        self._again.timeout.connect(self.update)
        self.setAccessibleName("Factor graph")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)  # a repaint as the pointer comes and goes
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(300, 240)
        workspace.document.replaced.connect(self._start_afresh)
        workspace.document.structure_changed.connect(self._forget_framing)
        workspace.document.graph_changed.connect(self._follow_graph)
        workspace.document.selection_changed.connect(self._follow_pointing)
        workspace.answers_changed.connect(self._follow_answers)
        workspace.display_changed.connect(self._follow_answers)
        workspace.pointing_changed.connect(self._follow_pointing)
        workspace.player.controls_changed.connect(self._follow_pointing)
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
        if self.scene.configuration:
            return ""
        is_drawing = self.workspace.document.title == UNTITLED and not theme().presenting
        if not (is_drawing and self.workspace.player.at_end and 0 < graph.factor_count < 100):
            return ""
        states = graph.structure.cardinalities
        uniform = beliefs is not None and np.allclose(beliefs, 1 / np.repeat(states, states))
        return _SYMMETRIC if uniform else ""

    # The camera

    def set_camera(self, camera: Camera, *, fitting: bool = False) -> None:
        self.fitting = fitting
        self._show(replace(self.scene, visible=Visible(self.scene.geometry, camera)))

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        """About this point, or else the selection if that is in view, or else the middle."""
        whole, selection = QRectF(self.rect()), self.workspace.document.selection
        if about is None and selection and self.is_current:
            points = self.scene.geometry.points(selection)
            middle = QPointF(*self.camera.to_screen(points.mean(axis=0)))
            about = middle if whole.contains(middle) else None
        self.set_camera(self.camera.zoomed(factor, whole.center() if about is None else about))

    def pan(self, pixels: QPointF) -> None:
        self.set_camera(self.camera.panned(pixels))

    def fit(self) -> None:
        self.frame(None)

    def frame(self, framing: Framing, *, moving: bool = False) -> None:
        """Keep these parts in view until the user moves the camera. `moving` shows the change."""
        self.framing, self.fitting = framing, True
        if not self.is_current:
            return
        camera = framed(self.scene.geometry, framing, self.width(), self.height())
        if moving and camera != self.camera and self.workspace.player.animated:
            self._transition = Transition(self._cache.latest, self.scene)
        self.set_camera(camera, fitting=True)

    def reveal(self, parts: Selection) -> None:
        """Move the camera if these are out of sight, or too small to make out."""
        if not (parts and self.is_current):
            return
        points = self.scene.geometry.points(parts)
        in_view = self.camera.sees(points, points, -0.25).all()
        if not in_view or (self.scene.visible.detail < Detail.NODES and len(points) < 20):
            largest = max(self.camera.scale, 110)
            self.set_camera(
                self.camera.fitted(*box_around(points), QMargins(20, 50, 20, 30), largest)
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A graph that was wholly in view stays so."""
        resized = replace(self.camera, width=self.width(), height=self.height())
        corners = np.array(self.scene.geometry.box)
        was_whole, is_whole = (c.sees(corners, corners, 0.2).all() for c in (self.camera, resized))
        if self.fitting or (was_whole and not is_whole):
            self.frame(self.framing if self.fitting else None)
        else:
            self.set_camera(resized)

    # Following the workspace

    def _start_afresh(self) -> None:
        self.fitting, self.gesture = True, None
        self._automatic = self._transition = self.framing = None
        self._placing.drop()

    def _forget_framing(self) -> None:
        """Its nodes have other indices now. The camera stays where it is."""
        if self.framing is not None:
            self.framing, self.fitting = None, False

    def _follow_graph(self) -> None:
        graph, shown, automatic = self.workspace.graph, self.scene.graph, self._automatic
        layers = self.workspace.layers

        def place(_: object = None) -> tuple[FactorGraph, Geometry, Look]:
            chosen = automatic or automatic_look(graph)
            return graph, geometry_of(graph, look_for(layers, chosen)), chosen

        look, wanted = self.scene.look, automatic and look_of(graph, look_for(layers, automatic))
        if wanted is look and look.keeps_geometry(shown, graph):
            self._adopt(graph, self.scene.geometry)
        elif graph.structure.edge_count <= _MOST_EDGES_PLACED_AT_ONCE:
            self._placing.drop()
            self._placed(place())
        elif self._placing.task is None:
            if not self.is_current:
                self._show(Scene(shown, self.scene.visible, theme()))
            self._placing.start(place, self._placed)

    def _placed(self, placed: tuple[FactorGraph, Geometry, Look]) -> None:
        graph, geometry, automatic = placed
        if self._automatic and self._is_rearranged(geometry) and self.workspace.player.animated:
            self._transition = Transition(self._cache.latest, self.scene)
        self._automatic = automatic
        self._adopt(graph, geometry)
        if graph is not self.workspace.graph:
            self._follow_graph()

    def _is_rearranged(self, new: Geometry) -> bool:
        """Whether the same graph has taken another look, or most of it has moved, undragged."""
        old = self.scene.geometry
        if old.structure is not new.structure or self.gesture or not len(old.variables):
            return False
        shifts = np.abs(new.variables - old.variables).max(axis=1)
        return old.look is not new.look or bool(np.median(shifts) > 0.5)

    def _adopt(self, graph: FactorGraph, geometry: Geometry) -> None:
        old, visible = self.scene, self.scene.visible
        if geometry is not old.geometry:
            if geometry.look is not old.look:
                self.fitting |= not np.array_equal(geometry.variables, old.geometry.variables)
            fitted = framed(geometry, self.framing, self.width(), self.height())
            visible = Visible(geometry, fitted if self.fitting else old.camera)
        scene = replace(old, graph=graph, visible=visible)
        if geometry.structure is not old.geometry.structure:
            scene = replace(scene, frame=None, exact=None, selection=NO_SELECTION, lit=NO_SELECTION)
            scene, self._transition = replace(scene, configuration=None), None
        self._show(scene)
        self._follow_pointing()
        if self.workspace.settled:
            self._follow_answers()

    def _follow_answers(self) -> None:
        if self.is_current:
            scene = Scene.of(self.workspace, self.scene.visible, theme())
            self._show(replace(scene, graph=self.scene.graph))

    def _follow_pointing(self) -> None:
        """A move of the pointer alone leaves the cached picture as it is."""
        workspace, scene = self.workspace, self.scene
        selection, lit, layers = in_focus(workspace), workspace.lit, workspace.layers
        if self.is_current and (selection, lit, layers) != (
            scene.selection,
            scene.lit,
            scene.layers,
        ):
            self._show(replace(scene, selection=selection, lit=lit, layers=layers))
            if (layers.graph, layers.look) != (scene.layers.graph, scene.layers.look):
                self._follow_graph()
        if self.is_current and workspace.configuration is not self.scene.configuration:
            self._show(replace(self.scene, configuration=workspace.configuration))
        if (painters := (workspace.underlays, workspace.overlays)) != self._pointing:
            self._pointing = painters
            self._cache.invalidate()
        self.update()

    def _follow_flight(self) -> None:
        if self.scene.visible.detail is not Detail.HEAT_MAP:
            self.update()

    def _show(self, scene: Scene) -> None:
        flat = scene.graph.freeze()
        is_large = flat.structure.edge_count > _MOST_EDGES_SEARCHED_AT_ONCE
        if scene.layers.frustration and is_large and flat is not self._searched:
            scene = replace(scene, layers=replace(scene.layers, frustration=False))
            if self._searching.task is None:
                self._searching.start(lambda _: loops_of(flat), partial(self._show_loops, flat))
        self.scene = scene
        self.workspace.player.want_messages(scene.visible.detail is not Detail.HEAT_MAP)
        self._redraw()

    def _show_loops(self, flat: FlatGraph, _: object) -> None:
        self._searched = flat
        self._follow_pointing()

    def _redraw(self) -> None:
        self._cache.invalidate()
        self.update()

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        scene, workspace = self.scene, self.workspace
        under, over = (workspace.underlays, workspace.overlays) if self.is_current else ({}, {})
        picture = self._cache.picture(
            scene, self.devicePixelRatioF(), under.values(), over.values()
        )
        with QPainter(self) as painter:
            painter.drawImage(0, 0, picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.is_current:
                self._paint_live(painter)
            if self._transition:
                self._transition.paint(painter, scene)
        if self._transition and self._transition.finished:
            self._transition = None
        if self._cache.unfinished or self._transition:
            is_drawing = self._cache.unfinished and not self._cache.rest
            self._again.start(0 if is_drawing else _FRAME_MS)
        self.painted.emit()

    def _write_advice(self, painter: QPainter, words: str) -> None:
        middle = words is _EMPTY
        painter.setPen(QColor(theme().muted))
        painter.setFont(theme().font(16 if middle else 13))
        down = Qt.AlignmentFlag.AlignVCenter if middle else Qt.AlignmentFlag.AlignBottom
        flags = down | Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.rect().adjusted(10, 40, -10, -theme().px(20) - 16), flags, words)

    def _paint_live(self, painter: QPainter) -> None:
        scene, player = self.scene, self.workspace.player
        if advice := self.advice:
            self._write_advice(painter, advice)
        if (flight := player.flight) and player.animated and flight.duration > _QUICKEST_FLIGHT:
            flock = self._flock
            if flock is None or flock.frame is not flight.frame or flock.scene is not scene:
                flock = self._flock = scene.look.flock(scene, flight.frame)
            flock.draw(painter, flight.share)
            if flock.is_still and flight.duration > _QUICKEST_REMARK:
                draw_remark(painter, scene, _STILL)
        if self.gesture:
            self.gesture.paint(painter, scene)
            return
        scene.look.paint_pointer(painter, scene, self.workspace.hovered)
        if self.underMouse() or not scene.theme.presenting:
            scene.look.paint_controls(painter, scene)
