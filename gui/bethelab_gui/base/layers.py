"""The layers of the canvas that an analysis view or a lesson scene asks for."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bethelab_gui.canvas.looks.look import Look


class Symbol(Enum):
    """The shape beside an entry of the legend."""

    NONE = auto()
    SQUARE = auto()
    DOT = auto()
    RING = auto()
    TICK = auto()
    LINE = auto()
    DASHES = auto()
    ARROW = auto()  # hollow
    ARROWHEAD = auto()


@dataclass(frozen=True)
class LegendEntry:
    """Words in the canvas's corner. `colour` is "#rrggbb", "#aarrggbb" or a field of `Theme`."""

    words: str
    symbol: Symbol = Symbol.NONE
    colour: str = "text"


@dataclass(frozen=True)
class Layers:
    """What the canvas shows. A layer that is switched off recedes, and can still be clicked.

    Several owners combine by `|`: what any switches off recedes, and what any adds is shown.

    >>> (Layers(beliefs=False) | Layers(frustration=True)) == Layers(False, frustration=True)
    True
    """

    beliefs: bool = True  # rings, tints and exact ticks; else plain outlines
    messages: bool = True  # in flight, and at rest round what is pointed at or selected
    factors: bool = True  # tables, fields, and bonds' sign and strength; else pale wiring
    names: bool = True  # of variables, and those that factors were given
    plot: bool = True  # the run's numbers and curve, beside the canvas
    every_message: bool = False  # at rest on every edge
    every_name: bool = False  # f₀, f₁, … too
    frustration: bool = False
    pairs: bool = False  # each bond's belief, as a ribbon
    graph: bool = False  # nodes and lines, where the automatic look would be cards or a matrix
    look: "Look | None" = None  # a view's own, in place of the model's
    legend: tuple[LegendEntry, ...] = ()  # for the owner's own marks

    def __or__(self, other: "Layers") -> "Layers":
        return Layers(
            beliefs=self.beliefs and other.beliefs,
            messages=self.messages and other.messages,
            factors=self.factors and other.factors,
            names=self.names and other.names,
            plot=self.plot and other.plot,
            every_message=self.every_message or other.every_message,
            every_name=self.every_name or other.every_name,
            frustration=self.frustration or other.frustration,
            pairs=self.pairs or other.pairs,
            graph=self.graph or other.graph,
            look=other.look or self.look,
            legend=self.legend + other.legend,
        )


DEFAULT_LAYERS = Layers()
