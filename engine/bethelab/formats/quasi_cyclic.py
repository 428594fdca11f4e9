"""AFF3CT's `.qc`: a quasi-cyclic parity-check matrix, given by its base matrix.

    columns rows Z / the base matrix, row by row / optionally a 0 or 1 for each column

An entry s stands for a Z × Z block whose row r has its 1 in column (r + s) mod Z, and −1 for a
block of zeros. The last line marks with 0 the columns that are punctured, that is, not sent.
"""

import numpy as np

from bethelab.formats.format import Format, Reading
from bethelab.formats.parsing.bulk import numbered_variables
from bethelab.formats.parsing.numbers import Numbers
from bethelab.formats.parsing.source import text_of
from bethelab.model import Kind, limits
from bethelab.progress import Progress


def read(data: bytes, progress: Progress) -> Reading:
    numbers = Numbers(text_of(data), progress)
    columns = numbers.whole("the number of columns", 1, limits.VARIABLES)
    rows = numbers.whole("the number of rows", 1, limits.FACTORS)
    size = numbers.whole("the size of a block", 1, limits.VARIABLES)
    limits.within(limits.VARIABLES, columns * size, "bits")
    limits.within(limits.FACTORS, rows * size, "checks")
    if rows > columns and numbers.count_on_line() == rows:  # the header gives the rows first
        rows, columns = columns, rows
    taken = numbers.take(rows * columns, "the rest of the base matrix")
    shifts = numbers.wholes_at(np.arange(taken.start, taken.stop), "a shift", -1, limits.EDGES)
    sent = np.ones(columns, np.int64)
    if numbers.remaining == columns:
        sent = numbers.wholes(columns, "an entry of the puncturing pattern", 0, 1)
    numbers.finish("the base matrix")

    row, column = np.divmod(np.flatnonzero(shifts >= 0), columns)
    limits.within(limits.EDGES, len(row) * size, "edges")
    within = np.arange(size)[:, None]
    checks = (row * size + within).ravel()
    bits = (column * size + (within + shifts[shifts >= 0]) % size).ravel()
    graph = numbered_variables(np.arange(columns * size), np.full(columns * size, 2), progress)
    degrees, by_check = np.bincount(checks, minlength=rows * size), checks.argsort(kind="stable")
    graph.add_packed(Kind.PARITY, degrees, bits[by_check], np.zeros(len(bits), bool))
    punctured = size * int(np.count_nonzero(sent == 0))
    note = f"the file marks {punctured:,} bits as punctured; they are read as ordinary bits"
    return Reading(graph, [note] if punctured else [])


FORMAT = Format("Quasi-cyclic", (".qc",), read, opening=r"\d++[ \t]++\d++[ \t]++\d++[ \t]*+\n")
