"""Sending a codeword through a channel, as an edit of the model, which any method can then decode.

Each bit gets one unary factor, the likelihood of what arrived. On the erasure channel that is
flat, and the bits that got through are observed. The factor's name records the bit that was sent
and how, so that the model alone tells which bits a decoder has wrong.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bethelab.arguments import require_whole
from bethelab.arrays import Bools, Floats, Ints
from bethelab.codes.channels import ERASURES, Channel, chance_of_one, channel_named
from bethelab.codes.code import Code
from bethelab.errors import InputError
from bethelab.model import UNOBSERVED, FactorGraph, FlatGraph, Kind
from bethelab.model.variables import Variable
from bethelab.progress import Progress, silent

UNDECIDED = -1
_RECORD = re.compile(r"sent ([01]), (\w+) (\d+(?:\.\d+)?(?:e-\d+)?), word (\d{1,18})")


class NoWord(InputError):
    """The model is a code, but holds no record of a codeword sent through it."""


@dataclass(frozen=True, eq=False)
class Transmission:
    """A word sent. `received` has each bit's likelier value by the channel, or −1 if erased."""

    code: Code
    channel: Channel
    noise: float
    seed: int
    word: Bools
    received: Ints


def send(
    graph: FactorGraph,
    channel: str | Channel,
    noise: float,
    *,
    seed: int = 0,
    progress: Progress = silent,
) -> FactorGraph:
    """A copy of the code with a random codeword sent, in place of any earlier evidence.

    >>> from bethelab.families import hamming
    >>> arrived = transmission_of(send(hamming(), "bec", 1.0))
    >>> arrived.received.tolist(), bool(arrived.code.violated(arrived.word).any())
    ([-1, -1, -1, -1, -1, -1, -1], False)
    """
    channel_named(channel).checked(noise)
    sent = graph.copy()
    transmit(sent, random_codeword(graph, seed, progress), channel, noise, seed)
    return sent


def random_codeword(graph: FactorGraph, seed: int = 0, progress: Progress = silent) -> Bools:
    return Code.of(graph.freeze()).random_word(_random(seed, 0), progress)


def transmit(
    graph: FactorGraph, word: Bools, channel: str | Channel, noise: float, seed: int = 0
) -> None:
    """Edit the graph: this codeword went through the channel. `seed` fixes the noise."""
    channel, code, word = channel_named(channel), Code.of(graph.freeze()), np.asarray(word, bool)
    if word.shape != (code.length,) or code.violated(word).any():
        raise InputError(f"the word must have {code.length:,} bits and satisfy every check")
    ratios = channel.receive(word, noise, _random(seed, 1))
    if channel is ERASURES:
        observed, tables = np.where(ratios == 0, UNOBSERVED, word), np.ones((code.length, 2))
    else:
        observed, tables = np.full(code.length, UNOBSERVED), likelihoods(ratios)
    if (factors := _channel_factors(graph.freeze())) is None:
        if len(others := np.flatnonzero(graph.freeze().kinds == Kind.TABLE)):
            graph.remove(factors=others.tolist())
        factors = np.array(graph.add_factors(np.arange(code.length)[:, None], tables))
    else:
        graph.set_tables(factors, tables)
    graph.observe_all(observed)
    for bit in (0, 1):
        record = f"sent {bit}, {channel.name} {abs(float(noise))!r}, word {seed}"
        graph.rename_factors(factors[word == bit], record)


def likelihoods(ratios: Floats) -> Floats:
    """A table for each bit, scaled to sum to 1."""
    return chance_of_one(np.array([-ratios, ratios])).T


def transmission_of(graph: FactorGraph) -> Transmission:
    """What was sent, and what the model now holds as received."""
    flat = graph.freeze()
    code, factors = Code.of(flat), _channel_factors(flat)
    missing = NoWord("no word has been sent through this code yet")
    if factors is None:
        raise missing
    names = graph.factor_names[factors]
    records = {name: found for name in set(names) if (found := _RECORD.fullmatch(name or ""))}
    settings = {record.groups()[1:] for record in records.values()}
    if len(settings) != 1 or len(records) != len(set(names)):
        raise missing
    word = names == next((name for name, record in records.items() if record[1] == "1"), "")
    if code.violated(word).any():
        raise NoWord("the checks have changed since the word was sent")
    zero, one = _tables(flat, factors).T
    likelier = np.where(zero == one, UNDECIDED, one > zero)
    received = np.where(flat.observed == UNOBSERVED, likelier, flat.observed)
    name, noise, seed = settings.pop()
    channel = channel_named(name)
    return Transmission(code, channel, channel.checked(float(noise)), int(seed), word, received)


def toggle_bits(graph: FactorGraph, bits: Iterable[Variable]) -> None:
    """Edit the graph: erase or restore bits on the erasure channel, and on the others flip them."""
    sent, flat, factors = transmission_of(graph), graph.freeze(), _channel_factors(graph.freeze())
    assert factors is not None
    chosen, observed = np.array([graph.index(bit) for bit in bits], np.int64), flat.observed.copy()
    if sent.channel is ERASURES:
        observed[chosen] = np.where(observed == UNOBSERVED, sent.word, UNOBSERVED)[chosen]
    else:
        graph.set_tables(factors[chosen], _tables(flat, factors[chosen])[:, ::-1])
        observed[chosen] = UNOBSERVED
    graph.observe_all(observed)


def _tables(flat: FlatGraph, factors: Ints) -> Floats:
    return np.asarray(flat.weights[flat.table_start[factors, None] + np.arange(2)])


def _channel_factors(flat: FlatGraph) -> Ints | None:
    """The unary factor of each bit, if each has just one."""
    structure, factors = flat.structure, np.flatnonzero(flat.kinds == Kind.TABLE)
    bits = structure.edge_variable[structure.edge_start[factors]]
    if (np.bincount(bits, minlength=structure.variable_count) != 1).any():
        return None
    return factors[np.argsort(bits, kind="stable")]


def _random(seed: int, purpose: int) -> np.random.Generator:
    require_whole("seed", seed, 0, 10**18 - 1)
    return np.random.default_rng([seed, purpose])
