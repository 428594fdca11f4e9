"""Commands that edit a Bayesian network so that it stays one."""

import numpy as np

from bethelab import FactorGraph
from bethelab.model import bayesian, editing
from bethelab.model.graph import Position
from bethelab_gui.base.selection import Selection
from bethelab_gui.document import commands
from bethelab_gui.document.document import Command


def add_node(position: Position, parent: int | None = None) -> Command:
    """A variable that is no or yes, with a uniform table."""

    def change(graph: FactorGraph) -> Selection:
        (name,) = editing.fresh_names(graph, [f"x{graph.variable_count + 1}"])
        variable = graph.add_variable(name, ["no", "yes"], position=position)
        bayesian.add_prior(graph, variable)
        if parent is not None:
            bayesian.add_arrow(graph, parent, variable)
        return Selection.of(variables=variable)

    return Command("Add variable", change)


def add_arrow(parent: int, child: int) -> Command:
    """The child's table is selected, since it is yet to depend on the new parent."""
    return Command(
        "Add arrow", lambda graph: Selection.of(factors=bayesian.add_arrow(graph, parent, child))
    )


def delete_nodes_and_arrows(parts: Selection) -> Command:
    """A variable takes its table along, and its children keep theirs. A message is its arrow."""

    def change(graph: FactorGraph) -> Selection | None:
        edges = parts.messages % max(graph.structure.edge_count, 1)
        if not np.isin(edges, bayesian.BayesianNetwork.of(graph.freeze()).arrows).all():
            return commands.delete_parts(parts).change(graph)
        tables = bayesian.remove_arrows(graph, parts.variables, edges)
        nodes = Selection.of(parts.variables, np.append(parts.factors, tables))
        return commands.delete_parts(nodes).change(graph)

    return Command("Delete", change)
