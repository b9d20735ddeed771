"""The one form that every measurement takes, and the counts that suit any random bytes."""

from collections.abc import Iterator
from itertools import combinations
from math import comb
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

BITS_OF_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
SPARE_ROWS = 64  # beyond the number of bits. Random rows then obey a relation once in 2^64.
MODULI = (3, 5, 7, 11, 13)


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
    names: Any = None  # of the places on one axis, where their numbers would not say enough


def not_made(what: str) -> Count:
    """Return a count that the budget does not pay for, so that the report can say so."""
    return Count(what, 0, 0, 0, at_most=True)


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


def residues(what: str, rows: Array) -> Iterator[Count]:
    """Count the residues of the little-endian number in each row, which has 7 bytes or more."""
    for modulus in MODULI:
        weights = np.array([pow(256, i, modulus) for i in range(rows.shape[1])], np.int32)
        hits = np.bincount(rows @ weights % modulus, minlength=modulus)
        event = f"{what} has a residue mod {modulus}"
        yield Count(event, hits, len(rows), 1 / modulus, ("residue",))


def as_signs(rows: Array) -> Array:
    """Return 1 for each bit that is 0, and otherwise -1. Sums of fewer than 2^24 are exact."""
    return 1 - 2 * bits(rows).astype(np.float32)


def agreements(what: str, rows: Array) -> Count:
    """Count how often each two bits of a row are equal."""
    signs = as_signs(rows)
    equal = (len(rows) + (signs.T @ signs).astype(np.int64)) // 2
    np.fill_diagonal(equal, len(rows) // 2)
    return Count(f"two bits of {what} are equal", equal, len(rows), 1 / 2, ("bit", "bit"))


def equal_bytes(what: str, rows: Array) -> Count:
    """Count how often each two bytes of a row are equal."""
    pairs = np.array(list(combinations(range(rows.shape[1]), 2)))
    columns = np.ascontiguousarray(rows.T)
    hits = np.array([np.count_nonzero(columns[i] == columns[j]) for i, j in pairs])
    event = f"two bytes of {what} are equal"
    return Count(event, hits, len(rows), 1 / 256, ("bytes",), names=pairs)


def weights(what: str, rows: Array) -> Iterator[Count]:
    """Count the rows in which nearly half of the bits are set."""
    width = 8 * rows.shape[1]
    distance = abs(bits(rows).sum(axis=1, dtype=np.int64) - width // 2)
    for most in (0, 2, 8):
        chance = sum(comb(width, width // 2 + d) for d in range(-most, most + 1)) / 2**width
        event = f"the number of ones in {what} is within {most} of half"
        yield Count(event, np.count_nonzero(distance <= most), len(rows), chance)


def triples(what: str, rows: Array) -> Count:
    """Count how often each three bits of a row have even parity."""
    signs, sums, names = as_signs(rows), [], []
    for i in range(signs.shape[1] - 2):
        later = signs[:, i + 1 :]
        j, k = np.triu_indices(later.shape[1], 1)
        sums.append(((later * signs[:, i, None]).T @ later)[j, k])
        names.append(np.column_stack([0 * j + i, j + i + 1, k + i + 1]).astype(np.uint16))
    even = (len(rows) + np.concatenate(sums).astype(np.int64)) // 2
    event = f"three bits of {what} have even parity"
    return Count(event, even, len(rows), 1 / 2, ("bits",), names=np.concatenate(names))


def echoes(what: str, rows: Array) -> Count:
    """Count how often each bit of the first half of the rows is that of each later row."""
    signs, half = as_signs(rows).T.astype(np.float64), len(rows) // 2
    spectrum = np.fft.rfft(signs) * np.fft.rfft(signs[:, :half], len(rows)).conj()
    sums = np.fft.irfft(spectrum, len(rows))[:, 1 : half + 1].round().astype(np.int64)
    event = f"a bit of {what} is that of a later one"
    return Count(event, (half + sums) // 2, half, 1 / 2, ("bit", "number between them"))


def duplicates(rows: Array) -> int:
    """Return how many rows equal an earlier one."""
    first_words = np.sort(as_numbers(rows[:, :8]))
    found = np.count_nonzero(first_words[1:] == first_words[:-1])
    return len(rows) - len(set(map(bytes, rows))) if found and rows.shape[1] > 8 else int(found)


def repeat_chance(rows: int, size: int) -> float:
    """Return a bound on the chance that a random row equals one of the others."""
    return rows / 2.0 ** (8 * min(size, 16))


def repeats(what: str, rows: Array) -> Iterator[Count]:
    """Count the rows that equal an earlier one: whole, in a word, half a word or two bytes."""
    n, width = rows.shape
    yield Count(f"{what} repeats", duplicates(rows), n, repeat_chance(n, width), at_most=True)
    for size in (8, 4):
        if size < width:
            starts = [min(at, width - size) for at in range(0, width, size)]
            hits = np.array([duplicates(rows[:, at : at + size]) for at in starts])
            event = f"a piece of {8 * size} bits of {what} repeats"
            yield Count(event, hits, n, repeat_chance(n, size), ("piece",), at_most=True)
    if width > 8 and width % 8 == 0:
        words = rows.reshape(-1, 8)
        event, chance = f"a word of {what} is any other word", repeat_chance(len(words), 8)
        yield Count(event, duplicates(words), len(words), chance, at_most=True)

    # If one byte decides another, the two have only 256 values, and 512 rows must repeat.
    few = rows[:512].T.astype(np.uint16)
    pairs = np.sort(few[:, None] << 8 | few)
    hits, n = np.triu((pairs[..., 1:] == pairs[..., :-1]).sum(axis=2), 1), few.shape[1]
    event = f"two bytes of {what} repeat together"
    yield Count(event, hits, n, repeat_chance(n, 2), ("byte", "byte"), at_most=True)


def relation(what: str, rows: Array) -> Iterator[Count]:
    """Look for bits whose XOR is the same in every row, if there are rows enough to tell."""
    width = 8 * rows.shape[1]
    event = f"an XOR of bits of {what} is constant throughout {width + SPARE_ROWS + 1} of them"
    if len(rows) <= width + SPARE_ROWS:
        yield not_made(event)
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
    yield Count(event, bool(found), 1, 2.0**-SPARE_ROWS, at_most=True, example=found)


def uniformity(what: str, rows: Array) -> Iterator[Count]:
    """Yield the counts that suit any rows of a stage's values."""
    yield from balance(what, rows)
    yield from residues(what, rows)
    yield from weights(what, rows)
    yield agreements(what, rows)
    yield equal_bytes(what, rows)
    yield from repeats(what, rows)
    yield from relation(what, rows)


def residue_sets(what: str, values: Array, modulus: int) -> Iterator[Count]:
    """Count each set of residues. That sees a tilt which is spread over several of them."""
    each = np.bincount((values % modulus).astype(np.uint8).ravel(), minlength=modulus)
    for size in range(1, modulus // 2 + 1):
        sets = [list(chosen) for chosen in combinations(range(modulus), size)]
        hits = np.array([each[s].sum() for s in sets])
        event = f"{what}, mod {modulus}, is in a set of {size}"
        yield Count(event, hits, values.size, size / modulus, ("set",), names=np.array(sets))
