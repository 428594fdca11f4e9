"""What all the thermodynamics cost beyond ln Z, and how close they come to enumeration."""

from functools import partial

import numpy as np

from benchmarks.timing import heading, race, row, use_one_core
from bethelab import families, thermodynamics
from bethelab.analysis.temperature.density_of_states import density_of_states
from bethelab.run.methods import METHODS

GLASS = {"model": "spin-glass", "h": 0.1}
COSTS = [
    ("exact", "4×4 grid", families.grid(4, 4, h=0.1)),
    ("exact", "16×16 spin glass", families.grid(16, 16, **GLASS)),
    ("exact", "100×100 torus", families.torus(100, 100)),
    ("bp", "100×100 grid", families.grid(100, 100, h=0.1)),
    ("mean-field", "100×100 grid", families.grid(100, 100, h=0.1)),
    ("kikuchi", "10×10 spin glass", families.grid(10, 10, **GLASS)),
]


def worst_error(graph, name):
    """Of U, S and C, relative to the value or to 1, from β = 0 to 30."""
    states, errors = density_of_states(graph), []
    for beta in (0, *np.geomspace(0.01, 30, 15)):
        found, true = thermodynamics(graph, beta=beta, method=name), states.boltzmann(beta)
        for quantity in ("energy", "entropy", "heat_capacity"):
            value = getattr(true, quantity)
            errors.append(abs(getattr(found, quantity) - value) / max(1, abs(value)))
    return float(max(errors))


def main():
    use_one_core()
    heading("Thermodynamics", "method", "model", "ln Z and marginals, ms", "with U, S and C, ms")
    for name, title, graph in COSTS:
        contenders = (
            partial(METHODS[name].solve, graph),
            partial(thermodynamics, graph, method=name),
        )
        row(name, title, *(1000 * seconds for seconds in race(*contenders, repeats=3)))
    heading("Thermodynamics against enumeration", "method", "model", "worst error")
    for name, title, graph in (
        ("exact", "4×5 spin glass", families.grid(4, 5, **GLASS)),
        ("exact", "4×4 torus", families.torus(4, 4)),
        ("bp", "tree of 18", families.random_tree(18, **GLASS)),
        ("kikuchi", "ladder of 16", families.ladder(8, **GLASS)),
    ):
        row(name, title, worst_error(graph, name))


if __name__ == "__main__":
    main()
