"""What the subcommands print: JSON, tables and progress bars."""

import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from bethelab.progress import Progress, silent
from bethelab.result import Status

TOO_LARGE = 3


def exit_code(status: Status) -> int:
    return TOO_LARGE if status is Status.TOO_LARGE else 0


def print_json(document: Mapping[str, object]) -> None:
    """Strict JSON: a value of the object that is not finite becomes null."""
    finite = {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in document.items()
    }
    print(json.dumps(finite, allow_nan=False))


def printable(text: str) -> str:
    """Escape control characters, so that a name from a file cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def number(value: float | None, decimals: int = 10) -> str:
    if value is None:
        return "-"
    plain = value == 0 or 10.0 ** (2 - decimals) <= abs(value) < 1e9
    return f"{value + 0.0:.{decimals}f}" if plain else f"{value:.2e}"


def with_error(value: float, error: float) -> str:
    """The error to two digits, and the value to the same place.

    >>> with_error(-15.0306613326, 0.00134), with_error(2.0, 0.0)
    ('-15.0307 ± 0.0013', '2.0000000000 ± 0.0000000000')
    """
    decimals = max(0, 1 - math.floor(math.log10(max(error, 2e-9))))
    return f"{value:.{decimals}f} ± {error:.{decimals}f}"


def print_table(rows: Sequence[Sequence[str]], alignment: str) -> None:
    """`alignment` has a < or a > for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    line = "  ".join(f"{{:{side}{width}}}" for side, width in zip(alignment, widths, strict=True))
    print("\n".join(line.format(*row).rstrip() for row in cells))


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """On standard error, if that is a terminal and the work takes long enough to notice."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield silent
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm(desc=title, total=1, bar_format=layout, delay=0.5, leave=False, miniters=0) as bar:
        yield lambda share: bar.update(min(share, 1) - bar.n)
