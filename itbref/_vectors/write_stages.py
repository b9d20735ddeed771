"""Our vectors for the hashes, the MACs and each stage alone, up to the top of each range."""

from collections.abc import Iterator
from itertools import cycle, product
from math import isqrt
from typing import Any

from .._harness.keys import seeded_key
from .._harness.running import longest_lanes
from .._harness.tracer import words
from .._keyfile.generate import draw_seed
from ..reference import cobs
from ..reference.chainhash import INPUT_LENGTHS
from ..reference.interlock import INTERLOCKS
from ..reference.layout import MAX_PIXELS, payload_sizes
from ..reference.macs import MACS
from ..reference.notation import WORD, integer, integers
from ..reference.pixels import PIXEL_SIZE
from ..reference.primitives import ADAPTERS, Adapter
from ..reference.randomness import SeededRandom
from ..reference.revisions import FROZEN, INTERLOCKED, Revision
from ..reference.settings import BARRIER_FILLS, MAX_PLAINTEXT, NONCE_BITS, TAG_STUBS, seed_sizes
from . import check_hashes, check_stages
from .cases import Case, key_fields, seed_fields
from .check_stages import LONGEST_REGION
from .wire_cases import key_for

OTHER_LENGTHS = (0, 1, 15, 16, 24, 25, 32, 56, 57, 64, 129)  # at the edges of pieces and blocks

# Each of the functions below yields the inputs of a list's cases. write.py adds the outputs.


def drawn(name: str, fixed: Case, **sizes: int) -> Case:
    """Return a case with some fixed fields, and then so many random bytes in each of the others."""
    random = SeededRandom(name.encode())
    return {"id": name} | fixed | {field: random.read(size) for field, size in sizes.items()}


def permutations(revision: Revision) -> Iterator[Case]:
    """The bare Areion permutations."""
    for name in check_hashes.PERMUTATIONS:
        yield drawn(f"permutation-{name}", {"permutation": name}, input=ADAPTERS[name].width)


def own_adapters(revision: Revision) -> list[Adapter]:
    """Return all of `interlocked`'s adapters, or those in which another revision differs."""
    shared = () if revision is INTERLOCKED else INTERLOCKED.adapters.values()
    return [adapter for adapter in revision.adapters.values() if adapter not in shared]


def calls(revision: Revision) -> Iterator[Case]:
    """One call of each adapter at each length."""
    for adapter, length in product(own_adapters(revision), sorted(INPUT_LENGTHS + OTHER_LENGTHS)):
        name, width, key_size, _ = adapter
        sizes = {"hash_key": key_size, "seed": width, "data": length}
        yield drawn(f"{name}-len{length}", {"primitive": name}, **sizes)


def macs(revision: Revision) -> Iterator[Case]:
    """Each MAC on both sides of its block sizes."""
    for name, length in product(MACS, (0, 1, 63, 64, 65, 135, 136, 137, 1024, 1025)):
        yield drawn(f"{name}-len{length}", {"mac": name}, key=32, data=length)
    for name, length in (
        ("hmac-sha256", 55),
        ("hmac-sha256", 56),
        ("kmac256", 132),
        ("kmac256", 133),
    ):
        case = drawn(f"{name}-len{length}", {"mac": name}, key=32, data=length)
        yield case | {"note": "Catches a fault in padding that just fits, or just does not."}


def chains(revision: Revision) -> Iterator[Case]:
    """ChainHash for each primitive at every allowed key size."""
    lengths = cycle(INPUT_LENGTHS)
    for name, width, key_size, _ in own_adapters(revision):
        for bits, length in zip(seed_sizes(width), lengths, strict=False):
            sizes = {"components": bits // 8, "hash_key": key_size, "data": length}
            yield drawn(f"{name}-{bits}-{length}", {"primitive": name, "key_bits": bits}, **sizes)


def lane_digests(revision: Revision) -> Iterator[Case]:
    """The interlock under the hashes of upstream's lane digests, on inputs of our own."""
    for width, length in product((128, 256, 512), (1, 100, 2400)):
        sizes = {"components": 64, "interlock_nonce": 16, "input": length}
        yield drawn(f"w{width}-{length}", {"width": width}, **sizes)


def masks(revision: Revision) -> Iterator[Case]:
    """Ranks at the ends of both indices, at the carries between words, and at random."""
    interlock = INTERLOCKS[revision.interlocks[-1]]
    (a, b), size = interlock.choices, interlock.rank_size
    ranks_end = 2 ** (8 * size)
    carries = (2**shift for shift in range(32, 8 * size, 32))
    edges = (1, b, a * b - b, a * b, *carries, ranks_end // (a * b) * a * b)
    ranks = [edge + step for edge in edges for step in (-1, 0)] + [ranks_end - 1]
    random = SeededRandom(b"masks")
    for rank in ranks + [integer(random.read(size)) for _ in range(16)]:
        yield {"id": f"rank-{rank:x}", "interlock": interlock.bits, "rank": f"{rank:0{2 * size}x}"}


def dealt(
    revision: Revision, name: str, primitive: str, blocks: int, nonce_bits: int, **settings: Any
) -> Case:
    """Return a lock seed, a nonce and a frame of random blocks."""
    random = SeededRandom(name.encode())
    lock = draw_seed(random.read, revision.adapters[primitive], 512)
    case: Case = {"id": name, "primitive": primitive} | seed_fields(lock)
    case |= {"interlock_nonce": random.read(nonce_bits // 8)} | settings
    return case | {
        "frame": random.read(check_stages.read_interlock(case, revision).block_size * blocks)
    }


def interlocks(revision: Revision) -> Iterator[Case]:
    """Each primitive, with ranks left over in the last group; and each edge of Layer II."""
    for primitive, bits in zip(revision.adapters, cycle(NONCE_BITS), strict=False):
        yield dealt(revision, f"interlock-{primitive}", primitive, 67, bits)
    for bits in FROZEN.interlocks if revision is FROZEN else ():
        for blocks in (1, 2, 15, 16, 19, 20, 31, 32):
            yield dealt(
                FROZEN, f"i{bits}-{blocks}-blocks", "blake2b512", blocks, 128, interlock=bits
            )
        name = f"i{bits}-desync-off"
        yield dealt(FROZEN, name, "blake2b512", 20, 128, interlock=bits, desync=False)


def encodings(revision: Revision) -> Iterator[Case]:
    """COBS around the full group, and strings that no encoder writes."""
    lanes = {"empty": b"", "zeros": bytes(70), "mixed": b"\x11\x22\x00\x33"}
    for length in (1, 253, 254, 255, 507, 508, 509):
        run = b"\xaa" * length
        lanes |= {f"run{length}": run, f"run{length}-zero": run + b"\0"}
        lanes |= {f"zero-run{length}": b"\0" + run}
    for name, lane in lanes.items():
        yield {"id": f"cobs-{name}", "lane": lane}

    refused = {"nothing": b"", "short-group": b"\x03\x11", "no-last-01": b"\xff" + b"\xaa" * 254}
    for name, encoded in refused.items():
        yield {"id": f"cobs-refused-{name}", "lane": None, "encoded": encoded}


def sizes(revision: Revision) -> Iterator[Case]:
    """Containers at the floor, on both sides of the lengths at which they grow, and at the top."""
    usual = {"key_bits": 512, "tag_stub": 32, "barrier_fill": 1, "encoded_lengths": [3, 3, 3]}
    changes: list[Case] = [{"key_bits": bits} for bits in seed_sizes(16)]
    changes += [{"barrier_fill": fill} for fill in BARRIER_FILLS[1:]]
    for extra in (0, 1):
        changes.append({"encoded_lengths": [1343 + extra, 3, 3]})
        changes.append({"encoded_lengths": [3, 1343 + extra, 3]})
        for stub in (16, 32, 64):
            changes.append({"tag_stub": stub, "encoded_lengths": [3, 3, 1342 - stub + extra]})
    for longest in (2**26 // 3 + 4, cobs.longest_encoding(2**26 // 3 + 3)):
        changes.append({"encoded_lengths": [longest] * 3})
    yield from ({"id": f"size-{number}"} | usual | change for number, change in enumerate(changes))
    yield from largest_sizes(revision)


def steps(revision: Revision) -> Iterator[Case]:
    """Every step of the side when the last lane is the longest, and the first few otherwise."""
    usual = {"key_bits": 512, "tag_stub": 32, "barrier_fill": 1, "count": 30}
    note = "Catches a port whose square root, or whose rounding, is wrong at one step."
    longest = longest_lanes(key := key_for(revision, "steps", nonce_bits=512))
    most = revision.side(key, *2 * [[*map(cobs.longest_encoding, longest)]])
    changes: list[Case] = [{"lane": 0}, {"lane": 1}]
    changes += [{"lane": 2, "count": most - revision.side(key, *2 * [[3, 3, 3]])}]
    changes += [{"lane": 2, "key_bits": 2048, "tag_stub": 17, "barrier_fill": 32}]
    for number, change in enumerate(changes):
        yield {"id": f"steps-{number}", "note": note} | usual | change


def tags(revision: Revision) -> Iterator[Case]:
    """A first record, and later ones beside each width that an offset could have, and long keys."""
    offsets = [0, *(2**bits + step for bits in (8, 16, 24, 31, 32, 48) for step in (-1, 0))]
    for offset, name in zip(offsets, cycle(MACS)):
        case = tag(revision, f"offset-{offset}", name, 32, offset)
        yield case | {"note": "Catches an offset of fewer than 64 bits."}
    for name, size in product(("kmac256", "hmac-sha256"), (33, 64, 65, 128)):
        case = tag(revision, f"{name}-key{size}", name, size, 0)
        yield case | {"note": "Catches a MAC that cuts a long key."}


def tag(revision: Revision, name: str, mac: str, key_size: int, offset: int) -> Case:
    """Return the inputs of a record's tag."""
    random, own = SeededRandom(name.encode()), revision.record_prefix_size
    case: Case = {"id": name, "mac": {"name": mac, "key": random.read(key_size)}}
    case |= {"stream_id": random.read(32 if offset or not own else 0), "prefix": random.read(own)}
    case |= {"offset": offset, "flag": (0xFF, 0)[offset % 2]}
    return case | {"payloads": [random.read(size) for size in (42, 42, 16)]}


def largest_sizes(revision: Revision) -> Iterator[Case]:
    """The containers of the longest plaintext, under the least and the greatest settings."""
    lanes = longest_lanes(key_for(revision, "sizes", nonce_bits=512))
    lengths = [cobs.longest_encoding(lane) for lane in lanes]
    for name, bits, end in (("least", 512, 0), ("most", 2048, -1)):
        settings = {
            "key_bits": bits,
            "tag_stub": TAG_STUBS[end],
            "barrier_fill": BARRIER_FILLS[end],
        }
        yield {"id": f"size-top-{name}"} | settings | {"encoded_lengths": lengths}


def hidden(revision: Revision, name: str, primitive: str, pixels: int, **settings: Any) -> Case:
    """Return a key, a nonce, random payloads, and the random bytes of their container."""
    random = SeededRandom(name.encode())
    key = seeded_key(random, revision, primitive, **settings)
    case = {"id": name} | key_fields(key) | {"main_nonce": random.read(key.nonce_size)}
    case["payloads"] = [random.read(size) for size in payload_sizes(pixels)]
    return case | {"random": random.read(PIXEL_SIZE * pixels)}


def containers(revision: Revision) -> Iterator[Case]:
    """Each primitive, with 0, 1 and 2 pixels left for the last region; and the edges of Layer I."""
    for number, name in enumerate(revision.adapters):
        yield hidden(
            revision, f"pixels-{name}", name, 50 + number, nonce_bits=NONCE_BITS[number % 3]
        )
    if revision is FROZEN:  # Only the last region is long enough for it, or for its longer tours.
        for mode, n in ((1, 32), (1, 365), (3, 57), (3, 365)):
            case = hidden(FROZEN, f"mode{mode}-n{n}", "blake3", 3 * n - 2, container_mode=mode)
            note = f"Catches a port that misplaces a threshold of Layer I at n = {n}."
            yield case | {"requirement": "layer-1-edges", "note": note}
        yield hidden(FROZEN, "desync-off", "blake3", 99, desync=False)


def paths(revision: Revision) -> Iterator[Case]:
    """The longest frame and the largest container, in each mode and interlock."""
    for mode, bits in product(revision.container_modes or [0], revision.interlocks):
        name = f"paths-top-i{bits}" + (f"-mode{mode}" if mode else "")
        key = key_for(revision, name, container_mode=mode, interlock=bits)
        case = drawn(name, key_fields(key), main_nonce=16, interlock_nonce=16)
        yield case | {"length": MAX_PLAINTEXT, "side": isqrt(MAX_PIXELS)}


def chords(revision: Revision) -> Iterator[Case]:
    """Mode 3 under each `es`, from the shortest region to the longest."""
    inputs = [(f"counting-n{n}", [*range(8)], n, 8) for n in (480_000, 3_333_333)]
    inputs += [("ones", 8 * [2**64 - 1], LONGEST_REGION, 16)]
    for es, (n, k) in product((1, 2, 3), ((50, 10), (2**20, 8), (LONGEST_REGION, 16))):
        name = f"es{es}-n{n}"
        first, *rest = integers(SeededRandom(name.encode()).read(8 * WORD), WORD)
        inputs.append((name, [first + ((es - 1 - (first >> 40) % 3) << 40), *rest], n, k))
    for name, w, n, k in inputs:
        yield {"id": f"chords-{name}", "words": words(w), "n": n, "k": k}
