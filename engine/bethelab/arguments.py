"""Checks of the arguments that public functions take."""

from numbers import Integral

from bethelab.errors import InputError


def require_whole(name: str, value: int, least: int, most: int | None = None) -> None:
    """Refuse all but a whole number from `least` to `most`, or else to 2³¹."""
    if not (isinstance(value, Integral) and least <= value <= (most or 2**31)):
        wanted = f" from {least} to {most:,}" if most else f", {least} or more"
        raise InputError(f"{name} must be a whole number{wanted}, not {value!r}")
