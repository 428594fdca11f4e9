"""One small command for each gesture. None of them knows a widget."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bethelab import FactorGraph
from bethelab.arrays import Floats, Ints
from bethelab.model import UNOBSERVED, editing, presets
from bethelab.model.graph import Position
from bethelab.model.tables import SPIN_STATES
from bethelab.run.methods import method_of
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.document.document import Command

# Building


def add_variable(position: Position, joined_to: int | None = None) -> Command:
    """A spin; or, joined to another variable, one with the same states as that."""

    def change(graph: FactorGraph) -> Selection:
        if graph.variable_count == 0:  # What is drawn by hand stays a factor graph.
            graph.look = graph.look or "factors"
        (name,) = editing.fresh_names(graph, [f"x{graph.variable_count + 1}"])
        states = SPIN_STATES if joined_to is None else graph.states(joined_to)
        variable = graph.add_variable(name, states, position=position)
        if joined_to is not None:
            graph.add(presets.default_factor(graph, (joined_to, variable)))
        return Selection.of(variables=variable)

    return Command("Add variable", change)


def add_factor(scope: Sequence[int], position: Position | None = None) -> Command:
    return Command(
        "Add field" if len(scope) == 1 else "Add factor",
        lambda graph: Selection.of(
            factors=graph.add(presets.default_factor(graph, tuple(scope)), position=position)
        ),
    )


def add_fields(variables: Ints) -> Command:
    def change(graph: FactorGraph) -> Selection:
        first, states = graph.factor_count, graph.structure.cardinalities[variables]
        for count in np.unique(states).tolist():
            table = presets.FIELD.table((count,), presets.FIELD.default)
            graph.add_factors(variables[states == count, None], table)
        return Selection.of(factors=np.arange(first, graph.factor_count))

    return Command("Add field", change)


def delete_parts(parts: Selection) -> Command:
    """Nodes go. A selected message stands for its edge, which is cut."""

    def change(graph: FactorGraph) -> Selection:
        structure = graph.structure
        for edge in (parts.messages % max(structure.edge_count, 1)).tolist():
            editing.detach(graph, structure.edge_factor[edge], structure.edge_variable[edge])
        editing.delete(graph, parts.variables, parts.factors)
        return NO_SELECTION

    return Command("Delete", change)


def paste_graph(excerpt: FactorGraph, shift: Floats, text: str = "Paste") -> Command:
    def change(graph: FactorGraph) -> Selection:
        variables = graph.variable_count + np.arange(excerpt.variable_count)
        factors = graph.factor_count + np.arange(excerpt.factor_count)
        graph.extend(excerpt, editing.fresh_names(graph, excerpt.names))
        graph.move_variables(variables, excerpt.positions + shift)
        graph.move_factors(factors, excerpt.factor_positions + shift)
        return Selection.of(variables, factors)

    return Command(text, change)


def attach_variables(factor: int, variables: Sequence[int]) -> Command:
    def change(graph: FactorGraph) -> Selection:
        for variable in variables:
            editing.attach(graph, factor, variable)
        return Selection.of(factors=factor)

    return Command("Attach variable", change)


def detach_variables(factor: int, variables: Sequence[int]) -> Command:
    def change(graph: FactorGraph) -> Selection:
        for variable in variables:
            editing.detach(graph, factor, variable)
        return Selection.of(factors=factor)

    return Command("Detach variable", change)


def rename_node(node: Selection, name: str) -> Command:
    def change(graph: FactorGraph) -> None:
        if node.variable is not None:
            graph.rename(node.variable, name)
            graph.set_label(node.variable, None)
        else:
            graph.rename_factors(node.factors, name)

    return Command("Rename", change)


# Variables


def observe_state(variables: Sequence[int] | Ints, state: int | None) -> Command:
    def change(graph: FactorGraph) -> None:
        observed = graph.freeze().observed.copy()
        observed[np.asarray(variables, int)] = UNOBSERVED if state is None else state
        graph.observe_all(observed)

    return Command("Clear observation" if state is None else "Observe", change)


def toggle_observation(variable: int, state: int) -> Command:
    def change(graph: FactorGraph) -> None:
        graph.observe(variable, None if graph.freeze().observed[variable] == state else state)

    return Command("Observe", change)


def add_state(variable: int) -> Command:
    return Command("Add state", lambda graph: editing.add_state(graph, variable))


def remove_state(variable: int, state: int) -> Command:
    return Command("Remove state", lambda graph: editing.remove_state(graph, variable, state))


def name_states(variables: Sequence[int], names: Sequence[str]) -> Command:
    def change(graph: FactorGraph) -> None:
        for variable in variables:
            editing.name_states(graph, variable, names)

    return Command("Name states", change)


def rename_state(variable: int, state: int, name: str) -> Command:
    def change(graph: FactorGraph) -> None:
        names = list(graph.states(variable))
        names[state] = name
        graph.set_states(variable, names)

    return Command("Rename state", change)


# Factors


def set_preset(factors: Ints, preset: presets.Preset, value: float, seed: int = 0) -> Command:
    return Command(
        f"Set {preset.symbol or preset.title.lower()}",
        lambda graph: presets.apply(graph, factors, preset, value, seed),
    )


def edit_tables(factors: Ints, edit: Callable[[Floats], None]) -> Command:
    """`edit` writes into the tables, which are stacked along a first axis."""

    def change(graph: FactorGraph) -> None:
        tables = np.stack([graph.factor(factor).table() for factor in factors.tolist()])
        edit(tables)
        graph.set_tables(factors, tables)

    return Command("Edit table", change)


def make_conditional(factors: Sequence[int], child: int | None = None) -> Command:
    """With no `child`, each table becomes that of its last variable: the one dragged onto."""

    def change(graph: FactorGraph) -> None:
        for factor in factors:
            if scope := graph.factor(factor).scope:
                editing.make_conditional(graph, factor, scope[-1] if child is None else child)

    return Command("Make conditional", change)


def negate_literal(factor: int, variable: int) -> Command:
    return Command("Flip sign", lambda graph: editing.negate(graph, factor, variable))


def set_look(name: str | None) -> Command:
    def change(graph: FactorGraph) -> None:
        graph.look = name

    return Command("Change look", change, minor=True)


# The run


def set_beta(beta: float) -> Command:
    def change(graph: FactorGraph) -> None:
        graph.beta = beta

    return Command("Set β", change, minor=True)


def set_run(**settings: Any) -> Command:
    """The limit on sweeps follows the method, unless the user has chosen another."""

    def change(graph: FactorGraph) -> None:
        old, limit = graph.settings, graph.settings.max_sweeps
        if limit == method_of(old).max_sweeps:
            limit = method_of(replace(old, **settings)).max_sweeps
        graph.settings = replace(replace(old, max_sweeps=limit), **settings)

    words = "Set " + " and ".join(settings).replace("_", " ")
    return Command(words, change, minor="clusters" not in settings)  # those are drawn by hand
