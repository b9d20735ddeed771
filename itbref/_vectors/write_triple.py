"""Our vectors for whole `interlocked` wires: valid, invalid, and as digests."""

from collections.abc import Iterator

from .._harness.keys import seeded_key
from ..reference.macs import MACS
from ..reference.randomness import SeededRandom
from ..reference.revisions import INTERLOCKED, Revision
from .cases import Case, unhex
from .wire_cases import altered, digest, each_primitive, flip, key_for, resized, valid

# Sizes on the wire under the usual key.
PREFIX, HEADER, SIDE = 32, 36, 25
RECORD = HEADER + 8 * SIDE**2


def wires(revision: Revision) -> Iterator[Case]:
    """Each primitive with its trace, then the other parameters, then damage."""
    yield from each_primitive(INTERLOCKED, [*MACS, None], 23)

    names = ["blake3", "chacha20", "blake2s", "areion256", "blake2b256"]
    sizes = (768, 2048, 512, 512, 768, 1024, 512, 512)
    key = seeded_key(SeededRandom(b"mixed"), INTERLOCKED, names, sizes, nonce_bits=128)
    note = "Seeds differ in primitive and size. The lock seed does not count toward the floor."
    yield valid("mixed-seeds", key, 50) | {"note": note}

    yield valid("barrier-fill", key_for(INTERLOCKED, "fill", barrier_fill=4), 30)
    yield valid("stream-no-mac", key_for(INTERLOCKED, "plain"), 33, chunk_size=20)
    note = "itbref's extension: empty input is one record that holds an empty frame."
    for mac in (None, "hmac-blake3"):
        name = f"stream-empty-{mac or 'no-mac'}"
        yield valid(name, key_for(INTERLOCKED, name, mac=mac), 0, chunk_size=20) | {"note": note}
    yield from damaged_messages()
    yield from damaged_streams()


def damaged_messages() -> Iterator[Case]:
    """A message with a MAC, and what becomes of each kind of change to it."""
    base = valid("message", key_for(INTERLOCKED, "message", mac="hmac-sha256"), 40)
    wire = unhex(base, "wire")
    yield base
    for name, changed, note, error in (
        ("empty-wire", b"", "No bytes.", "empty"),
        ("short-header", wire[: HEADER - 1], "The header lacks a byte.", "malformed"),
        ("short-container", wire[:-1], "The container lacks a byte.", "malformed"),
        ("no-pixels", resized(wire, HEADER, 0, 0), "W = V = 0.", "malformed"),
        ("one-pixel", resized(wire, HEADER, 1, 1), "Two regions are empty.", "malformed"),
        ("no-room-for-tag", resized(wire, HEADER, 3, 3), "21 bytes a region.", "malformed"),
        (
            "too-many-pixels",
            resized(wire, HEADER, 3163, 3163)[:100],
            "P is over the limit.",
            "malformed",
        ),
        ("main-nonce-changed", flip(wire, 0, 0x01), "Every pixel hash changes.", "mac"),
        ("pixel-changed", flip(wire, HEADER, 0x03), "At most one of two bits is noise.", "mac"),
    ):
        yield altered(base, name, changed, note, error)

    for name, changed, note in (
        ("trailing-byte", wire + b"\0", "A byte follows the container."),
        ("not-square", resized(wire, HEADER, 5 * SIDE, SIDE // 5), "125 x 5 in place of 25 x 25."),
    ):
        yield altered(base, name, changed, note) | {"lenient": True}

    other_mac = {"mac": base["mac"] | {"key": "00" * 32}}
    yield altered(base, "wrong-mac-key", wire, "Another MAC key.", "mac") | other_mac
    equal = {"seeds": base["seeds"] | {"data2": base["seeds"]["noise"]}}
    yield altered(base, "equal-seeds", wire[:100], "noise and data2 are equal.", "bad_key") | equal


def damaged_streams() -> Iterator[Case]:
    """A stream of two records with a MAC, cut and rearranged."""
    base = valid("stream", key_for(INTERLOCKED, "stream", mac="kmac256"), 40, chunk_size=20)
    wire = unhex(base, "wire")
    prefix, first, last = wire[:PREFIX], wire[PREFIX:-RECORD], wire[-RECORD:]
    yield base
    for name, changed, note, error in (
        ("short-prefix", prefix[:-1], "31 bytes.", "malformed"),
        ("prefix-only", prefix, "No record follows the stream id.", "truncated"),
        ("truncated", prefix + first, "The final record is missing.", "truncated"),
        ("first-dropped", prefix + last, "The second record arrives at offset 0.", "mac"),
        ("repeated", prefix + first + first, "The first record arrives twice.", "mac"),
        ("id-changed", flip(wire, 0, 0x80), "One bit of the stream id.", "mac"),
        (
            "after-final",
            wire + resized(last, HEADER, 2, 2),
            "A third record.",
            "after_final",
        ),
        ("trailing-byte", wire + b"\0", "A byte follows the final record.", "malformed"),
    ):
        yield altered(base, f"stream-{name}", changed, note, error)


def digests(revision: Revision) -> Iterator[Case]:
    """Longer wires, and lengths on both sides of each edge."""
    for name in INTERLOCKED.adapters:
        yield digest(f"{name}-1024", 9500, primitive=name, key_bits=1024, nonce_bits=512)
    for name in ("aesitb128", "blake3", "blake2b512"):
        yield digest(f"{name}-2048", 100, primitive=name, key_bits=2048, nonce_bits=256)
    for length in (1, 2, 3, 8, 9, 20, 21):
        yield digest(f"block-edge-{length}", length)
    for content in ("00", "ff"):
        for length in (758, 764, 3920, 3921):
            yield digest(f"all-{content}-{length}", length, content=content)
    for stub in (16, 64):
        yield digest(f"tag-stub-{stub}", 3900, tag_stub=stub, content="00")
    for mac in MACS:
        yield digest(f"long-stream-{mac}", 30_000, chunk_size=15_000, mac=mac)
