"""How the canvas is shared between the matrix, the heads along its sides, and the tree."""

from typing import cast

import numpy as np
from PySide6.QtCore import QMargins, QRectF

from bethelab.arrays import Floats, Ints
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.looks.look import canvas_margins
from bethelab_gui.canvas.looks.matrix.geometry import CELL, MatrixGeometry
from bethelab_gui.canvas.scene import Scene

_LARGEST_CELL = 52  # pixels, when fitted
_MOST_OF_WIDTH, _MOST_OF_HEIGHT = 0.56, 0.58
_GAP = 6
_LABELS = 50  # the width of the words to the left of the bands
_SMALLEST_WITH_A_TREE = 260


def _head_sizes(has_priors: bool, scale: float) -> tuple[int, int, int, int]:
    """The heights of the names, the priors and the beliefs, and the width of the rows' heads."""
    px, cell = theme().px, CELL * scale

    def size(cells: float, least: int, most: int) -> int:
        return min(max(round(cells * cell), px(least)), px(most))

    return px(20), size(0.45, 10, 16) + 2 if has_priors else 0, size(1.5, 28, 46), size(0.8, 11, 30)


def _fitted(geometry: MatrixGeometry, room: QRectF) -> tuple[float, Floats, Floats]:
    """The scale at which the matrix fits, and the pixels that its heads and its cells then take."""
    extent, size = geometry.high - geometry.low, np.array([room.width(), room.height()])
    scale, has_priors = theme().px(_LARGEST_CELL) / CELL, bool(geometry.has_prior.any())
    labels = theme().px(_LABELS) if size.sum() > 2 * _SMALLEST_WITH_A_TREE else 0
    for _ in range(3):  # The heads grow with the cells.
        *top, left = _head_sizes(has_priors, scale)
        heads = np.array([max(left, labels), sum(top)]) + _GAP
        scale = min(((size - heads).clip(20) / extent).min(), theme().px(_LARGEST_CELL) / CELL)
    return scale, heads, extent * scale


def share_out(geometry: MatrixGeometry, width: int, height: int) -> tuple[Camera, QRectF, QRectF]:
    """The camera that fits the matrix, the matrix's part of the canvas, and the tree's room.

    The tree stands under a flat matrix, and beside any other. A thumbnail has none.
    """
    whole = QRectF(0, 0, width, height)
    has_tree = min(width, height) >= _SMALLEST_WITH_A_TREE
    margins = canvas_margins(height) if has_tree else QMargins(6, 6, 6, 6)
    inner, pane, tree = whole.marginsRemoved(margins), QRectF(whole), QRectF()
    room = QRectF(inner)
    if has_tree:
        beside = inner.adjusted(0, 0, (_MOST_OF_WIDTH - 1) * inner.width(), 0)
        above = inner.adjusted(0, 0, 0, (_MOST_OF_HEIGHT - 1) * inner.height())
        is_stacked = _fitted(geometry, above)[0] > 1.18 * _fitted(geometry, beside)[0]
        room, tree = above if is_stacked else beside, QRectF(inner)
        across, down = sum(_fitted(geometry, room)[1:], np.zeros(2)).tolist()
        if is_stacked:
            room.setHeight(down)
            pane.setBottom(room.bottom() + theme().px(16))
            tree.setTop(pane.bottom())
        else:
            room.setWidth(max(across, 0.3 * inner.width()))
            pane.setRight(room.right() + 20)
            tree.setLeft(pane.right() + 4)
    scale, heads, cells = _fitted(geometry, room)
    corner = np.array(room.center().toTuple()) + (heads - cells) / 2
    x, y = (geometry.low + (np.array([width, height]) / 2 - corner) / scale).tolist()
    return Camera(width, height, x, y, scale), pane, tree


class MatrixFrame:
    """The matrix as one camera sees it, in pixels. The heads stay in view as the cells scroll.

    `body` holds the cells in view. `names`, `priors` and `beliefs` are the bands above it, and
    `checks` the band to its left.
    """

    def __init__(self, scene: Scene) -> None:
        self.geometry = geometry = cast(MatrixGeometry, scene.geometry)
        self.camera = camera = scene.camera
        size = camera.width, camera.height, theme().scale
        if geometry.rooms is None or geometry.rooms[0] != size:
            geometry.rooms = size, share_out(geometry, camera.width, camera.height)[1:]
        self.pane, self.tree_room = geometry.rooms[1]
        self.pitch = geometry.pitch * camera.scale
        self._corner = camera.to_screen(geometry.low)
        names, priors, beliefs, checks = _head_sizes(bool(geometry.has_prior.any()), camera.scale)
        least = np.array([checks + 4, names + priors + beliefs]) + _GAP + 2
        low = np.rint(np.maximum(self._corner, least))
        limits = self.pane.right(), self.pane.bottom()
        high = np.maximum(np.rint(np.minimum(camera.to_screen(geometry.high), limits)), low)
        (left, top), (width, height) = low.tolist(), (high - low).tolist()
        self.body = QRectF(left, top, width, height)
        self.beliefs = QRectF(left, top - _GAP - beliefs, width, beliefs)
        self.priors = QRectF(left, self.beliefs.top() - priors, width, max(priors - 2, 0))
        self.names = QRectF(left, self.priors.top() - names, width, names)
        self.checks = QRectF(left - _GAP - checks, top, checks, height)
        self._ends = low, high

    def in_view(self, axis: int) -> Ints:
        """The columns for axis 0, or the rows for axis 1; of several on one pixel, one."""
        pixels = np.arange(self._ends[0][axis], self._ends[1][axis]) + 0.5
        lines = np.unique(((pixels - self._corner[axis]) // self.pitch[axis]).astype(np.int64))
        return np.extract((lines >= 0) & (lines < self.geometry.shape[axis]), lines)

    def boxes(
        self, axis: int, lines: Ints, band: QRectF, least: float = 1, gap: float = 0
    ) -> tuple[Floats, Floats]:
        """Where these columns or rows cross a band: at `least` so wide, with a `gap` between."""
        centres = self._corner[axis] + (lines + 0.5) * self.pitch[axis]
        half = max(self.pitch[axis], least) / 2
        low, high = (
            np.tile(corner.toTuple(), (len(lines), 1))
            for corner in (band.topLeft(), band.bottomRight())
        )
        bounds = self._ends[0][axis], self._ends[1][axis]
        low[:, axis] = np.rint(centres - half + gap / 2).clip(*bounds)
        high[:, axis] = np.rint(centres + half - gap / 2).clip(*bounds)
        return low, high
