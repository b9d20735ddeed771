"""The constants of the 168-bit interlock's kernel, which may not keep any of its own."""

from functools import cache
from math import comb
from typing import Any

from ..reference.interlock import INTERLOCKS
from ..reference.notation import le
from .extension import ffi

WIDE = INTERLOCKS[168]


@cache
def wide_tables() -> Any:
    """Return the `itb_wide_tables` of backends/itb.h."""
    a, b = ((le(modulus, 24), le(2**512 // modulus, 64)) for modulus in WIDE.choices)
    binomials = [[limbs(comb(p, k)) for k in range(WIDE.bits // 3 + 1)] for p in range(WIDE.bits)]
    return ffi.new("itb_wide_tables *", (a, b, binomials))


def limbs(number: int) -> list[int]:
    """Return three limbs of 56 bits."""
    return [number % 2**56, (number >> 56) % 2**56, number >> 112]
