"""The particle sampler's proposal: an order of the variables, and a look-ahead at each step.

Variables are drawn in the reverse of a mini-bucket elimination. A partial configuration weighs its
factors so far times the look-ahead: the messages that have reached it from the variables still to
come. Drawing a variable multiplies in the tables of its bucket, and divides out the messages that
it sent. So the look-ahead cancels in the end, and a poor one costs only precision.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints, elements_of, row_of_each, starts_of
from bethelab.exact.elimination.network import Network, network_of
from bethelab.exact.elimination.ordering import InteractionGraph
from bethelab.exact.mini_bucket import MiniBuckets, mini_buckets
from bethelab.model import Structure
from bethelab.model.packed import table_sizes
from bethelab.progress import Meter
from bethelab.sampling.barren_tables import BarrenTables, barren_tables
from bethelab.sampling.model import LookupModel, strides_of

Words = NDArray[np.uint64]


# Columns of a term: a table that a step multiplies in or divides out.
FIRST_AXIS, FIRST_VALUE, OWN_STRIDE, SIGN = range(4)
# Columns of an axis: one of a term's variables that was drawn earlier.
WORD, SHIFT, MASK, STRIDE = range(4)


class Steps(NamedTuple):
    """The steps as kernels read them. A state is kept in the bits of a word: a row of `slots`."""

    term_start: Ints
    terms: Ints
    axes: Ints
    values: Floats
    cardinalities: Ints
    slots: Ints


@dataclass(frozen=True, eq=False)
class Proposal:
    """The steps by which a configuration is drawn. Step k draws `variables[k]`.

    The first `searched` steps need particles. A particle holds only the states that later such
    steps read, packed in words; `kept` marks the bits that outlast each step. The other steps look
    ahead exactly, and are drawn only to finish a sample, in which each variable has a word to
    itself. `ln_look_ahead` is the look-ahead before the first step.
    """

    variables: Ints
    searched: int
    steps: Steps
    kept: Words
    ln_look_ahead: float


class Problem(NamedTuple):
    """A model at its β, split into its barren variables and the `network` of all the rest."""

    barren: BarrenTables
    network: Network

    @classmethod
    def of(cls, model: LookupModel, meter: Meter) -> "Problem":
        barren = barren_tables(model.at_beta)
        return cls(barren, network_of(barren.rest, meter))


class ProposalOptions(NamedTuple):
    """How to make a proposal. No one choice suits all models.

    The order takes the variables of least fill for as long as their tables stay within the limit
    to the power `greed`, and then sweeps across the rest. `is_bound` is that of `mini_buckets`.
    """

    greed: float
    is_bound: bool


def random_proposal(
    problem: Problem,
    options: ProposalOptions,
    limit: int,
    random: np.random.Generator,
    meter: Meter,
) -> Proposal:
    """With mini-buckets of at most `limit` entries, in an order whose ties fall at random."""
    barren, network = problem
    structure = network.structure
    count = structure.variable_count
    # A full shuffle would lose the regular orders that suit lattices.
    shuffled = np.roll(np.arange(count), random.integers(count))[:: random.choice([-1, 1])]
    renumbered = np.argsort(shuffled)[structure.edge_variable]
    twin = Structure(structure.cardinalities[shuffled], structure.arities, renumbered)
    order = shuffled[InteractionGraph(twin, meter).greedy_then_sweep(int(limit**options.greed))]
    buckets = mini_buckets(network, order, limit, meter, is_bound=options.is_bound)
    if len(barren.variables):
        # They are drawn last, parents first, each from its own table.
        order = np.append(barren.variables, order[~np.isin(order, barren.variables)])
        sizes = table_sizes(barren.arities, structure.cardinalities[barren.scopes])
        buckets = MiniBuckets(
            np.append(buckets.axis_start, len(buckets.axes) + np.cumsum(barren.arities)),
            np.append(buckets.axes, barren.scopes),
            np.append(buckets.value_start, len(buckets.values) + np.cumsum(sizes)),
            np.append(buckets.values, barren.logs),
            np.append(buckets.senders, np.full(len(sizes), -1)),
        )
    return _proposal(structure.cardinalities, buckets, order)


def _is_split(buckets: MiniBuckets) -> Bools:
    """For each variable, whether its bucket sent more than one message."""
    return np.asarray(np.bincount(buckets.senders[buckets.senders >= 0]) > 1)


def _proposal(cardinalities: Ints, buckets: MiniBuckets, order: Ints) -> Proposal:
    count, rank = len(order), np.argsort(order)
    held = np.flatnonzero(np.diff(buckets.axis_start))
    holders = order[np.minimum.reduceat(rank[buckets.axes], buckets.axis_start[held])]

    # A look-ahead is inexact at a split bucket, and at all that its messages lead to.
    is_searched = _is_split(buckets).tolist()
    for sender, holder in zip(buckets.senders[held].tolist(), holders.tolist(), strict=True):
        is_searched[holder] |= sender >= 0 and is_searched[sender]
    variables, searched = np.lexsort((-rank, ~np.array(is_searched))), sum(is_searched)
    step_of = np.argsort(variables)

    sent = np.flatnonzero(buckets.senders >= 0)
    term_steps = step_of[np.concatenate([holders, buckets.senders[sent]])]
    by_step = np.argsort(term_steps, kind="stable")
    tables, term_steps = np.concatenate([held, sent])[by_step], term_steps[by_step]
    places = elements_of(buckets.axis_start, tables)
    axis_terms = row_of_each(starts_of(np.diff(buckets.axis_start)[tables]))
    read, reader = step_of[buckets.axes[places]], term_steps[axis_terms]
    strides = strides_of(buckets.axis_start, cardinalities[buckets.axes])[places]
    is_own = read == reader
    terms = np.zeros((len(tables) + 1, 4), np.int64)
    terms[:, FIRST_AXIS] = starts_of(np.bincount(axis_terms[~is_own], minlength=len(tables)))
    terms[:-1, FIRST_VALUE] = buckets.value_start[tables]
    terms[axis_terms[is_own], OWN_STRIDE] = strides[is_own]
    terms[:-1, SIGN] = np.where(by_step < len(held), 1, -1)

    read, reader, strides = read[~is_own], reader[~is_own], strides[~is_own]
    is_packed, last_read = reader < searched, np.arange(searched)
    np.maximum.at(last_read, read[is_packed], reader[is_packed])
    slots = np.column_stack([variables, np.zeros(count, np.int64), np.full(count, 2**31 - 1)])
    axes = np.column_stack([slots[read], strides])
    slots[:searched], kept = _packed(cardinalities[variables[:searched]], last_read)
    axes[is_packed, :STRIDE] = slots[read[is_packed]]
    term_start = starts_of(np.bincount(term_steps, minlength=count))
    steps = Steps(term_start, terms, axes, buckets.values, cardinalities[variables], slots)
    return Proposal(variables, searched, steps, kept, buckets.bound)


def _packed(cardinalities: Ints, last_read: Ints) -> tuple[Ints, Words]:
    """A slot for each step's state until its last reading, and the bits that outlast each step.

    A state that is never read gets a mask of 0.
    """
    slots = np.zeros((len(last_read), 3), np.int64)
    free: dict[int, list[int]] = defaultdict(list)  # first bits, by width
    ending: dict[int, list[tuple[int, int]]] = defaultdict(list)
    used, live, lasting = 0, 0, []
    for step, (states, last) in enumerate(
        zip(cardinalities.tolist(), last_read.tolist(), strict=True)
    ):
        for bit, width in ending.pop(step, ()):
            free[width].append(bit)
            live ^= (2**width - 1) << bit
        lasting.append(live)
        if last > step:
            width = (states - 1).bit_length()
            if not free[width]:
                used += -used % 64 if used % 64 + width > 64 else 0
                free[width].append(used)
                used += width
            bit = free[width].pop()
            ending[last].append((bit, width))
            live |= (2**width - 1) << bit
            slots[step] = *divmod(bit, 64), 2**width - 1
    words = used // 64 + 1
    packed = b"".join(bits.to_bytes(8 * words, "little") for bits in lasting)
    return slots, np.frombuffer(packed, "<u8").astype(np.uint64).reshape(-1, words)
