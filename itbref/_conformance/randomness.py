"""Telling whether the parts that a sender must draw at random look so.

Each test has an exact bound. It fails a right sender with a chance of at most 2^-50, and a run
makes fewer than 2^18 of them. The search for repeats fails one with a chance of about 2^-38.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import log2

SURPRISE = 50  # bits

WINDOW = 10  # bytes that must never come twice
EDGE = 16  # bytes at each end of a long part whose positions are tested
LONGEST, MOST = 2**17, 2**18  # bytes that are kept of one part, and of all of a kind
LINEAR_BITS = 1500
WORD_SIZES = (7, 8)  # that a generator may give at a time. The last serves for 1, 2 and 4 too.


class Pool:
    """The random parts of a sender's wires. `runs` has, for each kind, those of each wire."""

    def __init__(self) -> None:
        self.runs: dict[str, list[list[bytes]]] = {}
        self._kept = Counter[str]()

    def add(self, parts: Sequence[tuple[str, bytes]]) -> None:
        """Keep the parts of one wire, each after its kind. Once there are many, only some bytes."""
        for kind in dict(parts):
            self.runs.setdefault(kind, []).append([])
        for kind, part in parts:
            if self._kept[kind] > MOST and len(part) < LONGEST // 4:
                part = part[: 4 * EDGE]
            self.runs[kind][-1].append(part[:LONGEST])
            self._kept[kind] += len(part)

    def faults(self) -> Iterator[str]:
        """Yield what a random source would not have given."""
        seen: dict[bytes, str] = {}
        for kind, runs in self.runs.items():
            parts = [part for run in runs for part in run]
            for part in parts:
                for at in range(len(part) - WINDOW + 1):
                    if (window := part[at : at + WINDOW]) in seen:
                        yield f"the {kind} has the bytes {window.hex()}, as the {seen[window]} had"
                        return
                    seen[window] = kind
            yield from (f"in the {kind}, {each}" for each in uneven(parts))
            yield from (f"the {kind} {each}" for each in linear(parts, max(runs, key=len)))


def unlikely(hits: int, tries: int, chance: float) -> bool:
    """Return whether Chernoff's bound puts so few or so many hits below 2^-SURPRISE."""
    pairs = (hits, chance), (tries - hits, 1 - chance)
    return sum(n * log2(n / (tries * p)) for n, p in pairs if n) > SURPRISE


def uneven(parts: Sequence[bytes]) -> Iterator[str]:
    """Test all the bytes together, each pair of neighbours, and each position by itself."""
    whole = b"".join(parts)
    yield from (f"all bytes together {each}" for each in skewed(whole))
    steps = bytes((b - a) % 256 for a, b in pairwise(whole))
    yield from (f"the differences of neighbouring bytes {each}" for each in skewed(steps))
    for at in (*range(4 * EDGE), *range(-EDGE, 0)):
        column = bytes(part[at] for part in parts if -len(part) <= at < len(part))
        yield from (f"the bytes at position {at} {each}" for each in skewed(column))


def skewed(data: bytes) -> Iterator[str]:
    """Test how often each bit is set, and how often the commonest and the rarest value come."""
    counts = Counter(dict.fromkeys(range(256), 0))
    counts.update(data)
    for bit in range(8):
        ones = sum(count for value, count in counts.items() if value >> bit & 1)
        if unlikely(ones, len(data), 1 / 2):
            yield f"have bit {bit} set {ones} times in {len(data)}, where half are expected"
    for value, count in counts.most_common()[::255]:
        if unlikely(count, len(data), 1 / 256):
            yield f"are {value:02x} {count} times in {len(data)}, where one in 256 is expected"


def linear(parts: Sequence[bytes], run: Sequence[bytes]) -> Iterator[str]:
    """Look for a linear generator: inside the longest part, and from record to record."""
    longest = max(parts, key=len)
    columns = [("word", longest[at::size]) for size in WORD_SIZES for at in range(size)]
    for where, data in (*columns, ("record", bytes(p[0] for p in run if p))):
        bits = [byte & 1 for byte in data[:LINEAR_BITS]]
        # At most 2^(2L + 1) strings have a linear complexity of L or less.
        if 2 * (order := linear_complexity(bits)) + 1 < len(bits) - SURPRISE:
            yield f"follows from {where} to {where} a linear recurrence of order {order}"

    # Differences of random bytes are random. Those of a congruential generator modulo a power of
    # two, taken again and again between bytes that are a power of two apart, come close to zero.
    for _ in range(6):
        longest = bytes((b - a) % 256 for a, b in zip(longest, longest[256:], strict=False))
    yield from (f"is congruential: its differences {each}" for each in skewed(longest))


def linear_complexity(bits: Sequence[int]) -> int:
    """Return the order of the shortest recurrence over GF(2), by Berlekamp and Massey's method."""
    current, previous, order, gap, history = 1, 1, 0, 0, 0
    for n, bit in enumerate(bits):
        history, gap = history << 1 | bit, gap + 1
        if (current & history).bit_count() % 2:
            corrected = current ^ previous << gap
            if 2 * order <= n:
                previous, order, gap = current, n + 1 - order, 0
            current = corrected
    return order
