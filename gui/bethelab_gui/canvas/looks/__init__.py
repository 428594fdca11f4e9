"""The list of looks, and the choice among them."""

from bethelab import FactorGraph, InputError
from bethelab_gui.base.layers import Layers
from bethelab_gui.canvas.geometry import Geometry
from bethelab_gui.canvas.looks.board.look import BoardLook
from bethelab_gui.canvas.looks.cards.look import CardsLook
from bethelab_gui.canvas.looks.edges import EdgesLook
from bethelab_gui.canvas.looks.factors import FactorsLook
from bethelab_gui.canvas.looks.look import Look
from bethelab_gui.canvas.looks.matrix.look import MatrixLook
from bethelab_gui.canvas.looks.pixels import PixelsLook

FACTORS = FactorsLook()
LOOKS: dict[str, Look] = {
    look.name: look
    for look in (  # A model gets the first that suits it.
        BoardLook(),
        CardsLook(),
        MatrixLook(),
        PixelsLook(),
        EdgesLook(),
        FACTORS,
    )
}


def automatic_look(graph: FactorGraph) -> Look:
    return next(look for look in LOOKS.values() if look.can_show(graph) and look.suits(graph))


def look_of(graph: FactorGraph, automatic: Look | None = None) -> Look:
    """The model's own look, or else the automatic one; the factor graph if that cannot show it.

    An open document passes the `automatic` look that it opened with, so that no edit changes it.
    """
    if automatic and automatic.name not in LOOKS and automatic.can_show(graph):
        return automatic  # a view's own
    look = LOOKS.get(graph.look or "") or automatic or automatic_look(graph)
    return look if look.can_show(graph) else FACTORS


def look_for(layers: Layers, automatic: Look) -> Look:
    """What stands in for the automatic look while these layers are asked for."""
    return layers.look or (FACTORS if layers.graph and not automatic.draws_graph else automatic)


def with_look(graph: FactorGraph, name: str) -> FactorGraph:
    """A copy that is drawn in this look. One that cannot show the model is refused."""
    dressed = graph.copy()
    dressed.look = name
    if not LOOKS[name].can_show(graph):
        raise InputError(f"the look “{name}” needs {LOOKS[name].needs}")
    return dressed


def geometry_of(graph: FactorGraph, automatic: Look | None = None) -> Geometry:
    """Where the graph's parts lie in its look. Any thread can ask."""
    return look_of(graph, automatic).geometry(graph)
