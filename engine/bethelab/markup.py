"""Formatting for people: numbers, exponents, counts, and short HTML tables for notebooks."""

import html
from collections.abc import Iterable, Sequence
from itertools import islice

MOST_ROWS, MOST_ITEMS, _LONGEST_NAME = 20, 8, 40
# Notebooks typeset whatever stands between dollar signs, except under these classes.
_PLAIN = 'class="tex2jax_ignore mathjax_ignore"'
LEFT = 'style="text-align:left;padding:2px 10px"'


def table(heads: Sequence[str], rows: list[str], count: int) -> str:
    if count > len(rows):
        rows = [*rows, f'<td colspan="3" {LEFT}>and {count - len(rows):,} more</td>']
    head = f"<thead><tr>{''.join(heads)}</tr></thead>" if heads else ""
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"<table {_PLAIN}>{head}<tbody>{body}</tbody></table>"


def headings(*words: str) -> list[str]:
    return [f"<th {LEFT}>{each}</th>" for each in words]


def cell(markup: str) -> str:
    return f"<td {LEFT}>{markup}</td>"


def listed(items: Iterable[str], count: int) -> str:
    shown = ", ".join(islice(items, MOST_ITEMS))
    return f"{shown}, … ({count:,} in all)" if count > MOST_ITEMS else shown


def counted(count: int, noun: str) -> str:
    """The count with its noun, in the plural if need be: 1 loop, 1,200 loops."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def escaped(words: str, longest: int = _LONGEST_NAME) -> str:
    short = words if len(words) <= longest else words[: longest - 1] + "…"
    return html.escape("".join(each if each.isprintable() else " " for each in short))


def number(value: float, digits: int) -> str:
    return f"{value + 0.0:.{digits}g}".replace("-", "−").replace("inf", "∞")


def superscript(exponent: float) -> str:
    """
    >>> "10" + superscript(-12)
    '10⁻¹²'
    """
    return str(round(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
