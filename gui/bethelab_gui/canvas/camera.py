"""The camera: which part of the plane is in view."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QMargins, QPointF

from bethelab.arrays import Bools, Floats

_SMALLEST_SCALE, _LARGEST_SCALE = 1e-7, 1200.0


@dataclass(frozen=True)
class Camera:
    """A view of the plane: (x, y) is at its centre, with `scale` pixels for each unit."""

    width: int
    height: int
    x: float = 0.0
    y: float = 0.0
    scale: float = 170.0

    @property
    def swell(self) -> float:
        """Seen from afar, nodes shrink less than the distances between them."""
        return min(max(72 / self.scale, 1.0), 1.48)

    @property
    def node_scale(self) -> float:
        """Pixels for each unit of a node's size."""
        return self.scale * self.swell

    @property
    def _origin(self) -> Floats:
        return np.array(
            [self.width / 2 - self.x * self.scale, self.height / 2 - self.y * self.scale]
        )

    def to_screen(self, points: Floats) -> Floats:
        return np.asarray(points * self.scale + self._origin)

    def to_model(self, pixel: QPointF) -> Floats:
        return np.asarray((np.array([pixel.x(), pixel.y()]) - self._origin) / self.scale)

    def sees(self, low: Floats, high: Floats, margin: float) -> Bools:
        """Which boxes, given by their corners, come within `margin` units of the view."""
        across, down = self.width / 2 / self.scale + margin, self.height / 2 / self.scale + margin
        return np.asarray(
            (high[:, 0] > self.x - across)
            & (low[:, 0] < self.x + across)
            & (high[:, 1] > self.y - down)
            & (low[:, 1] < self.y + down)
        )

    def panned(self, pixels: QPointF) -> "Camera":
        return replace(self, x=self.x - pixels.x() / self.scale, y=self.y - pixels.y() / self.scale)

    def zoomed(self, factor: float, about: QPointF) -> "Camera":
        """The point under `about` stays where it is."""
        zoomed = replace(self, scale=min(max(self.scale * factor, _SMALLEST_SCALE), _LARGEST_SCALE))
        shift = self.to_model(about) - zoomed.to_model(about)
        return replace(zoomed, x=self.x + shift[0], y=self.y + shift[1])

    def fitted(self, low: Floats, high: Floats, margins: QMargins, largest: float) -> "Camera":
        """Show this box as large as it fits, but at no more than the `largest` scale."""
        width = max(self.width - margins.left() - margins.right(), 1)
        height = max(self.height - margins.top() - margins.bottom(), 1)
        scale = float(min(width / (high[0] - low[0]), height / (high[1] - low[1]), largest))
        x, y = ((low + high) / 2).tolist()
        offset = QPointF(margins.left() - margins.right(), margins.top() - margins.bottom()) / 2
        return replace(self, x=x, y=y, scale=scale).panned(offset)
