"""The family or example that a model was built from, so that a lesson can name it in one line."""

from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from bethelab import FactorGraph, families
from bethelab.families import examples
from bethelab.families.parameters import Value
from bethelab.model import Structure

_BY_STRUCTURE: "WeakKeyDictionary[Structure, Recipe]" = WeakKeyDictionary()


class Recipe(NamedTuple):
    """The words that follow `model:` in a lesson, and the parameters that are not defaults."""

    name: str
    parameters: Mapping[str, Value]


def make(name: str, /, **parameters: object) -> FactorGraph:
    """As `families.make`."""
    graph, family = families.make(name, **parameters), families.family(name)
    given = (each for each in family.parameters if each.name in parameters)
    values = ((each, each.read(parameters[each.name])) for each in given)
    changed = {each.name: value for each, value in values if value != each.default}
    _BY_STRUCTURE[graph.structure] = Recipe(family.name, changed)
    return graph


def example(name: str) -> FactorGraph:
    graph = examples.example(name)
    _BY_STRUCTURE[graph.structure] = Recipe(f"example {name}", {})
    return graph


def recipe_of(graph: FactorGraph) -> Recipe | None:
    """Its numbers may have been edited since, but not who is joined to whom."""
    return _BY_STRUCTURE.get(graph.structure)
