"""All that a picture of the graph depends on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bethelab import FactorGraph
from bethelab.analysis.errors import marginal_errors
from bethelab.analysis.notation import Notation
from bethelab.arrays import Floats
from bethelab.caching import cached_property
from bethelab.run.frames import Frame, MessageValues
from bethelab_gui.base.configuration import Configuration
from bethelab_gui.base.layers import DEFAULT_LAYERS, Layers
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import Theme
from bethelab_gui.canvas import shades
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import Geometry, Visible
from bethelab_gui.controls.focus import in_focus
from bethelab_gui.workspace import Colouring, Workspace

if TYPE_CHECKING:
    from bethelab_gui.canvas.looks.look import Look


@dataclass(frozen=True, eq=False)
class Scene:
    """One picture of a graph, frozen. `frame` and `exact` are None until they are known."""

    graph: FactorGraph
    visible: Visible
    theme: Theme
    frame: Frame | None = None
    exact: Floats | None = None
    colouring: Colouring = Colouring.BELIEF
    notation: Notation = Notation.PROBABILITY
    layers: Layers = DEFAULT_LAYERS
    selection: Selection = NO_SELECTION
    lit: Selection = NO_SELECTION
    exact_title: str = "exact"  # or "sampled", where samples stand in for the exact marginals
    configuration: Configuration | None = None

    @classmethod
    def of(cls, workspace: Workspace, visible: Visible, theme: Theme) -> "Scene":
        return cls(
            workspace.graph,
            visible,
            theme,
            workspace.frame,
            workspace.true_marginals,
            workspace.colouring,
            workspace.notation,
            workspace.layers,
            in_focus(workspace),
            workspace.lit,
            exact_title=workspace.truth_title,
            configuration=workspace.configuration,
        )

    @property
    def look(self) -> "Look":
        return self.visible.geometry.look

    @property
    def geometry(self) -> Geometry:
        return self.visible.geometry

    @property
    def camera(self) -> Camera:
        return self.visible.camera

    @property
    def beliefs(self) -> Floats | None:
        return self.frame.beliefs if self.frame else None

    @cached_property
    def variable_shades(self) -> shades.Shades:
        structure, beliefs = self.geometry.structure, self.beliefs
        if self.configuration:
            return shades.of_states(self.configuration.states, self.theme)
        if self.frame is not None and beliefs is not None and self.layers.beliefs:
            if self.colouring is Colouring.BELIEF:
                return shades.of_distributions(beliefs, structure.state_start, self.theme)
            if self.colouring is Colouring.RESIDUAL:
                floor = max(self.graph.settings.tol, 1e-12) * 100
                return shades.of_sizes(self.frame.variable_residuals, self.theme, floor)
            if self.exact is not None:
                errors = marginal_errors(structure.state_start, beliefs, self.exact)
                return shades.of_sizes(errors, self.theme, 1e-6)
        return shades.blank(structure.variable_count, self.theme)

    def message(self, messages: MessageValues, message: int) -> Floats:
        back, edge = divmod(message, self.geometry.structure.edge_count)
        values = messages.to_variable if back else messages.to_factor
        return values[self.geometry.structure.message_of(edge)]
