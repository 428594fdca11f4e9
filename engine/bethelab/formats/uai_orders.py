"""The orders in which programs write the tables of a UAI file, and how to tell them apart.

| program | fastest variable first |
|---|---|
| the standard | the scope, from last to first |
| pgmpy, `BAYES` | the scope, from first to last |
| aGrUM, `BAYES` | the child, and then the parents from first to last |
| aGrUM, `MARKOV` | the variables by rising number, whatever the order of the scope |
"""

import re
from dataclasses import dataclass
from enum import Enum

import numpy as np

from bethelab.arrays import Floats, Ints, place_in_row, starts_of
from bethelab.formats.parsing.table_order import column_sums, reordered, row_sums
from bethelab.model.packed import table_sizes
from bethelab.progress import Progress

# How far from 1 a row of a network may sum: after the coarsest rounding, and after the usual one.
_COARSE, _FINE = 0.05, 1e-4
_AGRUM_BAYES = re.compile(
    r"BAYES *+\n(?:[\d ]++\n){3}(?:\d++(?: \d++)++   # .*\n)++ *+\n *+\n\d++ *+\n  \d"
)
_AGRUM_MARKOV = re.compile(r"\s*+MARKOV\s++\d++\s*+# nbr Nodes\s[\d\s]*+# nbr Factors")
_NAMED_SCOPE = re.compile(r"^[\d \t]++(?=#[^|,\n]++$)", re.MULTILINE)
_PGMPY_LAYOUT = re.compile(
    r"BAYES\n(?:[\d ]++\n)++\n(?:\d++\n\d++[.e][-+.e\d ]++(?:\n|\Z))++\s*+\Z"
)


class TableOrder(Enum):
    STANDARD = "the standard"
    PGMPY = "pgmpy's"
    AGRUM = "aGrUM's"


@dataclass(frozen=True)
class Tables:
    """A file's scopes and entries, as written."""

    is_bayes: bool
    cardinalities: Ints
    arities: Ints
    variables: Ints
    entries: Floats

    @property
    def children(self) -> Ints | None:
        """The last variable of each scope, if the scopes are those of a Bayesian network."""
        if not (self.is_bayes and self.arities.all() and len(self.arities)):
            return None
        last = self.variables[np.cumsum(self.arities) - 1]
        return last if np.array_equal(np.sort(last), np.arange(len(self.cardinalities))) else None

    def read_in(self, order: TableOrder, progress: Progress) -> Floats:
        """The entries with the last variable fastest, if the file has them in this order."""
        if order is TableOrder.STANDARD or (order is TableOrder.PGMPY and not self.is_bayes):
            return self.entries
        slowness = place_in_row(starts_of(self.arities))
        if order is TableOrder.AGRUM and self.is_bayes:
            slowness[slowness == np.repeat(self.arities - 1, self.arities)] = -1
        elif order is TableOrder.AGRUM:
            slowness = self.variables
        states = self.cardinalities[self.variables]
        return reordered(self.entries, self.arities, states, slowness, progress)


def possible_orders(text: str, tables: Tables, progress: Progress) -> dict[TableOrder, Floats]:
    """The orders that the file may be in, the likeliest first, and its entries if it is.

    There is more than one only if they give different models.
    """
    if _AGRUM_MARKOV.match(text) or _AGRUM_BAYES.match(text):
        other, is_sure = TableOrder.AGRUM, True
    elif (children := tables.children) is None:
        return {TableOrder.STANDARD: tables.entries}
    else:
        sizes = table_sizes(tables.arities, tables.cardinalities[tables.variables])
        widths = tables.cardinalities[children]
        as_standard = float(np.abs(row_sums(tables.entries, sizes, widths)[0] - 1).max())
        as_pgmpy = float(np.abs(column_sums(tables.entries, sizes, widths) - 1).max())
        if as_pgmpy <= min(_COARSE, 3 * as_standard + _FINE):
            permuted = tables.read_in(TableOrder.PGMPY, progress)
            if 3 * as_pgmpy + _FINE < as_standard:
                return {TableOrder.PGMPY: permuted}
            if _PGMPY_LAYOUT.match(text) and (permuted != tables.entries).any():
                return {TableOrder.PGMPY: permuted, TableOrder.STANDARD: tables.entries}
        if as_standard > _COARSE or not _has_named_scopes(text, tables):
            return {TableOrder.STANDARD: tables.entries}
        other, is_sure = TableOrder.AGRUM, False
    permuted = tables.read_in(other, progress)
    if np.array_equal(permuted, tables.entries):
        return {TableOrder.STANDARD: tables.entries}
    return {other: permuted} if is_sure else {other: permuted, TableOrder.STANDARD: tables.entries}


def _has_named_scopes(text: str, tables: Tables) -> bool:
    """Whether each scope has a line of its own that ends in a comment such as `# Rain`."""
    if text.count("#") < len(tables.arities):
        return False
    named = {tuple(line[0].split()) for line in _NAMED_SCOPE.finditer(text)}
    scopes = np.split(tables.variables, np.cumsum(tables.arities)[:-1])
    return all(tuple(map(str, [len(scope), *scope.tolist()])) in named for scope in scopes)
