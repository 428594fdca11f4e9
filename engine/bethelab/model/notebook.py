"""The HTML tables that a Jupyter notebook shows for a graph."""

from typing import TYPE_CHECKING

from bethelab.markup import MOST_ROWS, cell, escaped, headings, listed, number, table
from bethelab.model.factor import Kind
from bethelab.model.flat import UNOBSERVED

if TYPE_CHECKING:
    from bethelab.model.graph import FactorGraph


def graph_table(graph: "FactorGraph") -> str:
    variables = [_variable(graph, index) for index in range(graph.variable_count)[:MOST_ROWS]]
    factors = [_factor(graph, index) for index in range(graph.factor_count)[:MOST_ROWS]]
    return (
        f"<p><b>Factor graph</b> · variables: {graph.variable_count:,} · factors:"
        f" {graph.factor_count:,} · β = {number(graph.beta, 6)}</p>"
        + table(headings("variable", "states", "observed"), variables, graph.variable_count)
        + table(headings("factor", "scope", "weights"), factors, graph.factor_count)
    )


def _variable(graph: "FactorGraph", index: int) -> str:
    count, state = graph.cardinality(index), graph.freeze().observed[index]
    states = listed((escaped(graph.state_name(index, each)) for each in range(count)), count)
    observed = "" if state == UNOBSERVED else escaped(graph.state_name(index, state))
    return "".join(map(cell, (escaped(graph.names[index]), states, observed)))


def _factor(graph: "FactorGraph", index: int) -> str:
    factor = graph.factor(index)
    names = (escaped(graph.names[variable]) for variable in factor.scope)
    if factor.weights is not None:
        weights = listed((number(each, 4) for each in factor.weights.flat), factor.weights.size)
    elif factor.kind is Kind.PARITY:
        weights = "odd parity" if sum(factor.negated) % 2 else "even parity"
    else:
        literals = zip(factor.negated, names, strict=True)
        names = (f"¬{name}" if negated else name for negated, name in literals)
        weights = "clause"
    scope = listed(names, len(factor.scope))
    return "".join(map(cell, (escaped(graph.factor_name(index)), scope, weights)))
