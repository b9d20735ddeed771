"""The lengths and settings at which a wire changes, as entries of `digests` (Frozen 18.3).

Each is computed from the reference's own rules. The vector files hold them under a quick primitive,
and the check through whole files takes the first few under any other.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count, cycle, product
from typing import Any

from ..reference import cobs, frame
from ..reference.key import CoreKey
from ..reference.randomness import SeededRandom
from ..reference.revisions import Revision
from ..reference.settings import MAX_PLAINTEXT, NONCE_BITS, TAG_STUBS, seed_sizes
from .cases import Case, described_key
from .wire_cases import USUAL, digest

MAC = "hmac-blake3"

# So many bytes take every counter of one record past 2^16. The slowest is that of the ranks.
PAST_16_BITS = 24 * 2**16 + 1000

# Blocks on both sides of each threshold of Layer II, each with the κ at which it is one, or 0.
LAYER_2_EDGES = [(1, 0), (2, 0), (15, 0), (16, 4)]
LAYER_2_EDGES += [(4 * k - short, k) for k in range(5, 8 + 1) for short in (1, 0)]


def entry(
    requirement: str, name: str, fault: str, length: int, chunk: int | None = None, **settings: Any
) -> Case:
    """Return the inputs of an entry. `fault` completes the words "Catches a port that"."""
    described = {"requirement": requirement, "note": f"Catches a port that {fault}."}
    return digest(name, length, chunk, **settings) | described


def smallest(revision: Revision, primitive: str, **more: Any) -> Case:
    """Return the settings of the revision's shortest records, and more."""
    mode = {"container_mode": 2} if revision.container_modes else {}
    return {"primitive": primitive, **mode, **more}


def key_with(revision: Revision, settings: Case) -> CoreKey:
    """Return some key that has these settings."""
    return described_key(SeededRandom(b"any"), USUAL | settings, revision)


def lanes_of(key: CoreKey, length: int) -> list[int]:
    """Return the length of each lane of a plaintext."""
    slots = key.interlock.slot_size * frame.blocks(length, key.interlock)
    return [head + slots for head in key.revision.nonce_parts(key)[1:]]


def side_of(key: CoreKey, length: int) -> int:
    """Return the side of the container of so many zeros. In `frozen`, any content has that side."""
    lanes = lanes_of(key, length)
    return key.revision.side(key, [n + 1 for n in lanes], [*map(cobs.longest_encoding, lanes)])


def first_length(key: CoreKey, side: int) -> int:
    """Return the least length of zeros whose container has this side."""
    return bisect_left(range(MAX_PLAINTEXT), side, key=partial(side_of, key))


def both_sides(
    revision: Revision, requirement: str, name: str, fault: str, length: int, settings: Case
) -> Iterator[Case]:
    """Yield records of `length` bytes and of one fewer: in one stream, or in two messages."""
    if revision.has_streams:
        yield entry(requirement, name, fault, 2 * length - 1, length, **settings)
    else:
        for size in (length - 1, length):
            yield entry(requirement, f"{name}-{size}", fault, size, **settings)


def frame_edges(revision: Revision, primitive: str) -> Iterator[Case]:
    """The first length whose frame needs a third block, and the one before it."""
    for bits in interlocks(revision, primitive):
        settings = smallest(revision, primitive) | interlock_setting(revision, bits)
        length, fault = 2 * bits // 8 - frame.PREFIX + 1, "pads a full frame, or drops a last byte"
        yield from both_sides(revision, "frame-edges", f"frame-i{bits}", fault, length, settings)


def interlocks(revision: Revision, primitive: str) -> tuple[int, ...]:
    """Return the interlocks that a primitive allows."""
    return revision.interlocks[: None if revision.adapters[primitive].width == 64 else 1]


def interlock_setting(revision: Revision, bits: int) -> Case:
    """Return the field for an interlock, which a revision that has only one leaves out."""
    return {"interlock": bits} if revision.interlocks[1:] else {}


def floors(revision: Revision, primitive: str) -> Iterator[Case]:
    """One byte, under each seed size and each rule for the floor."""
    rules: list[Case] = [{"container_mode": mode} for mode in revision.container_modes]
    rules = rules or ([{}] if revision.has_streams else [{"mac": None}, {"mac": MAC}])
    for bits, rule in product(seed_sizes(revision.adapters[primitive].width), rules):
        name = "-".join(map(str, ["floor", bits, *rule.values()]))
        fault = "rounds the floor wrongly, or takes it from a table of the usual seed sizes"
        yield entry("floors", name, fault, 1, primitive=primitive, key_bits=bits, **rule)


def size_steps(revision: Revision, primitive: str, steps: int) -> Iterator[Case]:
    """The first steps of the side, one after another, while the other settings take turns."""
    base = smallest(revision, primitive) | {"content": "00"}
    turns = zip(cycle([MAC, None]), cycle(NONCE_BITS), cycle([1, 1, 1, 1, 2]))
    widths = cycle(4 * revision.interlocks[:1] + interlocks(revision, primitive)[::-1])
    for step, (mac, nonce_bits, fill), bits in zip(range(steps), turns, widths, strict=False):
        settings = base | {"mac": mac, "nonce_bits": nonce_bits, "barrier_fill": fill}
        settings |= interlock_setting(revision, bits)
        key = key_with(revision, settings)
        length = first_length(key, side := side_of(key, 1) + 1 + step)
        fault = f"goes from the side {side - 1} to {side} at another length"
        yield from both_sides(revision, "size-steps", f"step-{step}", fault, length, settings)


def exact_fits(revision: Revision, primitive: str) -> Iterator[Case]:
    """Lanes beside a multiple of 254 that fill their region to the byte, and then need one more.

    A length moves a lane by a whole slot, but the tag stub moves the reserve by one byte.
    """
    for residues, nonce_bits in (({0}, 256), ({252, 253}, 128)):
        settings = smallest(revision, primitive, content="00", nonce_bits=nonce_bits)
        key = key_with(revision, settings)
        keys, block = [replace(key, tag_stub=stub) for stub in TAG_STUBS], key.interlock.block_size
        for length in count(block - frame.PREFIX, block):
            if lanes_of(key, length)[2] % cobs.FULL_GROUP in residues:
                sides = [side_of(each, length) for each in keys]
                if sides[0] != sides[-1]:
                    break
        fitting = TAG_STUBS[sides.count(sides[0]) - 1]
        for stub, fault in ((fitting, "needs one byte too many"), (fitting + 1, "lacks one byte")):
            name, where = f"fit-{length}-stub-{stub}", f"{fault} in the last payload"
            yield entry("size-steps", name, where, length, **settings, tag_stub=stub)


def layer_1_edges(revision: Revision, primitive: str) -> Iterator[Case]:
    """The sides 33 and 34, whose regions lie on both sides of 365 pixels."""
    for mode in revision.container_modes:
        settings: Case = {"primitive": primitive, "container_mode": mode}
        length, fault = first_length(key_with(revision, settings), 34), "misplaces n < 365"
        yield from both_sides(revision, "layer-1-edges", f"n365-{mode}", fault, length, settings)


def chunk_edges(revision: Revision, primitive: str) -> Iterator[Case]:
    """Streams that end with a whole chunk, or one byte later."""
    fault = "misjudges which chunk is the last"
    for length, mac in ((64, MAC), (65, MAC), (128, MAC), (128, None)):
        name, settings = f"chunks-{length}-{mac or 'no-mac'}", smallest(revision, primitive)
        yield entry("chunk-edges", name, fault, length, 64, mac=mac, **settings)


def counters(revision: Revision, primitive: str) -> Iterator[Case]:
    """Ever longer wires. Each is short enough to show whether a port has time for the next."""
    settings = smallest(revision, primitive, mac=MAC)
    yield entry("counters-8", "past-8-bits", "keeps a counter in 8 bits", 6500, **settings)
    yield entry("counters-16", "length-65537", "keeps a length in 16 bits", 2**16 + 1, **settings)
    if revision.has_streams:
        fault = "counts records in 8 bits, or the offset in 16"
        yield entry("counters-8", "300-records", fault, 300, 1, **settings)
    fault = "keeps a counter of pixels or of ranks in 16 bits"
    yield entry("counters-16", "past-16-bits", fault, PAST_16_BITS, **settings, slow=True)


def wide_counters(revision: Revision, primitive: str) -> Iterator[Case]:
    """A record that takes the counter of the wide interlock past 2^16."""
    for bits in interlocks(revision, primitive)[1:]:
        settings = smallest(revision, primitive, mac=MAC, interlock=bits, slow=True)
        length, fault = bits // 8 * 2**16 + 1000, "counts the wide interlock's ranks in 16 bits"
        yield entry("counters-16", f"past-16-bits-i{bits}", fault, length, **settings)


def full_groups(revision: Revision, primitive: str) -> Iterator[Case]:
    """Records in which a lane has one full group of COBS, and most likely no zero."""
    settings = smallest(revision, primitive, content="ff", nonce_bits=128)
    key = key_with(revision, settings)
    lengths = count(key.interlock.block_size - frame.PREFIX, key.interlock.block_size)
    length = next(each for each in lengths if lanes_of(key, each)[0] >= cobs.FULL_GROUP)
    sizes = (20 * length, length) if revision.has_streams else (length, None)
    fault = "ends a lane wrongly after a full group"
    yield entry("block-edges", "full-group", fault, *sizes, **settings)


def full_sponge(revision: Revision, primitive: str) -> Iterator[Case]:
    """A first record whose tag leaves one byte of KMAC's last block for the padding."""
    key = key_with(revision, settings := smallest(revision, primitive, mac="kmac256", content="00"))
    # The tag's input has 41 bytes in place of the tag and the flag, and KMAC adds three.
    sides = count(side_of(key, 1))
    side = next(s for s in sides if (7 * s * s - key.trailer_size + 41 + 3) % 136 == 135)
    length, fault = max(1, first_length(key, side)), "pads KMAC wrongly in a single byte"
    yield entry("block-edges", "full-sponge", fault, length, length, **settings)


def entries(revision: Revision, primitive: str, steps: int) -> Iterator[Case]:
    """Yield all of them, with so many steps of the side."""
    yield from frame_edges(revision, primitive)
    yield from floors(revision, primitive)
    yield from size_steps(revision, primitive, steps)
    if revision.has_streams:  # In the other revision a slot is one byte, so every step is exact.
        yield from exact_fits(revision, primitive)
        yield from chunk_edges(revision, primitive)
        yield from full_sponge(revision, primitive)
    yield from layer_1_edges(revision, primitive)
    yield from full_groups(revision, primitive)
    yield from counters(revision, primitive)
