"""Naming the schemes, and MSR's primes and kinds."""

from typing import Literal, TypeAlias, get_args

from ..reference.puzzles import msr
from ..reference.puzzles.common import check_argument
from ..reference.puzzles.primes import PRIMES

Scheme: TypeAlias = Literal["minimalt", "msr"]
Family: TypeAlias = Literal["plain", "proth"]
Bits: TypeAlias = Literal[130, 264, 520, 1031, 2058, 4106, 8137]

IDS = {(prime.family, prime.bits): prime_id for prime_id, prime in PRIMES.items()}

SCHEMES: tuple[Scheme, ...] = get_args(Scheme)
FAMILIES: tuple[Family, ...] = get_args(Family)
SIZES: tuple[Bits, ...] = get_args(Bits)
DEFAULT_BITS: Bits = 2058
SIZE_RULE = f"bits must be one of {', '.join(map(str, SIZES))}"

PLAIN_PRIMES = frozenset(IDS["plain", bits] for bits in SIZES)
PROTH_PRIMES = frozenset(IDS["proth", bits] for bits in SIZES)


def prime_id(bits: Bits, family: Family = "plain") -> int:
    """Return the id by which messages, and the settings called `primes`, name a prime."""
    check_argument(family in FAMILIES, "family must be 'plain' or 'proth'")
    check_argument(bits in SIZES, SIZE_RULE)
    return IDS[family, bits]


def kind_of(base: int, quotient: bool) -> int:
    """Return the interactive or the minted kind, with or without the quotient."""
    return base | msr.QUOTIENT if quotient else base
