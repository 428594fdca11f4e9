"""Cells of a CSV file that a spreadsheet opens safely, and that read back as they were."""

import codecs
import csv
import io
import sys
from collections.abc import Iterable
from contextlib import suppress

Cell = float | int | str | None

_TEXT = "'"
_HAS_EXCEL = sys.platform in ("win32", "darwin")


def byte_order_mark(cells: Iterable[Cell]) -> bytes:
    """What a file with these cells begins with. Without the mark, Excel garbles all but ASCII."""
    texts = (cell for cell in cells if isinstance(cell, str))
    return codecs.BOM_UTF8 if _HAS_EXCEL and not all(map(str.isascii, texts)) else b""


def csv_line(cells: Iterable[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue().encode(errors="replace")


def csv_cell(cell: Cell) -> str:
    """An apostrophe goes before text that a spreadsheet would take for a formula or a number.

    >>> [csv_cell(cell) for cell in (None, -0.5, "bp", "=1+1", "3:1", "inf")]
    ['', '-0.5', 'bp', "'=1+1", "'3:1", "'inf"]
    """
    if not isinstance(cell, str):
        return "" if cell is None else repr(cell)
    text = " ".join(cell.splitlines())
    return text if text[:1].isalpha() and read_cell(text) == text else _TEXT + text


def read_cell(written: str) -> Cell:
    for number in (int, float):
        with suppress(ValueError):
            return number(written)
    return written.removeprefix(_TEXT) if written else None
