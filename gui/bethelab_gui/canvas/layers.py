"""The cached pictures under the animation, so that a frame costs one copy and the glyphs."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas import painting
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.legend import draw_legend
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.workspace import Underlay

_SECONDS_AT_A_TIME = 0.015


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


class _Wiring:
    """One picture of the edges, drawn a slice at a time."""

    def __init__(self, scene: Scene, ratio: float) -> None:
        self.scene, self.ratio, self.finished = scene, ratio, False
        self.image = blank_image(scene.camera, ratio, opaque=False)
        self._painter = QPainter()
        self._batches: Iterator[None] = painting.paint_wiring(self._painter, scene)

    def fits(self, scene: Scene, ratio: float) -> bool:
        return self.scene.visible is scene.visible and (self.scene.theme, self.ratio) == (
            scene.theme,
            ratio,
        )

    def draw_more(self) -> None:
        deadline = time.perf_counter() + _SECONDS_AT_A_TIME
        self._painter.begin(self.image)
        try:
            self.finished = all(time.perf_counter() < deadline for _ in self._batches)
        finally:
            self._painter.end()

    def paint(self, painter: QPainter, camera: Camera) -> None:
        """Stretched to where it belongs, if it was drawn for another camera."""
        own = self.scene.camera
        corners = (own.to_model(QPointF(0, 0)), own.to_model(QPointF(own.width, own.height)))
        painter.drawImage(QRectF(*(QPointF(*camera.to_screen(c)) for c in corners)), self.image)


class Layers:
    """Many long edges take a while. Until they are drawn, the last picture of them stands in."""

    def __init__(self) -> None:
        self._wiring: _Wiring | None = None
        self._stand_in: _Wiring | None = None
        self._picture = QImage()
        self._stale = True

    @property
    def unfinished(self) -> bool:
        return self._wiring is not None and not self._wiring.finished

    def invalidate(self) -> None:
        self._stale = True

    def picture(
        self,
        scene: Scene,
        ratio: float,
        selection: Selection,
        lit: Selection,
        underlays: list[Underlay],
    ) -> QImage:
        wiring = self._advance_wiring(scene, ratio)
        size = round(scene.camera.width * ratio), round(scene.camera.height * ratio)
        if self._picture.size().toTuple() != size:
            self._picture, self._stale = blank_image(scene.camera, ratio, opaque=True), True
        if self._stale:
            self._stale = False
            with smooth_painter(self._picture) as painter:
                painting.paint_under(painter, scene, selection, lit, underlays)
                if wiring is not None:
                    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                    wiring.paint(painter, scene.camera)
                    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painting.paint_over(painter, scene, selection)
                draw_legend(painter, scene)
        return self._picture

    def _advance_wiring(self, scene: Scene, ratio: float) -> _Wiring | None:
        if scene.visible.detail is Detail.HEAT_MAP:
            self._wiring = self._stand_in = None
            return None
        if self._wiring is None or not self._wiring.fits(scene, ratio):
            self._wiring = _Wiring(scene, ratio)
        if (
            self._stand_in
            and self._stand_in.scene.geometry.structure is not scene.geometry.structure
        ):
            self._stand_in = None
        if not self._wiring.finished:
            self._wiring.draw_more()
            if self._wiring.finished:
                self._stand_in = self._wiring
            self._stale |= self._wiring.finished or self._stand_in is None
        return self._stand_in or self._wiring
