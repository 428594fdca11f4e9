"""MacKay's alist: a sparse parity-check matrix, listed by columns and then again by rows.

    bits checks / the largest degree of each / the bits' degrees / the checks' degrees /
    each bit's checks / each check's bits

Indices start at 1, and a 0 is padding. Radford Neal's tools write the transpose, checks first.
"""

from functools import partial

import numpy as np

from bethelab.arrays import row_of_each, starts_of
from bethelab.formats.export.constraint_writers import alist_losses, write_alist
from bethelab.formats.format import Dialect, Format, Reading, ambiguous
from bethelab.formats.parsing.bulk import numbered_variables
from bethelab.formats.parsing.numbers import PARSED, Numbers
from bethelab.formats.parsing.source import text_of
from bethelab.model import Kind, limits
from bethelab.progress import Progress


def read(data: bytes, progress: Progress, *, checks_first: bool | None = None) -> Reading:
    numbers = Numbers(text_of(data), progress)
    sides = [("bit", limits.VARIABLES), ("check", limits.FACTORS)]
    file_order = slice(None, None, -1 if checks_first else 1)
    counts = [numbers.whole(f"the number of {side}s", 0, most) for side, most in sides[file_order]]
    numbers.wholes(2, "the largest degree", 0, limits.EDGES)
    degrees = [
        numbers.wholes(count, f"a {side}'s degree", 0, most)
        for (side, _), count, most in zip(sides[file_order], counts, counts[::-1], strict=True)
    ]
    (bits, checks), (bit_degrees, check_degrees) = counts[file_order], degrees[file_order]
    edges = int(bit_degrees.sum())
    if edges != check_degrees.sum():
        raise numbers.error(
            numbers.position - 1,
            f"the bits' degrees add up to {edges:,}, but the checks' to {check_degrees.sum():,}",
        )
    listed = numbers.position + np.flatnonzero(numbers.values[numbers.position :])
    if len(listed) < 2 * edges:
        raise numbers.cut_off("the rest of the matrix")
    if len(listed) > 2 * edges:
        raise numbers.error(listed[2 * edges], "there are more indices than the degrees call for")
    by_bit, by_check = [listed[:edges], listed[edges:]][file_order]
    bits_checks = numbers.wholes_at(by_bit, "a check's number", 1, checks) - 1
    checks_bits = numbers.wholes_at(by_check, "a bit's number", 1, bits) - 1

    progress(PARSED)
    by_columns = bits_checks * bits + row_of_each(starts_of(bit_degrees))
    by_rows = row_of_each(starts_of(check_degrees)) * bits + checks_bits
    ones = np.sort(by_rows)
    for one in ones[1:][ones[1:] == ones[:-1]][:1]:
        raise numbers.error(
            by_check[np.argmax(by_rows == one)],
            f"check {one // bits + 1} lists bit {one % bits + 1} twice",
        )
    if not np.array_equal(ones, np.sort(by_columns)):
        edge = np.argmin(np.isin(by_rows, by_columns))
        check, bit = by_rows[edge] // bits + 1, checks_bits[edge] + 1
        raise numbers.error(
            by_check[edge], f"check {check} lists bit {bit}, but that bit does not list the check"
        )

    if checks_first is None and bits < checks:
        raise ambiguous(
            f"in MacKay's order this code has {bits:,} bits and {checks:,} checks, but a code"
            " usually has more bits than checks, and some programs list the checks first",
            *FORMAT.dialects,
        )
    graph = numbered_variables(np.arange(bits), np.full(bits, 2), progress)
    graph.add_packed(Kind.PARITY, check_degrees, checks_bits, np.zeros(edges, bool))
    return Reading(graph)


FORMAT = Format(
    "alist",
    (".alist",),
    read,
    write_alist,
    alist_losses,
    opening=r"(?:\d++[ \t]++\d++[ \t]*+\n\s*+){2}",
    dialects=(
        Dialect("alist-checks-first", "checks first", partial(read, checks_first=True)),
        Dialect("alist-bits-first", "bits first", partial(read, checks_first=False)),
    ),
)
