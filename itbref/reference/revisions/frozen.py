"""The `frozen` revision: the default wire, and upstream's since November 2026 (itb-frozen.md).

It is complete in itself. The older revisions are written as differences from it.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import pairwise
from math import isqrt
from operator import xor
from typing import TypeAlias

from .. import desync
from ..chainhash import Counted, Seed
from ..desync import Layer1, Layer2
from ..interlock import Deal
from ..macs import TAG_SIZE
from ..notation import WORD, ceil_div, chunks, integer, integers, le
from ..outer.ciphers import CIPHERS, OuterCipher
from ..paths import cuts, rotated
from ..pixels import PIXEL_PAYLOAD, Region, region_spans
from ..primitives import ADAPTERS
from ..randomness import RandomSource
from ..settings import Parameters, one_of
from ..stages import Backend, chain_once
from .names import RevisionName
from .outline import Outline

# The first byte of each kind of hash input (Frozen 5).
START_TAG = b"\x02"
RANK_TAG = b"\x03"
LOCK_TAG = b"\x04"
LAYER_1_TAG = b"\x05"
LAYER_2_TAG = b"\x06"

CHORD_MODE = 3

MAX_DRAWS = 100  # of the main nonce. Only a scripted source can use them up.


class Frozen:
    """All that the pipeline asks about a key's wire."""

    name: RevisionName = "frozen"
    weakness: str | None = None  # what is at stake for someone who chooses this revision

    # Keys.

    adapters = ADAPTERS
    outer_ciphers: Mapping[str, OuterCipher] = CIPHERS
    interlocks: tuple[int, ...] = (48, 168)  # in bits; the first is the default
    container_modes: tuple[int, ...] = (1, 2, 3)  # likewise
    modes_without_desync: tuple[int, ...] = (1, 2)  # in which Layers I and II can be turned off
    seeds_may_repeat = False
    has_added_fields = True  # in a key file: `drbg`, `interlock`, and three that must be zero
    has_derived_keys = True  # from eight masters

    def check_interlock(self, bits: int) -> int:
        """Return a size of the interlock, if the revision has it."""
        return one_of("interlock", bits, self.interlocks, self.name)

    def check_container_mode(self, mode: int) -> int:
        """Return a container mode, if the revision has it."""
        return one_of("container_mode", mode, self.container_modes, self.name)

    # The wire.

    has_streams = True
    message_is_stream = True
    stream_prefix_size = 0
    record_prefix_size = 32
    flag_size = 1

    # What the specification's receiver does. Ours goes beyond it.
    checks_shape = True  # It refuses W ≠ V, and bytes after a message.
    cuts_uneven_lanes = False  # It extends them to the longest.

    outline = Outline(
        LOCK_TAG,
        extends_lock=True,
        folds_nonce=True,
        has_layers=True,
        noise_runs_on=True,
        folds_noise=True,
    )

    # The nonces.

    def draw_nonces(self, key: Parameters, random: RandomSource) -> bytes:
        """Return the main nonce and then the interlock nonce, which differ (Frozen 13.4)."""
        interlock = random.read(key.nonce_size)
        for _ in range(MAX_DRAWS):
            main = random.read(key.nonce_size)
            if main != interlock:
                return main + interlock
        raise ValueError("the two nonces must differ, but the random source only repeats itself")

    def nonce_parts(self, key: Parameters) -> Sequence[int]:
        """Return how many of those bytes go in the header, and at each lane's head (Frozen 8.3)."""
        return key.nonce_size, *(end - start for start, end in pairwise(cuts(key.nonce_size, 3)))

    # The interlock.

    def deal(self, key: Parameters, nonce: bytes, blocks: int, backend: Backend) -> Deal:
        """Return each block's rank and slots, given the interlock nonce (Frozen 7 and 8)."""
        ranks = self.ranks(key, nonce, backend)
        if layer := self.layer_2(key, ranks, blocks, backend):
            return Deal(key.interlock, ranks, layer.lane_paths())
        return Deal.in_order(key.interlock, ranks, blocks)

    def lock_key(self, key: Parameters, nonce: bytes, backend: Backend) -> bytes:
        """Return the hash of the interlock nonce under the lock seed (Frozen 7.2)."""
        return chain_once(backend, key.seeds.lock, LOCK_TAG + nonce)

    def ranks(self, key: Parameters, nonce: bytes, backend: Backend) -> Counted:
        """Return Fill(0x03, g) = Chain(lock⁺, 0x03 ‖ LE64(g) ‖ φ) for each g (Frozen 7.2)."""
        lock, lock_key = key.seeds.lock, self.lock_key(key, nonce, backend)
        extended = Seed(lock.adapter, lock.fixed_key, lock_key + lock.components)
        fold = le(reduce(xor, integers(nonce, 4)), 4)
        # As g is below 2^32, the upper half of LE64(g) is four zero bytes.
        return Counted(extended, RANK_TAG, bytes(4) + fold)

    def layer_2(
        self, key: Parameters, ranks: Counted, blocks: int, backend: Backend
    ) -> Layer2 | None:
        """Return the slots' order, from two words each of Fill(0x06, 0 and 1) (Frozen 8.2)."""
        if blocks == 1 or not key.desync:
            return None
        two_fills = backend.chain(Counted(ranks.seed, LAYER_2_TAG, ranks.tail), 2)
        hashes = b"".join(fill[:16] for fill in chunks(two_fills, ranks.seed.adapter.width))
        return desync.layer_2(hashes, blocks)

    # The container's size.

    def side(self, key: Parameters, encoded: Sequence[int], longest: Sequence[int]) -> int:
        """Return W, from the longest COBS of each lane and not the actual one (Frozen 10)."""
        return self.side_to_hold(key, [length + 1 for length in longest])

    def side_to_hold(self, key: Parameters, lengths: Sequence[int]) -> int:
        """Each payload holds so many bytes and a zero, and the last the reserve too (Frozen 10)."""
        e0, e1, e2 = lengths
        q = ceil_div(max(e0, e1, e2 + self.reserve(key)) + 1, PIXEL_PAYLOAD)
        least_side = isqrt(max(3 * q, self.least_pixels(key)) - 1) + 1
        return least_side + key.barrier_fill

    def reserve(self, key: Parameters) -> int:
        """Return R: room for a tag and a flag, which is counted even with no MAC."""
        return (TAG_SIZE if key.mac else key.tag_stub) + 1

    def least_pixels(self, key: Parameters) -> int:
        """Return the least pixels of a container. Mode 3 stands for 6·floor / π."""
        floor = pixel_floor(key)
        return {1: 3 * floor, 2: floor, 3: 600000 * floor // 314159 + 1}[key.container_mode]

    # The pixels.

    def has_paths(self, key: Parameters, pixels: int) -> bool:
        """Each region needs a pixel, and in mode 3 five for each of ten parts (Frozen 13.3)."""
        too_small = key.container_mode == CHORD_MODE and pixels in (10**2, 11**2, 12**2)
        return pixels >= 3 and not too_small

    def regions(self, key: Parameters, nonce: bytes, pixels: int, backend: Backend) -> list[Region]:
        """Return each region's path and hashes, given the main nonce (Frozen 12)."""
        regions = []
        spans = region_spans(pixels)
        for span, start_seed, data_seed in zip(spans, key.seeds.start, key.seeds.data, strict=True):
            start = start_pixel(start_seed, nonce, len(span), backend)
            layer = self.layer_1(key, start_seed, nonce, len(span), start, backend)
            path = layer.path(span) if layer else rotated([span], start)
            regions.append(self.region(key, nonce, span, path, Counted(data_seed, b"", nonce)))
        return regions

    def region(
        self, key: Parameters, nonce: bytes, span: range, path: list[range], data: Counted
    ) -> Region:
        """The noise counter runs on across the regions, and its hashes are folded (Frozen 12.1)."""
        noise = Counted(key.seeds.noise, b"", nonce, first=span.start)
        return Region(path, noise, data, folds_noise=True)

    def layer_1(
        self, key: Parameters, seed: Seed, nonce: bytes, n: int, start: int, backend: Backend
    ) -> Layer1 | None:
        """Return the order of n pixels under a start seed, unless they are few (Frozen 12.2)."""
        if n < 32 or not key.desync:
            return None
        hashes = layer_1_hashes(seed, nonce, backend)
        return desync.layer_1(hashes, n, start, by_chords=key.container_mode == CHORD_MODE)


def pixel_floor(key: Parameters, divisor: int = 28074) -> int:
    """Return `floor`, in pixels. The lock seed does not count (Frozen 10)."""
    return ceil_div(key.pixel_seed_bits * 10000, divisor)


def start_pixel(seed: Seed, nonce: bytes, pixels: int, backend: Backend) -> int:
    """Return `start` in a region of so many pixels (Frozen 12.2)."""
    return integer(chain_once(backend, seed, START_TAG + nonce)[:WORD]) % pixels


def layer_1_hashes(seed: Seed, nonce: bytes, backend: Backend) -> bytes:
    """Return the eight words h. A narrow hash is called again with the nonce's last byte varied."""
    return b"".join(
        chain_once(backend, seed, LAYER_1_TAG + nonce[:-1] + bytes([nonce[-1] ^ j]))
        for j in range(64 // seed.adapter.width)
    )


FROZEN = Frozen()

Revision: TypeAlias = Frozen  # Each of the others is a subclass.
