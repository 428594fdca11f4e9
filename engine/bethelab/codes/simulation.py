"""Error rates of finite codes, by sending many words."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from bethelab.arguments import require_whole
from bethelab.arrays import Bools, Floats
from bethelab.bp.messages import SweepRule, UniformMessages
from bethelab.bp.sweeping import NEVER, windows
from bethelab.codes.channels import ERASURES, Channel, channel_named
from bethelab.codes.code import Code
from bethelab.codes.decoding import decisions_of
from bethelab.codes.ensemble import Ensemble, mean_degree
from bethelab.codes.erasures import ErasureDecoder
from bethelab.codes.intervals import interval
from bethelab.codes.transmission import UNDECIDED, likelihoods
from bethelab.errors import InputError
from bethelab.model import FlatGraph, TableStore, limits
from bethelab.progress import Progress, silent, stage
from bethelab.sweeps import grid, run_sweep
from bethelab.sweeps.points import Point, Row

_FIRST_LOOK = 6
_LONG_CODE = 3000  # edges
_MOST_EDGES = 10**6


def error_rates(
    ensemble: Ensemble,
    channel: str | Channel,
    *,
    lengths: Iterable[int],
    noises: Iterable[float],
    words: int = 400,
    decoder: str = "bp",
    max_sweeps: int = 200,
    seed: int = 0,
    on_row: Callable[[Row], object] = lambda row: None,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> list[Row]:
    """One row for each length and noise, from one random code of each length.

    A row has `length`, `noise`, `words`, `failures`, and `word_rate` and `bit_rate`, each with the
    `_low` and `_high` end of its 95% interval. An undecided bit counts as an error. Erasures are
    decoded to the end, and also by `decoder="map"`; otherwise BP stops at a codeword or after
    `max_sweeps`. `on_row`, `scheduler` and `workers` are those of `run_sweep`.
    """
    channel = channel_named(channel)
    ensemble.require_information()
    points = grid(length=lengths, noise=map(channel.checked, noises))
    if decoder not in ("bp", "map"):
        raise InputError(f"decoder must be bp or map, not {decoder!r}")
    if decoder == "map" and channel is not ERASURES:
        raise InputError("long codes can be decoded optimally only on the erasure channel")
    require_whole("words", words, 1)
    require_whole("max_sweeps", max_sweeps, 1)
    require_whole("seed", seed, 0)
    for length in dict.fromkeys(point["length"] for point in points):
        require_whole("a length", length, 1)
        limits.within(_MOST_EDGES, length * mean_degree(ensemble.bits), "edges in one code")
        progress(0.0)
        _model(ensemble, length, seed)  # so that impossible degrees are refused at once
    trial = _Trial(ensemble, channel.name, decoder, words, max_sweeps, seed)
    return run_sweep(
        trial, points, on_row=on_row, scheduler=scheduler, workers=workers, progress=progress
    )


@dataclass(frozen=True)
class _Trial:
    """Sends many words at one point. All are zeros, since by symmetry any codeword fares alike."""

    ensemble: Ensemble
    channel: str
    decoder: str
    words: int
    max_sweeps: int
    seed: int

    def __call__(self, point: Point, progress: Progress) -> Row:
        length, noise, channel = point["length"], point["noise"], channel_named(self.channel)
        flat = _model(self.ensemble, length, self.seed)
        code = Code.of(flat)
        erasures, zeros = ErasureDecoder(code), np.zeros(length, bool)
        random = np.random.default_rng([self.seed, length, int(np.float64(noise).view(np.uint64))])
        failures, total, squares = 0, 0.0, 0.0
        for done in range(self.words):
            report = stage(progress, done / self.words, (done + 1) / self.words)
            report(0.0)
            ratios = channel.receive(zeros, noise, random)
            if channel is not ERASURES:
                errors = _errors_of_bp(flat, code, ratios, self.max_sweeps, report)
            elif self.decoder == "map":
                errors = erasures.undetermined(ratios == 0, report)
            else:
                errors = erasures.stopping_set(ratios == 0)
            share = np.count_nonzero(errors) / length
            failures, total, squares = failures + int(share > 0), total + share, squares + share**2
        row: Row = {"words": self.words, "failures": failures}
        for name, sums in {"word_rate": (failures, failures), "bit_rate": (total, squares)}.items():
            row[name] = sums[0] / self.words
            row[f"{name}_low"], row[f"{name}_high"] = interval(self.words, *sums)
        return row


def _errors_of_bp(
    flat: FlatGraph, code: Code, ratios: Floats, max_sweeps: int, progress: Progress
) -> Bools:
    received = np.where(ratios == 0, UNDECIDED, ratios < 0)
    heard = replace(flat, tables=TableStore.unshared(flat.table_sizes, likelihoods(ratios).ravel()))
    start = UniformMessages(heard, max_product=False)
    intervals, errors = _check_intervals(flat.structure.edge_count, max_sweeps), received != 0
    for messages, _ in windows(
        start, SweepRule("parallel"), intervals, NEVER, partial(progress, 0.0)
    ):
        errors = decisions_of(messages.beliefs(), received) != 0
        if not (errors.any() and code.violated(errors).any()):
            break
    return np.asarray(errors)


def _check_intervals(edge_count: int, max_sweeps: int) -> Iterator[int]:
    """The sweeps between checks for a codeword. On a short code a check costs many sweeps."""
    sweeps, wait, growth = 0, _FIRST_LOOK, 0.7 if edge_count < _LONG_CODE else 0.25
    while wait := min(wait, max_sweeps - sweeps):
        yield wait
        sweeps += wait
        wait = max(2, int(sweeps * growth))


@lru_cache(maxsize=4)
def _model(ensemble: Ensemble, length: int, seed: int) -> FlatGraph:
    graph = ensemble.code(length, seed)
    graph.add_factors(np.arange(length)[:, None], np.ones(2))
    return graph.freeze()
