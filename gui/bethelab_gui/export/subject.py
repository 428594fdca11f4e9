"""The subject of an export: frozen values taken from a window, which is then free to move on."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from bethelab import InputError
from bethelab.bp.steps import Step
from bethelab.run.frames import Curve, Frame
from bethelab.run.interventions import Intervention
from bethelab.run.snapshot import WarmStart
from bethelab.run.timeline import AnyRun
from bethelab.run.verdict import Phase
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.selection import NO_SELECTION
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import Geometry, Visible
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.export.drawing import Drawing
from bethelab_gui.playback.runner import Runner
from bethelab_gui.playback.view_state import ViewState
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab_gui.analyses.view import AnalysisView

_GRAPH_WIDTH, _LOWEST, _TALLEST, _SIDE_MARGIN = 720, 440, 640, 16


@dataclass(frozen=True)
class Subject:
    """What an export is made from: the run's `state`, and the `scene` with what a view drew on it.

    The run began from `start`, and a trace or an animation follows it to the position `stop`.
    `view` is the analysis in front. It alone is live, and must be drawn at once.
    """

    state: ViewState
    scene: Scene
    underlays: tuple[Drawing, ...]
    overlays: tuple[Drawing, ...]
    start: WarmStart | None
    interventions: tuple[Intervention, ...]
    unit: Step
    stop: int
    view: "AnalysisView | None"

    @classmethod
    def of(
        cls,
        workspace: Workspace,
        geometry: Geometry,
        stop: int,
        camera: Camera | None = None,
        view: "AnalysisView | None" = None,
    ) -> "Subject":
        """Without a `camera` the graph is fitted.

        The curve of the run before the last edit is left out, as its model is in no picture.
        """
        state, player = replace(workspace.view_state(), previous_curve=Curve()), workspace.player
        visible = Visible(geometry, camera or _fitted_camera(geometry, state))
        scene = Scene.of(workspace, visible, replace(theme(), canvas=paper()))
        underlays, overlays = (
            tuple(
                Drawing(partial(lambda draw, on: draw(on, scene), draw)) for draw in each.values()
            )
            for each in (workspace.underlays, workspace.overlays)
        )
        run = player.start, player.interventions, player.unit, stop
        return cls(state, scene, underlays, overlays, *run, view)

    def at(self, frame: Frame, curve: Curve) -> "Subject":
        """Another moment of the run. What a view drew belongs to this one, and is left out."""
        is_same = frame.position == self.frame.position
        lower = self.state.lower_free_energy if is_same else None
        state = replace(self.state, frame=frame, curve=curve, lower_free_energy=lower)
        scene = replace(self.scene, frame=frame, selection=NO_SELECTION, lit=NO_SELECTION)
        scene = replace(scene, layers=replace(scene.layers, look=None))
        return replace(self, state=state, scene=scene, underlays=(), overlays=())

    @property
    def frame(self) -> Frame:
        if self.state.frame is None:
            raise InputError(self.state.problem or "the run has not been computed yet")
        return self.state.frame

    @property
    def verdict(self) -> str:
        if (lower := self.state.lower_free_energy) is None:
            return self.frame.verdict.text
        return f"converged, but another fixed point has F = {text.number(lower)}"

    @property
    def is_settled(self) -> bool:
        """Whether the beliefs can stand without the verdict beside them."""
        phase = self.frame.verdict.phase
        return phase in (Phase.EXACT, Phase.CONVERGED) and self.state.lower_free_energy is None

    @property
    def shows_run(self) -> bool:
        """Whether the run's plot is in front, and neither a view nor a message's formula."""
        return not self.view and (self.scene.selection.message is None or not self.frame.bp)

    def replay(self, task: Task) -> AnyRun:
        """The same run again, on a timeline of its own."""
        return Runner(self.state.graph, self.start).ready(self.interventions, task)


def paper() -> str:
    """The background. A light one is white, since the canvas's tint would show on a page."""
    return "#ffffff" if theme().name == "light" else theme().canvas


def _fitted_camera(geometry: Geometry, state: ViewState) -> Camera:
    """A flat graph gets a lower picture. Long names need room at the sides."""
    low, high = geometry.box
    across, down = (high - low).tolist()
    lowest = _LOWEST + 100 if state.plots_residual else _LOWEST
    height = min(max(_GRAPH_WIDTH * down / across + 80, lowest), _TALLEST)
    px = theme().px
    camera = geometry.look.fitted(geometry, px(_GRAPH_WIDTH - 2 * _SIDE_MARGIN), px(height))
    return replace(camera, width=px(_GRAPH_WIDTH))
