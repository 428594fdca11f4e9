"""Families of models: a builder function, and the parameters that it takes.

A builder's signature says all about them: a number is `Annotated[int, label, least, most]`, and
text is `Annotated[str, label, *choices]`.
"""

import builtins
import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, ParamSpec, get_args

from bethelab.errors import InputError
from bethelab.model import FactorGraph, limits

Value = int | float | str
Size = Annotated[int, "Variables", 1, limits.VARIABLES]
Seed = Annotated[int, "Seed", 0, 2**31 - 1]
_Arguments = ParamSpec("_Arguments")


@dataclass(frozen=True)
class Parameter:
    """One parameter of a builder: a number in a range, one of `choices`, or free text."""

    name: str
    label: str
    type: builtins.type[int] | builtins.type[float] | builtins.type[str]
    default: Value
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()

    @classmethod
    def of(cls, argument: inspect.Parameter) -> "Parameter":
        kind, label, *allowed = get_args(argument.annotation)
        if kind is str:
            return cls(argument.name, label, kind, argument.default, choices=tuple(allowed))
        return cls(argument.name, label, kind, argument.default, *allowed)

    @property
    def allowed(self) -> str:
        """The values that it may take, in words."""
        if self.type is str:
            return "one of " + ", ".join(self.choices) if self.choices else "text"
        number = "a whole number" if self.type is int else "a number"
        return f"{number} from {self.minimum:,.0f} to {self.maximum:,.0f}"

    def read(self, value: object) -> Value:
        """The value, which may be given as text, in this parameter's type."""
        if self.minimum is None or self.maximum is None:
            if isinstance(value, str) and (value in self.choices or not self.choices):
                return str(value)
        elif isinstance(value, str | Real):
            with suppress(ValueError, OverflowError):
                number = float(value)
                if self.minimum <= number <= self.maximum and self.type(number) == number:
                    return self.type(number)
        raise InputError(f"{self.name} must be {self.allowed}, not {value!r}")


@dataclass(frozen=True)
class Family:
    """A builder with its title. `build` takes the parameters by name, as values or as text."""

    build: Callable[..., FactorGraph]
    title: str
    summary: str

    @property
    def name(self) -> str:
        return self.build.__name__

    @functools.cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(map(Parameter.of, inspect.signature(self.build).parameters.values()))


def checked(build: Callable[_Arguments, FactorGraph]) -> Callable[_Arguments, FactorGraph]:
    """Make a builder refuse any argument that its annotation does not allow."""
    signature = inspect.signature(build)

    @functools.wraps(build)
    def checking(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> FactorGraph:
        call = signature.bind(*args, **kwargs)
        for name, value in call.arguments.items():
            call.arguments[name] = Parameter.of(signature.parameters[name]).read(value)
        return build(*call.args, **call.kwargs)

    return checking


def check_size(variables: int, factors: int, edges: int, table_entries: int = 0) -> None:
    """Refuse a model that would pass the limits, before any of it is made."""
    limits.within(limits.VARIABLES, variables, "variables")
    limits.within(limits.FACTORS, factors, "factors")
    limits.within(limits.EDGES, edges, "edges")
    limits.within(limits.ALL_TABLE_ENTRIES, table_entries, "table entries")


def lecture_names(count: int) -> list[str]:
    return [f"x{number}" for number in range(1, count + 1)]
