"""The undoable edits, one for each gesture. Call those marked `@command` without their graph."""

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
from bethelab_gui.document.document import Command, command

# Building


@command("Add variable")
def add_variable(graph: FactorGraph, position: Position, joined_to: int | None = None) -> Selection:
    """A spin; or, joined to another variable, one with the same states as that."""
    if graph.variable_count == 0:  # What is drawn by hand stays a factor graph.
        graph.look = graph.look or "factors"
    (name,) = editing.fresh_names(graph, [f"x{graph.variable_count + 1}"])
    states = SPIN_STATES if joined_to is None else graph.states(joined_to)
    variable = graph.add_variable(name, states, position=position)
    if joined_to is not None:
        graph.add(presets.default_factor(graph, (joined_to, variable)))
    return Selection.of(variables=variable)


def add_factor(scope: Sequence[int], position: Position | None = None) -> Command:
    return Command(
        "Add field" if len(scope) == 1 else "Add factor",
        lambda graph: Selection.of(
            factors=graph.add(presets.default_factor(graph, tuple(scope)), position=position)
        ),
    )


@command("Add field")
def add_fields(graph: FactorGraph, variables: Ints) -> Selection:
    first, states = graph.factor_count, graph.structure.cardinalities[variables]
    for count in np.unique(states).tolist():
        table = presets.FIELD.table((count,), presets.FIELD.default)
        graph.add_factors(variables[states == count, None], table)
    return Selection.of(factors=np.arange(first, graph.factor_count))


@command("Delete")
def delete_parts(graph: FactorGraph, selection: Selection) -> Selection:
    """Nodes go. A selected message stands for its edge, which is cut."""
    structure = graph.structure
    for edge in (selection.messages % max(structure.edge_count, 1)).tolist():
        editing.detach(graph, structure.edge_factor[edge], structure.edge_variable[edge])
    editing.delete(graph, selection.variables, selection.factors)
    return NO_SELECTION


def paste_graph(excerpt: FactorGraph, shift: Floats, text: str = "Paste") -> Command:
    def change(graph: FactorGraph) -> Selection:
        variables = graph.variable_count + np.arange(excerpt.variable_count)
        factors = graph.factor_count + np.arange(excerpt.factor_count)
        graph.extend(excerpt, editing.fresh_names(graph, excerpt.names))
        graph.move_variables(variables, excerpt.positions + shift)
        graph.move_factors(factors, excerpt.factor_positions + shift)
        return Selection.of(variables, factors)

    return Command(text, change)


@command("Attach variable")
def attach_variables(graph: FactorGraph, factor: int, variables: Sequence[int]) -> Selection:
    for variable in variables:
        editing.attach(graph, factor, variable)
    return Selection.of(factors=factor)


@command("Detach variable")
def detach_variables(graph: FactorGraph, factor: int, variables: Sequence[int]) -> Selection:
    for variable in variables:
        editing.detach(graph, factor, variable)
    return Selection.of(factors=factor)


@command("Rename")
def rename_node(graph: FactorGraph, node: Selection, name: str) -> None:
    if node.variable is not None:
        graph.rename(node.variable, name)
        graph.set_label(node.variable, None)
    else:
        graph.rename_factors(node.factors, name)


# Variables


def observe_state(variables: Sequence[int] | Ints, state: int | None) -> Command:
    def change(graph: FactorGraph) -> None:
        observed = graph.freeze().observed.copy()
        observed[np.asarray(variables, int)] = UNOBSERVED if state is None else state
        graph.observe_all(observed)

    return Command("Clear observation" if state is None else "Observe", change)


@command("Observe")
def toggle_observation(graph: FactorGraph, variable: int, state: int) -> None:
    graph.observe(variable, None if graph.freeze().observed[variable] == state else state)


def add_state(variable: int) -> Command:
    return Command("Add state", lambda graph: editing.add_state(graph, variable))


def remove_state(variable: int, state: int) -> Command:
    return Command("Remove state", lambda graph: editing.remove_state(graph, variable, state))


@command("Name states")
def name_states(graph: FactorGraph, variables: Sequence[int], names: Sequence[str]) -> None:
    for variable in variables:
        editing.name_states(graph, variable, names)


@command("Rename state")
def rename_state(graph: FactorGraph, variable: int, state: int, name: str) -> None:
    names = list(graph.states(variable))
    names[state] = name
    graph.set_states(variable, names)


# Factors


def set_preset(factors: Ints, preset: presets.Preset, value: float, seed: int = 0) -> Command:
    return Command(
        f"Set {preset.symbol or preset.title.lower()}",
        lambda graph: presets.apply(graph, factors, preset, value, seed),
    )


@command("Edit table")
def edit_tables(graph: FactorGraph, factors: Ints, edit: Callable[[Floats], None]) -> None:
    """`edit` writes into the tables, which are stacked along a first axis."""
    tables = np.stack([graph.factor(factor).table() for factor in factors.tolist()])
    edit(tables)
    graph.set_tables(factors, tables)


@command("Make conditional")
def make_conditional(graph: FactorGraph, factors: Sequence[int], child: int | None = None) -> None:
    """With no `child`, each table becomes that of its last variable: the one dragged onto."""
    for factor in factors:
        if scope := graph.factor(factor).scope:
            editing.make_conditional(graph, factor, scope[-1] if child is None else child)


def negate_literal(factor: int, variable: int) -> Command:
    return Command("Flip sign", lambda graph: editing.negate(graph, factor, variable))


@command("Change look", minor=True)
def set_look(graph: FactorGraph, name: str | None) -> None:
    graph.look = name


# The run


@command("Set β", minor=True)
def set_beta(graph: FactorGraph, beta: float) -> None:
    graph.beta = beta


def set_run(**settings: Any) -> Command:
    """The limit on sweeps follows the method, unless the user has chosen another."""

    def change(graph: FactorGraph) -> None:
        old, limit = graph.settings, graph.settings.max_sweeps
        if limit == method_of(old).max_sweeps:
            limit = method_of(replace(old, **settings)).max_sweeps
        graph.settings = replace(replace(old, max_sweeps=limit), **settings)

    words = "Set " + " and ".join(settings).replace("_", " ")
    return Command(words, change, minor="clusters" not in settings)  # those are drawn by hand
