"""The example models that the views offer to open."""

from collections.abc import Callable
from typing import NamedTuple

from bethelab import RunSettings
from bethelab_gui.document import recipes
from bethelab_gui.files.file_actions import FileActions


class ExampleOffer(NamedTuple):
    """A button's caption, and what opens the model."""

    words: str
    open: Callable[[FileActions], object]


def _cold_ferromagnet(files: FileActions) -> None:
    hint = "Two wells and a saddle. Lower β, and they merge into one."
    files.show_model(
        recipes.make("grid", rows=4, columns=4, J=0.7, h=0.01), "A cold ferromagnet", hint
    )


def _two_spins(files: FileActions) -> None:
    hint = "Four configurations. Drag their bars, and try to bring F down to the exact line."
    files.show_model(recipes.make("chain", n=2, J=0.8, h=0.2), "Two spins", hint)


def _torus(files: FileActions) -> None:
    hint = "Each approximation orders at its own mark. The exact curves of 64 spins are smooth."
    files.show_model(recipes.make("torus", rows=8, columns=8, J=0.5), "An 8×8 Ising torus", hint)


def _spin_glass(files: FileActions) -> None:
    graph = recipes.make("grid", rows=3, columns=4, J=1.0, h=0.3, model="spin-glass", seed=591)
    graph.settings = RunSettings(max_product=True, damping=0.5)
    hint = "Max-product settles, but not on the most probable configuration."
    files.show_model(graph, "A small spin glass", hint)


GRID = ExampleOffer("Open a 4×4 Ising grid", lambda files: files.open_example("grid"))
TREE = ExampleOffer("Open a tree", lambda files: files.open_example("tree"))
LOOP = ExampleOffer("Open a model with a loop", lambda files: files.open_example("loop"))
TRIANGLE = ExampleOffer("Open a frustrated triangle", lambda files: files.open_example("triangle"))
NETWORK = ExampleOffer("Open a Bayesian network", lambda files: files.open_example("sprinkler"))
OSCILLATION = ExampleOffer(
    "Open a model that oscillates", lambda files: files.open_example("oscillation")
)
COLD_FERROMAGNET = ExampleOffer("Open a cold ferromagnet", _cold_ferromagnet)
TWO_SPINS = ExampleOffer("Open a model of two spins", _two_spins)
TORUS = ExampleOffer("Open an Ising torus", _torus)
SPIN_GLASS = ExampleOffer("Open a model where max-product fails", _spin_glass)
