"""A noisy picture's greys, for the look `pixels`."""

import numpy as np
from PySide6.QtGui import QColor

from bethelab.arrays import Floats
from bethelab.families.applications import Picture, application_of
from bethelab.run.methods import is_max_product
from bethelab_gui.base.layers import LegendEntry
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.canvas.shades import Shades
from bethelab_gui.workspace import Colouring

_GREYS = tuple(QColor(level, level, level) for level in range(256))


def greys(brightness: Floats) -> Shades:
    """From 0 for black to 1 for white, in either theme."""
    return Shades((brightness.ravel().clip(0, 1) * 255 + 0.5).astype(np.uint16), _GREYS)


def picture_in(scene: Scene) -> Picture | None:
    """Unless the colours are to show something other than beliefs."""
    found = application_of(scene.graph)
    return found if isinstance(found, Picture) and scene.colouring is Colouring.BELIEF else None


def picture_shades(scene: Scene, picture: Picture) -> Shades:
    """Until each pixel has heard of its own reading, the noisy picture stands in."""
    if (beliefs := _beliefs(scene)) is None:
        return greys(picture.noisy / (picture.greys - 1))
    if is_max_product(scene.graph.settings):
        return greys(picture.guess(beliefs) / (picture.greys - 1))
    return greys(picture.expected(beliefs))


def picture_entry(scene: Scene) -> LegendEntry:
    if _beliefs(scene) is None:
        return LegendEntry("The noisy picture")
    which = "likeliest" if is_max_product(scene.graph.settings) else "expected"
    return LegendEntry(f"Cleaned: each pixel's {which} grey")


def _beliefs(scene: Scene) -> Floats | None:
    frame = scene.frame
    has_begun = frame is not None and frame.sweeps >= 1
    return scene.beliefs if has_begun and scene.layers.beliefs else None
