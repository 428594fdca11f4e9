"""The smooth change of β and of a view's sliders, from one beat of a scene to the next."""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from bethelab_gui.analyses import Options
from bethelab_gui.document.commands import set_beta
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab_gui.analyses.view import AnalysisView

_FRAME_MS = 33


class Glide(QObject):
    """Moves the dials as a lecturer's hand would. Each `start` ends the one before."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._show: Callable[[float], None] | None = None
        self._then: Callable[[], object] = lambda: None
        self._started = self._seconds = 0.0
        self._timer = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._timer.timeout.connect(self._tick)
        workspace.document.replaced.connect(self.stop)

    @property
    def is_moving(self) -> bool:
        return self._show is not None

    def start(
        self,
        beta: float,
        view: "AnalysisView | None",
        options: Options,
        seconds: float,
        then: Callable[[], object],
    ) -> None:
        """From the present values to these. Words and counts change at once."""
        workspace, first_beta = self._workspace, self._workspace.graph.beta
        first = view.options() if view else {}
        sliders = {
            key: (float(first[key]), value)
            for key, value in options.items()
            if isinstance(value, float) and first.get(key, value) != value
            if math.isfinite(value + float(first[key]))
        }

        def show(share: float) -> None:
            if view and sliders:
                view.set_options(
                    {**options, **{k: _between(*v, share) for k, v in sliders.items()}}
                )
            if beta != first_beta:
                workspace.drag(set_beta(_between(first_beta, beta, share)))

        self._show, self._then = show, then
        self._started, self._seconds = time.monotonic(), seconds * workspace.player.animated
        if view and not sliders:
            view.set_options(options)
        self._tick() if sliders or beta != first_beta else self.finish()

    def finish(self) -> None:
        """Go to the end at once."""
        if show := self._show:
            show(1.0)
            self._workspace.commit()
            self.stop()
            self._then()

    def stop(self) -> None:
        self._timer.stop()
        self._show = None

    def _tick(self) -> None:
        elapsed = time.monotonic() - self._started
        if self._show and elapsed < self._seconds:
            share = elapsed / self._seconds
            self._show(share * share * (3 - 2 * share))
            self._timer.start()
        else:
            self.finish()


def _between(start: float, stop: float, share: float) -> float:
    return stop if share == 1 else start + share * (stop - start)
