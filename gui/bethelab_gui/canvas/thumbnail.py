"""A small picture of a graph."""

from itertools import islice

from PySide6.QtCore import QMargins
from PySide6.QtGui import QImage

from bethelab import FactorGraph
from bethelab.run.frames import Frame
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas import painting
from bethelab_gui.canvas.cache import blank_image, smooth_painter
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import Geometry, Visible
from bethelab_gui.canvas.scene import Scene

_MOST_BATCHES = 12  # of edges: a denser tangle would look the same, and take too long


def thumbnail(
    graph: FactorGraph,
    geometry: Geometry,
    width: int,
    height: int,
    ratio: float,
    frame: Frame | None = None,
) -> QImage:
    camera = Camera(width, height).fitted(*geometry.box, QMargins(6, 6, 6, 6), 110)
    scene, image = (
        Scene(graph, Visible(geometry, camera), theme(), frame),
        blank_image(camera, ratio, opaque=True),
    )
    with smooth_painter(image) as painter:
        painting.paint_under(painter, scene, ())
        list(islice(scene.look.paint_model(painter, scene), _MOST_BATCHES))
        scene.look.paint_state(painter, scene)
    return image
