"""Parsing the words of a request: numbers, states, factors and messages."""

import math
import re

import numpy as np

from bethelab.errors import InputError
from bethelab.formats.parsing.source import quoted
from bethelab.model import FactorGraph


def number(word: str) -> float:
    """A finite number, with either minus sign."""
    try:
        if math.isfinite(value := float(word.replace("−", "-"))):
            return value
    except ValueError:
        pass
    raise InputError(f"{quoted(word)} is not a number such as 0.25 or -3")


def whole_number(word: str) -> int:
    if not re.fullmatch("[0-9]{1,15}", word):
        raise InputError(f"{quoted(word)} is not a whole number, 0 or more")
    return int(word)


def state(graph: FactorGraph, variable: str, word: str) -> int:
    """By its name, in which a hyphen may stand for a minus sign."""
    names = graph.states(variable)
    with_minus = word.replace("-", "−")
    return graph.state_index(variable, with_minus if with_minus in names else word)


def factor(graph: FactorGraph, word: str) -> int:
    """By the name that it was given, or else as f0, f1, … in the model's order."""
    if len(named := np.flatnonzero(graph.factor_names == word)):
        return int(named[0])
    if re.fullmatch("f[0-9]{1,15}", word) and int(word[1:]) < graph.factor_count:
        return int(word[1:])
    raise InputError(f"the model has no variable or factor {quoted(word)}")


def message(graph: FactorGraph, sender: str, receiver: str) -> int:
    """The id of the message between a variable and one of its factors, either way."""
    structure, to_factor = graph.structure, sender in graph
    variable, other = (sender, receiver) if to_factor else (receiver, sender)
    if variable in graph and other not in graph:
        edges = structure.edges_of_variable(graph.index(variable))
        for edge in edges[structure.edge_factor[edges] == factor(graph, other)]:
            return int(edge) + (0 if to_factor else structure.edge_count)
    raise InputError(f"no edge joins {quoted(sender)} and {quoted(receiver)}")
