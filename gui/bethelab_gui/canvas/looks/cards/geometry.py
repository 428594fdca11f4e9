"""Where the cards, their tabs and their arrows lie."""

from typing import TYPE_CHECKING

import numpy as np

from bethelab import FactorGraph
from bethelab.arrays import Floats, Ints, place_in_row, starts_of
from bethelab.layout import cards, place_factors
from bethelab.model.bayesian import NO_CHILD, BayesianNetwork
from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import Geometry

if TYPE_CHECKING:
    from bethelab_gui.canvas.looks.look import Look

TAB = 0.11
"""The side of a factor's square."""

_TAB_EDGE = np.array([[-0.5, 0], [-0.25, -0.24], [0, 0]])  # the arc from a card to its own tab
_MARGIN = 0.1
_LANE = 0.062


class CardGeometry(Geometry):
    """The places of the cards. A variable's table and its fields are tabs on its upper rim.

    The edge from a parent to a table is an arrow that ends at the child's card. Any other factor
    stands free. `curves` has a quadratic Bézier curve for each edge, from variable to factor.
    """

    def __init__(self, graph: FactorGraph, look: "Look") -> None:
        structure = graph.structure
        self.network = BayesianNetwork.of(graph.freeze())
        self.sizes = cards.card_sizes(graph)
        self.hosts = self.network.children.copy()  # the card that each factor is a tab of
        unary = np.flatnonzero(structure.arities == 1)
        self.hosts[unary] = structure.edge_variable[structure.edge_start[unary]]
        free = np.flatnonzero(self.hosts == NO_CHILD)

        positions = np.nan_to_num(graph.positions)
        self._shrink = cards.room_for_cards(positions, self.sizes)
        if len(free):
            positions = np.concatenate([positions, np.nan_to_num(place_factors(graph))[free]])
        sizes = np.concatenate([self.sizes, np.full((len(free), 2), TAB)])
        centres = cards.separated(positions / self._shrink, sizes)
        variables, factors = centres[: graph.variable_count], np.empty((graph.factor_count, 2))
        factors[free] = centres[graph.variable_count :]
        self._place_tabs(variables, factors)
        super().__init__(graph, look, variables, factors)

        boxes = self.hosts.copy()
        boxes[free] = graph.variable_count + np.arange(len(free))
        ends = boxes[structure.edge_factor]
        self.is_own = ends == structure.edge_variable  # the edge of a tab to its own card
        self.curves = self.edge_factors[:, None] + _TAB_EDGE
        self.passes_under = np.zeros(structure.edge_count, bool)
        self.curves[~self.is_own], self.passes_under[~self.is_own] = cards.arrow_curves(
            centres, sizes, structure.edge_variable[~self.is_own], ends[~self.is_own]
        )
        self.is_arrow = ~self.is_own & (ends < graph.variable_count)
        self._end_at_tabs()
        self.edge_variables, self.edge_factors = self.curves[:, 0], self.curves[:, 2]
        middles = cards.along(self.curves, 0.5)
        self.edge_low = np.minimum(np.minimum(self.edge_variables, self.edge_factors), middles)
        self.edge_high = np.maximum(np.maximum(self.edge_variables, self.edge_factors), middles)
        self.low, self.high = variables - self.sizes / 2, variables + self.sizes / 2
        if graph.variable_count:
            corners = np.concatenate([self.low, self.high, factors, middles[~self.is_own]])
            self.box = corners.min(axis=0) - _MARGIN, corners.max(axis=0) + _MARGIN

    def _place_tabs(self, variables: Floats, factors: Floats) -> None:
        """From the right corner leftwards, the variable's own table first."""
        tabs = np.flatnonzero(self.hosts != NO_CHILD)
        tabs = tabs[np.lexsort((self.network.children[tabs] == NO_CHILD, self.hosts[tabs]))]
        hosts = self.hosts[tabs]
        factors[tabs] = variables[hosts] + self.sizes[hosts] * [0.5, -0.5] - [TAB, 0.15 * TAB]
        factors[tabs, 0] -= 1.3 * TAB * place_in_row(starts_of(np.bincount(hosts)))

    def _end_at_tabs(self) -> None:
        """An arrow whose head would be hidden by its table's tab ends at that tab."""
        tabs, (_, controls, tips) = self.edge_factors, self.curves.transpose(1, 0, 2)
        backwards = (controls - tips) / np.maximum(np.hypot(*(controls - tips).T), 1e-9)[:, None]
        hidden = self.is_arrow & (np.abs(tips + TAB / 2 * backwards - tabs).max(axis=1) < TAB)
        tips[hidden] = cards.on_rim(tabs[hidden], np.full(2, TAB), controls[hidden])

    def position_at(self, point: Floats) -> Floats:
        return point * self._shrink

    def controls(self, messages: Ints) -> Floats:
        return np.asarray(self.curves[messages % max(self.structure.edge_count, 1), 1])

    def clearances(self, messages: Ints) -> tuple[Floats, Floats]:
        """The curves start and end at the rims already."""
        return np.zeros(len(messages)), np.zeros(len(messages))

    def rests(self, messages: Ints) -> tuple[Floats, Floats, Floats]:
        """Beside the middle of an arrow; or in a row on the upper rim, next to their tab."""
        back, edges = np.divmod(messages, max(self.structure.edge_count, 1))
        chords = self.edge_factors[edges] - self.edge_variables[edges]
        lengths = np.maximum(np.hypot(*chords.T), 1e-9)
        ways = chords / (lengths * (1 - 2 * back))[:, None]
        places = cards.along(self.curves[edges], 0.47) + _LANE * ways[:, ::-1] * [-1, 1]
        own = self.is_own[edges]
        ways[own] = np.outer(1 - 2 * back[own], [1, 0])
        places[own] = self.edge_factors[edges[own]] - np.outer(back[own] + 0.78, [0.27, 0])
        places[own, 1] -= 0.3 * TAB
        return places, ways, lengths

    def within(self, low: Floats, high: Floats) -> Selection:
        """A tab is caught with its card, and not without."""
        caught = super().within(low, high)
        free = caught.factors[self.hosts[caught.factors] == NO_CHILD]
        return Selection.of(caught.variables, free)

    def cards_in_view(self, camera: Camera) -> Ints:
        return np.flatnonzero(camera.sees(self.low, self.high, TAB))

    def state_at(self, variable: int, point: Floats) -> int | None:
        """The state whose row holds this point of the variable's card."""
        row = int((point[1] - self.low[variable, 1] - cards.TITLE) // cards.ROW)
        is_within = abs(point[0] - self.variables[variable, 0]) < self.row_width / 2
        return row if is_within and 0 <= row < self.rows_shown(variable) else None

    def rows_shown(self, variable: int) -> int:
        """Of too many states, the last row stands for the rest."""
        states = int(self.structure.cardinalities[variable])
        return states if states <= cards.MOST_ROWS else cards.MOST_ROWS - 1

    @property
    def row_width(self) -> float:
        return float(self.sizes[0, 0]) - 2 * cards.PADDING
