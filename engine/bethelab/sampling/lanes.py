"""Random numbers and the exponential, in forms that the compiler vectorises across chains.

A random number is a hash of its occasion (the key, the sweep, the variable and the chain), so it
does not depend on how a run is cut into slices.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from bethelab.compiled import part

_LOG2_E = np.float32(1 / math.log(2))
_ROUNDER = np.float32(1.5 * 2**23)
_FLOOR = np.float32(-120.0)
_C1, _C2, _C3, _C4, _C5, _C6 = (
    np.float32(math.log(2) ** k / math.factorial(k)) for k in range(1, 7)
)
_ONE, _HALF, _UNIT = np.float32(1), np.float32(0.5), np.float32(2.0**-31)


@part
def mixed(bits: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64: a bijection whose every output bit depends on every input."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@part
def occasion(key: int, update: int) -> np.uint64:
    """64 random bits for one update of all chains."""
    return mixed(np.uint64(key) + np.uint64(update) * np.uint64(0x9E3779B97F4A7C15))


def _emit_hash(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """31 random bits. It is written in LLVM's terms, since numba widens 32-bit arithmetic to 64."""
    word, (bits, chain) = ir.IntType(32), values
    low, high = builder.trunc(bits, word), builder.trunc(builder.lshr(bits, bits.type(32)), word)

    def folded(x: Any, shift: int) -> Any:
        return builder.xor(x, builder.lshr(x, word(shift)))

    x = builder.add(low, builder.mul(builder.trunc(chain, word), word(0x61C88647)))
    x = builder.xor(builder.mul(folded(x, 16), word(0x21F0AAAD)), high)
    x = builder.mul(folded(x, 15), word(0x735A2D97))
    return builder.lshr(folded(x, 15), word(1))


_hash = extending.intrinsic(
    lambda _, bits, chain: (types.int32(types.uint64, types.int64), _emit_hash)
)


@part
def uniform(bits: np.uint64, chain: int) -> np.float32:
    """One chain's number in (0, 1] on an `occasion`, in steps of 2⁻³¹ near 0."""
    return (np.float32(_hash(bits, chain)) + _HALF) * _UNIT


@part
def exp_below_zero(x: np.float32) -> np.float32:
    """eˣ for x ≤ 0, to 2 parts in 10⁷. It stops falling at 10⁻³⁶, which no `uniform` is under."""
    y = x * _LOG2_E
    y = y if y > _FLOOR else _FLOOR
    shifted = y + _ROUNDER  # Its lowest bits are now the nearest whole number.
    r = y - (shifted - _ROUNDER)
    whole = np.float32(shifted).view(np.int32)
    power = np.int32((whole + 127) << 23).view(np.float32)
    square = r * r
    low, high = _ONE + r * _C1 + square * (_C2 + r * _C3), _C4 + r * _C5 + square * _C6
    return power * (low + square * square * high)
