"""What a gate issues and accepts (Puzzles 8.1), and the least price that one call demands (8.7)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from struct import Struct
from typing import NamedTuple

from ..errors import PuzzleArgumentError, PuzzleError
from ..reference.puzzles import minimalt, msr
from ..reference.puzzles.common import check_argument
from ..reference.puzzles.primes import PRIMES
from .arguments import whole
from .epochs import Epochs
from .primes import DEFAULT_BITS, PLAIN_PRIMES, SCHEMES, SIZES, Bits, Family, kind_of, prime_id

DEFAULT_DIFFICULTY = 18
CHOICE = Struct("BB").pack  # a header's kind and difficulty


@dataclass(repr=False)
class Policy:
    """A gate's secrets and prices. It is replaced whole, so no thread sees half of a change."""

    masters: tuple[Epochs, ...]
    beacons: Mapping[int, bytes] | None  # from an outside source
    kinds: frozenset[int] | None
    primes: frozenset[int] | None
    min_difficulty: int
    min_bits: int
    mint_bits: int | None
    stopped_minting: bool = False  # whatever `kinds` and `primes` allow
    accepted: dict[int, frozenset[int]] = field(init=False)  # the prime ids of each kind
    usual: bytes = field(init=False)  # the choice under the default settings of `issue`

    def __post_init__(self) -> None:
        floor = whole("min_difficulty", self.min_difficulty, 0, minimalt.MAX_DIFFICULTY)
        self.usual = CHOICE(minimalt.KIND, max(DEFAULT_DIFFICULTY, floor))

        kinds, mint_bits = self.kinds, self.mint_bits
        if kinds is None:
            kinds = frozenset([msr.INTERACTIVE, *([] if mint_bits is None else [msr.MINTED])])
        if self.stopped_minting:
            kinds = kinds.difference(msr.MINTED_KINDS)
        listed = PLAIN_PRIMES if self.primes is None else self.primes
        allowed = at_least(whole("min_bits", self.min_bits, 0, max(SIZES)), listed)
        check_argument(bool(allowed or not listed), "primes must have one of at least min_bits")

        # A tag binds the prime that was issued. One who mints chooses it, so the set is the price.
        least = 0 if mint_bits is None else whole("mint_bits", mint_bits, 1, max(SIZES))
        mintable = at_least(least, allowed)
        if kinds.isdisjoint(msr.MINTED_KINDS):
            check_argument(mint_bits is None, "mint_bits needs the kind 0x03 or 0x13 in kinds")
        else:
            priced = mint_bits is not None or self.primes is not None
            check_argument(priced, "the kinds 0x03 and 0x13 need a price: set mint_bits")
            check_argument(bool(mintable), "primes must have one of at least mint_bits")
        self.accepted = {kind: mintable if kind in msr.MINTED_KINDS else allowed for kind in kinds}

    def choose(
        self, scheme: str, w: int | None, bits: Bits | None, family: Family, quotient: bool
    ) -> bytes:
        """Check the settings of `issue`, and return the header's kind and difficulty."""
        if scheme == "minimalt" and bits is None and family == "plain" and not quotient:
            if w is None:
                return self.usual
            w = whole("difficulty", w, self.min_difficulty, minimalt.MAX_DIFFICULTY)
            return CHOICE(minimalt.KIND, w)

        check_argument(scheme in SCHEMES, "scheme must be 'minimalt' or 'msr'")
        check_argument(scheme == "msr", "bits, family and quotient are for the scheme 'msr'")
        check_argument(w is None, "the scheme 'msr' takes bits, not a difficulty")
        kind = kind_of(msr.INTERACTIVE, quotient)
        level = prime_id(DEFAULT_BITS if bits is None else bits, family)
        if kind not in self.accepted:
            raise PuzzleArgumentError("argument", f"add {kind:#04x} to this gate's kinds")
        if level in self.accepted[kind]:
            return CHOICE(kind, level)

        if PRIMES[level].bits < self.min_bits:
            check_argument(bits is None, f"bits must be at least min_bits, {self.min_bits}")
            if dearer := [i for i in self.accepted[kind] if PRIMES[i].family == family]:
                return CHOICE(kind, min(dearer))  # A family's ids rise with their sizes.
        raise PuzzleArgumentError("argument", f"add {level:#04x} to this gate's primes")


def at_least(bits: int, primes: frozenset[int]) -> frozenset[int]:
    """Return the ids of those primes that have so many bits."""
    return frozenset(i for i in primes if PRIMES[i].bits >= bits)


class Price(NamedTuple):
    """What a call demands. A scheme that it leaves out is refused, as it could cost anything."""

    min_difficulty: int | None
    min_bits: int | None

    def refusal(self, solution: bytes) -> PuzzleError | None:
        """Return the refusal of a genuine solution, if it is too cheap."""
        if solution[0] == minimalt.KIND:
            name, least, paid = "min_difficulty", self.min_difficulty, solution[1]
        else:
            name, least, paid = "min_bits", self.min_bits, PRIMES[solution[1]].bits
        if least is None:
            return PuzzleError("policy", f"the call prices only the other scheme; give it {name}")
        if paid < least:
            return PuzzleError("policy", f"{paid} is below the call's {name} of {least}")
        return None


def demanded(min_difficulty: int | None, min_bits: int | None) -> Price | None:
    """Return the price that a call's arguments name, if any."""
    if min_difficulty is min_bits is None:
        return None
    if min_difficulty is not None:
        whole("min_difficulty", min_difficulty, 0, minimalt.MAX_DIFFICULTY)
    if min_bits is not None:
        whole("min_bits", min_bits, 0, max(SIZES))
    return Price(min_difficulty, min_bits)
