"""The engine's exceptions, and its warning."""

from collections.abc import Mapping
from os import PathLike


class InputError(ValueError):
    """Bad input: a model, a file or an option. The text reads "file, place: cause".

    `factor` is the index of the factor at fault, where there is one, so that a reader of files
    can turn it into a line.
    """

    def __init__(
        self,
        cause: str,
        file: str | PathLike[str] | None = None,
        place: str | None = None,
        factor: int | None = None,
    ) -> None:
        super().__init__(cause, file, place, factor)
        self.cause = cause
        self.file = file
        self.place = place
        self.factor = factor

    def __str__(self) -> str:
        where = ", ".join(str(part) for part in (self.file, self.place) if part)
        return f"{where}: {self.cause}" if where else self.cause


class AmbiguousFormat(InputError):
    """A file that gives different models in different dialects of its format.

    `choices` maps the names that `load(format=…)` takes to their meanings, the likeliest first.
    """

    def __init__(
        self,
        cause: str,
        file: str | PathLike[str] | None = None,
        place: str | None = None,
        factor: int | None = None,
        choices: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(cause, file, place, factor)
        self.choices = dict(choices or {})

    def __str__(self) -> str:
        choices = " or ".join(f"--format {name} ({title})" for name, title in self.choices.items())
        return f"{super().__str__()}. Choose {choices}; in Python, load(path, format=NAME)"


class InputWarning(UserWarning):
    """A file was read as written, but something in it looks like a mistake."""


class Cancelled(Exception):
    """What a `progress` callback raises to stop the work that called it."""


class TooLargeError(InputError):
    """A model is past the limits of a method, whose function then gives the status `too-large`."""
