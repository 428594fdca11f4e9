"""The cached pictures under the animation, so that a frame costs one copy and the messages."""

import math
import time
from collections.abc import Iterable, Iterator

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from bethelab.caching import cached_property
from bethelab_gui.canvas import painting
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.workspace import Underlay

_SECONDS_AT_A_TIME = 0.015
_SECONDS_OF_REST = 0.06
_MOST_EDGES_AT_ONCE = 600


def smooth_painter(device: QImage) -> QPainter:
    painter = QPainter(device)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    return painter


def blank_image(camera: Camera, ratio: float, *, opaque: bool) -> QImage:
    form = QImage.Format.Format_RGB32 if opaque else QImage.Format.Format_ARGB32_Premultiplied
    image = QImage(round(camera.width * ratio), round(camera.height * ratio), form)
    image.setDevicePixelRatio(ratio)
    if not opaque:
        image.fill(Qt.GlobalColor.transparent)
    return image


class _ModelPicture:
    """One picture by `Look.paint_model`, drawn a slice at a time."""

    def __init__(self, scene: Scene, ratio: float) -> None:
        self.scene, self._ratio, self.finished = scene, ratio, False
        self.asked_at, self.is_slow = time.perf_counter(), False
        self._is_blank = scene.visible.detail is Detail.HEAT_MAP  # until it has drawn a batch
        self._painter = QPainter()
        self._batches: Iterator[None] = scene.look.paint_model(self._painter, scene)

    @cached_property
    def _image(self) -> QImage:
        return blank_image(self.scene.camera, self._ratio, opaque=False)

    def fits(self, scene: Scene, ratio: float) -> bool:
        own = self.scene
        same_model = own.visible is scene.visible and own.graph is scene.graph
        same_style = own.theme == scene.theme and own.layers == scene.layers
        return same_model and same_style and self._ratio == ratio

    def can_stand_in(self, scene: Scene) -> bool:
        own = self.scene
        same_graph = own.geometry.structure is scene.geometry.structure and own.look is scene.look
        return same_graph and 0.4 < scene.camera.scale / own.camera.scale < 2.5

    def draw_more(self) -> None:
        """A small picture is drawn whole, so that it never lags behind a dragged node."""
        visible = self.scene.visible
        is_small = visible.detail > Detail.HEAT_MAP and len(visible.edges) <= _MOST_EDGES_AT_ONCE
        deadline = math.inf if is_small else time.perf_counter() + _SECONDS_AT_A_TIME
        self._painter.begin(self._image)
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        try:
            for _ in self._batches:
                self._is_blank = False
                if time.perf_counter() > deadline:
                    self.is_slow = True
                    return
            self.finished = True
        finally:
            self._painter.end()

    def paint(self, painter: QPainter, camera: Camera) -> None:
        """Stretched to where it belongs, if it was drawn for another camera."""
        if self._is_blank:
            return
        own = self.scene.camera
        corners = (own.to_model(QPointF(0, 0)), own.to_model(QPointF(own.width, own.height)))
        target = QRectF(*(QPointF(*camera.to_screen(corner)) for corner in corners))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        if own == camera:
            painter.drawImage(0, 0, self._image)
        else:
            painter.drawImage(target, self._image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)


class PictureCache:
    """The canvas as an image. While a large model is being drawn, its last picture stands in."""

    def __init__(self) -> None:
        self.latest = QImage()
        self._model: _ModelPicture | None = None
        self._stand_in: _ModelPicture | None = None
        self._stale = True

    @property
    def unfinished(self) -> bool:
        return self._model is not None and not self._model.finished

    @property
    def rest(self) -> float:
        """Seconds until drawing goes on. A slow picture waits for the camera to stand still."""
        model, last = self._model, self._stand_in
        if not (model and last and last.is_slow) or model.scene.camera == last.scene.camera:
            return 0
        return max(model.asked_at + _SECONDS_OF_REST - time.perf_counter(), 0)

    def invalidate(self) -> None:
        self._stale = True

    def picture(
        self,
        scene: Scene,
        ratio: float,
        underlays: Iterable[Underlay],
        overlays: Iterable[Underlay],
    ) -> QImage:
        model = self._advance_model(scene, ratio)
        size = round(scene.camera.width * ratio), round(scene.camera.height * ratio)
        if self.latest.size().toTuple() != size:
            self.latest, self._stale = blank_image(scene.camera, ratio, opaque=True), True
        if self._stale:
            self._stale = False
            with smooth_painter(self.latest) as painter:
                painting.paint_under(painter, scene, underlays)
                model.paint(painter, scene.camera)
                painting.paint_over(painter, scene, overlays)
        return self.latest

    def _advance_model(self, scene: Scene, ratio: float) -> _ModelPicture:
        if self._model is None or not self._model.fits(scene, ratio):
            self._model = _ModelPicture(scene, ratio)
        if self._stand_in and not self._stand_in.can_stand_in(scene):
            self._stand_in = None
        if not (self._model.finished or self.rest):
            self._model.draw_more()
            if self._model.finished:
                self._stand_in = self._model
            self._stale |= self._model.finished or self._stand_in is None
        return self._stand_in or self._model
