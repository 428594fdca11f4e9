"""Numbers as people type them, and as spreadsheets put them on the clipboard."""

import math
import re

import numpy as np
from PySide6.QtCore import QLocale

from bethelab import InputError
from bethelab.arrays import Floats

_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_ONE_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?%?")


def read_number(typed: str, *, comma_is_decimal: bool = False) -> float:
    """A decimal point or comma, a fraction or a percentage."""
    words = typed.strip().replace("−", "-").replace("∞", "inf")
    if _THOUSANDS_OR_DECIMAL.fullmatch(words) and not comma_is_decimal:
        either = f"{words.replace(',', '')} or {words.replace(',', '.')}"
        raise InputError(f"“{typed}” could be {either}: write it one of these ways")
    top, _, bottom = words.removesuffix("%").replace(",", ".").partition("/")
    try:
        value = float(top) / float(bottom or 1) / (100 if words.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if math.isnan(value):
        raise InputError(f"“{typed}” is not a number")
    return value


def read_grid(pasted: str, table_shape: tuple[int, int]) -> Floats:
    """Rows of numbers. A first row or column that holds only words is a heading, and is dropped."""
    lines = [line for line in pasted.replace("−", "-").splitlines() if line.strip()]
    rows = _split(lines, table_shape)
    if rows and not any(map(_is_number, rows[0])):
        rows = rows[1:]
    if all(len(cells) > 1 and not _is_number(cells[0]) for cells in rows):
        rows = [cells[1:] for cells in rows]
    if not rows:
        raise InputError("the clipboard holds no numbers")
    cells = [cell for cells in rows for cell in cells]
    decimal = any(_ONE_COMMA.fullmatch(c) and not _THOUSANDS_OR_DECIMAL.fullmatch(c) for c in cells)
    values = np.empty((len(rows), len(rows[0])))
    for y, cells in enumerate(rows):
        if len(cells) != len(rows[0]):
            cause = f"it has {len(cells)} numbers, but the first row has {len(rows[0])}"
            raise InputError(cause, "the clipboard", f"row {y + 1}")
        for x, cell in enumerate(cells):
            try:
                values[y, x] = read_number(cell, comma_is_decimal=decimal)
            except InputError as error:
                raise InputError(
                    error.cause, "the clipboard", f"row {y + 1}, column {x + 1}"
                ) from None
    return values


def write_grid(values: Floats) -> str:
    """With every digit, and the decimal mark that this computer's spreadsheets expect."""
    mark = "," if QLocale().decimalPoint() == "," else "."

    def cell(value: float) -> str:
        words = repr(value).replace(".", mark)
        return words + "0" if _THOUSANDS_OR_DECIMAL.fullmatch(words) else words

    return "\n".join("\t".join(map(cell, cells)) for cells in values.tolist()) + "\n"


def _split(lines: list[str], table_shape: tuple[int, int]) -> list[list[str]]:
    for separator in "\t;":
        if any(separator in line for line in lines):
            return [
                [cell.strip() for cell in line.rstrip(separator + " ").split(separator)]
                for line in lines
            ]
    rows = [line.split() for line in lines]
    if any("," in word and not _ONE_COMMA.fullmatch(word) for words in rows for word in words):
        return [re.split(r"\s*,\s*|\s+", line.strip(" ,")) for line in lines]
    pairs = all(len(words) == 1 and "," in words[0] for words in rows)
    if pairs and table_shape == (len(rows), 2) and len(rows) > 1:
        raise InputError(f"“{lines[0]}” could be one number or two: separate cells by tabs")
    return rows


def _is_number(cell: str) -> bool:
    return bool(re.search(r"^[-+]?([.,]?\d|inf$|∞$)", cell, re.IGNORECASE)) and "=" not in cell
