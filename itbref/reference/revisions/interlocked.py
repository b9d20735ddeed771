"""The `interlocked` revision: upstream's wire of September 2026 (itb-triple.md)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isqrt

from ..chainhash import Counted
from ..key import CoreKey
from ..notation import WORD, ceil_div, integer, le
from ..pixels import PIXEL_PAYLOAD, Region, region_spans
from ..primitives import ADAPTERS, Adapter
from ..randomness import RandomSource
from ..stages import Backend, chain_once
from .base import Nonces, Place, Revision

# The first byte of each kind of hash input (Triple 3).
START_TAG = b"\x02"
RANK_TAG = b"\x03"
LOCK_TAG = b"\x04"


def pixel_floor(key: CoreKey) -> int:
    """Return the least number of pixels in a region; the lock seed does not count (Triple 8)."""
    bits = max(seed.bits for seed in (key.seeds.noise, *key.seeds.data, *key.seeds.start))
    return ceil_div(bits * 10000, 28074)


class Interlocked(Revision):
    """Two nonces in the header, a 48-bit interlock, and one start pixel in each region."""

    name = "interlocked"
    adapters: Mapping[str, Adapter] = ADAPTERS
    stream_prefix_size = 32
    weakness: str | None = (
        "the interlocked revision's MAC does not cover the interlock nonce,"
        " so an altered file can pass it and decrypt to other data"
    )

    def draw_nonces(self, key: CoreKey, random: RandomSource) -> Nonces:
        """Triple 10.2, step 2."""
        interlock = random.read(key.nonce_size)
        main = random.read(key.nonce_size)
        while main == interlock:
            main = random.read(key.nonce_size)
        return Nonces(main, interlock)

    def header_size(self, key: CoreKey) -> int:
        """Triple 4."""
        return 2 * key.nonce_size + 4

    def write_nonces(self, nonces: Nonces) -> bytes:
        """Triple 4."""
        return nonces.main + nonces.interlock

    def read_nonces(self, key: CoreKey, header: bytes) -> Nonces:
        """Triple 4."""
        n = key.nonce_size
        return Nonces(main=header[:n], interlock=header[n : 2 * n])

    def ranks(self, key: CoreKey, nonces: Nonces, backend: Backend) -> Counted:
        """Triple 6.1: H(0x03 ‖ LE64(g) ‖ 00 00 00 00, K)."""
        lock_key = chain_once(backend, key.seeds.lock, LOCK_TAG + nonces.interlock)
        # A chain whose only group is K is one call of H under K. As g is below 2^32, the upper
        # half of LE64(g) is four more zero bytes.
        return Counted(replace(key.seeds.lock, components=lock_key), RANK_TAG, bytes(8))

    def side(self, key: CoreKey, encoded_lengths: Sequence[int]) -> int:
        """Triple 8: each payload holds its lane and a terminator, and the last the reserve."""
        e0, e1, e2 = encoded_lengths
        longest = max(e0 + 1, e1 + 1, e2 + 1 + key.reserve)
        q = max(pixel_floor(key), ceil_div(longest, PIXEL_PAYLOAD))
        least_side = isqrt(3 * q - 1) + 1
        return least_side + key.barrier_fill

    def regions(self, key: CoreKey, nonces: Nonces, pixels: int, backend: Backend) -> list[Region]:
        """Triple 9: from the start pixel to the region's end, then round from its beginning."""
        noise = Counted(key.seeds.noise, b"", nonces.main)
        regions = []
        for i, span in enumerate(region_spans(pixels)):
            word = chain_once(backend, key.seeds.start[i], START_TAG + nonces.main)[:WORD]
            start = integer(word) % len(span)
            data = Counted(key.seeds.data[i], b"", nonces.main)
            regions.append(Region((span[start:], span[:start]), noise, data))
        return regions

    def tag_suffix(self, place: Place | None, flag: int) -> bytes:
        """Triple 10.1. Neither nonce is here: see Triple 13, note 1."""
        if place is None:
            return b""
        return place.stream_id + le(place.offset, 8) + bytes([flag])


INTERLOCKED = Interlocked()
