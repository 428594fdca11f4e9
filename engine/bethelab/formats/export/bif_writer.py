"""Writing a Bayesian network as BIF, with the plain names that other programs' readers need."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np

from bethelab.errors import InputError
from bethelab.formats.export.tables import any_given
from bethelab.model import FactorGraph, RunSettings
from bethelab.model.bayesian import NO_CHILD, BayesianNetwork
from bethelab.progress import Progress

_ROUNDING = 0.02  # of a row's sum, as published tables have it
_KEYWORDS = (
    "default",
    "discrete",
    "network",
    "probability",
    "property",
    "table",
    "type",
    "variable",
)
_NUMBER = re.compile(r"0|[1-9]\d*", re.ASCII)


def write(graph: FactorGraph, progress: Progress) -> Iterator[str]:
    network, names = _network(graph), _identifiers(graph.names)
    states = [_identifiers(graph.states(i), numbers=True) for i in range(graph.variable_count)]
    yield "network unknown {\n}\n"
    for name, own, (x, y) in zip(names, states, 100 * graph.positions, strict=True):
        progress(0.0)
        yield f"variable {name} {{\n  type discrete [ {len(own)} ] {{ {', '.join(own)} }};\n"
        yield "}\n" if np.isnan(x) else f'  property position = "({x:.0f}, {y:.0f})";\n}}\n'
    for child, factor in enumerate(network.tables.tolist()):
        scope = graph.factor(factor).scope
        parents = [variable for variable in scope if variable != child]
        table = np.moveaxis(graph.factor(factor).table(), scope.index(child), -1)
        rows = table.reshape(-1, table.shape[-1])
        if np.abs(np.minimum(rows, 2).sum(axis=1) - 1).max() > _ROUNDING:
            raise _refusal(f"the rows of {graph.factor_name(factor)!r} do not sum to 1")
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        yield f"probability ( {names[child]}{given} ) {{\n"
        for labels, row in zip(itertools.product(*(states[p] for p in parents)), rows, strict=True):
            progress(child / len(names))
            heading = f"({', '.join(labels)})" if parents else "table"
            yield f"  {heading} {', '.join(map(repr, row.tolist()))};\n"
        yield "}\n"


def losses(graph: FactorGraph) -> list[str]:
    listed = [(graph.names, False), *((own, True) for own in set(graph.state_names) if own)]
    dropped = {
        "spelling of names that are not plain words": any(
            _identifiers(words, numbers=numbers) != list(words) for words, numbers in listed
        ),
        "labels": any_given(graph.labels),
        "observations": bool(graph.observations),
        "run settings": graph.settings != RunSettings(),
    }
    return [what for what, is_lost in dropped.items() if is_lost]


def _network(graph: FactorGraph) -> BayesianNetwork:
    if graph.beta != 1:
        raise _refusal(f"β is {graph.beta:g}, not 1")
    network = BayesianNetwork.of(graph.freeze())
    for factor in np.flatnonzero(network.children == NO_CHILD)[:1].tolist():
        raise _refusal(f"{graph.factor_name(factor)!r} is not a table P(variable | parents)")
    for variable in np.flatnonzero(network.tables < 0)[:1]:
        raise _refusal(f"{graph.names[variable]!r} has no table of its own")
    if not network.is_complete:
        raise _refusal("its arrows form a cycle")
    return network


def _refusal(cause: str) -> InputError:
    return InputError(f"BIF holds only Bayesian networks, and here {cause}; save as .uai or .bethe")


def _identifiers(words: Iterable[str], *, numbers: bool = False) -> list[str]:
    """Distinct words of ASCII letters, digits and _. States may also be whole `numbers`.

    >>> _identifiers(["blood pressure", "Größe", "−1", "+1", "table", "x", "x?"])
    ['blood_pressure', 'Gro_e', 'minus1', 'plus1', 'table_', 'x', 'x_']
    """
    found: dict[str, None] = {}
    for word in words:
        plain = re.sub(r"^[-−]", "minus", unicodedata.normalize("NFKD", word)).replace("+", "plus")
        plain = re.sub(r"\W", "_", re.sub("[\u0300-\u036f]", "", plain), flags=re.ASCII)
        if not (plain[:1].isalpha() or (numbers and _NUMBER.fullmatch(plain))):
            plain = f"x{plain}"
        if plain.lower() in _KEYWORDS:
            plain += "_"
        if plain in found:
            stem = plain if plain[0].isalpha() else f"x{plain}"
            candidates = (f"{stem}_{number}" for number in itertools.count(len(found) + 1))
            plain = next(each for each in candidates if each not in found)
        found[plain] = None
    return list(found)
