"""SIMD vectors for kernels: eight floats (lanes) handled as one, to update eight factors at once.

The compiler vectorises no loop that gathers from variables and scatters back, so the vectors are
explicit. LLVM lowers them to whatever the processor has: AVX-512, AVX2, NEON or plain floats.
They check no bounds. Each has a plain form beside it, for a kernel that runs uncompiled.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

from bethelab.arrays import Floats
from bethelab.compiled import part

WIDTH = 8
Indices = NDArray[np.uint32]


class Lanes(Protocol):
    """A vector of eight floats, with the arithmetic that kernels can do on it."""

    def __add__(self, other: "Lanes | float", /) -> "Lanes": ...
    def __sub__(self, other: "Lanes | float", /) -> "Lanes": ...
    def __mul__(self, other: "Lanes | float", /) -> "Lanes": ...
    def __truediv__(self, other: "Lanes | float", /) -> "Lanes": ...


class _LanesType(types.Type):  # type: ignore[misc]
    """numba's type for `Lanes`."""


_LANES = _LanesType("Lanes")
_FLOATS, _BITS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)
_LANE = ir.IntType(32)
extending.register_model(_LanesType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _FLOATS)
)


class _PlainLanes(np.ndarray):
    """`Lanes` outside machine code. As with a number, `+=` makes a new one."""

    __iadd__, __isub__ = np.ndarray.__add__, np.ndarray.__sub__  # type: ignore[assignment]
    __imul__, __itruediv__ = np.ndarray.__mul__, np.ndarray.__truediv__  # type: ignore[assignment]


def _lanes(values: Any) -> Any:
    return np.full(WIDTH, values, float).view(_PlainLanes)


def _bits(values: Any) -> Any:
    return _lanes(values).view(np.uint64)


def _at(start: int) -> slice:
    return slice(int(start), int(start) + WIDTH)


def _primitive(result: Any, emit: Callable[..., Any], function: Any) -> Any:
    """Teach numba a function. `emit` gets floats as lanes, and arrays as pointers."""

    def operand(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        if isinstance(kind, types.Float):
            return _assembled(builder, [value] * WIDTH)
        return value

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = map(operand, [context] * 4, [builder] * 4, signature.args, values)
        value = emit(builder, *operands)
        return context.get_dummy_value() if result is types.none else value

    if function.__module__ != __name__:  # an operator
        pairs = (_LANES, _LANES), (_LANES, types.float64)
        extending.type_callable(function)(
            lambda _: lambda a, b: result if (a, b) in pairs else None
        )
        for pair in pairs:
            extending.lower_builtin(function, *pair)(lower)
        return function

    extending.type_callable(function)(lambda _: lambda a, b=None, c=None, d=None: result)
    extending.lower_builtin(function, types.VarArg(types.Any))(lower)
    return function


def _assembled(builder: Any, scalars: list[Any]) -> Any:
    vector = ir.Constant(_FLOATS, ir.Undefined)
    for lane, scalar in enumerate(scalars):
        vector = builder.insert_element(vector, scalar, _LANE(lane))
    return vector


def _row(builder: Any, array: Any, start: Any) -> Any:
    return builder.bitcast(builder.gep(array, [start]), _FLOATS.as_pointer())


def _places(builder: Any, array: Any, indices: Any, start: Any) -> list[Any]:
    row = builder.gep(indices, [start])
    loaded = (builder.load(builder.gep(row, [_LANE(lane)])) for lane in range(WIDTH))
    return [builder.gep(array, [builder.zext(index, ir.IntType(64))]) for index in loaded]


def _each(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, _LANE(lane)) for lane in range(WIDTH)]


def _load(builder: Any, array: Any, start: Any) -> Any:
    return builder.load(_row(builder, array, start), align=8)


def _store(builder: Any, array: Any, start: Any, value: Any) -> None:
    builder.store(value, _row(builder, array, start), align=8)


def _gather(builder: Any, array: Any, indices: Any, start: Any) -> Any:
    return _assembled(builder, list(map(builder.load, _places(builder, array, indices, start))))


def _multiply_into(builder: Any, array: Any, indices: Any, start: Any, value: Any) -> None:
    places = _places(builder, array, indices, start)
    for place, factor in zip(places, _each(builder, value), strict=True):
        builder.store(builder.fmul(builder.load(place), factor), place)


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _any_less(builder: Any, a: Any, b: Any) -> Any:
    mask = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


def _sqrt(builder: Any, value: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    root = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f64")
    return builder.call(root, [value])


def _prefetch(builder: Any, array: Any, start: Any) -> None:
    place = builder.bitcast(builder.gep(array, [start]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [place.type, _LANE, _LANE, _LANE])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(fetch, [place, _LANE(0), _LANE(2), _LANE(1)])  # to read, into L2, as data


def _lane(builder: Any, vector: Any, index: Any) -> Any:
    return builder.extract_element(vector, index)


def _shifted(direction: str) -> Callable[..., Any]:
    def _shift_bits(builder: Any, value: Any) -> Any:
        bits = builder.bitcast(value, _BITS)
        moved = getattr(builder, direction)(bits, ir.Constant(_BITS, [52] * WIDTH))
        return builder.bitcast(moved, _FLOATS)

    return _shift_bits


def _either_bits(builder: Any, a: Any, b: Any) -> Any:
    return builder.bitcast(builder.or_(*(builder.bitcast(x, _BITS) for x in (a, b))), _FLOATS)


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    for _operator in (getattr(operator, _name), getattr(operator, "i" + _name)):
        _primitive(
            _LANES,
            lambda builder, a, b, name=_instruction: getattr(builder, name)(
                a, b, flags=["contract"]
            ),
            _operator,
        )

Number = Lanes | float
spread: Callable[[float], Lanes] = _primitive(_LANES, lambda _, x: x, lambda x: _lanes(x))
load: Callable[[Floats, int], Lanes] = _primitive(
    _LANES, _load, lambda array, start: _lanes(array[_at(start)])
)
store: Callable[[Floats, int, Number], None] = _primitive(
    types.none, _store, lambda array, start, x: operator.setitem(array, _at(start), _lanes(x))
)
prefetch: Callable[[Floats, int], None] = _primitive(types.none, _prefetch, lambda *_: None)
"""A hint that this row will soon be loaded. It may lie past the end of the array."""
gather: Callable[[Floats, Indices, int], Lanes] = _primitive(
    _LANES, _gather, lambda array, indices, start: _lanes(array[indices[_at(start)]])
)
multiply_into: Callable[[Floats, Indices, int, Lanes], None] = _primitive(
    types.none,
    _multiply_into,
    lambda array, indices, start, x: np.multiply.at(array, indices[_at(start)], x),
)
"""The places that `gather` reads, multiplied lane after lane, so that an index may repeat."""
if_less: Callable[[Number, Number, Number, Number], Lanes] = _primitive(
    _LANES, _if_less, lambda a, b, then, otherwise: _lanes(np.where(a < b, then, otherwise))
)
maximum: Callable[[Lanes, Number], Lanes] = _primitive(
    _LANES, lambda c, a, b: _if_less(c, a, b, b, a), lambda a, b: if_less(a, b, b, a)
)
minimum: Callable[[Lanes, Number], Lanes] = _primitive(
    _LANES, lambda c, a, b: _if_less(c, b, a, b, a), lambda a, b: if_less(b, a, b, a)
)
any_less: Callable[[Number, Number], bool] = _primitive(
    types.boolean, _any_less, lambda a, b: bool(np.less(a, b).any())
)
sqrt: Callable[[Lanes], Lanes] = _primitive(_LANES, _sqrt, lambda x: np.sqrt(x))
lane: Callable[[Lanes, int], float] = _primitive(types.float64, _lane, lambda x, index: x[index])
_exponent_down: Callable[[Lanes], Lanes] = _primitive(
    _LANES, _shifted("lshr"), lambda x: (_bits(x) >> 52).view(float)
)
_exponent_up: Callable[[Lanes], Lanes] = _primitive(
    _LANES, _shifted("shl"), lambda x: (_bits(x) << 52).view(float)
)
_merged: Callable[[Lanes, float], Lanes] = _primitive(
    _LANES, _either_bits, lambda a, b: (_bits(a) | _bits(b)).view(float)
)

LANE_NUMBERS = np.arange(WIDTH, dtype=float)


@part
def absolute(value: Lanes) -> Lanes:
    return maximum(value, value * -1.0)


@part
def lane_sum(value: Lanes) -> float:
    total = 0.0
    for index in range(WIDTH):
        total += lane(value, index)
    return total


@part
def lane_max(value: Lanes) -> float:
    top = -math.inf
    for index in range(WIDTH):
        top = max(top, lane(value, index))
    return top


# Added to 2⁵², a small whole number lies in a float's lowest bits, one shift from the exponent.
_WHOLE = 2.0**52
_BIAS = 1023.0
_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10
_ATANH_SERIES = tuple(2 / n for n in range(23, 0, -2))
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, -1, -1))


@part
def _polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """Highest power first. The odd and even powers go side by side, which halves the wait."""
    square, odd, even = x * x, spread(coefficients[0]), spread(coefficients[1])
    for index in range(2, len(coefficients), 2):
        odd, even = odd * square + coefficients[index], even * square + coefficients[index + 1]
    return odd * x + even


@part
def _power_of_two(exponent: Lanes) -> Lanes:
    return _exponent_up(exponent + (_WHOLE + _BIAS))


@part
def log(x: Lanes) -> Lanes:
    """To rounding, from 1e-305 to 1e305: x = 2ᵏ m with m near 1, ln m = 2 atanh (m−1)/(m+1)."""
    k = _merged(_exponent_down(x * math.sqrt(2)), _WHOLE) - (_WHOLE + _BIAS)
    m = x * _power_of_two(k * -1.0)
    s = (m - 1.0) / (m + 1.0)
    return k * math.log(2) + s * _polynomial(s * s, _ATANH_SERIES)


@part
def exp(x: Lanes) -> Lanes:
    """To rounding, for |x| < 700: eˣ = 2ᵏ eʳ with |r| ≤ ½ ln 2."""
    k = (x * (1 / math.log(2)) + 1.5 * _WHOLE) - 1.5 * _WHOLE
    return _polynomial(x - k * _LN2_HIGH - k * _LN2_LOW, _EXP_SERIES) * _power_of_two(k)


@part
def power(x: Lanes, p: float) -> Lanes:
    """xᵖ for 0 < p < 1. Near 1, where a converging run spends its time, the binomial series."""
    t = x - 1.0
    if any_less(1e-6, t * t):
        return exp(log(x) * p)
    second = p * (p - 1) * (1 / 2)
    third = second * (p - 2) * (1 / 3)
    fourth = third * (p - 3) * (1 / 4)
    return _polynomial(t, (fourth * (p - 4) * (1 / 5), fourth, third, second, p, 1.0))
