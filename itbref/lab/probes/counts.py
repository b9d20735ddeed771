"""The one form that every measurement takes, and the counts that suit any random bytes."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

BITS_OF_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
SPARE_ROWS = 64  # beyond the number of bits. Random rows then obey a relation once in 2^64.


class NotExamined(Exception):
    """The variant lacks what a probe measures."""


class Count(NamedTuple):
    """How often an event happened at each of several places, in as many trials at each."""

    what: str  # tells it from the probe's other counts
    hits: Any  # a number, or an array with a dimension for each of `axes`
    trials: int
    chance: float
    axes: tuple[str, ...] = ()
    at_most: bool = False  # `chance` is an upper bound, so that too few hits mean nothing
    example: str = ""  # of a hit, where the axes do not say enough
    names: Sequence[str] = ()  # of the places, where their numbers would not say enough


def as_rows(data: bytes, size: int) -> Array:
    """Return bytes as an array with `size` of them in each row."""
    return np.frombuffer(data, np.uint8).reshape(-1, size)


def as_numbers(rows: Array) -> Array:
    """Return the little-endian number in each row of up to 8 bytes."""
    padded = np.zeros((*rows.shape[:-1], 8), np.uint8)
    padded[..., : rows.shape[-1]] = rows
    return padded.view("<u8")[..., 0]


def as_bytes(numbers: Array, size: int) -> Array:
    """Invert `as_numbers`."""
    return numbers.astype("<u8")[..., None].view(np.uint8)[..., :size]


def bits(rows: Array) -> Array:
    """Return the bits of each row, the lowest first."""
    return np.unpackbits(rows, axis=-1, bitorder="little")


def ones(rows: Array) -> Array:
    """Return how many rows have each bit set."""
    # Eight sums of up to 255 bits fit in a word, side by side.
    words = np.ascontiguousarray(bits(rows)).view(np.uint64)
    sums = np.add.reduceat(words, np.arange(0, len(rows), 255)) if len(rows) else words
    return np.asarray(sums.view(np.uint8).sum(axis=0, dtype=np.int64))


def set_bits(what: str, rows: Array) -> Count:
    """Count the ones at each bit."""
    return Count(what, ones(rows), len(rows), 1 / 2, ("bit",))


def balance(what: str, rows: Array) -> Iterator[Count]:
    """Count the ones at each bit and in all, and each value of each byte."""
    each_bit = set_bits(f"a bit of {what} is 1", rows)
    yield each_bit
    yield Count(f"any bit of {what} is 1", each_bit.hits.sum(), 8 * rows.size, 1 / 2)
    values = np.array([np.bincount(column, minlength=256) for column in rows.T])
    yield Count(f"a byte of {what} has a value", values, len(rows), 1 / 256, ("byte", "value"))
    yield Count(f"any byte of {what} has a value", values.sum(0), rows.size, 1 / 256, ("value",))


def agreements(what: str, rows: Array) -> Count:
    """Count how often each two bits of a row are equal."""
    signs = 1 - 2 * bits(rows).astype(np.float32)  # Sums of fewer than 2^24 of these are exact.
    equal = (len(rows) + (signs.T @ signs).astype(np.int64)) // 2
    np.fill_diagonal(equal, len(rows) // 2)
    return Count(f"two bits of {what} are equal", equal, len(rows), 1 / 2, ("bit", "bit"))


def duplicates(rows: Array) -> int:
    """Return how many rows equal an earlier one."""
    first_words = np.sort(as_numbers(rows[:, :8]))
    found = np.count_nonzero(first_words[1:] == first_words[:-1])
    return len(rows) - len(set(map(bytes, rows))) if found and rows.shape[1] > 8 else int(found)


def repeat_chance(rows: int, size: int) -> float:
    """Return a bound on the chance that a random row equals one of the others."""
    return rows / 2.0 ** (8 * min(size, 16))


def repeats(what: str, rows: Array) -> Iterator[Count]:
    """Count the rows that equal an earlier one: whole, in a word, and in half a word."""
    n, width = rows.shape
    yield Count(f"{what} repeats", duplicates(rows), n, repeat_chance(n, width), at_most=True)
    for size in (8, 4):
        if size < width:
            starts = [min(at, width - size) for at in range(0, width, size)]
            hits = np.array([duplicates(rows[:, at : at + size]) for at in starts])
            event = f"a piece of {8 * size} bits of {what} repeats"
            yield Count(event, hits, n, repeat_chance(n, size), ("piece",), at_most=True)


def relation(what: str, rows: Array) -> Iterator[Count]:
    """Look for bits whose XOR is the same in every row, if there are rows enough to tell."""
    width = 8 * rows.shape[1]
    if len(rows) <= width + SPARE_ROWS:
        return
    # Gaussian elimination on the columns. The low bits of each say which columns it is the XOR of.
    columns = np.packbits(bits(rows[1 : width + SPARE_ROWS + 1] ^ rows[0]).T, axis=1)
    pivots: dict[int, int] = {}
    found = ""
    for i, column in enumerate(columns):
        vector = int.from_bytes(column.tobytes()) << width | 1 << i
        while (top := vector.bit_length()) in pivots:
            vector ^= pivots[top]
        if top <= width:
            terms = [str(j) for j in range(top) if vector >> j & 1]
            found = f"bits {', '.join(terms if len(terms) < 9 else [*terms[:6], '...', terms[-1]])}"
            break
        pivots[top] = vector
    event = f"an XOR of bits of {what} is constant throughout {width + SPARE_ROWS + 1} of them"
    yield Count(event, bool(found), 1, 2.0**-SPARE_ROWS, at_most=True, example=found)


def uniformity(what: str, rows: Array) -> Iterator[Count]:
    """Yield all of the above."""
    yield from balance(what, rows)
    yield agreements(what, rows)
    yield from repeats(what, rows)
    yield from relation(what, rows)


def residue_sets(what: str, values: Array, modulus: int) -> Iterator[Count]:
    """Count each set of residues. That sees a tilt which is spread over several of them."""
    each = np.bincount((values % modulus).astype(np.uint8).ravel(), minlength=modulus)
    for size in range(1, modulus // 2 + 1):
        sets = [list(chosen) for chosen in combinations(range(modulus), size)]
        hits, names = np.array([each[s].sum() for s in sets]), [f"the set {s}" for s in sets]
        event = f"{what}, mod {modulus}, is in a set of {size}"
        yield Count(event, hits, values.size, size / modulus, ("set",), names=names)
