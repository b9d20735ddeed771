"""The number theory behind a square root (Puzzles 6.1). Never use it on secret numbers."""

from ..notation import ceil_div
from .common import Pulse
from .primes import Proth

WINDOW = 4  # bits


def power(base: int, exponent: int, modulus: int, pulse: Pulse) -> int:
    """Return pow(base, exponent, modulus) in steps, since one call could take over a second."""
    bits = exponent.bit_length()
    small_powers = [pow(base, digit, modulus) for digit in range(2**WINDOW)]
    result = 1
    for place in reversed(range(ceil_div(bits, WINDOW))):
        digit = (exponent >> WINDOW * place) % 2**WINDOW
        result = pow(result, 2**WINDOW, modulus) * small_powers[digit] % modulus
        pulse(bits - WINDOW * place, bits)
    return result


def lucas(P: int, prime: Proth, pulse: Pulse) -> int:
    """Return V((p − 1)/4) of the sequence with V(0) = 2 and V(1) = P. That index is k·2^(s−2)."""
    p, bits = prime.p, prime.bits - 2

    # Walk the bits of k with V(i) and V(i + 1): V(2i) = V(i)² − 2, V(2i + 1) = V(i)·V(i + 1) − P.
    v, after = 2, P
    for bit in f"{prime.k:b}":
        between = (v * after - P) % p
        if bit == "0":
            v, after = (v * v - 2) % p, between
        else:
            v, after = between, (after * after - 2) % p

    # Only doublings are left.
    for done in range(prime.k.bit_length(), bits):
        v = (v * v - 2) % p
        pulse(done + 1, bits)
    return v


def jacobi(a: int, n: int) -> int:
    """Return the Jacobi symbol for an odd n > 0. If n is prime: 1 for a square, −1 for none."""
    a, sign = a % n, 1
    while a:
        while a & 1 == 0:  # 2 is a non-residue when n is 3 or 5 modulo 8.
            a >>= 1
            sign = -sign if n & 7 in (3, 5) else sign
        if a & 3 == n & 3 == 3:  # Quadratic reciprocity.
            sign = -sign
        a, n = n % a, a
    return sign if n == 1 else 0
