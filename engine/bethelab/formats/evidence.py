"""UAI evidence: `n v x v x …`, or in the old syntax the same after a count of samples.

Variables and states are counted from 0, in the model's order.
"""

from itertools import product
from pathlib import Path

import numpy as np

from bethelab.arrays import Ints
from bethelab.errors import InputError
from bethelab.formats.parsing.compression import COMPRESSED_SUFFIXES, plain_name, unpacked
from bethelab.formats.parsing.numbers import Numbers
from bethelab.formats.parsing.source import FilePath, naming_file, text_of
from bethelab.model import FactorGraph, limits
from bethelab.progress import silent


def apply_evidence(graph: FactorGraph, path: FilePath) -> None:
    """Observe what the file says. A bad file leaves the graph as it was."""
    with naming_file(path):
        numbers, pairs = _pairs(path)
        variables = numbers.wholes_at(pairs, "an observed variable", 0, graph.variable_count - 1)
        last_states = graph.structure.cardinalities[variables] - 1
        states = numbers.wholes_at(pairs + 1, "an observed state", 0, last_states)
        observed: dict[int, int] = {}
        for pair, (variable, state) in enumerate(
            zip(variables.tolist(), states.tolist(), strict=True)
        ):
            if observed.setdefault(variable, state) != state:
                raise numbers.error(pairs[pair], f"variable {variable} is observed in two states")
    for variable, state in observed.items():
        graph.observe(variable, state)


def evidence_beside(path: FilePath) -> Path | None:
    """`X.uai.evid` or `X.evid` beside the model `X.uai`, if it observes something.

    Either file may be compressed.
    """
    model = plain_name(path)
    if model.suffix.lower() not in (".uai", ".lg"):
        return None
    stems = dict.fromkeys((model.name, model.stem, Path(path).name))
    for packing, stem in product(("", *COMPRESSED_SUFFIXES), stems):
        candidate = model.with_name(f"{stem}.evid{packing}")
        try:
            if len(_pairs(candidate)[1]):
                return candidate
        except InputError:
            continue
    return None


def _pairs(path: FilePath) -> tuple[Numbers, Ints]:
    """The file's numbers, and the index of each (variable, state) pair among them."""
    numbers = Numbers(text_of(unpacked(path, [".evid"], silent)[0]), silent)
    if not numbers.remaining:
        raise InputError("the file is empty; evidence that observes nothing is written as 0")
    first = numbers.whole("the number of observations", 0, limits.VARIABLES)
    if numbers.remaining != 2 * first:
        if first == 1 and numbers.remaining % 2 == 1:
            first = numbers.whole("the number of observations", 0, limits.VARIABLES)
        elif first > 1 and _holds_samples(numbers, first):
            raise numbers.error(0, f"this holds {first} samples of evidence; keep one of them")
    if numbers.remaining != 2 * first:
        raise numbers.error(
            numbers.position - 1,
            f"a count of {first} needs {2 * first} numbers after it, a variable and its state"
            f" for each observation, but there are {numbers.remaining}",
        )
    return numbers, numbers.position + 2 * np.arange(first)


def _holds_samples(numbers: Numbers, count: int) -> bool:
    at = numbers.position
    for _ in range(count):
        if at >= len(numbers.values) or numbers.values[at] < 0:
            return False
        at += 1 + 2 * int(numbers.values[at])
    return at == len(numbers.values)
