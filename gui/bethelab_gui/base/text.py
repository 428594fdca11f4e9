"""Numbers and users' names as text for the screen."""

import html
import math
import re
import sys

NOTHING = "–"

_KEY_NAMES = {"Ctrl": "Cmd", "Alt": "Option"} if sys.platform == "darwin" else {}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def number(value: float | None, decimals: int = 4, *, signed: bool = False) -> str:
    """Fixed decimals, or an exponent where those would hide the value or run too long."""
    if value is None or math.isnan(value):
        return NOTHING
    sign = "−" if value < 0 else "+" if signed and value > 0 else ""
    size = abs(value)
    if size == math.inf:
        return sign + "∞"
    if size == 0 or 10.0 ** (1 - decimals) <= size < 1e7:
        return f"{sign}{size:.{decimals if size < 1e4 else min(decimals, 2)}f}"
    mantissa, exponent = f"{size:.{1 if size < 1 else 4}e}".split("e")
    return f"{sign}{mantissa}e{int(exponent)}".replace("-", "−")


def with_own_keys(words: str) -> str:
    """Keys such as Ctrl+Z or Alt+drag, as this system's keyboards name them."""
    return re.sub(r"\b(Ctrl|Alt)(?=\+\S)", lambda key: _KEY_NAMES.get(key[0], key[0]), words)


def plus_minus(error: float) -> str:
    """
    >>> plus_minus(0.1234), plus_minus(0.02), plus_minus(3e-9)
    ('± 0.12', '± 0.020', '± 0.0001')
    """
    return f"± {max(error, 1e-4):.{_decimals_within(error)}f}"


def within(value: float, error: float, *, signed: bool = False) -> str:
    """To the last decimal that `plus_minus` shows of its error.

    >>> within(-3634.4178, 0.12), within(0.0412, 0.02, signed=True)
    ('−3634.42', '+0.041')
    """
    return f"{value:{'+' if signed else ''}z.{_decimals_within(error)}f}".replace("-", "−")


def with_error(value: float, error: float | None) -> str:
    """
    >>> with_error(-2.2041, 0.02), with_error(-2.2041, None)
    ('−2.204 ± 0.020', '−2.2041')
    """
    return number(value) if error is None else f"{within(value, error)} {plus_minus(error)}"


def _decimals_within(error: float) -> int:
    return min(max(1 - math.floor(math.log10(max(error, 1e-4))), 0), 4)


def short(value: float, digits: int = 4) -> str:
    """A few significant digits, without trailing zeros."""
    if math.isnan(value):
        return NOTHING
    shown = re.sub(r"e\+?(-?)0*", r"e\1", f"{value + 0.0:.{digits}g}")
    return shown.replace("inf", "∞").replace("-", "−")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def sentence(words: str) -> str:
    """With a capital, unless it starts with a name or a formula."""
    return words[0].upper() + words[1:] if re.match(r"[a-z]{2,}[ :,]|a ", words) else words


def pretty(name: str) -> str:
    """x12 as x₁₂. Any other name stays as it is."""
    if re.fullmatch(r"[^\W\d_][0-9]+", name):
        return name.translate(_SUBSCRIPTS)
    return name


def tooltip(words: str) -> str:
    """Qt guesses whether a tooltip is markup; this one always shows as typed."""
    wrap = "pre" if len(words) < 80 or "\n" in words else "pre-wrap"
    return f"<p style='white-space:{wrap}'>{html.escape(words)}</p>"


def caption(words: str) -> str:
    """For buttons, tabs and menus, where a single & would mark a shortcut."""
    return words.replace("&", "&&")


def clipped(words: str, most: int) -> str:
    return words if len(words) <= most else words[: most - 1] + "…"
