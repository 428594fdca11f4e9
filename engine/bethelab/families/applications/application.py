"""What the applications share: a few fields that describe one, and the model made from them."""

import inspect
import zlib
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.families.parameters import Parameter
from bethelab.model import FactorGraph, RunSettings, Structure

WIRING = "edges", "checksum"
"""The keys of a model's record that tell whether it has been rewired since it was built."""
_CHECKSUMS: WeakKeyDictionary[Structure, dict[int, int]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Application(ABC):
    """A problem to solve by BP. Its fields are annotated as a family's parameters are."""

    kind: ClassVar[str]
    look: ClassVar[str] = "board"
    settings: ClassVar[RunSettings]

    def __post_init__(self) -> None:
        for name, field in inspect.signature(type(self)).parameters.items():
            object.__setattr__(self, name, Parameter.of(field).read(getattr(self, name)))

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The number of variables, of their states, and all else that decides the wiring."""

    @abstractmethod
    def _wire(self, graph: FactorGraph) -> None:
        """Add the variables and factors to an empty graph."""

    @abstractmethod
    def _fill(self, graph: FactorGraph) -> None:
        """Set the tables and observations that can change while the `shape` stays."""

    @abstractmethod
    def errors(self, beliefs: Floats) -> float:
        """How wrong the likeliest states are, in the application's own measure."""

    def build(self) -> FactorGraph:
        graph = FactorGraph()
        graph.settings, graph.look = self.settings, self.look
        self._wire(graph)
        edges = graph.structure.edge_count
        graph.application = {"edges": edges, "checksum": _checksum(graph, edges)}
        self.write(graph)
        return graph

    def write(self, graph: FactorGraph) -> None:
        """Make a model of this `shape` stand for this application."""
        self._fill(graph)
        graph.application = {**graph.application, "kind": self.kind, **asdict(self)}

    def fits(self, graph: FactorGraph) -> bool:
        """Whether the variables and factors are still those it built. More factors may follow."""
        (count, states, *_), sizes = self.shape, graph.structure.cardinalities
        edges, checksum = map(graph.application.get, WIRING)
        is_wired = isinstance(edges, int) and checksum == _checksum(graph, edges)
        return is_wired and len(sizes) == count and bool((sizes == states).all())

    @property
    def errors_before(self) -> float | None:
        """The same measure as `errors`, of the data as they came. A puzzle has none."""
        return None

    def guess(self, beliefs: Floats) -> Ints:
        """The likeliest state of each variable."""
        return np.asarray(beliefs.reshape(self.shape[:2]).argmax(axis=1))


class Puzzle(Application):
    """Hard constraints, with some variables given. Its `errors` are the constraints broken."""

    @property
    @abstractmethod
    def observed(self) -> Ints:
        """The state of each variable that is given, and −1 for the others."""

    @abstractmethod
    def clashes(self, observed: Ints) -> Ints:
        """Those variables of a partial assignment that break a constraint with another."""

    @abstractmethod
    def cells(self, observed: Ints) -> Ints:
        """What a partial assignment has put in each cell of the board, from 0, or else −1."""

    @abstractmethod
    def toggled(self, variable: int) -> str:
        """The field `given` after a click on this variable."""

    def filled(self, observed: Ints) -> int:
        return int(np.count_nonzero(self.cells(observed) >= 0))

    def _fill(self, graph: FactorGraph) -> None:
        graph.observe_all(self.observed)


def _checksum(graph: FactorGraph, edges: int) -> int:
    known = _CHECKSUMS.setdefault(graph.structure, {})
    if edges not in known:
        known[edges] = zlib.crc32(graph.structure.edge_variable[:edges].astype("<u4").data)
    return known[edges]
