"""What is being exported: a window's state, frozen, so that the window is free to move on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bethelab import InputError
from bethelab.run.frames import Extent, Frame
from bethelab.run.timeline import AnyRun
from bethelab.run.verdict import Phase
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import Geometry
from bethelab_gui.playback.runner import Runner
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab_gui.analyses.view import AnalysisView


@dataclass(frozen=True)
class Subject:
    """A trace or an animation runs from the start to the position `stop`.

    Without a `camera` the graph is fitted. `view` is the analysis in front. `lower` holds the
    position shown, and the F of a fixed point that lies below the one there, if any is known.
    """

    workspace: Workspace
    geometry: Geometry
    stop: int
    camera: Camera | None = None
    view: "AnalysisView | None" = None
    lower: tuple[int, float] | None = None

    def __post_init__(self) -> None:
        """A frozen workspace searches for nothing, so this is kept from the live one."""
        if (energy := self.workspace.lower.free_energy) is not None:
            object.__setattr__(self, "lower", (self.frame.position, energy))

    @property
    def frame(self) -> Frame:
        if self.workspace.frame is None:
            raise InputError(self.workspace.player.problem or "the run has not been computed yet")
        return self.workspace.frame

    @property
    def lower_free_energy(self) -> float | None:
        return self.lower[1] if self.lower and self.lower[0] == self.frame.position else None

    @property
    def verdict(self) -> str:
        if (lower := self.lower_free_energy) is None:
            return self.frame.verdict.text
        return f"converged, but another fixed point has F = {text.number(lower)}"

    @property
    def is_settled(self) -> bool:
        """Whether the beliefs can stand without the verdict beside them."""
        phase = self.frame.verdict.phase
        return phase in (Phase.EXACT, Phase.CONVERGED) and self.lower_free_energy is None

    def replay(self, task: Task) -> AnyRun:
        """The same run again, on a timeline of its own."""
        player = self.workspace.player
        return Runner(self.workspace.graph, player.start).ready(player.nudges, task)


def frozen(live: Workspace) -> Workspace:
    """A workspace that shows the same, computes nothing and never changes by itself.

    It leaves out the curve of the run before the last edit, whose model is in no picture.
    """
    twin = Workspace()
    twin.jobs.close()
    twin.document.replace(live.graph, live.document.title)
    twin.close()
    for name in (
        "notation",
        "colouring",
        "exact_hidden",
        "plots_belief_form",
        "plots_residual",
        "lit",
        "underlays",
    ):
        setattr(twin, name, getattr(live, name))
    for name in ("frame", "problem", "start", "nudges", "unit"):
        setattr(twin.player, name, getattr(live.player, name))
    twin.player.extent = Extent(live.player.sweep_length, curve=live.player.curve)
    for name in ("exact", "band", "cancelled", "is_bayesian_network"):
        setattr(twin.reference, name, getattr(live.reference, name))
    return twin
