"""What MSR's solver costs, by running the reference's arithmetic on numbers that count.

A product is taken to be a schoolbook one, in rows: each row multiplies one word by several.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from .._lazy import gmpy2
from ..reference.notation import ceil_div
from ..reference.puzzles import arithmetic
from ..reference.puzzles.common import Pulse
from ..reference.puzzles.primes import Proth
from ..reference.puzzles.stages import PuzzleStages

WORD_BITS, LANES = 52, 8  # as AVX-512 IFMA multiplies


def words(numbers: Iterable[int]) -> int:
    """Return the size of the longest."""
    return ceil_div(max(number.bit_length() for number in numbers), WORD_BITS)


class Meter(PuzzleStages):
    """The reference's stages, with the cost of `power` and `lucas`.

    If it `folds`, it reduces modulo p = k·2^s + 1 by dividing by k, and not by p.
    """

    def __init__(self, folds: bool = False) -> None:
        self.folds = folds
        self.products = 0  # of whole numbers, in every lane at once
        self.rows = Counter[int]()  # by their number of words

    def instructions(self, lanes: int = 1) -> int:
        """Return how many multiplications it took, if one takes so many words of a row."""
        return sum(ceil_div(size, lanes) * count for size, count in self.rows.items())

    def powers(self, bases: Iterable[int], exponent: int, modulus: int, pulse: Pulse) -> list[int]:
        """Return the power of each base, all in one run of the reference."""
        lanes: Any = Lanes(self, map(gmpy2.mpz, bases))
        result: Any = arithmetic.power(lanes, exponent, modulus, pulse)
        return list(map(int, result.values))

    def power(self, base: int, exponent: int, modulus: int, pulse: Pulse) -> int:
        return self.powers([base], exponent, modulus, pulse)[0]

    def lucas(self, P: int, prime: Proth, pulse: Pulse) -> int:
        lanes: Any = Lanes(self, [gmpy2.mpz(P)])
        result: Any = arithmetic.lucas(lanes, prime, pulse)
        return int(result.values[0])


class Lanes:
    """Numbers that all take the same steps, and charge them to a meter."""

    def __init__(self, meter: Meter, values: Iterable[Any]) -> None:
        self.meter, self.values = meter, list(values)

    def _beside(self, other: "Lanes | int") -> list[Any]:
        return other.values if isinstance(other, Lanes) else [other] * len(self.values)

    def __sub__(self, other: "Lanes | int") -> "Lanes":
        pairs = zip(self.values, self._beside(other), strict=True)
        return Lanes(self.meter, (a - b for a, b in pairs))

    def __mul__(self, other: "Lanes | int") -> "Lanes":
        others, size = self._beside(other), words(self.values)
        self.meter.products += 1
        if other is self:  # A square needs each pair of words once.
            self.meter.rows.update(range(1, size + 1))
        else:
            self.meter.rows[size] += words(others)
        return Lanes(self.meter, (a * b for a, b in zip(self.values, others, strict=True)))

    __rmul__ = __mul__

    def __mod__(self, p: int) -> "Lanes":
        s = gmpy2.bit_scan1(p - 1) if self.meter.folds else 0
        divisor = p >> s  # k, or p itself
        highs, size = [value >> s for value in self.values], words([divisor])
        long, short = sorted((size, max(words(highs) - size + 1, 0)), reverse=True)
        self.meter.rows[long] += short
        if not s:
            return Lanes(self.meter, (value % p for value in self.values))

        # As k·2^s is −1, (q·k + r)·2^s is r·2^s − q. What is left to reduce is within ±2p.
        parts = (divmod(high, divisor) for high in highs)
        folded = zip(self.values, parts, strict=True)
        return Lanes(self.meter, (((r << s) + value % 2**s - q) % p for value, (q, r) in folded))

    def __pow__(self, exponent: int, p: int) -> "Lanes":
        result = self if exponent else Lanes(self.meter, self._beside(1))
        for bit in f"{exponent:b}"[1:]:
            result = result * result % p
            if bit == "1":
                result = result * self % p
        return result
