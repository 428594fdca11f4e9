"""What the parts of a graph are called on screen."""

import re
from collections.abc import Iterable

import numpy as np

from bethelab import FactorGraph
from bethelab.arrays import Floats
from bethelab_gui.base import text
from bethelab_gui.base.selection import Selection

_MOST_LETTERS = 32
_MOST_LINES = 8


def shown(name: str) -> str:
    """A name for the screen: on one line, and cut short if it is long."""
    return text.clipped(text.pretty(" ".join(name.split())), _MOST_LETTERS)


def node_name(graph: FactorGraph, node: Selection) -> str:
    """A node's name as it was typed, for editing."""
    if node.variable is not None:
        return str(graph.names[node.variable])
    return graph.factor_name(node.factors[0])


def variable(graph: FactorGraph, index: int) -> str:
    return shown(graph.names[index])


def factor(graph: FactorGraph, index: int) -> str:
    return shown(graph.factor_name(index))


def conditional(graph: FactorGraph, scope: tuple[int, ...], child: int) -> str:
    """Such as P(wet | rain, sprinkler)."""
    parents = ", ".join(variable(graph, other) for other in scope if other != child)
    name = variable(graph, child)
    return f"P({name} | {parents})" if parents else f"P({name})"


def by_state(graph: FactorGraph, index: int, values: Floats) -> list[str]:
    """A line for each state of this variable, with its value; of many, the largest."""
    states = np.sort(np.argsort(-values, kind="stable")[:_MOST_LINES]).tolist()
    lines = [f"{shown(graph.state_name(index, s))}:  {text.number(values[s])}" for s in states]
    return [*lines, "…"] if len(values) > _MOST_LINES else lines


def ends(graph: FactorGraph, index: int) -> list[str]:
    """The nodes that a message leaves and reaches."""
    structure = graph.structure
    back, edge = divmod(index, structure.edge_count)
    names = [
        variable(graph, structure.edge_variable[edge]),
        factor(graph, structure.edge_factor[edge]),
    ]
    return names[::-1] if back else names


def message(graph: FactorGraph, index: int) -> str:
    return " → ".join(ends(graph, index))


def subscript(graph: FactorGraph, variables: Iterable[int]) -> str:
    """As in f₁₃ for x1 and x3. Commas part long names, and numbers where there is an x13."""
    names = [" ".join(str(graph.names[index]).split()) for index in variables]
    names = [name[1:] if re.fullmatch(r"x\d+", name) else text.clipped(name, 9) for name in names]
    is_plain = graph.variable_count < 10 and all(len(name) == 1 for name in names)
    return text.clipped(("" if is_plain else ",").join(names), 24)


def states(graph: FactorGraph, chosen: Iterable[tuple[int, int]]) -> list[str]:
    """The names of these variables' states. Spins go by their signs."""
    names = [shown(graph.state_name(*each)) for each in chosen]
    return [name[0] for name in names] if set(names) <= {"−1", "+1"} else names


def configuration(graph: FactorGraph, chosen: Iterable[tuple[int, int]]) -> str:
    """These variables' states, as briefly as they can be told."""
    names = states(graph, chosen)
    return ("\N{THIN SPACE}" if all(len(name) == 1 for name in names) else ", ").join(names)
