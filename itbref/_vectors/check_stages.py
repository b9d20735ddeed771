"""The operations of the schemas `itb-stages/1` and `itb-interlock-lanes/1`: each stage alone."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator
from math import isqrt

from .._harness import running, tracer
from .._harness.values import Mismatch, expect
from .._keyfile.generate import draw_key
from ..reference import frame
from ..reference.chainhash import Seed
from ..reference.chords import measure_chords
from ..reference.interlock import INTERLOCKS, Deal, Interlock
from ..reference.key import CoreKey
from ..reference.layout import MAX_PIXELS, Place
from ..reference.macs import Mac
from ..reference.notation import chunks, le
from ..reference.paths import Path
from ..reference.pixels import PIXEL_SIZE, Region, region_spans
from ..reference.primitives import ADAPTERS, Adapter
from ..reference.primitives.siphash import siphash24
from ..reference.randomness import SeededRandom
from ..reference.record import tag_suffix
from ..reference.revisions import Revision
from ..reference.settings import MAX_PLAINTEXT
from ..reference.stages import REFERENCE, Backend
from .cases import (
    Case,
    described_key,
    read_key,
    read_seed,
    read_settings,
    unhex,
    unhex_each,
    within,
)

LONGEST_REGION = len(region_spans(MAX_PIXELS)[2])


def read_interlock(case: Case, revision: Revision) -> Interlock:
    """Return the interlock that the case names, or the revision's default."""
    return INTERLOCKS[revision.check_interlock(case.get("interlock", revision.interlocks[0]))]


def masks(case: Case, revision: Revision, backend: Backend) -> Case:
    """The three masks of one rank (Frozen 7.3)."""
    interlock = read_interlock(case, revision)
    target = le(int(case["rank"], 16), interlock.rank_size).ljust(16, b"\0")
    ranks = running.aimed(b"\x03", bytes(8), 0, target)
    return {"masks": tracer.observed_masks(backend, interlock, ranks, 1)[0]}


def lock_deal(case: Case, revision: Revision, lock: Seed, size: int, backend: Backend) -> Deal:
    """Return the deal of so many bytes under a lock seed. The other seeds do not matter to it."""
    others = draw_key(SeededRandom(b"unused").read, revision, [lock.adapter], [512], None).seeds
    nonce = unhex(case, "interlock_nonce")
    settings = read_settings(case | {"nonce_bits": 8 * len(nonce)})
    key = CoreKey(revision, others._replace(lock=lock), None, **settings)
    blocks, rest = divmod(size, key.interlock.block_size)
    if rest or not blocks:
        raise Mismatch("the frame must be one or more whole blocks")
    return revision.deal(key, nonce, blocks, backend)


def split(case: Case, revision: Revision, backend: Backend) -> Case:
    """The lanes of a frame (Frozen 7 and 8)."""
    framed = unhex(case, "frame")
    deal = lock_deal(case, revision, read_seed(case, revision), len(framed), backend)
    return {"lanes": running.split(backend, framed, deal)}


def merge(case: Case, revision: Revision, backend: Backend) -> Case:
    """The frame of three lanes."""
    lanes = unhex_each(case, "lanes")
    deal = lock_deal(case, revision, read_seed(case, revision), sum(map(len, lanes)), backend)
    return {"frame": running.merge(backend, lanes, deal)}


def side_by_side(key: bytes, seed: bytes, data: bytes) -> bytes:
    """The test-only hash of upstream's lane digests: siphash24 under each 16 bytes of the seed."""
    return b"".join(siphash24(key, part, data) for part in chunks(seed, 16))


def has_real_primitive(case: Case, revision: Revision) -> bool:
    """Return whether a lane digest is one that a backend can compute."""
    return bool(case["width"] == 128)


def lanes_digest(case: Case, revision: Revision, backend: Backend) -> Case:
    """The SHA-256 of three lanes, which must merge to their frame again."""
    if case["width"] not in (128, 256, 512):
        raise Mismatch("width must be 128, 256 or 512")
    adapter = ADAPTERS["siphash24"]
    if not has_real_primitive(case, revision):
        adapter, backend = Adapter("test-only", case["width"] // 8, 0, side_by_side), REFERENCE
    lock = Seed(adapter, b"", unhex(case, "components"))
    framed = b"".join(chunks(unhex(case, "input"), read_interlock(case, revision).block_size))
    deal = lock_deal(case, revision, lock, len(framed), backend)
    lanes = running.split(backend, framed, deal)
    expect("the merged frame", running.merge(backend, lanes, deal), framed)
    return {"lanes_sha256": hashlib.sha256(b"".join(lanes)).digest()}


def encode(case: Case, revision: Revision, backend: Backend) -> Case:
    """The encoding of a lane (Frozen 9). A case with no lane is of one that is refused."""
    if case["lane"] is None:
        return {}
    return {"encoded": running.cobs_encode(backend, unhex(case, "lane"))}


def decode(case: Case, revision: Revision, backend: Backend) -> Case:
    """The lane of an encoding, or None."""
    return {"lane": running.cobs_decode(backend, unhex(case, "encoded") + b"\0")}


def sizing_key(case: Case, revision: Revision) -> CoreKey:
    """Return a key with the settings of a case of `sizes` or `steps`."""
    usual = {"primitive": "siphash24", "nonce_bits": 512, "mac": None}
    return described_key(SeededRandom(b"unused"), usual | case, revision)


def sized(side: int) -> Case:
    """Return the outputs of a case of `sizes`."""
    return {"side": side, "region_pixels": [len(span) for span in region_spans(side**2)]}


def size(case: Case, revision: Revision, backend: Backend) -> Case:
    """The container's side and regions (Frozen 10)."""
    lengths = case["encoded_lengths"]
    return sized(revision.side(sizing_key(case, revision), lengths, lengths))


def one_long_lane(lane: int, length: int) -> list[int]:
    """Return the encoded lengths of a case of `steps`."""
    return [length if i == lane else 3 for i in range(3)]


def steps(case: Case, revision: Revision, backend: Backend) -> Case:
    """For each of `count` sides, from the smallest on, the longest encoding that it holds."""
    key, lane = sizing_key(case, revision), within("lane", case["lane"], range(3))

    def side(length: int) -> int:
        return revision.side(key, *2 * [one_long_lane(lane, length)])

    longest, length = [], 3
    for each in range(side(3), side(3) + within("count", case["count"], range(1, 4096))):
        length += bisect_right(range(length, length + 10 * each + 10**4), each, key=side) - 1
        longest.append(length)
    return {"first_side": side(3), "longest": longest}


def both_sides_of_steps(case: Case) -> Iterator[Case]:
    """Yield the cases of `sizes` that a case of `steps` stands for."""
    settings = {field: case[field] for field in ("key_bits", "tag_stub", "barrier_fill")}
    for side, length in enumerate(case["longest"], case["first_side"]):
        for more in (0, 1):
            lengths = one_long_lane(case["lane"], length + more)
            yield settings | {"encoded_lengths": lengths} | sized(side + more)


def record_tag(case: Case, revision: Revision, backend: Backend) -> Case:
    """The tag of a record in a stream (Frozen 11)."""
    mac = Mac(case["mac"]["name"], unhex(case["mac"], "key"))
    place = Place(unhex(case, "stream_id"), within("offset", case["offset"], range(2**53)))
    suffix = tag_suffix(place, unhex(case, "prefix"), case["flag"])
    return {"record_tag": mac.tag([*unhex_each(case, "payloads"), suffix])}


def read_nonce(case: Case, field: str, key: CoreKey) -> bytes:
    """Return a nonce of the case."""
    expect("the nonce's size", len(unhex(case, field)), key.nonce_size)
    return unhex(case, field)


def read_regions(case: Case, revision: Revision, backend: Backend) -> list[Region]:
    """Return the regions of a container as large as the case's `random`."""
    key = read_key(case | {"mac": None}, revision)
    pixels, rest = divmod(len(unhex(case, "random")), PIXEL_SIZE)
    if rest or pixels < 3:
        raise Mismatch("random must hold three or more whole pixels")
    return revision.regions(key, read_nonce(case, "main_nonce", key), pixels, backend)


def embed(case: Case, revision: Revision, backend: Backend) -> Case:
    """The container of three payloads (Frozen 12)."""
    regions, payloads = read_regions(case, revision, backend), unhex_each(case, "payloads")
    return {"container": running.embed(backend, payloads, regions, unhex(case, "random"))}


def extract(case: Case, revision: Revision, backend: Backend) -> Case:
    """The payloads of a container."""
    regions = read_regions(case, revision, backend)
    return {"payloads": running.extract(backend, unhex(case, "container"), regions)}


def longest_runs(path: Path) -> list[list[int]]:
    """Return a path in its one spelling: no run is empty, and none continues the one before it."""
    runs: list[list[int]] = []
    for run in filter(None, path):
        start = runs.pop()[0] if runs and runs[-1][1] == run.start else run.start
        runs.append([start, run.stop])
    return runs


def paths(case: Case, revision: Revision, backend: Backend) -> Case:
    """The order of each lane's slots and each region's pixels (Frozen 8.2 and 12.2)."""
    key = read_key(case | {"mac": None}, revision)
    blocks = frame.blocks(within("length", case["length"], range(MAX_PLAINTEXT + 1)), key.interlock)
    pixels = within("side", case["side"], range(1, isqrt(MAX_PIXELS) + 1)) ** 2
    if not revision.has_paths(key, pixels):
        raise Mismatch("a container of this side has no paths")
    deal = revision.deal(key, read_nonce(case, "interlock_nonce", key), blocks, backend)
    regions = revision.regions(key, read_nonce(case, "main_nonce", key), pixels, backend)
    return {
        "blocks": blocks,
        "lane_paths": [longest_runs(path) for path in deal.paths],
        "region_paths": [longest_runs(region.path) for region in regions],
    }


def chords(case: Case, revision: Revision, backend: Backend) -> Case:
    """The cuts of container mode 3 (Frozen 12.3)."""
    words = [within("a word", int(word, 16), range(2**64)) for word in case["words"]]
    expect("the number of words", len(words), 8)
    k = within("k", case["k"], range(6, 16 + 1))
    found = measure_chords(words, within("n", case["n"], range(5 * k, LONGEST_REGION + 1)), k)
    return tracer.chord_fields(found) | {"cuts": found.cuts, "x": tracer.words(found.x)}
