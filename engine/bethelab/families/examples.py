"""Small models that each show one thing."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bethelab.errors import InputError
from bethelab.families import spins
from bethelab.families.applications.maps import map_colouring
from bethelab.families.applications.pictures import picture
from bethelab.families.applications.sudokus import sudoku
from bethelab.families.applications.tracks import tracking
from bethelab.model import FactorGraph, RunSettings, tables


@dataclass(frozen=True)
class Example:
    """A small ready-made model, with a `hint` of one line on what to try."""

    name: str
    title: str
    hint: str
    build: Callable[[], FactorGraph]


def _tree() -> FactorGraph:
    graph = FactorGraph()
    positions = [(0, 0), (0, 1.7), (1, 0.85), (2.3, 0.85), (3.3, 0), (3.3, 1.7), (4.6, 0)]
    for number, position in enumerate(positions, 1):
        graph.add_variable(f"x{number}", tables.SPIN_STATES, position=position)
    for pair in ("x1 x3", "x2 x3", "x3 x4", "x4 x5", "x4 x6", "x5 x7"):
        graph.add_factor(pair.split(), tables.coupling(0.9))
    for name, strength in {"x1": 0.9, "x2": 0.4, "x6": -0.3, "x7": -0.8}.items():
        graph.add_factor([name], tables.field(strength))
    return graph


def _loop() -> FactorGraph:
    graph = _tree()
    graph.add_factor(["x5", "x6"], tables.coupling(0.9))
    return graph


def _triangle() -> FactorGraph:
    graph = spins.complete(3, J=-1.0)
    graph.add_factor(["x1"], tables.field(0.5))
    return graph


def _sprinkler() -> FactorGraph:
    graph = FactorGraph()
    graph.add_variable("sky", ["clear", "cloudy"], position=(0, 0))
    graph.add_variable("sprinkler", ["off", "on"], position=(1.5, -0.9))
    graph.add_variable("rain", ["no", "yes"], position=(1.5, 0.9))
    graph.add_variable("grass", ["dry", "wet"], position=(3.6, 0))
    graph.add_variable("street", ["dry", "wet"], position=(3.6, 1.3))
    graph.add_factor(["sky"], [0.6, 0.4], name="P(sky)")
    graph.add_factor(["sky", "sprinkler"], [[0.45, 0.55], [0.85, 0.15]], name="P(sprinkler | sky)")
    graph.add_factor(["sky", "rain"], [[0.95, 0.05], [0.3, 0.7]], name="P(rain | sky)")
    graph.add_factor(
        ["sprinkler", "rain", "grass"],
        [[[0.97, 0.03], [0.15, 0.85]], [[0.2, 0.8], [0.02, 0.98]]],
        name="P(grass | sprinkler, rain)",
    )
    graph.add_factor(["rain", "street"], [[0.96, 0.04], [0.08, 0.92]], name="P(street | rain)")
    graph.observe("grass", "wet")
    return graph


def _lattice() -> FactorGraph:
    """Just colder than tanh J = 1/3, with weak random fields from which domains grow."""
    graph = spins.grid(100, 100, J=0.37)
    fields = np.random.default_rng(0).normal(0, 0.03, graph.variable_count)
    graph.add_factors(np.arange(graph.variable_count)[:, None], tables.field(fields))
    # Undamped, the two sublattices order apart, which looks like a chessboard. Domain walls creep.
    graph.settings = RunSettings(damping=0.2, tol=1e-6, max_sweeps=20_000)
    return graph


EXAMPLES = [
    Example(
        "tree",
        "A tree",
        "Press Space: on a tree Bethe is exact. Then drag from x5 to x6 to close a loop.",
        _tree,
    ),
    Example(
        "loop",
        "The tree with one loop",
        "One loop opens a gap. Delete the factor between x5 and x6, and it closes.",
        _loop,
    ),
    Example(
        "triangle",
        "A frustrated triangle",
        "Three spins cannot all disagree, but BP cannot tell. Raise β and the gap grows.",
        _triangle,
    ),
    Example(
        "grid",
        "A 4×4 Ising grid",
        "Press Space. Loops make BP too sure: compare with the exact ticks, then lower β.",
        lambda: spins.grid(4, 4, J=0.5, h=0.1),
    ),
    Example(
        "oscillation",
        "Messages that oscillate",
        "Parallel updates flip back and forth for ever. Set the damping to 0.5.",
        lambda: spins.complete(4, J=-1.0, h=0.3),
    ),
    Example(
        "unstable",
        "An unstable fixed point",
        "Uniform messages are a fixed point, but an unstable one. Press N to nudge them.",
        lambda: spins.grid(3, 4, J=1.0),
    ),
    Example(
        "sprinkler",
        "A Bayesian network",
        "The grass is wet. Observe a wet street too, and rain explains the sprinkler away.",
        _sprinkler,
    ),
    Example(
        "lattice",
        "A 100×100 lattice near its transition",
        "Play, and domains grow from weak random fields. Lower β below 0.9 and they melt.",
        _lattice,
    ),
    Example(
        "picture",
        "Clean a picture",
        "Press Space to clean it. Then drag the noise, paint, or drop an image here.",
        picture,
    ),
    Example(
        "tracking",
        "Track a walker",
        "Press Space: on a chain BP is exact. Add the dog, and the loops begin.",
        lambda: tracking(seed=3),
    ),
    Example(
        "sudoku",
        "Solve a Sudoku",
        "Press Space, and the candidates fade. Decimate to finish, or click a digit.",
        lambda: sudoku(seed=20),
    ),
    Example(
        "map",
        "Colour a map",
        "Click a country to colour it, and its neighbours respond. Decimate to finish.",
        map_colouring,
    ),
]


def example(name: str) -> FactorGraph:
    """A fresh copy of the example of this name."""
    for each in EXAMPLES:
        if each.name == name:
            return each.build()
    names = ", ".join(each.name for each in EXAMPLES)
    raise InputError(f"there is no example {name!r}; the examples are {names}")
