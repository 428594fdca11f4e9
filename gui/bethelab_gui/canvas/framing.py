"""The part of a graph that a lesson's camera is to show."""

import numpy as np
from PySide6.QtCore import QMargins, QPointF

from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import Geometry, box_around
from bethelab_gui.canvas.looks.look import canvas_margins

Box = tuple[float, float, float, float]
Framing = Selection | Box | None
"""Some nodes; the left, top, right and bottom of a box in the plane; or the whole graph."""

_CLOSEST = 1200.0


def framed(geometry: Geometry, framing: Framing, width: int, height: int) -> Camera:
    if framing is None:
        return geometry.look.fitted(geometry, width, height)
    camera = Camera(width, height)
    if isinstance(framing, Selection):
        low, high = box_around(geometry.points(framing))
        return camera.fitted(low, high, canvas_margins(height), min(width, height) / 1.6)
    return camera.fitted(np.array(framing[:2]), np.array(framing[2:]), QMargins(), _CLOSEST)


def box_in_view(camera: Camera) -> Box:
    corners = QPointF(0, 0), QPointF(camera.width, camera.height)
    (left, top), (right, bottom) = (camera.to_model(each).tolist() for each in corners)
    return left, top, right, bottom
