"""Decoding a received word by BP, and by the optimal decoder: bitwise MAP."""

from dataclasses import dataclass

import numpy as np

import bethelab
from bethelab.arrays import Floats, Ints
from bethelab.codes.channels import ERASURES
from bethelab.codes.transmission import UNDECIDED, Transmission, transmission_of
from bethelab.errors import InputError
from bethelab.model import FactorGraph
from bethelab.progress import Progress, silent, stage

_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Decoded:
    """A decoder's outcome: 0, 1 or −1 for each bit, the bits at fault, and `violated` factors.

    A check counts as violated only once all its bits are decided. When erased bits are left and
    no check holds just one of them, they are the `stopping_set`, and BP can do no more.
    """

    decisions: Ints
    wrong: Ints
    undecided: Ints
    violated: Ints
    stopping_set: Ints

    @property
    def errors(self) -> int:
        return len(self.wrong) + len(self.undecided)


@dataclass(frozen=True, eq=False)
class DecoderComparison:
    """The word received, and decoded both ways. If `map` is None, `note` says why."""

    received: Decoded
    bp: Decoded
    map: Decoded | None
    note: str


def decisions_of(marginals: Floats, received: Ints) -> Ints:
    """Each bit's likelier value. A tie goes to what was received."""
    lead = marginals[1::2] - marginals[::2]
    return np.where(np.abs(lead) <= _TIE, received, lead > 0)


def assess(sent: Transmission, marginals: Floats | None = None) -> Decoded:
    """Judge marginals, laid end to end, against the word sent; or with none, what arrived."""
    decisions = sent.received if marginals is None else decisions_of(marginals, sent.received)
    code, is_open = sent.code, decisions == UNDECIDED
    violated = code.violated(decisions == 1) & (code.count_at_checks(is_open) == 0)
    is_stuck = sent.channel is ERASURES and code.is_stopping_set(is_open)
    return Decoded(
        decisions,
        np.flatnonzero((decisions != sent.word) & ~is_open),
        np.flatnonzero(is_open),
        code.factors[violated],
        np.flatnonzero(is_open & is_stuck),
    )


def decode(
    graph: FactorGraph, *, max_sweeps: int = 1000, progress: Progress = silent
) -> DecoderComparison:
    """Decode the word in a model from `send`, by parallel BP and by exact marginals."""
    sent = transmission_of(graph)
    bp = bethelab.belief_propagation(
        graph, beta=1, schedule="parallel", max_sweeps=max_sweeps, progress=stage(progress, 0, 0.5)
    )
    best = bethelab.exact(graph, beta=1, progress=stage(progress, 0.5, 1))
    if bethelab.Status.CONTRADICTION in (bp.status, best.status):
        raise InputError("no codeword agrees with what was received")
    optimal = assess(sent, best.marginals.array) if len(best.marginals) else None
    return DecoderComparison(assess(sent), assess(sent, bp.marginals.array), optimal, best.note)
