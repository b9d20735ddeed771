"""What the interlock and the pixel layer decide, read from what the stages do.

A backend may replace a stage with anything, so its decisions are not taken from the hashes.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np

from ..._harness import running
from ..._harness.tracer import steps
from ...backend.delegating import has_own
from ...reference.interlock import Deal
from ...reference.notation import ceil_div
from ...reference.paths import positions
from ...reference.pixels import PIXEL_PAYLOAD, PIXEL_SIZE
from ...reference.plans import plan_deal, plan_regions
from ...reference.stages import REFERENCE
from .counts import Array, NotExamined, as_bytes, as_rows, bits
from .subject import Draws, Round, Subject

MESSAGES, LEAST_MESSAGES = 32, 6
PIXELS = MESSAGES * 48**2
LEAST_SIDE = 15  # the first multiple of 3 at which every container mode has paths
BLOCKS = 2**12
PATHS = 128  # nonces, under which to follow the paths of the least container
LONG = 2**14  # pixels in each region of one long record, and its blocks


class Pixels(NamedTuple):
    """Each array goes by message, region and p."""

    places: Array  # counted from the beginning of the container
    noise_positions: Array
    rotations: Array
    masks: Array


class Blocks(NamedTuple):
    """Each array goes first by message and block."""

    ranks: Array  # then by byte
    lanes: Array  # then by bit: the lane that it goes to


def pixels(sample: Round, draws: Draws) -> Pixels:
    """Survey the containers of several nonces."""
    messages = sample.size(MESSAGES, LEAST_MESSAGES)
    side = side_for(sample.size(PIXELS, 1) // messages)
    nonces = [draws.read(sample.subject.key.nonce_size) for _ in range(messages)]
    found = [container(sample.subject, nonce, side**2) for nonce in nonces]
    return Pixels(*(np.reshape(each, (messages, 3, -1)) for each in zip(*found, strict=True)))


def side_for(pixels: int) -> int:
    """Return the side of a container that has about so many pixels, in equal regions."""
    return max(LEAST_SIDE, isqrt(pixels) // 3 * 3)


def container(subject: Subject, nonce: bytes, size: int) -> Pixels:
    """Survey one container, whose regions are equal. The arrays go by region and p together."""
    regions = plan_regions(subject.backend, subject.stage_key, nonce, size)
    if not has_own(subject.backend, "embed"):  # The reference's is known, and slow.
        hashed = [step for region in regions for step in steps(region, REFERENCE, region.pixels)]
        _, pos, d = np.array(hashed, np.uint64).T
        places = np.array([place for region in regions for place in positions(region.path)])
        return Pixels(places, pos.astype(np.uint8), (d % 7).astype(np.uint8), (d >> 3) % 2**56)

    def embedded(payloads: Array, noise: bytes) -> Array:
        parts = [part.tobytes() for part in np.split(as_bytes(payloads, PIXEL_PAYLOAD), 3)]
        filled = running.embed(subject.backend, parts, regions, noise * PIXEL_SIZE * size)
        return as_rows(filled, PIXEL_SIZE)

    # Each marked payload has a 1 in its first seven bits, and its own number in the others.
    numbers = np.arange(size, dtype=np.uint64)
    plain, marked = embedded(0 * numbers, b"\0"), embedded(numbers << 7 | 1, b"\0")
    noise = plain ^ embedded(0 * numbers, b"\xff")
    if (noise != noise[:, :1]).any():
        raise NotExamined("the bytes of a pixel do not have their noise in one position")
    pos = lone_bit(noise[:, :1], "a byte of a pixel does not have exactly one noise bit")

    def without_noise(rows: Array) -> Array:
        return np.asarray(rows & (1 << pos) - 1 | rows >> pos >> 1 << pos)

    plain, marks = without_noise(plain), without_noise(plain ^ marked)
    unlike = "a pixel is not its payload, XORed with a mask and rotated"
    rot = lone_bit(marks[:, :1], unlike)

    def unrotated(rows: Array) -> Array:
        groups = ((rows >> rot | rows << 7 - rot) & 0x7F).astype(np.uint64)
        return np.asarray(groups @ (1 << 7 * np.arange(PIXEL_SIZE, dtype=np.uint64)))

    found = unrotated(marks) >> 7
    places = np.argsort(found)
    if (found[places] != numbers).any():
        raise NotExamined(unlike)
    return Pixels(places, pos[places, 0], rot[places, 0], unrotated(plain)[places])


def lone_bit(values: Array, otherwise: str) -> Array:
    """Return the position of the one bit that each byte has set."""
    if (values == 0).any() or (values & values - 1).any():
        raise NotExamined(otherwise)
    return np.asarray(np.log2(values.astype(np.float64)).round().astype(np.uint8))


def blocks(sample: Round, draws: Draws) -> Blocks:
    """Survey the deals of several nonces."""
    backend, key = sample.subject.backend, sample.subject.stage_key
    messages = sample.size(MESSAGES, LEAST_MESSAGES)
    n = sample.size(BLOCKS, 32 * messages) // messages
    ranks, lanes = [], []
    for _ in range(messages):
        deal = plan_deal(backend, key, draws.read(key.nonce_size), n)
        ranks.append(ranks_of(sample.subject, deal, n))
        lanes.append(lanes_of_bits(sample.subject, Deal.in_order(key.interlock, deal.ranks, n), n))
    return Blocks(np.array(ranks), np.array(lanes))


def ranks_of(subject: Subject, deal: Deal, n: int) -> Array:
    """Return the ranks of n blocks, one in each row."""
    size = deal.interlock.rank_size
    hashes = subject.backend.chain(deal.ranks, ceil_div(n * size, deal.ranks.seed.adapter.width))
    return as_rows(hashes, size)[:n]


def pixel_paths(subject: Subject, nonce: bytes) -> Array:
    """Return the path through each region of the least container, from the region's beginning."""
    size = LEAST_SIDE**2
    if has_own(subject.backend, "embed"):
        return container(subject, nonce, size).places.reshape(3, -1) % (size // 3)
    regions = plan_regions(subject.backend, subject.stage_key, nonce, size)
    return np.array([[at % (size // 3) for at in positions(region.path)] for region in regions])


def slot_paths(subject: Subject, nonce: bytes) -> Array | None:
    """Return the path through each lane of as many blocks, if the configuration moves slots."""
    key, n = subject.stage_key, LEAST_SIDE**2 // 3
    deal = plan_deal(subject.backend, key, nonce, n)
    if key.revision.layer_2(key, deal.ranks, n, subject.backend) is None:
        return None
    return np.array([list(positions(path)) for path in deal.paths])


def lanes_of_bits(subject: Subject, deal: Deal, n: int) -> Array:
    """Return the lane of each bit of n blocks. Frame j holds bit j of each position's number."""
    numbers, interlock = np.arange(deal.interlock.bits), deal.interlock
    origins = np.zeros((n, interlock.bits), np.int64)
    for j in range(interlock.bits.bit_length()):
        block = np.packbits(numbers >> j & 1, bitorder="little").tobytes()
        lanes = running.split(subject.backend, block * n, deal)
        dealt = bits(np.hstack([as_rows(lane, interlock.slot_size) for lane in lanes]))
        origins |= dealt.astype(np.int64) << j
    if (np.sort(origins) != numbers).any():
        raise NotExamined("the interlock does not just deal the bits of each block into its slots")
    return np.asarray(np.argsort(origins) // (interlock.bits // 3))
