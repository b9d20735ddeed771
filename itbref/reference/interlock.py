"""The interlock: the 48 bits of each block are dealt into three lanes of 16 (Triple 6)."""

from collections.abc import Iterator, Sequence
from itertools import count
from math import comb

from .chainhash import Counted
from .notation import integer, integers, le

BLOCK_SIZE = 6  # bytes of the frame
SLOT_SIZE = 2  # bytes that one block gives to each lane
RANK_SIZE = 16  # bytes

A = comb(48, 16)
B = comb(32, 16)


def ranks(hashes: Counted) -> Iterator[int]:
    """Yield the rank of each block: one hash serves 1, 2 or 4 blocks (Triple 6.1)."""
    for group in count():
        yield from integers(hashes.entry(group), RANK_SIZE)


def unrank(index: int, positions: Sequence[int]) -> list[int]:
    """Return the `index`-th way to choose 16 of `positions`, in increasing order (Triple 6.2)."""
    chosen = []
    e = len(positions)
    for t in range(16, 0, -1):
        while comb(e, t) > index:
            e -= 1
        index -= comb(e, t)
        chosen.append(positions[e])
    return sorted(chosen)


def position_sets(rank: int) -> tuple[list[int], list[int], list[int]]:
    """Return S0, S1 and S2: the bit positions that go to each lane (Triple 6.2)."""
    s0 = unrank(rank // B % A, range(48))
    outside = [position for position in range(48) if position not in s0]
    s1 = unrank(rank % B, outside)
    s2 = [position for position in outside if position not in s1]
    return s0, s1, s2


def split(frame: memoryview, hashes: Counted, lanes: Sequence[memoryview]) -> None:
    """Deal the blocks of `frame` into the three `lanes` (Triple 6.3)."""
    for k, rank in zip(range(len(frame) // BLOCK_SIZE), ranks(hashes), strict=False):
        x = integer(frame[BLOCK_SIZE * k : BLOCK_SIZE * (k + 1)])
        for lane, positions in zip(lanes, position_sets(rank), strict=True):
            y = sum((x >> position & 1) << t for t, position in enumerate(positions))
            lane[SLOT_SIZE * k : SLOT_SIZE * (k + 1)] = le(y, SLOT_SIZE)


def merge(lanes: Sequence[memoryview], hashes: Counted, frame: memoryview) -> None:
    """Put each bit of the three `lanes` back where it came from in `frame`."""
    for k, rank in zip(range(len(frame) // BLOCK_SIZE), ranks(hashes), strict=False):
        x = 0
        for lane, positions in zip(lanes, position_sets(rank), strict=True):
            y = integer(lane[SLOT_SIZE * k : SLOT_SIZE * (k + 1)])
            x |= sum((y >> t & 1) << position for t, position in enumerate(positions))
        frame[BLOCK_SIZE * k : BLOCK_SIZE * (k + 1)] = le(x, BLOCK_SIZE)
