"""What the sizes, the masks and the orders of the core cipher give away."""

from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from itertools import islice

from .._harness import running
from .._harness.tracer import origins
from .._keyfile.generate import draw_seed
from ..reference import cobs, frame, interlock
from ..reference.desync import Layer1
from ..reference.key import CoreKey
from ..reference.macs import Mac
from ..reference.notation import integer
from ..reference.revisions.frozen import CHORD_MODE, start_pixel
from ..reference.settings import MAX_PLAINTEXT
from .layout import records, regions
from .subject import LONG, Fate, Shown, Subject, needs


def fresh_deal(subject: Subject, key: CoreKey, blocks: int) -> interlock.Deal:
    """Return how a frame is dealt under a new nonce."""
    return subject.revision.deal(key, subject.random.read(key.nonce_size), blocks, subject.backend)


def layers_1(
    subject: Subject, key: CoreKey, nonce: bytes, pixels: int
) -> list[tuple[int, Layer1 | None]]:
    """Return the size of each region, and its Layer I if it has that."""
    three = subject.revision.regions(key, nonce, pixels, subject.backend)
    found = origins(key, three, subject.backend)
    return [(region.pixels, layer) for region, (_, layer) in zip(three, found, strict=True)]


def sides(key: CoreKey, length: int) -> tuple[int, int]:
    """Return the side of a record of so many bytes, when COBS adds the least and the most."""
    slots = key.interlock.slot_size * frame.blocks(length, key.interlock)
    lanes = [head + slots for head in key.revision.nonce_parts(key)[1:]]
    least, most = [lane + 1 for lane in lanes], [cobs.longest_encoding(lane) for lane in lanes]
    return key.revision.side(key, least, most), key.revision.side(key, most, most)


def content_dependent_size(subject: Subject) -> Shown:
    """COBS lengthens long runs of non-zero bytes, which can tip a message into the next size."""
    key = subject.key()

    def size(plaintext: bytes) -> int:
        return len(subject.seal(key, plaintext, as_message=True).data)

    # The most zeros that fit into the smallest container.
    length = bisect_right(range(LONG), size(b""), key=lambda n: size(bytes(n))) - 1
    length = min(length, subject.chunk_size)
    zeros, ones = size(bytes(length)), size(b"\xff" * length)
    least, most = sides(key, MAX_PLAINTEXT)
    return Shown(
        zeros != ones,
        f"{length} bytes of 00 take {zeros} bytes, and of ff {ones};"
        f" at 64 MiB, W is {least} to {most}",
    )


def mac_shows_in_size(subject: Subject) -> Shown:
    """Unless the same room is reserved with a tag and without, the size tells if there is one."""
    key = subject.key()
    keys = [replace(key, mac=mac) for mac in (key.mac or Mac("hmac-blake3", bytes(32)), None)]
    lengths = range(2, min(subject.chunk_size, 2**16) + 1, key.interlock.block_size)
    length = next((n for n in lengths if len({sides(each, n)[0] for each in keys}) > 1), 2)
    wires = (subject.seal(each, bytes(length), chunk_size=length) for each in keys)
    tagged, bare = (len(wire.data) for wire in wires)
    return Shown(
        tagged != bare, f"{length} bytes take {tagged} bytes with a MAC, and {bare} without"
    )


def interlock_keeps_bit_counts(subject: Subject) -> Shown:
    """The interlock only moves bits. So a zero block, here the first, stays zero."""
    key, blocks = subject.key(), 64
    size = key.interlock.block_size
    framed = bytes(size) + subject.random.read(size * (blocks - 1))
    deal = fresh_deal(subject, key, blocks)
    lanes = running.split(subject.backend, framed, deal)
    kept = sum(
        integer(framed[block]).bit_count()
        == sum(integer(lane[slot]).bit_count() for lane, slot in zip(lanes, slots, strict=True))
        for block, slots, _ in interlock.walk(deal)
    )
    return Shown(kept == blocks, f"{kept} of {blocks} blocks keep their number of set bits")


def narrow_lock_key(subject: Subject) -> Shown:
    """If the lock key alone gives every rank, a longer lock seed adds nothing within a record."""
    key, groups = subject.key("siphash24", bits=2048), 32
    lock = key.seeds.lock
    needs(lock.bits > 8 * lock.adapter.width, "lock seed that is longer than its lock key")
    ranks = fresh_deal(subject, key, groups).ranks
    lock_key = replace(ranks.seed, components=ranks.seed.components[: ranks.seed.adapter.width])
    same = sum(ranks.entry(g) == replace(ranks, seed=lock_key).entry(g) for g in range(groups))
    return Shown(
        same == groups,
        f"the {lock_key.bits}-bit lock key of a {lock.bits}-bit {lock.adapter.name} seed"
        f" gives {same} of {groups} rank hashes",
    )


def wrong_start_seed(subject: Subject) -> Shown:
    """If a start seed gives only an offset, any seed that gives the same offset serves."""
    key = subject.key()
    wire = subject.seal(key, b"hello")
    record = records(wire)[0].record
    nonce, region = record.nonces[: key.nonce_size], regions(subject, wire, record)[0]
    tries = 16 * region.pixels  # All of them miss once in 10^7 runs.
    seeds = (draw_seed(subject.random.read, key.seeds.start1.adapter, 512) for _ in range(tries))
    start = start_pixel(key.seeds.start1, nonce, region.pixels, subject.backend)
    lucky = [
        wire.under(seeds=key.seeds._replace(start1=seed))
        for seed in seeds
        if start_pixel(seed, nonce, region.pixels, subject.backend) == start
    ]
    opened = sum(subject.open(guess).fate is Fate.UNCHANGED for guess in lucky)
    return Shown(
        opened > 0,
        f"of {tries} wrong seeds, {len(lucky)} hit the start among {region.pixels} pixels"
        f" and {opened} open the wire",
    )


def separable_data_seeds(subject: Subject) -> Shown:
    """Zeros give lanes that COBS writes as 01 01 01 …, whatever the masks. So a guess at one
    region's seeds can be confirmed with the other regions' seeds, and the lock seed, all wrong."""
    key, wrong = subject.key(), subject.key().seeds
    wire = subject.seal(key, bytes(600), as_message=True)
    record = records(wire)[0].record
    guess = wrong._replace(noise=key.seeds.noise, data1=key.seeds.data1, start1=key.seeds.start1)
    three = regions(subject, wire.under(seeds=guess), record)
    payloads = running.extract(subject.backend, bytes(record.container), three)
    right, *others = (payload[:200].count(1) for payload in payloads)
    return Shown(
        right > 100,
        f"with 5 of 8 seeds wrong, {right} of region 0's first 200 bytes are 01;"
        f" of the others', {others[0]} and {others[1]}",
    )


def chacha20_repeated_masks(subject: Subject) -> Shown:
    """The group number reaches one word of an affine hash. The other ranks never change."""
    key, blocks = subject.key(subject.adapter("chacha20").name), 64
    ranks = islice(interlock.ranks(fresh_deal(subject, key, blocks)), blocks)
    uses = Counter(str(interlock.position_sets(key.interlock, rank)) for rank in ranks)
    reused = [count for count in uses.values() if count > 1]
    return Shown(
        bool(reused),
        f"{blocks} blocks have {len(uses)} mask triples; {sum(reused)} blocks share theirs",
    )


def lanes_in_step(subject: Subject) -> Shown:
    """Layer II keeps lanes 0 and 1 out of step, but lane 2 can fall in with either."""
    key, blocks = subject.key(), 16
    deals = [fresh_deal(subject, key, blocks) for _ in range(100)]
    layers = [subject.revision.layer_2(key, deal.ranks, blocks, subject.backend) for deal in deals]
    shifts = [layer.shifts for layer in layers if layer]
    needs(shifts, "Layer II")
    first_two = sum(b0 == b1 for b0, b1, _ in shifts)
    third = sum(b2 in (b0, b1) for b0, b1, b2 in shifts)
    return Shown(
        first_two + third > 0,
        f"in {len(deals)} deals of {blocks} blocks, lane 1 is in step with lane 0"
        f" in {first_two}, and lane 2 with either in {third}",
    )


def related_nonces_share_layer_1(subject: Subject) -> Shown:
    """A narrow hash is called again with the nonce's last byte varied, which is another nonce."""
    key = subject.key("blake3")
    nonce = subject.random.read(key.nonce_size)
    words = []
    for related in (nonce, nonce[:-1] + bytes([nonce[-1] ^ 1])):
        (_, layer), *_ = layers_1(subject, key, related, 25**2)
        needs(layer, "Layer I")
        words.append(set(layer.words if layer else ()))
    shared = words[0] & words[1]
    return Shown(
        bool(shared),
        f"under {key.seeds.start1.adapter.name}, nonces one bit apart share {len(shared)} of"
        f" {len(words[0])} words",
    )


def mode_3_small_container(subject: Subject) -> Shown:
    """Mode 3 gives each part of a region five pixels. A header can claim too few for that."""
    needs(CHORD_MODE in subject.container_modes, "container mode 3")
    key = replace(subject.key(), container_mode=1)  # which has as many parts, and never fails

    def can_fail(side: int) -> bool:
        nonces = (subject.random.read(key.nonce_size) for _ in range(16))
        found = (pair for nonce in nonces for pair in layers_1(subject, key, nonce, side**2))
        return any(layer and n < 5 * len(layer.order) for n, layer in found)

    small = list(filter(can_fail, range(2, 20)))
    in_mode_3 = replace(key, container_mode=CHORD_MODE)
    refused = [side for side in small if not subject.revision.has_paths(in_mode_3, side**2)]
    return Shown(bool(small), f"too few pixels at W in {small}; itbref refuses {refused}")
