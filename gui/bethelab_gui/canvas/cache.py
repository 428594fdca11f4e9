"""The cached pictures under the animation, so that a frame costs one copy and the glyphs."""

import math
import time
from collections.abc import Iterable, Iterator

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from bethelab_gui.canvas import painting
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.workspace import Underlay

_SECONDS_AT_A_TIME = 0.015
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
        self.scene, self.ratio, self.finished = scene, ratio, False
        self.image = blank_image(scene.camera, ratio, opaque=False)
        self._painter = QPainter()
        self._batches: Iterator[None] = scene.look.paint_model(self._painter, scene)

    def fits(self, scene: Scene, ratio: float) -> bool:
        own = self.scene
        same_model = own.visible is scene.visible and own.graph is scene.graph
        return same_model and (own.theme, own.layers, self.ratio) == (
            scene.theme,
            scene.layers,
            ratio,
        )

    def resembles(self, scene: Scene) -> bool:
        own = self.scene
        return own.geometry.structure is scene.geometry.structure and own.look is scene.look

    def draw_more(self) -> None:
        is_small = len(self.scene.visible.edges) <= _MOST_EDGES_AT_ONCE  # Then it must not lag.
        deadline = math.inf if is_small else time.perf_counter() + _SECONDS_AT_A_TIME
        self._painter.begin(self.image)
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        try:
            self.finished = all(time.perf_counter() < deadline for _ in self._batches)
        finally:
            self._painter.end()

    def paint(self, painter: QPainter, camera: Camera) -> None:
        """Stretched to where it belongs, if it was drawn for another camera."""
        own = self.scene.camera
        corners = (own.to_model(QPointF(0, 0)), own.to_model(QPointF(own.width, own.height)))
        painter.drawImage(QRectF(*(QPointF(*camera.to_screen(c)) for c in corners)), self.image)


class PictureCache:
    """The canvas as an image. While a large model is being drawn, its last picture stands in."""

    def __init__(self) -> None:
        self._model: _ModelPicture | None = None
        self._stand_in: _ModelPicture | None = None
        self._picture = QImage()
        self._stale = True

    @property
    def unfinished(self) -> bool:
        return self._model is not None and not self._model.finished

    @property
    def latest(self) -> QImage:
        return self._picture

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
        if self._picture.size().toTuple() != size:
            self._picture, self._stale = blank_image(scene.camera, ratio, opaque=True), True
        if self._stale:
            self._stale = False
            with smooth_painter(self._picture) as painter:
                painting.paint_under(painter, scene, underlays)
                if model is not None:
                    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                    model.paint(painter, scene.camera)
                    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painting.paint_over(painter, scene, overlays)
        return self._picture

    def _advance_model(self, scene: Scene, ratio: float) -> _ModelPicture | None:
        if scene.visible.detail is Detail.HEAT_MAP:
            self._model = self._stand_in = None
            return None
        if self._model is None or not self._model.fits(scene, ratio):
            self._model = _ModelPicture(scene, ratio)
        if self._stand_in and not self._stand_in.resembles(scene):
            self._stand_in = None
        if not self._model.finished:
            self._model.draw_more()
            if self._model.finished:
                self._stand_in = self._model
            self._stale |= self._model.finished or self._stand_in is None
        return self._stand_in or self._model
