"""Fields of JSON objects, taken with their types checked."""

from collections.abc import Collection
from typing import Any

from bethelab.errors import InputError
from bethelab.formats.parsing.source import quoted

NUMBER = (int, float)
_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "an object",
    type(None): "null",
}
_REQUIRED = object()


def record(value: Any, known: Collection[str]) -> dict[str, Any]:
    """An object. A field that is not known is refused: it may be a slip that changes the model."""
    if not isinstance(value, dict):
        raise InputError(f"expected an object in braces, not {quoted(value)}")
    for key in value:
        if key not in known:
            raise InputError(f"unknown field {quoted(key)}; the fields are {', '.join(known)}")
    return value


def field(owner: dict[str, Any], key: str, *types: type, default: Any = _REQUIRED) -> Any:
    if owner.get(key) is None:
        if default is _REQUIRED:
            raise InputError(f"the field {key!r} is missing")
        return default
    if type(owner[key]) not in types:
        raise InputError(f"{key!r} must be {_either(types)}, not {quoted(owner[key])}")
    return owner[key]


def list_of(values: list[Any], key: str, *types: type) -> list[Any]:
    if not set(map(type, values)).issubset(types):
        odd = next(value for value in values if type(value) not in types)
        raise InputError(f"each item of {key!r} must be {_either(types)}, not {quoted(odd)}")
    return values


def _either(types: tuple[type, ...]) -> str:
    return " or ".join(_WORDS[kind] for kind in types if not (kind is int and float in types))
