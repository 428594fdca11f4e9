"""Factor graphs to and from networkx."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict
from typing import Any

import networkx as nx
import numpy as np

from bethelab.errors import InputError
from bethelab.formats.parsing.source import naming_place
from bethelab.model import Factor, FactorGraph, Kind, RunSettings, tables
from bethelab.model.packed import as_weights
from bethelab.run.methods import method_of

Attributes = Mapping[str, Any]


def to_networkx(graph: FactorGraph) -> nx.Graph:
    """The bipartite graph of variables and factors, from which `from_networkx` gets all back.

    A variable's node is its name, with `bipartite=0` and `states`. A factor's node is
    `("factor", index)`, with `bipartite=1`, `kind`, `scope`, and `table` or `negated`. Where they
    are set there are also `label`, `observed`, `name` and `pos`, whose y runs up as networkx draws.

    >>> graph = FactorGraph()
    >>> _ = graph.add_variables(["a", "b"]), graph.add_parity(["a", "b"])
    >>> list(to_networkx(graph).edges)
    [('a', ('factor', 0)), ('b', ('factor', 0))]
    """
    network = nx.Graph(beta=graph.beta, settings=asdict(graph.settings))
    network.graph.update(_given(look=graph.look))
    names, observations = graph.names, graph.observations
    for index, name in enumerate(names):
        given = _given(
            label=graph.labels[index],
            observed=observations.get(name),
            pos=_flipped(graph.positions[index]),
        )
        states = graph.state_names[index] or graph.cardinality(index)
        network.add_node(name, bipartite=0, states=states, **given)
    for index in range(graph.factor_count):
        factor, node = graph.factor(index), ("factor", index)
        scope = tuple(names[variable] for variable in factor.scope)
        given = _given(
            table=None if factor.weights is None else factor.weights.copy(),
            negated=factor.negated or None,
            name=graph.factor_names[index],
            pos=_flipped(graph.factor_positions[index]),
        )
        network.add_node(node, bipartite=1, kind=factor.kind.name.lower(), scope=scope, **given)
        network.add_edges_from((node, name) for name in scope)
    return network


def from_networkx(network: nx.Graph) -> FactorGraph:
    """A factor graph from a bipartite graph as `to_networkx` makes it, or from a plain one.

    A node with a `scope` is a factor. Every other is a variable named
    `str(node)`, and may have `states`, a `table`, or an Ising field `h`. An edge between two
    variables has a `table` or an Ising coupling `J`. A table's axes follow a directed edge; on an
    undirected edge, one that is not symmetric needs `scope=(u, v)`.

    >>> ring = nx.cycle_graph(3)
    >>> nx.set_edge_attributes(ring, 0.5, "J")
    >>> from_networkx(ring)
    <FactorGraph: 3 variables, 3 factors>
    """
    graph = FactorGraph()
    factors = {node for node, attributes in network.nodes.items() if "scope" in attributes}
    links = [edge for edge in network.edges(data=True) if factors.isdisjoint(edge[:2])]
    states = _implied_states(network, links)
    for node, attributes in network.nodes.items():
        if node not in factors:
            with naming_place(f"node {node!r}"):
                _add_variable(graph, str(node), attributes, states.get(node, 2))
    for u, v, attributes in links:
        with naming_place(f"edge {(u, v)!r}"):
            _add_link(graph, (u, v), attributes, network.is_directed())
    for node, attributes in network.nodes.items():
        if node in factors:
            with naming_place(f"node {node!r}"):
                _add_factor(graph, attributes, list(nx.all_neighbors(network, node)))
    graph.beta, graph.look = network.graph.get("beta", 1.0), network.graph.get("look")
    try:
        graph.settings = RunSettings(**network.graph.get("settings", {}))
    except TypeError:
        raise InputError("'settings' must map fields of RunSettings to their values") from None
    method_of(graph.settings)
    return graph


def _implied_states(network: nx.Graph, links: list[Any]) -> dict[Hashable, Any]:
    """The states of variables that do not say: as many as their tables have, or spins."""
    implied: dict[Hashable, Any] = {}
    own = [((node,), attributes) for node, attributes in network.nodes.items()]
    for scope, attributes in [*(((u, v), each) for u, v, each in links), *own]:
        if "J" in attributes or "h" in attributes:
            implied |= dict.fromkeys(scope, tables.SPIN_STATES)
        elif "table" in attributes:
            shape = as_weights(attributes["table"]).shape
            for node, count in zip(attributes.get("scope", scope), shape, strict=False):
                implied.setdefault(node, count)
    return implied


def _add_variable(graph: FactorGraph, name: str, attributes: Attributes, implied: Any) -> None:
    graph.add_variable(
        name,
        attributes.get("states", implied),
        position=_flipped(attributes.get("pos")),
        label=None if attributes.get("label") is None else str(attributes["label"]),
    )
    graph.observe(name, attributes.get("observed"))
    if "table" in attributes:
        graph.add_factor([name], attributes["table"])
    if "h" in attributes:
        graph.add_factor([name], tables.field(as_weights(attributes["h"])))


def _add_link(
    graph: FactorGraph, ends: tuple[Hashable, Hashable], attributes: Attributes, directed: bool
) -> None:
    scope = _scope(attributes, list(ends))
    if "table" not in attributes and "J" not in attributes:
        raise InputError("an edge between variables needs a 'table' or a coupling 'J'")
    if "table" in attributes:
        table = as_weights(attributes["table"])
        # networkx does not keep the order in which an undirected edge's ends were given.
        if not (directed or "scope" in attributes or np.array_equal(table, table.T, True)):
            raise InputError("the table is not symmetric, so give the order of its axes as 'scope'")
        graph.add_factor(scope, table)
    if "J" in attributes:
        graph.add_factor(scope, tables.coupling(as_weights(attributes["J"])))


def _add_factor(graph: FactorGraph, attributes: Attributes, neighbours: list[Hashable]) -> None:
    scope = tuple(map(graph.index, _scope(attributes, neighbours)))
    kind = Kind.__members__.get(str(attributes.get("kind", "table")).upper())
    if kind is None or (kind is Kind.TABLE and "table" not in attributes):
        raise InputError("a factor needs a 'table', or the 'kind' 'parity' or 'clause'")
    if kind is Kind.TABLE:
        factor = Factor(kind, scope, as_weights(attributes["table"]))
    else:
        negated = attributes.get("negated", [False] * len(scope))
        factor = Factor(kind, scope, negated=tuple(map(bool, negated)))
    graph.add(factor, name=attributes.get("name"), position=_flipped(attributes.get("pos")))


def _scope(attributes: Attributes, neighbours: list[Hashable]) -> list[str]:
    scope = list(attributes.get("scope", neighbours))
    if set(scope) != set(neighbours):
        raise InputError(f"the scope {scope} does not match the edges, which lead to {neighbours}")
    return [str(node) for node in scope]


def _given(**attributes: object) -> dict[str, object]:
    return {key: value for key, value in attributes.items() if value is not None}


def _flipped(position: Any) -> tuple[float, float] | None:
    if position is None:
        return None
    try:
        x, y = map(float, position)
    except (TypeError, ValueError):
        raise InputError(f"'pos' must be a pair of numbers, not {position!r}") from None
    return None if np.isnan(x) else (x, -y)
