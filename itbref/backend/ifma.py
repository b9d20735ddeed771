"""Modular powers on the IFMA kernel, whose contract is in backends/itb.h."""

from functools import lru_cache
from typing import Any

from ..reference.notation import ceil_div, integer, le
from ..reference.puzzles.common import Pulse
from .extension import ffi

BLOCK_SIZE = 52  # bytes in a vector of limbs
MAX_BLOCKS = 20  # ITB_MAX_BLOCKS

LEAST_BITS = 520  # below this, GMP is faster
MOST_BITS = 8 * BLOCK_SIZE * MAX_BLOCKS - 2

# Each call makes its own table of powers, so calls are long: half of the largest puzzle.
BITS_PER_CALL = 4200


@lru_cache(maxsize=16)
def prepared(modulus: int) -> Any:
    """Return the `itb_modulus`. Two spare bits keep every Montgomery product below 2p."""
    blocks = ceil_div(modulus.bit_length() + 2, 8 * BLOCK_SIZE)
    size = BLOCK_SIZE * blocks
    radix = 2 ** (8 * size)
    fields = {
        "blocks": blocks,
        "p": le(modulus, size),
        "inverse": le(pow(-modulus, -1, radix), size),
        "r_squared": le(radix**2 % modulus, size),
    }
    return ffi.new("itb_modulus *", fields)


def takes(modulus: int) -> bool:
    """Return whether the kernel can, and should, compute powers modulo this."""
    return LEAST_BITS <= modulus.bit_length() <= MOST_BITS and modulus & 1 == 1


def power(kernel: Any, base: int, exponent: int, modulus: int, pulse: Pulse) -> int:
    """Return base^exponent, for a modulus that the kernel takes."""
    c_modulus = prepared(modulus)
    size, bits = BLOCK_SIZE * c_modulus.blocks, exponent.bit_length()
    c_base, c_exponent = le(base % modulus, size), le(exponent, ceil_div(bits, 8))
    result = ffi.new("uint8_t[]", size)
    result[0] = 1
    for first in reversed(range(0, bits, BITS_PER_CALL)):
        kernel(c_modulus, c_base, c_exponent, first, min(BITS_PER_CALL, bits - first), result)
        pulse(bits - first, bits)
    return integer(ffi.buffer(result)[:]) % modulus
