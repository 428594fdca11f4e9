"""The value of a typed answer, which may be arithmetic. It is parsed, and never run."""

import ast
import math
import operator
import re
from collections.abc import Callable

from bethelab.errors import InputError
from bethelab.formats.parsing.source import quoted

_LONGEST = 200
_LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")  # which Python refuses
_SIGNS = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "^": "**"})
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "ln": math.log,
    "exp": math.exp,
    "sqrt": math.sqrt,
    "tanh": math.tanh,
}
# Python's other spellings, such as 1_000 and 0x10, are no part of it.
_WORDS = re.compile(rf"(?:[-+*/.()\s0-9]|(?<=[0-9.])e|{'|'.join(_FUNCTIONS)})*")
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def value_of(typed: str) -> float:
    """Numbers, + − × / ^, brackets, and ln, exp, sqrt and tanh.

    >>> value_of("2.6/4"), value_of("−2^2 + ln(1)")
    (0.65, -4.0)
    """
    try:
        source = typed.strip().lower().translate(_SIGNS)
        if len(typed) <= _LONGEST and _WORDS.fullmatch(source):
            source = _LEADING_ZEROS.sub("", source)
            if math.isfinite(value := _value(ast.parse(source, mode="eval").body)):
                return value
    except (SyntaxError, ValueError, ArithmeticError):
        pass
    raise InputError(f"{quoted(typed)} is not a number such as 0.25 or 2.6/4")


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(operand))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left), _value(right))
        case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_value(argument))
    raise ValueError
